#include "sim/launch/size_limits.h"

#include <fmt/format.h>

#include "sim/check/rules.h"
#include "sim/launch/run.h"

namespace gfxsim {
namespace {

const check::Rule kSizeLimit("size-limit", FindingKind::overflow, Severity::note);

/// Gives nothing if it passes, or if the launch does not take the problem.
std::optional<RunResult> failure_of(const Request& request, const Selection& usual,
                                    const RunOptions& options) try {
  Selection selection = select(request);
  selection.programs = usual.programs;
  RunResult result;
  if (selection.broken_conditions.empty()) run_once(request, selection, options, result);
  return result.passed() || result.refused ? std::nullopt : std::optional(result);
} catch (const InputError&) {
  return std::nullopt;
} catch (const NotApplicable&) {
  return std::nullopt;
}

Finding note_of(const HugeStride& stride, const RunResult& result) {
  const Request& request = stride.request;
  std::string options = fmt::format("-m {} -n {} -k {}", request.m, request.n, request.k);
  for (const auto& [matrix, leading] : request.leading) options += fmt::format(" --ld{} {}", matrix, leading);
  Finding note = kSizeLimit.finding(
      fmt::format("the kernel {} once {} spans more than {} GiB, as with {}",
                  result.stop ? "faults" : "goes wrong", stride.matrices, stride.bytes >> 30, options),
      "compute its offsets in 64 bits, or rule such sizes out with `require`");
  note.kernel = result.kernel;
  if (result.findings.empty()) return note;
  const Finding& wrap = result.findings.front();
  note.message += ": " + wrap.message;
  note.fix = wrap.fix;
  note.place = wrap.place;
  return note;
}

}  // namespace

std::vector<Finding> size_limits(std::span<const HugeStride> strides, const Selection& usual) {
  if (!failure_of(strides.front().request, usual, {})) return {};
  std::vector<Finding> notes;
  std::set<std::string> limited;
  for (const HugeStride& stride : strides.subspan(1)) {
    if (limited.contains(stride.matrices) || !failure_of(stride.request, usual, {})) continue;
    limited.insert(stride.matrices);
    if (const auto result =
            failure_of(stride.request, usual, {.check = CheckOptions{.kinds = {FindingKind::overflow}}}))
      notes.push_back(note_of(stride, *result));
  }
  return notes;
}

}  // namespace gfxsim
