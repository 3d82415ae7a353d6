#include "sim/timing/tracer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "isa_models/errors.h"
#include "isa_models/memory/spaces.h"
#include "sim/engine/initial_state.h"
#include "sim/text.h"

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
/// Rounds in which the waves that can run all spin, before the workgroup is taken to wait for another.
constexpr u32 kPatience = 16;
/// A wave that polls one address more often spins, even if it counts its tries.
constexpr u32 kMostPolls = 4096;

}  // namespace

u32 TraceContext::buffer_at(u64 address) {
  const isa::Region* region = isa::region_before(regions, address);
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
      register_bytes_(std::size_t{isa::kStagingRows + context.dispatch.shape().vgprs} *
                      context.dispatch.shape().lanes * 4),
      scratch_bytes_(std::size_t{context.dispatch.scratch_bytes()} * context.dispatch.shape().lanes),
      storage_(isa::kMatrixWorkspaceBytes +
               (register_bytes_ + scratch_bytes_) * context.dispatch.waves_per_workgroup() +
               context.dispatch.lds_bytes()),
      waves_(context.dispatch.waves_per_workgroup()),
      l1_(1) {}

void Tracer::start(u64 number, std::vector<std::vector<u64>>* lines) {
  const Dispatch& dispatch = context_.dispatch;
  number_ = number;
  lines_ = lines;
  instructions_ = 0;
  rounds_ = 0;
  awaited_.reset();
  l1_ = LineCache(context_.device.l1_kib * 1024 / context_.device.line_bytes);
  // The other workgroups of a cluster are taken to keep pace.
  const auto cluster = std::make_shared<Cluster>();
  cluster->barrier.members = 1;
  barriers_.reset(low_word(waves_.size()), dispatch.cluster() ? cluster : nullptr);
  std::byte* registers = storage_.data() + isa::kMatrixWorkspaceBytes;
  std::byte* scratch = registers + register_bytes_ * waves_.size();
  for (u32 index = 0; index < waves_.size(); ++index) {
    waves_[index] = {};
    isa::Wave& wave = waves_[index].wave;
    wave.vgpr = reinterpret_cast<u32*>(registers + register_bytes_ * index);
    wave.matrix_workspace = storage_.data();
    wave.lanes = dispatch.shape().lanes;
    wave.index = index;
    wave.workgroup_number = low_word(number);
    wave.regions = context_.regions;
    wave.lds = {scratch + scratch_bytes_ * waves_.size(), dispatch.lds_bytes()};
    wave.scratch_bytes = dispatch.scratch_bytes();
    wave.scratch = scratch + scratch_bytes_ * index;
    wave.barriers = &barriers_;
    initialize_wave(wave, dispatch, dispatch.position_of(number));
  }
}

bool Tracer::run() {
  for (u32 idle_rounds = 0; idle_rounds < kPatience;) {
    bool worked = false;
    bool unfinished = false;
    for (Resident& resident : waves_) {
      isa::Wave& wave = resident.wave;
      if (wave.status == WaveStatus::ended) continue;
      unfinished = true;
      if (wave.status == WaveStatus::waiting && !barriers_.try_pass(wave)) continue;
      wave.status = WaveStatus::running;
      run_block(resident);
      worked |= resident.stream.blocks.size() > resident.poll.visits + resident.poll.period ||
                resident.poll.period == 0;
      if (wave.status == WaveStatus::ended) barriers_.end(wave);
    }
    if (!unfinished) return true;
    if (++rounds_ * waves_.size() > kMostBlocks) {
      throw KernelStop(
          KernelStop::Kind::hang,
          fmt::format(
              "hang: a workgroup took more than the {} branches that can be traced, as an endless loop would",
              kMostBlocks),
          position());
    }
    if (instructions_ > context_.instruction_limit) {
      throw KernelStop(
          KernelStop::Kind::hang,
          fmt::format("hang: a workgroup ran past the limit of {} instructions, as an endless loop "
                      "would; --max-instructions sets another",
                      context_.instruction_limit),
          position());
    }
    idle_rounds = worked ? 0 : idle_rounds + 1;
  }
  return false;
}

ListedBlock& Tracer::next_block(Resident& resident) {
  Program& program = context_.dispatch.program();
  if (resident.last == nullptr) return context_.listing.list(program.block_for(resident.wave));
  const Block& block = program.block_after(*resident.last->block, resident.wave);
  ListedBlock*& successor = resident.last->successor;
  if (successor == nullptr || successor->block != &block) successor = &context_.listing.list(block);
  return *successor;
}

void Tracer::run_block(Resident& resident) {
  isa::Wave& wave = resident.wave;
  ListedBlock& listed = next_block(resident);
  resident.last = &listed;
  resident.stream.blocks.push_back(listed.index);
  if (resident.visits.size() <= listed.index) {
    resident.visits.resize(context_.recording.blocks.size());
    resident.samples.resize(context_.recording.accesses);
    resident.stream.accesses.resize(context_.recording.accesses);
  }
  const u32 visits = ++resident.visits[listed.index];
  const bool measured = visits <= measured_visits(listed);
  const u32 new_polls = wave.next_polled;
  const u32 repeated_polls = wave.repeated_polls;
  wave.pc = listed.block->end_pc;
  if (!measured && context_.skips_steady_accesses && !listed.uses_scratch &&
      !context_.listing.data_steers(listed, resident.stream.blocks)) {
    listed.skipped = true;
    for (const isa::Step& step : listed.bookkeeping) step.run(wave, step);
  } else {
    run_instructions(resident, measured);
  }
  wave.instructions += listed.block->length;
  instructions_ += listed.block->length;
  if (wave.next_polled != new_polls || wave.repeated_polls != repeated_polls)
    collapse_spin(resident, wave.repeated_polls != repeated_polls);
  if (lines_ != nullptr &&
      ((listed.loads && visits == kSurveyedVisits) || wave.instructions > kSurveyedInstructions))
    wave.status = WaveStatus::ended;
}

void Tracer::run_instructions(Resident& resident, bool measured) {
  isa::Wave& wave = resident.wave;
  wave.listener = measured ? this : nullptr;
  // In a survey, a block with matrix instructions reads only their operands from the LDS.
  const bool skips_lds = lines_ != nullptr && context_.skips_steady_accesses && resident.last->multiplies;
  operation_ = context_.recording.operations_of(resident.last->index).data();
  for (const isa::Instruction& instruction : resident.last->block->instructions) {
    const u32 polls = wave.next_polled + wave.repeated_polls;
    missed_ = false;
    address_.reset();
    try {
      if (!is_left_out(instruction) && !(skips_lds && instruction.pipe == isa::Pipe::lds)) {
        for (const isa::Step& step : instruction.steps) step.run(wave, step);
      }
    } catch (const isa::Fault& fault) {
      std::fesetround(FE_TONEAREST);
      const bool bounds = dynamic_cast<const isa::BoundsFault*>(&fault) != nullptr;
      throw KernelStop(bounds ? KernelStop::Kind::bounds : KernelStop::Kind::fault, fault.what(),
                       position_of(resident, instruction));
    } catch (const isa::Unsupported& gap) {
      std::fesetround(FE_TONEAREST);
      throw KernelStop(KernelStop::Kind::unsupported, gap.what(), position_of(resident, instruction));
    }
    if (const u32 access = operation_->access; measured && access != kNoAccess) {
      const bool polled = wave.next_polled + wave.repeated_polls != polls;
      ++resident.samples[access];
      resident.stream.accesses[access].misses += missed_ || polled ? 1 : 0;
      const auto flag = polled && address_ ? context_.flags.find(*address_) : context_.flags.end();
      if (flag != context_.flags.end() && flag->second.workgroup != number_ && !awaited_ &&
          !mentions(instruction.mnemonic, "_atomic")) {
        awaited_ = {flag->second, access};
      }
    }
    ++operation_;
  }
  wave.listener = nullptr;
}

/// How often a wave spins depends on the order in which workgroups are traced, so only its last poll is kept.
void Tracer::collapse_spin(Resident& resident, bool repeated) {
  Poll& poll = resident.poll;
  const auto scalars = std::span(resident.wave.sgpr).first(poll.scalars.size());
  std::vector<u32>& stream = resident.stream.blocks;
  if (!repeated || poll.block != resident.last) {
    poll = {resident.last, stream.size()};
  } else if (poll.period != 0 || std::ranges::equal(scalars, poll.scalars) || ++poll.repeats > kMostPolls) {
    poll.period = stream.size() - poll.visits;
    stream.resize(poll.visits);
    // However long it spins, its last poll must still be measured.
    resident.visits[resident.last->index] = 1;
  }
  std::ranges::copy(scalars, poll.scalars.begin());
}

void Tracer::on_access(const isa::Wave& wave, const isa::MemoryAccess& access) {
  if (operation_->access == kNoAccess) return;
  Resident& resident = waves_[wave.index];
  Access& cost = resident.stream.accesses[operation_->access];
  if (access.space == isa::Space::global) {
    if (access.lanes != 0) note_global(resident, access, cost);
  } else if (access.space == isa::Space::scratch) {
    resident.last->uses_scratch = true;
    // Scratch memory interleaves the lanes' dwords, so only a dword at a time is dense.
    const auto bytes = static_cast<f32>(std::max(access.bytes, 4U) * wave.lanes);
    cost.segments += bytes / kSegmentBytes * (access.bytes > 4 ? 4 : 1);
    missed_ = scratch_bytes_ * waves_.size() > std::size_t{context_.device.l1_kib} * 1024 / 2;
    if (missed_) cost.bytes += bytes;
  } else if (lines_ == nullptr) {
    const LdsCost lds = lds_cost(access, context_.device);
    // Data that comes from memory does not pass through the registers.
    const auto direct =
        static_cast<f32>(access.bytes * access.addresses.size()) / (4 * context_.device.lds_banks);
    cost.lds_cycles += operation_->kind == Kind::lds ? static_cast<f32>(lds.cycles) : direct;
    if (operation_->kind == Kind::lds) cost.conflict_cycles += static_cast<f32>(lds.conflict_cycles);
  }
}

void Tracer::note_global(Resident& resident, const isa::MemoryAccess& access, Access& cost) {
  const u64 address = access.addresses[std::countr_zero(access.lanes)];
  address_ = address;
  if (cost.buffer == kNoBuffer) cost.buffer = context_.buffer_at(address);
  segments_.clear();
  list_segments(access, segments_);
  const bool loads = access.direction == isa::Direction::load;
  if (!loads && segments_.size() == 1 && lines_ == nullptr)
    context_.flags.try_emplace(address, FlagWrite{number_, operation_->access});
  if (operation_->kind == Kind::scalar_memory) {
    auto& lines = resident.scalar_lines;
    missed_ = !loads || std::ranges::find(lines, segments_.front()) == lines.end();
    if (missed_) lines[resident.scalar_misses++ % lines.size()] = segments_.front();
    return;
  }
  const u32 useful = access.bytes * std::popcount(access.lanes);
  cost.segments += static_cast<f32>(std::max<u64>(segments_.size(), useful / kSegmentBytes));
  if (!loads) {
    // The L2 merges partial stores, but an atomic costs the same however little of its segment it changes.
    const u64 whole = segments_.size() * kSegmentBytes;
    cost.bytes += static_cast<f32>(access.direction == isa::Direction::atomic ? std::max<u64>(whole, useful)
                                                                              : std::min<u64>(whole, useful));
    missed_ = true;
    return;
  }
  for (const u64 segment : segments_) {
    const u64 line = segment * kSegmentBytes >> std::countr_zero(context_.device.line_bytes);
    if (l1_.touch(line)) continue;
    missed_ = true;
    cost.bytes += static_cast<f32>(context_.device.line_bytes);
    if (lines_ == nullptr || cost.buffer == kNoBuffer) continue;
    if (lines_->size() <= cost.buffer) lines_->resize(cost.buffer + 1);
    (*lines_)[cost.buffer].push_back(line);
  }
}

std::vector<Tracer::Stream> Tracer::take_streams() {
  std::vector<Stream> streams;
  for (Resident& resident : waves_) {
    for (std::size_t index = 0; index < resident.samples.size(); ++index) {
      Access& sum = resident.stream.accesses[index];
      for (f32* part : {&sum.lds_cycles, &sum.conflict_cycles, &sum.segments, &sum.bytes, &sum.misses})
        *part /= static_cast<f32>(std::max(resident.samples[index], 1U));
    }
    streams.push_back(std::move(resident.stream));
  }
  return streams;
}

WavePosition Tracer::position_of(const Resident& resident, const isa::Instruction& instruction) const {
  return {instruction.pc - context_.dispatch.program().base(), instruction.text,
          context_.dispatch.position_of(number_), resident.wave.index};
}

WavePosition Tracer::position() const {
  const Resident& busiest =
      *std::ranges::max_element(waves_, {}, [](const Resident& each) { return each.wave.instructions; });
  return position_of(busiest, busiest.last->block->instructions.back());
}

}  // namespace gfxsim::timing
