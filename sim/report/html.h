// What gfxsim's pages share: escaping, and a frame that needs no other file and no script.
#pragma once

#include <string>
#include <string_view>

namespace gfxsim::html {

/// Safe as text and as a quoted attribute, in HTML and in XML. Control characters and bytes that are not
/// UTF-8 are replaced.
std::string escape(std::string_view text);

/// `title` is text, and becomes the heading too. `body` is HTML, and `style` is CSS added to the common one.
/// That has the classes `number` (a right-aligned cell), `note`, `warning`, `good`, `bad` and `scroll`
/// (around a wide table), and the colours var(--text), --faint, --line, --accent, --good and --bad.
std::string page(std::string_view title, std::string_view body, std::string_view style = "");

}  // namespace gfxsim::html
