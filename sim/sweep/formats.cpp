#include "sim/sweep/formats.h"

#include <algorithm>
#include <unordered_set>

#include "sim/code/compiler.h"
#include "sim/launch/selection.h"
#include "sim/sweep/library.h"

namespace gfxsim::sweep {
namespace {

constexpr u64 kMostFileBytes = 16 << 20;

/// The first that recognises a file reads it. Our own takes any.
constexpr std::array kFormats = {&kTensile, &kTuneGemm, &kOwnForm};

}  // namespace

const Format* find_format(std::string_view name) {
  const auto found = std::ranges::find(kFormats, name, &Format::name);
  return found == kFormats.end() ? nullptr : *found;
}

std::pair<const Format*, Plan> read_plan(const std::string& argument, const Overrides& overrides) {
  const auto bundled = bundled_kernels();
  std::error_code ignored;
  const bool is_bundled = !fs::is_regular_file(argument, ignored) && bundled.contains(lower_case(argument));
  if (is_source(argument))
    throw InputError(
        argument +
        ": it is code; sweep takes its launch file, or a sweep file that has it among its `kernels`");
  std::optional<Node> root;
  const Format* format = &kLibrary;
  if (is_bundled || !names_a_library(argument)) {
    root = Node::load(is_bundled ? bundled.at(lower_case(argument)) : fs::path(argument), kMostFileBytes);
    format = *std::ranges::find_if(kFormats, [&](const Format* each) { return each->recognises(*root); });
  }
  if (format != &kTensile && ((overrides.force && format == &kOwnForm) || !overrides.code_objects.empty() ||
                              !overrides.global_parameters.empty()))
    throw InputError(argument +
                     ": --force, --code-objects and --global-parameters are for Tensile's configs");

  Plan plan = root ? format->read(*root, overrides) : read_library(argument, overrides);
  std::unordered_set<std::string> ids;
  std::erase_if(plan.cases, [&](const Case& each) { return !ids.insert(describe_case(each).id()).second; });
  return {format, std::move(plan)};
}

}  // namespace gfxsim::sweep
