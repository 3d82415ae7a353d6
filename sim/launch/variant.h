// Fits one variant of a launch file to a request.
#pragma once

#include <variant>

#include "sim/launch/selection.h"

namespace gfxsim {

/// Why a variant cannot serve. Of several, the one that got furthest is reported.
struct Refusal {
  enum class Stage : u8 { kernel_name, problem, target };

  Stage stage;
  std::string why;
};

/// Throws `InputError` if an entry of `require` is broken. With `only_if_known`, one that uses a name that is
/// not set yet is passed over.
void check_requirement(const Node& requirement, const Scope& scope, bool only_if_known = false);

/// `recognised` is the kernel that a calling convention is tried on, or null if the file names its code.
std::variant<Selection, Refusal> fit_variant(const LaunchFile& variant, const Request& request,
                                             const LoadedKernel* recognised, Loading loading);

/// The expression of an entry of `require`.
Node condition_of(const Node& requirement);

}  // namespace gfxsim
