// Undefined values on their way through global memory, copies and launches.
#include "sim/check/undefined_memory.h"

#include "sim/runtime/device.h"
#include "tests/check/checked_kernel.h"

namespace gfxsim::test {
namespace {

constexpr const char* kMemoryKernels = R"(
#define KERNEL(name, body) extern "C" __global__ void name(float* to, float* from) { const int i = threadIdx.x; body; }
KERNEL(set, to[i] = i)
KERNEL(copy, to[i] = from[i])
KERNEL(twice, to[i] = 2 * from[i])
KERNEL(first_half, to[i] = i < 32 ? from[i] : 0)
KERNEL(add, atomicAdd(&to[i / 2], 1.0F))
KERNEL(largest, atomicMax(reinterpret_cast<int*>(to), i))
KERNEL(exchange, atomicExch(reinterpret_cast<int*>(to) + i, 1))
KERNEL(gather, to[i] = to[64 + (reinterpret_cast<int*>(from)[i] & 1)])
)";

/// A device whose buffers start as garbage.
class FreshMemory {
 public:
  Allocation& allocate(const std::string& name, u64 size = 256) {
    Allocation& buffer = device_.memory().allocate(name, size);
    std::ranges::fill(buffer.bytes(), std::byte{0xff});
    undefined.add(buffer.region(), false);
    return buffer;
  }

  /// The rules of its errors.
  std::string launch(const std::string& name, const Allocation& to, const Allocation& from,
                     bool is_checked = true) {
    static const Folder folder;
    static const auto kernels =
        load_kernels(folder.write("memory.hip", kMemoryKernels), parse_modelled_target("gfx942"));
    const LoadedKernel kernel = choose_kernel(kernels, name);
    const auto arguments = std::bit_cast<std::array<std::byte, 16>>(std::array{to.address(), from.address()});
    const CheckOptions options;
    const runtime::LaunchResult result =
        device_.run({std::make_shared<runtime::Module>(device_.memory(), kernel.object)->function(kernel),
                     {.block = {64, 1, 1}, .arguments = {arguments.begin(), arguments.end()}},
                     {.check = is_checked ? &options : nullptr, .undefined_memory = &undefined}});
    std::string errors;
    for (const Finding& finding : judge(result.findings, options, false))
      errors += finding.is_error() ? finding.rule : "";
    return errors;
  }

  /// The rule that the host breaks by copying the bytes.
  std::string download(const Allocation& buffer, u64 bytes = 256) {
    return undefined.read_by_host(buffer.address(), buffer.bytes().first(bytes)).value_or(Finding{}).rule;
  }

  check::UndefinedMemory undefined;

