// Layouts against AMD's tables. Each instruction is run on registers that are filled, element by element,
// as the table says, and every element of D is read back from where the table puts it.
#include <fmt/format.h>
#include <llvm/Support/Program.h>

#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "isa_models/matrix/layout.h"
#include "tests/matrix/operands.h"
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using Coordinate = std::array<u32, 3>;  // block, row, column
using Table = std::map<Coordinate, std::vector<Bits>>;
using Tables = std::map<std::string, Table>;  // by matrix

struct Setting {
  std::string mnemonic;
  u32 lanes;
  std::array<u32, 4> controls;  // CBSZ, ABID, BLGP and OPSEL

  auto operator<=>(const Setting&) const = default;
};

std::map<Setting, Tables> read_tables(const fs::path& packed) {
  const Folder folder;
  const std::string plain = folder / "table.csv";
  const std::string input = packed.string();
  REQUIRE(llvm::sys::ExecuteAndWait(llvm::sys::findProgramByName("gzip").get(), {"gzip", "-d"}, std::nullopt,
                                    {{input, plain, std::nullopt}}) == 0);
  std::map<Setting, Tables> tables;
  std::ifstream file(plain);
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::array<char, 64> mnemonic{};
    std::array<char, 8> matrix{};
    std::array<u32, 12> n{};
    // Streams are too slow without optimisation.
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    const int fields = std::sscanf(line.c_str(), "%63[^,],%u,%7[^,],%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u",
                                   mnemonic.data(), n.data(), matrix.data(), &n[1], &n[2], &n[3], &n[4],
                                   &n[5], &n[6], &n[7], &n[8], &n[9], &n[10], &n[11]);
    if (fields < 10) FAIL("a row of the table is short: " << line);
    tables[{mnemonic.data(), n[0], {n[8], n[9], n[10], n[11]}}][matrix.data()][{n[1], n[2], n[3]}].push_back(
        {n[5], n[4] * 32 + n[6], n[7] - n[6] + 1});
  }
  return tables;
}

u32 registers_of(const Table& table) {
  u32 end = 0;
  for (const auto& entry : table) end = std::max(end, entry.second[0].first + entry.second[0].width);
  return (end + 31) / 32;
}

std::string instruction_text(const std::string& target, const Setting& setting, const isa::MatrixShape& shape,
                             const Tables& tables) {
  const char file = target == "gfx908" ? 'a' : 'v';
  const u32 outputs = registers_of(tables.at("CD"));
  std::string text =
      fmt::format("{} {}, {}, {}, {}", setting.mnemonic, range(file, kD, outputs),
                  range('v', kA, registers_of(tables.at("A"))), range('v', kB, registers_of(tables.at("B"))),
                  shape.sparse ? range('v', kIndex, 1) : range(file, kC, outputs));
  const auto [cbsz, abid, blgp, opsel] = setting.controls;
  if (opsel != 0) text += shape.sparse ? fmt::format(" index_key:{}", opsel) : " op_sel:[0,0,1]";
  for (const auto& [name, value] : {std::pair("cbsz", cbsz), {"abid", abid}, {"blgp", blgp}}) {
    if (value != 0) text += fmt::format(" {}:{}", name, value);
  }
  return text;
}

/// Fills every place of the plain layout with a small integer, so that all sums are exact.
void fill(BareWave& bench, u32 first, const Table& table, isa::Format format, std::mt19937& random) {
  const u32 width = isa::bits_of(format);
  for (const auto& [at, places] : table) {
    for (u32 offset = 0; offset < places[0].width; offset += width) {
      const u64 code = encode_value(format, static_cast<f64>(random() % 4));
      for (const Bits& place : places)
        write_bits(bench, first, {place.lane, place.first + offset, width}, code);
    }
  }
}

