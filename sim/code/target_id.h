// A target as users and code objects name it: a processor, and perhaps its SRAM ECC and XNACK settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "isa_models/target.h"

namespace gfxsim {

struct TargetId {
  std::string processor;  // a real one, or a generic one such as gfx11-generic
  std::optional<bool> sramecc;
  std::optional<bool> xnack;

  /// Reads `gfx942:sramecc+:xnack-`. Throws `InputError` for an unknown suffix.
  static TargetId parse(std::string_view text);
  std::string text() const;
  /// The model of the processor, if there is one.
  const isa::Target* model() const { return isa::find_target(processor); }
  /// Whether code built for this runs on `device`.
  bool runs_on(const TargetId& device) const;
};

/// As `TargetId::parse`, and throws unless it is one of the modelled targets.
TargetId parse_modelled_target(std::string_view text);

/// With the SRAM ECC and XNACK settings that a real device has unless it is told otherwise.
TargetId with_usual_settings(TargetId device);

/// "gfx906, gfx908, ...": those on which code for `code` runs, or all.
std::string list_targets(const std::optional<TargetId>& code = std::nullopt);

}  // namespace gfxsim
