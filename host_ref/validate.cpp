#include "host_ref/validate.h"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "host_ref/causes.h"
#include "host_ref/judge.h"

namespace gfxsim::ref {
namespace {

void check_padding(const Tensor& tensor, const Stored& stored, Verdict& verdict) {
  const Index element_bits = Index{tensor.type->bits} * tensor.type->parts;
  for (const auto& [offset, bytes] : stored.touched) {
    const Index end = std::min(static_cast<Index>(offset + bytes) * 8 / element_bits, tensor.layout.size());
    for (Index index = (static_cast<Index>(offset) * 8 + element_bits - 1) / element_bits; index < end;) {
      Layout::Run run = tensor.run_at(index);
      const Index run_end = index + std::min(run.line.length, end - index);
      for (; run.is_padding && index < run_end; ++index, ++run.line.start[run.line.axis]) {
        const Code filler = tensor.filler(index);
        if (tensor.code_at(stored.data, index, 0) == filler &&
            tensor.code_at(stored.data, index, tensor.type->parts - 1) == filler)
          continue;
        if (verdict.stray_writes++ == 0) verdict.first_stray = run.line.start;
      }
      index = run_end;
    }
  }
}

/// Large pieces make the inputs fewer times; small ones keep every thread busy.
std::vector<Region> cut_up(const std::vector<Region>& regions) {
  std::vector<Region> pieces;
  for (Index side = 1024;
       side >= 128 && pieces.size() < static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
       side /= 2) {
    pieces.clear();
    for (const Region& region : regions) {
      for (Index row = 0; row < region.rows; row += side) {
        for (Index column = 0; column < region.columns; column += side) {
          pieces.push_back({region.batch, region.row + row, region.column + column,
                            std::min(side, region.rows - row), std::min(side, region.columns - column)});
        }
      }
    }
  }
  return pieces;
}

Values output_scales(const Scales& scales, const Stored& stored) {
  return by_position(
      [scales, values = values_in(*scales.tensor, stored)](const Coordinates& at, int /*part*/) {
        return value_at(values, scales.block_of(at));
      });
}

/// Whether a correct kernel's errors are as often toward zero as away from it. A factor that is rounded once
/// and used in every element, as a scale may be, moves them all one way by a last place of the sums.
bool has_even_errors(const Gemm& gemm) {
  const bool shares_factor = gemm.a.scales || gemm.b.scales || gemm.a.tensor->type->unused_bits != 0;
  return gemm.random_signs && !gemm.exact_sums && gemm.rounding == Rounding::nearest && !gemm.matrix_cores &&
         !gemm.epilogue && !gemm.d_scales && !gemm.d->type->is_integer() &&
         !(shares_factor && (gemm.d->type->bits > 16 || gemm.has_narrow_sums()));
}

/// The scale of each element along a row of D, and the largest magnitude that is stored in its block.
class BlockScales {
 public:
  BlockScales(const Gemm& gemm, const GemmOutput& output)
      : gemm_(gemm),
        scales_(output_scales(*gemm.d_scales, output.d_scales)),
        stored_(values_in(*gemm.d, output.d)) {}

  std::vector<Judge::Scale> along(const Line& row) {
    std::vector<double> factors(row.length);
    scales_(row, 0, factors.data());
    std::vector<Judge::Scale> scales;
    scales.reserve(row.length);
    Coordinates position = row.start;
    for (const double factor : factors) {
      const auto [found, is_new] = largest_.try_emplace(gemm_.d_scales->block_of(position));
      if (is_new) found->second = largest_in(found->first);
      scales.push_back({factor, found->second});
      ++position[kColumn];
    }
    return scales;
  }

 private:
  double largest_in(const Coordinates& block) const {
    const Scales& scales = *gemm_.d_scales;
    const Coordinates& extent = gemm_.d->extent(block[kBatch]);
    const Index first_row = block[kRow] * scales.block_rows;
    const Index first_column = block[kColumn] * scales.block_columns;
    std::vector<double> values(std::min(scales.block_columns, extent[kColumn] - first_column));
    double largest = 0;
    for (Index row = first_row; row < std::min(first_row + scales.block_rows, extent[kRow]); ++row) {
      stored_({{block[kBatch], row, first_column}, kColumn, std::ssize(values)}, 0, values.data());
      for (const double value : values) largest = std::max(largest, std::fabs(value));
    }
    return largest;
  }

