#include "sim/check/lint/listing.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseMap.h>

#include "isa_models/errors.h"
#include "sim/check/lint/computed_address.h"
#include "sim/check/lint/decoded_cache.h"

namespace gfxsim::lint {
namespace {

/// Bounds the memory that a kernel can take by reaching its code in ever new modes.
constexpr std::size_t kMostSites = 1'000'000;
/// Of one jump through a register. It keeps the edges linear in the code.
constexpr std::size_t kMostTargets = 64;

class Lister {
 public:
  explicit Lister(const LoadedKernel& kernel)
      : kernel_(kernel), listing_{widest_shape(kernel)}, cache_(DecodedCache::of(listing_.shape)) {}

  Listing list() {
    walk({kernel_.first_instruction(), 0});
    do {
      for (; followed_ < branches_.size(); ++followed_) {
        const Branch branch = branches_[followed_];
        if (const u32 target = walk(branch.to); target != kNowhere)
          listing_.sites[branch.from].targets.push_back(target);
      }
    } while (resolve_indirect_jumps());
    for (const IndirectJump& jump : indirect_jumps_) {
      const Site& site = listing_.sites[jump.site];
      if (site.targets.empty() && !site.returns)
        listing_.loose_ends.emplace_back(jump.site, "where this jumps to is known only at run time");
    }
    return std::move(listing_);
  }

 private:
  struct Place {
    u64 pc;
    u32 mode;
  };
  struct Branch {
    u32 from;
    Place to;
  };
  struct IndirectJump {
    u32 site;
    u32 mode;
    std::set<u64> taken;
  };

  static isa::KernelShape widest_shape(const LoadedKernel& kernel) {
    isa::KernelShape shape = kernel.shape();
    shape.vgprs = 1024;
    shape.first_accumulator = shape.target->has(isa::Feature::mfma) ? 512 : 0;
    return shape;
  }

  /// Lists the instructions from there to the first that is known or does not go on, and returns the first.
  u32 walk(Place place) {
    u32 first = kNowhere;
    for (u32 previous = kNowhere;;) {
      const std::span<const std::byte> code = kernel_.object->code_at(place.pc);
      if (code.size() < 4 || place.pc % 4 != 0) return first;
      const auto [known, is_new] =
          indexes_.try_emplace({place.pc, place.mode}, low_word(listing_.sites.size()));
      const u32 index = known->second;
      (previous == kNowhere ? first : listing_.sites[previous].next) = index;
      const bool goes_on = is_new && add(place, code);
      if (previous == kNowhere || !is_new) listing_.sites[index].is_joined = true;
      // After a call that never returns, or where it knows that no wave arrives, a compiler puts nothing.
      if (!goes_on || place.pc == kernel_.kernel->end) return first;
      previous = index;
    }
  }

  /// Moves `place` past the instruction, and returns whether a wave can go on there.
  bool add(Place& place, std::span<const std::byte> code) {
    if (listing_.sites.size() == kMostSites)
      throw isa::Unsupported(fmt::format("a kernel has more than the limit of {} instructions", kMostSites));
    const u32 index = low_word(listing_.sites.size());
    const Decoded& decoded = cache_.decode(code, place.mode);
    isa::Instruction& instruction = listing_.sites.emplace_back(decoded.instruction).instruction;
    instruction.pc = place.pc;
    place = {place.pc + instruction.size, decoded.mode_after};
    if (decoded.outcome == Decoded::Outcome::unsupported) listing_.unsupported.insert(decoded.reason);
    if (decoded.outcome == Decoded::Outcome::faults && instruction.broken_rule == nullptr)
      listing_.loose_ends.emplace_back(index, decoded.reason);
    if (decoded.outcome != Decoded::Outcome::runs) return false;
    if (instruction.is(isa::trait::kReadsPc)) note_address(instruction.pc);
    const isa::Control control = instruction.control;
    if (control == isa::Control::call && !instruction.writes.empty())
      links_.insert(instruction.writes.front().first);
    if (instruction.target != 0) {
      instruction.target += instruction.pc - Decoded::kAddress;
      const auto decision = decided_.find(instruction.pc);
      const std::optional<bool> is_taken =
          decision != decided_.end() ? std::optional(decision->second) : std::nullopt;
      if (is_taken != false) branches_.push_back({index, {instruction.target, place.mode}});
      return control != isa::Control::branch && is_taken != true;
    }
    if (control == isa::Control::jump || control == isa::Control::call ||
        control == isa::Control::conditional_branch) {
      if (instruction.reads.empty()) note_address(instruction.pc);
      if (const auto known = computed_targets_.find(instruction.pc); known != computed_targets_.end()) {
        branches_.push_back({index, {known->second, place.mode}});
      } else {
        indirect_jumps_.push_back({index, place.mode});
      }
    }
    return control != isa::Control::jump && control != isa::Control::end;
  }

  void note_address(u64 pc) {
    const auto computed = compute_address(*kernel_.object, pc, cache_.disassembler(), listing_.shape);
    if (!computed) return;
    decided_.insert(computed->decided.begin(), computed->decided.end());
    if (computed->used_at) {
      computed_targets_.emplace(*computed->used_at, computed->address);
      // Only a function's address is used again.
      if (!computed->is_called) return;
    }
    if (kernel_.object->code_at(computed->address).empty()) return;
    addresses_by_slot_[computed->slot].insert(computed->address);
    if (!computed->used_at) stray_addresses_.insert(computed->address);
  }

  /// A jump through a register may go to any address that was computed into it. Returns whether it found
  /// more.
  bool resolve_indirect_jumps() {
    for (IndirectJump& jump : indirect_jumps_) {
      Site& site = listing_.sites[jump.site];
      if (site.instruction.reads.empty() || site.instruction.control == isa::Control::conditional_branch)
        continue;
      const u32 slot = site.instruction.reads.front().first;
      const bool is_call = site.instruction.control == isa::Control::call;
      site.returns = !is_call && links_.contains(slot);
      const auto own = addresses_by_slot_.find(slot);
      if (site.returns || (own == addresses_by_slot_.end() && !is_call)) continue;
      // A compiler may have copied a function's address to another register.
      for (const u64 address : own != addresses_by_slot_.end() ? own->second : stray_addresses_) {
        if (jump.taken.size() == kMostTargets) break;
        if (jump.taken.insert(address).second) branches_.push_back({jump.site, {address, jump.mode}});
      }
    }
    return followed_ != branches_.size();
  }

  const LoadedKernel& kernel_;
  Listing listing_;
  DecodedCache& cache_;
  llvm::DenseMap<std::pair<u64, u32>, u32> indexes_;  // by place
  std::vector<Branch> branches_;
  std::size_t followed_ = 0;
  std::vector<IndirectJump> indirect_jumps_;
  std::map<u64, u64> computed_targets_;  // by the jump's address
  std::map<u64, bool> decided_;          // whether a branch is taken, by its address
  std::map<u32, std::set<u64>> addresses_by_slot_;
  std::set<u64> stray_addresses_;
  std::set<u32> links_;  // the slots where calls leave their return addresses
};

}  // namespace

Listing list_kernel(const LoadedKernel& kernel) { return Lister(kernel).list(); }

}  // namespace gfxsim::lint
