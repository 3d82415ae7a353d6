// Offload bundles as clang's own tools make them.
#include "sim/code/compiler.h"
#include "tests/support/run_clang.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct Bundles {
  Folder folder;

  /// One kernel, for two targets, which stores its wave size plus `number`.
  std::string make(const std::string& kernel, int number, const std::string& compression) const {
    const std::string source =
        folder.write("kernel.hip", "extern \"C\" __attribute__((global)) void " + kernel +
                                       "(int* out) { *out = __builtin_amdgcn_wavefrontsize() + " +
                                       std::to_string(number) + "; }");
    run_clang({"-x", "hip", "-O1", "--offload-arch=gfx90a", "--offload-arch=gfx1100", "--cuda-device-only",
               "-nogpuinc", "-nogpulib", compression, source, "-o", folder / "made"});
    return read_file(folder / "made");
  }

  /// In a host object, each on its own page as a linker leaves them.
  std::string embed(const std::vector<std::string>& bundles, const std::string& section) const {
    std::string text = ".section " + section + ",\"a\"\n";
    for (std::size_t index = 0; index < bundles.size(); ++index)
      text += ".p2align 12\n.incbin \"" + folder.write(std::to_string(index), bundles[index]) + "\"\n";
    run_clang({"-c", folder.write("host.s", text), "-o", folder / "host.o"});
    return read_file(folder / "host.o");
  }

  Outcome run(const std::string& bytes, const std::string& words, int expected = 0) const {
    folder.write("code", bytes);
    return gfxsim({"run", folder.write("launch.yaml",
                                       "code: code\ngrid: [1]\nblock: [1]\nargs: [out]\n"
                                       "buffers: {out: {type: i32, shape: [1], expect: " +
                                           std::to_string(expected) + "}}")},
                  words);
  }
};

TEST_CASE_FIXTURE(Bundles, "a bundle gives the code of the chosen target") {
  for (const auto& [compression, magic] :
       {std::pair("--no-offload-compress", "__CLANG"), {"--offload-compress", "CCOB"}}) {
    CAPTURE(compression);
    const std::string bundle = make("first", 1, compression);
    REQUIRE(bundle.starts_with(magic));
    expect(run(bundle, "--target gfx90a", 65), 0);
    expect(run(bundle, "--target gfx1100", 33), 0);
    expect(run(bundle, "--target gfx942"), 2, {"gfx90a", "gfx1100"});
    expect(run(bundle, ""), 2, {"--target"});
    for (const std::size_t size : {std::size_t{30}, bundle.size() / 2, bundle.size() - 1})
      expect(run(bundle.substr(0, size), "--target gfx90a"), 2, {"truncated"});
  }
}

TEST_CASE_FIXTURE(Bundles, "a damaged compressed bundle is an error") {
  const std::string bundle = make("first", 1, "--offload-compress");
  expect(run(std::string(bundle).replace(4, 1, "\x09"), "--target gfx90a"), 2, {"unknown way"});
  expect(run(std::string(bundle).replace(24, 24, 24, 'x'), "--target gfx90a"), 2, {"does not unpack"});
}

TEST_CASE_FIXTURE(Bundles, "a host file gives the kernels of all its bundles") {
  const std::vector bundles = {make("first", 1, "--offload-compress"),
                               make("second", 2, "--no-offload-compress")};
  const std::string host = embed(bundles, ".hip_fatbin");
  expect(run(host, "--target gfx90a --kernel first", 65), 0);
  expect(run(host, "--target gfx1100 --kernel second", 34), 0);
  expect(run(host, "--target gfx90a"), 2, {"first", "second"});
  expect(run(embed(bundles, ".other"), "--target gfx90a"), 2, {"no HIP code"});
}

}  // namespace
}  // namespace gfxsim::test
