// The caller's own arrays, as device memory for the length of one launch.
#pragma once

#include <deque>

#include "sim/debug/debugger.h"
#include "sim/engine/tensor_view.h"
#include "sim/engine/undo_log.h"

namespace gfxsim::python {

/// One block of the host's memory, and the arguments that are views of it.
struct Storage {
  std::span<std::byte> host;
  u64 address = 0;  // on the device
  bool is_writable = false;
  /// Nothing has written it yet, so it holds `kUnwrittenByte` throughout.
  bool is_fresh = false;
  /// None if the kernel has only its address, from a table.
  std::vector<TensorView> views;
};

/// For any number of threads.
class BorrowedMemory {
 public:
  explicit BorrowedMemory(DeviceMemory& memory) : memory_(memory) {}
  BorrowedMemory(const BorrowedMemory&) = delete;
  BorrowedMemory& operator=(const BorrowedMemory&) = delete;
  ~BorrowedMemory() { give_back(); }

  const isa::Region& borrow(Storage storage);
  /// The device can no longer reach any of it. What the kernel wrote can still be undone.
  void give_back();

  bool has_partial_views() const;
  void undo() const;
  /// Puts the old bytes of the storage that starts at `host` into a copy of it.
  void undo_in_copy(const std::byte* host, std::byte* copy) const;
  /// Where each storage that the kernel wrote to starts.
  std::vector<u64> written() const;

  /// Asks about the element `NAME:I,J`, if the kernel can write an argument of that name.
  bool explain(const std::string& option, debug::Debugger& debugger) const;
  /// Such as " is 1.5".
  std::string value_of(const debug::Element& element) const;

 private:
  struct Borrowed {
    Storage storage;
    std::optional<TensorViews> views;
    std::optional<UndoLog> log;
    std::shared_ptr<Allocation> allocation;
  };

  std::vector<debug::PlacedTensor> placed_tensors() const;
  std::pair<const Borrowed*, const TensorView*> find(const std::string& option) const;

  DeviceMemory& memory_;
  std::mutex borrowing_;
  std::deque<Borrowed> borrowed_;
};

}  // namespace gfxsim::python
