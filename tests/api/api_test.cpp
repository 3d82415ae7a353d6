// The C++ API, through libgfxsim.
#include <gfxsim/gfxsim.h>

#include <algorithm>
#include <cfenv>
#include <future>

#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

constexpr const char* kKernels = R"(
struct Pair { char tag; double value; };
__device__ int calls;
extern "C" __global__ void mixed(char small, double* out, short middle, Pair pair, const double* absent) {
  out[0] = small + middle + pair.tag + pair.value + (absent == nullptr ? SHIFT : 0);
  out[1] = ++calls;
}
extern "C" __global__ void add(float* data, float term) { data[blockIdx.x * blockDim.x + threadIdx.x] += term; }
extern "C" __global__ void reverse(int* data) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
extern "C" __global__ void spin(volatile int* flag) { for (int turn = 0; *flag == 0; ++turn) flag[1] = turn; }
)";

Kernel load(Device& device, const std::string& name) {
  static const Folder folder;
  static const std::string file = folder.write("kernels.hip", kKernels);
  return device.load(file, name, {{"SHIFT", "1000"}});
}

void expect(const Report& report, Status status, const std::string& words = "") {
  INFO(report.message);
  CHECK(report.status == status);
  CHECK(report.message.find(words) != std::string::npos);
}

TEST_CASE("a job's report has what the program's has") {
  const Report report = run({.launch = "mfma",
                             .target = "gfx942",
                             .type = "f16",
                             .out_type = "f32",
                             .trans = "NT",
                             .m = 40,
                             .n = 24,
                             .k = 56,
                             .batch = 2,
                             .alpha = -2,
                             .beta = 0.5,
                             .options = {"--seed", "7"}});
  const Outcome same = gfxsim({"run", "mfma"},
                              "--target gfx942 --type f16 --out-type f32 --trans NT -m 40 -n 24 "
                              "-k 56 --batch 2 --alpha -2 --beta 0.5 --seed 7");
  expect(report, Status::pass, same.message);
  CHECK(report.target == "gfx942");
  CHECK('"' + report.kernel + '"' == same.at("/kernel"));
  CHECK(report.stats.flops == 2 * 40 * 24 * 56 * 2);
  CHECK(report.stats.wave_instructions == same.number("/stats/wave_instructions"));
  REQUIRE(report.validation);
  CHECK(report.validation->checked == 40 * 24 * 2);
  CHECK(report.validation->max_error == same.number("/validation/max_error"));
  CHECK(Outcome{.output = report.json}.at("/validation") == same.at("/validation"));
  CHECK(report.text.ends_with("pass: " + report.message + "\n"));
  CHECK_FALSE(report.timing);
}

TEST_CASE("a job is checked and timed") {
  Job job{.launch = source_folder() / "kernels/faults/missing_barrier.yaml",
          .target = "gfx942",
          .m = 32,
          .n = 32,
          .k = 32,
          .device = "mi325x"};
  const Report racing = check(job);
  expect(racing, Status::fail);
  REQUIRE_FALSE(racing.findings.empty());
  CHECK(racing.findings[0].kind == "race");
  CHECK(racing.findings[0].severity == "error");
  CHECK(racing.findings[0].instruction.starts_with("ds_"));
  CHECK(racing.findings[0].source.find("missing_barrier.hip:") != std::string::npos);
  job.params["MENDED"] = "1";
  expect(check(job), Status::pass);

  const Report timed = gfxsim::time(job);
  REQUIRE(timed.timing);
  CHECK(timed.timing->device == "mi325x");
  CHECK(timed.timing->us > 0);
  CHECK_FALSE(timed.validation);
}

TEST_CASE("a job's failures are statuses") {
  expect(run({.launch = "-missing.yaml", .target = "gfx942"}), Status::error, "-missing.yaml");
  expect(run({.target = "gfx942", .m = -1}), Status::error, "-m -1");
  expect(run({.launch = "mfma", .target = "gfx1100"}), Status::skip);
  expect(command({}), Status::error, "a command is missing");
  CHECK(command({"--version"}).text.starts_with(std::string("gfxsim ") + version()));
}

TEST_CASE("arguments lie where the metadata puts them, and a kernel's variables last") {
  struct Pair {
    char tag;
    double value;
  };
  for (const char* target : {"gfx942", "gfx1201"}) {
    Device device(target);
    const Kernel kernel = load(device, "mixed");
    const Buffer out = device.allocate(16);
    for (const double call : {1, 2}) {
      const Report report = device.run(kernel, {.args = {char{1}, out, short{20}, Pair{100, 0.5}, nullptr}});
      expect(report, Status::pass);
      CHECK(report.kernel == "mixed");
      CHECK(report.stats.workgroups == 1);
      CHECK(out.download<double>() == std::vector{1121.5, call});
    }
  }
}

