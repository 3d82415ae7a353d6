#include "host_ref/gemm.h"

#include <algorithm>

namespace gfxsim::ref {
namespace {

double expanded(const Operand& operand, const Coordinates& position, int part) {
  for (const Index which : {0, 1}) {
    const Coordinates stored = {position[kBatch], position[kRow], position[kColumn] / 4 * 2 + which};
    if (value_at(operand.positions->values, stored) == static_cast<double>(position[kColumn] % 4))
      return value_at(operand.tensor->values, stored, part);
  }
  return 0;
}

}  // namespace

void Operand::read(const Line& line, int part, double* out) const {
  Coordinates position = line.start;
  Index& along = position[line.axis];
  if (positions == nullptr) {
    tensor->values(line, part, out);
  } else {
    for (Index index = 0; index < line.length; ++index, ++along) out[index] = expanded(*this, position, part);
  }
  if (!scales) return;
  const Index block = line.axis == kRow ? scales->block_rows : scales->block_columns;
  const Index start = line.start[line.axis];
  const Index end = start + line.length;
  std::vector<double> factors((end + block - 1) / block - start / block);
  scales->tensor->values({scales->block_of(line.start), line.axis, std::ssize(factors)}, 0, factors.data());
  Index next = (start / block + 1) * block;
  const double* factor = factors.data();
  for (along = start; along < end; ++factor, next += block) {
    for (const Index stop = std::min(next, end); along < stop; ++along) out[along - start] *= *factor;
  }
}

}  // namespace gfxsim::ref
