#include "sim/code/target_id.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>
#include <vector>

#include "sim/support/errors.h"
#include "sim/support/files.h"
#include "sim/support/spelling.h"

namespace gfxsim {

TargetId TargetId::parse(std::string_view text) {
  TargetId id;
  std::istringstream parts(lower_case(text));
  std::getline(parts, id.processor, ':');
  for (std::string part; std::getline(parts, part, ':');) {
    if (part == "sramecc+" || part == "sramecc-") {
      id.sramecc = part.back() == '+';
    } else if (part == "xnack+" || part == "xnack-") {
      id.xnack = part.back() == '+';
    } else {
      throw InputError(
          "the target '{}' has the unknown suffix '{}'; there are :sramecc and :xnack, each with + or -",
          text, part);
    }
  }
  return id;
}

std::string TargetId::text() const {
  const auto suffix = [](const char* name, std::optional<bool> setting) {
    return setting ? fmt::format(":{}{}", name, *setting ? '+' : '-') : "";
  };
  return processor + suffix("sramecc", sramecc) + suffix("xnack", xnack);
}

bool TargetId::runs_on(const TargetId& device) const {
  const auto agree = [](std::optional<bool> one, std::optional<bool> other) {
    return !one || !other || one == other;
  };
  const isa::Target* target = device.model();
  return (processor == device.processor || (target != nullptr && target->generic.contains(processor))) &&
         agree(sramecc, device.sramecc) && agree(xnack, device.xnack);
}

TargetId parse_modelled_target(std::string_view text) {
  TargetId id = TargetId::parse(text);
  if (const isa::Target* named = find_target_by_product(id.processor)) id.processor = named->name;
  const isa::Target* target = id.model();
  if (target == nullptr) {
    const std::string compatible = list_targets(id);
    throw InputError(compatible.empty()
                         ? fmt::format("the target '{}' is not modelled; there are {}", text, list_targets())
                         : fmt::format("'{}' is not a device; its code runs on {}", text, compatible));
  }
  if ((id.sramecc && !target->has(isa::Feature::sramecc)) ||
      (id.xnack && !target->has(isa::Feature::xnack))) {
    throw InputError("the target '{}' has a suffix that {} does not take", text, id.processor);
  }
  return id;
}

TargetId with_usual_settings(TargetId device) {
  if (device.model()->has(isa::Feature::sramecc)) device.sramecc = device.sramecc.value_or(true);
  if (device.model()->has(isa::Feature::xnack)) device.xnack = device.xnack.value_or(false);
  return device;
}

std::string list_targets(const std::optional<TargetId>& code) {
  std::vector<std::string> names;
  for (const isa::Target& target : isa::all_targets()) {
    if (!code || code->runs_on({target.name})) names.push_back(target.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace gfxsim
