// Whole GEMMs with the hardware's rounding: validation's bound must hold, and must still be able to fail.
#include <fmt/format.h>

#include "sim/launch/npy.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

Outcome run_exactly(const std::string& words) {
  INFO("gfxsim run --numerics exact " << words);
  return gfxsim({"run", "--numerics", "exact"}, words);
}

TEST_CASE("the bound holds on every target that has a model, for random and integer data") {
  for (const std::string problem :
       {"gfx908 --type f16", "gfx90a --type bf16", "gfx942 --type f16", "gfx942 --type fp8_fnuz",
        "gfx950 --type bf8", "gfx950 --type mxfp8", "gfx1100 --type f16", "gfx1201 --type fp8"}) {
    for (const std::string rest : {"-k 32", "-k 512", "-k 4096 --data integer --alpha 2 --beta 1"}) {
      INFO(problem << " " << rest);
      expect(run_exactly("-m 48 -n 40 --out-type f32 --target " + problem + " " + rest), 0);
    }
  }
}

TEST_CASE("gfx1100 does not sum integers exactly, so IEEE sums are tried too") {
  const Outcome outcome =
      run_exactly("--target gfx1100 --type f16 --out-type f32 -m 32 -n 32 -k 8192 --data integer");
  expect(outcome, 0);
  CHECK(outcome.number("/validation/max_error") > 0);
  CHECK(outcome.at("/further_runs") == R"(["--numerics fast"])");
}

TEST_CASE("the bound holds for denormal inputs, which flush or push other products out") {
  const Folder folder;
  const auto save = [&](const std::string& name, auto value_at) {
    write_npy(folder / name, ref::by_position(value_at), {1, 32, 32}, 2, ref::element("f16"));
    return folder / name;
  };
  const std::string a = save(
      "a.npy", [](const ref::Coordinates& at, int /*part*/) { return at[ref::kColumn] == 31 ? 1 : 0x1p-24; });
  const std::string b = save("b.npy", [](const ref::Coordinates& at, int /*part*/) {
    return at[ref::kRow] % 8 == 0 ? 1024.0 : 1 + static_cast<f64>(at[ref::kColumn]) / 1024;
  });
  for (const std::string target : {"gfx90a", "gfx942"}) {
    expect(
        run_exactly(fmt::format(
            "--target {} --type f16 --out-type f32 -m 32 -n 32 -k 32 --load a={} --load b={}", target, a, b)),
        0);
  }
}

TEST_CASE("exact numerics exit 3 where no model is published, and change nothing without matrix cores") {
  expect(run_exactly("--target gfx1250 --type f16 -m 16 -n 16 -k 32"), 3,
         {"gfx1250", "no model", "published"});
  expect(run_exactly("--target gfx906 --type f16 -m 16 -n 16 -k 32"), 0);
}

}  // namespace
}  // namespace gfxsim::test
