#include "sim/engine/host_services.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "isa_models/errors.h"

namespace gfxsim {
namespace {

/// More than any device holds waves, since a wave does not check for an empty stack.
constexpr u64 kPackets = 1 << 14;
constexpr u64 kPacketBytes = isa::kMaxLanes * 64;
constexpr u64 kHeapBytes = u64{1} << 30;
constexpr u64 kSlabBytes = 1 << 21;  // the device library finds a slab by rounding a pointer down
constexpr u64 kMostUnfinishedWords = 1 << 24;
constexpr int kMostWidth = 1 << 16;

thread_local u32 running_workgroup = 0;
thread_local u32 first_running_work_item = 0;

enum class Service : u32 { print = 2, heap = 3 };

/// A stack's top and a header's `next` hold a packet's index under `index_mask`, and a tag above it.
struct Mailbox {
  u64 headers;
  u64 payloads;
  u64 doorbell;
  u64 free_top;
  u64 ready_top;
  u64 index_mask;
};

struct Header {
  u64 next;
  u64 lanes;
  Service service;
  u32 pending;
};

constexpr u64 kHeadersOffset = kPageBytes;
constexpr u64 kPayloadsOffset = round_up(kHeadersOffset + kPackets * sizeof(Header), kPageBytes);

template <class T>
T* part_of(Allocation& allocation, u64 offset, u64 count = 1) {
  allocation.touch(offset, count * sizeof(T));
  return reinterpret_cast<T*>(allocation.bytes().data() + offset);
}

/// Links each free packet to the one after it.
void link_packets(u64 offset, std::span<std::byte> page) {
  for (u64 at = offset; at < offset + page.size(); at += sizeof(u64)) {
    if (at < kHeadersOffset || at >= kPayloadsOffset || (at - kHeadersOffset) % sizeof(Header) != 0) continue;
    const u64 next = (at - kHeadersOffset) / sizeof(Header) + 1;
    std::memcpy(page.data() + (at - offset), &next, sizeof next);
  }
}

class Words {
 public:
  explicit Words(std::span<const u64> words) : rest_(words) {}

  bool empty() const { return rest_.empty(); }
  u64 number() { return empty() ? 0 : std::exchange(rest_, rest_.subspan(1)).front(); }
  std::string text() {
    const std::string_view all(reinterpret_cast<const char*>(rest_.data()), rest_.size_bytes());
    std::string text(all.substr(0, all.find('\0')));
    rest_ = rest_.subspan(std::min(rest_.size(), text.size() / sizeof(u64) + 1));
    return text;
  }

 private:
  std::span<const u64> rest_;
};

template <class T>
std::string print_one(const std::string& directive, int width, int precision, T value) {
  std::string text(std::max(std::snprintf(nullptr, 0, directive.c_str(), width, precision, value), 0), '\0');
  std::snprintf(text.data(), text.size() + 1, directive.c_str(), width, precision, value);
  return text;
}

/// Formats the directive at the start of `format`, which follows a %, and removes it. The host's printf gets
/// only a directive that is rebuilt here, never the kernel's own.
std::string format_directive(std::string_view& format, Words& words) {
  const auto take = [&](const char* characters) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(characters));
    format.remove_prefix(taken.size());
    return std::string(taken);
  };
  const auto take_count = [&] {
    const i64 count = take("*").empty() ? std::strtoll(take("0123456789").c_str(), nullptr, 10)
                                        : static_cast<i32>(words.number());
    return static_cast<int>(std::clamp<i64>(count, -kMostWidth, kMostWidth));
  };
  const std::string start = "%" + take("-+ #0") + "*.*";
  const int width = take_count();
  const int precision = take(".").empty() ? -1 : take_count();
  const std::string length = take("hljztL");
  if (format.empty()) return "";
  const char conversion = std::exchange(format, format.substr(1)).front();
  const auto is_one_of = [&](std::string_view letters) { return letters.find(conversion) != letters.npos; };
  if (conversion == '%') return "%";
  if (conversion == 's') return print_one(start + 's', width, precision, words.text().c_str());
  const u64 value = words.number();
  if (conversion == 'c') return print_one(start + 'c', width, precision, static_cast<int>(value));
  if (conversion == 'p') return print_one(start + 'p', width, precision, std::bit_cast<void*>(value));
  if (is_one_of("fFeEgGaA"))
    return print_one(start + conversion, width, precision, std::bit_cast<f64>(value));
  if (!is_one_of("diouxX")) return "";
  const u32 unused = length == "hh" ? 56 : length == "h" ? 48 : length.empty() ? 32 : 0;
  const u64 widened =
      is_one_of("di") ? static_cast<i64>(value << unused) >> unused : value << unused >> unused;
  return print_one(start + 'l' + conversion, width, precision, widened);
}

}  // namespace

std::string format_printf(std::span<const u64> words) {
  Words rest(words);
  const std::string whole = rest.text();
  std::string text;
  for (std::string_view format = whole; !format.empty();) {
    const char next = std::exchange(format, format.substr(1)).front();
    text += next == '%' ? format_directive(format, rest) : std::string(1, next);
  }
  return text;
}

HostServices::HostServices(Allocation& mailbox, Allocation& doorbell, Allocation& heap)
    : mailbox_(mailbox), doorbell_(doorbell), heap_(heap) {
  for (Allocation* own : {&mailbox, &doorbell, &heap}) own->make_internal();
  doorbell_.watch(*this);
  heap_blocks_[heap.address()] = heap.address() + kSlabBytes;
}

