// The JSON contract, and .npy files in and out.
#include "tests/support/npy.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

TEST_CASE("the JSON of a run has the documented keys") {
  const Outcome outcome =
      run_files("gemm.hip", kNaiveGemm, kNaiveLaunch, "--target gfx90a -m 10 -n 20 -k 30");
  CHECK(outcome.at("/schema") == "1");
  CHECK(outcome.at("/status") == "\"pass\"");
  CHECK(outcome.at("/target") == "\"gfx90a\"");
  CHECK(outcome.at("/kernel") == "\"gemm\"");
  CHECK(outcome.at("/validation/mismatches") == "0");
  CHECK(outcome.number("/validation/max_error") < 1);
  CHECK(outcome.number("/stats/flops") == 12000);
  CHECK(outcome.number("/stats/wave_instructions") > 6 * 30);
  CHECK(outcome.number("/stats/sim_seconds") > 0);
  const Outcome wrong =
      run_files("gemm.hip", kNaiveGemm,
                std::string(kNaiveLaunch) + "params: {RESULT: \"(row == 2 ? sum + 1.f : sum)\"}\n",
                "--target gfx90a -m 10 -n 20 -k 30");
  expect(wrong, 1, {"20 of 200", "row 2; all columns"});
  CHECK(wrong.at("/validation/mismatches") == "20");
}

TEST_CASE("targets and kernels are listed") {
  CHECK(gfxsim({"targets"}).at("/targets/0/name") == "\"gfx900\"");
  CHECK(gfxsim({"kernels"}).output.find("\"wmma\"") != std::string::npos);
}

TEST_CASE("--save writes the logical matrices, and --load takes them back") {
  const Folder folder;
  const std::string problem =
      "--target gfx942 --type bf16 --out-type f32 --trans TN -m 5 -n 6 -k 7 --batch 2 --lda 9 --alpha 2 "
      "--beta -1 --data integer";
  expect(gfxsim({"run", "--save", folder / "one"}, problem), 0);
  const ref::Values a = read_npy_values(folder / "one/a.npy", {2, 5, 7}, 1);
  const ref::Values b = read_npy_values(folder / "one/b.npy", {2, 7, 6}, 1);
  double expected = -ref::value_at(read_npy_values(folder / "one/c.npy", {2, 5, 6}, 1), {1, 4, 3});
  for (ref::Index k = 0; k < 7; ++k)
    expected += 2 * ref::value_at(a, {1, 4, k}) * ref::value_at(b, {1, k, 3});
  CHECK(ref::value_at(read_npy_values(folder / "one/d.npy", {2, 5, 6}, 1), {1, 4, 3}) == expected);
  CHECK(read_file(folder / "one/a.npy").find("'descr': '<f4', 'fortran_order': False, 'shape': (2, 5, 7)") !=
        std::string::npos);

  const auto load = [&](const std::string& name, const std::string& file) {
    return "--load=" + name + "=" + folder / file;
  };
  expect(gfxsim({"run", load("a", "one/a.npy"), load("b", "one/b.npy"), load("c", "one/c.npy"), "--save",
                 folder / "two"},
                problem + " --seed 99"),
         0);
  CHECK(read_file(folder / "one/d.npy") == read_file(folder / "two/d.npy"));
  expect(gfxsim({"run", load("a", "one/b.npy")}, problem), 2, {"b.npy", "(2, 7, 6)", "(2, 5, 7)"});
  folder.write("cut.npy", read_file(folder / "one/a.npy").substr(0, 150));
  expect(gfxsim({"run", load("a", "cut.npy")}, problem), 2, {"cut.npy", "truncated"});
}

TEST_CASE("a .npy file in Fortran order and big-endian reads as its values") {
  const Folder folder;
  const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }\n";
  const std::string path =
      folder.write("x.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' +
                                header + std::string("\0\1\0\2\0\3\xff\xfc", 8));
  const ref::Values values = read_npy_values(path, {1, 2, 2}, 1);
  CHECK(ref::value_at(values, {0, 1, 0}) == 2);
  CHECK(ref::value_at(values, {0, 1, 1}) == -4);
}

}  // namespace
}  // namespace gfxsim::test
