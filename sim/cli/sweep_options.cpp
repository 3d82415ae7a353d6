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
  add("target", texts("T,..."), "run on these targets, or on all, instead of the file's");
  for (const std::string_view key : problem_keys()) {
    add(fmt::format("{}{}", key.size() == 1 ? "," : "", key).c_str(), texts("X,..."),
        fmt::format("try these values of {} instead of the file's", key).c_str());
  }
  add("set", texts("NAME=X,..."), "try these values of a parameter instead of the file's");
  add("dry-run", "list the cases, and run none of them");
  add("no-check", "validate the results without the checks, as gfxsim run does");
  add("check", "run the checks even if the file turns them off");
  add("kinds", texts("LIST"), "run only the listed kinds of check");
  add("suppress", texts("WHAT"), "accept findings, as gfxsim check does");
  add("suppressions", texts("FILE"), "read suppressions from a file that has one on each line");
  add("no-time", "validate the cases, but do not predict their times or rank them");
  add("device", texts("NAME,..."), "predict times for these devices instead of each target's default");
  add("strict", "exit with 1 even if the failed cases also fail in the baseline");
  add("workgroups", text("LIST|COUNT|all"),
      "validate only these workgroups (default: all, or 8 if the problem is large)");
  add("max-instructions", text("N"), "report a hang if a case runs more than N wave instructions");
  add("numerics", text("fast|exact"), "choose how matrix instructions round, as for gfxsim run");
  add("code-objects", texts("PATH"),
      "run a Tensile config with the kernels in this file or folder, instead of gfxsim's template");
  add("global-parameters", texts("NAME=VALUE ...")->multitoken(),
      "add these to a Tensile config's GlobalParameters");
  add("force", "run Tensile solutions whose conditions do not hold, and tune_gemm candidates that spill");
  add("baseline", text("OLD.json"),
      "compare with earlier results: accept the cases that failed there too, and exit with 1 if a case no "
      "longer passes or is slower");
  add("threshold", text("PERCENT"), "let a case be this much slower than in the baseline (default: 5)");
  add("shard", text("I/N"), "split the sweep into N parts, and run part I, counting from 1");
  add("merge", "join the JSON results of all the shards; give their files in place of FILE");
  add("output", output_file(), "write the results as JSON");
  add("csv", output_file(), "write the results as CSV");
  add("junit", output_file(), "write the results as JUnit XML");
  add("html", output_file(), "write the results as a web page");
  add("winners", output_file(), "write the fastest case of each problem, as CSV or in tune_gemm's format");
  add("top", text("N"), "show N cases for each problem and status, or all with 0 (default: 10)");
  add("journal", output_file(),
      "keep finished cases in this file, so that the sweep can resume (default: a file in the cache)");
  add("restart", "run every case again instead of resuming");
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
