#include "sim/cli/check_options.h"

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "sim/errors.h"
#include "sim/report/findings.h"

namespace gfxsim::cli {

void add_check_options(po::options_description& options) {
  options.add_options()("kinds", texts("LIST"),
                        "only these of wait, race, hazard, bounds, undefined, overflow, hang and launch")(
      "suppress", texts("WHAT"),
      "accepts findings: a kind or rule, a PC or FILE:LINE, or both, as in race@gemm.hip:42")(
      "sarif", text("FILE"), "writes the findings there, for CI to annotate the lines");
}

CheckOptions read_check_options(const po::variables_map& options) {
  const auto read = [&](const char* name, auto take) {
    if (!options.contains(name)) return;
    for (const std::string& word : options[name].as<std::vector<std::string>>()) {
      try {
        take(word);
      } catch (const std::invalid_argument& error) {
        throw InputError(fmt::format("--{} {}: {}", name, word, error.what()));
      }
    }
  };
  CheckOptions checks;
  read("kinds", [&](const std::string& word) {
    std::istringstream list(word);
    for (std::string kind; std::getline(list >> std::ws, kind, ',');)
      checks.kinds.insert(parse_finding_kind(kind));
  });
  read("suppress", [&](const std::string& word) { checks.suppressions.emplace_back(word); });
  return checks;
}

void write_sarif(const po::variables_map& options, std::span<const Finding> findings,
                 const std::string& file) {
  if (options.contains("sarif"))
    write_file(options["sarif"].as<std::string>(), findings_sarif(findings, file));
}

}  // namespace gfxsim::cli
