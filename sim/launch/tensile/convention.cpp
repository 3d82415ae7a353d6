#include "sim/launch/tensile/convention.h"

#include "sim/launch/tensile/conditions.h"
#include "sim/launch/tensile/description.h"
#include "sim/launch/tensile/kernel_name.h"
#include "sim/launch/tensile/library_file.h"
#include "sim/launch/tensile/problems.h"
#include "sim/launch/variant.h"

namespace gfxsim::tensile {
namespace {

bool is_in_library(const LoadedFile& file, const LoadedKernel& kernel) {
  return file.library != nullptr && file.library->has(*kernel.kernel);
}

/// Gives the action a call, and names the kernel in what it refuses.
template <class Action>
auto with_call(const LoadedFile& file, const LoadedKernel& kernel, const Request& request, Action action) {
  try {
    if (request.solution && file.library != nullptr && file.library->path() == *request.solution &&
        !is_in_library(file, kernel))
      throw Refused(request.solution->string() + " has no solution for it");
    return action(Call(
        kernel, is_in_library(file, kernel) ? file.library->solution_of(kernel) : solution_from_name(kernel),
        request));
  } catch (const Refused& refused) {
    throw InputError("{}: {}\n  the kernel is {}", request.launch, refused.what(), kernel.kernel->name);
  }
}

}  // namespace

bool recognises(const LoadedFile& file, const LoadedKernel& kernel) {
  return is_in_library(file, kernel) || has_solution_name(*kernel.kernel);
}

Request with_first_problem(const LoadedFile& file, const LoadedKernel& kernel, const Request& request) {
  return with_call(file, kernel, request, first_problem);
}

Selection select(const LoadedFile& file, const LoadedKernel& kernel, const Request& request,
                 Loading loading) {
  return with_call(file, kernel, request, [&](const Call& call) {
    std::vector<std::string> broken = check_conditions(call);
    Request problem = request;
    problem.settings.clear();
    problem.solution.reset();
    auto outcome = fit_variant(describe_launch(call), problem, &kernel, loading);
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) throw Refused(refusal->why);
    auto selection = std::get<Selection>(std::move(outcome));
    selection.assumed = call.assumed;
    selection.broken_conditions = std::move(broken);
    selection.unknown_conditions = call.solution.unknown_conditions;
    if (request.default_size && loading == Loading::code) selection.awkward_problems = further_problems(call);
    return selection;
  });
}

}  // namespace gfxsim::tensile
