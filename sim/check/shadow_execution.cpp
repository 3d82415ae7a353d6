// The shadow's registers, and its running of an instruction.
#include "sim/check/shadow_execution.h"

#include <fmt/format.h>

#include <cstring>

#include "isa_models/errors.h"
#include "sim/engine/initial_state.h"

namespace gfxsim::check {
namespace {

namespace slot = isa::slot;

const Rule kStoredToWorkspace("stored-to-workspace", FindingKind::undefined, Severity::suspicion);

constexpr u32 kUnwrittenWord = kUnwrittenByte * 0x01010101U;
static_assert(kUnwrittenWord == ~0U, "the shadow's zeros must differ from it in every bit");

template <class Visit>
void for_each_register(const Op& op, const RegisterSet& named, const isa::KernelShape& shape, Visit visit) {
  if (!op.is_indirect) return named.for_each(visit);
  for (u32 id = 0; id < slot::kZero; ++id) visit(id);
  for (u32 number = 0; number < shape.vgprs; ++number) visit(kFirstVector + number);
}

/// Whether it is a load that keeps nothing of what its registers held.
bool replaces_registers(const isa::Wave& wave, const Op& op) {
  return op.role == Op::Role::memory && wave.exec() == wave.all_lanes() &&
         op.instruction->loaded_bits == ~0U && !op.instruction->is(isa::trait::kKeepsBits);
}

bool does_arithmetic(const isa::Instruction& instruction) {
  using enum isa::Type;
  return instruction.flops != 0 || instruction.direction == isa::Direction::atomic ||
         instruction.is(isa::trait::kCompares) || instruction.integer_op == isa::IntegerOp::multiply_add ||
         std::ranges::count(std::array{f16, bf16, f32, f64, pair_f16, pair_bf16}, instruction.result) != 0;
}

}  // namespace

ShadowExecution::ShadowExecution(const LaunchContext& launch, Footprints& footprints, ShadowTools& tools,
                                 std::unique_lock<std::mutex>& writing, Log& log)
    : launch_(launch),
      footprints_(footprints),
      tools_(tools),
      writing_(writing),
      log_(log),
      wave_words_(std::size_t{isa::kStagingRows + launch.shape().vgprs} * launch.shape().lanes),
      registers_(wave_words_ * 4 * launch.dispatch().waves_per_workgroup()),
      waves_(launch.dispatch().waves_per_workgroup()),
      lds_(launch.dispatch().lds_bytes()),
      lds_version_(footprints.new_version()),
      origins_{{kUnwrittenValueUsed, 0, {}}} {}

std::span<u32> ShadowExecution::row(u32 wave, u32 id) const {
  const std::size_t lanes = launch_.shape().lanes;
  return {reinterpret_cast<u32*>(registers_.data()) + wave * wave_words_ +
              (isa::kStagingRows + id - kFirstVector) * lanes,
          lanes};
}

void ShadowExecution::start(const isa::Wave& wave) {
  WaveState& state = waves_[wave.index];
  state.origins.assign(kFirstVector + launch_.shape().vgprs, kNeverWritten);
  if (wave.scratch_bytes != 0)
    state.scratch = std::make_unique<ShadowMemory>(u64{wave.scratch_bytes} * wave.lanes);
  // The bits gather in a local, since each would otherwise wait for the store of the one before.
  for (u32 first = 0; first < slot::kSgprCount; first += 64) {
    u64 unwritten = 0;
    for (u32 id = first; id < std::min(first + 64, slot::kSgprCount); ++id)
      unwritten |= u64{wave.sgpr[id] == kUnwrittenWord} << (id - first);
    state.tainted[first / 64] = unwritten;
  }
  state.tainted[0] &= ~low_bits(launch_.dispatch().kernel().descriptor.user_sgprs());
  // The others start as zeros here, and as anything on hardware.
  const bool has_ids = launch_.shape().target->has(isa::Feature::ids_in_trap_registers);
  for (u32 id = slot::kVcc; id <= slot::kM0; ++id) {
    assign(state.tainted, id, !has_ids || id < slot::kTtmp + 6 || id > slot::kTtmp + 9);
    state.scalars[id] = ~0U;
  }
  assign(state.tainted, slot::kScc, true);
  state.scalars[slot::kScc] = 1;
  constexpr u32 kWorkItemIds = 3;
  for (u32 number = 0; number < launch_.shape().vgprs; ++number) {
    const u32 id = kFirstVector + number;
    if (number < kWorkItemIds)
      std::ranges::replace_copy(wave.reg(number), row(wave.index, id).begin(), kUnwrittenWord, 0);
    assign(state.tainted, id, number >= kWorkItemIds || differing_lanes(wave, id) != 0);
  }
}

u64 ShadowExecution::differing_lanes(const isa::Wave& wave, u32 id) const {
  const u32* own = row(wave.index, id).data();
  const u32* real = wave.reg(id - kFirstVector).data();
  u64 lanes = 0;
  for (u32 first = 0; first < wave.lanes; first += 32) {
    u32 word = 0;
    for (u32 lane = 0; lane < 32; ++lane) word |= own[first + lane] != real[first + lane] ? 1U << lane : 0;
    lanes |= u64{word} << first;
  }
  return lanes;
}

void ShadowExecution::wake(const isa::Wave& wave, bool for_registers) {
  WaveState& state = waves_[wave.index];
  if (state.instructions_ahead != 0) {
    --state.instructions_ahead;
    return;
  }
  if (for_registers && replaces_registers(wave, *op_) && !op_->reads.meets(state.tainted)) {
    op_->writes.remove_from(state.tainted);
    return;
  }
  is_awake_ = true;
  registers_differ_ = for_registers;
  real_ = &wave;
  real_spans_.clear();
  bytes_before_atomic_.clear();
  shadow_ = wave;
  shadow_.vgpr = row(wave.index, kFirstVector).data() - std::size_t{isa::kStagingRows} * wave.lanes;
  shadow_.lds = {lds_.bytes(), wave.lds.size()};
  shadow_.scratch = state.scratch ? state.scratch->bytes() : nullptr;
  shadow_.matrix_workspace = tools_.matrix_workspace.data();
  shadow_.listener = this;
  for_each_register(*op_, op_->touched, launch_.shape(), [&](u32 id) {
    const bool is_tainted = contains(state.tainted, id);
    if (id < kFirstVector && is_tainted) shadow_.sgpr[id] = state.scalars[id];
    if (id >= kFirstVector && !is_tainted)
      std::ranges::copy(wave.reg(id - kFirstVector), row(wave.index, id).begin());
  });
  blame_registers(wave);
  save_sources(wave);
}

/// Blames the source that differs in the most active lanes.
void ShadowExecution::blame_registers(const isa::Wave& wave) {
  const WaveState& state = waves_[wave.index];
  blamed_.reset();
  blamed_register_.reset();
  blamed_lanes_ = 0;
  int most = -1;
  for_each_register(*op_, op_->reads, launch_.shape(), [&](u32 id) {
    if (!contains(state.tainted, id)) return;
    const u64 lanes = (id < kFirstVector ? ~u64{0} : differing_lanes(wave, id)) & wave.exec();
    blamed_lanes_ |= lanes;
    if (std::popcount(lanes) <= most) return;
    most = std::popcount(lanes);
    blamed_ = state.origins[id];
    blamed_register_ = id;
  });
}

OriginId ShadowExecution::blamed(const isa::Wave& wave) {
  if (blamed_ != kNeverWritten || !blamed_register_) return blamed_.value_or(kNeverWritten);
  return origin(kUnwrittenValueUsed, *op_, [&] {
    const bool is_vector = *blamed_register_ >= kFirstVector;
    const bool may_be_id = !is_vector && launch_.shape().target->has(isa::Feature::ids_in_trap_registers);
    return Sighting{op_->instruction, wave.index, is_vector ? first_lane(blamed_lanes_) : std::nullopt,
                    register_name(*blamed_register_, launch_.shape()) + " is read before it is written",
                    std::string("write it first, on every path and in every lane that is used") +
                        (may_be_id ? "; on this target the workgroup's id is in ttmp9 and ttmp7" : "")};
  });
}

OriginId ShadowExecution::origin_of_result(const isa::Wave& wave) {
  const OriginId source = blamed(wave);
  if (!origins_[source].is_copied_garbage() || !does_arithmetic(*op_->instruction) ||
      origins_.size() > 0xffff)
    return source;
  if (origins_[source].once_computed == kNeverWritten) {
    origins_[source].once_computed = origins_.size();
    origins_.emplace_back(Origin(origins_[source])).is_computed = true;
  }
  return origins_[source].once_computed;
}

bool ShadowExecution::run(const isa::Wave& wave) {
  const isa::Instruction* instruction = op_->instruction;
  if (instruction->pipe == isa::Pipe::matrix) {
    const auto [alone, is_new] = tools_.unshared.try_emplace(instruction);
    if (is_new)
      alone->second = launch_.dispatch().program().decode_alone(instruction->pc, isa::Context::of(wave));
    instruction = &alone->second;
  }
  shadow_spans_.clear();
  stored_bytes_.clear();
  atomic_bytes_taken_ = 0;
  bool finished = false;
  try {
    for (const isa::Step& step : instruction->steps) step.run(shadow_, step);
    probe(wave);
    finished = true;
  } catch (const Stop&) {  // NOLINT(bugprone-empty-catch): whoever threw it has reported why
  } catch (const isa::Fault&) {
    reaches(wave, "an address", first_lane(blamed_lanes_));
  }
  if (finished && registers_differ_ && shadow_spans_.size() != real_spans_.size())
    reaches(wave, "an address", first_lane(blamed_lanes_));
  settle_memory(wave);
  if (finished) return shadow_.pc != wave.pc || shadow_.exec() != wave.exec();
  // The shadow goes on with the kernel's result.
  shadow_.sgpr = wave.sgpr;
  op_->writes.for_each([&](u32 id) {
    if (id >= kFirstVector)
      for_each_bit(wave.exec(),
                   [&](u32 lane) { row(wave.index, id)[lane] = wave.reg(id - kFirstVector)[lane]; });
  });
  return false;
}

void ShadowExecution::settle_registers(const isa::Wave& wave) {
  WaveState& state = waves_[wave.index];
  for_each_register(*op_, op_->writes, launch_.shape(), [&](u32 id) {
    if (id < kFirstVector) state.scalars[id] = shadow_.sgpr[id];
    const u64 lanes = id >= kFirstVector                  ? differing_lanes(wave, id)
                      : shadow_.sgpr[id] != wave.sgpr[id] ? ~u64{0}
                                                          : 0;
    const bool keeps_origin = contains(state.tainted, id) &&
                              (op_->is_indirect || (id >= kFirstVector && (lanes & wave.exec()) == 0));
    if (lanes != 0 && blamed_ && !keeps_origin) state.origins[id] = origin_of_result(wave);
    assign(state.tainted, id, lanes != 0);
  });
}

void ShadowExecution::apply_poisons(const isa::Wave& wave) {
  WaveState& state = waves_[wave.index];
  for (const Poison& poison : std::exchange(poisons_, {})) {
    u32 word = 0;
    op_->writes.for_each([&](u32 id) {
      if (word++ - poison.first_word >= poison.words) return;
      if (id < kFirstVector) {
        state.scalars[id] = ~wave.sgpr[id];
      } else {
        const std::span<const u32> real = wave.reg(id - kFirstVector);
        if (!contains(state.tainted, id)) std::ranges::copy(real, row(wave.index, id).begin());
        const u32 loaded = op_->instruction->loaded_bits;
        for_each_bit(poison.lanes, [&](u32 lane) { row(wave.index, id)[lane] = real[lane] ^ loaded; });
      }
      assign(state.tainted, id, true);
      state.origins[id] = poison.origin;
    });
  }
}

void ShadowExecution::catch_up(const isa::Wave& wave) {
  if (std::exchange(is_awake_, false)) {
    const bool runs = op_->role == Op::Role::plain || op_->role == Op::Role::memory;
    if (!runs) shadow_.sgpr = wave.sgpr;
    const bool strays = runs && run(wave);
    settle_registers(wave);
    if (strays && !reconverges(wave)) reaches(wave, "a branch", first_lane(shadow_.exec() ^ wave.exec()));
    for (const u32 half : {slot::kExec, slot::kExec + 1}) assign(waves_[wave.index].tainted, half, false);
  }
  apply_poisons(wave);
}

void ShadowExecution::on_fault(const isa::Wave& wave) {
  if (!is_awake_ || !registers_differ_ || op_->role != Op::Role::memory || !blamed_) return;
  // Only the addresses are compared: the shadow stops at its first access.
  struct Addresses final : isa::AccessListener {
    std::vector<Span> spans;
    void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
      append_spans(access, spans);
      if (!spans.empty()) throw Stop{};
    }
  } listener;
  shadow_.listener = &listener;
  try {
    for (const isa::Step& step : op_->instruction->steps) step.run(shadow_, step);
  } catch (const Stop&) {
    if (std::ranges::mismatch(listener.spans, real_spans_).in1 != listener.spans.end())
      reaches(wave, "an address", first_lane(blamed_lanes_));
  } catch (const isa::Fault&) {  // NOLINT(bugprone-empty-catch): the kernel's own fault is reported
  }
}

