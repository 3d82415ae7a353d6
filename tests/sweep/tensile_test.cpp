// Tensile's benchmark configs, and the template that their solutions are built from.
#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/sweep/sweeps.h"

namespace gfxsim::test {
namespace {

/// The type and the parameters are the insides of YAML maps.
Outcome sweep_config(const std::string& type, const std::string& parameters, const std::string& sizes,
                     const std::string& options) {
  const Folder folder;
  const std::string config = fmt::format(
      "BenchmarkProblems:\n- - {{OperationType: GEMM, Batched: True, {}}}\n  - JoinParameters:\n"
      "    ForkParameters: [{{{}}}]\n    BenchmarkFinalParameters: [ProblemSizes: [{}]]\n",
      type, parameters, sizes);
  return gfxsim({"sweep", folder.write("config.yaml", config)}, "--no-time " + options);
}

/// The mnemonics of the kernel that a case ran.
std::string mnemonics_of(const Outcome& outcome, int number) {
  Strings words = {"inspect"};
  const auto command =
      nlohmann::json::parse(outcome.at(fmt::format("/cases/{}/command", number))).get<Strings>();
  for (std::size_t place = 1; place < command.size(); ++place) {
    const std::string& word = command[place];
    if (word == "-m" || word == "-n" || word == "-k") {
      ++place;
    } else if (!word.starts_with("--alpha") && !word.starts_with("--beta")) {
      words.push_back(word);
    }
  }
  return gfxsim(words).at("/kernels/0/mnemonics");
}

constexpr const char* kSmall = "WorkGroup: [[8, 8, 1]], ThreadTile: [[2, 2]], DepthU: [8]";
const std::array<const char*, 4> kLimitSizes = {"-m 67108864 -n 32 -k 32", "-m 33554432 -n 64 -k 64",
                                                "-m 32 -n 32 -k 67108864", "-m 64 -n 64 -k 33554432"};

}  // namespace

TEST_CASE("Exact and Range sizes are read as Tensile reads them") {
  const Outcome outcome = sweep_config("DataType: s, UseBeta: False", kSmall,
                                       "Exact: [8, 9, 2, 10], Exact: [8, 9, 1, 10, 11, 12, 13, 2], Exact: "
                                       "{sizes: [4, 4, 1, 4], stridesB: [1, 7, -1]}, "
                                       "Range: [[16, 32], 0, [1], [5]], Range: [[64, 64, 64, 512], [1], [1], "
                                       "[3]], Range: [[4], [4], [1], [1, 2, 4]]",
                                       "--target gfx906 --dry-run --global-parameters DataInitTypeAlpha=1");
  CHECK(of_cases(outcome, "/problem") ==
        Strings{"f32 NT 8x9x10 batch=2", "f32 NT 8x9x10 lda=13 ldc=12 ldd=11", "f32 NT 4x4x4 ldb=7",
                "f32 NT 16x16x5", "f32 NT 32x32x5", "f32 NT 64x1x3", "f32 NT 128x1x3", "f32 NT 256x1x3",
                "f32 NT 448x1x3", "f32 NT 4x4x1", "f32 NT 4x4x3"});
}

TEST_CASE("what is not honoured is named, and global parameters accumulate") {
  const Outcome outcome =
      sweep_config("DataType: s, Fp16AltImpl: True",
                   "DepthU: [4], DepthU: [8, 16], InnerUnroll: [1, 2], PrefetchGlobalRead: [1, 2]", "",
                   "--global-parameters DataInitTypeAlpha=17 KernelTime=True --target gfx906 "
                   "--global-parameters DataInitTypeBeta=1 --dry-run");
  CHECK(of_cases(outcome, "/params/DepthU") == Strings{"8", "16"});
  CHECK(of_cases(outcome, "/problem")[0] == "f32 NT 256x256x256 alpha=-1 beta=1");
  CHECK(outcome.at("/not_honoured") ==
        R"json(["Fp16AltImpl","InnerUnroll","KernelTime","PrefetchGlobalRead 2 (taken as 1)"])json");
}

TEST_CASE("a rejection or a skip gives its reason") {
  for (const auto& [parameters, status, phrase] : std::vector<std::array<std::string, 3>>{
           {"WorkGroup: [[8, 4, 1]]", "rejected", "32 threads"},
           {"VectorWidth: [8]", "rejected", "not a multiple of the VectorWidth 8"},
           {"DepthU: [256]", "rejected", "bytes of LDS"},
           {"AssertSummationElementMultiple: [8]", "rejected",
            "AssertSummationElementMultiple is 8, and k is 20"},
           {"AssertSizeGreaterThan: [{3: 20}]", "rejected", "AssertSizeGreaterThan has 20"},
           {"AssertStrideAEqual: [{1: 64}]", "rejected", "the problem has 30"},
           {"EdgeType: [None]", "rejected", "needs whole tiles of 64"},
           {"GlobalSplitU: [2], GlobalSplitUAlgorithm: [MultipleBuffer]", "rejected", "MinKForGSU"},
           {"MatrixInstruction: [[16, 16, 16, 1]]", "rejected", "no target has"},
           {"MatrixInstruction: [[16, 16, 4, 1, 1, 1, 1, 2, 2]]", "skip", "gfx906 lacks"},
           {"WavefrontSize: [32]", "skip", "WavefrontSize of 32"}}) {
    const Outcome outcome =
        sweep_config("DataType: s", parameters, "Exact: [30, 64, 1, 20]", "--target gfx906");
    INFO(outcome.output);
    CHECK(of_cases(outcome, "/status") == Strings{status});
    CHECK(has(of_cases(outcome, "/message")[0], phrase));
  }
}

TEST_CASE("a malformed config names the line, and a huge one its count") {
  expect(sweep_config("DataType: q", "", "", "--target gfx906"), 2, {"config.yaml:2: the data type 'q'"});
  expect(sweep_config("DataType: s", "ThreadTile: [[4]]", "", "--target gfx906"), 2,
         {"config.yaml:4: ThreadTile is a list of 2"});
  expect(sweep_config("DataType: s", "", "Exact: [1, 2, 3]", "--target gfx906"), 2,
         {"config.yaml:5: an Exact size"});
  expect(sweep_config("DataType: s", "", "Range: [[1, 0, 9]]", "--target gfx906"), 2,
         {"config.yaml:5: the range never ends"});
  expect(sweep_config("DataType: s", "", "", ""), 2, {"--target"});
  expect(sweep_config("DataType: s", "DepthU: [8, 16]", "Range: [[1, 10000], [1, 10000], [1], [1, 10000]]",
                      "--target gfx906"),
         2, {"2000000000000 cases"});
}

TEST_CASE("the template is right at edges, with splits and with each kind of instruction") {
  for (const auto& [target, type, parameters] : std::vector<std::array<std::string, 3>>{
           {"gfx906", "DataType: h, TransposeB: False",
            "WorkGroup: [[16, 4, 1]], ThreadTile: [[4, 2]], DepthU: [8], EdgeType: [ShiftPtr], "
            "GlobalReadVectorWidth: [4]"},
           {"gfx1030", "DataType: c, TransposeA: True, ComplexConjugateA: True",
            "WorkGroup: [[4, 4, 2]], WavefrontSize: [32], DepthU: [4], GlobalSplitU: [3], WorkGroupMapping: "
            "[-2]"},
           {"gfx908", "DataType: s",
            "MatrixInstruction: [[32, 32, 1, 2]], ThreadTile: [[1, 32]], WorkGroup: [[64, 2, 1]], DepthU: "
            "[4], WorkGroupMapping: [2]"},
           {"gfx90a", "DataType: d",
            "MatrixInstruction: [[4, 4, 4, 4, 2, 2, 1, 2, 1]], DepthU: [8], GlobalSplitU: [2], "
            "GlobalSplitUAlgorithm: [MultipleBuffer], MinKForGSU: [1]"},
           {"gfx942", "DataType: b, HighPrecisionAccumulate: True, TransposeA: True",
            "MatrixInstruction: [[16, 16, 16, 1, 1, 2, 1, 1, 2]], WorkGroup: [[16, 16, 2]], DepthU: [32], "
            "TransposeLDS: [1]"},
           {"gfx1201", "DataType: I8, DestDataType: I",
            "MatrixInstruction: [[16, 16, 16, 1, 1, 1, 2, 2, 1]], WavefrontSize: [32], DepthU: [16], "
            "PrefetchGlobalRead: [0]"}}) {
    INFO(fmt::format("{} {} {}", target, type, parameters));
    expect(sweep_config(type, parameters, "Exact: [67, 101, 2, 71], Exact: [33, 65, 1, 64, 70, 71, 72, 73]",
                        "--check --target " + target),
           0, {"2 cases: 2 passed"});
  }
}

TEST_CASE("the parameters reach the code") {
  const Outcome outcome = sweep_config(
      "DataType: s",
      "WorkGroup: [[8, 8, 1]], DepthU: [8], Groups: [[{VectorWidth: 4, AssertFree0ElementMultiple: 4}, "
      "{VectorWidth: 1, BufferLoad: False, BufferStore: False, MatrixInstruction: [16, 16, 1, 4, 2, 1, 1, 1, "
      "1]}]]",
      "Exact: [32, 32, 1, 8]", "--target gfx90a");
  CHECK(of_cases(outcome, "/kernel") ==
        Strings{"Cijk_Ailk_Bjlk_SB_MT32x32x8", "Cijk_Ailk_Bjlk_SB_MT32x32x8_MI16x16x1x4"});
  const std::string buffered = mnemonics_of(outcome, 0);
  const std::string flat = mnemonics_of(outcome, 1);
  CHECK((has(buffered, "buffer_load_dwordx4") && has(buffered, "buffer_store_dwordx4") &&
         !has(buffered, "v_mfma")));
  CHECK((has(flat, "v_mfma_f32_16x16x1f32") && has(flat, "global_store_dword") && !has(flat, "buffer_")));
}

TEST_CASE("--force shows why a solution is rejected") {
  const std::string parameters =
      "WorkGroup: [[8, 8, 1]], ThreadTile: [[2, 2]], DepthU: [32], BufferLoad: [True, False]";
  const char* sizes = "Exact: [16, 16, 1, 32, 16, 16, 67108864, 16]";
  CHECK(of_cases(sweep_config("DataType: s", parameters, sizes, "--target gfx906"), "/status") ==
        Strings{"rejected", "pass"});
  const Outcome forced = sweep_config("DataType: s", parameters, sizes, "--target gfx906 --force");
  CHECK(of_cases(forced, "/status") == Strings{"fail", "pass"});
  CHECK(has(of_cases(forced, "/message")[0], "forced, though BufferLoad offsets"));
}

TEST_CASE("Tensile's config for the buffer limit gives six solutions, and its rejections") {
  const auto configs = shared_data("configs");
  SKIP_UNLESS(configs, "../shared/data/configs");
  const std::string config = (*configs / "rocblas_hgemm_bufferload_limit.yaml").string();
  const Outcome small = gfxsim({"sweep", config}, "-m 70 -n 66 -k 100 --no-time");
  expect(small, 0, {"12 cases: 12 passed"});
  CHECK(of_cases(small, "/target")[6] == "gfx908");
  for (std::size_t size = 0; size < kLimitSizes.size(); ++size) {
    const Outcome outcome = gfxsim({"sweep", config, "--target", "gfx906", "--dry-run"}, kLimitSizes[size]);
    CHECK(outcome.number("/counts/rejected") == std::array{6, 4, 4, 2}[size]);
  }
}

TEST_CASE("Tensile's own kernels for that config fail where its offsets wrap, and only there") {
  const auto configs = shared_data("configs");
  const char* corpus = std::getenv("GFXSIM_CORPUS");
  SKIP_UNLESS(configs && corpus != nullptr, "../shared/data/configs and GFXSIM_CORPUS");
  for (const std::string target : {"gfx906", "gfx908"}) {
    for (const char* sizes : kLimitSizes) {
      const Outcome outcome = gfxsim({"sweep", (*configs / "rocblas_hgemm_bufferload_limit.yaml").string(),
                                      "--target", target, "--code-objects", fmt::format("{}/tensile", corpus),
                                      "--force", "--no-time", "--workgroups", "first,last"},
                                     sizes);
      const Strings kernels = of_cases(outcome, "/kernel");
      REQUIRE(of_cases(outcome, "/source") == Strings(6, "code object"));
      for (std::size_t index = 0; index < kernels.size(); ++index) {
        const bool wraps = sizes == kLimitSizes[0] && has(kernels[index], "MT32x64");
        CHECK(of_cases(outcome, "/status")[index] == (wraps ? "fail" : "pass"));
      }
    }
  }
}

}  // namespace gfxsim::test
