#include "sim/timing/tracer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace gfxsim::timing {
namespace {

using isa::WaveStatus;

/// A block's accesses are measured in its first visits: more of them for a short block, which may take many
/// to cross a cache line.
u32 measured_visits(const ListedBlock& block) { return block.accesses < 16 ? 32 : 8; }

/// Bounds the memory that the streams take.
constexpr u64 kMostBlocks = u64{1} << 26;
constexpr u32 kSurveyedVisits = 2;
constexpr u64 kSurveyedInstructions = 1 << 13;
/// Turns in which the waves that can run all spin, before the workgroup is taken to wait for another.
constexpr u32 kMostIdleTurns = 4;
/// A wave that polls one address more often spins, even if it counts its tries.
constexpr u32 kMostPolls = 4096;

}  // namespace

u32 TraceContext::buffer_at(u64 address) {
  const isa::Region* region = memory.region_before(address);
  if (region == nullptr) return kNoBuffer;
  const auto [known, is_new] = buffers.try_emplace(region, low_word(recording.buffers.size()));
  if (is_new) {
    const bool is_arguments =
        region->base == dispatch.arguments().address() || region->base == dispatch.packet().address();
    recording.buffers.push_back({region->name, region->size, is_arguments});
  }
  return known->second;
}

Tracer::Tracer(TraceContext& context)
    : context_(context),
      workgroup_(context.dispatch, {&context.memory, nullptr, this, context.instruction_limit}),
      l1_(1) {}

void Tracer::start(u64 number, std::vector<std::vector<u64>>* lines) {
  lines_ = lines;
  blocks_ = 0;
  awaited_.reset();
  l1_ = LineCache(context_.device.l1_kib * 1024 / context_.device.line_bytes);
  waves_.assign(context_.dispatch.waves_per_workgroup(), {});
  // The other workgroups of a cluster or a cooperative grid are taken to keep pace.
  const auto cluster = std::make_shared<Cluster>();
  cluster->barrier.members = 1;
  workgroup_.start(
      number, context_.dispatch.cluster() ? cluster : nullptr,
      context_.dispatch.global_wave_sync() != nullptr ? &GlobalWaveSync::never_waiting() : nullptr);
}

bool Tracer::resume() {
  for (u32 idle_turns = 0; idle_turns < kMostIdleTurns; idle_turns = worked_ ? 0 : idle_turns + 1) {
    worked_ = false;
    if (workgroup_.take_turn() == Workgroup::Turn::finished) return true;
  }
  return false;
}

ListedBlock& Tracer::list(WaveState& state, const Block& block) {
  if (state.last == nullptr) return context_.listing.list(block);
  ListedBlock*& successor = state.last->successor;
  if (successor == nullptr || successor->block != &block) successor = &context_.listing.list(block);
  return *successor;
}

void Tracer::run(isa::Wave& wave, const Block& block, const isa::Instruction*& running) {
  if (++blocks_ > kMostBlocks) {
    throw KernelStop(
        KernelStop::Kind::hang,
        fmt::format(
            "hang: a workgroup took more than the {} branches that can be traced, as an endless loop would",
            kMostBlocks),
        position());
  }
  WaveState& state = waves_[wave.index];
  ListedBlock& listed = list(state, block);
  state.last = &listed;
  state.stream.blocks.push_back(listed.index);
  if (state.visits.size() <= listed.index) {
    state.visits.resize(context_.recording.blocks.size());
    state.samples.resize(context_.recording.accesses);
    state.addresses.resize(context_.recording.accesses);
    state.stream.accesses.resize(context_.recording.accesses);
  }
  const u32 visits = ++state.visits[listed.index];
  const bool measured = visits <= measured_visits(listed);
  const u32 new_polls = wave.next_polled;
  const u32 repeated_polls = wave.repeated_polls;
  if (!measured && context_.skips_steady_accesses && !listed.uses_scratch &&
      !context_.listing.data_steers(listed, state.stream.blocks)) {
    listed.skipped = true;
    for (const isa::Step& step : listed.bookkeeping) step.run(wave, step);
  } else {
    run_instructions(wave, measured, running);
  }
  if (wave.next_polled != new_polls || wave.repeated_polls != repeated_polls)
    collapse_spin(wave, wave.repeated_polls != repeated_polls);
  worked_ |= state.poll.period == 0 || state.stream.blocks.size() > state.poll.visits + state.poll.period;
  if (lines_ != nullptr && ((listed.loads && visits == kSurveyedVisits) ||
                            wave.instructions + block.length > kSurveyedInstructions))
    wave.status = WaveStatus::ended;
}

