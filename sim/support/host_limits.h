// How much of the host a run may take.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// The most bytes that a run may fill: GFXSIM_MEMORY_MIB if that is set, and else half of the host's memory,
/// or three quarters of a container's if that is less. Throws `InputError` if the variable is no number.
u64 memory_limit();
/// "the limit of N MiB", with where it comes from.
std::string describe_memory_limit();

/// What `ulimit -v` or `ulimit -d` allows, in bytes.
std::optional<u64> address_space_limit();
/// "the host has not enough memory for `what`", with the `ulimit` if there is one.
std::string lack_of_memory(std::string_view what = "this problem");

constexpr int kMostThreads = 1024;

/// As many of the wanted threads as the host's limits leave room for, and at least 1. TBB ends the process
/// if it cannot start one.
int usable_threads(int wanted);
/// Does the work in a TBB arena of so many of them; by default one for each core.
void with_threads(std::optional<int> wanted, const std::function<void()>& work);

}  // namespace gfxsim