void check(const std::string& target, const Setting& setting, const Tables& plain, const Tables& moved,
           const isa::Disassembly& code) {
  INFO(target << " wave" << setting.lanes << ": " << code.text);
  const isa::MatrixShape shape = shape_on(target, setting.mnemonic);
  BareWave bench(target, setting.lanes);
  std::mt19937 random(7);
  const u32 accumulators = target == "gfx908" ? 256 : 0;
  const u32 addend = accumulators + (shape.sparse ? kD : kC);
  fill(bench, kA, plain.at("A"), shape.a, random);
  fill(bench, kB, plain.at("B"), shape.b, random);
  fill(bench, addend, moved.at("CD"), shape.c, random);
  for (u32& word : bench.wave.reg(kIndex)) word = random_positions(random);

  const auto value = [&](u32 first, const char* matrix, isa::Format format, const Coordinate& at,
                         u32 element = 0) {
    const Bits& place = moved.at(matrix).at(at).front();
    const u32 width = isa::bits_of(format);
    return decode_value(format, read_bits(bench, first, {place.lane, place.first + element * width, width}));
  };
  const auto a_value = [&](const Coordinate& at) {
    if (!shape.sparse) return value(kA, "A", shape.a, at);
    const u64 positions = read_bits(bench, kIndex, moved.at("IDX").at(at).front());
    return (positions & 3) == at[2] % 4  ? value(kA, "A", shape.a, at, 0)
           : positions >> 2 == at[2] % 4 ? value(kA, "A", shape.a, at, 1)
                                         : 0;
  };
  std::vector<f64> a;
  std::vector<f64> b;
  for (const auto& entry : moved.at("A")) a.push_back(a_value(entry.first));
  for (const auto& entry : moved.at("B")) b.push_back(value(kB, "B", shape.b, entry.first));
  REQUIRE(a.size() == shape.blocks * shape.m * shape.k);
  std::vector<f64> expected;
  for (const auto& entry : moved.at("CD")) {
    const auto [block, row, column] = entry.first;
    f64 sum = value(addend, "CD", shape.c, entry.first);
    for (u32 k = 0; k < shape.k; ++k)
      sum += a[(block * shape.m + row) * shape.k + k] * b[(block * shape.k + k) * shape.n + column];
    expected.push_back(sum);
  }
  const std::span sums(bench.wave.reg(accumulators + kD).data(), 32 * setting.lanes);
  const std::vector<u32> before(sums.begin(), sums.end());
  for (const bool exact : {false, true}) {
    std::ranges::copy(before, sums.begin());
    bench.shape.exact_numerics = exact;
    bench.run({&code, 1});
    std::vector<f64> actual;
    for (const auto& entry : moved.at("CD"))
      actual.push_back(value(accumulators + kD, "CD", shape.d, entry.first));
    CHECK_MESSAGE(actual == expected, (exact ? "with exact numerics" : "with fast numerics"));
  }
}

/// A product cannot show the order of k within a lane, so the layout is also asked directly.
void check_places(const std::string& target, const Setting& setting, const Tables& tables) {
  const isa::MatrixShape shape = shape_on(target, setting.mnemonic);
  const isa::MatrixLayout layout(shape, *isa::find_target(target), setting.lanes);
  u32 misplaced = 0;
  for (const auto side : {isa::Side::a, isa::Side::b}) {
    const bool is_a = side == isa::Side::a;
    for (const auto& [at, places] : tables.at(is_a ? "A" : "B")) {
      const isa::Place place = is_a ? layout.input(side, at[0], at[1], shape.sparse ? at[2] / 4 * 2 : at[2])
                                    : layout.input(side, at[0], at[2], at[1]);
      misplaced += places.size() != layout.copies() ? 1 : 0;
      for (u32 copy = 0; copy < places.size(); ++copy) {
        misplaced += places[copy].lane != place.lane + 16 * copy ||
                             places[copy].first != place.item * isa::bits_of(is_a ? shape.a : shape.b)
                         ? 1
                         : 0;
      }
    }
  }
  CHECK_MESSAGE(misplaced == 0, target << " " << setting.mnemonic);
}

TEST_CASE("every matrix instruction and modifier agrees with every row of AMD's tables") {
  const auto folder = shared_data("matrix");
  SKIP_UNLESS(folder, "../shared/data/matrix");
  for (const std::string target : {"gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201"}) {
    const auto layouts = read_tables(*folder / ("layouts-" + target + ".csv.gz"));
    std::map<Setting, Tables> settings = read_tables(*folder / ("modifiers-" + target + ".csv.gz"));
    for (const auto& [setting, tables] : layouts) {
      check_places(target, setting, tables);
      settings[setting];
    }
    const auto plain = [&](const Setting& setting) -> const Tables& {
      return layouts.at({setting.mnemonic, setting.lanes, {}});
    };
    for (const u32 lanes : {32, 64}) {
      std::string source;
      for (auto& [setting, tables] : settings) {
        if (setting.lanes != lanes) continue;
        tables.insert(plain(setting).begin(), plain(setting).end());
        source +=
            instruction_text(target, setting, shape_on(target, setting.mnemonic), plain(setting)) + "\n";
      }
      if (source.empty()) continue;
      const std::vector<isa::Disassembly> code = assemble(target, lanes, source);
      auto next = code.begin();
      for (const auto& [setting, tables] : settings) {
        if (setting.lanes == lanes) check(target, setting, plain(setting), tables, *next++);
      }
    }
  }
}

}  // namespace
}  // namespace gfxsim::test
