// Results captured on hardware, from $GFXSIM_CORPUS/numerics.
// isa_models/matrix/README.md describes the files.
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct Capture {
  u32 mode = 0;
  std::string instruction;
  std::map<u32, std::vector<u32>> inputs;   // by register and lane
  std::vector<std::array<u32, 3>> outputs;  // register, lane and word
};

/// By target and wave size.
using Captures = std::map<std::pair<std::string, u32>, std::vector<Capture>>;

void read_captures(const fs::path& path, Captures& captures) {
  std::ifstream file(path);
  Capture* current = nullptr;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    if (kind == "run") {
      std::pair<std::string, u32> wave;
      words >> wave.first >> wave.second;
      current = &captures[wave].emplace_back();
      std::getline(words >> std::hex >> current->mode, current->instruction);
      continue;
    }
    REQUIRE(current != nullptr);
    u32 number = 0;
    words >> number;
    if (kind == "in") {
      for (u32 word = 0; words >> std::hex >> word;) current->inputs[number].push_back(word);
    } else {
      auto& [output, lane, word] = current->outputs.emplace_back();
      output = number;
      words >> lane >> std::hex >> word;
    }
  }
}

struct Score {
  u32 tried = 0;
  u32 matched = 0;
};

Score replay(const std::string& target, u32 lanes, const Capture& capture, const isa::Disassembly& code,
             bool exact) {
  BareWave bench(target, lanes);
  bench.shape.exact_numerics = exact;
  bench.wave.mode = capture.mode;
  for (const auto& [number, words] : capture.inputs) std::ranges::copy(words, bench.wave.reg(number).begin());
  bench.run({&code, 1});
  Score score;
  for (const auto& [number, lane, word] : capture.outputs) {
    const u32 ours = bench.wave.reg(number)[lane];
    ++score.tried;
    score.matched += ours == word ? 1 : 0;
    if (exact && ours != word)
      FAIL_CHECK(
          fmt::format("{} {}: v{} lane {} is {:#x}, not {:#x}", target, code.text, number, lane, ours, word));
  }
  return score;
}

TEST_CASE("exact numerics give the bits that hardware gave") {
  const char* corpus = std::getenv("GFXSIM_CORPUS");
  SKIP_UNLESS(corpus != nullptr && fs::exists(fs::path(corpus) / "numerics"),
              "hardware captures in $GFXSIM_CORPUS/numerics");
  Captures captures;
  for (const auto& entry : fs::directory_iterator(fs::path(corpus) / "numerics"))
    read_captures(entry.path(), captures);
  std::map<std::string, std::array<u32, 3>> totals;
  for (const auto& [wave, list] : captures) {
    const auto& [target, lanes] = wave;
    std::string source;
    for (const Capture& capture : list) source += capture.instruction + "\n";
    const std::vector<isa::Disassembly> code = assemble(target, lanes, source);
    REQUIRE(code.size() == list.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      const std::string& text = code[index].text;
      auto& [tried, exact, fast] = totals[target + " " + text.substr(0, text.find(' '))];
      const Score score = replay(target, lanes, list[index], code[index], true);
      tried += score.tried;
      exact += score.matched;
      fast += replay(target, lanes, list[index], code[index], false).matched;
    }
  }
  CHECK(!totals.empty());
  for (const auto& [name, total] : totals)
    fmt::print("{}: {} tried, {} match; {} with fast numerics\n", name, total[0], total[1], total[2]);
}

}  // namespace
}  // namespace gfxsim::test
