#include "sim/timing/interval.h"

#include <algorithm>

namespace gfxsim::timing {

std::string_view error_kind(const Recording& launch, f64 us) {
  constexpr f64 kShortUs = 10;
  if (us < kShortUs) return "short";
  if (launch.is_compiled) return "compiled";
  return std::ranges::count(launch.operations, Kind::matrix, &Operation::kind) != 0 ? "matrix" : "vector";
}

ErrorRange errors_of(const Device& device, std::string_view kind) {
  const auto found = device.errors.find(std::string(kind));
  return found == device.errors.end() ? kUnmeasuredErrors : found->second;
}

std::optional<ErrorRange> range_of(std::vector<f64> ratios) {
  // A new ratio is as likely to fall in any of the gaps between and beside these, so each end leaves out a
  // twentieth of the gaps.
  const std::size_t outside = (ratios.size() + 1) / 20;
  if (outside == 0) return std::nullopt;
  std::ranges::sort(ratios);
  return ErrorRange{std::min(ratios[outside - 1], 1.0), std::max(ratios[ratios.size() - outside], 1.0),
                    low_word(ratios.size())};
}

}  // namespace gfxsim::timing
