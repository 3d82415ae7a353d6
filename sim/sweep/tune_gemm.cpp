// The size files of ROCm/triton's tune_gemm.py, and its form of results.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/code/loader.h"
#include "sim/support/lists.h"
#include "sim/support/thousands.h"
#include "sim/sweep/formats.h"
#include "sim/sweep/tune_gemm_compiler.h"

namespace gfxsim::sweep::tune_gemm {
namespace {

constexpr i64 kMostElements = (i64{1} << 31) - 1;
constexpr std::string_view kHint = "schedule_hint";
constexpr auto kSizeKeys = std::to_array<std::string_view>({"m", "n", "k", "rowmajora", "rowmajorb"});
constexpr auto kProblemKeys =
    std::to_array<std::string_view>({"m", "n", "k", "type", "out-type", "trans", "data", "seed"});
constexpr auto kTypes =
    std::to_array<std::string_view>({"f16", "bf16", "f32", "fp8", "bf8", "fp8_fnuz", "bf8_fnuz", "i8"});
constexpr auto kHints = std::to_array<std::string_view>({"none", "attention", "memory-bound-attention"});

/// One line of the file, which in a file of results also holds a configuration.
struct Entry {
  std::vector<Request> problems;
  Space space;
  std::vector<std::string> hints = {"none"};

  /// Whether the name is one of the space's. Throws `std::invalid_argument`.
  bool choose(const std::string& name, const std::vector<std::string>& values) {
    if (const auto axis = find_axis(name)) {
      space.choose(*axis, values);
      return true;
    }
    if (lower_case(name) != kHint) return false;
    hints.clear();
    for (const std::string& value : values) {
      if (std::ranges::count(kHints, hints.emplace_back(lower_case(value))) == 0)
        throw std::invalid_argument(
            fmt::format("{} is '{}', and must be one of {}", kHint, value, fmt::join(kHints, ", ")));
    }
    return true;
  }
};

/// Our matrices are row-major, and `T` transposes one; for tune_gemm, `T` says that it is row-major.
char flipped(char letter) { return letter == 'N' ? 'T' : 'N'; }

Request read_problem(const Node& line) {
  if (!line.is_map()) line.fail("a size has the form {M: 64, N: 64, K: 64, rowMajorA: T, rowMajorB: N}");
  Request problem;
  for (const char* key : {"M", "N", "K"}) {
    const Node size = line.at(key);
    at_node(size, [&] { set_problem_key(problem, lower_case(key), size.text()); });
    if (std::min({problem.m, problem.n, problem.k}) < 1) size.fail("{} must be at least 1", key);
  }
  problem.trans = "";
  for (const char* key : {"rowMajorA", "rowMajorB"}) {
    const Node order = line.at(key);
    if (order.word() != "t" && order.word() != "n")
      order.fail("{} is '{}', and must be T or N", key, order.text());
    *problem.trans += order.word() == "t" ? 'N' : 'T';
  }
  return problem;
}

void complete_types(Request& problem) {
  if (!problem.type) problem.type = DataType::parse("f16");
  const std::string& type = problem.type->name;
  if (std::ranges::count(kTypes, type) == 0)
    throw InputError("--type {}: tune_gemm's types are {}", type, fmt::join(kTypes, ", "));
  if (!problem.out_type)
    problem.out_type = DataType::parse(type == "i8"                       ? "i32"
                                       : problem.type->element->bits == 8 ? "f16"
                                                                          : type);
  const std::string& output = problem.out_type->name;
  if (type == "i8" ? output != "i32" : output != "f16" && output != "bf16" && output != "f32")
    throw InputError("--out-type {}: it is i32 for i8, and else f16, bf16 or f32", output);
  std::ranges::replace(*problem.trans, 'C', 'T');
}

Entry read_entry(const Node& line, const Overrides& overrides, std::set<std::string>& not_honoured) {
  Entry entry{override_problems({read_problem(line)}, overrides, line.file())};
  for (Request& problem : entry.problems) complete_types(problem);
  for (const auto& [name, node] : line.entries()) {
    if (std::ranges::count(kSizeKeys, lower_case(name)) != 0) continue;
    const std::vector<std::string> values = transformed(node.items(), &Node::text);
    if (!at_node(node, [&] { return entry.choose(name, values); })) not_honoured.insert(name);
  }
  for (const auto& [name, values] : overrides.params) {
    if (at_input("--set " + name, [&] { return entry.choose(name, values); })) continue;
    std::vector<std::string> names = {std::string(kHint)};
    for (u8 axis = 0; axis < kAxes; ++axis) names.emplace_back(name_of(Axis{axis}));
    throw InputError("--set {}: tune_gemm has no such parameter{}", name, suggest(name, names));
  }
  return entry;
}

/// Three tiles each way and a full pipeline. Each size keeps its remainders, which the code is compiled for.
Request reduced(Request request, const Config& config) {
  const auto shrink = [](i64& length, i64 step, i64 steps) {
    length = std::min(length, std::max<i64>(step, 16) * steps + length % std::max<i64>(step, 16));
  };
  shrink(request.m, config[kBlockM], 3);
  shrink(request.n, config[kBlockN], 3);
  shrink(request.k, std::max<i64>(config[kBlockK], 16) * config[kSplitK], config[kStages] + 2);
  return request;
}

struct Candidate {
  std::shared_ptr<Compiler> compiler;
  Config config;
  std::string hint;
  bool may_spill;

