// Compiled code against the plain steps, on random programs and data.
#include <fmt/format.h>

#include <set>

#include "isa_models/errors.h"
#include "isa_models/host_vectors.h"
#include "tests/engine/wave_pair.h"
#include "tests/support/compiled_code.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Another seed than the usual one looks further.
std::mt19937 seeded(u32 seed) { return std::mt19937(seed + doctest::getContextOptions()->rand_seed * 100); }

/// The lanes that the host takes at once, and whether LLVM optimizes, change from trial to trial.
jit::Shape shape_for(u32 lanes, u32 trial) {
  trial += doctest::getContextOptions()->rand_seed;
  return {lanes, trial % 2 == 0 ? isa::kHostWords : 8, trial % 4 >= 2};
}

/// Moderate as an f32 and as two f16, or else at the edge of some type.
u32 random_word(std::mt19937& random, bool has_edges) {
  constexpr auto kEdges = std::to_array<u32>(
      {0,          1,          31,         64,         0x7fff,     0x7c00fc00, 0x7e007d01, 0x00800000,
       0x007fffff, 0x3f800000, 0x3f7fffff, 0x4f000000, 0x4f800000, 0x7f7fffff, 0x7f800000, 0x7f800001,
       0x7fc12345, 0x7ff00000, 0x7ff40000, 0x7fffffff, 0x04000400, 0x00100000});
  if (!has_edges) return (random() & 0x81ff87ff) | 0x40003800;
  return random() % 3 == 0 ? random() : kEdges[random() % kEdges.size()] ^ (random() & 0x80000000);
}

u64 random_exec(std::mt19937& random, u32 lanes) {
  const u64 any = join_words(random(), random());
  return std::array<u64, 5>{any, any, 1, low_bits(any % lanes), 0}[random() % 5] & low_bits(lanes);
}

bool same_scalars(const WavePair& waves) {
  const auto& plain = waves.plain.wave;
  return std::memcmp(plain.sgpr.data(), waves.quick.wave.sgpr.data(), isa::slot::kZero * 4) == 0 &&
         plain.mode == waves.quick.wave.mode;
}

/// One of each operation of the ALUs that random bytes turn up, with whatever operands and modifiers they
/// give.
std::vector<isa::Disassembly> random_operations(const BareWave& bare, std::mt19937& random) {
  const isa::Disassembler disassembler(*bare.shape.target, bare.shape.lanes);
  // The top bits of the encodings that have the most opcodes.
  constexpr std::array<u32, 8> kEncodings = {0xd0000000, 0xd4000000, 0xd4000000, 0xcc000000,
                                             0xbc000000, 0x7c000000, 0xd0000000};
  std::map<std::string, isa::Disassembly> found;
  for (u32 attempt = 0; attempt < 30'000; ++attempt) {
    const u32 encoding = kEncodings[attempt % kEncodings.size()];
    std::array<u32, 3> words = {low_word(encoding == 0 ? random() : encoding | (random() & 0x03ffffff)), 0,
                                low_word(random())};
    // Unused sources and modifiers must be zero.
    if (encoding >= 0xcc000000) words[0] &= random() % 4 == 0 ? 0xffffff3f : 0xffff003e;
    words[1] = ((random() & (random() % 4 == 0 ? 0xfcfa7d3e : 0x04fa7d3e)) | 0x20100) &
               low_bits(std::array{9, 18, 32, 32}[random() % 4]);
    const auto line = disassembler.disassemble(std::as_bytes(std::span(words)));
    if (!line || !(line->text.starts_with("v_") || line->text.starts_with("s_"))) continue;
    const std::string name = line->text.substr(0, line->text.find(' '));
    if (found.contains(name)) continue;
    try {
      isa::BlockState state{isa::Context::of(bare.wave)};
      isa::Instruction instruction;
      isa::decode(*line, bare.shape, state, instruction);
      const bool computes = instruction.pipe == isa::Pipe::scalar || instruction.is(isa::trait::kValu);
      if (computes && !instruction.is(isa::trait::kIndirect | isa::trait::kReadsPc) &&
          instruction.control == isa::Control::none && instruction.hardware_register == 0 &&
          name.find("reg") == std::string::npos && name.find("gpr_idx") == std::string::npos &&
          name.find("cycles") == std::string::npos)
        found[name] = *line;
    } catch (const std::runtime_error&) {
      continue;
    }
  }
  std::vector<isa::Disassembly> code;
  code.reserve(found.size());
  for (const auto& [name, line] : found) code.push_back(line);
  return code;
}

struct State {
  std::vector<u32> vectors;
  decltype(isa::Wave::sgpr) scalars = isa::slot::kInitialValues;

