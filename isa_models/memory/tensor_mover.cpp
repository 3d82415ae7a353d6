// The tensor data mover: a tile of up to five dimensions, between global memory and LDS.
// Descriptors are laid out in section 10.11.4 of the CDNA 5 ISA guide.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "isa_models/decode/table.h"
#include "isa_models/errors.h"
#include "isa_models/host_vectors.h"
#include "isa_models/memory/addressing.h"
#include "isa_models/memory/lds.h"
#include "isa_models/prefetcher.h"

namespace gfxsim::isa {
namespace {

constexpr u32 kDimensions = 5;
/// Far more than any LDS holds; a descriptor that asks for more is garbage.
constexpr f64 kMostTileBytes = 1 << 24;

/// The first slots of the descriptor's four groups.
using Groups = std::array<u32, 4>;

struct Descriptor {
  bool valid;
  u64 global_address;
  u64 lds_address;
  u64 element_bytes;
  std::array<u64, kDimensions> tensor;
  std::array<u64, kDimensions> tile;
  std::array<u64, kDimensions> stride;  // in elements
  u64 pad_interval = 0;                 // a power of two bytes; 0 for none
  u64 pad_bytes = 0;
  u64 iterations = 1;
  u64 global_increment = 0;
  u64 lds_increment = 0;
  std::optional<u64> barrier_address;
  bool gathers;
  std::array<u64, 16> gathered_rows{};

  Descriptor(const Wave& wave, const Groups& groups) {
    const auto bits = [&](u32 group, u32 first, u32 width) {
      return field(wave.pair(groups[group] + first / 32), first % 32, width);
    };
    valid = bits(0, 0, 2) != 0;
    gathers = bits(0, 31, 1) != 0;
    lds_address = bits(0, 32, 32);
    global_address = bits(0, 64, 57);
    element_bytes = u64{1} << bits(1, 16, 2);
    tensor = {bits(1, 48, 32), bits(1, 80, 32), bits(2, 0, 32), bits(2, 32, 32), bits(3, 48, 32)};
    tile = {bits(1, 112, 16), bits(1, 128, 16), bits(1, 144, 16), bits(2, 112, 16), bits(3, 80, 16)};
    stride = {1, bits(1, 160, 48), bits(1, 208, 48), bits(2, 64, 48), bits(3, 0, 48)};
    if (bits(1, 18, 1) != 0) barrier_address = bits(1, 32, 16) * 8;
    if (bits(1, 20, 1) != 0) {
      pad_interval = u64{8} << bits(1, 22, 3);
      pad_bytes = (bits(1, 25, 7) + 1) * 4;
    }
    if (gathers) {
      const u32 width = bits(0, 30, 1) != 0 ? 32 : 16;
      tile = {tile[0], std::min<u64>(tile[1], 256 / width), 0, 0, 0};
      for (u32 row = 0; row < tile[1]; ++row)
        gathered_rows[row] = bits(2 + row * width / 128, row * width % 128, width);
    } else if (bits(1, 19, 1) != 0) {
      // Iteration borrows the fields of the fourth dimension.
      iterations = tile[3] + 1;
      lds_increment = tensor[3];
      global_increment = stride[3];
      tile[3] = tile[4] = 0;
    }
    // A tile size of 0 marks a dimension that is not used.
    for (u32 dimension = 1; dimension < kDimensions; ++dimension) {
      if (tile[dimension] == 0 && !(gathers && dimension == 1)) tile[dimension] = tensor[dimension] = 1;
    }
  }
};

class TileMover {
  using Piece = Vector<u32, 8>;

 public:
  /// `number` is the instruction's, for hints. With `is_plain`, every row is checked by itself.
  TileMover(Wave& wave, const Descriptor& descriptor, Direction direction, u32 number, bool is_plain)
      : wave_(wave),
        descriptor_(descriptor),
        direction_(direction),
        loads_(direction == Direction::load),
        is_plain_(is_plain),
        number_(number) {}

