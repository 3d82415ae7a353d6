#include "sim/check/lint/decoded_cache.h"

#include <fmt/format.h>

#include <cstring>

#include "isa_models/errors.h"

namespace gfxsim::lint {
namespace {

constexpr std::size_t kLongestEncoding = 16;
/// Bounds the memory that a library takes.
constexpr u32 kMostKnown = 1 << 17;

u32 relevant_bits(u32 mode, const isa::Target& target) {
  if (target.has(isa::Feature::vgpr_banks))
    return mode & (0xffU << isa::mode::kVgprBanks | 1U << isa::mode::kMultiGroupReplay);
  return mode & 1U << isa::mode::kSkipsVectors;
}

}  // namespace

DecodedCache& DecodedCache::of(const isa::KernelShape& shape) {
  const auto key_of = [](const isa::KernelShape& each) {
    return std::tuple(each.target, each.lanes, each.d16_clears_other_half, each.is_hand_written);
  };
  thread_local std::optional<DecodedCache> cache;
  if (!cache || key_of(cache->shape_) != key_of(shape)) cache.emplace(shape);
  return *cache;
}

DecodedCache::DecodedCache(const isa::KernelShape& shape)
    : shape_(shape), disassembler_(*shape.target, shape.lanes) {}

const Decoded& DecodedCache::decode(std::span<const std::byte> code, u32 mode) {
  std::array<char, sizeof mode + kLongestEncoding> key{};
  const std::size_t available = std::min(code.size(), kLongestEncoding);
  std::memcpy(key.data(), &mode, sizeof mode);
  std::memcpy(key.data() + sizeof mode, code.data(), available);
  // An instruction's own bytes say how long it is, so at most one length matches.
  for (std::size_t size = 4; size <= available; size += 4) {
    if (const auto found = known_.find({key.data(), sizeof mode + size}); found != known_.end())
      return found->second;
  }
  if (known_.size() == kMostKnown) {
    known_.clear();
    state_ = {};
  }
  bool may_keep = false;
  unkept_ = decode_anew(code, mode, may_keep);
  const std::size_t size = unkept_.instruction.size;
  if (!may_keep || size > available) return unkept_;
  return known_.try_emplace({key.data(), sizeof mode + size}, std::move(unkept_)).first->second;
}

Decoded DecodedCache::decode_anew(std::span<const std::byte> code, u32 mode, bool& may_keep) {
  using Outcome = Decoded::Outcome;
  Decoded decoded{.instruction = {.pc = Decoded::kAddress}, .mode_after = mode};
  isa::Instruction& instruction = decoded.instruction;
  const std::optional<isa::Disassembly> line = disassembler_.disassemble(code);
  if (!line) {
    u32 word = 0;
    std::memcpy(&word, code.data(), sizeof word);
    instruction.text = fmt::format(".long {:#010x}", word);
    const bool has_opcode = disassembler_.knows_opcode(code);
    decoded.outcome = has_opcode ? Outcome::unsupported : Outcome::faults;
    decoded.reason = has_opcode
                         ? fmt::format("LLVM cannot decode the operands of {}", instruction.text)
                         : fmt::format("these bytes are not an instruction of {}", shape_.target->name);
    return decoded;
  }
  may_keep = !isa::may_be_prefix(*line);
  // With denormals kept, there are the fewest steps to make.
  constexpr u32 kKeepsDenormals = 0xf << isa::mode::kDenormal;
  state_.context = {.mode = mode | kKeepsDenormals};
  state_.matrix_operands = {};
  try {
    isa::decode(*line, shape_, state_, instruction);
    decoded.mode_after = relevant_bits(state_.context.mode, *shape_.target);
  } catch (const isa::Trap&) {
    decoded.outcome = Outcome::traps;
  } catch (const isa::Fault& fault) {
    decoded.outcome = Outcome::faults;
    decoded.reason = fault.what();
  } catch (const isa::Unsupported& gap) {
    // What the host does with a message does not matter here, and every printf sends one.
    if (!instruction.is(isa::trait::kMessage)) decoded.outcome = Outcome::unsupported;
    decoded.reason = gap.what();
  }
  instruction.steps.clear();
  instruction.details.clear();
  instruction.fills.clear();
  instruction.steps.shrink_to_fit();
  return decoded;
}

}  // namespace gfxsim::lint
