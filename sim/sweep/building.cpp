#include "sim/sweep/building.h"

#include <algorithm>

#include "sim/engine/dispatch.h"
#include "sim/launch/awkward_problems.h"
#include "sim/launch/tile_map.h"
#include "sim/support/text.h"

namespace gfxsim::sweep {
namespace {

/// What the launch file or the target refuses is a rejection.
template <class Step>
void rejecting(Step step) {
  try {
    step();
  } catch (const WrongTarget&) {
    throw;
  } catch (const InputError& error) {
    throw Rejection(error.what());
  }
}

Selection compile_case(const Request& request, bool is_candidate) {
  try {
    return select(request);
  } catch (const WrongTarget&) {
    throw;
  } catch (const InputError& error) {
    if (!is_candidate) throw;
    // These are LLVM's words for too much LDS, scratch memory or registers.
    if (mentions(error.what(), ") exceeds limit (")) throw Rejection(error.what());
    throw Unusable(error.what());
  }
}

void require_fit(const SelectedLaunch& launch, const Scope& scope, bool is_candidate) {
  const auto dynamic = launch.file.find("lds");
  const i64 bytes = launch.kernel.kernel->descriptor.lds_bytes +
                    (dynamic ? scope.value_within(*dynamic, 0, kLargestSize) : 0);
  const isa::Target& target = launch.kernel.target();
  if (bytes > target.lds_bytes)
    throw Rejection("it needs {} bytes of LDS, and {} has {}", bytes, target.name, target.lds_bytes);
  if (!is_candidate) return;
  DispatchRequest shape{scope.size(launch.file.at("grid")), scope.size(launch.file.at("block"))};
  if (const auto cluster = launch.file.find("cluster")) shape.cluster = scope.size(*cluster);
  try {
    Dispatch::check(launch.kernel, shape);
  } catch (const InputError& error) {
    throw Unusable(error.what());
  }
}

}  // namespace

bool Built::has_code_of(const Built& other) const {
  return std::ranges::equal(kernels, other.kernels, [](const LoadedKernel& own, const LoadedKernel& others) {
    return own.kernel->name == others.kernel->name &&
           (own.object == others.object || own.object->bytes() == others.object->bytes());
  });
}

void require_fitting_launch(const Request& request) {
  rejecting([&] { select(request, Loading::none); });
}

Built build(const Request& request, bool is_candidate) {
  require_fitting_launch(request);
  Selection selection = compile_case(request, is_candidate);
  DeviceMemory memory;
  rejecting([&] { const Problem problem(selection, request, memory); });
  Built built;
  for (const SelectedLaunch& launch : selection.launches) {
    const auto condition = selection.file.find("launches") ? launch.file.top().find("when") : std::nullopt;
    if (condition && selection.scope.value(*condition) == 0) continue;
    require_fit(launch, selection.scope, is_candidate);
    built.kernels.push_back(launch.kernel);
    built.has_tile_map = built.has_tile_map || (selection.gemm && tile_of(selection, launch));
  }
  return built;
}

void build_awkward_problems(const Request& request) {
  // Only a launch file builds its code for the problem.
  if (request.loaded != nullptr) return;
  Setup setup(request);
  for (const Request& awkward : awkward_problems(setup)) {
    try {
      select(awkward);
    } catch (const std::runtime_error&) {
      continue;  // the run passes over it too
    }
  }
}

}  // namespace gfxsim::sweep