  State(std::mt19937& random, u32 lanes, bool has_edges, u64 exec) : vectors(256 * lanes) {
    for (u32& word : vectors) word = random_word(random, has_edges);
    for (u32& word : std::span(scalars).first(isa::slot::kExec)) word = random_word(random, has_edges);
    scalars[isa::slot::kScc] = random() % 2;
    scalars[isa::slot::kExec] = low_word(exec);
    scalars[isa::slot::kExec + 1] = high_word(exec);
  }
  void give(BareWave& bare, u32 mode) const {
    std::memcpy(bare.wave.reg(0).data(), vectors.data(), vectors.size() * 4);
    bare.wave.sgpr = scalars;
    bare.wave.mode = mode;
  }
};

TEST_CASE("each operation gives the plain steps' bits when it is compiled") {
  SKIP_UNLESS(jit::is_available(), "a build by clang, on a host with AVX2");
  std::mt19937 random = seeded(1);
  for (u32 trial = 0;
       const auto& [target, lanes] : {std::pair("gfx950", 64U), {"gfx1201", 32}, {"gfx1250", 32}}) {
    WavePair waves(target, lanes);
    // Denormals are flushed in some, and 16-bit overflow is limited.
    const u32 mode = random() % 3 == 0 ? 0x800300 : waves.plain.wave.mode;
    std::vector<isa::Disassembly> code = random_operations(waves.plain, random);
    CHECK(code.size() > 400);
    std::ranges::shuffle(code, random);
    code.resize(
        std::min<std::size_t>(code.size(), doctest::getContextOptions()->rand_seed == 0 ? 200 : 2000));
    const bool all_lanes = random() % 3 != 0;
    std::vector<State> states;
    states.reserve(8);
    for (u32 index = 0; index < 8; ++index)
      states.emplace_back(random, lanes, index % 2 == 1,
                          all_lanes ? low_bits(lanes) : random_exec(random, lanes));
    CompiledCode compiled(code, 1);
    for (std::size_t index = 0; index < code.size(); ++index) {
      // Those that have met NaNs are compiled whole.
      states[random() % 2].give(waves.quick, mode);
      try {
        compiled.sample(waves.quick, index);
      } catch (const isa::Fault&) {
        continue;
      }
    }
    compiled.compile(shape_for(lanes, trial++));
    // Most of those that stay steps convert to or from 8 bits or fewer.
    CHECK(compiled.region().called_instructions() < code.size() / 4);
    jit::Visitor visitor;
    for (std::size_t index = 0; index < code.size(); ++index) {
      INFO(target << ": " << code[index].text);
      bool same = true;
      for (const State& state : states) {
        state.give(waves.plain, mode);
        state.give(waves.quick, mode);
        try {
          waves.plain.run({&code[index], 1});
        } catch (const isa::Fault&) {
          continue;
        }
        compiled.run(waves.quick, index, visitor);
        same &=
            same_scalars(waves) && std::memcmp(waves.plain.wave.reg(0).data(), waves.quick.wave.reg(0).data(),
                                               state.vectors.size() * 4) == 0;
      }
      CHECK(same);
    }
    CHECK(visitor.instructions > code.size() * states.size() / 2);
  }
}

/// In a pattern, `%` is a vector register of data and `#` a scalar one, `@` an offset and `&` a mask.
std::string fill_in(std::string_view pattern, u32 lanes, std::mt19937& random) {
  std::string line;
  for (const char letter : pattern) {
    const u32 mask = 20 + random() % 2 * 2;
    line += letter == '%'   ? fmt::format("v{}", 8 + random() % 8)
            : letter == '#' ? fmt::format("s{}", 12 + random() % 4)
            : letter == '@' ? fmt::format("offset:{}", random() % 3 * 16)
            : letter == '&'
                ? (lanes == 32 ? fmt::format("s{}", mask) : fmt::format("s[{}:{}]", mask, mask + 1))
            : letter == '$' ? std::to_string(lanes)
                            : std::string(1, letter);
  }
  return line;
}

