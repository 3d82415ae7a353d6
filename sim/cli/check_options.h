// The options that choose checks and suppress findings.
#pragma once

#include "sim/check/checker.h"
#include "sim/cli/command.h"
#include "sim/debug/debugger.h"

namespace gfxsim::cli {

void add_check_options(po::options_description& options);
CheckOptions read_check_options(const po::variables_map& options);
/// The files that `--sarif` and `--write-suppressions` ask for. Findings without a source line are put on
/// `file`.
void write_finding_files(const po::variables_map& options, std::span<const Finding> findings,
                         const std::string& file);

/// `element` and `explained` are the value and the help of --explain.
void add_debug_options(po::options_description& options, const char* element, const char* explained);
debug::Options read_debug_options(const po::variables_map& options);

}  // namespace gfxsim::cli
