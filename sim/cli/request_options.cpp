#include "sim/cli/option_values.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"

namespace gfxsim::cli {
namespace {

template <class Number>
Number parse_number(std::string_view word) {
  if (const auto value = to_number<Number>(word)) return *value;
  if (mentions(word, ","))
    throw std::invalid_argument("it must be one number, without commas; only gfxsim sweep takes a list");
  throw std::invalid_argument(std::is_integral_v<Number> ? "it is not a whole number in range"
                                                         : "it is not a number");
}

i64 parse_size(const std::string& word) { return checked_size(parse_number<i64>(word)); }

/// "2", "2,-1" or "2-1j".
std::complex<f64> parse_scalar(std::string_view word) {
  const auto real = [](std::string_view part) {
    return parse_number<f64>(part.starts_with('+') ? part.substr(1) : part);
  };
  if (const auto comma = word.find(','); comma != std::string_view::npos)
    return {real(word.substr(0, comma)), real(word.substr(comma + 1))};
  if (!word.ends_with('j') && !word.ends_with('i')) return real(word);
  word.remove_suffix(1);
  std::size_t sign = word.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 1 && word[sign - 1] == 'e')
    sign = word.find_last_of("+-", sign - 1);
  if (sign == std::string_view::npos || sign == 0) return {0, real(word)};
  return {real(word.substr(0, sign)), real(word.substr(sign))};
}

std::pair<std::string, std::string> parse_assignment(const std::string& word) {
  const auto equals = word.find('=');
  if (equals == std::string::npos || equals == 0)
    throw std::invalid_argument("it must have the form NAME=VALUE");
  return {word.substr(0, equals), word.substr(equals + 1)};
}

ref::DataKind parse_data(const std::string& word) {
  if (lower_case(word) != "random" && lower_case(word) != "integer")
    throw std::invalid_argument("it is random or integer");
  return lower_case(word) == "random" ? ref::DataKind::random : ref::DataKind::integer;
}

}  // namespace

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
      "workgroups", text("LIST|COUNT"), "runs and validates part of the grid, such as first,last")(
      "max-instructions", text("N"), "more wave instructions than this is a hang")(
      "numerics", text("fast|exact"), "matrix sums in IEEE f32, or rounded as the hardware does");
}

Request read_request(const po::variables_map& options) {
  Request request;
  const auto read = std::bind_front(read_option, std::cref(options));
  using Word = const std::string&;
  read("operand", [&](Word word) { request.launch = word; });
  read("target", [&](Word word) { request.target = parse_modelled_target(word); });
  read("kernel", [&](Word word) { request.kernel = word; });
  read("type", [&](Word word) { request.type = DataType::parse(word); });
  read("out-type", [&](Word word) { request.out_type = DataType::parse(word); });
  read("trans", [&](Word word) { request.trans = parse_trans(word); });
  read("order", [&](Word word) { request.row_major = parse_row_major(word); });
  read("set",
       [&](Word word) { request.settings[parse_assignment(word).first] = parse_assignment(word).second; });
  read("solution", [&](Word word) { request.solution = word; });
  read("-m", [&](Word word) { request.m = parse_size(word); });
  read("-n", [&](Word word) { request.n = parse_size(word); });
  read("-k", [&](Word word) { request.k = parse_size(word); });
  read("batch", [&](Word word) { request.batch = checked_batch(parse_number<i64>(word)); });
  read("alpha", [&](Word word) { request.alpha = parse_scalar(lower_case(word)); });
  read("beta", [&](Word word) { request.beta = parse_scalar(lower_case(word)); });
  for (const char matrix : {'a', 'b', 'c', 'd'})
    read(std::string("ld") + matrix, [&](Word word) { request.leading[matrix] = parse_size(word); });
  read("data", [&](Word word) { request.data = parse_data(word); });
  read("seed", [&](Word word) { request.seed = parse_number<u64>(word); });
  read("load",
       [&](Word word) { request.loads[parse_assignment(word).first] = parse_assignment(word).second; });
  read("save", [&](Word word) { request.save = word; });
  read("numerics", [&](Word word) {
    request.exact_numerics = lower_case(word) == "exact";
    if (!request.exact_numerics && lower_case(word) != "fast")
      throw std::invalid_argument("it is fast or exact");
  });
  read("workgroups", [&](Word word) { request.workgroups = word; });
  read("max-instructions", [&](Word word) { request.max_instructions = parse_number<u64>(word); });
  request.given_alpha = options.contains("alpha");
  request.given_beta = options.contains("beta");
  request.default_size = !options.contains("-m") && !options.contains("-n") && !options.contains("-k") &&
                         request.leading.empty() && request.loads.empty() && request.workgroups.empty();
  return request;
}

}  // namespace gfxsim::cli
