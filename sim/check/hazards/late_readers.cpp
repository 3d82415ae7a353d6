#include "sim/check/hazards/late_readers.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/counters.h"
#include "isa_models/register_names.h"

namespace gfxsim::hazards {
namespace {

using Readers = std::map<u32, const Instruction*>;

using isa::Control;

bool is_exec(const Use& use) { return use.overlaps({false, isa::slot::kExec, 2}); }
bool touches_exec(const std::vector<Use>& all) { return std::ranges::any_of(all, is_exec); }

void add_reads(Readers& readers, const Instruction& reader) {
  for (const isa::RegisterRange& range : reader.reads) {
    for (u32 id = range.first; !range.vector && id < std::min(range.first + range.count, isa::slot::kScc);
         ++id)
      readers[id] = &reader;
  }
}

/// One step of a wave. Each of LLVM's functions is a method, which finds its hazard and then updates its
/// state.
class LateReaderStep {
 public:
  LateReaderStep(LateReaders& readers, const Instruction& next, const isa::KernelShape& shape)
      : readers_(readers), next_(next), shape_(shape) {}

  std::optional<Hazard> run() {
    vector_memory_to_scalar_write();
    scalar_memory_to_vector_write();
    exec_read_to_vector_write();
    compare_to_permlane();
    lds_branch_vector_memory();
    // LLVM treats each function by itself, so its code keeps to nothing across a call or a return.
    if (next_.control == Control::jump || next_.control == Control::call) readers_ = {};
    return std::move(found_);
  }

 private:
  void report(const Instruction& first, const std::string& what, std::string_view filler, const char* source,
              std::string_view excuse = {}) {
    found_ = {&first,
              &next_,
              excuse.empty(),
              fmt::format("a wait is missing: {} ({}){}{}", what, source, excuse.empty() ? "" : "; ", excuse),
              fmt::format("put `{}` before {}", filler, next_.mnemonic),
              source};
  }

  void report_overwrite(const Instruction& reader, u32 id, std::string_view filler, const char* source) {
    report(reader,
           fmt::format("{} writes {}, which {} may not have read yet", next_.mnemonic,
                       isa::register_name({false, id, 1}, shape_), reader.mnemonic),
           filler, source);
  }

  /// Goes on as if it were fixed, so that the instructions after it do not repeat the finding.
  void check_writes(Readers& readers, std::string_view filler, const char* source) {
    for (const Use& use : uses(next_, Role::scalar_result)) {
      const auto read = readers.lower_bound(use.first);
      if (read == readers.end() || read->first >= use.first + use.count) continue;
      // LLVM sees only the destination that is named, and so not the EXEC of s_and_saveexec.
      if (!next_.is(kValu) && use.has(Role::implicit_result) && is_exec(use)) continue;
      report_overwrite(*read->second, read->first, filler, source);
      readers.clear();
    }
  }

  bool waits_for(isa::Counter counter) const { return next_.waits[static_cast<u32>(counter)] == 0; }

  bool completes(const Instruction& earlier) const {
    return std::ranges::any_of(isa::raises_of(earlier, *shape_.target),
                               [&](const isa::Raise& raise) { return waits_for(raise.counter); });
  }

  void vector_memory_to_scalar_write() {
    Readers& readers = readers_.vector_memory;
    if (next_.is(kSalu | kScalarMemory)) {
      check_writes(readers, "s_waitcnt_depctr depctr_vm_vsrc(0)", "LLVM's fixVMEMtoScalarWriteHazards");
    }
    const bool waits_for_all = waits_for(isa::Counter::load) && waits_for(isa::Counter::lds);
    if (next_.is(kValu) || next_.vm_vsrc == 0 || waits_for_all) readers.clear();
    std::erase_if(readers, [&](const auto& read) { return completes(*read.second); });
    if (next_.is(kMemory)) add_reads(readers, next_);
  }

  void scalar_memory_to_vector_write() {
    Readers& readers = readers_.scalar_memory;
    if (next_.is(kValu)) check_writes(readers, "s_mov_b32 null, 0", "LLVM's fixSMEMtoVectorWriteHazards");
    if (next_.pipe == isa::Pipe::scalar || waits_for(isa::Counter::lds)) readers.clear();
    if (next_.is(kScalarMemory)) add_reads(readers, next_);
  }

  void exec_read_to_vector_write() {
    const Instruction*& reader = readers_.exec_reader;
    if (next_.is(kValu)) {
      if (reader != nullptr && touches_exec(next_.writes))
        report_overwrite(*reader, isa::slot::kExec, "s_waitcnt_depctr depctr_sa_sdst(0)",
                         "LLVM's fixVcmpxExecWARHazard");
      // A carry that goes nowhere counts too.
      if (!uses(next_, Role::scalar_result).empty() || next_.is(kDiscardsScalar)) reader = nullptr;
    } else if (next_.is(kWaitsSaSdst)) {
      reader = nullptr;
    } else if (touches_exec(next_.reads)) {
      reader = &next_;
    }
  }

  /// Hardware discards a v_nop before it could help.
  void compare_to_permlane() {
    if (!next_.is(kValu) || next_.control == Control::nop) return;
    if (const Instruction* writer = readers_.exec_writer; writer != nullptr && next_.is(kPermlane)) {
      report(*writer,
             fmt::format("{} writes EXEC, and {} runs under it with no other vector instruction between",
                         writer->mnemonic, next_.mnemonic),
             "v_mov_b32 v0, v0", "LLVM's fixVcmpxPermlaneHazards");
    }
    readers_.exec_writer =
        next_.result == isa::Type::lane_bit && touches_exec(next_.writes) ? &next_ : nullptr;
  }

  void lds_branch_vector_memory() {
    const Instruction* last = readers_.last_access;
    // Versions of LLVM disagree on flat accesses and loads to the LDS, and a cache control reads no register.
    const bool forgets = next_.is_flat() ||
                         (next_.is(kVectorMemory) && (next_.is(kReadsM0Early) || !next_.direction)) ||
                         waits_for(isa::Counter::store);
    if (next_.is(kMemory) && !forgets && readers_.branched_since_access && last->is(kLds) != next_.is(kLds)) {
      report(*last,
             fmt::format("a branch lies between {} and {}, and only one of the two uses the LDS",
                         last->mnemonic, next_.mnemonic),
             "s_waitcnt_vscnt null, 0", "LLVM's fixLdsBranchVmemWARHazard",
             readers_.access_is_complete ? "the earlier one was waited for" : "");
    }
    if (forgets || next_.is(kMemory)) {
      readers_.last_access = forgets ? nullptr : &next_;
      readers_.access_is_complete = readers_.branched_since_access = false;
    } else if (last != nullptr) {
      readers_.access_is_complete |= completes(*last);
      readers_.branched_since_access |=
          next_.control == Control::branch || next_.control == Control::conditional_branch;
    }
  }

  LateReaders& readers_;
  const Instruction& next_;
  const isa::KernelShape& shape_;
  std::optional<Hazard> found_;
};

}  // namespace

std::optional<Hazard> step_late_readers(LateReaders& readers, const Instruction& next,
                                        const isa::KernelShape& shape) {
  if ((generations_of(*shape.target) & kRdna1) == 0) return std::nullopt;
  return LateReaderStep(readers, next, shape).run();
}

}  // namespace gfxsim::hazards
