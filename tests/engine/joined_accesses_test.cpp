// Steps that stand for several accesses to memory, against the plain ones, on random addresses and data.
#include <thread>

#include "tests/engine/optimized_run.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Floats of 16 or 32 bits, among which denormals, infinities and NaNs are common.
u32 any_float_bits(std::mt19937& random) {
  const u32 bits = random();
  return std::array{bits,
                    bits,
                    bits & 0x807f807f,
                    bits & 0x80ff83ff,
                    bits | 0x7f807c00,
                    (bits & 0x80008000) | 0x7f800000}[random() % 6];
}

void fill_memories(WavePair& waves, std::mt19937& random) {
  for (const std::span<std::byte> bytes : {std::span(waves.plain.memory), waves.plain.wave.lds}) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(u32)) {
      const u32 word = any_float_bits(random);
      std::memcpy(&bytes[at], &word, sizeof word);
    }
  }
  waves.quick.memory = waves.plain.memory;
  std::ranges::copy(waves.plain.wave.lds, waves.quick.wave.lds.begin());
}

/// Runs the lines on many states that `prepare` gives the plain wave. Returns how many of those faulted.
template <class Prepare>
u32 count_like_faults(const std::string& target, u32 lanes, const Lines& lines, u32 trials, Prepare prepare) {
  INFO(target << ": " << lines.front());
  std::mt19937 random(22);
  WavePair waves(target, lanes);
  const BlockPair blocks(waves, assemble_lines(target, lanes, lines));
  fill_memories(waves, random);
  u32 faults = 0;
  for (u32 trial = 0; trial < trials; ++trial) {
    INFO("trial " << trial);
    std::ranges::generate(registers(waves.plain).first(24 * lanes), [&] { return any_float_bits(random); });
    prepare(waves.plain.wave, random);
    waves.copy_registers();
    const std::string fault = blocks.plain.run();
    REQUIRE(blocks.quick.run() == fault);
    REQUIRE(waves.same_bits());
    faults += fault.empty() ? 0 : 1;
  }
  return faults;
}

/// At times puts a lane of v0 to v3 out of line, out of range, or where another is.
void disturb_addresses(isa::Wave& wave, std::mt19937& random) {
  if (random() % 2 == 0) return;
  const std::span<u32> row = wave.reg(random() % 4);
  u32& address = row[random() % wave.lanes];
  address =
      std::array<u32, 5>{address + 2, address ^ 4, address ^ 64, address | 0xffc0, row[0]}[random() % 5];
}

TEST_CASE("loads of a swizzled row of the LDS give what each would alone") {
  const auto prepare = [](isa::Wave& wave, std::mt19937& random) {
    for (u32 lane = 0; lane < wave.lanes; ++lane) {
      const u32 line = random() % 0x3f0 * 64 + (random() % 500 == 0 ? 0x400 : 0);
      for (u32 number = 0; number < 4; ++number) wave.reg(number)[lane] = line + random() % 4 * 8;
    }
    disturb_addresses(wave, random);
  };
  for (const u32 lanes : {32, 64}) {
    count_like_faults("gfx1100", lanes,
                      {"ds_load_2addr_b32 v[8:9], v0 offset1:8", "ds_load_2addr_b32 v[10:11], v1 offset1:8",
                       "v_add_nc_u32 v20, v8, v12", "ds_load_2addr_b32 v[14:15], v2 offset0:1 offset1:9",
                       "ds_load_b32 v16, v3 offset:4", "ds_store_b32 v2, v4",
                       "ds_load_b64 v[4:5], v0 offset:64", "ds_load_b64 v[6:7], v1 offset:64",
                       "ds_load_b64 v[12:13], v2 offset:96", "ds_load_b64 v[18:19], v3 offset:64",
                       "v_xor_b32 v1, 8, v1", "ds_load_b32 v0, v1", "ds_load_b32 v21, v0"},
                      40, prepare);
  }
}

