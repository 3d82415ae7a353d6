// Seeded random programs with no undefined behaviour, and the values that they read.
#pragma once

#include <string>
#include <vector>

#include "isa_models/types.h"

namespace gfxsim::oracle {

/// Work-items in a run. Each wave size gets full waves and a partial one.
constexpr u32 kLanes = 80;
/// Words that each work-item may write.
constexpr u32 kResults = 16;

/// The kernel, or host function, that runs a program.
std::string entry_name(u32 seed);

/// One source file, for the host and for GPUs, with the programs of `count` seeds.
std::string generate_source(u32 first_seed, u32 count);

/// 256 integers, and then as many f16, f32 and f64 values, rich in edge cases.
std::vector<u64> generate_inputs(u32 seed);

}  // namespace gfxsim::oracle
