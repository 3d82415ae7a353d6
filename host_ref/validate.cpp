#include "host_ref/validate.h"

#include <tbb/parallel_for_each.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace gfxsim::ref {
namespace {

constexpr double kJustUnderOne = 1 - 0x1p-53;

/// Judges the rows of one tensor.
class Judge {
 public:
  Judge(const Tensor& tensor, const Stored& stored)
      : tensor_(tensor), type_(*tensor.type), stored_(stored), verdict_(tensor.name, tensor.shape()) {}

  /// `expect(part, out)` gives the expected values. `scales`, if any, are what the stored values are
  /// multiplied by.
  template <class Expect>
  void judge_row(const Line& row, Expect expect, const double* scales = nullptr) {
    codes_.resize(row.length);
    expected_.resize(row.length);
    already_wrong_.assign(row.length, false);
    verdict_.count_checked(row);
    for (int part = 0; part < type_.parts; ++part) {
      tensor_.read(stored_, row, part, codes_.data());
      expect(part, expected_.data());
      for (Index index = 0; index < row.length; ++index) {
        if (scales == nullptr && is_plainly_right(expected_[index], type_.decode(codes_[index]))) continue;
        Mismatch found =
            measure(expected_[index], type_.decode(codes_[index]), scales == nullptr ? 1 : scales[index]);
        verdict_.max_error = std::max(verdict_.max_error, found.share);
        if (found.share <= 1 || already_wrong_[index]) continue;
        already_wrong_[index] = true;
        found.position = {row.start[kBatch], row.start[kRow], row.start[kColumn] + index};
        found.part = part;
        verdict_.count_wrong(found, codes_[index] != initial_code(found.position, part));
      }
    }
  }

  Verdict& verdict() { return verdict_; }

 private:
  /// Nearly every element is right, and no further off than an earlier one.
  bool is_plainly_right(Bounded expected, double stored) const {
    if (stored == expected.value) return true;
    if (!(expected.error > 0)) return false;
    const double bound =
        expected.error + type_.spacing(std::fabs(expected.value) + expected.error) * kJustUnderOne;
    return std::fabs(stored - expected.value) < bound * std::min(verdict_.max_error, 1.0);
  }

  Mismatch measure(Bounded expected, double stored, double scale) const {
    const double value = expected.value / scale;
    const double error = expected.error / scale;
    const double size = std::fabs(value) + error;
    Mismatch found{.expected = expected.value, .actual = stored * scale};
    if (error == 0 && stored == value) return found;
    if (error == 0 && type_.is_integer() && value == std::trunc(value)) {
      found.expected = type_.round(value) * scale;  // it wraps
    } else if (error != 0 || type_.round(value) != value) {
      // The kernel may round either way, but no further than to a neighbour.
      found.bound = (error + type_.spacing(size) * kJustUnderOne) * scale;
    }
    const double distance = std::fabs(found.actual - found.expected);
    if (distance <= found.bound && std::isfinite(distance)) {
      found.share = distance == 0 ? 0 : distance / found.bound;
    } else if (!agree_beyond_range(value, size, stored)) {
      found.share = std::isfinite(distance) ? distance / found.bound : HUGE_VAL;
    }
    return found;
  }

  /// NaN matches NaN, and a value too large for the type matches what the type overflows to.
  bool agree_beyond_range(double value, double size, double stored) const {
    if (std::isnan(value)) return std::isnan(stored);
    if (type_.is_integer() || size <= type_.largest()) return false;
    const double overflowed = type_.round(std::copysign(HUGE_VAL, value));
    return stored == overflowed || (std::isnan(overflowed) && std::isnan(stored)) ||
           (type_.bits <= 8 && stored == std::copysign(type_.largest(), value));
  }

  Code initial_code(const Coordinates& position, int part) const {
    return tensor_.values ? type_.encode(value_at(tensor_.values, position, part))
                          : tensor_.filler(tensor_.layout.index_of(position));
  }

  const Tensor& tensor_;
  const Element& type_;
  const Stored& stored_;
  Verdict verdict_;
  std::vector<Code> codes_;
  std::vector<Bounded> expected_;
  std::vector<bool> already_wrong_;
};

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
  const Values scale_values = gemm.d_scales ? output_scales(*gemm.d_scales, output.d_scales) : nullptr;
  tbb::parallel_for_each(cut_up(regions), [&](const Region& piece) {
    const Reference reference(gemm, piece);
    Judge judge(*gemm.d, output.d);
    std::vector<double> scales(scale_values ? piece.columns : 0);
    for (Index row = 0; row < piece.rows; ++row) {
      const Line line{{piece.batch, piece.row + row, piece.column}, kColumn, piece.columns};
      if (scale_values) scale_values(line, 0, scales.data());
      judge.judge_row(
          line, [&](int part, Bounded* out) { reference.expect_row(row, part, out); },
          scale_values ? scales.data() : nullptr);
    }
    const std::scoped_lock lock(merging);
    verdict.merge(judge.verdict());
  });
  check_padding(*gemm.d, output.d, verdict);
  return verdict;
}

Verdict compare(const Tensor& tensor, const Stored& stored, const Values& expected, Tolerance tolerance) {
  Judge judge(tensor, stored);
  const Coordinates& shape = tensor.shape();
  std::vector<double> values(shape[kColumn]);
  for (Index row = 0; row < shape[kBatch] * shape[kRow]; ++row) {
    const Line line{{row / shape[kRow], row % shape[kRow], 0}, kColumn, shape[kColumn]};
    judge.judge_row(line, [&](int part, Bounded* out) {
      expected(line, part, values.data());
      for (const double value : values)
        *out++ = {value,
                  std::isfinite(value) ? tolerance.absolute + tolerance.relative * std::fabs(value) : 0};
    });
  }
  check_padding(tensor, stored, judge.verdict());
  return judge.verdict();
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
