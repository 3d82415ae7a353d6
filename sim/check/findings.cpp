#include "sim/check/findings.h"

#include "sim/check/advice.h"
#include "sim/code/source_lines.h"
#include "sim/support/errors.h"
#include "sim/support/files.h"
#include "sim/support/text.h"

namespace gfxsim::check {
namespace {

bool may_have_assembly(const fs::path& source) try {
  constexpr u64 kLargestSource = 1 << 24;
  // Debug information may name anything, such as a pipe.
  return !fs::is_regular_file(source) ||
         mentions(lower_case(read_unnoted_file(source, kLargestSource)), "asm");
} catch (const std::runtime_error&) {
  return true;
}

}  // namespace

Finding finding_of(Rule rule, const Sighting& sighting, const Kernel& kernel, u64 base) {
  const auto place_of = [&](const isa::Instruction* instruction) {
    return instruction == nullptr ? std::nullopt
                                  : std::optional(CodePlace{instruction->pc - base, instruction->text});
  };
  Finding finding = rule.finding(sighting.message, sighting.fix);
  finding.kernel = kernel.name;
  finding.place = place_of(sighting.at);
  finding.other = place_of(sighting.other);
  finding.other_role = sighting.other_role;
  return finding;
}

Finding finding_of(Rule rule, const Log::Entry& entry, const Dispatch& dispatch) {
  Finding finding = finding_of(rule, entry.sighting, dispatch.kernel(), dispatch.program().base());
  finding.workgroup = dispatch.position_of(entry.workgroup);
  finding.wave = entry.sighting.wave;
  finding.lane = entry.sighting.lane;
  finding.count = entry.count;
  return finding;
}

void FindingSources::complete(std::span<Finding> findings) {
  const std::scoped_lock lock(mutex_);
  std::optional<SourceMap> sources;
  for (Finding& finding : findings) {
    bool has_assembly = false;
    for (std::optional<CodePlace>* each : {&finding.place, &finding.other}) {
      if (!each->has_value()) continue;
      CodePlace& place = each->value();
      const auto [chain, is_new] = chains_.try_emplace(place.pc);
      if (is_new) chain->second = (sources ? *sources : sources.emplace(object_)).chain_at(place.pc);
      place.set_sources(chain->second);
      const std::string file = place.source.substr(0, place.source.rfind(':'));
      const auto [known, is_unread] = may_have_assembly_.try_emplace(file);
      if (is_unread) known->second = may_have_assembly(file);
      has_assembly |= known->second;
    }
    advise_in_source_language(finding, has_assembly);
  }
}

}  // namespace gfxsim::check