 private:
  runtime::Device device_;
};

TEST_CASE(
    "what is computed from unwritten memory is a fault where the host copies it, and a mere copy is not") {
  FreshMemory memory;
  const Allocation& a = memory.allocate("a");
  const Allocation& b = memory.allocate("b");
  const Allocation& c = memory.allocate("c");
  CHECK(memory.launch("copy", b, a) == "");
  CHECK(memory.download(b) == "unwritten-bytes-copied");
  CHECK(memory.launch("twice", c, b) == "");
  CHECK(memory.download(c) == "unwritten-value-used");
  CHECK(memory.launch("copy", b, c) == "");
  memory.undefined.copy(a.address(), b.address(), 256);
  const std::optional<Finding> finding = memory.undefined.read_by_host(a.address(), a.bytes());
  REQUIRE(finding);
  CHECK(finding->kernel == "twice");
  CHECK(finding->message.starts_with("byte 0 of b is read before anything has written it"));

  CHECK(memory.launch("set", a, a) == "");
  CHECK(memory.launch("twice", c, a) == "");
  CHECK(memory.download(c) == "");
  CHECK(reinterpret_cast<const float*>(c.bytes().data())[5] == 10);
}

TEST_CASE("only the unwritten bytes that a kernel uses count") {
  FreshMemory memory;
  const Allocation& half = memory.allocate("half");
  const Allocation& out = memory.allocate("out", 512);
  memory.undefined.write(half.address(), 128);
  CHECK(memory.launch("first_half", out, half) == "");
  CHECK(memory.download(out) == "");
  CHECK(memory.launch("twice", out, half) == "");
  CHECK(memory.download(out, 128) == "");
  CHECK(memory.download(out, 132) == "unwritten-value-used");
  CHECK(memory.launch("gather", out, half) == "unwritten-value-used");
}

TEST_CASE("an atomic keeps memory undefined, unless it replaces the value") {
  for (const std::string name : {"add", "largest", "exchange"}) {
    INFO(name);
    FreshMemory memory;
    const Allocation& sums = memory.allocate("sums");
    CHECK(memory.launch(name, sums, sums) == "");
    CHECK(memory.download(sums, 4) == (name == "exchange" ? "" : "unwritten-value-used"));
  }
}

TEST_CASE("what an unchecked launch or the host's own pointer wrote counts as written") {
  FreshMemory memory;
  const Allocation& a = memory.allocate("a");
  const Allocation& b = memory.allocate("b");
  const Allocation& c = memory.allocate("c");
  memory.launch("copy", a, a, false);
  CHECK(memory.download(a) == "");
  std::ranges::fill(b.bytes(), std::byte{1});
  CHECK(memory.launch("twice", c, b) == "");
  CHECK(memory.download(c) == "");
}

TEST_CASE("an unwritten value is followed through a launch file's workspace") {
  CheckedKernel kernel{"gfx942",
                       "global_store_dword v1, v9, s[6:7]\nglobal_load_dword v2, v1, s[6:7]\ns_waitcnt "
                       "0\nglobal_store_dword v1, v2, s[4:5]"};
  kernel.out = "{type: i32, shape: [64], fill: zero, expect: -1}";
  expect_errors(kernel, "unwritten-value-used",
                {"byte 0 of flags is read", "v9 is read before it is written"});
}

TEST_CASE("an unwritten value does not vanish in a maximum, a comparison or a conversion") {
  const std::string select = "\ns_nop 1\nv_cndmask_b32 v2, 0, 1, vcc";
  const auto stored = [](const std::string& code) {
    return CheckedKernel{"gfx942", code + "\ns_waitcnt 0\nglobal_store_dword v1, v2, s[4:5]"};
  };
  for (const std::string& code : std::vector<std::string>{
           "v_max_f32 v2, 1.0, v9", "v_min_f32 v2, -1.0, v9", "v_max_i32 v2, v0, v9", "v_min_i32 v2, -5, v9",
           "v_mov_b32 v3, 0x3c003c00\nv_pk_max_f16 v2, v3, v9", "v_cvt_i32_f32 v2, v9",
           "v_mul_f32 v3, 2.0, v9\nv_max_f32 v2, 1.0, v3", "v_cmp_gt_i32 vcc, 5, v9" + select,
           "v_cmp_eq_u32 vcc, 42, v9" + select, "v_add_u32 v3, 9, v0\nv_cmp_eq_u32 vcc, v3, v9" + select,
           "v_add_u32 v9, 3, v9\nv_cmp_lt_i32 vcc, 50, v9" + select,
           "s_max_i32 s10, s20, 7\nv_mov_b32 v2, s10",
           "s_cmp_lt_i32 s20, 5\ns_cselect_b32 s10, 1, 2\nv_mov_b32 v2, s10",
           "ds_max_i32 v1, v0\nds_read_b32 v2, v1"})
    expect_errors(stored(code), "unwritten-value-used");
  for (const std::string& code : std::vector<std::string>{
           "v_and_b32 v9, 0xff, v9\nv_cmp_gt_u32 vcc, 0x100, v9" + select, "v_min_u32 v2, 0, v9",
           "v_cmp_eq_u32 vcc, v9, v9" + select, "v_max_f32 v3, 1.0, v9\nv_mov_b32 v2, 0",
           "v_lshl_or_b32 v3, v9, 16, v0\nv_max_u16 v2, 3, v3"})
    expect_errors(stored(code), "");
}

}  // namespace
}  // namespace gfxsim::test
