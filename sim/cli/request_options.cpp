
#include "sim/cli/option_values.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim::cli {

void add_kernel_options(po::options_description& options) {
  options.add_options()("target", text("T"), "the GPU, such as gfx942; a code object brings its own")(
      "kernel", text("NAME"), "which of a file's kernels: its name, a part of that, or its number")(
      "type", text("TYPE"),
      "the type of A and B: f64 f32 xf32 f16 bf16 i8 fp8 bf8 fp8_fnuz bf8_fnuz mxfp8 mxfp6 mxfp4 nvfp4 c32 "
      "c64")("out-type", text("TYPE"), "the type of D")("trans", text("XY"),
                                                        "N, T or C (conjugate) for each of A and B")(
      "order", text("row|col"), "how the matrices are stored")("set", texts("NAME=VALUE"),
                                                               "overrides one of the launch file's params")(
      "solution", text("FILE"), "reads a Tensile kernel's params from its solution file or .dat file");
}

void add_problem_options(po::options_description& options) {
  options.add_options()(",m", text("N"), "rows of D (256)")(",n", text("N"), "columns of D (256)")(
      ",k", text("N"), "the length of the sums (256)")("batch", text("N"), "the number of problems (1)")(
      "alpha", text("X"), "1 by default; a complex one is written 2,-1 or 2-1j")(
      "beta", text("X"), "0 by default")("lda", text("N"), "leading dimensions, packed by default")(
      "ldb", text("N"), "")("ldc", text("N"), "")("ldd", text("N"), "")(
      "data", text("random|integer"),
      "by default random, and then integer if that could hide a wrong product")(
      "seed", text("N"), "of the input data (1)")("load", texts("NAME=FILE"),
                                                  "takes an input from a .npy file")(
      "save", text("DIR"), "writes the inputs and results there as .npy files")(
      "workgroups", text("LIST|COUNT"), "runs and validates part of the grid, such as first,last");
  add_execution_options(options);
}

void add_execution_options(po::options_description& options) {
  options.add_options()("max-instructions", text("N"), "more wave instructions than this is a hang")(
      "numerics", text("fast|exact"), "matrix sums in IEEE f32, or rounded as the hardware does");
}

void add_threads_option(po::options_description& options) {
  options.add_options()("threads", po::value<int>()->value_name("N"), "by default one for each core");
}

std::optional<int> read_threads(const po::variables_map& options) {
  if (!options.contains("threads")) return std::nullopt;
  const int wanted = options["threads"].as<int>();
  if (wanted < 1 || wanted > kMostThreads)
    throw InputError("--threads: it must be from 1 to {}", kMostThreads);
  return wanted;
}

Request read_request(const po::variables_map& options) {
  Request request{.default_size = true};
  const auto read = std::bind_front(read_option, std::cref(options));
  using Word = const std::string&;
  read("operand", [&](Word word) { request.launch = word; });
  read("target", [&](Word word) { request.target = parse_modelled_target(word); });
  read("kernel", [&](Word word) { request.kernel = word; });
  for (const std::string_view key : problem_keys())
    read(option_for(key), [&](Word word) { set_problem_key(request, key, word); });
  read("set", [&](Word word) { request.settings[split_at('=', word).first] = split_at('=', word).second; });
  read("solution", [&](Word word) { request.solution = word; });
  read("load", [&](Word word) { request.loads[split_at('=', word).first] = split_at('=', word).second; });
  read("save", [&](Word word) { request.save = word; });
  read("numerics", [&](Word word) { request.exact_numerics = parse_exact_numerics(word); });
  read("workgroups", [&](Word word) { request.workgroups = word; });
  read("max-instructions", [&](Word word) { request.max_instructions = parse_number<u64>(word); });
  request.default_size &= request.loads.empty() && request.workgroups.empty();
  return request;
}

}  // namespace gfxsim::cli
