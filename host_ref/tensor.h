// A batch of matrices: its values, and the bytes that hold them.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "host_ref/values.h"

namespace gfxsim::ref {

/// A tensor's memory after a run.
struct Stored {
  const std::byte* data = nullptr;
  /// Called before bytes are read, for memory that is filled on demand.
  std::function<void(std::uint64_t offset, std::uint64_t bytes)> prepare = [](std::uint64_t, std::uint64_t) {
  };
  /// The offset and size of the parts that a kernel may have touched.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> touched;
};

struct Tensor {
  std::string name;
  const Element* type = nullptr;
  Layout layout;
  /// The logical values. With none, as for an output, every element starts like padding.
  Values values;
  bool conjugated = false;  // memory holds the conjugates of the logical values
  bool zero_padding = false;
  /// Arithmetic quiets a signalling NaN, so an element that still holds one was never written.
  bool signalling_padding = false;
  /// For a grouped GEMM, the part of each matrix that is in use. The rest is padding.
  std::vector<Coordinates> extents;

  const Coordinates& shape() const { return layout.shape(); }
  const Coordinates& extent(Index batch) const { return extents.empty() ? shape() : extents[batch]; }
  std::uint64_t bytes() const;
  /// Whether no kernel is likely to write what an element starts with.
  bool shows_unwritten() const {
    const bool signals = signalling_padding && type->specials == Element::Specials::ieee;
    return !values && !zero_padding && (signals || !type->has_nan());
  }
  std::uint64_t bytes_without_padding() const;

  /// What memory holds before a run. Any range may be asked for, past the end too.
  void write(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// What stands where there is no value: NaN, or seeded noise in a type that has none.
  Code filler(Index index) const;
  /// The codes of one part along a line.
  void read(const Stored& stored, const Line& line, int part, Code* out) const;
  Code code_at(const std::byte* data, Index index, int part) const;
  /// Like the layout's, with the unused parts of a grouped GEMM as padding.
  Layout::Run run_at(Index index) const;
};

}  // namespace gfxsim::ref
