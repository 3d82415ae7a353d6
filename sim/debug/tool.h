// What the debugging observers share.
#pragma once

#include <map>
#include <string>

#include "sim/code/source_lines.h"
#include "sim/debug/results.h"
#include "sim/engine/scheduler.h"
#include "sim/engine/tensor_view.h"

namespace gfxsim::debug {

/// It watches one launch at a time.
class Tool : public Observer {
 public:
  /// Before a launch starts. `schedule` may be null.
  virtual void prepare(const Dispatch& /*dispatch*/, const ExecutionOptions& /*execution*/,
                       Observer* /*schedule*/) {}
  /// Between launches. The last call may come when their programs and buffers are gone.
  virtual void hand_over(Results& results, bool is_last) = 0;
};

/// What lies at an address, so that it can be named by its indexes.
struct PlacedTensor {
  std::string name;
  u64 address = 0;  // of its allocation
  u64 bytes = 0;
  /// Of the element that holds a byte of the allocation.
  std::function<std::optional<TensorView::Index>(i64 offset)> index_at;
  /// If it is one. Otherwise the bytes between its elements are padding.
  std::optional<TensorView> view;
  /// It is an input that the problem does not use.
  bool holds_no_numbers = false;
};

/// Whole numbers with commas between them, or nothing if the text is not that.
std::vector<u64> parse_numbers(std::string_view text);

/// A workgroup as users name it: by its number in dispatch order, or as X,Y or X,Y,Z.
class WorkgroupChoice {
 public:
  /// Throws `InputError`, which names the option.
  WorkgroupChoice(std::string_view option, std::string_view text);
  bool is(const Dispatch& dispatch, const Dim3& workgroup) const;

 private:
  std::vector<u64> numbers_;
};

/// Looks each instruction's line up once.
class SourceLines {
 public:
  explicit SourceLines(const Program& program) : program_(program), sources_(*program.kernel().object) {}
  /// As the code object's own addresses count.
  u64 pc_of(const isa::Instruction& instruction) const { return instruction.pc - program_.base(); }
  /// "file:line", or nothing.
  std::string of(const isa::Instruction& instruction);
  /// That, and the lines of the inlined calls that led to it.
  const std::vector<std::string>& chain_of(const isa::Instruction& instruction);

 private:
  const Program& program_;
  SourceMap sources_;
  std::map<u64, std::vector<std::string>> chains_;
};

/// A vector register's lanes, or a scalar register.
std::span<u32> words_of(isa::Wave& wave, const isa::RegisterRange& range);

}  // namespace gfxsim::debug
