#include "isa_models/memory/lds_line_stores.h"

#include "isa_models/memory/address_pattern.h"
#include "isa_models/memory/lds_lines.h"

namespace gfxsim::isa {

#ifdef __AVX512BW__
namespace {

constexpr u32 kStoredWords = 4;

template <u32 Lanes, u32 Stores>
class LineStorer {
  static constexpr u32 kLineBytes = LdsLineLoads::kLineBytes;
  static constexpr u32 kEach = kStoredWords / Stores;

 public:
  using Detail = std::array<Step, Stores>;

  static void run(Wave& wave, const Step& step) {
    const auto& stores = step.detail<Detail>();
    if (!fill_lines(wave, stores)) {
      for (const Step& each : stores) each.run(wave, each);
      return;
    }
    const u32* firsts = wave.vgpr + stores[0].a;
    const u32 offset = stores[0].c;
    std::byte* lds = wave.lds.data();
    std::array<const u32*, kStoredWords> rows;
    for (u32 word = 0; word < kStoredWords; ++word)
      rows[word] = wave.vgpr + stores[word / kEach].d + word % kEach * Lanes;
#pragma GCC unroll 2
    for (u32 first = 0; first < Lanes; first += kHostWords) {
      const std::array<HostWords, 4> lines =
          runs_of_lanes([&](u32 word) { return load<HostWords>(rows[word] + first); });
#pragma GCC unroll 4
      for (u32 line = 0; line < 4; ++line) {
        const u32 at = firsts[first + 4 * line] + offset;
        store(lds + (at & ~(kLineBytes - 1)), permuted(lines[line], kSwizzles[at % kLineBytes / 4]));
      }
    }
  }

 private:
  static inline const auto kSwizzles = [] {
    std::array<HostWords, kHostWords> orders;
    for (u32 swizzle = 0; swizzle < kHostWords; ++swizzle) orders[swizzle] = kPlaces ^ swizzle;
    return orders;
  }();

  [[gnu::always_inline]] static bool fill_lines(const Wave& wave, const Detail& stores) {
    const u32* firsts = wave.vgpr + stores[0].a;
    if (((firsts[0] + stores[0].c) ^ (firsts[3] + stores[0].c)) != 48 || wave.lds.size() < kLineBytes)
      return false;
    HostWords strays{};
    HostWords highest{};
    HostWords lines = ~kPlaces * kLineBytes;  // those that stay are all different, and in no LDS
#pragma GCC unroll 4
    for (u32 first = 0; first < Lanes; first += kHostWords) {
      const auto at = [&](u32 index) {
        return load<HostWords>(wave.vgpr + stores[index].a + first) + stores[index].c;
      };
      const HostWords own = at(0);
      const HostWords leaders = shuffled<kHostWords, [](u32 lane) { return lane / 4 * 4; }>(own, own);
      strays |= (own ^ leaders ^ kPlaces % 4 * 16) | (own & (4 * kEach - 1));
      for (u32 index = 1; index < Stores; ++index) strays |= at(index) ^ own ^ (index * 4 * kEach);
      highest = leaders > highest ? leaders : highest;
      lines = kPlaces % 4 == first / kHostWords ? leaders : lines;
    }
    // Where two lanes store to one place, a later instruction wins over a higher lane.
    if constexpr (Stores > 1)
      strays |= std::bit_cast<HostWords>(_mm512_conflict_epi32(std::bit_cast<__m512i>(lines / kLineBytes)));
    return !any_bit(strays) && !any_bit((highest | (kLineBytes - 1)) >= low_word(wave.lds.size()));
  }
};

template <u32 Stores>
OwningStep store_lines(std::span<const TypedStep> stores, u32 lanes) {
  std::array<Step, Stores> own;
  std::ranges::copy(stores, own.begin());
  return with_detail({lanes == 32 ? LineStorer<32, Stores>::run : LineStorer<64, Stores>::run}, own);
}

bool is_lone_store(const Instruction& instruction) {
  return instruction.steps.size() == 1 && instruction.steps[0].opcode == Opcode::store_lds;
}

}  // namespace

void join_line_stores(std::span<Instruction> instructions, u32 lanes) {
  std::vector<Instruction*> members;
  std::vector<TypedStep> stores;
  for (Instruction& instruction : instructions) {
    if (instruction.steps.empty()) continue;
    const TypedStep step = instruction.steps[0];
    const auto line_of = [](const Step& each) { return each.c / LdsLineLoads::kLineBytes; };
    if (!is_lone_store(instruction) || stores.empty() || step.rows != stores[0].rows ||
        line_of(step) != line_of(stores[0])) {
      members.clear();
      stores.clear();
    }
    if (!is_lone_store(instruction)) continue;
    members.push_back(&instruction);
    stores.push_back(step);
    if (stores.size() * step.rows < kStoredWords) continue;
    OwningStep made = step.rows == 1   ? store_lines<4>(stores, lanes)
                      : step.rows == 2 ? store_lines<2>(stores, lanes)
                                       : store_lines<1>(stores, lanes);
    // They wait for the last, since a waiting product may give it its data.
    for (Instruction* member : std::span(members).first(members.size() - 1)) member->steps.clear();
    instruction.steps = {{made.step}};
    instruction.details.push_back(std::move(made.detail));
    stores.clear();
  }
}
#else
void join_line_stores(std::span<Instruction> /*instructions*/, u32 /*lanes*/) {}
#endif

}  // namespace gfxsim::isa
