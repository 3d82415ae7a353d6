// Code objects of each version, and the state that they ask for.
#include <fmt/format.h>

#include <cstdlib>

#include "sim/support/files.h"
#include "tests/support/run_clang.h"
#include "tests/support/sample_kernels.h"
#include "tests/support/targets.h"

namespace gfxsim::test {
namespace {

/// Every term comes from another part of the launch state: ids, hidden arguments, a relocated table of
/// pointers, scratch, dynamic LDS and the arguments themselves.
constexpr const char* kStateKernel = R"(
__device__ const int kSeven = 7, kNine = 9;
__device__ const int* table[2] = {&kSeven, &kNine};
extern "C" __global__ void state(int* out, int base, int step) {
  extern __shared__ int shared[];
  const int local = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  volatile int own[40];
  for (int i = 0; i < 40; ++i) own[i] = i * step;
  shared[local] = local;
  __syncthreads();
  out[group * 105 + local] = base + group * 1000 + shared[104 - local] + own[local % 40] + *table[local & 1];
}
)";

constexpr const char* kStateLaunch = R"yaml(code: state.co
grid: [2, 3, 2]
block: [7, 5, 3]
lds: 420
buffers:
  out: {type: i32, shape: [12, 105], expect: "50 + row * 1000 + 104 - col + col % 40 * 3 + (col & 1 ? 9 : 7)"}
args: [out, 50, 3]
)yaml";

Outcome build_and_run(const std::string& built_for, const std::vector<std::string>& flags,
                      const std::string& options = "") {
  const Folder folder;
  std::vector<std::string> words = {
      "-x",
      "hip",
      "-std=c++20",
      "-O2",
      "--offload-arch=" + built_for,
      "--cuda-device-only",
      "--no-gpu-bundle-output",
      "-nogpuinc",
      "-nogpulib",
      "-I",
      (source_folder() / "kernels/include").string(),
      "-DGFXSIM_WAVE_SIZE=64",  // the header wants it, and this kernel never asks
      "-include",
      "hip/hip_runtime.h",
      folder.write("state.hip", kStateKernel),
      "-o",
      folder / "state.co"};
  words.insert(words.end(), flags.begin(), flags.end());
  run_clang(words);
  return gfxsim({"run", folder.write("state.yaml", kStateLaunch)}, options);
}

TEST_CASE("every target gives a kernel the state that it asks for") {
  for (const std::string& target : every_target()) {
    INFO(target);
    expect(build_and_run(target, {}), 0, {"1260 elements"});
  }
}

TEST_CASE("code objects of versions 4 to 6, wave64, and preloaded arguments") {
  for (const char* target : {"gfx942", "gfx1100"}) {
    for (const int version : {4, 5})
      expect(build_and_run(target, {fmt::format("-mcode-object-version={}", version)}), 0);
  }
  for (const char* target : {"gfx1030", "gfx1100", "gfx1201"})
    expect(build_and_run(target, {"-mwavefrontsize64"}), 0);
  for (const char* target : {"gfx90a", "gfx942", "gfx1250"})
    expect(build_and_run(target, {"-mllvm", "-amdgpu-kernarg-preload-count=8"}), 0);
}

TEST_CASE("generic targets and suffixes load where they are compatible") {
  for (const auto& [generic, device] : {std::pair("gfx9-generic", "gfx906"),
                                        {"gfx9-4-generic", "gfx950"},
                                        {"gfx9-generic", "gfx90c"},
                                        {"gfx10-1-generic", "gfx1012"},
                                        {"gfx10-3-generic", "gfx1030"},
                                        {"gfx11-generic", "gfx1151"},
                                        {"gfx11-generic", "gfx1100"},
                                        {"gfx12-generic", "gfx1201"}}) {
    expect(build_and_run(generic, {}, std::string("--target ") + device), 0);
  }
  expect(build_and_run("gfx11-generic", {}), 2, {"gfx11-generic", "--target", "gfx1100"});
  expect(build_and_run("gfx11-generic", {}, "--target gfx1201"), 2, {"conflicts"});
  expect(build_and_run("gfx803", {}), 2, {"gfx803", "not modelled"});
  expect(build_and_run("gfx90a:sramecc+:xnack-", {}, "--target gfx90a"), 0);
  expect(build_and_run("gfx90a", {}, "--target gfx90a:xnack+"), 0);
  expect(build_and_run("gfx90a:xnack-", {}, "--target gfx90a:xnack+"), 2, {"gfx90a:xnack-", "conflicts"});
}