TEST_CASE("wide loads whose lanes 16 apart share 64 bytes give what each lane would load alone") {
  count_like_faults(
      "gfx942", 64,
      {"ds_read_b128 v[8:11], v0", "ds_read_b128 v[12:15], v0 offset:4100", "ds_read_b128 v[0:3], v1"}, 60,
      [](isa::Wave& wave, std::mt19937& random) {
        for (const u32 number : {0, 1}) {
          const std::span<u32> row = wave.reg(number);
          const bool is_swizzled = random() % 2 == 0;
          for (u32 lane = 0; lane < wave.lanes; ++lane) {
            row[lane] = lane < 16     ? random() % 0xf080
                        : is_swizzled ? row[lane % 16] ^ (lane & 48)
                                      : row[lane % 16] + (lane & 48);
          }
        }
        disturb_addresses(wave, random);
      });
}

TEST_CASE("stores that fill swizzled lines of the LDS leave what each would alone") {
  for (const u32 words : {1, 2, 4}) {
    const auto prepare = [words](isa::Wave& wave, std::mt19937& random) {
      // Few lines make groups of lanes collide, and the last ones lie past the end.
      const u32 lines = random() % 4 == 0 ? 40 : 0x400;
      for (u32 lane = 0, start = 0; lane < wave.lanes; ++lane) {
        if (lane % 4 == 0) start = random() % lines * 64 + (random() % 16 * 4 & ~(4 * words - 1));
        for (u32 number = 0; number < 4; ++number)
          wave.reg(number)[lane] = start ^ lane % 4 * 16 ^ number * words % 4 * 4;
      }
      disturb_addresses(wave, random);
    };
    Lines lines;
    for (u32 index = 0; index < 8 / words; ++index) {
      lines.push_back(fmt::format("ds_store_b{} v{}, v[{}:{}] offset:{}", 32 * words, index % 4,
                                  8 + index * words, 7 + (index + 1) * words, index * words / 4 * 1024));
    }
    for (const u32 lanes : {32, 64}) count_like_faults("gfx1100", lanes, lines, 40, prepare);
  }
}

TEST_CASE("a transposing load gives the same bits and the same faults in one step") {
  const auto prepare = [](isa::Wave& wave, std::mt19937& random) {
    choose_offsets(wave.reg(0), random);
    for (u32& offset : wave.reg(0)) offset &= ~7U;
    std::ranges::copy(wave.reg(0), wave.reg(1).begin());
    disturb_addresses(wave, random);
  };
  CHECK(count_like_faults("gfx950", 64,
                          {"ds_read_b64 v[8:9], v0", "ds_read_b64_tr_b16 v[4:5], v0 offset:24",
                           "ds_read_b64_tr_b8 v[0:1], v1"},
                          120, prepare) > 0);
  count_like_faults("gfx1250", 32, {"ds_load_tr8_b64 v[4:5], v1 offset:8", "ds_load_tr16_b128 v[0:3], v0"},
                    60, prepare);
}

Lines adjacent_atomics(const std::string& form, u32 count) {
  Lines lines;
  for (u32 index = 0; index < count; ++index)
    lines.push_back(fmt::format(fmt::runtime(form), 8 + index) + fmt::format(" offset:{}", 4 * index));
  return lines;
}

/// v0 is an offset, v[2:3] and s[0:1] are addresses, and s[4:7] is a buffer.
void point_at_memory(isa::Wave& wave) {
  std::ranges::copy(wave.reg(0), wave.reg(2).begin());
  std::ranges::fill(wave.reg(3), high_word(BareWave::kMemoryAddress));
  for (const u32 first : {0, 4}) wave.set_pair(first, BareWave::kMemoryAddress);
  wave.set_pair(6, join_words(0xfff8, 0x20000));
}

