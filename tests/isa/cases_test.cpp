// Runs the tables in cases/. README.md here gives their format.
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "isa_models/errors.h"
#include "sim/support/files.h"
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using llvm::StringRef;

struct Case {
  std::string where;
  std::string before;
  std::string code;
  std::string after;
};

std::vector<StringRef> words_of(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return {words.begin(), words.end()};
}

/// By target, which may end in "/64" to choose the wave size, or in "/exact" for exact numerics. Cases that
/// name half a register are kept apart, since LLVM 23 takes only one syntax in a source.
auto read_cases() {
  std::map<std::pair<std::string, bool>, std::vector<Case>> cases;
  for (const auto& file : fs::directory_iterator(source_folder() / "tests/isa/cases")) {
    const std::string text = read_file(file.path());
    std::vector<StringRef> targets;
    u32 number = 0;
    for (StringRef line : llvm::split(text, '\n')) {
      ++number;
      if (line.empty() || line.starts_with("#")) continue;
      if (line.consume_front("@")) {
        targets = words_of(line);
        continue;
      }
      const auto [before, rest] = line.split("->");
      const auto [code, after] = rest.split("->");
      Case one{fmt::format("{}:{}", file.path().filename().string(), number), before.str(), code.str(),
               after.trim().str()};
      REQUIRE_MESSAGE(!one.after.empty(), one.where << " expects nothing");
      std::ranges::replace(one.code, ';', '\n');
      const bool names_halves = code.contains(".l") || code.contains(".h");
      for (const StringRef target : targets) cases[{target.str(), names_halves}].push_back(one);
    }
  }
  return cases;
}

/// The words that a name stands for: every lane of a vector register, and otherwise one.
std::span<u32> place(BareWave& bare, StringRef name) {
  static const std::map<StringRef, u32> slots = {{"exec", isa::slot::kExec},
                                                 {"exec_hi", isa::slot::kExec + 1},
                                                 {"vcc", isa::slot::kVcc},
                                                 {"scc", isa::slot::kScc},
                                                 {"m0", isa::slot::kM0}};
  isa::Wave& wave = bare.wave;
  if (slots.contains(name)) return {&wave.sgpr[slots.at(name)], 1};
  if (name == "mode") return {&wave.mode, 1};
  if (name == "pc") return {reinterpret_cast<u32*>(&wave.pc), 1};
  const auto [base, index] = name.split('[');
  const std::size_t offset = index.empty() ? 0 : std::stoul(index.str());
  if (base == "lds") return {reinterpret_cast<u32*>(&wave.lds[offset]), 1};
  if (base == "memory") return {reinterpret_cast<u32*>(&bare.memory[offset]), 1};
  const auto number = static_cast<u32>(std::stoul(base.drop_front().str()));
  if (base.starts_with("s")) return {&wave.sgpr.at(number), 1};
  return index.empty() ? wave.reg(number) : wave.reg(number).subspan(offset, 1);
}

/// An integer, an f32 with a point, or `lane` with an optional `*N`, `+N` or `-N`.
u32 value_of(StringRef text, u32 lane) {
  if (text.consume_front("lane*")) return lane * value_of(text, 0);
  if (text.consume_front("lane")) return lane + (text.empty() ? 0 : value_of(text, 0));
  if (text.contains('.')) return std::bit_cast<u32>(std::stof(text.str()));
  return static_cast<u32>(std::stoll(text.str(), nullptr, 0));
}

void check(const Case& one, BareWave& bare, std::span<const isa::Disassembly> code) {
  INFO(fmt::format("{} on {}, wave{}", one.where, bare.shape.target->name, bare.shape.lanes));
  for (const StringRef setting : words_of(one.before)) {
    const auto [name, value] = setting.split('=');
    for (u32 lane = 0; u32& word : place(bare, name)) word = value_of(value, lane++);
  }
  StringRef after = one.after;
  if (after.consume_front("unsupported: ")) {
    CHECK_THROWS_WITH_AS(bare.run(code), after.str().c_str(), isa::Unsupported);
    return;
  }
  if (after.consume_front("fault: ")) {
    CHECK_THROWS_WITH_AS(bare.run(code), after.str().c_str(), isa::Fault);
    return;
  }
  CHECK_NOTHROW(bare.run(code));
  for (const StringRef expectation : words_of(after)) {
    const auto [name, value] = expectation.split('=');
    const std::span<u32> words = place(bare, name);
    u32 lane = 0;
    while (lane + 1 < words.size() && words[lane] == value_of(value, lane)) ++lane;
    CHECK_MESSAGE(words[lane] == value_of(value, lane),
                  fmt::format("expected {}, but found {:#x}", expectation.str(), words[lane]));
  }
}

}  // namespace

TEST_CASE("instructions give the values worked out from the ISA guides") {
  std::size_t runs = 0;
  for (const auto& [group, cases] : read_cases()) {
    const std::string& key = group.first;
    const std::string target = key.substr(0, key.find('/'));
    const u32 lanes = key.ends_with("/64") ? 64 : isa::find_target(target)->default_lanes();
    std::string source;
    for (const Case& one : cases) source += one.code + "\ns_endpgm\n";
    const std::vector<isa::Disassembly> code = assemble(target, lanes, source);
    auto first = code.begin();
    for (const Case& one : cases) {
      const auto end = std::ranges::find(first, code.end(), "s_endpgm", &isa::Disassembly::text);
      REQUIRE(end != code.end());
      BareWave bare(target, lanes);
      bare.shape.exact_numerics = key.ends_with("/exact");
      check(one, bare, {first, end});
      first = end + 1;
    }
    runs += cases.size();
  }
  CHECK(runs > 500);
  MESSAGE(runs << " runs");
}

}  // namespace gfxsim::test