  void move_tile(u64 iteration) {
    const Descriptor& d = descriptor_;
    lds_start_ = d.lds_address + iteration * d.lds_increment * d.element_bytes;
    moved_ = 0;
    line_count_ = 0;
    const u64 planes = load_whole_rows(iteration) ? 0 : d.tile[2] * d.tile[3] * d.tile[4];
    for (u64 plane = 0; plane < planes; ++plane) {
      u64 element = iteration * d.global_increment;
      bool inside = true;
      u64 rest = plane;
      for (u32 dimension = 2; dimension < kDimensions; ++dimension) {
        const u64 index = rest % d.tile[dimension];
        rest /= d.tile[dimension];
        inside &= index < d.tensor[dimension];
        element += index * d.stride[dimension];
      }
      for (u64 row = 0; row < d.tile[1]; ++row) {
        const u64 index = d.gathers ? d.gathered_rows[row] : row;
        const u64 present =
            inside && index < d.tensor[1] ? std::min(d.tile[0], d.tensor[0]) * d.element_bytes : 0;
        if (present != 0)
          move(find_row(d.global_address + (element + index * d.stride[1]) * d.element_bytes,
                        low_word(present)),
               present);
        move(nullptr, d.tile[0] * d.element_bytes - present);
      }
    }
    if (loads_ && line_count_ != 0)
      Prefetcher::of(wave_).foresee(number_, wave_.index, first_line_, {lines_.data(), line_count_});
  }

 private:
  /// Does the usual load with one check: a plane within the tensor, whose rows no padding divides, all of it
  /// in one allocation and in the LDS. Returns false, having done nothing, for any other tile.
  bool load_whole_rows(u64 iteration) {
    const Descriptor& d = descriptor_;
    const u64 row_bytes = d.tile[0] * d.element_bytes;
    const u64 pitch = d.stride[1] * d.element_bytes;
    if (!loads_ || is_plain_ || wave_.listener != nullptr || d.gathers ||
        d.tile[2] * d.tile[3] * d.tile[4] != 1 || !std::ranges::equal(d.tile, d.tensor, std::less_equal{}) ||
        row_bytes % sizeof(Piece) != 0 || d.pad_interval % row_bytes != 0 || pitch > ~0U)
      return false;
    const u64 rows = d.tile[1];
    const u32 pad_shift = d.pad_interval == 0 ? 63 : std::countr_zero(d.pad_interval);
    const auto place_of = [=, start = lds_start_, pad = d.pad_bytes](u64 row) {
      return start + row * row_bytes + (row * row_bytes >> pad_shift) * pad;
    };
    const std::byte* global =
        find_global_range(wave_, d.global_address + iteration * d.global_increment * d.element_bytes,
                          (rows - 1) * pitch + row_bytes, direction_);
    if (global == nullptr || place_of(rows - 1) + row_bytes > wave_.lds.size()) return false;
    std::byte* lds = wave_.lds.data();
    for (u64 row = 0; row < rows; ++row, global += pitch) {
      note_lines(global, low_word(row_bytes));
#pragma GCC unroll 2
      for (u64 at = 0; at < row_bytes; at += sizeof(Piece))
        store(lds + place_of(row) + at, load<Piece>(global + at));
    }
    return true;
  }

  std::byte* find_row(u64 address, u32 bytes) {
    std::byte* row =
        wave_.listener == nullptr ? find_global_range(wave_, address, bytes, direction_) : nullptr;
    if (row == nullptr) row = map_global_range(wave_, address, bytes, direction_);
    note_lines(row, bytes);
    return row;
  }

  void note_lines(const std::byte* row, u32 bytes) {
    const auto start = std::bit_cast<std::uintptr_t>(row);
    if (line_count_ == 0) first_line_ = start;
    for (u32 at = 0; at < bytes && line_count_ < lines_.size(); at += Prefetcher::kLineBytes)
      lines_[line_count_++] = low_word(start + at - first_line_);
  }