std::unique_ptr<HostServices> HostServices::for_copies(const std::function<Allocation&(u64)>& copy_of) const {
  std::unique_ptr<HostServices> services(
      new HostServices(copy_of(mailbox()), copy_of(doorbell_.address()), copy_of(heap())));
  // Blocks that were given out before the copy was made are most likely in the first half.
  services->heap_blocks_.begin()->second += kHeapBytes / 2;
  return services;
}

HostServices::HostServices(DeviceMemory& memory)
    : HostServices{memory.allocate("the host's mailbox", kPayloadsOffset + kPackets * kPacketBytes),
                   memory.allocate("the host's doorbell", 64),
                   memory.allocate("the device heap", kHeapBytes)} {
  print_to(stderr);
  mailbox_.fill_on_demand(link_packets);
  mailbox_.watch(senders_);
  heap_.fill_on_demand([](u64 /*offset*/, std::span<std::byte> /*zeros*/) {});
  // A top of 0 means an empty stack, so the first packet starts with a tag.
  *part_of<Mailbox>(mailbox_, 0) = {mailbox() + kHeadersOffset,
                                    mailbox() + kPayloadsOffset,
                                    doorbell_.address(),
                                    kPackets,
                                    0,
                                    kPackets - 1};
}

void HostServices::print_with(Printer printer) {
  const std::scoped_lock lock(serving_);
  printer_ = std::move(printer);
}

void HostServices::print_to(std::FILE* stream) {
  print_with([stream](const Message& message) {
    std::fwrite(message.text.data(), 1, message.text.size(), message.is_assertion ? stderr : stream);
  });
}

void HostServices::note_running(const isa::Wave& wave) {
  running_workgroup = wave.workgroup_number;
  first_running_work_item = wave.index * wave.lanes;
}

void HostServices::Senders::touch(u64 offset, u64 bytes) {
  mailbox.touch(offset, bytes);
  if (offset < kPayloadsOffset) return;
  const std::scoped_lock lock(mutex);
  by_packet[(offset - kPayloadsOffset) / kPacketBytes] = {.workgroup = running_workgroup,
                                                          .work_item = first_running_work_item};
}

HostServices::Message HostServices::Senders::of(u64 packet, u32 lane) {
  const std::scoped_lock lock(mutex);
  Message message = by_packet[packet];
  message.work_item += lane;
  return message;
}

void HostServices::touch(u64 /*offset*/, u64 /*bytes*/) {
  const std::scoped_lock lock(serving_);
  u64 top = std::atomic_ref(part_of<Mailbox>(mailbox_, 0)->ready_top).exchange(0);
  for (u64 served = 0; top != 0; ++served) {
    if (served == kPackets) throw isa::Fault("the kernel has damaged its list of requests to the host");
    const u64 index = top % kPackets;
    Header& header = *part_of<Header>(mailbox_, kHeadersOffset + index * sizeof(Header));
    u64* payload = part_of<u64>(mailbox_, kPayloadsOffset + index * kPacketBytes, kPacketBytes / sizeof(u64));
    top = header.next;
    const Service service = header.service;
    if (service != Service::print && service != Service::heap)
      throw isa::Unsupported(fmt::format("the host service {} is not modelled", static_cast<u32>(service)));
    for_each_bit(header.lanes, [&](u32 lane) {
      const Slots slots(payload + lane * Slots::extent, Slots::extent);
      service == Service::print ? continue_message(slots, senders_.of(index, lane)) : manage_heap(slots);
    });
    std::atomic_ref(header.pending).store(0);
  }
}

/// The first slot says whether the message begins or ends, how many of the other slots count, and its number.
void HostServices::continue_message(Slots slots, Message message) {
  const u64 description = slots[0];
  const u64 number = bit(description, 0) ? next_message_++ : description >> 8;
  const u64 count = field(description, 5, 3);
  unfinished_words_ += count + (messages_.contains(number) ? 0 : 1);
  if (unfinished_words_ > kMostUnfinishedWords)
    throw isa::Fault("the kernel's unfinished printf calls take more than the limit of 128 MiB");
  std::vector<u64>& words = messages_[number];
  words.insert(words.end(), slots.begin() + 1, slots.begin() + 1 + static_cast<i64>(count));
  slots[0] = number << 8 | (description & 0xfe);
  if (!bit(description, 1)) return;
  if (!words.empty()) {
    message.is_assertion = bit(words[0], 0);
    message.text = format_printf(std::span(words).subspan(1));
    slots[0] = message.text.size();
    failed_assertions_ += message.is_assertion ? 1 : 0;
    if (printer_) printer_(std::move(message));
  }
  unfinished_words_ -= words.size() + 1;
  messages_.erase(number);
}

/// The first slot has a block to free, or else the second has a size to allocate.
void HostServices::manage_heap(Slots slots) {
  if (slots[0] != 0) {
    if (slots[0] == heap() || heap_blocks_.erase(slots[0]) == 0)
      throw isa::Fault(fmt::format("the kernel frees {:#x}, which malloc did not give it", slots[0]));
    return;
  }
  const u64 size = std::clamp<u64>(slots[1], 1, kHeapBytes);
  u64 address = heap();
  for (const auto& [begin, end] : heap_blocks_) {
    if (address + size <= begin) break;
    address = round_up(end, size >= kSlabBytes ? kSlabBytes : kPageBytes);
  }
  if (address + size > heap() + kHeapBytes) return;
  heap_blocks_[address] = address + size;
  slots[0] = address;
}

}  // namespace gfxsim
