#include "sim/cli/check_options.h"

#include <fmt/format.h>

#include <sstream>

#include "sim/cli/option_values.h"
#include "sim/report/findings.h"

namespace gfxsim::cli {

void add_check_options(po::options_description& options) {
  options.add_options()("kinds", texts("LIST"),
                        fmt::format("only these of {}", fmt::join(kFindingKinds, ", ")).c_str())(
      "suppress", texts("WHAT"),
      "accepts findings: a kind or rule, a PC or FILE:LINE, or both, as in race@gemm.hip:42")(
      "suppressions", texts("FILE"), "reads those from a file, one on each line")(
      "write-suppressions", output_file(), "writes such a file, which accepts this run's errors")(
      "sarif", output_file(), "writes the findings there, for CI to annotate the lines");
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