TEST_CASE("the cache is keyed by content, included files too") {
  const Folder folder;
  const char* before = std::getenv("GFXSIM_CACHE");
  const std::optional<std::string> saved =
      before == nullptr ? std::nullopt : std::optional<std::string>(before);
  setenv("GFXSIM_CACHE", (folder / "cache").c_str(), 1);
  folder.write("gemm.hip", std::string("#include \"result.h\"\n") + kNaiveGemm);
  const std::string launch = folder.write("gemm.yaml", kNaiveLaunch);
  const auto run_with = [&](const std::string& result) {
    folder.write("result.h", "#define RESULT " + result + "\n");
    return gfxsim({"run", launch}, "--target gfx942 -m 8 -n 8 -k 8");
  };
  expect(run_with("sum"), 0);
  expect(run_with("-sum"), 1);
  expect(run_with("sum"), 0);
  CHECK(std::distance(fs::directory_iterator(folder / "cache"), {}) == 2);
  if (saved) {
    setenv("GFXSIM_CACHE", saved->c_str(), 1);
  } else {
    unsetenv("GFXSIM_CACHE");
  }
}

TEST_CASE("a HIP source with its own definitions compiles as it is") {
  const std::string source = R"(
#define __global__ __attribute__((global))
typedef float float4 __attribute__((ext_vector_type(4)));
#define threadIdx __builtin_amdgcn_workitem_id_x()
extern "C" __global__ void k(float4* out) { out[threadIdx] = T; })";
  const std::string launch =
      "code: k.hip\nparams: {T: 3}\ngrid: [1]\nblock: [16]\nbuffers: {out: {type: f32, shape: [64], expect: "
      "3}}\nargs: [out]\n";
  expect(run_files("k.hip", source, launch, "--target gfx942"), 0);
}

TEST_CASE("a tool's own part of the metadata may have keys that are not strings") {
  const std::string metadata = R"(.amdgpu_metadata
custom.config: {AssertSizeMultiple: {3: 32, -1: 0, true: 1, 0.5: 2}}
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: k, .symbol: k.kd, .kernarg_segment_size: 4, .kernarg_segment_align: 4, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 16, .vgpr_count: 16,
     .max_flat_workgroup_size: 64, .args: [{.offset: 0, .size: 4, .value_kind: by_value}]}
.end_amdgpu_metadata
)";
  expect(run_files("k.s", assembly_kernel("") + metadata, "code: k.s\ngrid: [1]\nblock: [64]\nargs: [1]\n",
                   "--target gfx942"),
         0);
}

TEST_CASE("OpenCL and LLVM IR sources compile") {
  const std::string launch =
      "grid: [1]\nblock: [64]\nbuffers: {out: {type: i32, shape: [64], expect: i}}\nargs: [out]\n";
  expect(run_files("k.cl", "kernel void k(global int* out) { out[get_global_id(0)] = get_local_id(0); }",
                   "code: k.cl\n" + launch, "--target gfx1100"),
         0);
  const std::string ir = R"(target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %id, ptr addrspace(1) %at
  ret void
})";
  expect(run_files("k.ll", ir, "code: k.ll\n" + launch, "--target gfx942"), 0);
}

}  // namespace
}  // namespace gfxsim::test