  /// Moves the tile's next bytes. Outside the tensor there is no `global`: loads give zeros, and stores are
  /// dropped.
  void move(std::byte* global, u64 bytes) {
    const u64 interval = loads_ ? descriptor_.pad_interval : 0;
    while (bytes != 0) {
      const u64 piece = interval == 0 ? bytes : std::min(bytes, interval - (moved_ & (interval - 1)));
      const u64 address =
          lds_start_ + moved_ +
          (interval == 0 ? 0 : (moved_ >> std::countr_zero(interval)) * descriptor_.pad_bytes);
      const u64 inside = address < wave_.lds.size() ? std::min(piece, wave_.lds.size() - address) : 0;
      if (wave_.listener != nullptr && (loads_ || global != nullptr)) {
        wave_.listener->on_access(wave_, {Space::lds,
                                          loads_ ? Direction::store : Direction::load,
                                          low_word(piece),
                                          inside != 0 ? 1U : 0U,
                                          inside < piece ? 1U : 0U,
                                          {&address, 1}});
      }
      std::byte* lds = wave_.lds.data() + (inside == 0 ? 0 : address);
      if (global == nullptr) {
        if (loads_) std::fill_n(lds, inside, std::byte{0});
      } else if (loads_) {
        std::copy_n(global, inside, lds);
      } else {
        std::fill_n(std::copy_n(lds, inside, global), piece - inside, std::byte{0});
      }
      if (global != nullptr) global += piece;
      moved_ += piece;
      bytes -= piece;
    }
  }

  Wave& wave_;
  const Descriptor& descriptor_;
  Direction direction_;
  bool loads_;
  bool is_plain_;
  u32 number_;
  // The first that the tile touches, for the prefetcher.
  std::uintptr_t first_line_ = 0;
  std::array<u32, kMaxLanes> lines_;
  u32 line_count_ = 0;
  u64 lds_start_ = 0;
  u64 moved_ = 0;
};

/// The guide says that these do not work properly, and not what they do.
void require_defined(const Descriptor& descriptor, Direction direction) {
  if (direction == Direction::load && descriptor.pad_interval != 0 &&
      descriptor.tile[0] * descriptor.element_bytes % 4 != 0)
    throw Unsupported("padding a tensor tile whose rows are not a multiple of 4 bytes is not modelled");
  const auto is_inside = [&](u64 row) { return row < descriptor.tensor[1]; };
  if (descriptor.gathers &&
      !std::ranges::is_partitioned(std::span(descriptor.gathered_rows).first(descriptor.tile[1]), is_inside))
    throw Unsupported("gathering a row of a tensor after one that is outside it is not modelled");
}

void move_tensor(Wave& wave, const Step& step) {
  const Descriptor descriptor(wave, step.detail<Groups>());
  if (!descriptor.valid) return;
  require_defined(descriptor, static_cast<Direction>(step.a));
  auto bytes = static_cast<f64>(descriptor.iterations * descriptor.element_bytes);
  for (const u64 size : descriptor.tile) bytes *= static_cast<f64>(size);
  if (bytes > kMostTileBytes)
    throw Fault(fmt::format("the tensor descriptor asks for a tile of {} bytes, which no LDS holds", bytes));
  TileMover mover(wave, descriptor, static_cast<Direction>(step.a), step.b, step.c != 0);
  for (u64 iteration = 0; bytes != 0 && iteration < descriptor.iterations; ++iteration)
    mover.move_tile(iteration);
  if (descriptor.barrier_address && *descriptor.barrier_address + 8 <= wave.lds.size()) {
    if (wave.listener != nullptr)
      wave.listener->on_access(wave,
                               {Space::lds, Direction::atomic, 8, 1, 0, {&*descriptor.barrier_address, 1}});
    u64& barrier = *reinterpret_cast<u64*>(wave.lds.data() + *descriptor.barrier_address);
    barrier = arrive_at_lds_barrier(barrier, 1);
  }
}

Rule tensor_rule(Direction direction) {
  return [direction](Lowering& lowering) {
    lowering.runs_on(Pipe::vector_memory, Completion::tensor);
    lowering.instruction().direction = direction;
    read_cache_policy(lowering);
    Groups groups{slot::kZero, slot::kZero, slot::kZero, slot::kZero};
    for (u32 group = 0; group < groups.size() && group < lowering.operand_count(); ++group) {
      groups[group] = lowering.read_scalars(lowering.operand(group), group == 1 ? 8 : 4);
    }
    lowering.emit({.run = move_tensor,
                   .a = static_cast<u32>(direction),
                   .b = Prefetcher::next_access_number(),
                   .c = lowering.shape().plain_steps ? 1U : 0U,
                   .imm = lowering.keep(groups)});
  };
}

}  // namespace

void add_tensor_mover(Table& table) {
  table.add("tensor_load_to_lds", tensor_rule(Direction::load));
  table.add("tensor_store_from_lds", tensor_rule(Direction::store));
}

}  // namespace gfxsim::isa
