// From what the checks saw to findings, in the terms of the kernel's source.
#pragma once

#include <mutex>

#include "sim/check/log.h"
#include "sim/engine/dispatch.h"

namespace gfxsim::check {

/// `base` is the address of the code object, as the instructions' own count it. Its places have no sources
/// yet.
Finding finding_of(Rule rule, const Sighting& sighting, const Kernel& kernel, u64 base);
Finding finding_of(Rule rule, const Log::Entry& entry, const Dispatch& dispatch);

/// Gives findings their source lines, and advice in that language. A program's launches mostly have the same
/// findings, and reading a line table takes longer than a launch, so it remembers the lines. For any thread.
class FindingSources {
 public:
  explicit FindingSources(const CodeObject& object) : object_(object) {}
  explicit FindingSources(const Program& program) : FindingSources(*program.kernel().object) {}

  void complete(std::span<Finding> findings);

 private:
  const CodeObject& object_;
  std::mutex mutex_;
  std::map<u64, std::vector<std::string>> chains_;
  std::map<std::string, bool> may_have_assembly_;  // by file
};

}  // namespace gfxsim::check
