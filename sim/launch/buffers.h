// The tensors of a run, each with its place in device memory.
#pragma once

#include <list>

#include "host_ref/validate.h"
#include "sim/engine/device_memory.h"
#include "sim/launch/exact_values.h"
#include "sim/launch/scope.h"

namespace gfxsim {

struct Buffer {
  ref::Tensor tensor;
  Allocation* allocation = nullptr;
  std::size_t axes = 2;  // as it is saved
  bool read_only = false;
  /// What memory starts as, bit for bit, where f64 would alter NaNs or large integers.
  std::shared_ptr<const std::string> image;
  bool is_from_bin = false;  // and so is saved as one
  ExactValues expected;
  ref::Tolerance tolerance;
  /// For a further output of the GEMM: the GEMM whose D it is.
  std::optional<ref::Gemm> output_of;

  bool is_expected() const { return expected || output_of; }
  ref::Stored stored() const;
  /// Throws `std::invalid_argument` if one is not a value of the type.
  void assign(const ExactValues& numbers);
  /// Holds memory against `expected`.
  ref::Verdict compare() const;
};

class Buffers {
 public:
  Buffers(DeviceMemory& memory, Scope& scope) : memory_(memory), scope_(scope) {}

  /// Allocates it, and makes its name stand for its address, and `stride_NAME` for its batch stride.
  Buffer& add(const Node& node, const std::string& name, const ref::Element& type, ref::Layout layout,
              std::optional<u64> address = {});
  Buffer* find(const std::string& name);
  std::list<Buffer>& all() { return buffers_; }
  std::vector<std::string> names() const;

  /// Fills the memory. What is mostly padding is filled as it is touched, and with `on_demand` all that is
  /// large. The buffers at the addresses in `blank` are left out.
  void fill(bool on_demand, const std::set<u64>& blank = {});

 private:
  DeviceMemory& memory_;
  Scope& scope_;
  std::list<Buffer> buffers_;
};

/// From a list such as `[row / 16, col / 32, row % 16, col % 32]`; packed rows if there is none.
ref::Layout read_layout(const std::optional<Node>& node, const Node& owner, const ref::Coordinates& shape,
                        const Scope& scope);
const ref::Element& read_element(const Node& node);
/// Whether `padding` says zero, and not nan.
bool read_zero_padding(const Node& map);

}  // namespace gfxsim
