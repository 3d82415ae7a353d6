// What the debugging observers share.
#pragma once

#include <map>
#include <string>

#include "sim/engine/dispatch.h"
#include "sim/engine/observer.h"

namespace gfxsim {

class Setup;
struct Report;

namespace debug {

class Tool : public Observer {
 public:
  /// When the buffers are filled, before the first launch.
  virtual void on_ready(Setup& /*setup*/) {}
  /// After validation, unless a kernel stopped the run.
  virtual void on_done(Setup& /*setup*/) {}
  /// Called after the run, when its programs and buffers are gone.
  virtual void add_to(Report& /*report*/) {}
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
  explicit SourceLines(const Program& program) : program_(program) {}
  /// As the code object's own addresses count.
  u64 pc_of(const isa::Instruction& instruction) const { return instruction.pc - program_.base(); }
  /// "file:line", or nothing.
  const std::string& of(const isa::Instruction& instruction);

 private:
  const Program& program_;
  std::map<u64, std::string> lines_;
};

/// "file:line" without the file's folder.
std::string_view short_source(std::string_view source);

/// A vector register's lanes, or a scalar register.
std::span<u32> words_of(isa::Wave& wave, const isa::RegisterRange& range);

/// What a user is to read about something that never happened: the request was at fault, unless the run
/// failed.
void report_not_reached(Report& report, const std::string& message);

}  // namespace debug
}  // namespace gfxsim