void Tracer::run_instructions(isa::Wave& wave, bool measured, const isa::Instruction*& running) {
  WaveState& state = waves_[wave.index];
  wave.listener = measured ? this : nullptr;
  // In a survey, a block with matrix instructions reads only their operands from the LDS.
  const bool skips_lds = lines_ != nullptr && context_.skips_steady_accesses && state.last->multiplies;
  operation_ = context_.recording.operations_of(state.last->index).data();
  for (const isa::Instruction& instruction : state.last->block->instructions) {
    const u32 polls = wave.next_polled + wave.repeated_polls;
    missed_ = false;
    address_.reset();
    running = &instruction;
    if (!is_left_out(instruction) && !(skips_lds && instruction.pipe == isa::Pipe::lds)) {
      for (const isa::Step& step : instruction.steps) step.run(wave, step);
    }
    if (const u32 access = operation_->access; measured && access != kNoAccess) {
      const bool polled = wave.next_polled + wave.repeated_polls != polls;
      ++state.samples[access];
      state.stream.accesses[access].misses += missed_ || polled ? 1 : 0;
      const auto flag = polled && address_ ? context_.flags.find(*address_) : context_.flags.end();
      if (flag != context_.flags.end() && flag->second.workgroup != number() && !awaited_ &&
          instruction.direction != isa::Direction::atomic) {
        awaited_ = {flag->second, access};
      }
    }
    ++operation_;
  }
  wave.listener = nullptr;
}

/// How often a wave spins depends on the order in which workgroups are traced, so only its last poll is kept.
void Tracer::collapse_spin(const isa::Wave& wave, bool repeated) {
  WaveState& state = waves_[wave.index];
  Poll& poll = state.poll;
  const auto scalars = std::span(wave.sgpr).first(poll.scalars.size());
  std::vector<u32>& stream = state.stream.blocks;
  if (!repeated || poll.block != state.last) {
    poll = {state.last, stream.size()};
  } else if (poll.period != 0 || std::ranges::equal(scalars, poll.scalars) || ++poll.repeats > kMostPolls) {
    poll.period = stream.size() - poll.visits;
    stream.resize(poll.visits);
    // However long it spins, its last poll must still be measured.
    state.visits[state.last->index] = 1;
  }
  std::ranges::copy(scalars, poll.scalars.begin());
}

void Tracer::on_access(const isa::Wave& wave, const isa::MemoryAccess& access) {
  if (operation_->access == kNoAccess) return;
  WaveState& state = waves_[wave.index];
  Access& cost = state.stream.accesses[operation_->access];
  if (access.space == isa::Space::global) {
    if (access.lanes != 0) note_global(state, access, cost);
  } else if (access.space == isa::Space::scratch) {
    state.last->uses_scratch = true;
    note_scratch(wave, access, cost);
  } else if (lines_ == nullptr) {
    const LdsCost lds = lds_cost(access, context_.device);
    // Data that comes from memory does not pass through the registers.
    const auto direct =
        static_cast<f32>(access.bytes * access.addresses.size()) / (4 * context_.device.lds_banks);
    cost.lds_cycles += operation_->kind == Kind::lds ? static_cast<f32>(lds.cycles) : direct;
    if (operation_->kind == Kind::lds) cost.conflict_cycles += static_cast<f32>(lds.conflict_cycles);
  }
}

