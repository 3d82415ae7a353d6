// Our own sweep files: kernels x parameters x problems x targets.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/launch/selection.h"
#include "sim/support/file_use.h"
#include "sim/support/lists.h"
#include "sim/support/spelling.h"
#include "sim/support/thousands.h"
#include "sim/sweep/formats.h"
#include "sim/sweep/product.h"

namespace gfxsim::sweep {
namespace {

i64 integer_at(const Node& node, i64 least, i64 most) {
  return at_node(node, [&] { return parse_integer(node.text(), least, most); });
}

bool flag_at(const std::optional<Node>& node, bool otherwise) { return node ? node->truth() : otherwise; }

std::vector<Node> some_items(const Node& node) {
  if (node.is_null() || node.items().empty()) node.fail("at least one value should stand here");
  return node.items();
}

/// A value, a list, or `{from, to, step}`.
Axis read_axis(const std::string& name, const Node& node) {
  Axis axis{name};
  if (!node.is_map()) {
    for (const Node& item : some_items(node)) axis.listed.push_back(item.text());
    axis.size = axis.listed.size();
    return axis;
  }
  node.allow_keys({"from", "to", "step"});
  axis.from = integer_at(node.at("from"), -kLargestSize, kLargestSize);
  if (const auto step = node.find("step")) axis.step = integer_at(*step, 1, kLargestSize);
  axis.size = (integer_at(node.at("to"), axis.from, kLargestSize) - axis.from) / axis.step + 1;
  return axis;
}

/// Files write out_type for --out-type.
std::string option_name(const std::string& key) {
  std::string name = lower_case(key);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::vector<std::string_view> with_problem_keys(std::vector<std::string_view> keys) {
  keys.insert(keys.end(), problem_keys().begin(), problem_keys().end());
  keys.emplace_back("out_type");
  return keys;
}

void put_problem_axis(Product& product, const std::string& name, const Node& node) {
  const Axis axis = read_axis(name, node);
  Request trial;
  if (node.is_map()) {
    for (const u64 end : {u64{0}, axis.size - 1})
      at_node(node, [&] { set_problem_key(trial, name, axis[end]); });
  } else {
    for (const Node& item : node.items()) at_node(item, [&] { set_problem_key(trial, name, item.text()); });
  }
  product.put(axis);
}

void put_problem_axes(Product& product, const Node& map) {
  for (const auto& [key, node] : map.entries()) {
    if (std::ranges::count(problem_keys(), option_name(key)) != 0)
      put_problem_axis(product, option_name(key), node);
  }
}

std::set<std::string> parameters_of(const fs::path& path) {
  return LaunchFile::load(path).keys_anywhere("params");
}

struct Subject {
  std::string name;
  std::string launch;
  std::string kernel;
  /// Not known for a code object, or for the best bundled kernel.
  std::optional<std::set<std::string>> parameters;
  std::optional<Node> own_params;
  std::vector<Product> params;
  std::map<std::string, std::string> tags;

  std::string spelling(const std::string& name) const {
    return parameters ? spelled_as(name, *parameters) : name;
  }
  bool takes(const std::string& name) const { return !parameters || parameters->contains(spelling(name)); }
};

class Reader {
 public:
  Reader(const Node& root, const Overrides& overrides) : root_(root), overrides_(overrides) {}

  Plan read() {
    if (!root_.is_map()) root_.fail("a sweep file is a map with `kernels`, `problems` and `targets`");
    check_format_version(root_);
    if (root_.find("code") || root_.find("launches") || root_.find("grid")) {
      const bool is_bundled = root_.file().parent_path() == bundled_folder();
      const std::string name = (is_bundled ? root_.file().stem() : root_.file().filename()).string();
      subjects_.push_back({name, is_bundled ? name : root_.file().string(), "", parameters_of(root_.file())});
      problems_.emplace_back();
    } else {
      read_file_keys();
    }
    if (!overrides_.targets.empty()) targets_ = overrides_.targets;
    if (targets_.empty()) {
      for (const isa::Target& target : isa::all_targets()) targets_.push_back({target.name});
    }
    f64 candidates = 0;
    u64 products = 0;
    for (Subject& subject : subjects_) {
      combine_params(subject);
      for (const Product& product : subject.params) candidates += product.size();
      products += subject.params.size();
      if (products > kMostCases) refuse_early();
    }
    for (const auto& entry : overrides_.params) {
      if (const auto why = unknown_parameter(entry.first))
        throw InputError("--set " + entry.first + ": " + *why);
    }
    for (const Request& problem : make_problems(candidates * static_cast<f64>(targets_.size()))) {
      for (const TargetId& target : targets_) add_cases(problem, target);
    }
    return std::move(plan_);
  }

 private:
  void read_file_keys() {
    refuse_thousands_in(root_.file());
    root_.allow_keys(with_problem_keys(
        {"schema", "targets", "kernels", "params", "problems", "validate_at", "check", "time", "strict"}));
    plan_.check = flag_at(root_.find("check"), true);
    plan_.time = flag_at(root_.find("time"), true);
    plan_.strict = flag_at(root_.find("strict"), false);
    if (const auto targets = root_.find("targets")) read_targets(*targets);
    if (const auto kernels = root_.find("kernels")) {
      for (const Node& item : some_items(*kernels)) read_subject(item);
    } else {
      subjects_.push_back({"best"});
    }
    common_params_ = root_.find("params");

    Product common;
    put_problem_axes(common, root_);
    const auto problems = root_.find("problems");
    if (!problems) problems_.push_back(common);
    for (const Node& item : problems ? some_items(*problems) : std::vector<Node>{})
      read_problem(item, problems_.emplace_back(copy_of(common)));
    if (const auto small = root_.find("validate_at")) {
      small->allow_keys({"m", "n", "k", "batch"});
      for (const auto& [key, node] : small->entries())
        largest_validated_[lower_case(key)] = integer_at(node, 1, kLargestSize);
    }
  }

  void read_targets(const Node& list) {
    if (some_items(list).size() == 1 && list.items().front().word() == "all") return;
    for (const Node& item : some_items(list)) {
      const std::string name = item.text();
      try {
        targets_.push_back(parse_modelled_target(name));
        if (overrides_.targets.empty()) plan_.target_names.push_back(name);
      } catch (const InputError& error) {
        item.fail(error.what());
      }
    }
  }

  void read_subject(const Node& item) {
    if (item.is_map()) item.allow_keys({"launch", "kernel", "name", "params"});
    const Node launch = item.is_map() ? item.at("launch") : item;
    Subject subject{launch.text(), launch.path().string()};
    note_input(launch.path());
    const auto bundled = bundled_kernels();
    if (std::error_code ignored; fs::is_regular_file(launch.path(), ignored)) {
      if (names_a_launch(subject.launch)) subject.parameters = parameters_of(launch.path());
    } else if (bundled.contains(launch.word())) {
      subject = {launch.word(), launch.word(), "", parameters_of(bundled.at(launch.word()))};
    } else {
      launch.fail("there is no file {}, and no such bundled kernel{}", subject.launch,
                  suggest(launch.text(), keys_of(bundled)));
    }
    const auto setting = [&](const char* key) { return item.is_map() ? item.find(key) : std::nullopt; };
    if (const auto kernel = setting("kernel")) subject.name += ":" + (subject.kernel = kernel->text());
    subject.tags[kLaunchTag] = subject.name;
    if (const auto name = setting("name")) subject.name = name->text();
    subject.own_params = setting("params");
    for (const Subject& other : subjects_) {
      if (other.name == subject.name && (other.launch != subject.launch || other.kernel != subject.kernel))
        item.fail("another kernel is called '{}'", subject.name);
    }
    subjects_.push_back(std::move(subject));
  }

  static void read_problem(const Node& item, Product& product) {
    if (item.is_map()) {
      item.allow_keys(with_problem_keys({}));
      return put_problem_axes(product, item);
    }
    const std::vector<Node> sizes = item.items();
    if (sizes.size() != 3) item.fail("a problem is [m, n, k], or a map such as {m: 64, n: [64, 128], k: 32}");
    for (std::size_t axis = 0; axis < 3; ++axis)
      put_problem_axis(product, std::string(1, "mnk"[axis]), sizes[axis]);
  }

  std::optional<std::string> unknown_parameter(const std::string& name) const {
    std::set<std::string> known;
    for (const Subject& subject : subjects_) {
      if (subject.takes(name)) return std::nullopt;
      known.insert(subject.parameters->begin(), subject.parameters->end());
    }
    return fmt::format("no kernel has the parameter '{}'{}", name,
                       suggest(name, {known.begin(), known.end()}));
  }

  /// For a sweep so far past the limit that even counting its cases would take long.
  [[noreturn]] void refuse_early() const {
    throw InputError("{}: the sweep has far too many cases, and the limit is {}", root_.file().string(),
                     kMostCases);
  }

  Product copy_of(const Product& product) {
    for (const Axis& axis : product.axes) copied_values_ += axis.listed.size();
    if (copied_values_ > 50 * kMostCases) refuse_early();
    return product;
  }

  /// `params` is a map, or a list of maps that are tried one after the other.
  void multiply_params(Subject& subject, const Node& params, bool is_own) {
    for (const Product& before : std::exchange(subject.params, {})) {
      for (const Node& map : some_items(params)) {
        Product& product = subject.params.emplace_back(copy_of(before));
        for (const auto& [name, node] : map.entries()) {
          if (const auto why = unknown_parameter(name)) node.fail(*why);
          if (is_own && !subject.takes(name)) node.fail(subject.name + " has no parameter '" + name + "'");
          if (subject.takes(name)) product.put(read_axis(subject.spelling(name), node));
        }
      }
    }
  }

  void combine_params(Subject& subject) {
    const auto count = [](const std::optional<Node>& list) {
      return list ? static_cast<f64>(list->items().size()) : 1;
    };
    check_case_count(count(common_params_) * count(subject.own_params), root_.file());
    subject.params.emplace_back();
    if (common_params_) multiply_params(subject, *common_params_, false);
    if (subject.own_params) multiply_params(subject, *subject.own_params, true);
    for (Product& product : subject.params) {
      for (const auto& [name, values] : overrides_.params) {
        if (subject.takes(name))
          product.put({.name = subject.spelling(name), .listed = values, .size = values.size()});
      }
    }
  }

  std::vector<Request> make_problems(f64 cases_each) {
    f64 count = 0;
    for (Product& product : problems_) {
      std::erase_if(product.axes, [&](const Axis& axis) { return overrides_.problem.contains(axis.name); });
      count += product.size();
    }
    if (count > kMostCases) {
      for (const auto& entry : overrides_.problem) count *= static_cast<f64>(entry.second.size());
      check_case_count(count * cases_each, root_.file());
    }
    std::vector<Request> problems;
    for (const Product& product : problems_) {
      for (u64 index = 0; index < static_cast<u64>(product.size()); ++index) {
        Request& problem = problems.emplace_back();
        problem.default_size = largest_validated_.empty();
        for (const auto& [key, value] : product[index]) set_problem_key(problem, key, value);
      }
    }
    problems = override_problems(problems, overrides_, root_.file());
    check_case_count(static_cast<f64>(problems.size()) * cases_each, root_.file());
    return problems;
  }

  void add_cases(const Request& problem, const TargetId& target) {
    for (const Subject& subject : subjects_) {
      for (const Product& product : subject.params) {
        for (u64 index = 0; index < static_cast<u64>(product.size()); ++index) {
          Case& added = plan_.cases.emplace_back(Case{subject.name, product[index], problem});
          added.tags = subject.tags;
          added.request.launch = subject.launch;
          added.request.kernel = subject.kernel;
          added.request.target = target;
          added.request.settings = {added.params.begin(), added.params.end()};
          if (!largest_validated_.empty())
            added.prepare = std::bind_front(validate_smaller, largest_validated_);
        }
      }
    }
  }

  static Runs validate_smaller(const std::map<std::string, i64>& largest, const Request& request) {
    Request small = request;
    for (const auto& [key, most] : largest) {
      const i64 size = key == "m"   ? small.m
                       : key == "n" ? small.n
                       : key == "k" ? small.k
                                    : small.batch.value_or(1);
      if (size > most) set_problem_key(small, key, std::to_string(most));
    }
    return {request, small};
  }

  const Node& root_;
  const Overrides& overrides_;
  std::vector<TargetId> targets_;
  std::vector<Subject> subjects_;
  std::optional<Node> common_params_;
  std::vector<Product> problems_;
  std::map<std::string, i64> largest_validated_;
  u64 copied_values_ = 0;
  Plan plan_;
};

}  // namespace

const Format kOwnForm = {
    "gfxsim", [](const Node& /*root*/) { return true; },
    [](const Node& root, const Overrides& overrides) { return Reader(root, overrides).read(); }};

}  // namespace gfxsim::sweep
