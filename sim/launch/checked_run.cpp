#include "sim/launch/checked_run.h"

#include <fmt/format.h>

#include "sim/check/rules.h"
#include "sim/launch/setup.h"
#include "sim/launch/trials.h"

namespace gfxsim {
namespace {

const check::Rule kRefusedLaunch("refused-launch", FindingKind::launch);
const check::Rule kArgumentLayout("argument-layout", FindingKind::launch, Severity::suspicion);

/// The buffers that nothing is expected of, where something is expected of others.
std::set<u64> workspaces(Problem& problem) {
  std::set<u64> addresses;
  bool has_output = false;
  for (const Buffer& buffer : problem.buffers().all()) {
    const bool is_output = buffer.is_expected() || (problem.gemm() && problem.gemm()->d == &buffer.tensor);
    has_output |= is_output;
    if (!is_output) addresses.insert(buffer.allocation->address());
  }
  return has_output ? addresses : std::set<u64>{};
}

void check_launch(const Launch& launch, Checker& checker) {
  const LoadedKernel& kernel = launch.selected->kernel;
  const auto add = [&](check::Rule rule, std::string message, std::string mend) {
    Finding finding = rule.finding(std::move(message), std::move(mend));
    finding.kernel = kernel.kernel->name;
    checker.add(std::move(finding));
  };
  if (!launch.argument_mismatch.empty())
    add(kArgumentLayout, launch.argument_mismatch,
        "pass the arguments that the metadata lists, in its sizes");
  const u32 lanes = kernel.shape().lanes;
  std::set<std::string> needs;
  for (const Node& need : launch.selected->file.all("needs")) needs.insert(need.word());
  if (needs.contains(lanes == 32 ? "wave64" : "wave32") && !needs.contains(fmt::format("wave{}", lanes))) {
    add(check::kWaveSize,
        fmt::format("the launch needs waves of {} lanes, and the kernel was built for {}", 96 - lanes, lanes),
        "build the kernel for the wave size that it was written for");
  }
}

std::unique_ptr<Setup> check_once(CheckOptions options, const Request& request, const Selection& selection,
                                  RunHooks hooks, RunResult& result) {
  const bool checks_launch = options.wants(FindingKind::launch);
  std::set<u64> scratch_buffers;
  options.role_of = [&](const isa::Region& region) {
    return scratch_buffers.contains(region.base) ? BufferRole::workspace : BufferRole::output;
  };
  Checker checker(std::move(options));
  hooks.observers.insert(hooks.observers.begin(), &checker);
  hooks.on_ready = [&, also = hooks.on_ready](Setup& setup) {
    scratch_buffers = workspaces(setup.problem());
    for (const Launch& launch : setup.launches()) check_launch(launch, checker);
    if (also) also(setup);
  };
  result.checked = true;
  std::unique_ptr<Setup> setup;
  try {
    setup = run_once(request, selection, hooks, result);
  } catch (const LaunchMismatch& mismatch) {
    Finding finding = kRefusedLaunch.finding(mismatch.what(), "launch the kernel as its metadata asks");
    finding.kernel = result.kernel;
    checker.add(std::move(finding));
    result.findings = checker.findings();
    if (!checks_launch || !result.findings.front().is_error()) throw;
    result.refused = true;
    return nullptr;
  }
  const bool faulted = result.stop && result.stop->kind != KernelStop::Kind::unsupported;
  result.findings = checker.findings(faulted || !std::ranges::all_of(result.verdicts, &ref::Verdict::passed));
  return setup;
}

}  // namespace

void run_checked(const Request& request, const CheckOptions& options, const RunHooks& hooks,
                 RunResult& result) {
  run_trials(request, hooks, result, std::bind_front(check_once, options));
}

}  // namespace gfxsim
