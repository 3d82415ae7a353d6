#include "isa_models/register_names.h"

#include <fmt/format.h>

namespace gfxsim::isa {
namespace {

std::string numbered(std::string_view prefix, u32 first, u32 count) {
  return count == 1 ? fmt::format("{}{}", prefix, first)
                    : fmt::format("{}[{}:{}]", prefix, first, first + count - 1);
}

}  // namespace

std::string register_name(const RegisterRange& range, const KernelShape& shape) {
  const auto [vector, first, count] = range;
  if (vector) {
    const bool accumulates = shape.first_accumulator != 0 && first >= shape.first_accumulator;
    return accumulates ? numbered("a", first - shape.first_accumulator, count) : numbered("v", first, count);
  }
  if (first < slot::kVcc) return numbered("s", first, count);
  if (first >= slot::kTtmp && first < slot::kM0) return numbered("ttmp", first - slot::kTtmp, count);
  if (first == slot::kM0) return "m0";
  if (first == slot::kScc) return "scc";
  const u32 pair = first & ~1U;
  const std::string name = pair == slot::kVcc           ? "vcc"
                           : pair == slot::kExec        ? "exec"
                           : pair == slot::kFlatScratch ? "flat_scratch"
                                                        : "xnack_mask";
  return count > 1 ? name : name + (first == pair ? "_lo" : "_hi");
}

}  // namespace gfxsim::isa
