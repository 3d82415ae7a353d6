// A plot with two logarithmic axes, as SVG.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

class LogPlot {
 public:
  /// Widened to whole powers of ten.
  struct Axis {
    Axis(const char* title, f64 least, f64 most)
        : title(title),
          first(static_cast<int>(std::floor(std::log10(least)))),
          last(std::max(static_cast<int>(std::ceil(std::log10(most))), first + 1)) {}

    f64 share(f64 value) const { return (std::log10(value) - first) / (last - first); }
    f64 least() const { return std::pow(10, first); }
    f64 most() const { return std::pow(10, last); }

    const char* title;
    int first;
    int last;
  };

  LogPlot(Axis across, Axis up, f64 width, f64 height)
      : across_(across), up_(up), width_(width), height_(height) {}

  const Axis& across() const { return across_; }
  f64 x(f64 value) const { return kLeft + across_.share(value) * (width_ - kLeft - kRight); }
  f64 y(f64 value) const { return height_ - kBottom - up_.share(value) * (height_ - kBottom - kTop); }

  /// Draws the axes behind the marks.
  std::string svg(const std::string& marks) const {
    std::string grid;
    for (int power = across_.first; power <= across_.last; ++power) {
      grid += fmt::format(
          R"svg(<path d="M{0:.1f} {1}V{2}" stroke="var(--line)"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)svg",
          x(std::pow(10, power)), kTop, height_ - kBottom, height_ - kBottom + 16, std::pow(10, power));
    }
    for (int power = up_.first; power <= up_.last; ++power) {
      grid += fmt::format(
          R"svg(<path d="M{1} {0:.1f}H{2}" stroke="var(--line)"/><text x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4:g}</text>)svg",
          y(std::pow(10, power)), kLeft, width_ - kRight, kLeft - 6, std::pow(10, power));
    }
    return fmt::format(
        R"svg(<svg role="img" aria-label="{5} against {4}" width="{0}" height="{1}" viewBox="0 0 {0} {1}">{2}{3}
<text x="{6}" y="{7}" text-anchor="middle">{4}</text>
<text transform="translate(12 {8}) rotate(-90)" text-anchor="middle">{5}</text></svg>)svg",
        width_, height_, grid, marks, across_.title, up_.title, (width_ + kLeft) / 2, height_ - 6,
        (height_ - kBottom) / 2);
  }

 private:
  static constexpr f64 kLeft = 68;
  static constexpr f64 kRight = 24;
  static constexpr f64 kTop = 10;
  static constexpr f64 kBottom = 42;

  Axis across_;
  Axis up_;
  f64 width_;
  f64 height_;
};

}  // namespace gfxsim