void Tracer::note_scratch(const isa::Wave& wave, const isa::MemoryAccess& access, Access& cost) {
  for_each_bit(access.lanes, [&](u32 lane) {
    const u32 offset = low_word(std::min<u64>(access.addresses[lane], wave.scratch_bytes));
    cost.scratch_words = {std::min(cost.scratch_words[0], offset / 4),
                          std::max(cost.scratch_words[1], (offset + access.bytes + 3) / 4)};
  });
  // Scratch memory interleaves the lanes' dwords, so only a dword at a time is dense.
  const auto bytes = static_cast<f32>(std::max(access.bytes, 4U) * wave.lanes);
  cost.segments += bytes / kSegmentBytes * (access.bytes > 4 ? 4 : 1);
  missed_ = std::size_t{wave.scratch_bytes} * wave.lanes * waves_.size() >
            std::size_t{context_.device.l1_kib} * 1024 / 2;
  if (missed_) cost.bytes += bytes;
}

void Tracer::note_global(WaveState& state, const isa::MemoryAccess& access, Access& cost) {
  const u64 address = access.addresses[std::countr_zero(access.lanes)];
  address_ = address;
  if (cost.buffer == kNoBuffer) cost.buffer = context_.buffer_at(address);
  segments_.clear();
  list_segments(access, segments_);
  const bool loads = access.direction == isa::Direction::load;
  if (!loads && segments_.size() == 1 && lines_ == nullptr)
    context_.flags.try_emplace(address, FlagWrite{number(), operation_->access});
  if (operation_->kind == Kind::scalar_memory) {
    auto& lines = state.scalar_lines;
    missed_ = !loads || std::ranges::find(lines, segments_.front()) == lines.end();
    if (missed_) lines[state.scalar_misses++ % lines.size()] = segments_.front();
    return;
  }
  const u32 useful = access.bytes * std::popcount(access.lanes);
  cost.segments += static_cast<f32>(std::max<u64>(segments_.size(), useful / kSegmentBytes));
  if (lines_ == nullptr) {
    const u64 last = std::exchange(state.addresses[operation_->access], address);
    const u64 step = std::max(last, address) - std::min(last, address);
    if (last != 0 && step != 0 && step < (cost.step == 0 ? ~0U : cost.step)) cost.step = low_word(step);
    cost.l1_bank_lines += static_cast<f32>(deepest_l1_bank(segments_, context_.device.line_bytes));
    if (access.direction == isa::Direction::store)
      cost.scattered += static_cast<f32>(count_segments_by_quads(access));
  }
  if (!loads) {
    // The L2 merges partial stores, but an atomic costs the same however little of its segment it changes.
    const u64 whole = segments_.size() * kSegmentBytes;
    cost.bytes += static_cast<f32>(access.direction == isa::Direction::atomic ? std::max<u64>(whole, useful)
                                                                              : std::min<u64>(whole, useful));
    missed_ = true;
    return;
  }
  note_lines(cost);
}

void Tracer::note_lines(Access& cost) {
  const auto line_bytes = static_cast<f32>(context_.device.line_bytes);
  u64 last = ~u64{0};
  for (const u64 segment : segments_) {
    const u64 line = segment * kSegmentBytes >> std::countr_zero(context_.device.line_bytes);
    if (std::exchange(last, line) == line || (l1_.touch(line) && !operation_->skips_l1)) continue;
    missed_ = true;
    cost.bytes += line_bytes;
    if (lines_ == nullptr || cost.buffer == kNoBuffer) continue;
    if (lines_->size() <= cost.buffer) lines_->resize(cost.buffer + 1);
    (*lines_)[cost.buffer].push_back(line);
  }
}

std::vector<Tracer::Stream> Tracer::take_streams() {
  std::vector<Stream> streams;
  for (WaveState& state : waves_) {
    for (std::size_t index = 0; index < state.samples.size(); ++index) {
      Access& sum = state.stream.accesses[index];
      for (f32* part : {&sum.lds_cycles, &sum.conflict_cycles, &sum.segments, &sum.bytes, &sum.misses,
                        &sum.scattered, &sum.l1_bank_lines})
        *part /= static_cast<f32>(std::max(state.samples[index], 1U));
    }
    streams.push_back(std::move(state.stream));
  }
  return streams;
}

}  // namespace gfxsim::timing