TEST_CASE(
    "atomics by a whole wave leave what lane after lane would, and name the same instruction and lane") {
  const auto prepare = [](isa::Wave& wave, std::mt19937& random) {
    const u32 stride = std::array{0, 4, 8, 16, 16, 48}[random() % 6];
    const u32 run = std::array{1, 4, 64}[random() % 3];
    const std::span<u32> offsets = wave.reg(0);
    for (u32 lane = 0; lane < wave.lanes; ++lane)
      offsets[lane] = lane % run == 0 ? random() % 0x100 * 16 : offsets[lane - 1] + stride;
    if (random() % 3 == 0)
      offsets[random() % wave.lanes] = std::array{0xfff0, 0xfff8, 0xfffc, 0x10000, 6}[random() % 5];
    point_at_memory(wave);
  };
  for (const auto& [form, count] : {std::pair("global_atomic_add_f32 v[2:3], v{}, off", 7),
                                    {"global_atomic_pk_add_bf16 v0, v{}, s[0:1]", 4},
                                    {"flat_atomic_pk_add_f16 v[2:3], v{}", 2},
                                    {"global_atomic_smax v0, v{}, s[0:1]", 1}}) {
    const u32 faults = count_like_faults("gfx942", 64, adjacent_atomics(form, count), 60, prepare);
    CHECK((faults > 0 && faults < 30));
  }
  count_like_faults("gfx90a", 64, adjacent_atomics("buffer_atomic_add_f32 v{}, v0, s[4:7], 0 offen", 4), 60,
                    prepare);
  count_like_faults("gfx1100", 32, adjacent_atomics("global_atomic_add_f32 v0, v{}, s[0:1]", 5), 60, prepare);
}

TEST_CASE("joined atomics lose none of the updates that another thread makes word by word") {
  constexpr u32 kRounds = 3000;
  const auto code =
      assemble_lines("gfx942", 64, adjacent_atomics("global_atomic_add_f32 v[2:3], v{}, off", 4));
  WavePair waves("gfx942", 64);
  for (u32 lane = 0; lane < 64; ++lane) waves.plain.wave.reg(0)[lane] = lane % 16 * 16;
  point_at_memory(waves.plain.wave);
  for (u32 number = 8; number < 12; ++number)
    std::ranges::fill(waves.plain.wave.reg(number), std::bit_cast<u32>(1.0F));
  waves.copy_registers();
  waves.quick.wave.memory = waves.plain.wave.memory;
  const BlockPair blocks(waves, code);
  const auto repeat = [](const DecodedBlock* block) {
    for (u32 round = 0; round < kRounds; ++round) block->run();
  };
  std::thread other(repeat, &blocks.plain);
  repeat(&blocks.quick);
  other.join();
  std::array<f32, 64> sums{};
  std::memcpy(sums.data(), waves.plain.memory.data(), sizeof sums);
  CHECK(std::ranges::count(sums, 2 * 4 * kRounds) == 64);
}

TEST_CASE("a tensor tile that is loaded with one check is what its rows give one by one") {
  const auto prepare = [](isa::Wave& wave, std::mt19937& random) {
    const auto mostly = [&](u32 usual, u32 otherwise) -> u32 {
      return random() % 6 == 0 ? random() % otherwise : usual;
    };
    const u32 width = mostly(16 << random() % 3, 20) & ~3U;
    const u32 rows = 1 + random() % 20;
    const u32 columns = mostly(width + random() % 2, 70);
    const u32 height = mostly(rows + random() % 2, 20);
    const u64 address = BareWave::kMemoryAddress + (random() % 8 == 0 ? 0xfc00 : random() % 0x8000);
    const u32 padding = random() % 2 << 20 | random() % 8 << 22 | random() % 16 << 25;
    std::ranges::copy(
        std::array<u64, 12>{1, random() % 8 == 0 ? 0xfe00 : random() % 0x2000 * 4, low_word(address),
                            high_word(address), random() % 3 << 16 | padding, columns << 16, height << 16,
                            width << 16, rows, random() % 200, 0, 0},
        wave.sgpr.begin());
  };
  CHECK(count_like_faults("gfx1250", 32, {"tensor_load_to_lds s[0:3], s[4:11]"}, 200, prepare) > 0);
}

}  // namespace
}  // namespace gfxsim::test