Sighting ShadowExecution::with_use(Sighting sighting, const isa::Wave& wave, std::optional<u32> lane) const {
  if (sighting.other == nullptr && sighting.at != op_->instruction) {
    sighting.other = op_->instruction;
    sighting.other_role =
        fmt::format("used by wave {}{} at", wave.index, lane ? fmt::format(", lane {},", *lane) : "");
  }
  return sighting;
}

void ShadowExecution::reaches(const isa::Wave& wave, const std::string& what, std::optional<u32> lane,
                              const GlobalPlace* stored_in) {
  if (!blamed_) return;
  const Origin& from = origins_[blamed(wave)];
  const BufferRole role = stored_in == nullptr ? BufferRole::output : role_for(*stored_in, from);
  if (role == BufferRole::unchecked || from.sighting.at == nullptr) return;
  // Kernels compute on padding, so what comes from memory may go back there. It is followed further.
  const bool is_followed =
      role == BufferRole::workspace ||
      (from.root && stored_in != nullptr && (stored_in->buffer != nullptr || from.is_copied_garbage()));
  log_.add(is_followed ? kStoredToWorkspace : from.rule, from.cause, [&] {
    Sighting sighting = with_use(from.sighting, wave, lane);
    sighting.message += ", and the value reaches " + what;
    return sighting;
  });
}

}  // namespace gfxsim::check
