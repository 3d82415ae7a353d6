#include "sim/report/html.h"

#include <fmt/format.h>

#include "sim/report/printable.h"

namespace gfxsim::html {
namespace {

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --page: #fff; --text: #1c2128; --faint: #59636e; --line: #d8dee4;
  --accent: #2563b0; --good: #1a7f37; --bad: #c4302b; }
@media (prefers-color-scheme: dark) { :root { --page: #14181d; --text: #e6edf3; --faint: #9aa5b1;
  --line: #333b45; --accent: #6cb0f5; --good: #56d364; --bad: #ff8078; } }
body { background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif; margin: 0 auto;
  max-width: 1180px; padding: 16px 24px 48px; }
h1, h3, p { overflow-wrap: anywhere; }
h1 { font-size: 22px; }
h2 { font-size: 17px; margin: 28px 0 8px; }
table { border-collapse: collapse; font-size: 14px; }
th, td { border-bottom: 1px solid var(--line); padding: 3px 10px; text-align: left; vertical-align: top; }
th { color: var(--faint); font-weight: 600; }
code, pre { font: 12.5px ui-monospace, monospace; }
svg { max-width: 100%; height: auto; }
svg text { fill: var(--faint); font-size: 12px; }
.number { font-variant-numeric: tabular-nums; text-align: right; white-space: nowrap; }
.note { color: var(--faint); }
.warning { border-left: 4px solid #d69e2e; padding: 4px 12px; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.scroll { max-width: 100%; overflow-x: auto; }
@media (max-width: 640px) { body { padding: 8px 12px 32px; } th, td { padding: 3px 6px; } }
)css";

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char each : printable(text)) {
    if (std::string_view("&<>\"'").find(each) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(each));
    } else {
      escaped += each;
    }
  }
  return escaped;
}

std::string page(std::string_view title, std::string_view body, std::string_view style) {
  return fmt::format(R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="gfxsim {4}">
<title>{0}</title>
<style>{1}{2}</style>
</head>
<body>
<h1>{0}</h1>
{3}
</body>
</html>
)html",
                     escape(title), kStyle, style, body, GFXSIM_VERSION);
}

}  // namespace gfxsim::html
