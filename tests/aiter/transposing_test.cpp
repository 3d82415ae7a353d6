// Transposing loads. A matrix lies with m contiguous, each lane points at one run of it, and afterwards
// lane l must hold consecutive k of row l % 16, as the matrix instructions want.
#include "tests/aiter/memory_bench.h"

namespace gfxsim::test {
namespace {

constexpr u32 kBytesPerK = 48;
constexpr u32 kResult = 4;

struct Run {
  u32 k;
  u32 first_row;
};

struct Form {
  const char* target;
  u32 lanes;
  std::string code;  // loads from the offsets in v0
  u32 bits;
  u32 elements;  // in each lane of the result
  Run (*run_of)(u32 lane);
  u32 (*k_of)(u32 lane, u32 element);
};

u32 read_bits(std::span<const std::byte> bytes, u32 first, u32 width) {
  u32 value = 0;
  for (u32 index = 0; index < width; ++index)
    value |= (std::to_integer<u32>(bytes[(first + index) / 8]) >> (first + index) % 8 & 1) << index;
  return value;
}

void check_form(const Form& form) {
  INFO(form.code << " on " << std::string(form.target) << ", " << form.lanes << " lanes");
  MemoryBench bench(form.target, form.lanes);
  bench.wave.set_pair(0, BareWave::kMemoryAddress);
  bench.set_lanes(0, [&](u32 lane) {
    const Run run = form.run_of(lane);
    return run.k * kBytesPerK + run.first_row * form.bits / 8;
  });
  bench.run(form.code);
  const auto& source = form.code.starts_with("ds_") ? bench.expected_lds : bench.expected_memory;
  u32 wrong = 0;
  for (u32 lane = 0; lane < form.lanes; ++lane) {
    std::array<u32, 4> words{};
    for (u32 word = 0; word < words.size(); ++word) words[word] = bench.wave.reg(kResult + word)[lane];
    for (u32 element = 0; element < form.elements; ++element) {
      const u32 place = form.k_of(lane, element) * kBytesPerK * 8 + lane % 16 * form.bits;
      const u32 found = read_bits(std::as_bytes(std::span(words)), element * form.bits, form.bits);
      wrong += found == read_bits(source, place, form.bits) ? 0 : 1;
    }
  }
  CHECK(wrong == 0);
  bench.check();
}

template <u32 Elements>
u32 consecutive(u32 lane, u32 element) {
  return lane / 16 * Elements + element;
}

// Which run each lane reads, from the figure in section 10.9.2 of the CDNA 5 ISA guide.
Run wmma_16(u32 lane) { return {lane % 8 + lane / 16 * 8, lane / 8 % 2 * 8}; }
Run wmma_8(u32 lane) { return {lane % 4 + lane / 8 * 4, lane / 4 % 2 * 8}; }
Run wmma_6(u32 lane) { return {lane % 4 + lane / 4 % 2 * 8 + lane / 8 % 2 * 4 + lane / 16 * 16, 0}; }
Run wmma_4(u32 lane) { return {lane % 8 + lane / 8 % 2 * 16 + lane / 16 * 8, 0}; }

/// The guide does not show where six-bit elements go. This is where AMD's rocjitsu emulator puts them.
u32 runs_of_eight(u32 lane, u32 element) { return element % 8 + lane / 16 * 8 + element / 8 * 16; }

/// The reading lanes are 0 to 31; the others get an address far outside memory.
template <Run (*Low)(u32)>
Run low_half(u32 lane) {
  return lane < 32 ? Low(lane) : Run{1 << 20, 0};
}
u32 wave64_k(u32 lane, u32 element) { return lane / 16 % 2 * 8 + lane / 32 * 4 + element; }

template <u32 Elements>
Run cdna(u32 lane) {
  return {lane * Elements / 16, lane * Elements % 16};
}

TEST_CASE("gfx1250 transposes from LDS and from global memory") {
  for (const auto& [space, address] : {std::pair("ds", ", v0"), {"global", ", v0, s[0:1]"}}) {
    const auto code = [&](const char* rest) { return std::string(space) + rest + address; };
    check_form({"gfx1250", 32, code("_load_tr16_b128 v[4:7]"), 16, 8, wmma_16, consecutive<8>});
    check_form({"gfx1250", 32, code("_load_tr8_b64 v[4:5]"), 8, 8, wmma_8, consecutive<8>});
    check_form({"gfx1250", 32, code("_load_tr6_b96 v[4:6]"), 6, 16, wmma_6, runs_of_eight});
    check_form({"gfx1250", 32, code("_load_tr4_b64 v[4:5]"), 4, 16, wmma_4, consecutive<16>});
  }
}

TEST_CASE("gfx1201 transposes from global memory, and in wave64 reads with half the lanes") {
  check_form({"gfx1201", 32, "global_load_tr_b128 v[4:7], v0, s[0:1]", 16, 8, wmma_16, consecutive<8>});
  check_form({"gfx1201", 32, "global_load_tr_b64 v[4:5], v0, s[0:1]", 8, 8, wmma_8, consecutive<8>});
  check_form({"gfx1201", 64, "global_load_tr_b128 v[4:5], v0, s[0:1]", 16, 4, low_half<wmma_16>, wave64_k});
  check_form({"gfx1201", 64, "global_load_tr_b64 v4, v0, s[0:1]", 8, 4, low_half<wmma_8>, wave64_k});
}

TEST_CASE("gfx950 transposes from LDS within each 16 lanes") {
  check_form({"gfx950", 64, "ds_read_b64_tr_b16 v[4:5], v0", 16, 4, cdna<4>, consecutive<4>});
  check_form({"gfx950", 64, "ds_read_b64_tr_b8 v[4:5], v0", 8, 8, cdna<8>, consecutive<8>});
  check_form({"gfx950", 64, "ds_read_b96_tr_b6 v[4:6], v0", 6, 16, cdna<16>, consecutive<16>});
  check_form({"gfx950", 64, "ds_read_b64_tr_b4 v[4:5], v0", 4, 16, cdna<16>, consecutive<16>});
}

TEST_CASE("a transposing load ignores EXEC unless it is zero, and may overwrite its address") {
  const auto code = assemble("gfx1250", 32, "ds_load_tr16_b128 v[4:7], v0\nds_load_tr16_b128 v[0:3], v0");
  MemoryBench bench("gfx1250", 32);
  const auto offset = [](u32 lane) { return lane * 16; };
  bench.set_lanes(0, offset);
  bench.run(std::span(code).first(1));
  bench.wave.set_pair(isa::slot::kExec, 0);
  bench.run(std::span(code).last(1));
  for (u32 lane = 0; lane < 32; ++lane) CHECK(bench.wave.reg(0)[lane] == offset(lane));
  bench.wave.set_pair(isa::slot::kExec, 0x10);
  bench.run(std::span(code).last(1));
  for (u32 word = 0; word < 4; ++word)
    CHECK(std::ranges::equal(bench.wave.reg(word), bench.wave.reg(4 + word)));
}

}  // namespace
}  // namespace gfxsim::test
