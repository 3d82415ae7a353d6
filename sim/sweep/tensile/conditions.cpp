// The conditions under which Tensile's library calls a kernel. The kernels do not check them.
#include <fmt/format.h>

#include "sim/sweep/tensile/solution.h"

namespace gfxsim::sweep::tensile {
namespace {

class Conditions {
 public:
  Conditions(const Solution& solution, const Request& problem)
      : solution_(solution), choice_(solution.choice), problem_(problem) {}

  std::vector<std::string> broken(bool from_template) {
    check_offsets();
    check_multiples();
    check_by_index();
    const ProblemType& type = solution_.type;
    const i64 splits = choice_.number("GlobalSplitU");
    const bool has_workspace =
        choice_.text("GlobalSplitUAlgorithm") == "MultipleBuffer" || type.compute != type.output;
    if (splits > 1 && has_workspace && problem_.k < splits * choice_.number("MinKForGSU"))
      add("k is {}, and a GlobalSplitU of {} needs MinKForGSU, {}, for each split", problem_.k, splits,
          choice_.number("MinKForGSU"));
    for (const auto& [name, value] :
         {std::pair("AssertAlphaValue", problem_.alpha), {"AssertBetaValue", problem_.beta}}) {
      const std::string asserted = choice_.text(name);
      if (asserted != "False" && parse_real(asserted) != 0 && parse_real(asserted) != value)
        add("{} is {}, and the problem has {}", name, asserted, value.real());
    }
    check_edges(from_template);
    return broken_;
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> why, Values&&... values) {
    broken_.push_back(fmt::format(why, std::forward<Values>(values)...));
  }

  i64 side(std::size_t operand) const { return operand == 0 ? problem_.m : problem_.n; }
  i64 multiple(std::size_t operand) const {
    return choice_.number(fmt::format("AssertFree{}ElementMultiple", operand));
  }

  void check_reach(const char* access, char matrix, const std::string& span_name, i64 span, i64 shift,
                   const std::string& type) {
    const i64 leading = solution_.type.leading(problem_, matrix);
    const f64 bytes = (static_cast<f64>(leading) * static_cast<f64>(span) + static_cast<f64>(shift)) *
                      static_cast<f64>(bytes_of(type));
    if (bytes < 0x1p32) return;
    add("{} offsets pass the 32-bit limit: ld{} {} x {} {} x {} bytes is not below 2^32", access, matrix,
        leading, span_name, span, bytes_of(type));
  }

  void check_offsets() {
    for (const std::size_t operand : {0, 1}) {
      if (choice_.number("BufferLoad") == 0) break;
      const i64 width = solution_.load_width[operand];
      if (solution_.is_along_k(operand)) {
        check_reach("BufferLoad", "ab"[operand], fmt::format("MacroTile{}", operand),
                    solution_.macro_tile[operand], 0, solution_.type.input);
      } else {
        check_reach("BufferLoad", "ab"[operand], "DepthU", solution_.depth,
                    multiple(operand) < width ? width : 0, solution_.type.input);
      }
    }
    if (choice_.number("BufferStore") != 0)
      check_reach("BufferStore", 'd', "MacroTile1", solution_.macro_tile[1], 0, solution_.type.output);
  }

  void check_multiples() {
    for (const auto& [name, letter, size] : {std::tuple("AssertFree0ElementMultiple", 'm', problem_.m),
                                             {"AssertFree1ElementMultiple", 'n', problem_.n},
                                             {"AssertSummationElementMultiple", 'k', problem_.k}}) {
      if (size % choice_.number(name) != 0)
        add("{} is {}, and {} is {}", name, choice_.number(name), letter, size);
    }
  }

  /// These map an index of the problem, or of a matrix, to a number. -1 asserts nothing.
  template <class Holds>
  void check_each(const std::string& name, const std::vector<i64>& actual, Holds holds) {
    const std::vector<i64> pairs = choice_.numbers(name);
    for (std::size_t place = 0; place < pairs.size(); place += 2) {
      const auto index = static_cast<std::size_t>(pairs[place]);
      if (index >= actual.size()) {
        add("{} names the index {}, which the problem lacks", name, pairs[place]);
      } else if (pairs[place + 1] != -1 && !holds(actual[index], pairs[place + 1])) {
        add("{} has {} for the index {}, and the problem has {}", name, pairs[place + 1], index,
            actual[index]);
      }
    }
  }

  void check_by_index() {
    const ProblemType& type = solution_.type;
    std::vector<i64> sizes = {problem_.m, problem_.n, problem_.k};
    if (type.batched) sizes.insert(sizes.begin() + 2, problem_.batch.value_or(1));
    check_each("AssertSizeEqual", sizes, std::equal_to());
    check_each("AssertSizeGreaterThan", sizes, std::greater());
    check_each("AssertSizeLessThan", sizes, std::less());
    check_each("AssertSizeMultiple", sizes, [](i64 size, i64 of) { return of != 0 && size % of == 0; });
    for (const auto& [letter, matrix, columns] :
         {std::tuple('A', 'a', solution_.is_along_k(0) ? problem_.m : problem_.k),
          {'B', 'b', solution_.is_along_k(1) ? problem_.n : problem_.k},
          {'C', 'c', problem_.n},
          {'D', 'd', problem_.n}}) {
      const i64 leading = type.leading(problem_, matrix);
      const auto stride =
          static_cast<i64>(std::min(static_cast<f64>(leading) * static_cast<f64>(columns), 0x1p62));
      check_each(fmt::format("AssertStride{}Equal", letter), {1, leading, stride}, std::equal_to());
    }
  }

  /// Tensile's assembly shifts pointers and has a tail whatever the config says. The template does as it
  /// says.
  void check_edges(bool from_template) {
    const std::string edge = from_template ? choice_.text("EdgeType") : "ShiftPtr";
    for (const std::size_t operand : {0, 1}) {
      if (edge == "ShiftPtr" && !solution_.is_along_k(operand) && side(operand) != 0 &&
          side(operand) < solution_.load_width[operand])
        add("{} is {}, and ShiftPtr needs a whole vector of {}", "mn"[operand], side(operand),
            solution_.load_width[operand]);
      if (edge == "None" && side(operand) % solution_.macro_tile[operand] != 0)
        add("{} is {}, and the EdgeType None needs whole tiles of {}", "mn"[operand], side(operand),
            solution_.macro_tile[operand]);
    }
    if (from_template && choice_.number("LoopTail") == 0 && problem_.k % solution_.depth != 0)
      add("k is {}, and without a LoopTail it must be a multiple of the DepthU {}", problem_.k,
          solution_.depth);
  }

  const Solution& solution_;
  const Choice& choice_;
  const Request& problem_;
  std::vector<std::string> broken_;
};

}  // namespace

std::vector<std::string> Solution::broken_conditions(const Request& problem, bool from_template) const {
  return Conditions(*this, problem).broken(from_template);
}

}  // namespace gfxsim::sweep::tensile
