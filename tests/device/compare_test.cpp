#include <fmt/format.h>

#include "sim/code/compiler.h"
#include "sim/device/record.h"
#include "sim/hip/session.h"
#include "sim/support/files.h"
#include "sim/support/hip_abi.h"
#include "tests/support/run_clang.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

const std::string kProblem = " --target gfx942 --type f16 --out-type f32 -m 40 -n 24 -k 64 --seed 5";
const std::string kBriefly = " --warmup 1 --repeats 3";

/// The stand-in, with one call replaced by this C function. `REAL(call)` is the stand-in's own.
std::string runtime_with(const Folder& folder, const std::string& function) {
  const std::string library = folder / "planted.so";
  const std::string source =
      folder.write("planted.c",
                   "#include <dlfcn.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
                   "#define REAL(call) ((typeof(&call))dlsym(RTLD_NEXT, #call))\n" +
                       function);
  run_clang({"-shared", "-fPIC", "-D_GNU_SOURCE", source, "-o", library, "-Wl,--no-as-needed",
             hip::runtime_folder() / "libamdhip64.so.7", "-Wl,-rpath," + hip::runtime_folder().string()});
  return library;
}

/// Flips those bits of element 30 in what is copied from the device.
std::string flipping(const Folder& folder, const std::string& bits) {
  return runtime_with(folder,
                      "int hipMemcpy(void* to, const void* from, size_t size, int way) {"
                      "  int error = REAL(hipMemcpy)(to, from, size, way);"
                      "  if (way == 2) ((unsigned*)to)[30] ^= " +
                          bits + "; return error; }");
}

TEST_CASE("the simulator and the stand-in agree, under each soname") {
  for (const char* release : {"5", "6", "7"}) {
    const Outcome outcome =
        gfxsim({"compare", "--runtime", hip::runtime_folder() / ("libamdhip64.so." + std::string(release))},
               kProblem + kBriefly);
    expect(outcome, 0, {"agree in every bit of 960 elements", "stand-in"});
    CHECK(outcome.at("/device/driver/runtime_version").starts_with(release));
    CHECK(outcome.number("/measured/repeats") == 3);
    CHECK(outcome.number("/measured/us") > 0);
    CHECK(outcome.number("/timing/us") > 0);
    CHECK(outcome.number("/validation/max_ulps") > 0);
    CHECK(outcome.at("/validation/max_ulps") == outcome.at("/device/validation/max_ulps"));
  }
}

TEST_CASE("sequences, tables of pointers and results in place reach the device") {
  for (const char* kernel : {"split_k", "grouped --batch 3", "valu --beta 2 --cache cold"})
    expect(gfxsim({"compare"}, kernel + kBriefly +
                                   " --runtime stand-in --target gfx90a -m 48 -n 32 -k 256 --data integer"),
           0, {"every bit"});
}

/// A runtime of that version, which refuses code objects that are newer than `newest`.
std::string older_runtime(const Folder& folder, int version, int newest) {
  return runtime_with(
      folder, fmt::format("int hipRuntimeGetVersion(int* version) {{ *version = {}; return 0; }}"
                          "int hipModuleLoadData(void** module, const char* image) {{"
                          "  return image[8] + 2 > {} ? 209 : REAL(hipModuleLoadData)(module, image); }}",
                          version, newest));
}

std::string own_kernel(const char* file) { return source_folder() / "examples/own-kernel" / file; }
const std::string kRowsProblem = " -m 2 -n 64 -k 4" + kBriefly;

TEST_CASE("sources are built as a version that the runtime loads, which the record keeps") {
  const Folder folder;
  const std::string file = folder / "run.json";
  for (const auto& [version, newest] : {std::pair(50'221'153, 4), {60'140'091, 5}, {60'342'131, 6}}) {
    const std::string runtime = older_runtime(folder, version, newest);
    expect(gfxsim({"compare", own_kernel("rows.yaml"), "--runtime", runtime}, kRowsProblem), 0,
           {"every bit"});
    expect(gfxsim({"compare", "--runtime", runtime, "--record", file}, kProblem + kBriefly), 0,
           {"every bit"});
    const Outcome again = gfxsim({"compare", "--recorded", file});
    expect(again, 0, {"every bit"});
    CHECK(again.number("/device/code_object_version") == newest);
  }
  device::Record record = device::read_record(file);
  record.code_object_version = 9;
  device::write_record(file, record);
  expect(gfxsim({"compare", "--recorded", file}), 2, {"/code_object_version"});
}

