#include "tests/timing/generated_loops.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "sim/timing/device.h"
#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

struct Dialect {
  const char* device;
  int generation;
  const char* matrix;  // a vector instruction stands in where there is none
};

constexpr auto kDialects = std::to_array<Dialect>({
    {"mi50", 9, "v_fma_f64 v[32:33], v[8:9], v[10:11], v[32:33]"},
    {"mi100", 9, "v_mfma_f32_16x16x16f16 a[0:3], v[8:9], v[10:11], a[0:3]"},
    {"mi250x", 9, "v_mfma_f32_32x32x8f16 v[32:47], v[8:9], v[10:11], v[32:47]"},
    {"mi300x", 9, "v_mfma_f32_16x16x16_f16 v[32:35], v[8:9], v[10:11], v[32:35]"},
    {"mi355x", 9, "v_mfma_f32_32x32x16_f16 v[32:47], v[8:11], v[12:15], v[32:47]"},
    {"rx6900xt", 10, "v_dot2_f32_f16 v32, v8, v9, v32"},
    {"rx7900xtx", 11, "v_wmma_f32_16x16x16_f16 v[32:39], v[8:15], v[8:15], v[32:39]"},
    {"rx9070xt", 12, "v_wmma_f32_16x16x16_f16 v[32:39], v[8:11], v[12:15], v[32:39]"},
    {"mi455x", 12, "v_wmma_f32_16x16x32_f16 v[32:39], v[8:15], v[8:15], v[32:39]"},
});

struct Code {
  std::string text;
  double instructions = 0;  // that a wave runs, roughly

  Code& operator+=(const Code& more) {
    text += more.text;
    instructions += more.instructions;
    return *this;
  }
};

/// s[4:5] points to the buffer, s6 is the workgroup's number and s7 the wave's. s10 and s11 count down the
/// outer and the inner loop. v1 is an offset into the buffer, and v2 one into the LDS.
class LoopGenerator {
 public:
  explicit LoopGenerator(unsigned seed) : random_(seed), dialect_(kDialects[seed % kDialects.size()]) {}

