// Tensile's benchmark configs: each group's solutions, on its sizes and on every target.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/support/lists.h"
#include "sim/support/spelling.h"
#include "sim/support/thousands.h"
#include "sim/sweep/formats.h"
#include "sim/sweep/tensile/code_objects.h"
#include "sim/sweep/tensile/group.h"

namespace gfxsim::sweep::tensile {
namespace {

constexpr i64 kLongestWholeSum = 1 << 16;
constexpr i64 kShortenedSum = 1 << 12;

/// Offsets depend on the leading dimensions and not on how far k goes, so a very long sum is cut short.
Runs shorten_sum(const ProblemType& type, const Request& request) {
  Request shorter = request;
  for (const char matrix : {'a', 'b'}) shorter.leading[matrix] = type.leading(request, matrix);
  shorter.k = kShortenedSum + request.k % kShortenedSum;
  return {request, shorter};
}

/// A case before it has a problem. It has a solution unless it is settled.
struct Candidate {
  Case base;
  std::optional<Solution> solution;
};

class Reader {
 public:
  Reader(const Node& root, const Overrides& overrides) : root_(root), overrides_(overrides) {
    if (!overrides.code_objects.empty()) objects_.emplace(overrides.code_objects);
  }

  Plan read() {
    for (const char* key : {"type", "out-type", "trans", "order"}) {
      if (overrides_.problem.contains(key))
        throw InputError("--{}: a Tensile config takes that from its ProblemType", key);
    }
    read_global_parameters();
    read_targets();
    read_groups();
    std::vector<std::vector<Request>> problems;
    f64 count = 0;
    for (const Group& group : groups_) {
      const f64 sizes = replaces_sizes() ? 1 : group.sizes().count();
      // Once the sweep is known to be too large, sizes are only counted.
      problems.push_back(sizes > kMostCases || count > kMostCases ? std::vector<Request>{}
                                                                  : make_problems(group));
      count += (problems.back().empty() ? std::max(sizes, 1.0) : static_cast<f64>(problems.back().size())) *
               group.choice_count() * static_cast<f64>(targets_.size());
    }
    check_case_count(count, root_.file());
    for (std::size_t index = 0; index < groups_.size(); ++index) add_cases(groups_[index], problems[index]);
    note_source();
    plan_.remarks.not_honoured = {not_honoured_.begin(), not_honoured_.end()};
    return std::move(plan_);
  }

 private:
  void note(const std::string& text) { add_once(plan_.remarks.notes, text); }

  void read_global_parameters() {
    auto& globals = plan_.remarks.global_parameters;
    const auto section = setting(root_, "GlobalParameters");
    const std::set<std::string> known = {"Architecture", "DataInitTypeAlpha", "DataInitTypeBeta"};
    for (const auto& [name, value] : section ? settings_in(*section) : Node::Entries{})
      globals[spelled_as(name, known)] = value.is_scalar() ? value.text() : "...";
    for (const auto& [name, value] : overrides_.global_parameters) globals[spelled_as(name, known)] = value;
    const std::map<std::string, f64> scalars = {{"0", 0},    {"1", 1},   {"2", 2},   {"17", -1},
                                                {"zero", 0}, {"one", 1}, {"two", 2}, {"negone", -1}};
    for (const auto& [name, value] : globals) {
      if (known.contains(name) && name != "Architecture" && scalars.contains(lower_case(value))) {
        (name == "DataInitTypeAlpha" ? alpha_ : beta_) = scalars.at(lower_case(value));
      } else if (name != "Architecture") {
        not_honoured_.insert(name);
      }
    }
  }

  void add_target(const std::string& name) {
    const TargetId target = parse_modelled_target(name);
    if (std::ranges::count(targets_, target.processor, &TargetId::processor) == 0) targets_.push_back(target);
    plan_.target_names.push_back(name);
  }

  void read_targets() {
    std::vector<Node> named;
    for (const auto& [section, value] : settings_in(root_)) {
      const std::string name = lower_case(section);
      if (name == "librarylogic") {
        // Configs repeat these keys to serve several targets, though Tensile takes only the last.
        for (const auto& [key, each] : value.entries_with_repeats()) {
          if (lower_case(key) != "architecturename") {
            not_honoured_.insert(key);
          } else if (!each.is_null() && each.word() != "fallback") {
            named.push_back(each);
          }
        }
      } else if (name != "globalparameters" && name != "benchmarkproblems") {
        not_honoured_.insert(section);
      }
    }
    targets_ = overrides_.targets;
    const auto& globals = plan_.remarks.global_parameters;
    if (targets_.empty() && globals.contains("Architecture") &&
        lower_case(globals.at("Architecture")) != "all")
      add_target(globals.at("Architecture"));
    for (const Node& name : targets_.empty() ? named : std::vector<Node>{}) {
      if (isa::find_target(name.word()) == nullptr && find_target_by_product(name.text()) == nullptr)
        name.fail("{} is not modelled; choose with --target among {}", name.text(), list_targets());
      add_target(name.text());
    }
    if (targets_.empty() && objects_) targets_ = objects_->targets();
    if (targets_.empty())
      throw InputError("{}: it names no target; choose with --target among {}", root_.file().string(),
                       list_targets());
  }

  void read_groups() {
    u64 number = 0;
    for (const Node& problem : items_in(setting(root_, "BenchmarkProblems"))) {
      const std::vector<Node> parts = problem.items();
      if (!problem.is_list() || parts.empty())
        problem.fail("a benchmark problem is a list of a ProblemType and groups of parameters");
      ++number;
      const ProblemType type = read_problem_type(parts.front(), not_honoured_);
      if (!type.unsupported.empty()) {
        note(fmt::format("benchmark problem {} is left out: {}", number, type.unsupported));
        continue;
      }
      if (parts.size() == 1) groups_.emplace_back(std::nullopt, type, overrides_, not_honoured_);
      for (const Node& part : std::span(parts).subspan(1))
        groups_.emplace_back(part, type, overrides_, not_honoured_);
    }
  }