/// v0 and v1 are offsets, v[2:3] and s[0:1] are addresses, s[4:7] is a buffer, and s8 its offset.
Lines random_program(bool is_rdna, u32 lanes, std::mt19937& random) {
  Lines patterns = {"v_add_f32 %, %, %",
                    "v_mul_f32 %, #, %",
                    "v_fma_f32 %, %, -%, %",
                    "v_max_f32 %, %, %",
                    "v_exp_f32 %, %",
                    "v_mov_b32 %, #",
                    "v_xor_b32 %, %, %",
                    "v_and_b32 %, 0xbbffbbff, %",
                    "v_cvt_f32_i32 %, %",
                    "v_pk_add_f16 %, %, %",
                    "v_cmp_lt_f32 &, %, %",
                    "v_cndmask_b32 %, %, %, &",
                    "v_add_co_u32 %, &, %, %",
                    "s_xor_b$ &, &, &",
                    "s_add_u32 #, #, #",
                    "s_addc_u32 #, #, 3",
                    "v_readfirstlane_b32 #, %",
                    "v_readlane_b32 #, %, #",
                    "v_writelane_b32 %, #, 5",
                    "v_add_f32 %, %, % row_shr:1 bank_mask:0x7",
                    "v_mov_b32 %, % quad_perm:[1,0,3,2] bound_ctrl:1",
                    "ds_bpermute_b32 %, %, % @",
                    "ds_swizzle_b32 %, % offset:0x041f",
                    "ds_permute_b32 %, %, %",
                    "v_mbcnt_lo_u32_b32 %, -1, 0",
                    "s_load_dwordx2 s[12:13], s[0:1], 0x20",
                    "s_load_dword #, s[0:1], s8",
                    "ds_read_i8 %, v0",
                    "ds_read_u16_d16_hi %, v1 @",
                    "ds_read_b32 %, v0 @",
                    "ds_read_b64 v[8:9], v1",
                    "ds_read_b96 v[8:10], v1",
                    "ds_read_b128 v[12:15], v0 @",
                    "ds_read2_b32 v[10:11], v0 offset1:9",
                    "ds_write_b8 v0, %",
                    "ds_write_b16 v1, % @",
                    "ds_write_b32 v0, % @",
                    "ds_write_b64 v1, v[8:9]",
                    "ds_write_b128 v0, v[12:15]",
                    "ds_add_u32 v0, %",
                    "global_load_sshort %, v0, s[0:1] @",
                    "global_load_dword %, v[2:3], off @",
                    "global_load_dwordx4 v[8:11], v1, s[0:1]",
                    "flat_load_dwordx2 v[14:15], v[2:3]",
                    "global_store_byte v0, %, s[0:1]",
                    "global_store_dword v[2:3], %, off offset:-8",
                    "global_store_dwordx3 v1, v[8:10], s[0:1] @",
                    "buffer_load_dwordx2 v[8:9], v0, s[4:7], s8 offen @",
                    "buffer_store_dword %, v1, s[4:7], 0 offen"};
  patterns.emplace_back(is_rdna ? "v_permlanex16_b32 %, %, #, #"
                                : "v_pk_fma_f32 v[8:9], v[10:11], v[8:9], v[14:15]");
  Lines lines;
  for (u32 count = 0; count < 24; ++count) {
    const bool changes_exec = random() % 16 == 0;
    lines.push_back(fill_in(changes_exec ? "s_or_saveexec_b$ &, &" : patterns[random() % patterns.size()],
                            lanes, random));
  }
  return lines;
}

/// The instruction that faults, and why.
template <class Run>
std::string fault_of(std::size_t count, Run run) {
  try {
    for (std::size_t next = 0; next < count;) next = run(next);
    return "";
  } catch (const isa::Fault& fault) {
    return fault.what();
  }
}