  const Gemm& gemm_;
  Values scales_;
  Values stored_;
  std::map<Coordinates, double> largest_;
};

Verdict judge_piece(const Gemm& gemm, const GemmOutput& output, const Region& piece) {
  const Reference reference(gemm, piece);
  Judge judge(*gemm.d, output.d, Conversion::of(gemm), has_even_errors(gemm));
  std::optional<BlockScales> scales;
  if (gemm.d_scales) scales.emplace(gemm, output);
  for (Index row = 0; row < piece.rows; ++row) {
    const Line line{{piece.batch, piece.row + row, piece.column}, kColumn, piece.columns};
    judge.judge_row(
        line, [&](int part, Bounded* out) { reference.expect_row(row, part, out); },
        [&](int part, Bounded* out) { reference.expect_row_with(0, row, part, out); },
        scales ? scales->along(line) : std::vector<Judge::Scale>{});
  }
  return std::move(judge.verdict());
}

}  // namespace

std::vector<Region> whole_output(const Gemm& gemm) {
  std::vector<Region> regions;
  regions.reserve(gemm.batch);
  for (Index batch = 0; batch < gemm.batch; ++batch)
    regions.push_back({batch, 0, 0, gemm.sizes_of(batch)[0], gemm.sizes_of(batch)[1]});
  return regions;
}

Verdict validate(const Gemm& gemm, const GemmOutput& output, const std::vector<Region>& regions) {
  Verdict verdict(gemm.d->name, gemm.d->shape());
  std::mutex merging;
  tbb::parallel_for_each(cut_up(regions), [&](const Region& piece) {
    const Verdict part = judge_piece(gemm, output, piece);
    const std::scoped_lock lock(merging);
    verdict.merge(part);
  });
  check_padding(*gemm.d, output.d, verdict);
  verdict.knows_unwritten = gemm.d->shows_unwritten();
  verdict.statistics_decide = gemm.random_signs;
  // Where the problem itself has no products, the right answer is all that can be asked for.
  const bool is_empty = verdict.checked == 0 && (!regions.empty() || gemm.m * gemm.n * gemm.batch == 0);
  verdict.is_telling |= is_empty || gemm.k == 0 || gemm.alpha == 0.0;
  if (!verdict.passed()) verdict.cause = likely_cause(gemm, verdict);
  return verdict;
}

Verdict compare(const Tensor& tensor, const Stored& stored, const Values& expected, Tolerance tolerance) {
  Judge judge(tensor, stored, {tensor.type, Rounding::any}, false);
  const Coordinates& shape = tensor.shape();
  std::vector<double> values(shape[kColumn]);
  bool expects_more_than_zeros = false;
  for (Index row = 0; row < shape[kBatch] * shape[kRow]; ++row) {
    const Line line{{row / shape[kRow], row % shape[kRow], 0}, kColumn, shape[kColumn]};
    const auto expect = [&](int part, Bounded* out) {
      expected(line, part, values.data());
      for (const double value : values) {
        const bool is_number = std::isfinite(value);
        expects_more_than_zeros = expects_more_than_zeros || (is_number && tensor.type->round(value) != 0);
        *out++ = {value, {is_number ? tolerance.absolute + tolerance.relative * std::fabs(value) : 0}};
      }
    };
    judge.judge_row(line, expect,
                    [&](int /*part*/, Bounded* out) { std::fill_n(out, line.length, Bounded{}); });
  }
  Verdict& verdict = judge.verdict();
  check_padding(tensor, stored, verdict);
  verdict.knows_unwritten = tensor.shows_unwritten();
  verdict.is_telling |= !expects_more_than_zeros || (tolerance.absolute == 0 && tolerance.relative == 0);
  return verdict;
}

Values values_in(const Tensor& tensor, const Stored& stored) {
  return [&tensor, stored](const Line& line, int part, double* out) {
    std::vector<Code> codes(line.length);
    tensor.read(stored, line, part, codes.data());
    for (const Code code : codes)
      *out++ = (part == 1 && tensor.conjugated ? -1 : 1) * tensor.type->decode(code);
  };
}

Values output_values(const Gemm& gemm, const GemmOutput& output) {
  Values stored = values_in(*gemm.d, output.d);
  if (!gemm.d_scales) return stored;
  return by_position(
      [stored, scales = output_scales(*gemm.d_scales, output.d_scales)](const Coordinates& at, int part) {
        return value_at(stored, at, part) * value_at(scales, at);
      });
}

}  // namespace gfxsim::ref
