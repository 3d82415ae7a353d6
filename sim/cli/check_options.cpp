#include "sim/cli/check_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "sim/cli/option_values.h"
#include "sim/report/findings.h"

namespace gfxsim::cli {

void add_check_options(po::options_description& options) {
  auto add = options.add_options();
  add("kinds", texts("LIST"),
      fmt::format("run only the listed kinds of check, which are {}", fmt::join(kFindingKinds, ", "))
          .c_str());
  add("suppress", texts("WHAT"),
      "accept the findings of a kind or rule, those at an address or FILE:LINE, or both, as in "
      "race@gemm.hip:42");
  add("suppressions", texts("FILE"), "read suppressions from a file that has one on each line");
  add("write-suppressions", output_file(), "write a file of suppressions that accepts this run's errors");
  add("sarif", output_file(), "write the findings as SARIF, which CI systems show beside the source");
}

CheckOptions read_check_options(const po::variables_map& options) {
  CheckOptions checks;
  read_option(options, "kinds", [&](const std::string& word) {
    std::istringstream list(word);
    for (std::string kind; std::getline(list >> std::ws, kind, ',');)
      checks.kinds.insert(parse_finding_kind(kind));
  });
  read_option(options, "suppress", [&](const std::string& word) { checks.suppressions.emplace_back(word); });
  return checks;
}

void write_finding_files(const po::variables_map& options, std::span<const Finding> findings,
                         const std::string& file) {
  if (options.contains("sarif")) write_file(text_of(options, "sarif"), findings_sarif(findings, file));
  if (options.contains("write-suppressions"))
    write_file(text_of(options, "write-suppressions"), suppressions_for(findings));
}

}  // namespace gfxsim::cli
