#include "sim/check/lint/lint.h"

#include <tbb/parallel_for.h>

#include "sim/check/errata.h"
#include "sim/check/findings.h"
#include "sim/check/lint/path_checks.h"

namespace gfxsim::lint {

const check::Rule kPathNotFollowed("path-not-followed", FindingKind::hazard, Severity::note);

namespace {

void log_single_instructions(const LoadedKernel& kernel, const Listing& listing, check::Log& log) {
  check::log_descriptor_errata(log, kernel.kernel->descriptor, listing.shape);
  for (const Site& site : listing.sites) check::log_flaws(log, site.instruction, *listing.shape.target, 0);
  for (const auto& [site, reason] : listing.loose_ends) {
    log.add(kPathNotFollowed, std::hash<std::string>()(reason),
            [&] { return check::Sighting{.at = &listing.sites[site].instruction, .message = reason}; });
  }
}

std::vector<Finding> findings_in(const PathLogs& logs, const Kernel& kernel) {
  std::vector<Finding> findings;
  std::set<std::pair<check::Rule, const isa::Instruction*>> reported;
  for (const check::Log* log : {&logs.certain, &logs.possible}) {
    for (const auto& [key, entry] : log->entries()) {
      const bool is_possible = log == &logs.possible;
      const bool is_new = reported.emplace(key.first, entry.sighting.at).second;
      if (is_possible && (!is_new || logs.certain.entries().contains(key))) continue;
      Finding& finding = findings.emplace_back(check::finding_of(key.first, entry.sighting, kernel, 0));
      if (!is_possible) continue;
      finding.severity = Severity::note;
      finding.message += "; whether that happens depends on values that only a run knows";
    }
  }
  return findings;
}

KernelResult lint_kernel(const LoadedKernel& kernel, const CheckOptions& options) {
  const Listing listing = list_kernel(kernel);
  const FlowGraph graph = make_flow_graph(listing);
  PathLogs logs;
  log_single_instructions(kernel, listing, logs.certain);
  if (options.wants(FindingKind::wait)) find_missing_waits(graph, logs);
  if (options.wants(FindingKind::hazard)) find_hazards(graph, logs);
  return {kernel, listing.sites.size(), findings_in(logs, *kernel.kernel), listing.unsupported};
}

/// For the kernels of one code object together, since its line table takes long to read.
void add_sources(std::span<KernelResult> results) {
  std::vector<Finding> all;
  for (KernelResult& result : results) std::ranges::move(result.findings, std::back_inserter(all));
  check::FindingSources(*results.front().kernel.object).complete(all);
  auto next = all.begin();
  for (KernelResult& result : results) {
    for (Finding& finding : result.findings) {
      finding = std::move(*next++);
      finding.file = result.kernel.object->name();
    }
  }
}

}  // namespace

std::vector<KernelResult> lint_kernels(std::span<const LoadedKernel> kernels, const CheckOptions& options) {
  std::vector<KernelResult> results(kernels.size());
  tbb::parallel_for(std::size_t{0}, kernels.size(),
                    [&](std::size_t index) { results[index] = lint_kernel(kernels[index], options); });
  for (auto first = results.begin(); first != results.end();) {
    const auto end = std::find_if(first, results.end(), [&](const KernelResult& each) {
      return each.kernel.object != first->kernel.object;
    });
    add_sources({first, end});
    first = end;
  }
  for (KernelResult& result : results) result.findings = judge(std::move(result.findings), options, false);
  return results;
}

}  // namespace gfxsim::lint
