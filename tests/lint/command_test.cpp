// The files that `lint` takes, its options and its exit codes.
#include "sim/support/files.h"
#include "tests/lint/support.h"

namespace gfxsim::test {
namespace {

std::string two_kernels() {
  return ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n" + kernel_text("right", "s_nop 0", "gfx942") +
         kernel_text("hasty", "ds_read_b32 v1, v0; v_mov_b32 v2, v1", "gfx942");
}

TEST_CASE("a folder's kernels are all linted, and its other files are passed over") {
  const Folder folder;
  const std::string file = folder.write("deep/two.s", two_kernels());
  folder.write("notes.txt", "no code");
  fs::copy_file("/bin/sh", folder / "program");
  const Outcome all = gfxsim({"lint", folder / ""});
  expect(all, 1, {"1 error (wait) in 2 kernels"});
  CHECK(all.at("/findings/0/kernel") == "\"hasty\"");
  CHECK(all.at("/findings/0/file") == "\"" + file + "\"");
  CHECK(gfxsim({"lint", folder / ""}, "--threads 1").output == all.output);
  expect(gfxsim({"lint", file}, "--kernel rig"), 0, {"in 1 kernel"});
  expect(gfxsim({"lint", file}, "--kinds hazard"), 0);
  expect(gfxsim({"lint", file}, "--kernel absent"), 2, {"no kernel 'absent'"});
  expect(gfxsim({"lint", folder / ""}, "--target gfx1100"), 2, {"no kernel for gfx1100"});
  expect(gfxsim({"lint", folder / "program"}), 2, {"no HIP code"});
  expect(gfxsim({"lint"}), 2);
}

TEST_CASE("lint writes SARIF, and suppressions that it accepts") {
  const Folder folder;
  const std::string file = folder.write("two.s", two_kernels());
  expect(gfxsim({"lint", file, "--sarif", folder / "out.sarif", "--write-suppressions", folder / "known"}),
         1);
  CHECK(read_file(folder / "out.sarif").find("register-in-flight") != std::string::npos);
  expect(gfxsim({"lint", file, "--suppressions", folder / "known"}), 0, {"1 suppressed"});
}

TEST_CASE("an instruction that is not modelled is named") {
  const Folder folder;
  const std::string file = folder.write("k.s", kernel_text("k", "s_rfe_b64 s[0:1]", "gfx942"));
  expect(gfxsim({"lint", file}, "--target gfx942"), 3, {"s_rfe_b64 is not modelled"});
}

TEST_CASE("Triton's kernels have no error") {
  const auto shared = shared_data("triton");
  SKIP_UNLESS(shared, "../shared/data/triton");
  expect(gfxsim({"lint", shared->string()}), 0, {"no errors"});
}

}  // namespace
}  // namespace gfxsim::test
