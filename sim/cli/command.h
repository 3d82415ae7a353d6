// What the commands share.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <boost/program_options/variables_map.hpp>

#include "sim/launch/request.h"
#include "sim/report/report.h"
#include "sim/support/host_limits.h"

namespace gfxsim::cli {

namespace po = boost::program_options;

struct Command {
  const char* name;
  const char* operand;  // such as "[LAUNCH]"; empty if it takes none
  const char* summary;
  const char* example;
  void (*add_options)(po::options_description& options);
  /// The operand is the option "operand". What it has put into `report` stays if it throws.
  void (*run)(const po::variables_map& options, Report& report);
  /// It takes any number of operands, as the option "words".
  bool takes_words = false;
};

/// A constant of this type adds a command to the program.
struct Registration {
  explicit Registration(const Command& command) noexcept;
};

/// An option's value, which help calls `name`.
inline auto* text(const char* name) { return po::value<std::string>()->value_name(name); }
/// The value of an option that names a file to write, which must be no input and no other output.
struct OutputFile : po::typed_value<std::string> {
  OutputFile() : typed_value(nullptr) { value_name("FILE"); }
};
inline auto* output_file() { return new OutputFile; }
/// As `text`, for an option whose repeats accumulate.
inline auto* texts(const char* name) {
  return po::value<std::vector<std::string>>()->value_name(name)->composing();
}

/// The options that choose a kernel.
void add_kernel_options(po::options_description& options);
/// The options that set a problem and its data.
void add_problem_options(po::options_description& options);
/// Those of them that apply to any kernel.
void add_execution_options(po::options_description& options);
void add_threads_option(po::options_description& options);
std::optional<int> read_threads(const po::variables_map& options);
/// From whichever of those options were given.
Request read_request(const po::variables_map& options);

}  // namespace gfxsim::cli
