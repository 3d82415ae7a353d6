// MODE and the other hardware registers, GPR indexing, register banks and the clocks.
#include <algorithm>

#include "isa_models/decode/table.h"

namespace gfxsim::isa {
namespace {

/// Sets the bits `step.c` of MODE to the slot `step.a` shifted left by `step.b`.
void write_mode(Wave& wave, const Step& step) {
  wave.mode = (wave.mode & ~step.c) | (wave.sgpr[step.a] << step.b & step.c);
}

/// A constant write is followed at decode, so the block goes on.
void set_mode(Lowering& lowering, u32 first, u32 width, u32 value) {
  const u32 mask = low_word(low_bits(width) << first);
  lowering.context().mode = (lowering.context().mode & ~mask) | (value << first & mask);
  lowering.emit({write_mode, 0, lowering.stage_constant(value), first, mask}, Opcode::write_mode);
  if (bit(mask, mode::kGprIndexing)) lowering.end_block();
}

/// The bits that the guides give a meaning. The others stay zero.
u32 mode_bits(const Lowering& lowering) {
  constexpr u32 kEverywhere = 0xff | 1U << mode::kFp16Overflow | 1U << 27;
  constexpr u32 kClampAndExceptions = 0x3fff00;
  constexpr u32 kScalarPrefetch = 1U << 24;
  constexpr u32 kBanksAndReplay = 0xffU << mode::kVgprBanks | 3U << 25;
  return kEverywhere | (lowering.has(Feature::dx10_clamp) ? kClampAndExceptions : kScalarPrefetch) |
         (lowering.has(Feature::gpr_indexing) ? 0xff000000 : 0) |
         (lowering.has(Feature::vgpr_banks) ? kBanksAndReplay : 0);
}

struct RegisterField {
  std::string name;  // without HW_REG_ and WAVE_
  u32 first;
  u32 width;
};

RegisterField register_field(Lowering& lowering, const Operand& operand) {
  std::string_view name = operand.text;
  for (const std::string_view prefix : {"hwreg(", "HW_REG_", "WAVE_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const u32 bits = lowering.immediate16();
  lowering.instruction().hardware_register = field(bits, 0, 6);
  return {std::string(name.substr(0, name.find_first_of(",)"))), field(bits, 6, 5), field(bits, 11, 5) + 1};
}

void lower_write(Lowering& lowering) {
  lowering.runs_on(Pipe::scalar);
  const RegisterField target = register_field(lowering, lowering.operand(0));
  const u32 value = lowering.read_scalar(lowering.operand(1), Type::b32);
  if (target.name == "MODE") {
    const u32 mask = low_word(low_bits(target.width) << target.first) & mode_bits(lowering);
    lowering.emit({write_mode, 0, value, target.first, mask});
    lowering.mark(trait::kSetsSkipping, bit(mask, mode::kSkipsVectors));
    // For those who follow the code without running it.
    if (const auto bits = lowering.constant(lowering.operand(1), Type::b32))
      lowering.context().mode = (lowering.context().mode & ~mask) | (low_word(*bits) << target.first & mask);
    lowering.end_block();
  } else if (target.name.starts_with("FLAT_SCR_") && target.width == 32) {
    if (lowering.has(Feature::architected_scratch)) return;  // only a trap handler may then write it
    lowering.emit({[](Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.sgpr[step.a]; },
                   lowering.write_slot(slot::kFlatScratch + (target.name.ends_with("HI") ? 1 : 0)), value});
  } else if (target.name == "SCHED_MODE") {  // which chooses who checks hazards, and changes no value
    if (const Operand& mode = lowering.operand(1); mode.is_constant() && target.first == 0)
      lowering.mark((mode.value & 3) == 2 ? trait::kEntersExpertMode : trait::kLeavesExpertMode);
  } else {
    lowering.unsupported("the register " + target.name);
  }
}

template <auto Read>
void read_field(Wave& wave, const Step& step) {
  wave.sgpr[step.d] = field<u32>(Read(wave), step.b, step.c);
}

struct Readable {
  std::string_view name;
  Step::Run run;
};

// Workgroups are placed in order: eight chiplets, and each wave in the slot of its number.
constexpr auto kReadable = std::to_array<Readable>({
    {"MODE", read_field<[](const Wave& wave) { return wave.mode; }>},
    {"IB_STS2", read_field<[](const Wave& wave) { return wave.cluster_state; }>},
    {"XCC_ID", read_field<[](const Wave& wave) { return wave.chiplet; }>},
    {"HW_ID", read_field<[](const Wave& wave) { return wave.index / 4 | wave.index % 4 << 4; }>},
    {"HW_ID1", read_field<[](const Wave& wave) { return wave.index / 4 | wave.index % 4 << 8; }>},
    {"SHADER_CYCLES", read_field<[](const Wave& wave) { return field(low_word(wave.instructions), 0, 20); }>},
    {"SHADER_CYCLES_LO", read_field<[](const Wave& wave) { return low_word(wave.instructions); }>},
    {"SHADER_CYCLES_HI", read_field<[](const Wave& wave) { return high_word(wave.instructions); }>},
    {"FLAT_SCR_LO", read_field<[](const Wave& wave) { return wave.sgpr[slot::kFlatScratch]; }>},
    {"FLAT_SCR_HI", read_field<[](const Wave& wave) { return wave.sgpr[slot::kFlatScratch + 1]; }>},
    {"SH_MEM_BASES", read_field<[](const Wave& /*wave*/) {
       return low_word(aperture::kShared >> 32 | aperture::kPrivate >> 48);
     }>},
});

void lower_read(Lowering& lowering) {
  lowering.runs_on(Pipe::scalar);
  const RegisterField source = register_field(lowering, lowering.operand(1));
  const auto* found = std::ranges::find(kReadable, source.name, &Readable::name);
  if (found == kReadable.end()) lowering.unsupported("the register " + source.name);
  lowering.emit({found->run, lowering.write_scalars(lowering.operand(0), 1), 0, source.first, source.width});
}

/// The clocks count the wave's instructions, so that they advance and every run sees the same times.
void lower_clock(Lowering& lowering) {
  lowering.runs_on(Pipe::scalar_memory, Completion::scalar_memory);
  lowering.emit({[](Wave& wave, const Step& step) { wave.set_pair(step.d, wave.instructions); },
                 lowering.write_scalars(lowering.operand(0), 2)});
}

/// Sets M0's bits under the mask `step.b` to the slot `step.a` shifted left by `step.c`.
void write_m0(Wave& wave, const Step& step) {
  wave.sgpr[slot::kM0] = (wave.sgpr[slot::kM0] & ~step.b) | (wave.sgpr[step.a] << step.c & step.b);
}

void set_index(Lowering& lowering) {
  lowering.runs_on(Pipe::scalar);
  lowering.emit({write_m0, lowering.write_slot(slot::kM0),
                 lowering.read_scalar(lowering.operand(0), Type::b32), 0xff, 0});
}

void set_indexed_operands(Lowering& lowering, u32 operands) {
  lowering.runs_on(Pipe::scalar);
  lowering.emit({write_m0, lowering.write_slot(slot::kM0), lowering.stage_constant(operands), 0xf000, 12});
}

}  // namespace

void add_hardware_registers(Table& table) {
  table.add("s_getreg_b32", lower_read).is(trait::kGetRegister);
  table.add("s_setreg_{,imm32_}b32", lower_write).is(trait::kSetRegister);
  table.add("s_round_mode",
            [](Lowering& lowering) { set_mode(lowering, mode::kRound, 4, lowering.immediate16()); });
  table
      .add("s_denorm_mode",
           [](Lowering& lowering) { set_mode(lowering, mode::kDenormal, 4, lowering.immediate16()); })
      .is(trait::kDenormalMode);
  table
      .add("s_set_vgpr_msb",
           [](Lowering& lowering) {
             // The instruction lists the destination last, and MODE first.
             set_mode(lowering, mode::kVgprBanks, 8, std::rotl(static_cast<u8>(lowering.immediate16()), 2));
           })
      .is(Control::hint)
      .is(trait::kSetBanks);
  table
      .add("s_setvskip",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::scalar);
             const u32 chosen = lowering.stage_slots();
             lowering.emit({[](Wave& wave, const Step& step) {
                              wave.sgpr[step.d] = wave.sgpr[step.a] >> wave.sgpr[step.b] % 32;
                            },
                            chosen, lowering.read_scalar(lowering.operand(0), Type::b32),
                            lowering.read_scalar(lowering.operand(1), Type::b32)});
             lowering.emit({write_mode, 0, chosen, mode::kSkipsVectors, 1U << mode::kSkipsVectors});
             lowering.instruction().hardware_register = kModeRegister;
             lowering.end_block();
           })
      .is(trait::kSetRegister);
  table.add("s_set_gpr_idx_idx", set_index);
  table.add("s_set_gpr_idx_mode",
            [](Lowering& lowering) { set_indexed_operands(lowering, lowering.immediate16()); });
  table.add("s_set_gpr_idx_on", [](Lowering& lowering) {
    set_index(lowering);
    set_indexed_operands(lowering, lowering.immediate16() >> 8);
    set_mode(lowering, mode::kGprIndexing, 1, 1);
  });
  table.add("s_set_gpr_idx_off", [](Lowering& lowering) { set_mode(lowering, mode::kGprIndexing, 1, 0); });
  table.add("s_memtime s_memrealtime s_get_shader_cycles_u64", lower_clock);
  table.add("s_get_waveid_in_workgroup", [](Lowering& lowering) {
    lowering.runs_on(Pipe::scalar_memory, Completion::scalar_memory);
    lowering.emit({[](Wave& wave, const Step& step) { wave.sgpr[step.d] = wave.index; },
                   lowering.write_scalars(lowering.operand(0), 1)});
  });
  table.add("s_sendmsg_rtn_{b32,b64}", [](Lowering& lowering) {
    const std::string& message = lowering.operand(1).text;
    if (message != "sendmsg(MSG_RTN_GET_REALTIME)" || lowering.operand(0).count != 2)
      lowering.unsupported("the message " + message);
    lower_clock(lowering);
  });
}

}  // namespace gfxsim::isa
