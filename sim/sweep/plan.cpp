#include "sim/sweep/plan.h"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>
#include "sim/support/text.h"

namespace gfxsim::sweep {
namespace {

std::string spell(std::complex<f64> value) {
  return value.imag() == 0 ? fmt::to_string(value.real())
                           : fmt::format("{}{:+}j", value.real(), value.imag());
}

void drop_repeats(std::vector<Request>& problems) {
  std::set<std::string> seen;
  std::erase_if(problems, [&](const Request& each) { return !seen.insert(describe_problem(each)).second; });
}

}  // namespace

f64 parse_real(const std::string& text) {
  const auto value = to_number<f64>(text.substr(text.starts_with('+') ? 1 : 0));
  if (!value || !std::isfinite(*value))
    throw std::invalid_argument(fmt::format("'{}' is not a number", text));
  return *value;
}

void check_case_count(f64 count, const fs::path& file) {
  if (count <= kMostCases) return;
  throw InputError(
      "{}: the sweep has {:.0f} cases, and the limit is {}; narrow it with -m -n -k, --target or --set",
      file.string(), count, kMostCases);
}

Parameters problem_options(const Request& request) {
  Parameters options;
  if (request.type) options.emplace_back("type", request.type->name);
  if (request.out_type) options.emplace_back("out-type", request.out_type->name);
  if (request.trans) options.emplace_back("trans", *request.trans);
  if (request.row_major) options.emplace_back("order", *request.row_major ? "row" : "col");
  if (request.batch.value_or(1) != 1) options.emplace_back("batch", std::to_string(*request.batch));
  if (request.alpha != 1.0) options.emplace_back("alpha", spell(request.alpha));
  if (request.beta != 0.0) options.emplace_back("beta", spell(request.beta));
  for (const auto& [matrix, length] : request.leading)
    options.emplace_back(fmt::format("ld{}", matrix), std::to_string(length));
  if (request.data)
    options.emplace_back("data", request.data == ref::DataKind::random ? "random" : "integer");
  if (request.seed != 1) options.emplace_back("seed", std::to_string(request.seed));
  return options;
}

std::string describe_problem(const Request& request) {
  std::string form;
  std::string rest;
  for (const auto& [key, value] : problem_options(request)) {
    if (key == "type" || key == "trans" || key == "order") {
      form += value + " ";
    } else if (key != "out-type") {
      rest += fmt::format(" {}={}", key, value);
    } else if (!request.type || request.type->name != value) {
      form += fmt::format("to {} ", value);
    }
  }
  return fmt::format("{}{}x{}x{}{}", form, request.m, request.n, request.k, rest);
}

std::vector<Request> override_problems(const std::vector<Request>& problems, const Overrides& overrides,
                                       const fs::path& file) {
  const auto& given = overrides.problem;
  const std::size_t sizes = given.count("m") + given.count("n") + given.count("k");
  std::vector<Request> result = problems;
  f64 combinations = 1;
  for (const auto& [key, values] : given) {
    combinations *= static_cast<f64>(values.size());
    for (Request& problem : result) set_problem_key(problem, key, values.front());
  }
  for (Request& problem : result) {
    std::erase_if(problem.leading, [&](const auto& entry) {
      return sizes != 0 && !given.contains(fmt::format("ld{}", entry.first));
    });
    if (sizes == 3 && !given.contains("batch")) problem.batch.reset();
  }
  drop_repeats(result);
  if (const f64 count = combinations * static_cast<f64>(result.size()); count > kMostCases) {
    throw InputError("{}: the sweep has {:.0f} problems, and the limit is {} cases", file.string(), count,
                     kMostCases);
  }
  for (const std::string_view key : problem_keys()) {
    const auto values = given.find(std::string(key));
    if (values == given.end()) continue;
    for (const Request& problem : std::exchange(result, {})) {
      for (const std::string& value : values->second)
        set_problem_key(result.emplace_back(problem), key, value);
    }
  }
  drop_repeats(result);
  return result;
}

Result describe_case(const Case& planned) {
  const Request& request = planned.request;
  return {.target = request.target->text(),
          .kernel = planned.kernel,
          .params = planned.params,
          .problem = planned.problem.empty() ? describe_problem(request) : planned.problem,
          .m = request.m,
          .n = request.n,
          .k = request.k,
          .batch = request.batch.value_or(1),
          .source = planned.source,
          .tags = planned.tags,
          .status = planned.status,
          .message = planned.reason};
}

}  // namespace gfxsim::sweep
