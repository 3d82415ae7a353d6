// Whole GEMMs: extrapolation against a full replay, the reports, scoring and fitting.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "sim/launch/setup.h"
#include "sim/report/timing_report.h"
#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

void check_extrapolation(const std::string& launch, const std::string& options) {
  INFO(launch << " " << options);
  const Outcome shortened = gfxsim({"time", launch}, options);
  expect(shortened, 0);
  CHECK(shortened.number("/timing/us") ==
        near(gfxsim({"time", launch}, options + " --full-replay").number("/timing/us"), 0.02));
  CHECK(shortened.number("/timing/share_of_peak") > 0);
  CHECK(shortened.number("/timing/share_of_peak") < 1);
}

TEST_CASE("extrapolating a loop gives the time of a full replay to within 2%") {
  int kernels = 0;
  for (const auto& entry : fs::directory_iterator(source_folder() / "tests/triton")) {
    if (entry.path().extension() != ".yaml") continue;
    check_extrapolation(entry.path().string(), "-m 512 -n 512 -k 8192");
    ++kernels;
  }
  CHECK(kernels >= 12);
  check_extrapolation("double_buffered", "--target gfx942 -m 4096 -n 4096 -k 4096");
  check_extrapolation("valu", "--target gfx906 --type f32 -m 1000 -n 1000 -k 2048");
  check_extrapolation("mfma", "--target gfx950 --type f16 -m 8192 -n 8192 -k 8192");
}

TEST_CASE("so it does for AITER's kernels") {
  const char* corpus = std::getenv("GFXSIM_CORPUS");
  SKIP_UNLESS(corpus != nullptr && fs::is_directory(fs::path(corpus) / "aiter"),
              "AITER's code objects in $GFXSIM_CORPUS/aiter");
  for (const auto& entry : fs::recursive_directory_iterator(fs::path(corpus) / "aiter")) {
    if (entry.path().extension() == ".co")
      check_extrapolation(entry.path().string(), "-m 1024 -n 2048 -k 16384");
  }
}

TEST_CASE("a problem far larger than the host's memory is predicted, and an empty one too") {
  const Outcome huge = gfxsim({"time"}, "double_buffered --device mi300x -m 262144 -n 262144 -k 16384");
  expect(huge, 0);
  CHECK(huge.number("/timing/tflops") ==
        near(gfxsim({"time"}, "double_buffered --device mi300x -m 16384 -n 16384 -k 16384")
                 .number("/timing/tflops"),
             0.2));
  expect(gfxsim({"time"}, "double_buffered --device mi300x -m 0"), 0);
  expect(gfxsim({"time"}, "double_buffered --device mi300x -k 0"), 0);
  expect(gfxsim({"time"}, "double_buffered --device mi300x -k 100000000"), 2, {"limit"});
}

TEST_CASE("a traced workgroup's fault or hang is reported, and a full replay finds a late iteration's too") {
  const Folder folder;
  const Probe wild{.before = "v_mov_b32 v1, 0x7fffff00", .body = "global_load_dword v2, v1, s[4:5]"};
  expect(gfxsim({"time", wild.write(folder, 1), "--device", "mi355x"}), 1,
         {"memory fault", "global_load_dword"});
  const Probe straying{.before = "v_mov_b32 v1, 0",
                       .body = "global_load_dword v2, v1, s[4:5]\nv_add_u32 v1, 0x800000, v1"};
  expect(gfxsim({"time", straying.write(folder, 200), "--device", "mi355x", "--full-replay"}), 1,
         {"memory fault"});
  expect(gfxsim({"time", Probe().write(folder, 0), "--device", "mi355x", "--max-instructions", "100000"}), 1,
         {"hang"});
}

TEST_CASE("a loop that loaded data steers is followed to its end") {
  // It counts to 500 in memory.
  const Probe counting{
      .before =
          "v_mov_b32 v1, 0\ncount:\nglobal_load_dword v2, v1, s[4:5]\ns_waitcnt vmcnt(0)\nv_add_u32 v2, 1, "
          "v2\n"
          "global_store_dword v1, v2, s[4:5]\nv_cmp_gt_u32 vcc, 500, v2\ns_cbranch_vccnz count"};
  CHECK(counting.time(1).number("/timing/hottest/0/executions") == near(500, 0.001));
}