  bool replaces_sizes() const {
    return overrides_.problem.contains("m") && overrides_.problem.contains("n") &&
           overrides_.problem.contains("k");
  }

  std::vector<Request> make_problems(const Group& group) {
    std::vector<Request> problems = replaces_sizes() ? std::vector<Request>(1) : group.sizes().make();
    if (problems.empty()) {
      problems.emplace_back();
      note("a group has no ProblemSizes, so the sizes that -m, -n and -k do not give are 256");
    }
    const ProblemType& type = group.type();
    for (Request& problem : problems) {
      problem.out_type = DataType::parse(type.output);
      problem.trans = type.trans;
      problem.alpha = alpha_;
      problem.beta = type.uses_beta ? beta_ : 0;
    }
    return override_problems(problems, overrides_, root_.file());
  }

  void add_candidates(std::vector<Candidate>& candidates, const ProblemType& type, const Choice& choice,
                      const TargetId& target) const {
    Case base{.kernel = type.name, .params = choice.given(), .source = objects_ ? "code object" : "template"};
    base.request.type = DataType::parse(type.input);
    try {
      const Solution solution(choice, type, *target.model());
      base.kernel += "_" + solution.shape_name();
      base.request.type = DataType::parse(solution.type.input);
      if (!objects_) {
        base.request.launch = "tensile_template";
        base.request.settings = solution.template_settings(*target.model());
        return candidates.push_back({base, solution});
      }
      const std::vector<Match> matches = objects_->find(solution, target);
      if (std::ranges::count(objects_->targets(), target.processor, &TargetId::processor) == 0)
        throw NotApplicable("there is no code object for " + target.text());
      if (matches.empty()) throw Rejection("no kernel in the code objects is this solution");
      for (const Match& match : matches) {
        base.kernel = base.request.kernel = match.kernel;
        // Kernels that were built apart may differ and yet have one name.
        if (std::ranges::count(matches, match.kernel, &Match::kernel) > 1)
          base.kernel += " in " + match.file.filename().string();
        base.request.launch = match.file.string();
        base.request.settings = match.settings;
        candidates.push_back({base, match.solution});
      }
      return;
    } catch (const Rejection& reason) {
      base.status = CaseStatus::rejected;
      base.reason = reason.what();
    } catch (const NotApplicable& reason) {
      base.status = CaseStatus::skip;
      base.reason = reason.what();
    }
    candidates.push_back({base});
  }

  void add_cases(const Group& group, const std::vector<Request>& problems) {
    for (const TargetId& target : targets_) {
      std::vector<Candidate> candidates;
      for (u64 index = 0; index < static_cast<u64>(group.choice_count()); ++index)
        add_candidates(candidates, group.type(), group.choice(index), target);
      check_case_count(static_cast<f64>(plan_.cases.size() + candidates.size() * problems.size()),
                       root_.file());
      for (const Request& problem : problems) {
        for (const Candidate& candidate : candidates) add_case(candidate, problem, target);
      }
    }
  }

  void add_case(const Candidate& candidate, const Request& problem, const TargetId& target) {
    Case& added = plan_.cases.emplace_back(candidate.base);
    const Request& chosen = candidate.base.request;
    Request& request = added.request = problem;
    request.target = target;
    std::tie(request.launch, request.kernel, request.type, request.settings) =
        std::tie(chosen.launch, chosen.kernel, chosen.type, chosen.settings);
    if (!candidate.solution) return;
    if (const auto broken = candidate.solution->broken_conditions(request, !objects_); !broken.empty()) {
      added.reason = fmt::format("{}{}", overrides_.force ? "forced, though " : "", fmt::join(broken, "; "));
      if (!overrides_.force) added.status = CaseStatus::rejected;
    }
    if (request.k > kLongestWholeSum && overrides_.workgroups != "all")
      added.prepare = std::bind_front(shorten_sum, candidate.solution->type);
  }

  void note_source() {
    if (!objects_)
      return note(
          "the solutions are built from gfxsim's template, not by Tensile; --code-objects runs Tensile's "
          "own");
    note(
        "the solutions are the given code objects' kernels; what their names leave out is taken from the "
        "config");
    for (const std::string& error : objects_->passed_over()) note("passed over " + error);
  }

  const Node& root_;
  const Overrides& overrides_;
  std::optional<CodeObjects> objects_;
  std::vector<TargetId> targets_;
  std::vector<Group> groups_;
  std::set<std::string> not_honoured_;
  // Tensile's defaults.
  f64 alpha_ = 2;
  f64 beta_ = 2;
  Plan plan_;
};

bool is_config(const Node& root) {
  return root.is_map() && std::ranges::any_of(root.entries_with_repeats(), [](const auto& entry) {
           return lower_case(entry.first) == "benchmarkproblems" ||
                  lower_case(entry.first) == "globalparameters";
         });
}

Plan read_config(const Node& root, const Overrides& overrides) {
  if (items_in(setting(root, "BenchmarkProblems")).empty()) root.fail("the config has no BenchmarkProblems");
  refuse_thousands_in(root.file());
  return Reader(root, overrides).read();
}

}  // namespace
}  // namespace gfxsim::sweep::tensile

namespace gfxsim::sweep {

const Format kTensile = {"tensile", tensile::is_config, tensile::read_config};

}  // namespace gfxsim::sweep
