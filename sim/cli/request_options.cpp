#include <fmt/format.h>

#include "sim/cli/option_values.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim::cli {

void add_kernel_options(po::options_description& options) {
  auto add = options.add_options();
  add("target", text("T"), "simulate this GPU, such as gfx942 or MI300X; a code object names its own");
  add("kernel", text("NAME"),
      "choose one of a file's kernels by its name, a part of its name, or its number");
  // Completion offers the words after the colon.
  add("type", text("TYPE"),
      "set the type of A and B to one of: f64 f32 xf32 f16 bf16 i8 fp8 bf8 fp8_fnuz bf8_fnuz mxfp8 mxfp6 "
      "mxfp4 nvfp4 c32 c64");
  add("out-type", text("TYPE"), "set the type of the output, D");
  add("trans", text("XY"),
      "say whether A and B are plain (N), transposed (T) or conjugated too (C), as in NT");
  add("order", text("row|col"), "store the matrices in row-major or column-major order");
  add("set", texts("NAME=VALUE"), "override one of the launch file's params");
  add("solution", text("FILE"), "read a Tensile kernel's parameters from this solution file or .dat file");
}

void add_problem_options(po::options_description& options) {
  auto add = options.add_options();
  add(",m", text("N"), "set the number of rows of D (default: 256)");
  add(",n", text("N"), "set the number of columns of D (default: 256)");
  add(",k", text("N"), "set the number of products in each sum (default: 256)");
  add("batch", text("N"), "run a batch of this many GEMMs (default: 1)");
  add("alpha", text("X"), "scale A * B by X (default: 1); write a complex number as 2,-1 or 2-1j");
  add("beta", text("X"), "add X * C to the result (default: 0)");
  for (const char matrix : {'a', 'b', 'c', 'd'}) {
    add(fmt::format("ld{}", matrix).c_str(), text("N"),
        fmt::format("set the leading dimension of {:c} (default: no padding)", matrix - 'a' + 'A').c_str());
  }
  add("data", text("random|integer"),
      "use only this kind of input data; by default the data is random, and integers are run too if random "
      "data could hide a wrong product");
  add("seed", text("N"), "generate the input data from this seed (default: 1)");
  add("load", texts("NAME=FILE"), "read an input, such as a, from a .npy file");
  add("save", text("DIR"), "write the inputs and results to this folder as .npy files");
  add("workgroups", text("LIST|COUNT"), "run and validate only part of the grid, such as first,last");
  add_execution_options(options);
}

void add_execution_options(po::options_description& options) {
  auto add = options.add_options();
  add("max-instructions", text("N"), "report a hang if a launch runs more than N wave instructions");
  add("numerics", text("fast|exact"),
      "round the sums of matrix instructions as IEEE f32 does (fast, the default) or as the hardware does");
}

void add_threads_option(po::options_description& options) {
  options.add_options()("threads", po::value<int>()->value_name("N"),
                        "use this many threads (default: one for each core)");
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