TEST_CASE("a branch after a long loop sees all that the loop loaded and stored") {
  // The first loop makes 500 in one of three ways, and the second counts it down.
  const auto countdown = [](const std::string& body, const std::string& fetch) {
    const Probe probe{
        .before = "v_mov_b32 v1, 0\nv_mov_b32 v2, 0\nds_write_b32 v1, v1",
        .body = body,
        .after = fetch +
                 "\ns_waitcnt vmcnt(0) lgkmcnt(0)\nv_readfirstlane_b32 s7, v2\ncount:\ns_sleep 127\n"
                 "s_sub_u32 s7, s7, 1\ns_cmp_gt_i32 s7, 0\ns_cbranch_scc1 count"};
    return probe.time(500).number("/timing/hottest/0/executions");
  };
  const std::string load = "global_load_dword v2, v1, s[4:5]";
  const std::string add = "v_add_u32 v2, 1, v2\n";
  CHECK(countdown(add + "global_store_dword v1, v2, s[4:5]", load) == 500);
  CHECK(countdown(add + "ds_write_b32 v1, v2", "ds_read_b32 v2, v1") == 500);
  CHECK(countdown("v_mov_b32 v3, 7\nds_read_b32 v3, v1\ns_waitcnt lgkmcnt(0)\nv_add3_u32 v2, 1, v2, v3",
                  "") == 500);
}

TEST_CASE("predicting a dispatch leaves its memory alone") {
  const Request request{.launch = "double_buffered", .target = parse_modelled_target("gfx942")};
  Setup setup(request);
  setup.problem().buffers().fill(false);
  const auto output = setup.problem().buffers().find("d")->allocation->bytes();
  const std::vector before(output.begin(), output.end());
  const runtime::TimingOptions timing{timing::load_device("mi300x"), {}, timing::Conditions{}};
  const Launch& launch = setup.launches()[0];
  const timing::Prediction prediction =
      *setup.device()
           .run({launch.function, launch.request, {.executes = false, .timing = &timing}})
           .prediction;
  CHECK(std::ranges::equal(before, output));
  CHECK(prediction.estimate.us == near(predict(request).prediction->estimate.us, 1e-9));
}

TEST_CASE("every report says that a device is uncalibrated, and names source lines") {
  const Folder folder;
  const std::string device = folder.write("odd.yaml", "like: mi355x\nproduct: <script>alert(1)</script>\n");
  const Outcome outcome = gfxsim(
      {"time", "mfma", "--device", device, "--html", folder / "page.html", "--trace", folder / "trace.json"},
      "--type f16 -m 2048 -k 1024");
  expect(outcome, 0, {"uncalibrated"});
  CHECK(outcome.at("/timing/calibrated") == "false");
  CHECK(outcome.at("/timing/hottest/0/source").find(".h") != std::string::npos);
  CHECK(gfxsim({"time"}, "mfma --device mi355x --type f16").at("/timing/calibrated") == "true");

  const std::string page = read_file(folder / "page.html");
  for (const char* part : {"uncalibrated", "Roofline", "Timeline", "v_mfma_f32", "tile.h:"})
    CHECK_MESSAGE(page.find(part) != std::string::npos, std::string(part));
  for (const char* part : {"<script", "http"}) CHECK(page.find(part) == std::string::npos);

  // Perfetto drops a slice that overlaps the one before it.
  const auto trace = nlohmann::json::parse(read_file(folder / "trace.json"));
  CHECK(trace["traceEvents"][0].dump().find("uncalibrated") != std::string::npos);
  std::map<int, double> ends;
  int overlaps = 0;
  for (const auto& event : trace["traceEvents"]) {
    if (event["ph"] != "X") continue;
    const double start = event["ts"];
    overlaps += std::exchange(ends[event["tid"]], start + event["dur"].get<double>()) > start + 1e-6 ? 1 : 0;
  }
  CHECK(overlaps == 0);
  CHECK(ends.size() == 8 + 4 + 4 + 1 + 1);
}

TEST_CASE("a fit recovers the device that made a table, and predicts kernels that it did not see") {
  const Folder folder;
  const auto device_with = [&](const char* name, int launch, int latency) {
    return folder.write(
        name,
        fmt::format("like: mi300x\nquantities: [{{source: fitted, launch_us: {}, llc_latency_ns: {}}}]\n",
                    launch, latency));
  };
  const std::string truth = device_with("truth.yaml", 5, 700);
  std::string table =
      "\xef\xbb\xbf"
      "Code_Object, M, N, K, Measured_us, family\r\n";
  for (const char* kernel : {"gfx942-f16-ragged.yaml", "gfx942-bf16-split-k.yaml"}) {
    for (const i64 k : {256, 512, 1024, 2048, 4096, 8192}) {
      const Request request{.launch = (source_folder() / "tests/triton" / kernel).string(), .k = k};
      table += fmt::format("{},256,256,{},{},\"a, \"\"b\"\"\"\r\n", kernel, k,
                           predict(request, truth).prediction->estimate.us);
    }
  }
  timing::ScoreOptions options{folder.write("times.csv", table), source_folder() / "tests/triton",
                               device_with("guess.yaml", 2, 400)};
  const Report before = report_score(options, folder / "plot.html");
  CHECK(before.details["score"]["median_error"] > 0.15);
  CHECK(before.details["score"]["groups"][2]["family"] == "a, \"b\"");
  CHECK(read_file(folder / "plot.html").find("<circle") != std::string::npos);

  options.fit = folder / "fitted.yaml";
  options.folds = 2;
  CHECK(report_score(options).details["score"]["p90_error"] < 0.01);
  const timing::Device fitted = timing::load_device(folder / "fitted.yaml");
  CHECK(fitted.is_calibrated());
  CHECK(fitted.launch_us == near(5, 0.02));
  CHECK(fitted.llc_latency_ns == near(700, 0.02));
}

