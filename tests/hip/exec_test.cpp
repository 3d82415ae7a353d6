
#include <cstring>

#include "sim/engine/host_services.h"
#include "tests/hip/programs.h"

namespace gfxsim::test {
namespace {

const std::string& calls() {
  static const std::string program = build(
      bare_clang("--offload-arch=gfx942 --offload-arch=gfx1201 -gline-tables-only"), "calls", link_with(7));
  return program;
}

const std::string& gemm() {
  static const std::string program = build(
      bare_clang(
          "--offload-arch=gfx942 --offload-arch=gfx1201 --offload-arch=gfx1250 --offload-arch=gfx9-generic "
          "--offload-compress"),
      "gemm", link_with(6));
  return program;
}

bool prints(const Outcome& outcome, const std::string& text) {
  return outcome.output.find(text) != std::string::npos;
}

TEST_CASE("a GEMM program with a compressed bundle passes its own comparison") {
  for (const std::string target : {"gfx942", "gfx1201", "gfx1250", "gfx906"}) {
    const Outcome outcome = exec("--target " + target, {gemm()});
    expect(outcome, 0, {"1 launch of 1 kernel on " + target, "gemm"});
    CHECK(outcome.output.starts_with("right in"));
  }
  const Outcome json = exec("--json --target gfx942", {gemm()});
  CHECK(json.at("/status") == "\"pass\"");
  CHECK(json.number("/kernels/0/workgroups") == 15);
}

TEST_CASE("a WMMA parity test skips where the device has none") {
  const std::string program = build(bare_clang("--offload-arch=gfx1201"), "wmma", link_with(7));
  CHECK(exec("--target gfx906", {program}).exit_code == 77);
  CHECK(exec("--check --target gfx1030", {program}).exit_code == 77);
  CHECK(exec("--target gfx90a", {program}).output == "gfx90a:sramecc+:xnack-\n");
  expect(exec("--target gfx1201", {program}), 0, {"multiply"});
}

TEST_CASE("memory, variables, streams and graphs work as in HIP") {
  for (const char* part :
       {"memory", "many-allocations", "variables", "streams", "graphs", "pointers", "rounding"}) {
    CAPTURE(part);
    expect(exec("--target gfx942", {calls(), part}), 0);
    expect(exec("--target gfx1201", {calls(), part}), 0);
  }
}

TEST_CASE("modules load from code objects and from bundles") {
  for (const char* form : {"--no-gpu-bundle-output", "--gpu-bundle-output --offload-compress"}) {
    const std::string module =
        build(bare_clang(std::string("--offload-arch=gfx942 --cuda-device-only ") + form), "calls");
    expect(exec("--target gfx942", {calls(), "modules", module}), 0, {"4 launches of 1 kernel"});
    expect(exec("--target gfx1201", {calls(), "modules", module}), 9, {"hipErrorNoBinaryForGpu"});
  }
}

TEST_CASE("a probe that misses is reported only if the program fails and none came after it") {
  const auto module_for = [](const std::string& target) {
    return build(bare_clang("--cuda-device-only --offload-arch=" + target), "calls");
  };
  const Words probe = {calls(),   "probes", "no-such-file", module_for("gfx90a"), module_for("gfx942"),
                       "subtract"};
  const Outcome found = exec("--json --check --target gfx942", probe + Words{"add"});
  CHECK(found.exit_code == 0);
  CHECK(found.at("/failed_calls") == "[]");
  CHECK(!found.says("subtract"));
  const Outcome missed = exec("--target gfx942", probe);
  expect(missed, 9, {"has no kernel subtract", "calls that failed: hipModuleGetFunction\n"});
  CHECK(!missed.says("no-such-file"));
}

TEST_CASE("misuse gets HIP's error and a line that says why") {
  const Outcome outcome = exec("--target gfx942", {calls(), "errors"});
  expect(
      outcome, 0,
      {"20 bytes from byte 0 run past the end of buffer 1", "0x1234 is in no allocation",
       "which was already freed", "hipIpcCloseMemHandle: gfxsim's HIP runtime does not provide this call"});
  CHECK(prints(outcome, "release 7"));
  const Outcome other = exec("--target gfx1030", {calls(), "add"});
  expect(other, 0, {"has no code for gfx1030, only for: gfx1201, gfx942"});
  CHECK(prints(other, "launch hipErrorNoBinaryForGpu"));
}

TEST_CASE("the stand-in is loaded even where the program names another runtime's folder") {
  const Folder folder;
  folder.write("libamdhip64.so.5", "not a library");
  const std::string program = build(bare_clang("--offload-arch=gfx906"), "calls",
                                    link_with(5) + Words{"-Wl,--disable-new-dtags,-rpath," + folder / ""});
  const Outcome outcome = exec("--target gfx906", {"env", program, "errors"});
  expect(outcome, 0);
  CHECK(prints(outcome, "release 5"));
}

TEST_CASE("the exit code is the program's, unless a kernel has failed") {
  for (const int code : {0, 1, 42, 77})
    CHECK(exec("--target gfx942", {calls(), "add", std::to_string(code)}).exit_code == code);
  expect(exec("--target gfx942", {calls(), "abort"}), 134, {"killed by signal 6"});
  const auto stops = [](const char* part, int code, const std::string& error, const std::string& phrase) {
    const Outcome outcome = exec("--target gfx942 --max-instructions 100000", {calls(), part});
    expect(outcome, code, {phrase, "calls.hip:"});
    CHECK(prints(outcome, "launch hipSuccess, wait " + error));
  };
  stops("overrun", 1, "hipErrorIllegalAddress", "at byte 16 of buffer 1");
  stops("trap", 1, "hipErrorLaunchFailure", "trapped");
  stops("spin", 1, "hipErrorLaunchTimeOut", "hang");
  stops("unmodelled", 3, "hipErrorNotSupported", "s_sendmsg");
  CHECK(exec("--target gfx942", {calls(), "overrun", "42"}).exit_code == 42);
  expect(exec("--target gfx942", {"no-such-program"}), 2, {"no-such-program: cannot start it"});
  expect(exec("", {calls()}), 2, {"--target is missing"});
}

TEST_CASE("properties and occupancy follow the device") {
  CHECK(prints(exec("--target gfx942", {calls(), "properties"}), "64 lanes, 304 units, 8 and 2 blocks"));
  CHECK(prints(exec("--device mi308x", {calls(), "properties"}), "64 lanes, 80 units"));
  CHECK(prints(exec("--target gfx1201", {calls(), "properties"}), "32 lanes, 32 units, 8 and 4 blocks"));
}

TEST_CASE("--check fails a program that exits with 0") {
  expect(exec("--check --target gfx942", {gemm()}), 0, {"found no errors"});
  expect(exec("--target gfx942", {calls(), "race"}), 0);
  const Outcome outcome = exec("--json --check --target gfx942", {calls(), "race"});
  CHECK(outcome.exit_code == 1);
  CHECK(outcome.at("/findings/0/kind") == "\"race\"");
  expect(exec("--check --target gfx942", {calls(), "race", "77"}), 1, {"calls.hip:"});
  expect(exec("--check --suppress race --kinds race,wait --target gfx942", {calls(), "race"}), 0,
         {"suppressed"});
  const Words both = {"sh", "-c", R"("$0" race && "$0" add)", calls()};
  expect(exec("--check --kernel add --target gfx942", both), 0);
}

TEST_CASE("--check does not pass when it checked nothing, or when a launch was refused") {
  expect(exec("--check --target gfx1030", {calls(), "add"}), 2,
         {"but a launch was refused", "no code for gfx1030"});
  expect(exec("--check --target gfx942", {"sh", "-c", R"("$0" add && "$0" errors)", calls()}), 1,
         {"but a launch was refused", "hipErrorInvalidConfiguration"});
  const Folder folder;
  for (const std::string& option : Words{"--check", "--time", "--capture " + folder / ""}) {
    CAPTURE(option);
    expect(exec(option + " --target gfx942", {calls(), "properties"}), 2, {"ran no kernel"});
    expect(exec(option + " --target gfx942", {"true"}), 2, {"ran no kernel"});
    expect(exec(option + " --target gfx942 --kernel typo", {calls(), "add"}), 2,
           {"--kernel typo matches none of the kernels that ran: add"});
  }
  for (const int code : {42, 77})
    CHECK(exec("--check --target gfx1030", {calls(), "add", std::to_string(code)}).exit_code == code);
}

TEST_CASE("--sarif replaces neither the program, nor its arguments, nor the code that it loads") {
  const Folder folder;
  const std::string program = folder / "calls";
  fs::copy_file(calls(), program);
  const std::string options = "--check --target gfx942 --sarif ";
  expect(exec(options + program, {program, "add"}), 2, {"would overwrite the input"});
  expect(exec(options + program, {"sh", "-c", program + " add"}), 2, {"would overwrite the input"});
  CHECK((read_file(program) == read_file(calls())));
  const std::string data = folder.write("data", "kept");
  expect(exec(options + data, {"cat", data}), 2, {"would overwrite the input"});
  expect(exec(options + data, {"sh", "-c", program + " modules " + data}), 2, {"would overwrite the input"});
  CHECK(read_file(data) == "kept");
}

TEST_CASE("with --time, events report the predicted time") {
  const Outcome outcome = exec("--json --time --target gfx942", {gemm()});
  const f64 predicted = outcome.number("/timing/us");
  CHECK(predicted > 1);
  CHECK(std::stod(outcome.message.substr(std::strlen("right in "))) ==
        doctest::Approx(predicted).epsilon(0.001));
}

TEST_CASE(
    "with --time, the program's own clocks count the predicted time, and its waits last as long as ever") {
  const std::string program = build(bare_clang("--offload-arch=gfx942"), "clocks", link_with(7));
  const Outcome outcome = exec("--json --time --target gfx942", {program});
  REQUIRE_MESSAGE(outcome.exit_code == 0, outcome.message);
  const Words times = split(outcome.message);
  REQUIRE(times.size() == 2);
  for (const std::string& time : times)
    CHECK(std::stod(time) == doctest::Approx(outcome.number("/timing/us") / 2).epsilon(0.001));
}

TEST_CASE("the debugging tools see a program's launches") {
  const Folder folder;
  const Words add = {calls(), "add"};
  expect(
      exec("--target gfx942 --log-wave 0:0 --explain 1:4", add), 0,
      {"log      wave 0 of workgroup (0, 0, 0) of add", "explain  byte 4 of buffer 1", "global_store_dword"});
  const Outcome dumped = exec("--json --target gfx942 --dump-at calls.hip:18 --dump-dir " + folder / "", add);
  CHECK(dumped.at("/dumps/0/kernel") == "\"add\"");
  CHECK(fs::exists(folder / "wave0_vgpr.npy"));
  expect(exec("--target gfx942 --log-wave 0:3", add), 2, {"no such wave ran"});
  expect(exec("--target gfx942 --explain 1", add), 2, {"BUFFER:BYTE"});
  const Words both = {"sh", "-c", R"("$0" add && "$0" race)", calls()};
  expect(exec("--target gfx942 --log-wave 0:1", both), 0, {"log      wave 1"});
  CHECK(!exec("--target gfx942 --log-wave 0:0 --kernel race", both).says("(0, 0, 0) of add"));
  CHECK(prints(exec("--target gfx942", {calls(), "order"}), "wave 1 was last"));
  CHECK(prints(exec("--target gfx942 --schedule late", {calls(), "order"}), "wave 0 was last"));
}

TEST_CASE("a module with no metadata is refused") {
  const Folder folder;
  const std::string source = folder.write("bare.s", R"(
    .globl add
    .p2align 8
    .type add,@function
    add: s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel add
      .amdhsa_next_free_vgpr 1
      .amdhsa_next_free_sgpr 1
    .end_amdhsa_kernel
  )");
  expect(
      start({GFXSIM_CLANG, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1201", source, "-o", folder / "bare.co"}),
      0);
  expect(exec("--target gfx1201", {calls(), "modules", folder / "bare.co"}), 9,
         {"has no metadata", "hipErrorNoBinaryForGpu"});
}

TEST_CASE("the management library describes the device that HIP does") {
  const std::string program =
      build(bare_clang("--offload-arch=gfx942"), "management", link_with(6) + Words{"-lrocm_smi64"});
  CHECK(exec("--target gfx942", {program}).output == "AMD Instinct MI300X (gfxsim): 8 x 2100 MHz\n");
  CHECK(prints(exec("--target gfx1201", {program}), "(gfxsim): 1 x "));
}

TEST_CASE("a captured launch runs by itself, with its pointers and variables") {
  const Folder folder;
  const Outcome outcome = exec("--json --target gfx942 --capture " + folder / "", {calls(), "pointers"});
  CHECK(outcome.at("/captures/1").empty());
  const std::string launch = folder / "001-follow.yaml";
  std::string text = read_file(launch);
  // The second argument that points anywhere is the pair of sums.
  const std::string sums = "fill: 001-follow/buffer1.bin";
  REQUIRE(text.find(sums) != std::string::npos);
  const std::array expected = {0, 625};
  folder.write("sums.bin", {reinterpret_cast<const char*>(expected.data()), sizeof expected});
  const std::string judged = folder.write("judged.yaml", text.insert(text.find(sums), "expect: sums.bin, "));
  expect(gfxsim({"run", judged}), 0, {"as expected"});

  expect(exec("--target gfx1201 --capture " + folder / "", {gemm()}), 0, {"001-gemm.yaml"});
  for (const char* command : {"run", "check", "time"}) expect(gfxsim({command, folder / "001-gemm.yaml"}), 0);
  expect(exec("--target gfx1201 --capture " + folder / "", {gemm()}), 0, {"002-gemm.yaml"});
}

TEST_CASE("a fault names its launch, and --capture-failing saves only such launches, as they began") {
  expect(exec("--target gfx942", {calls(), "overrun"}), 1,
         {"stopped in launch 1, add<<<(1, 1, 1), (5, 1, 1)>>>(buffer 1, 1), on the null stream\n    from "});
  const Folder folder;
  const Outcome outcome = exec("--json --check --capture-failing --target gfx942 --capture " + folder / "",
                               {"sh", "-c", R"("$0" add && "$0" race)", calls()});
  CHECK(outcome.at("/captures/1").empty());
  CHECK(outcome.number("/findings/0/calls/0/launch") == 1);
  CHECK(read_file(folder / "001-race/buffer0.bin") == std::string(512, '\0'));
  expect(gfxsim({"check", folder / "001-race.yaml"}), 1, {"errors (race"});
}

TEST_CASE("device printf formats as the host's does, whatever it is given") {
  const auto format = [](const std::string& text, const std::vector<u64>& arguments) {
    std::vector<u64> words(text.size() / 8 + 1);
    std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
    words.insert(words.end(), arguments.begin(), arguments.end());
    return format_printf(words);
  };
  CHECK(format("%d %u %hhd %lld %#x|%-4c|", {0xffffffff, 0xffffffff, 0x180, ~u64{0}, 255, 'q'}) ==
        "-1 4294967295 -128 -1 0xff|q   |");
  CHECK(format("%*.*f %5s %d%%", {7, 2, std::bit_cast<u64>(2.5), 'h' | 'i' << 8, 3}) == "   2.50    hi 3%");
  CHECK(format("%n%s%1$s%", {0x1234}) == "s");
  CHECK(format("%99999999999d", {1}).size() == 1 << 16);
}

}  // namespace
}  // namespace gfxsim::test
