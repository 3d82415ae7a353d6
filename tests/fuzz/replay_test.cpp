// What the fuzzers found, and the files that they start from, in the ordinary build.
#include <llvm/Support/CrashRecoveryContext.h>

#include <map>
#include <sstream>

#include "sim/support/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Calls `check` with the name, as TARGET/FILE, and the verdict of each input in the folder.
template <class Check>
void replay(const char* folder, Check check) {
  // The disassembler recovers through signal handlers, which doctest has replaced.
  llvm::CrashRecoveryContext::Disable();
  llvm::CrashRecoveryContext::Enable();
  for (const fuzz::Target& target : fuzz::all_targets()) {
    std::error_code absent;
    for (const auto& entry :
         fs::directory_iterator(source_folder() / "tests/fuzz" / folder / target.name, absent)) {
      const std::string name = (target.name / entry.path().filename()).string();
      INFO(name);
      const std::string verdict = target.run(read_file(entry));
      INFO(verdict);
      check(name, verdict);
    }
  }
}

TEST_CASE("each case that a fuzzer found ends in its verdict") {
  std::map<std::string, std::string> expected;
  std::istringstream lines(read_file(source_folder() / "tests/fuzz/cases/verdicts.txt"));
  for (std::string name; lines >> name >> std::ws;) std::getline(lines, expected[name]);
  expected.erase("#");
  replay("cases", [&](const std::string& name, const std::string& verdict) {
    REQUIRE(expected.contains(name));
    CHECK(verdict.find(expected.extract(name).mapped()) != std::string::npos);
  });
  CHECK(expected.empty());
}

TEST_CASE("the seeds are sound, so that the fuzzers start deep in each reader") {
  replay("seeds", [](const std::string& name, const std::string& verdict) {
    CHECK(verdict == (name == "expression/real" ? "it must be an integer" : "pass"));
  });
}

}  // namespace
}  // namespace gfxsim::test
