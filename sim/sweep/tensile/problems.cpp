#include "sim/sweep/tensile/problems.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/support/lists.h"
#include "sim/sweep/tensile/parameters.h"

namespace gfxsim::sweep::tensile {
namespace {

struct TypeName {
  std::string_view letters;
  std::string_view word;
  std::string_view ours;  // empty if there is none
};

/// In the order of Tensile's numbers for them.
constexpr auto kTypes = std::to_array<TypeName>({{"S", "single", "f32"},
                                                 {"D", "double", "f64"},
                                                 {"C", "complexsingle", "c32"},
                                                 {"Z", "complexdouble", "c64"},
                                                 {"H", "half", "f16"},
                                                 {"4xi8", "int8x4", ""},
                                                 {"I", "int32", "i32"},
                                                 {"B", "bfloat16", "bf16"},
                                                 {"I8", "int8", "i8"},
                                                 {"X", "xfloat32", "xf32"},
                                                 {"F8", "float8", "fp8"},
                                                 {"B8", "bfloat8", "bf8"},
                                                 {"F8B8", "float8bfloat8", ""},
                                                 {"B8F8", "bfloat8float8", ""}});
constexpr std::string_view kLeadingOrder = "dcab";

const TypeName& type_at(const Node& node) {
  const ref::Element* ours = ref::find_element(node.word());
  for (const TypeName& type : kTypes) {
    if (node.word() == lower_case(type.letters) || node.word() == type.word ||
        node.word() == std::to_string(&type - kTypes.data()) || (ours != nullptr && ours->name == type.ours))
      return type;
  }
  node.fail("the data type '{}' is unknown; there are: {}", node.text(),
            fmt::join(transformed(kTypes, &TypeName::letters), ", "));
}

i64 size_at(const Node& node, i64 least = 0) {
  return at_node(node, [&] { return parse_integer(node.text(), least, kLargestSize); });
}

}  // namespace

i64 ProblemType::leading(const Request& problem, char matrix) const {
  if (problem.leading.contains(matrix)) return problem.leading.at(matrix);
  if (matrix == 'a') return trans[0] == 'N' ? problem.m : problem.k;
  if (matrix == 'b') return trans[1] == 'N' ? problem.k : problem.n;
  return problem.m;
}

ProblemType read_problem_type(const Node& map, std::set<std::string>& not_honoured) {
  std::set<std::string> known;
  const auto take = [&](std::string_view key) {
    known.insert(lower_case(key));
    return setting(map, key);
  };
  const auto flag = [&](std::string_view key, bool otherwise) {
    const auto node = take(key);
    return node ? node->truth() : otherwise;
  };
  const auto type_or = [&](std::string_view key, const TypeName& otherwise) {
    const auto node = take(key);
    return node ? type_at(*node) : otherwise;
  };
  if (const auto operation = take("OperationType"); operation && operation->word() != "gemm")
    return {.unsupported = "its OperationType is " + operation->text() + ", and only GEMM is run"};
  if (!setting(map, "DataType"))
    map.fail("a benchmark problem starts with a ProblemType, which needs a DataType");

  const TypeName input = type_or("DataType", {});
  const TypeName output = type_or("DestDataType", input);
  TypeName compute = type_or("ComputeDataType", output);
  const bool precise = flag("HighPrecisionAccumulate", false);
  if (compute.letters == "B" || (compute.letters == "H" && precise)) compute = kTypes[0];
  if (input.ours.empty() || output.ours.empty() || compute.ours.empty())
    return {.unsupported = fmt::format("there is no kernel for the DataType {}", input.letters)};

  ProblemType type{"", std::string(input.ours), std::string(output.ours), std::string(compute.ours)};
  type.xf32 = type_or("F32XdlMathOp", kTypes[0]).letters == "X" && input.letters == "S";
  type.batched = flag("Batched", false);
  type.strided = flag("StridedBatched", true);
  type.uses_beta = flag("UseBeta", true);
  type.name = "Cijk";
  for (const std::string matrix : {"A", "B"}) {
    const bool transposed = flag("Transpose" + matrix, matrix == "B");
    const bool conjugated = flag("ComplexConjugate" + matrix, false) && type.input.starts_with('c');
    if (conjugated && !transposed)
      return {.unsupported = "it conjugates " + matrix + " without transposing it"};
    type.trans += conjugated ? 'C' : transposed ? 'T' : 'N';
    type.name += matrix == "A" ? (transposed ? "_Alik" : "_Ailk") : (transposed ? "_Bjlk" : "_Bljk");
    type.name += conjugated ? "C" : "";
  }
  type.name += compute.letters == input.letters
                   ? fmt::format("_{}B", input.letters)
                   : fmt::format("_{}{}{}_BH", input.letters, output.letters, compute.letters);
  for (const auto& entry : settings_in(map)) {
    if (!known.contains(lower_case(entry.first))) not_honoured.insert(entry.first);
  }
  return type;
}

ProblemSizes::ProblemSizes(const std::vector<Node>& entries, const ProblemType& type,
                           std::set<std::string>& not_honoured)
    : type_(type), indices_(type.batched ? 4 : 3) {
  for (const Node& item : entries) {
    for (const auto& [kind, node] : settings_in(item)) {
      if (lower_case(kind) == "exact") {
        read_exact(node, not_honoured);
      } else if (lower_case(kind) == "range") {
        if (!node.is_list() || node.items().empty() || node.items().size() > indices_ + kLeadingOrder.size())
          node.fail("a Range is a list for {} indices, and up to four leading dimensions", indices_);
        Entry& entry = entries_.emplace_back();
        for (const Node& each : node.items()) entry.push_back(read_range(each, entry.size()));
        while (entry.size() < indices_) entry.push_back({.same_as = 0});
      } else if (lower_case(kind) == "minstride") {
        not_honoured.insert(kind);
      } else {
        node.fail("the kind of size '{}' is unknown{}", kind, suggest(kind, {"Exact", "Range"}));
      }
    }
  }
}

ProblemSizes::Range ProblemSizes::read_range(const Node& node, std::size_t index) {
  if (!node.is_list()) {
    if (size_at(node) >= static_cast<i64>(index))
      node.fail("in a Range, a bare number names an earlier index; a size is written [" + node.text() + "]");
    return {.same_as = size_at(node)};
  }
  const std::vector<i64> numbers = transformed(node.items(), [](const Node& each) { return size_at(each); });
  if (numbers.empty() || numbers.size() > 4)
    node.fail("a range is [size], [first, last], [first, step, last] or [first, step, growth, last]");
  const Range range{numbers.front(), numbers.size() == 1 ? 1 : numbers[numbers.size() == 2 ? 0 : 1],
                    numbers.size() == 4 ? numbers[2] : 0, std::max(numbers.front(), numbers.back())};
  if (range.step == 0 && range.growth == 0) node.fail("the range never ends, since its step is 0");
  return range;
}

void ProblemSizes::read_exact(const Node& node, std::set<std::string>& not_honoured) {
  const auto list = node.is_map() ? setting(node, "sizes") : node;
  const std::size_t count = list && list->is_list() ? list->items().size() : 0;
  if (count != indices_ && count != indices_ + kLeadingOrder.size()) {
    node.fail("an Exact size is [m, n, {}k], and ldd, ldc, lda and ldb may follow",
              type_.batched ? "batch, " : "");
  }
  Entry& entry = entries_.emplace_back(indices_ + kLeadingOrder.size());
  const auto set = [&](std::size_t index, const Node& size) {
    entry[index].first = entry[index].last = size_at(size, index < indices_ ? 0 : -1);
  };
  for (std::size_t index = 0; const Node& size : list->items()) set(index++, size);
  for (const auto& [key, value] : node.is_map() ? settings_in(node) : Node::Entries{}) {
    const std::size_t matrix = kLeadingOrder.find(lower_case(key).back());
    if (lower_case(key).starts_with("strides") && matrix != std::string::npos && value.items().size() >= 2) {
      const std::vector<Node> strides = value.items();
      set(indices_ + matrix, strides[1]);
      if (std::abs(size_at(strides[0], -1)) != 1) not_honoured.insert(key + "[0]");
      if (strides.size() > 2 && size_at(strides[2], -1) != -1) not_honoured.insert(key + "[2]");
    } else if (lower_case(key) != "sizes") {
      not_honoured.insert(key);
    }
  }
}

i64 ProblemSizes::Range::count() const {
  if (growth == 0) return (last - first) / step + 1;
  i64 count = 0;
  for (i64 size = first; size <= last; ++count) size += step + count * growth;
  return count;
}

f64 ProblemSizes::count() const {
  f64 total = 0;
  for (const Entry& entry : entries_) {
    f64 product = 1;
    for (const Range& range : entry) product *= static_cast<f64>(range.count());
    total += product;
  }
  return total;
}

std::vector<Request> ProblemSizes::make() const {
  std::vector<Request> problems;
  for (const Entry& entry : entries_) {
    const std::vector<i64> counts = transformed(entry, &Range::count);
    for (i64 number = 0, rest = 0; rest == 0; ++number) {
      std::vector<i64> sizes;
      rest = number;
      for (const Range& range : entry) {
        const i64 steps = rest % counts[sizes.size()];
        rest /= counts[sizes.size()];
        sizes.push_back(range.same_as
                            ? sizes[*range.same_as]
                            : range.first + steps * range.step + steps * (steps - 1) / 2 * range.growth);
      }
      if (rest == 0) problems.push_back(request_for(sizes));
    }
  }
  return problems;
}

Request ProblemSizes::request_for(const std::vector<i64>& sizes) const {
  Request problem{.m = sizes[0], .n = sizes[1], .k = sizes[indices_ - 1]};
  if (type_.batched) problem.batch = sizes[2];
  // One that is too small stands for the packed one.
  for (std::size_t index = indices_; index < sizes.size(); ++index) {
    const char matrix = kLeadingOrder[index - indices_];
    if (sizes[index] > type_.leading(problem, matrix)) problem.leading[matrix] = sizes[index];
  }
  return problem;
}

}  // namespace gfxsim::sweep::tensile
