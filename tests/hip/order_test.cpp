// Streams, graphs and the memory that goes with them.
#include "tests/hip/programs.h"

namespace gfxsim::test {
namespace {

const std::string& streams() {
  static const std::string program = build(bare_clang("--offload-arch=gfx942"), "streams", link_with(7));
  return program;
}

TEST_CASE("kernels, streams and the host can wait for each other") {
  for (const char* part : {"waits", "default-streams", "copies"}) {
    CAPTURE(part);
    expect(exec("--target gfx942", {streams(), part}), 0);
    expect(exec("--check --target gfx942", {streams(), part}), 0);
  }
}

TEST_CASE("a hang is judged over the whole device") {
  expect(exec("--target gfx942", {streams(), "deadlock"}), 1, {"await: hang", "exited with 0"});
}

TEST_CASE("work that is pending at exit is still reported") {
  expect(exec("--target gfx942", {streams(), "late-fault"}), 1, {"at byte 16 of buffer 1"});
  expect(exec("--target gfx942", {streams(), "late-hang"}), 1, {"hipStreamWaitValue32: hang"});
}

TEST_CASE("a forked child runs its own work, and not its parent's") {
  expect(exec("--target gfx942", {streams(), "forks"}), 0, {"3 launches of 2 kernels"});
}

TEST_CASE("each GPU has its own streams, memory and variables") {
  expect(exec("--target gfx942 --gpus 2", {streams(), "two-gpus"}), 0);
  expect(exec("--target gfx942 --gpus 0", {streams(), "two-gpus"}), 2, {"--gpus: it must be from 1 to 64"});
}

TEST_CASE("many threads use many streams at once") {
  expect(exec("--target gfx942", {streams(), "stress"}), 0, {"1920 launches"});
  expect(exec("--check --target gfx942", {streams(), "stress"}), 0);
}

TEST_CASE("graphs, captures, pools and virtual memory work as in HIP") {
  const std::string program = build(bare_clang("--offload-arch=gfx942"), "graphs", link_with(7));
  for (const char* part : {"nodes", "captures", "pools", "mappings"}) {
    CAPTURE(part);
    expect(exec("--target gfx942", {program, part}), 0);
  }
  expect(exec("--target gfx942", {program, "read-only"}), 1, {"hipErrorIllegalAddress"});
}

}  // namespace
}  // namespace gfxsim::test