TEST_CASE("what a real runtime refuses or leaves out is explained") {
  const Folder folder;
  const std::string source = read_file(own_kernel("rows.s"));
  const std::string launch = read_file(own_kernel("rows.yaml"));
  const auto compare = [&](const std::string& code, const std::string& runtime = "stand-in") {
    const std::string file = folder.write("k.yaml", "code: " + code + launch.substr(launch.find('\n')));
    return gfxsim({"compare", file, "--runtime", runtime}, kRowsProblem);
  };
  // The stand-in loads nothing without metadata, so this passes only if it is added.
  REQUIRE(source.find(".amdgpu_metadata") == std::string::npos);
  expect(compare(folder.write("bare.s", source)), 0);

  const std::string shorter = source + R"(.amdgpu_metadata
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {.name: rows, .symbol: rows.kd, .kernarg_segment_size: 32, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .sgpr_count: 22, .vgpr_count: 4,
     .max_flat_workgroup_size: 64,
     .args: [{.offset: 0, .size: 24, .value_kind: by_value}, {.offset: 28, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata
)";
  expect(compare(folder.write("shorter.s", shorter)), 1, {"on the device", "argument at offset 24", ".args"});

  const std::string built = folder.write("rows.co", compile(own_kernel("rows.s"), TargetId::parse("gfx942"),
                                                            {.macros = {{"LOADS_IN_FLIGHT", "0"}}}));
  expect(compare(built, older_runtime(folder, 60'140'091, 5)), 2,
         {"of version 6", "-mcode-object-version=5"});
  expect(compare(built, older_runtime(folder, 60'241'133, 6)), 0);
}

TEST_CASE("warm runs are timed by events that leave the caches alone, where the runtime has them") {
  const Folder folder;
  const auto flushes = [&](const std::string& refused, const std::string& cache) {
    const std::string runtime =
        runtime_with(folder, "int hipEventCreateWithFlags(void** event, unsigned flags) { return " + refused +
                                 " ? 1 : REAL(hipEventCreateWithFlags)(event, flags); }");
    expect(gfxsim({"compare", own_kernel("rows.yaml"), "--runtime", runtime, "--record", folder / "run.json",
                   "--cache", cache},
                  kRowsProblem),
           0);
    return gfxsim({"compare", "--recorded", folder / "run.json"}).at("/measured/events_flush");
  };
  CHECK(flushes("flags != 0x20000000", "warm") == "false");
  CHECK(flushes("flags != 0", "warm") == "true");
  CHECK(flushes("0", "cold") == "true");
}

TEST_CASE("the model is scaled to a GPU with another number of compute units") {
  const Folder folder;
  const auto with_units = [&](int units, const std::string& options) {
    const std::string runtime = runtime_with(
        folder, fmt::format("int hipGetDevicePropertiesR0600(char* properties, int device) {{"
                            "  int error = REAL(hipGetDevicePropertiesR0600)(properties, device);"
                            "  *(int*)(properties + {}) = {}; return error; }}",
                            offsetof(hip::Properties6, compute_units), units));
    return gfxsim({"compare", "--runtime", runtime}, options + kBriefly);
  };
  const std::string rows = own_kernel("rows.yaml") + " -m 2048 -n 256 -k 8";
  const Outcome whole = with_units(304, rows);
  CHECK(whole.at("/model_mismatch").empty());
  const Outcome part = with_units(38, rows + " --fit " + folder / "part.yaml");
  expect(part, 0);
  CHECK(part.at("/timing/device") == "\"mi300x-38cu\"");
  CHECK(part.at("/model_mismatch").find("38 compute units, and mi300x has 304; the model is scaled") !=
        std::string::npos);
  CHECK(part.number("/timing/us") > whole.number("/timing/us") * 1.5);
  CHECK(with_units(38, rows + " --device " + folder / "part.yaml").at("/model_mismatch").empty());

  const Outcome chosen = with_units(38, rows + " --device mi300x");
  CHECK(chosen.at("/timing/us") == whole.at("/timing/us"));
  CHECK(chosen.at("/model_mismatch").find("as it is") != std::string::npos);
  CHECK(with_units(104, "valu --target gfx90a -m 48 -n 32 -k 256").at("/timing/device") ==
        "\"mi250x-104cu\"");
}

TEST_CASE("a planted difference is found and placed") {
  const Folder folder;
  const Outcome gross = gfxsim({"compare", "--runtime", flipping(folder, "1 << 22")}, kProblem + kBriefly);
  expect(gross, 1, {"on the device", "differ in 1 of 960 elements"});
  CHECK(gross.at("/difference/worst/position") == "[0,1,6]");
  CHECK(gross.number("/difference/max_ulps") == 1 << 22);
  CHECK(gross.number("/validation/mismatches") == 0);
  CHECK(gross.number("/device/validation/mismatches") == 1);

  const std::string last_bit = flipping(folder, "1");
  const Outcome slight = gfxsim({"compare", "--runtime", last_bit}, kProblem + kBriefly);
  expect(slight, 0, {"differ in 1 of 960 elements, by at most 1 ULPs"});
  CHECK(slight.number("/difference/bits") == 1);
  expect(gfxsim({"compare", "--runtime", last_bit}, kProblem + kBriefly + " --max-ulps 0"), 1);
}

TEST_CASE("a device that faults, dies or hangs does not take gfxsim with it") {
  const Folder folder;
  const auto with_wait = [&](const std::string& body) {
    return gfxsim(
        {"compare", "--runtime", runtime_with(folder, "int hipDeviceSynchronize(void) {" + body + "}")},
        kProblem + " --timeout 2");
  };
  expect(with_wait("return 700;"), 1,
         {"failed on the device", "hipErrorIllegalAddress", "the simulator ran it"});
  expect(with_wait("abort();"), 1, {"killed by signal 6"});
  expect(with_wait("for (;;) pause();"), 1, {"hang", "--timeout"});
}

TEST_CASE("without a runtime, a device or the architecture, it skips") {
  const Folder folder;
  expect(gfxsim({"compare", "--runtime", folder / "absent.so"}, kProblem), 77, {"no HIP runtime"});
  expect(gfxsim({"compare"}, kProblem + " --runtime stand-in --gpu 1"), 77, {"no device 1"});
  const std::string other = runtime_with(folder,
                                         "int hipGetDevicePropertiesR0600(char* properties, int device) {"
                                         "  strcpy(properties + 1160, \"gfx1100\"); return 0; }");
  expect(gfxsim({"compare", "--runtime", other}, kProblem), 77, {"is for gfx942", "is a gfx1100"});
  const std::string debian = "/usr/lib/x86_64-linux-gnu/libamdhip64.so.5";
  SKIP_UNLESS(fs::exists(debian) && !fs::exists("/dev/kfd"), "libamdhip64-5, and no AMD GPU");
  expect(gfxsim({"compare", "--runtime", debian}, kProblem), 77, {"finds no device"});
}

TEST_CASE("a record is compared without a device, and only with what it recorded") {
  const Folder folder;
  const std::string file = folder / "run.json";
  expect(gfxsim({"compare", "--record", file}, kProblem + kBriefly + " --runtime stand-in --no-simulation"),
         0);
  expect(gfxsim({"compare", "--recorded", file}), 0, {"every bit", "stand-in"});
  expect(gfxsim({"compare", "--recorded", file}, kProblem), 0, {"every bit"});
  expect(gfxsim({"compare", "--recorded", file}, "--seed 6"), 2, {"run.json", "other inputs"});
  expect(gfxsim({"compare", "valu", "--recorded", file}), 2, {"other machine code"});

  const std::string text = read_file(file);
  expect(gfxsim({"compare", "--recorded", folder.write("bom.json", "\xef\xbb\xbf" + text + "\r\n")}), 0);
  expect(gfxsim({"compare", "--recorded", folder.write("cut.json", text.substr(0, 300))}), 2,
         {"cut.json", "line"});
  expect(gfxsim({"compare", "--recorded", folder.write("other.json", "[1]")}), 2, {"not a record"});
  device::Record record = device::read_record(file);
  record.outputs.at("d")[3] ^= 0x10;
  device::write_record(file, record);
  expect(gfxsim({"compare", "--recorded", file}), 1, {"differ in 1 of"});
  record.outputs.at("d").pop_back();
  device::write_record(file, record);
  expect(gfxsim({"compare", "--recorded", file}), 2, {"/outputs/d"});
}

TEST_CASE("records recalibrate a device, whose file --device takes") {
  const Folder folder;
  const auto problem = [](int k) { return "--target gfx942 --type f16 -m 64 -n 64 -k " + std::to_string(k); };
  // They stand for a device whose launches take 5 us longer than the model's.
  for (const int k : {64, 128, 256, 512}) {
    const std::string file = folder / (std::to_string(k) + ".json");
    const Outcome made = gfxsim({"compare", "--record", file}, problem(k) + kBriefly + " --runtime stand-in");
    device::Record record = device::read_record(file);
    record.times_us = {made.number("/timing/us") + 5};
    device::write_record(file, record);
  }
  const std::string fitted = folder / "mine.yaml";
  const Outcome fit = gfxsim({"compare", "--recorded", folder / "", "--fit", fitted});
  expect(fit, 0, {"4 of 4 records pass"});
  CHECK(fit.number("/fit/mean_error") < fit.number("/fit/mean_error_before") / 3);
  CHECK(read_file(fitted).find("stand-in") != std::string::npos);
  const Outcome again = gfxsim({"compare", "--recorded", folder / "256.json", "--device", fitted});
  CHECK(std::abs(again.number("/timing/error")) < 0.15);
}

}  // namespace
}  // namespace gfxsim::test