  GeneratedKernel write(const Folder& folder) {
    const timing::Device device = timing::load_device(dialect_.device);
    const int vgprs = waves_ > 4 ? 64 : one_of({64, 96, 128, 216});
    const int lds = one_of({4096, 8192, 8192, 16384, 16384, 32768, 65536});
    // The occupancy is only roughly this, so some grids end in a part of a round.
    const int resident = std::max(std::min({static_cast<int>(device.lds_kib) * 1024 / lds,
                                            static_cast<int>(device.waves_per_simd) * 4 / waves_,
                                            static_cast<int>(device.vgprs_per_simd) / vgprs * 4 / waves_}),
                                  1);
    const int grid = std::max(
        static_cast<int>(one_of({0.0, 0.4, 1.0, 1.0, 1.6, 3.0, 3.0, 20.5}) * resident * device.processors()),
        1);
    // Long enough to be extrapolated, and short enough to be replayed whole.
    const double length = std::min(spread(50'000, 300'000), spread(2e6, 5e6) / (resident * waves_));

    Code code = prologue();
    const int loops = one_of({1, 1, 1, 2, 3});
    for (int index = 0; index < loops; ++index) {
      code += outer_loop(length / loops);
      if (chance(0.5)) code += straight_code();
    }
    folder.write("loops.s", fmt::format(R"(.text
.globl loops
.p2align 8
.type loops,@function
loops:
{}s_endpgm
.rodata
.p2align 6
.amdhsa_kernel loops
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_group_segment_fixed_size {}
.amdhsa_next_free_vgpr {}
.amdhsa_next_free_sgpr 32
.amdhsa_float_denorm_mode_32 3
{}
.end_amdhsa_kernel
)",
                                        code.text, lds, vgprs, descriptor()));
    return {folder.write("loops.yaml",
                         fmt::format("code: loops.s\ngrid: [{}]\nblock: [{}]\nargs: [data]\n"
                                     "buffers: {{data: {{type: u32, shape: [1 << 27], fill: zero}}}}\n",
                                     grid, waves_ * lanes_)),
            dialect_.device};
  }

 private:
  // The standard's distributions differ between libraries.
  double uniform() { return static_cast<double>(random_()) * 0x1p-32; }
  bool chance(double share) { return uniform() < share; }
  /// Each order of magnitude is as likely as another.
  double spread(double least, double most) { return least * std::pow(most / least, uniform()); }
  int count(int least, int most) { return static_cast<int>(spread(least, most + 1)); }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  bool is(std::string_view device) const { return device == dialect_.device; }
  std::string label() { return fmt::format(".L{}", ++labels_); }

  std::string descriptor() const {
    if (dialect_.generation == 9) return is("mi50") || is("mi100") ? "" : ".amdhsa_accum_offset 64";
    return fmt::format(".amdhsa_wavefront_size32 {:d}", lanes_ == 32);
  }

  static Code lines(const std::string& text, int times = 1) {
    return {repeat(times, text), static_cast<double>(times * (std::ranges::count(text, '\n') + 1))};
  }

  std::string wait_for_loads(int left) const {
    return dialect_.generation == 12 ? fmt::format("s_wait_loadcnt {}", left)
                                     : fmt::format("s_waitcnt vmcnt({})", left);
  }
  std::string wait_for(const char* counter) const {
    return dialect_.generation == 12 ? fmt::format("s_wait_{} 0", counter) : "s_waitcnt lgkmcnt(0)";
  }
  std::string barrier() const {
    return dialect_.generation == 12 ? "s_barrier_signal -1\ns_barrier_wait -1" : "s_barrier";
  }
  /// The offset stays within the buffer.
  std::string step(int bytes) const {
    return fmt::format("{} v1, {}, v1\nv_and_b32 v1, 0xffffff0, v1",
                       dialect_.generation == 9 ? "v_add_u32" : "v_add_nc_u32", bytes);
  }

  Code prologue() {
    const int workgroups_apart = one_of({0, 1 << 12, 1 << 20});
    const int lanes_apart = one_of({4, 4, 6});
    return lines(
        fmt::format("s_mov_b32 s6, {}\ns_load_dwordx2 s[4:5], s[0:1], 0\nv_readfirstlane_b32 s7, v0\n"
                    "s_lshr_b32 s7, s7, {}\ns_mul_i32 s8, s6, {}\nv_lshl_add_u32 v1, v0, {}, s8\n{}\n"
                    "v_and_b32 v2, 63, v0\nv_lshlrev_b32 v2, {}, v2\n{}",
                    dialect_.generation == 12 ? "ttmp9" : "s2", lanes_ == 32 ? 5 : 6, workgroups_apart,
                    lanes_apart, step(0), one_of({4, 4, 5}), wait_for("kmcnt")));
  }

  Code arithmetic() {
    switch (random_() % 8) {
      case 0:
        return lines("v_fma_f32 v4, v4, v8, v9", count(1, 32));
      case 1:
        return lines("v_rcp_f32 v5, v8", count(1, 8));
      case 2:
        return lines("s_add_u32 s9, s9, 1", count(1, 32));
      case 3:
      case 4:
        // The registers of these WMMAs are those of 32 lanes.
        return lines(
            dialect_.generation > 10 && lanes_ == 64 ? "v_dot2_f32_f16 v32, v8, v9, v32" : dialect_.matrix,
            count(1, 32));
      default:
        return lines(dialect_.generation >= 11 && lanes_ == 32 && chance(0.5)
                         ? "v_dual_fmac_f32 v4, v8, v13 :: v_dual_fmac_f32 v5, v9, v14\n"
                           "v_dual_fmac_f32 v6, v8, v13 :: v_dual_fmac_f32 v7, v9, v14"
                         : "v_fma_f32 v4, v8, v9, v10\nv_fma_f32 v5, v8, v9, v10",
                     count(1, 64));
    }
  }

  Code access() {
    const int choice = static_cast<int>(random_() % 12);
    Code code;
    if (choice < 4) {
      code = lines(one_of({"ds_read_b128 v[16:19], v2", "ds_read_b32 v16, v2", "ds_write_b64 v2, v[8:9]"}),
                   count(1, 8));
      if (chance(0.7)) code += lines(wait_for("dscnt"));
    } else if (choice < 9) {
      const char* load =
          one_of({"global_load_dword v20, v1, s[4:5]\n", "global_load_dwordx4 v[20:23], v1, s[4:5]\n"});
      const int stride = one_of({0, 64, 1 << 14});
      code = lines(load + step(stride), count(1, 4));
      if (chance(0.7)) code += lines(wait_for_loads(one_of({0, 0, 1, 4})));
    } else if (choice < 11) {
      code =
          lines(one_of({"global_store_dword v1, v8, s[4:5]\n", "global_store_dwordx4 v1, v[8:11], s[4:5]\n",
                        "global_atomic_add v1, v8, s[4:5]\n"}) +
                step(1 << 14));
    } else {
      code = lines("s_load_dword s12, s[4:5], 0\n" + wait_for("kmcnt"));
    }
    return code;
  }

  /// It is run one time in `period`, as the bits of `value` go round.
  Code one_time_in(int period, const char* value, const Code& code) {
    const std::string end = label();
    return {fmt::format("s_and_b32 s8, {}, {}\ns_cbranch_scc1 {}\n{}{}:\n", value, period - 1, end, code.text,
                        end),
            2 + code.instructions / period};
  }

  Code piece(const char* counter) {
    Code code = chance(access_share_) ? access() : arithmetic();
    if (chance(0.1)) code.text = "s_setprio 1\n" + code.text + "s_setprio 0\n";
    if (chance(0.02)) code += lines("s_sleep 2");
    if (chance(0.12)) return one_time_in(one_of({2, 4, 16, 64}), counter, code);
    // Some waves have work of their own, and drift away from the others.
    if (chance(0.08)) return one_time_in(one_of({2, 4}), "s7", code);
    return code;
  }

  Code body(const char* counter, bool with_barriers) {
    Code code;
    for (int pieces = count(2, 10); pieces != 0; --pieces) {
      code += piece(counter);
      if (with_barriers && chance(0.15)) code += lines(barrier());
    }
    if (with_barriers) code += lines(barrier());
    return code;
  }

  /// `extra` is a register whose two lowest bits each add a part of the trips.
  Code loop(const char* counter, int trips, const char* extra, const Code& body) {
    const std::string start = label();
    const int more = extra == nullptr ? 0 : trips / one_of({2, 8, 32});
    return {fmt::format("s_and_b32 {0}, {1}, 3\ns_mul_i32 {0}, {0}, {2}\ns_add_u32 {0}, {0}, {3}\n{4}:\n{5}"
                        "s_sub_u32 {0}, {0}, 1\ns_cmp_lg_u32 {0}, 0\ns_cbranch_scc1 {4}\n",
                        counter, extra == nullptr ? "0" : extra, more, trips - more, start, body.text),
            trips * (body.instructions + 3)};
  }

  Code outer_loop(double length) {
    const bool with_barriers = chance(0.55);
    Code code = body("s10", with_barriers);
    if (chance(0.25)) {
      const bool inner_barriers = with_barriers && chance(0.5);
      const Code inner = body("s11", inner_barriers);
      const int trips = std::min(count(2, 300), static_cast<int>(length / inner.instructions / 2) + 1);
      code += loop("s11", trips, !inner_barriers && chance(0.2) ? "s7" : nullptr, inner);
    }
    const int trips = chance(0.1) ? count(1, 40) : static_cast<int>(length / (code.instructions + 3)) + 1;
    const char* extra = chance(0.2) ? "s7" : chance(0.15) ? "s6" : nullptr;
    return loop("s10", std::min(trips, static_cast<int>(length / code.instructions) + 1), extra, code);
  }

  /// Like an epilogue, whose few instructions may take long.
  Code straight_code() {
    const Code code = access();
    const int times = count(1, 128);
    return {repeat(times, code.text), times * code.instructions};
  }

  std::mt19937 random_;
  const Dialect& dialect_;
  int lanes_ = dialect_.generation == 9 || (!is("mi455x") && chance(0.25)) ? 64 : 32;
  int waves_ = one_of({1, 2, 3, 4, 4, 4, 8, 8, 16});
  double access_share_ = one_of({0.1, 0.3, 0.5});
  int labels_ = 0;
};

}  // namespace

GeneratedKernel generate_loops(unsigned seed, const Folder& folder) {
  return LoopGenerator(seed).write(folder);
}

}  // namespace gfxsim::test
