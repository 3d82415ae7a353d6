// Device files, occupancy against the compiler's own, and matrix rates against AMD's table.
#include "sim/timing/device.h"

#include <fstream>
#include <set>
#include <sstream>

#include "isa_models/matrix/rates.h"
#include "sim/code/disassembly.h"
#include "sim/timing/occupancy.h"
#include "tests/support/bare_wave.h"
#include "tests/support/run_clang.h"
#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

TEST_CASE("every target has a default device, and only the measured devices claim a calibration") {
  for (const isa::Target& target : isa::all_targets())
    CHECK(timing::default_device(target).compute_units == target.compute_units);
  for (const auto& [name, device] : timing::bundled_devices()) {
    INFO(name);
    const auto fitted = std::ranges::count_if(
        device.sources, [](const auto& each) { return each.second == timing::kFitted; });
    const std::set<std::string> measured = {"mi50",   "mi100",  "mi250x",   "mi300x",   "mi308x",
                                            "mi325x", "mi355x", "rx6800xt", "rx7900xtx"};
    CHECK(device.is_calibrated() == measured.contains(name));
    // mi325x has too few rows of any one kind for a range.
    CHECK(device.errors.empty() == (!device.is_calibrated() || name == "mi325x"));
    CHECK(fitted <= (name == "mi325x" ? 3 : device.is_calibrated() ? 12 : 0));
    if (device.is_calibrated()) CHECK(timing::default_device(*device.target).is_calibrated());
  }
}

TEST_CASE("a device file changes what it names, is uncalibrated, and is written back whole") {
  const Folder folder;
  const timing::Device slow =
      timing::load_device(folder.write("slow.yaml", "\xef\xbb\xbfLike: MI355X\r\nClock_MHz: 1200\r\n"));
  CHECK(slow.clock_mhz == 1200);
  CHECK(slow.compute_units == 256);
  CHECK(!slow.is_calibrated());
  const timing::Device again = timing::load_device(folder.write("again.yaml", timing::to_yaml(slow)));
  CHECK(again.sources == slow.sources);
  for (const timing::Quantity& quantity : timing::all_quantities())
    CHECK(quantity.of(again) == quantity.of(slow));
}

TEST_CASE("a bad device is refused with its place") {
  const Folder folder;
  const auto refused = [&](const std::string& yaml, const std::vector<std::string>& phrases) {
    expect(gfxsim({"time", "--device", folder.write("mine.yaml", yaml)}), 2, phrases);
  };
  refused("like: mi300x\nclock_mhz: fast\n", {"mine.yaml:2", "clock_mhz is 'fast'"});
  refused("like: mi300x\nclock_mhz: nan\n", {"mine.yaml:2"});
  refused("like: mi300x\nchiplets: 0\n", {"mine.yaml:2", "whole number from 1"});
  refused("like: mi300x\nchiplets: 7\n", {"multiple of chiplets"});
  refused("like: mi300x\nclock_mz: 1\n", {"did you mean 'clock_mhz'"});
  refused("like: mi300x\nerrors: {matrix: {low: 1.2, high: 2, rows: 9}}\n", {"mine.yaml:2", "low is '1.2'"});
  refused("like: mi300x\nerrors: {matrx: {low: 1, high: 2, rows: 9}}\n", {"did you mean 'matrix'"});
  refused("like: mine.yaml\n", {"circle"});
  refused("like: mi300x\nversion: 2\n", {"version 1"});
  refused("target: gfx942\n", {"'compute_units' is missing"});
  expect(gfxsim({"time"}, "--device mi356x"), 2, {"there is no device 'mi356x'", "did you mean"});
  expect(gfxsim({"time"}, "double_buffered --target gfx942 --device mi355x"), 2,
         {"mi355x is a gfx950", "gfx942"});
}

TEST_CASE("occupancy is what the compiler reports") {
  std::string source;
  for (const int vgprs : {20, 65, 100, 129, 200, 255}) {
    source += fmt::format(
        R"(extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void k{0}() {{ asm volatile("" ::: "v{0}"); }})"
        "\n",
        vgprs);
  }
  const Folder folder;
  const std::string file = folder.write("k.hip", source);
  for (const isa::Target& target : isa::all_targets()) {
    run_clang({"-x", "hip", "--offload-arch=" + target.name, "--cuda-device-only", "-nogpuinc", "-nogpulib",
               "-O2", "-S", file, "-o", folder / "k.s"});
    const std::string assembly = read_file(folder / "k.s");
    const std::vector<LoadedKernel> kernels = load_kernels(folder / "k.s", std::nullopt);
    CHECK(kernels.size() == 6);
    for (const LoadedKernel& kernel : kernels) {
      INFO(target.name << " " << kernel.kernel->name);
      const std::size_t comment =
          assembly.find("; Occupancy: ", assembly.find("\n" + kernel.kernel->name + ":"));
      const timing::Occupancy found =
          timing::occupancy(timing::default_device(target), kernel, 4 * target.default_lanes());
      CHECK(found.waves_per_simd() == std::stod(assembly.substr(comment + 13, 3)));
    }
  }
}

TEST_CASE("matrix rates are those of AMD's Matrix Instruction Calculator") {
  const auto data = shared_data("matrix");
  SKIP_UNLESS(data, "../shared/data/matrix");
  std::ifstream table(*data / "instructions.csv");
  std::string line;
  std::getline(table, line);
  int rows = 0;
  for (; std::getline(table, line); ++rows) {
    std::vector<std::string> fields;
    std::istringstream stream(line);
    for (std::string field; std::getline(stream, field, ',');) fields.push_back(field);
    INFO(line);
    const auto shape = std::ranges::find(isa::all_matrix_shapes(), fields[2], &isa::MatrixShape::mnemonic);
    REQUIRE(shape != isa::all_matrix_shapes().end());
    const isa::MatrixRate rate = isa::matrix_rate(*isa::find_target(fields[0]), *shape);
    CHECK(rate.cycles == std::stoul(fields[13]));
    CHECK(rate.cycles - rate.vector_cycles == (fields[14] == "1" ? std::stoul(fields[15]) : 0));
  }
  CHECK(rows == 121);
}

TEST_CASE("on gfx950, an 8-bit operand halves the rate of the MFMAs that choose their formats") {
  const auto cycles = [](const std::string& factors, const std::string& formats) {
    const std::string text = "v_mfma_f32_16x16x128_f8f6f4 v[0:3], " + factors + ", 0 " + formats;
    isa::Instruction instruction;
    REQUIRE(decode_line(assemble("gfx950", 64, text).front(), {isa::find_target("gfx950"), 64, 512, 256},
                        instruction));
    return instruction.matrix_rate.cycles;
  };
  CHECK(cycles("v[8:15], v[16:23]", "") == 32);
  CHECK(cycles("v[8:11], v[16:23]", "cbsz:4") == 32);
  CHECK(cycles("v[8:15], v[16:19]", "cbsz:1 blgp:4") == 32);
  CHECK(cycles("v[8:13], v[16:19]", "cbsz:2 blgp:4") == 16);
}

}  // namespace
}  // namespace gfxsim::test
