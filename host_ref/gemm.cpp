#include "host_ref/gemm.h"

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
  for (along = start; along < start + line.length;) {
    const double scale = value_at(scales->tensor->values, scales->block_of(position));
    for (const Index end = std::min(along - along % block + block, start + line.length); along < end; ++along)
      out[along - start] *= scale;
  }
}

}  // namespace gfxsim::ref
