#include "sim/check/undefined_memory.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/engine/initial_state.h"

namespace gfxsim::check {
namespace {

const Rule kUnwrittenBytesCopied("unwritten-bytes-copied", FindingKind::undefined, Severity::note);

/// Those of the line's 64 bytes that lie in the range.
u64 bytes_within(u64 line, u64 begin, u64 end) {
  return low_bits(low_word(std::min<u64>(end - line * 64, 64))) &
         ~low_bits(low_word(begin - std::min(begin, line * 64)));
}

}  // namespace

ShadowBuffer::ShadowBuffer(std::string name, u64 size, bool starts_defined)
    : name_(std::move(name)),
      size_(size),
      flip_(starts_defined ? 0 : ~u64{0}),
      bytes_(size),
      undefined_bytes_(starts_defined ? 0 : size) {}

u64 ShadowBuffer::first_undefined(u64 begin, u64 end) const {
  const u64 inside = is_all_defined() ? 0 : std::min(end, size_);
  for (u64 line = begin / 64; line * 64 < inside; ++line) {
    if (const u64 bits = undefined_bits(line) & bytes_within(line, begin, inside); bits != 0)
      return line * 64 + std::countr_zero(bits);
  }
  return end;
}

void ShadowBuffer::set_undefined_bits(u64 line, u64 bits) {
  const u64 before = undefined_bits(line);
  if (bits == before) return;
  undefined_bytes_.store(
      undefined_bytes_.load(std::memory_order_relaxed) + std::popcount(bits) - std::popcount(before),
      std::memory_order_relaxed);
  std::atomic_ref(bytes_.trusted(line)).store(bits ^ flip_, std::memory_order_relaxed);
}

void ShadowBuffer::define(u64 begin, u64 end) {
  end = is_all_defined() ? 0 : std::min(end, size_);
  for (u64 line = begin / 64; line * 64 < end; ++line)
    set_undefined_bits(line, undefined_bits(line) & ~bytes_within(line, begin, end));
}

void ShadowBuffer::undefine(u64 offset, std::byte value, OriginId origin) {
  // A write would cost a page, where a copy of unwritten bytes changes nothing.
  if (value != std::byte{0} || origin != kNeverWritten) is_all_blank_.store(false, std::memory_order_relaxed);
  if (bytes_.bytes()[offset] != value) bytes_.bytes()[offset] = value;
  if (bytes_.origin(offset) != origin) bytes_.origin(offset) = origin;
  set_undefined_bits(offset / 64, undefined_bits(offset / 64) | u64{1} << offset % 64);
}

bool ShadowBuffer::is_blank(u64 line) const {
  constexpr std::array<std::byte, 64> kZeros{};
  return is_all_blank_ || (std::memcmp(bytes_.bytes() + line * 64, kZeros.data(), 64) == 0 &&
                           std::memcmp(&bytes_.origin(line * 64), kZeros.data(), 16 * sizeof(OriginId)) == 0);
}

u64 ShadowBuffer::first_computed(u64 begin, u64 end) const {
  const u64 inside = is_all_blank_ || is_all_defined() ? 0 : std::min(end, size_);
  for (u64 line = begin / 64; line * 64 < inside; ++line) {
    u64 bits = undefined_bits(line) & bytes_within(line, begin, inside);
    if (bits == 0 || is_blank(line)) continue;
    for (; bits != 0; bits &= bits - 1) {
      if (const u64 offset = line * 64 + std::countr_zero(bits); origin(offset) != kNeverWritten)
        return offset;
    }
  }
  return end;
}

void ShadowBuffer::copy(u64 to, const ShadowBuffer& source, u64 from, u64 bytes) {
  for (const u64 end = to + std::min({bytes, size_ - to, source.size_ - from}); to < end;) {
    const u32 count = low_word(std::min({end - to, 64 - to % 64, 64 - from % 64}));
    const u64 bits = source.undefined_bits(from / 64) >> from % 64 & low_bits(count);
    if (bits != 0 && !(is_blank(to / 64) && source.is_blank(from / 64))) {
      if (bits == ~u64{0}) {
        is_all_blank_.store(false, std::memory_order_relaxed);
        std::memmove(bytes_.bytes() + to, source.bytes_.bytes() + from, 64);
        std::memmove(&bytes_.origin(to), &source.bytes_.origin(from), 16 * sizeof(OriginId));
      } else {
        for_each_bit(bits, [&](u32 index) {
          undefine(to + index, source.value(from + index), source.origin(from + index));
        });
      }
    }
    set_undefined_bits(to / 64, (undefined_bits(to / 64) & ~(low_bits(count) << to % 64)) | bits << to % 64);
    to += count;
    from += count;
  }
}

void UndefinedMemory::add(const isa::Region& region, bool starts_defined) {
  auto buffer = std::make_shared<ShadowBuffer>(region.name, region.size, starts_defined);
  const std::scoped_lock lock(mutex_);
  buffers_[region.base] = std::move(buffer);
}

void UndefinedMemory::remove(u64 base) {
  const std::scoped_lock lock(mutex_);
  buffers_.erase(base);
}

std::pair<std::shared_ptr<ShadowBuffer>, u64> UndefinedMemory::holding(u64 address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = buffers_.upper_bound(address);
  if (after == buffers_.begin()) return {};
  const auto& [base, buffer] = *std::prev(after);
  return {address - base < buffer->size() ? buffer : nullptr, address - base};
}

std::shared_ptr<ShadowBuffer> UndefinedMemory::find(u64 base) const { return holding(base).first; }

void UndefinedMemory::write(u64 address, u64 bytes) {
  if (const auto [buffer, offset] = holding(address); buffer) buffer->define(offset, offset + bytes);
}

void UndefinedMemory::copy(u64 to, u64 from, u64 bytes) {
  const auto [target, begin] = holding(to);
  const auto [source, first] = holding(from);
  if (!target || to == from) return;
  if (!source || source->is_all_defined()) return target->define(begin, begin + bytes);
  target->copy(begin, *source, first, bytes);
}

std::optional<Finding> UndefinedMemory::read_by_host(u64 address, std::span<const std::byte> bytes) {
  const auto [buffer, begin] = holding(address);
  if (!buffer) return std::nullopt;
  const u64 end = begin + bytes.size();
  if (const u64 at = buffer->first_computed(begin, end); at != end) {
    Finding finding = origin(buffer->origin(at)).finding;
    finding.message +=
        fmt::format(", and the value reaches byte {} of {}, which the host copies", at, buffer->name());
    return finding;
  }
  for (u64 at = begin; (at = buffer->first_undefined(at, end)) != end; ++at) {
    // Where it can, the host may have written the byte through its pointer.
    if (bytes[at - begin] != std::byte{kUnwrittenByte}) continue;
    return kUnwrittenBytesCopied.finding(
        fmt::format("the host copies byte {} of {}, which nothing has written", at, buffer->name()),
        "nothing, if it is padding; fresh device memory holds garbage, not zeros");
  }
  return std::nullopt;
}

OriginId UndefinedMemory::note_origin(const OriginKey& key, u64 workgroup,
                                      const std::function<Origin()>& describe) {
  const std::scoped_lock lock(mutex_);
  constexpr std::size_t kMostOrigins = 0xffff;
  const auto [known, is_new] = origin_ids_.try_emplace(key, std::min(origins_.size() + 1, kMostOrigins));
  if (known->second > origins_.size()) {
    origins_.push_back(describe());
  } else if (workgroup < origins_[known->second - 1].workgroup) {
    origins_[known->second - 1] = describe();
  }
  return known->second;
}

void UndefinedMemory::name_launch(const std::function<ProgramCall()>& describe) {
  std::unique_lock lock(mutex_);
  if (named_origins_ == origins_.size()) return;
  lock.unlock();
  const ProgramCall launch = describe();
  lock.lock();
  while (named_origins_ < origins_.size()) origins_[named_origins_++].finding.calls = {launch};
}

UndefinedMemory::Origin UndefinedMemory::origin(OriginId id) const {
  const std::scoped_lock lock(mutex_);
  return origins_[id - 1];
}

}  // namespace gfxsim::check
