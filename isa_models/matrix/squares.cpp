#include "isa_models/matrix/squares.h"

#include <algorithm>

#include "isa_models/matrix/operand_notes.h"

namespace gfxsim::isa {
namespace {

struct ChainBatch {
  SquareRoutine routine;
  SquareJobs jobs;
  bool from_registers;
  std::vector<u32> notes;   // the workspace offset of each operand's
  std::vector<Step> steps;  // if operands have copies
};

/// Each 16 lanes of D come from their own copy of A and B. The operands have as many bytes as `notes` says.
[[gnu::noinline]] void multiply_copies(Wave& wave, const Step& step, SquareOrigins origins) {
  const auto& own = step.detail<SquareProduct>();
  const Product& product = *own.plain.product;
  const u32 copy_bytes = own.notes->front() / product.copies;
  for (const u32 offset : {step.a, step.b}) {
    std::byte* operand = wave.matrix_workspace + offset;
    if ((load<u32>(operand + own.notes->front()) & operand_note::kCopiesDiffer) != 0) continue;
    for (u32 copy = 1; copy < product.copies; ++copy)
      std::memcpy(operand + copy * copy_bytes, operand, copy_bytes);
  }
  constexpr u32 kWords = kPanelWidth * kPanelWidth;
  u32* d = origins.d;
  if (own.packing == FactorPacking::value) {
    if (step.c == kZeroAddend) std::fill_n(d, kWords, 0);
    const Step plain{nullptr,
                     step.d,
                     step.a,
                     step.b,
                     step.c == kZeroAddend ? step.d : step.c,
                     std::bit_cast<u64>(&own.plain)};
    return multiply(product.summation, kPanelWidth, false)(wave, plain);
  }
  alignas(64) std::array<u32, kWords> whole;
  origins.d = whole.data();
  for (u32 copy = 0; copy < product.copies; ++copy, origins.a += copy_bytes, origins.b += copy_bytes) {
    own.routine.run(wave, own.routine, own.alone, origins);
    for (u32 first = copy * kPanelWidth; first < kWords; first += wave.lanes)
      store(d + first, load<PanelWords>(&whole[first]));
  }
}

void multiply_batch(Wave& wave, const Step& step) {
  const auto& batch = step.detail<ChainBatch>();
  u32 notes = 0;
  for (const u32 offset : batch.notes) notes |= load<u32>(wave.matrix_workspace + offset);
  if ((notes & operand_note::kCopiesDiffer) != 0) [[unlikely]] {
    for (const Step& each : batch.steps) multiply_squares(wave, each);
    return;
  }
  const std::byte* operands =
      batch.from_registers ? reinterpret_cast<const std::byte*>(wave.vgpr) : wave.matrix_workspace;
  batch.routine.run(wave, batch.routine, batch.jobs, {operands, operands, wave.vgpr, wave.vgpr, notes != 0});
}

/// By row, counted through all panels, where it lies in the operand.
std::vector<u32> offsets_of_rows(const Widening& plan, bool is_copied, u32 row_bytes) {
  std::vector<u32> offsets(plan.used_rows());
  for (u32 row = 0; row < offsets.size(); ++row) offsets[is_copied ? plan.rows[row] : row] = row * row_bytes;
  return offsets;
}

}  // namespace

SquareProduct::SquareProduct(const Product& product, const SquareRoutine& routine, const OperandForms& forms)
    : plain{&product}, routine(routine), packing(forms.packing) {
  const u32 row_bytes = sizeof(PanelWords) * (product.summation == Summation::doubles ? 2 : 1);
  const std::vector<u32> of_a = offsets_of_rows(forms.plans[0], forms.are_copied, row_bytes);
  const std::vector<u32> of_b = offsets_of_rows(forms.plans[1], forms.are_copied, row_bytes);
  const u32 rows = forms.plans[0].stored_k;
  for (const Product::Square& square : product.squares) {
    std::vector<Link>& own = links.emplace_back();
    for (u32 row = 0; row < rows; row += routine.depth)
      own.push_back({of_a[square.a * rows + row], {of_b[square.b * rows + row]}});
    alone.add({0, 0, square.output.data()}, own, routine.most_squares);
  }
  if (forms.have_notes) notes = {notes_offset(forms.plans[0]), notes_offset(forms.plans[1])};
}

void multiply_squares(Wave& wave, const Step& step) {
  const auto& own = step.detail<SquareProduct>();
  const std::byte* a = wave.matrix_workspace + step.a;
  const std::byte* b = wave.matrix_workspace + step.b;
  const u32 notes = own.notes ? load<u32>(a + own.notes->front()) | load<u32>(b + own.notes->back()) : 0;
  const SquareOrigins origins{a, b, step.c == kZeroAddend ? nullptr : wave.vgpr + step.c, wave.vgpr + step.d,
                              (notes & operand_note::kExtremeValues) != 0};
  if ((notes & operand_note::kCopiesDiffer) != 0) [[unlikely]]
    return multiply_copies(wave, step, origins);
  own.routine.run(wave, own.routine, own.alone, origins);
}

OwningStep multiply_chains(std::span<const Chain> chains, bool from_registers) {
  const auto& own = chains.front().front().detail<SquareProduct>();
  const Product& product = *own.plain.product;
  const u32 unit = from_registers ? sizeof(u32) : 1;
  ChainBatch batch{own.routine, {}, from_registers};
  std::vector<Link> links;
  for (const Chain& chain : chains) {
    for (std::size_t square = 0; square < product.squares.size(); ++square) {
      links.clear();
      for (const Step& step : chain) {
        for (const Link& link : own.links[square])
          links.push_back({step.a * unit + link.a, {step.b * unit + link.b[0]}});
      }
      batch.jobs.add({chain.front().c, chain.front().d, product.squares[square].output.data()}, links,
                     own.routine.most_squares);
    }
    for (const Step& step : chain) {
      if (product.copies > 1) batch.steps.push_back(step);
      if (own.notes)
        batch.notes.insert(batch.notes.end(), {step.a + own.notes->front(), step.b + own.notes->back()});
    }
  }
  std::ranges::sort(batch.notes);
  batch.notes.erase(std::ranges::unique(batch.notes).begin(), batch.notes.end());
  return with_detail({multiply_batch}, std::move(batch));
}

}  // namespace gfxsim::isa
