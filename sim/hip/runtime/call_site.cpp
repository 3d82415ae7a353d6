#include "sim/hip/runtime/call_site.h"

#include <fmt/format.h>
#include <link.h>
#include <unwind.h>

#include <fstream>

#include "sim/hip/runtime/handles.h"
#include "sim/hip/runtime/thread.h"
#include "sim/support/text.h"

namespace gfxsim::hip {
namespace {

struct Segment {
  u64 begin = 0;
  u64 end = 0;
  u64 bias = 0;  // from the file's own addresses
};

/// It is empty if no file of the program is loaded there.
Segment segment_at(u64 address) {
  Segment found{address};
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* data) {
        Segment& sought = *static_cast<Segment*>(data);
        for (const auto& header : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
          const u64 begin = file->dlpi_addr + header.p_vaddr;
          if (header.p_type != PT_LOAD || sought.begin - begin >= header.p_memsz) continue;
          sought = {begin, begin + header.p_memsz, file->dlpi_addr};
          return 1;
        }
        return 0;
      },
      &found);
  return found;
}

const Segment kOwnCode = segment_at(std::bit_cast<u64>(&segment_at));

/// The loader has no name for the program, and a relative one for some libraries.
std::string file_at(u64 address) {
  static std::mutex mutex;
  static std::map<u64, std::string> files;
  const std::scoped_lock lock(mutex);
  const auto [known, is_new] = files.try_emplace(address);
  if (!is_new) return known->second;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    const std::size_t dash = line.find('-');
    if (to_number<u64>(line.substr(dash + 1, line.find(' ') - dash - 1), 16) <= address) continue;
    return known->second = line.substr(std::min(line.find('/'), line.size()));
  }
  return "";
}

/// Where the stack holds a return address, and what it is.
using ReturnSlot = std::pair<const u64*, u64>;

struct Unwinding {
  bool skips = false;
  std::vector<ReturnSlot>* slots = nullptr;
  CallStack stack;
  std::size_t depth = 0;
};

CallStack unwind(Unwinding unwinding) {
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        Unwinding& state = *static_cast<Unwinding*>(data);
        int has_faulted = 0;
        const u64 address = _Unwind_GetIPInfo(context, &has_faulted);
        state.skips &= has_faulted == 0;
        if (state.skips || address == 0) return _URC_NO_REASON;
        if (state.slots != nullptr)
          state.slots->emplace_back(static_cast<const u64*>(pointer_to(_Unwind_GetCFA(context))) - 1,
                                    address);
        if (address >= kOwnCode.begin && address < kOwnCode.end) return _URC_NO_REASON;
        state.stack.frames[state.depth++] = address - (has_faulted == 0 ? 1 : 0);
        state.stack.hash = (state.stack.hash ^ address) * 0x100000001b3;
        return state.depth == state.stack.frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &unwinding);
  return unwinding.stack;
}

/// Unwinding takes as long as a small launch. A stack whose return addresses are all in place is the same.
[[gnu::noinline, gnu::no_sanitize("address")]] std::shared_ptr<const CallStack> remembered_stack() {
  struct Known {
    std::vector<ReturnSlot> slots;
    std::shared_ptr<const CallStack> stack;
  };
  constexpr std::size_t kMostAtOneDepth = 64;
  static std::unordered_map<const void*, std::vector<Known>> by_depth;
  const void* depth = __builtin_frame_address(0);
  std::vector<Known>& candidates = by_depth[depth];
  for (const Known& known : candidates) {
    std::size_t same = 0;
    while (same < known.slots.size() && *known.slots[same].first == known.slots[same].second) ++same;
    if (same == known.slots.size()) return known.stack;
  }
  Known made;
  made.stack = std::make_shared<const CallStack>(unwind({.slots = &made.slots}));
  std::erase_if(made.slots, [&](const ReturnSlot& slot) { return slot.first < depth; });
  if (candidates.size() == kMostAtOneDepth) candidates.clear();
  return candidates.emplace_back(std::move(made)).stack;
}

}  // namespace

CallStack CallStack::of_fault() { return unwind({.skips = true}); }

std::vector<std::string> CallStack::in_files() const {
  std::vector<std::string> entries;
  for (const u64 address : frames) {
    if (const Segment segment = address == 0 ? Segment{} : segment_at(address); segment.end != 0)
      entries.push_back(fmt::format("{:x} {}", address - segment.bias, file_at(segment.begin)));
  }
  return entries;
}

CallSite current_call() {
  const Thread& thread = this_thread();
  return thread.node_call != nullptr ? *thread.node_call : CallSite{thread.call_name, remembered_stack()};
}

}  // namespace gfxsim::hip
