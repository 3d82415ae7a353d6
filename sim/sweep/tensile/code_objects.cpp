#include "sim/sweep/tensile/code_objects.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/launch/name_pattern.h"
#include "sim/launch/selection.h"
#include "sim/support/lists.h"
#include "sim/sweep/library.h"

namespace gfxsim::sweep::tensile {
namespace {

/// A name has a parameter only if it varies among the kernels that were built together.
constexpr auto kAbbreviations =
    std::to_array<std::pair<const char*, const char*>>({{"BufferLoad", "BL"},
                                                        {"BufferStore", "BS"},
                                                        {"PrefetchGlobalRead", "PGR"},
                                                        {"WorkGroupMapping", "WGM"},
                                                        {"GlobalSplitU", "GSU"},
                                                        {"StaggerU", "SU"},
                                                        {"AssertFree0ElementMultiple", "AF0EM"},
                                                        {"AssertFree1ElementMultiple", "AF1EM"},
                                                        {"AssertSummationElementMultiple", "ASEM"}});

/// The numbers that follow an abbreviation in the name, such as 16, 4 and 1 in _WG16_4_1; none if it is
/// absent.
std::vector<i64> numbers_in(const std::string& name, const std::string& abbreviation, int count = 1,
                            char between = '_') {
  std::string pattern = "*_" + abbreviation;
  for (int place = 0; place < count; ++place)
    pattern += fmt::format("{{n{}}}{}", place, place + 1 < count ? between : '_');
  const auto captures = match_name(pattern + "*", name + "_");
  return captures ? values_of(*captures) : std::vector<i64>{};
}

bool name_agrees(const std::string& name, const Solution& solution) {
  const Choice& choice = solution.choice;
  const auto allows = [&](const char* abbreviation, const std::vector<i64>& values) {
    const std::vector<i64> named = numbers_in(name, abbreviation, static_cast<int>(values.size()));
    return named.empty() || named == values;
  };
  const std::vector<i64> tile = numbers_in(name, "MT", 3, 'x');
  if (tile.empty() || Pair{tile[0], tile[1]} != solution.macro_tile ||
      (choice.number("DepthU") > 0 && tile[2] != solution.depth))
    return false;
  // TensileLite leaves the depth out of the instruction.
  if (const auto named = numbers_in(name, "MI", 4, 'x'); named != solution.instruction) {
    const std::vector<i64>& own = solution.instruction;
    if (own.empty() || numbers_in(name, "MI", 3, 'x') != std::vector{own[0], own[1], own[3]}) return false;
  }
  if (solution.instruction.empty() &&
      (!numbers_in(name, "MI", 3, 'x').empty() || !allows("TT", choice.numbers("ThreadTile")) ||
       !allows("WG", choice.numbers("WorkGroup")) || !allows("VW", {solution.vector_width})))
    return false;
  if (!solution.instruction.empty() && choice.number("VectorWidth") > 0 &&
      !allows("VW", {choice.number("VectorWidth")}) && !allows("VW", {1}))
    return false;
  const bool multiple = choice.text("GlobalSplitUAlgorithm") == "MultipleBuffer";
  if (choice.number("GlobalSplitU") > 1 &&
      (name + "_").find(multiple ? "_GSUASB_" : "_GSUAMB_") != std::string::npos)
    return false;
  return (name.find("_GB_") == std::string::npos) == solution.type.strided &&
         std::ranges::all_of(kAbbreviations, [&](const auto& entry) {
           return allows(entry.second, {choice.number(entry.first)});
         });
}

}  // namespace

CodeObjects::CodeObjects(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      add_file(path);
      continue;
    }
    for (const fs::path& file : code_objects_in(path)) {
      try {
        add_file(file);
      } catch (const InputError& error) {
        passed_over_.emplace_back(error.what());
      }
    }
  }
  if (entries_.empty())
    throw InputError("--code-objects {}: no Tensile kernel was found there", paths.front().string());
}

void CodeObjects::add_file(const fs::path& file) {
  for (const LoadedKernel& loaded : load_kernels(file, std::nullopt)) {
    const Kernel& kernel = *loaded.kernel;
    if (!kernel.name.starts_with("Cijk_A")) continue;
    entries_.push_back({file, kernel.name, loaded.device, kernel.metadata.max_workgroup_size,
                        loaded.shape().lanes,
                        kernel.takes("numWG") ? std::nullopt : std::optional(kernel.takes("NumFullBlocks"))});
  }
}

std::vector<TargetId> CodeObjects::targets() const {
  std::vector<TargetId> targets;
  for (const isa::Target& target : isa::all_targets()) {
    if (std::ranges::count(entries_, &target, [](const Entry& each) { return each.device.model(); }) != 0)
      targets.push_back({target.name});
  }
  return targets;
}

/// The calling convention reads the types and transposes from the name.
bool CodeObjects::has_types(const Entry& entry, const ProblemType& type) {
  constexpr i64 kAgreeableSize = 1 << 12;
  const Request request{.launch = entry.file.string(),
                        .kernel = entry.name,
                        .target = entry.device,
                        .m = kAgreeableSize,
                        .n = kAgreeableSize,
                        .k = kAgreeableSize};
  try {
    const auto form = select(request, Loading::none).gemm;
    return form && std::tie(form->a.name, form->d.name, form->compute.name, form->trans) ==
                       std::tie(type.input, type.output, type.compute, type.trans);
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Match> CodeObjects::find(const Solution& solution, const TargetId& target) const {
  const Choice& choice = solution.choice;
  const std::string tile = fmt::format("_MT{}x{}x", solution.macro_tile[0], solution.macro_tile[1]);
  const bool maps_workgroups = std::abs(choice.number("WorkGroupMapping")) > 1;
  std::vector<Match> matches;
  for (const Entry& entry : entries_) {
    if (!entry.device.runs_on(target) || entry.threads != solution.threads || entry.lanes != solution.lanes ||
        entry.maps_workgroups.value_or(maps_workgroups) != maps_workgroups ||
        entry.name.find(tile) == std::string::npos || !name_agrees(entry.name, solution) ||
        !has_types(entry, solution.type))
      continue;
    Match& match = matches.emplace_back(Match{entry.file, entry.name, solution});
    match.solution.depth = numbers_in(entry.name, "MT", 3, 'x')[2];
    for (const std::size_t operand : {0, 1}) {
      for (const char* prefix : {"GLVW", "GRVW"}) {
        for (const i64 width : numbers_in(entry.name, prefix + std::string(1, "AB"[operand])))
          match.solution.load_width[operand] = width;
      }
    }
    for (const char* name : {"WorkGroupMapping", "GlobalSplitU", "GlobalSplitUAlgorithm", "StaggerU"})
      match.settings[name] = choice.text(name);
    if (numbers_in(entry.name, "SUS").empty() && choice.number("StaggerUStride") > 0)
      match.settings["StaggerUStride"] = choice.text("StaggerUStride");
    // The sweep checks these itself, and may be told to run the kernel in spite of them.
    for (const char* name : {"AssertFree0ElementMultiple", "AssertFree1ElementMultiple",
                             "AssertSummationElementMultiple", "GlobalLoadVectorWidthA",
                             "GlobalLoadVectorWidthB", "GlobalReadVectorWidthA", "GlobalReadVectorWidthB"})
      match.settings[name] = "1";
  }
  return matches;
}

}  // namespace gfxsim::sweep::tensile
