// All ones and all zeros often give the same maximum, or compare alike. So where an undefined value makes no
// difference to such an instruction, the shadow tries it again with other values in its place.
#include "sim/check/shadow_execution.h"

namespace gfxsim::check {
namespace {

/// The largest and the least of floats and of signed integers, as words and as pairs of halves.
constexpr std::array<u32, 4> kExtremes = {0x7bff7bff, 0xfbfffbff, 0x7fffffff, 0x80008000};

/// The bits that could hold anything: bytes that differ throughout, and a NaN that arithmetic has passed on.
u32 free_bits(u32 real, u32 own) {
  const u32 differing = real ^ own;
  if ((real & 0x7fffffff) > 0x7f800000 && (differing & isa::kLowHalf) != 0 &&
      (differing & isa::kHighHalf) != 0)
    return ~0U;
  u32 bits = 0;
  for (const u32 half : {isa::kLowHalf, isa::kHighHalf}) {
    const u32 magnitude = half & 0x7fff7fff;
    if ((real & magnitude) == magnitude && (differing & half) != 0) bits |= half;
  }
  for (u32 byte = 0xff; byte != 0; byte <<= 8) bits |= (differing & byte) == byte ? byte : 0;
  return bits;
}

std::span<u32> words_in(isa::Wave& wave, u32 id) {
  return id < kFirstVector ? std::span(&wave.sgpr[id], 1) : wave.reg(id - kFirstVector);
}

std::span<const u32> words_in(const isa::Wave& wave, u32 id) {
  return words_in(const_cast<isa::Wave&>(wave), id);
}

bool is_sum(const Op& op) {
  return op.instruction->integer_op == isa::IntegerOp::add &&
         !op.instruction->is(isa::trait::kDual | isa::trait::kDpp);
}

}  // namespace

void ShadowExecution::save_sources(const isa::Wave& wave) {
  saved_.clear();
  free_lanes_ = 0;
  if (op_->role != Op::Role::plain || op_->is_indirect || blamed_lanes_ == 0 ||
      !(op_->instruction->is(isa::trait::kCompares) || is_sum(*op_)))
    return;
  op_->touched.for_each([&](u32 id) {
    SavedRegister& saved = saved_.emplace_back(SavedRegister{id});
    const std::span<const u32> real = words_in(wave, id);
    std::ranges::copy(words_in(shadow_, id), saved.before.begin());
    if (!op_->reads.contains(id) || id / 2 == isa::slot::kExec / 2 ||
        !contains(waves_[wave.index].tainted, id))
      return;
    const u32 used = op_->used_bits(id);
    for (u32 lane = 0; lane < real.size(); ++lane) {
      saved.free[lane] = free_bits(real[lane], saved.before[lane]) & used;
      const bool counts = is_sum(*op_) ? (real[lane] ^ saved.before[lane]) == ~0U : saved.free[lane] != 0;
      if (counts) free_lanes_ |= id < kFirstVector ? ~u64{0} : u64{1} << lane;
    }
  });
  if (op_->instruction->pipe != isa::Pipe::scalar) free_lanes_ &= wave.exec();
}

/// The lanes in which a result differs. A vector instruction's scalar result is a mask of lanes.
u64 ShadowExecution::lanes_with_other_results(const isa::Wave& wave) const {
  u64 lanes = 0;
  op_->writes.for_each([&](u32 id) {
    if (id >= kFirstVector) {
      lanes |= differing_lanes(wave, id);
    } else if (const u64 bits = shadow_.sgpr[id] ^ wave.sgpr[id];
               op_->instruction->pipe == isa::Pipe::scalar) {
      lanes |= bits != 0 ? ~u64{0} : 0;
    } else {
      lanes |= wave.lanes == 64 && id % 2 == 1 ? bits << 32 : bits;
    }
  });
  return lanes;
}

/// Keeps each result that differs from the kernel's.
void ShadowExecution::try_value(const isa::Wave& wave, std::span<const u32> values) {
  for (SavedRegister& saved : saved_) {
    const std::span<u32> words = words_in(shadow_, saved.id);
    std::ranges::copy(words, saved.after.begin());
    for (u32 lane = 0; lane < words.size(); ++lane)
      words[lane] =
          (saved.before[lane] & ~saved.free[lane]) | (values[lane % values.size()] & saved.free[lane]);
  }
  for (const isa::Step& step : op_->instruction->steps) step.run(shadow_, step);
  for (const SavedRegister& saved : saved_) {
    const std::span<u32> words = words_in(shadow_, saved.id);
    const std::span<const u32> real = words_in(wave, saved.id);
    const bool is_written = op_->writes.contains(saved.id);
    const bool is_mask = saved.id < kFirstVector && op_->instruction->pipe != isa::Pipe::scalar;
    for (u32 lane = 0; lane < words.size(); ++lane) {
      if (is_written && is_mask) {
        words[lane] = real[lane] ^ ((words[lane] ^ real[lane]) | (saved.after[lane] ^ real[lane]));
      } else if (!is_written || saved.after[lane] != real[lane]) {
        words[lane] = saved.after[lane];
      }
    }
  }
}

void ShadowExecution::probe(const isa::Wave& wave) {
  if (free_lanes_ == 0) return;
  if (!op_->instruction->is(isa::trait::kCompares)) {
    // A sum with a word that could be anything could be anything too, and must still look so.
    const auto result = std::ranges::find_if(op_->instruction->writes, [&](const isa::Use& use) {
      return use.vector || (op_->instruction->pipe == isa::Pipe::scalar && use.first != isa::slot::kScc);
    });
    if (result == op_->instruction->writes.end() || result->bits != ~0U) return;
    const u32 id = result->first + (result->vector ? kFirstVector : 0);
    if (!op_->writes.contains(id)) return;
    const std::span<u32> words = words_in(shadow_, id);
    const std::span<const u32> real = words_in(wave, id);
    for (u32 lane = 0; lane < words.size(); ++lane) {
      if (bit(free_lanes_, lane) && words[lane] != real[lane]) words[lane] = ~real[lane];
    }
    return;
  }
  const auto has_vanished = [&] { return (free_lanes_ & ~lanes_with_other_results(wave)) != 0; };
  for (const u32 extreme : kExtremes) {
    if (has_vanished()) try_value(wave, {&extreme, 1});
  }
  // Only what it is compared with makes it equal.
  if (has_vanished()) try_value(wave, {&op_->instruction->compared_constant, 1});
  for (const SavedRegister& saved : saved_) {
    if (op_->reads.contains(saved.id) && saved.id / 2 != isa::slot::kExec / 2 && has_vanished())
      try_value(wave, std::span(saved.before).first(words_in(wave, saved.id).size()));
  }
}

}  // namespace gfxsim::check
