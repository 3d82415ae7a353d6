// What a running kernel can ask of the host, in the way of ROCm's device library: printing, and a heap.
#pragma once

#include <cstdio>
#include <map>

#include "sim/engine/device_memory.h"

namespace gfxsim {

/// A wave pushes a packet onto a stack in the mailbox, and rings a doorbell. The packet is served as the
/// doorbell is touched, so the wave finds its answer at once.
class HostServices final : private isa::Pager {
 public:
  explicit HostServices(DeviceMemory& memory);
  /// Serves kernels that run on copies of the allocations, and prints nothing.
  std::unique_ptr<HostServices> for_copies(const std::function<Allocation&(u64 address)>& copy_of) const;

  u64 mailbox() const { return mailbox_.address(); }
  /// The state of the device library's `malloc`.
  u64 heap() const { return heap_.address(); }

  /// What one lane prints with one call.
  struct Message {
    std::string text;
    bool is_assertion = false;
    u32 workgroup = 0;  // its number in dispatch order
    u32 work_item = 0;
  };
  /// Gets one message at a time. By default they go to standard error.
  using Printer = std::function<void(Message)>;
  void print_with(Printer printer);
  /// A failed `assert` still goes to standard error.
  void print_to(std::FILE* stream);
  /// Whatever this thread asks for from now on comes from that wave.
  static void note_running(const isa::Wave& wave);
  u64 failed_assertions() const { return failed_assertions_; }

 private:
  using Slots = std::span<u64, 8>;  // one lane's part of a packet

  /// Notes which wave fills each packet, since another's ring of the doorbell may have it served.
  struct Senders final : isa::Pager {
    explicit Senders(Allocation& watched) : mailbox(watched) {}
    void touch(u64 offset, u64 bytes) override;
    Message of(u64 packet, u32 lane);

    Allocation& mailbox;
    std::mutex mutex;
    std::map<u64, Message> by_packet;
  };

  HostServices(Allocation& mailbox, Allocation& doorbell, Allocation& heap);

  void touch(u64 offset, u64 bytes) override;
  void continue_message(Slots slots, Message message);
  void manage_heap(Slots slots);

  Allocation& mailbox_;
  Allocation& doorbell_;
  Allocation& heap_;
  Senders senders_{mailbox_};
  std::atomic<u64> failed_assertions_ = 0;

  std::mutex serving_;
  Printer printer_;
  std::map<u64, std::vector<u64>> messages_;  // those begun, by number
  u64 next_message_ = 0;
  u64 unfinished_words_ = 0;
  std::map<u64, u64> heap_blocks_;  // the end of each, by its address
};

/// `words` are a format and its arguments, each padded to whole words, with strings in place of their
/// pointers.
std::string format_printf(std::span<const u64> words);

}  // namespace gfxsim
