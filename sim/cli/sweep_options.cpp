#include "sim/cli/sweep_options.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "sim/cli/option_values.h"
#include "sim/support/lists.h"
#include "sim/support/thousands.h"
#include "sim/sweep/results_json.h"

namespace gfxsim::cli {
namespace {

using namespace sweep;
using Word = const std::string&;
using Words = std::vector<std::string>;

Words split(const std::string& list) {
  refuse_thousands(list);
  return transformed(llvm::split(list, ','), &llvm::StringRef::str);
}

void read_lists(const po::variables_map& options, const std::string& name,
                const std::function<void(Word)>& take) {
  read_option(options, name, [&](Word list) { std::ranges::for_each(split(list), take); });
}

void read_overrides(const po::variables_map& options, SweepOptions& asked) {
  read_lists(options, "target", [&](Word name) {
    asked.target_names.push_back(name);
    if (lower_case(name) != "all") return asked.overrides.targets.push_back(parse_modelled_target(name));
    for (const isa::Target& target : isa::all_targets()) asked.overrides.targets.push_back({target.name});
  });
  read_lists(options, "device", [&](Word name) {
    const timing::Device device = timing::load_device(name);
    if (!asked.devices.try_emplace(device.target, device).second)
      throw std::invalid_argument("another device of " + device.target->name + " is given");
    if (!options.contains("target")) asked.overrides.targets.push_back({device.target->name});
  });
  for (const std::string_view key : problem_keys()) {
    read_lists(options, option_for(key), [&](Word value) {
      Request trial;
      set_problem_key(trial, key, value);
      asked.overrides.problem[std::string(key)].push_back(value);
    });
  }
  read_option(options, "set", [&](Word word) {
    const auto [name, values] = split_at('=', word);
    std::ranges::copy(split(values), std::back_inserter(asked.overrides.params[name]));
  });
  read_option(options, "global-parameters", [&](Word word) {
    // The option takes all the words that follow it, which may include the file.
    if (asked.files.empty() && word.find('=') == std::string::npos) return asked.files.push_back(word);
    auto [name, value] = split_at('=', word);
    std::erase_if(value, [](char letter) { return letter == '\'' || letter == '"'; });
    asked.overrides.global_parameters[name] = value;
  });
  read_option(options, "code-objects", [&](Word path) { asked.overrides.code_objects.emplace_back(path); });
  read_option(options, "workgroups", [&](Word word) {
    asked.run.workgroups = asked.overrides.workgroups = lower_case(word);
    for (Word item : asked.run.workgroups == "all" ? Words{} : split(asked.run.workgroups)) {
      if (item != "first" && item != "last") parse_integer(item, 0, kLargestSize);
    }
  });
  asked.overrides.force = options.contains("force");
}

void read_run_options(const po::variables_map& options, SweepOptions& asked) {
  asked.run.dry_run = options.contains("dry-run");
  for (const char* name : {"check", "kinds", "suppress"}) {
    if (!options.contains(name)) continue;
    if (options.contains("no-check")) throw InputError("--{} does not go with --no-check", name);
    asked.check = true;
  }
  if (options.contains("no-check")) asked.check = false;
  read_option(options, "max-instructions", [&](Word word) {
    asked.run.max_instructions = parse_integer(word, 1, std::numeric_limits<i64>::max());
  });
  read_option(options, "numerics", [&](Word word) { asked.run.exact_numerics = parse_exact_numerics(word); });
  read_option(options, "shard", [&](Word word) {
    const auto [index, count] = split_at('/', word, "I/N");
    asked.run.shard.count = parse_integer(count, 1, kMostCases);
    asked.run.shard.index = parse_integer(index, 1, static_cast<i64>(asked.run.shard.count));
  });
}

}  // namespace

void add_sweep_options(po::options_description& options) {
  auto add = options.add_options();
  add("target", texts("T,..."), "replaces the file's targets");
  for (const std::string_view key : problem_keys())
    add(fmt::format("{}{}", key.size() == 1 ? "," : "", key).c_str(), texts("X,..."),
        key == "type" ? "these replace the file's values, and mean what they do for run" : "");
  add("set", texts("NAME=X,..."), "replaces the file's values of a parameter");
  add("dry-run", "only lists the cases and the rejections");
  add("no-check", "validates without the checks, as gfxsim run does");
  add("check", "runs the checks even if the file says not to");
  add("kinds", texts("LIST"), "runs only these checks");
  add("suppress", texts("WHAT"), "accepts findings, as for check");
  add("suppressions", texts("FILE"), "reads those from a file");
  add("no-time", "validates, but does not predict or rank");
  add("device", texts("NAME,..."), "to predict for, in place of its target's default");
  add("strict", "exits 1 even for a case that fails in the baseline too");
  add("workgroups", text("LIST|COUNT|all"),
      "validates on these; by default on all, or on 8 of a large problem");
  add("max-instructions", text("N"), "more wave instructions than this in one case is a hang");
  add("numerics", text("fast|exact"), "as for run");
  add("code-objects", texts("PATH"), "Tensile's own kernels, in a file or folder, in place of our template");
  add("global-parameters", texts("NAME=VALUE ...")->multitoken(),
      "adds to a Tensile config's GlobalParameters");
  add("force", "runs Tensile solutions in spite of their conditions, and tune_gemm candidates that spill");
  add("baseline", text("OLD.json"),
      "excuses the cases that fail there too, and exits 1 if one no longer passes, or is slower");
  add("threshold", text("PERCENT"), "how much slower a case may be (5)");
  add("shard", text("I/N"), "runs the Ith of N parts, from 1");
  add("merge", "joins the JSON results of all shards, which stand in place of FILE");
  add("output", output_file(), "writes the JSON there");
  add("csv", output_file(), "")("junit", output_file(), "")("html", output_file(), "");
  add("winners", output_file(), "writes the best case of each problem, in tune_gemm's form or else as CSV");
  add("top", text("N"), "how many cases of each problem and status the table shows (10); 0 for all");
  add("journal", output_file(), "keeps results there as they come; by default in the cache, until the end");
  add("restart", "does not resume");
  add_threads_option(options);
}

SweepOptions read_sweep_options(const po::variables_map& options) {
  SweepOptions asked{.files = texts_of(options, "words")};
  read_overrides(options, asked);
  read_run_options(options, asked);
  read_option(options, "top", [&](Word word) { asked.top = parse_integer(word, 0, kLargestSize); });
  read_option(options, "threshold", [&](Word word) {
    asked.percent = parse_real(word.ends_with('%') ? word.substr(0, word.size() - 1) : word);
    if (asked.percent < 0) throw std::invalid_argument("it must not be negative");
  });
  read_option(options, "baseline", [&](Word word) { asked.baseline = read_results(word); });
  if (asked.files.empty() || (asked.files.size() > 1 && !options.contains("merge")))
    throw InputError(
        "name one sweep file, or with --merge the results of all shards; see gfxsim sweep --help");
  return asked;
}

}  // namespace gfxsim::cli
