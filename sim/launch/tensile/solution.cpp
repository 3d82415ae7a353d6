#include "sim/launch/tensile/solution.h"

#include <algorithm>

#include "host_ref/element.h"

namespace gfxsim::tensile {
namespace {

struct TypeName {
  std::string_view letters;
  std::string_view word;
  std::string_view element;
};

constexpr auto kTypeNames = std::to_array<TypeName>({{"S", "Float", "f32"},
                                                     {"D", "Double", "f64"},
                                                     {"C", "ComplexFloat", "c32"},
                                                     {"Z", "ComplexDouble", "c64"},
                                                     {"H", "Half", "f16"},
                                                     {"B", "BFloat16", "bf16"},
                                                     {"X", "XFloat32", "xf32"},
                                                     {"I", "Int32", "i32"},
                                                     {"I8", "Int8", "i8"},
                                                     {"4xi8", "Int8x4", "i8"},
                                                     {"F8", "Float8", "fp8"},
                                                     {"B8", "BFloat8", "bf8"},
                                                     {"F8N", "Float8_fnuz", "fp8_fnuz"},
                                                     {"B8N", "BFloat8_fnuz", "bf8_fnuz"}});

}  // namespace

i64 Solution::operator[](const std::string& name) const {
  if (const auto known = parameters.find(name); known != parameters.end()) return known->second;
  if (name == "GlobalSplitU") return usual_splits;
  if (name == "GlobalSplitUAlgorithm")
    return static_cast<i64>(is_lite ? Accumulation::multiple_buffer : Accumulation::single_buffer);
  const std::map<std::string_view, i64> defaults = {{"WorkGroupMapping", 8},
                                                    {"WorkGroupMappingXCCGroup", 0},
                                                    {"StaggerU", 32},
                                                    {"StaggerUStride", 256},
                                                    {"StaggerUMapping", 0},
                                                    {"GlobalSplitUCoalesced", 0},
                                                    {"GlobalSplitUWorkGroupMappingRoundRobin", 0}};
  return defaults.contains(name) ? defaults.at(name) : 1;
}

i64 Solution::input_bytes() const {
  const ref::Element& type = ref::element(a);
  return packs_inputs ? 4 : type.bits * type.parts / 8;
}

bool is_custom(const Kernel& kernel) { return kernel.name.starts_with("Custom"); }

bool is_stream_k(const Kernel& kernel) { return kernel.takes("ItersPerTile"); }

bool is_persistent(const Kernel& kernel) { return is_stream_k(kernel) || kernel.takes("GridNumWorkGroups0"); }

std::string element_named(std::string_view name, const isa::Target& target) {
  const auto* found = std::ranges::find_if(
      kTypeNames, [&](const TypeName& each) { return each.letters == name || each.word == name; });
  if (found == kTypeNames.end()) throw Refused("it has the type {}, which is not known", name);
  // Tensile has one name for both kinds of 8-bit float.
  const bool is_fnuz =
      found->element.ends_with("8") && found->element != "i8" && target.has(isa::Feature::fp8_fnuz);
  return std::string(found->element) + (is_fnuz ? "_fnuz" : "");
}

void set_inputs(Solution& solution, std::string_view a, std::string_view b, std::string_view multiplied,
                const isa::Target& target) {
  solution.packs_inputs = a == "4xi8" || a == "Int8x4";
  const ref::Element& factor = ref::element(element_named(multiplied, target));
  const auto as_multiplied = [&](std::string_view stored_name) {
    std::string stored = element_named(stored_name, target);
    if (stored == "f32" && factor.name == "xf32") return std::string("xf32");
    if (stored == "f16" && factor.name == "bf16") return std::string("f16_alt");
    if (ref::element(stored).bits > factor.bits)
      throw Refused("it narrows {} to {} before it multiplies, and needs a launch file", stored, factor.name);
    return stored;
  };
  solution.a = as_multiplied(a);
  solution.b = as_multiplied(b);
}

std::optional<std::string> transposes_in(std::string_view indexes) {
  const std::map<std::string_view, char> letters = {{"Ailk", 'N'}, {"Alik", 'T'}, {"AlikC", 'C'},
                                                    {"Bljk", 'N'}, {"Bjlk", 'T'}, {"BjlkC", 'C'}};
  const std::string_view a = indexes.substr(0, indexes.find('_'));
  const std::string_view b = indexes.substr(std::min(a.size() + 1, indexes.size()));
  if (!letters.contains(a) || !letters.contains(b) || a[0] != 'A' || b[0] != 'B') return std::nullopt;
  return std::string{letters.at(a), letters.at(b)};
}

}  // namespace gfxsim::tensile