  Runs operator()(const Request& problem) const {
    const Compiled compiled = compiler->compile(config, hint, problem);
    const isa::Target& target = *problem.target->model();
    if (compiled.lds_bytes > target.lds_bytes) {
      throw Rejection("LDS: the compiled kernel needs {} bytes, and {} has {}", compiled.lds_bytes,
                      target.name, target.lds_bytes);
    }
    const LoadedKernel code =
        load_kernels(fs::path(compiled.launch).replace_extension(".hsaco"), problem.target, {}).front();
    if (const u32 scratch = code.kernel->descriptor.scratch_bytes; scratch != 0 && !may_spill)
      throw Rejection("registers: each work-item spills {} bytes to scratch memory", scratch);
    Request timed = problem;
    timed.launch = compiled.launch.string();
    timed.settings = {{std::string(name_of(kGroupSize)), std::to_string(config[kGroupSize])}};
    return {timed, reduced(timed, config)};
  }
};

Case make_case(const Request& problem, const Candidate& candidate) {
  Case made{.kernel = "matmul", .request = problem, .source = "Triton"};
  for (u8 axis = 0; axis < kAxes; ++axis)
    made.params.emplace_back(name_of(Axis{axis}), std::to_string(candidate.config[axis]));
  made.params.emplace_back(kHint, candidate.hint);
  made.tags = {{"rowMajorA", {flipped((*problem.trans)[0])}},
               {"rowMajorB", {flipped((*problem.trans)[1])}},
               {"types", fmt::format("{} -> {}", problem.type->name, problem.out_type->name)}};
  const auto [least, most] = std::minmax({problem.m, problem.n, problem.k});
  if (!problem.target->model()->has(isa::Feature::triton)) {
    made.status = CaseStatus::skip;
    made.reason = "Triton does not compile for " + problem.target->processor;
  } else if (most > kMostElements || least < 1 ||
             std::max({problem.m * problem.k, problem.k * problem.n, problem.m * problem.n}) >
                 kMostElements) {
    made.status = CaseStatus::rejected;
    made.reason = "the kernel's offsets have 32 bits, so a matrix must have from 1 to 2^31 - 1 elements";
  } else if (const auto why = why_not(candidate.config, problem)) {
    made.status = CaseStatus::rejected;
    made.reason = *why;
  } else {
    made.prepare = candidate;
  }
  return made;
}

Plan read(const Node& root, const Overrides& overrides) {
  if (overrides.targets.empty())
    throw InputError(root.file().string() + ": a tune_gemm size file names no target, so give --target");
  for (const auto& entry : overrides.problem) {
    if (std::ranges::count(kProblemKeys, entry.first) == 0)
      throw InputError("--{}: the problems of a tune_gemm size file have none", entry.first);
  }
  refuse_thousands_in(root.file());
  std::set<std::string> not_honoured;
  std::vector<Entry> entries;
  f64 count = 0;
  for (const Node& line : root.items()) {
    const Entry& entry = entries.emplace_back(read_entry(line, overrides, not_honoured));
    for (const Request& problem : entry.problems)
      count += entry.space.count(problem) * static_cast<f64>(entry.hints.size() * overrides.targets.size());
  }
  if (entries.empty()) root.fail("it lists no size");
  check_case_count(count, root.file());

  Plan plan;
  plan.remarks.not_honoured.assign(not_honoured.begin(), not_honoured.end());
  plan.remarks.notes.emplace_back("problems are named from row-major, so the file's rowMajorA: N shows as T");
  const auto compiler = std::make_shared<Compiler>();
  for (const TargetId& target : overrides.targets) {
    for (const Entry& entry : entries) {
      const bool may_spill = overrides.force || entry.space.is_one_config();
      for (Request problem : entry.problems) {
        problem.target = target;
        for (const Config& config : entry.space.configs(problem)) {
          for (const std::string& hint : entry.hints)
            plan.cases.push_back(make_case(problem, {compiler, config, hint, may_spill}));
        }
      }
    }
  }
  return plan;
}

std::string figure(f64 value) {
  return value < 0.0001 ? fmt::format("{:.3e}", value) : fmt::format("{:.{}f}", value, value > 1000 ? 1 : 2);
}

std::string write_winners(const Results& results) {
  std::string text;
  std::string heading;
  for (const std::vector<const Result*>& contest : contests(results)) {
    const Result& best = *contest.front();
    if (!best.can_rank()) {
      text += fmt::format("# {} on {}: no candidate passed and was timed\n", best.problem, best.target);
      continue;
    }
    const std::string own_heading = fmt::format("# {}, {}: times predicted by gfxsim for {}\n", best.target,
                                                best.tags.at("types"), best.timing->device);
    if (std::exchange(heading, own_heading) != own_heading) text += heading;
    text += fmt::format("- {{'M': {}, 'N': {}, 'K': {}, 'rowMajorA': '{}', 'rowMajorB': '{}'", best.m, best.n,
                        best.k, best.tags.at("rowMajorA"), best.tags.at("rowMajorB"));
    for (const auto& [name, value] : best.params)
      text += fmt::format(", '{0}': {1}{2}{1}", name, name == kHint ? "'" : "", value);
    text += fmt::format("}} # TFLOPS: {} time(us): {}\n", figure(best.tflops()), figure(best.timing->us));
  }
  return text;
}

}  // namespace
}  // namespace gfxsim::sweep::tune_gemm

namespace gfxsim::sweep {

const Format kTuneGemm = {"tune_gemm", [](const Node& root) { return root.is_list(); }, tune_gemm::read,
                          tune_gemm::write_winners};

}  // namespace gfxsim::sweep