TEST_CASE("without metadata, arguments lie as in a struct") {
  const Folder folder;
  Device device("gfx942");
  const Kernel kernel = device.load(folder.write("k.s", assembly_kernel(R"(
    s_load_dword s4, s[0:1], 0
    s_load_dwordx2 s[6:7], s[0:1], 8
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v1, s4
    global_store_dword v0, v1, s[6:7])")));
  const Buffer out = device.allocate(8);
  expect(device.run(kernel, {.args = {42, out.address() + 4}}), Status::pass);
  CHECK(out.download<int>() == std::vector{0, 42});
}

TEST_CASE("a launch is checked and timed, and a fault leaves the device usable") {
  Device device("gfx942", {.product = "mi325x", .max_instructions = 10000});
  const Buffer data = device.upload(std::vector<float>(256, 1), "data");
  const Kernel add = load(device, "add");
  const Report outside = device.run(add, {.grid = {5}, .block = {64}, .args = {data, 0.0F}});
  expect(outside, Status::fail, "data");
  REQUIRE(outside.findings.size() == 1);
  CHECK(outside.findings[0].kind == "bounds");
  expect(device.run(load(device, "spin"), {.args = {device.allocate(8)}}), Status::fail, "hang");

  const Launch launch{.grid = {4}, .block = {64}, .args = {data, 2.0F}};
  const Report timed = device.time(add, launch);
  REQUIRE(timed.timing);
  CHECK(timed.timing->device == "mi325x");
  expect(device.check(add, launch), Status::pass);
  CHECK(data.download<float>() == std::vector<float>(256, 3));

  const Report racing = device.check(load(device, "reverse"), {.block = {256}, .args = {data}, .lds = 1024});
  expect(racing, Status::fail);
  CHECK(std::ranges::count(racing.findings, "race", &Finding::kind) != 0);
}

TEST_CASE("a launch takes the options of the checks, of debugging and of timing") {
  const Folder folder;
  Device device("gfx942");
  const Buffer data = device.upload(std::vector<float>(256, 1), "data");
  const Kernel reverse = load(device, "reverse");
  const Launch racing{.block = {256}, .args = {data}, .lds = 1024};
  expect(
      device.check(reverse, racing, {.suppress = {"race", "undefined"}, .sarif = folder / "findings.sarif"}),
      Status::pass);
  expect(device.check(reverse, racing, {.kinds = {"hazard"}}), Status::pass);
  expect(device.check(reverse, racing, {.kinds = {"typo"}}), Status::error, "hazard");

  const Kernel add = load(device, "add");
  const Launch launch{.grid = {4}, .block = {64}, .args = {data, 2.0F}};
  const Report debugged = device.run(
      add, launch,
      {.late_schedule = true, .explain = {"data:520"}, .log_wave = {"1:0"}, .capture = folder / "saved"});
  expect(debugged, Status::pass);
  const Outcome json{.output = debugged.json};
  CHECK(json.at("/explanations/0/stores/0/workgroup") == "[2,0,0]");
  CHECK_FALSE(json.at("/logs/0/instructions/0").empty());
  const std::string saved = json.at("/captures/0");
  expect(command({"run", saved.substr(1, saved.size() - 2)}), Status::pass);

  expect(device.time(add, launch, {.copies = 101, .html = folder / "time.html"}), Status::pass);
  for (const char* name : {"findings.sarif", "time.html"}) CHECK(fs::file_size(folder / name) > 100);
}

TEST_CASE("misuse is refused with its cause") {
  CHECK_THROWS_WITH_AS(Device("sm_90"), doctest::Contains("sm_90"), Error);
  CHECK_THROWS_WITH_AS(Device("gfx942", {.product = "mi100"}), doctest::Contains("mi100"), Error);
  Device device("gfx942");
  CHECK_THROWS_WITH_AS(load(device, "absent"), doctest::Contains("no kernel 'absent'"), Error);
  CHECK_THROWS_WITH_AS(device.allocate(std::size_t{1} << 60), doctest::Contains("bytes"), Error);
  const Buffer data = device.allocate(8, "data");
  int word = 0;
  CHECK_THROWS_WITH_AS(data.read(&word, 4, 5), doctest::Contains("data has 8 bytes"), Error);
  CHECK_THROWS_AS(data.write(&word, 4, ~std::size_t{0}), Error);
  CHECK(device.upload(std::vector<int>()).download<int>().empty());

  const Kernel add = load(device, "add");
  expect(device.run(add, {.args = {data}}), Status::error, "takes 2 arguments");
  expect(device.run(add, {.args = {data, 1.0}}), Status::error, "argument 2 of add takes 4 bytes");
  expect(device.run(add, {.block = {2048}, .args = {data, 1.0F}}), Status::error, "the block");
  Device other("gfx942");
  expect(device.run(add, {.args = {other.allocate(8), 1.0F}}), Status::error, "another device");
  expect(other.run(add, {}), Status::error, "another device");
  const std::uint64_t stale = device.allocate(8).address();
  expect(device.run(add, {.args = {stale, 1.0F}}), Status::fail);
}

TEST_CASE("a buffer outlives its device") {
  const Buffer kept = Device("gfx906").upload(std::vector{1, 2});
  CHECK(kept.download<int>() == std::vector{1, 2});
}

TEST_CASE("devices work side by side, whatever rounding their callers have set") {
  const auto add_a_little = [](int rounding) {
    std::fesetround(rounding);
    Device device("gfx942");
    const Buffer data = device.upload(std::vector<float>(4096, 1));
    const bool passed =
        device.run(load(device, "add"), {.grid = {64}, .block = {64}, .args = {data, 0x1p-30F}}).passed();
    return passed && std::fegetround() == rounding && data.download<float>() == std::vector<float>(4096, 1);
  };
  auto upward = std::async(std::launch::async, add_a_little, FE_UPWARD);
  CHECK(add_a_little(FE_TONEAREST));
  CHECK(upward.get());
}

}  // namespace
}  // namespace gfxsim::test