TEST_CASE("a table's leading dimensions, caches and clock count") {
  const Folder folder;
  const std::string launch = (source_folder() / "tests/triton/gfx942-f16-ragged.yaml").string();
  const std::string problem = "--device mi300x -m 1024 -n 1024 -k 2048";
  const auto error_of = [&](const std::string& options, const std::string& column, const std::string& value) {
    const std::string table = folder.write(
        "times.csv",
        fmt::format("code_object,device,m,n,k,measured_us,{}\n\"{}\",mi300x,1024,1024,2048,{},{}\n", column,
                    launch, gfxsim({"time", launch}, problem + options).number("/timing/us"), value));
    return timing::score({.table = table}).rows.at(0).error();
  };
  CHECK(std::abs(error_of(" --copies 1", "Caches", "Warm")) < 1e-6);
  CHECK(error_of("", "caches", "warm") < -0.01);
  CHECK(std::abs(error_of(" --lda 2056", "lda", "2056")) < 1e-6);
  CHECK(std::abs(error_of("", "lda", "2056")) > 1e-4);
  CHECK(error_of("", "assumed_clock_mhz", "700") > 0.5);
  CHECK(std::abs(error_of(" --clock-mhz 700", "clock_mhz", "700")) < 1e-6);
  CHECK_THROWS_WITH(error_of("", "caches", "hot"), doctest::Contains("times.csv:2: caches is 'hot'"));
}

TEST_CASE("two kernels side by side have their own times, and stalls that add up to the difference") {
  const Folder folder;
  const std::string problem = " --device mi300x -m 2048 -n 2048 -k 1024";
  const std::string page = folder / "why.html";
  const std::vector<std::pair<std::string, std::string>> rivals = {
      {"BM=64", "mfma --set BM=64 --set BN=64"},
      {"double_buffered", "double_buffered"},
      {"mfma --trans NT --set BN=128", "mfma --trans NT --set BM=128 --set BN=128"}};
  for (const auto& [rival, alone] : rivals) {
    INFO(rival);
    const Outcome both =
        gfxsim({"time", "--against", rival, "--html", page}, "mfma --set BM=128 --set BN=64" + problem);
    expect(both, 0, {"slower"});
    CHECK(both.number("/against/timing/us") == gfxsim({"time"}, alone + problem).number("/timing/us"));
    f64 change = 0;
    for (const auto& pair : Json::parse(both.at("/against/differences/stalls")))
      change += pair[1].get<f64>() - pair[0].get<f64>();
    CHECK(std::abs(change - (both.number("/against/timing/us") - both.number("/timing/us"))) < 0.1);
    CHECK(read_file(page).find("v_mfma") != std::string::npos);
  }
  expect(gfxsim({"time", "--against", "mfma"}, "mfma" + problem), 0, {"both"});
  expect(gfxsim({"time", "--against", "NO_SUCH=1"}, "mfma" + problem), 2, {"NO_SUCH"});
}

TEST_CASE("a bad table is refused with its line, and a bad row loses no other") {
  const Folder folder;
  const auto score = [&](const std::string& rows) {
    return report_score(
        {folder.write("t.csv", "code_object,m,n,k,measured_us\n" + rows), source_folder() / "tests/triton"});
  };
  CHECK_THROWS_WITH(score(""), doctest::Contains("no rows"));
  CHECK_THROWS_WITH(score("\nx,1,1,1,-3\n"), doctest::Contains("t.csv:3: measured_us is '-3'"));
  CHECK_THROWS_WITH(score("x,1,1\n"), doctest::Contains("t.csv:2: it has 3 fields"));
  CHECK_THROWS_WITH(score("\"x,1,1,1,1\n"), doctest::Contains("t.csv:2: a quotation mark"));
  const Report partly = score("gfx942-f16-ragged.yaml,64,64,64,5\nabsent.co,64,64,64,5\n");
  CHECK(partly.status == Status::error);
  CHECK(partly.message.find("t.csv:3") != std::string::npos);
  CHECK(partly.details["score"]["rows"] == 1);
}

}  // namespace
}  // namespace gfxsim::test