TEST_CASE("compiled programs give the plain steps' registers, memory and faults") {
  SKIP_UNLESS(jit::is_available(), "a build by clang, on a host with AVX2");
  std::mt19937 random = seeded(2);
  u64 compiled_instructions = 0;
  u32 faults = 0;
  for (u32 trial = 0;
       const auto& [target, lanes] : {std::pair("gfx942", 64U), {"gfx1030", 32}, {"gfx1030", 64}}) {
    const bool is_rdna = trial != 0;
    Lines all;
    constexpr u32 kPrograms = 12;
    for (u32 count = 0; count < kPrograms; ++count)
      std::ranges::move(random_program(is_rdna, lanes, random), std::back_inserter(all));
    const std::vector<isa::Disassembly> assembled = assemble_lines(target, lanes, all);
    const std::size_t length = assembled.size() / kPrograms;
    WavePair waves(target, lanes);
    isa::Wave& wave = waves.plain.wave;
    std::vector<u32> bytes(wave.lds.size() / 4);
    for (u32& word : bytes) word = random_word(random, false);
    for (auto first = assembled.begin(); first != assembled.end(); first += length, ++trial) {
      const std::vector<isa::Disassembly> code(first, first + length);
      std::string text;
      for (const isa::Disassembly& line : code) text += line.text + "\n";
      INFO(target << " with " << lanes << " lanes:\n" << text);
      std::vector<u32> usual(2 * lanes);
      for (u32 row = 0; row < 2; ++row) choose_offsets(std::span(usual).subspan(row * lanes, lanes), random);
      for (u32& offset : usual) offset = (offset % 0x8000 + 8) & (trial % 4 == 0 ? ~0U : ~3U);
      const u32 moving_lanes = std::array{64, 64, 16, 8}[random() % 4];
      const bool all_lanes = random() % 3 != 0;
      const auto prepare = [&](bool is_odd) {
        const bool has_edges = is_odd && random() % 2 == 0;
        for (u32& word : registers(waves.plain).subspan(8 * lanes, 8 * lanes))
          word = random_word(random, has_edges);
        for (u32& word : std::span(wave.sgpr).subspan(12, 12)) word = random_word(random, has_edges);
        for (u32 lane = 0, moved = 0; lane < 2 * lanes; ++lane) {
          if (lane % std::min(moving_lanes, lanes) == 0) moved = random() % (is_odd ? 0x2400 : 0x1000) * 4;
          registers(waves.plain)[lane] = usual[lane] + moved;
        }
        if (is_odd && random() % 3 == 0)
          wave.reg(0)[random() % lanes] = std::array<u32, 3>{100, 0xfffd, ~0U}[random() % 3];
        std::ranges::copy(wave.reg(0), wave.reg(2).begin());
        std::ranges::fill(wave.reg(3), high_word(BareWave::kMemoryAddress));
        wave.reg(3)[random() % lanes] += is_odd && random() % 8 == 0 ? 1 : 0;
        for (const u32 slot : {0, 4}) wave.set_pair(slot, BareWave::kMemoryAddress);
        wave.set_pair(6, join_words(is_odd ? 0x10000 - random() % 2 * 0x8000 : 0x10000,
                                    is_rdna ? 0x30020000 : 0x20000));
        wave.sgpr[8] = is_odd && random() % 8 == 0 ? 0x10000 : random() % 16 * 4;
        wave.set_pair(isa::slot::kExec, all_lanes ? low_bits(lanes) : random_exec(random, lanes));
        waves.copy_registers();
        for (BareWave* bare : {&waves.plain, &waves.quick}) {
          std::memcpy(bare->memory.data(), bytes.data(), bare->memory.size());
          std::memcpy(bare->wave.lds.data(), bytes.data(), bare->memory.size());
        }
      };
      CompiledCode compiled(code);
      for (u32 count = 0; count < 8; ++count) {
        prepare(false);
        fault_of(length, [&](std::size_t next) { return compiled.sample(waves.quick, next); });
      }
      compiled.compile(shape_for(lanes, trial));
      jit::Visitor visitor;
      for (u32 count = 0; count < 16; ++count) {
        prepare(count % 2 == 1);
        std::size_t last = 0;
        const std::string fault = fault_of(length, [&](std::size_t next) {
          waves.plain.run({&code[last = next], 1});
          return next + 1;
        });
        REQUIRE(fault_of(length, [&](std::size_t next) {
                  return compiled.run(waves.quick, next, visitor);
                }) == fault);
        if (fault.empty()) {
          REQUIRE((same_scalars(waves) && waves.same_bits()));
        } else {
          REQUIRE(visitor.running->text == code[last].text);
          REQUIRE(std::memcmp(waves.plain.memory.data(), waves.quick.memory.data(), bytes.size() * 4) == 0);
          ++faults;
        }
      }
      compiled_instructions += visitor.instructions;
    }
  }
  CHECK(compiled_instructions > 3000);
  CHECK(faults > 10);
}

TEST_CASE("compiled multiply-adds that wait give the bits of the instructions") {
  SKIP_UNLESS(jit::is_available(), "a build by clang, on a host with AVX2");
  std::mt19937 random = seeded(3);
  for (const u32 lanes : {32, 64}) {
    const std::vector<isa::Disassembly> code = assemble_lines("gfx1030", lanes, random_products(random, 12));
    WavePair waves("gfx1030", lanes);
    CompiledCode compiled(code);
    compiled.sample(waves.quick, 0);
    compiled.compile({lanes, isa::kHostWords, lanes == 32});
    jit::Visitor visitor;
    for (const bool has_edges : {false, true}) {
      for (u32& word : registers(waves.plain))
        word = random_word(random, has_edges && random() % 8 == 0) & (has_edges ? 0xbbffbbff : ~0U);
      waves.copy_registers();
      waves.plain.run(code);
      compiled.run(waves.quick, 0, visitor);
      CHECK(waves.same_floats());
    }
    CHECK(visitor.instructions >= code.size());
  }
}

}  // namespace
}  // namespace gfxsim::test
