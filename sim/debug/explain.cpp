#include "sim/debug/explain.h"

#include <fmt/format.h>

#include "sim/debug/provenance.h"
#include "sim/engine/private_memory.h"

namespace gfxsim::debug {
namespace {

/// Of the workgroups that add to one element, as in split-K, the last so many are explained.
constexpr std::size_t kMostWriters = 4;

struct Bytes {
  u64 address = 0;
  u32 count = 0;
};

/// Lists the workgroups that store to some bytes, in the order in which they first do.
class WriterSearch final : public Observer {
 public:
  explicit WriterSearch(Bytes bytes) : bytes_(bytes) {}

  bool needs_one_thread() const override { return true; }
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    return std::make_unique<Watcher>(*this, workgroup);
  }

  std::vector<Dim3> writers;

 private:
  class Watcher final : public WorkgroupObserver {
   public:
    Watcher(WriterSearch& search, const Dim3& self) : search_(search), self_(self) {}

    void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
      if (access.space != isa::Space::global || access.direction == isa::Direction::load) return;
      const auto [address, count] = search_.bytes_;
      for_each_bit(access.lanes, [&, address = address, count = count](u32 lane) {
        const u64 start = access.addresses[lane];
        if (start < address + count && address < start + access.bytes && !std::exchange(wrote_, true))
          search_.writers.push_back(self_);
      });
    }

   private:
    WriterSearch& search_;
    Dim3 self_;
    bool wrote_ = false;
  };

  Bytes bytes_;
};

/// Lends a history to the engine, which destroys its observers before the launch ends.
class Recorder final : public WorkgroupObserver {
 public:
  explicit Recorder(History& history) : history_(history) {}
  void enter(isa::Wave& wave, const Block& block) override { history_.enter(wave, block); }
  void before(isa::Wave& wave, const isa::Instruction& instruction) override {
    history_.before(wave, instruction);
  }
  void on_access(const isa::Wave& wave, const isa::MemoryAccess& access) override {
    history_.on_access(wave, access);
  }
  void after(isa::Wave& wave, const isa::Instruction& instruction) override {
    history_.after(wave, instruction);
  }

 private:
  History& history_;
};

class ExplainTool final : public Tool {
 public:
  ExplainTool(Element element, std::vector<PlacedTensor> tensors)
      : explanation_{std::move(element)}, tensors_(std::move(tensors)) {}

  void prepare(const Dispatch& dispatch, const ExecutionOptions& execution, Observer* schedule) override {
    const Element& element = explanation_.element;
    writers_.clear();
    const Allocation* buffer = dispatch.memory().find_named(element.buffer);
    if (buffer == nullptr || element.offset >= buffer->bytes().size()) return;
    bytes_ = {buffer->address() + element.offset, element.bytes};
    WriterSearch search(bytes_);
    Observers observers(schedule == nullptr ? std::vector<Observer*>{&search}
                                            : std::vector<Observer*>{&search, schedule});
    const PrivateMemory memory(dispatch);
    ExecutionOptions trial = execution;
    trial.each = {&memory, &observers, nullptr, execution.each.max_instructions};
    try {
      execute(dispatch, trial);
    } catch (const KernelStop&) {  // NOLINT(bugprone-empty-catch): the launch itself will stop there too
    }
    explanation_.writers += search.writers.size();
    const auto last = std::span(search.writers).last(std::min(search.writers.size(), kMostWriters));
    writers_ = {last.begin(), last.end()};
  }

  void begin(const Dispatch& dispatch) override { dispatch_ = &dispatch; }
  /// So that the same workgroups write the element as in the search, where atomics decide that.
  bool needs_one_thread() const override { return !writers_.empty(); }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    if (!writers_.contains(workgroup)) return nullptr;
    return std::make_unique<Recorder>(histories_.try_emplace(workgroup, *dispatch_).first->second);
  }

  void end() override {
    std::vector<Provenance>& stores = explanation_.stores;
    for (const auto& [workgroup, history] : histories_) {
      is_too_long_ |= !history.is_whole();
      if (!history.is_whole()) continue;
      if (stores.size() == kMostWriters) stores.erase(stores.begin());
      stores.push_back(trace_back(history, *dispatch_, tensors_, bytes_.address, bytes_.count));
      stores.back().kernel = dispatch_->kernel().name;
      stores.back().workgroup = workgroup;
    }
    histories_.clear();
  }

  /// Only the last writers count, so nothing is known before the end.
  void hand_over(Results& results, bool is_last) override {
    if (!is_last) return;
    const Element& element = explanation_.element;
    if (bytes_.count == 0) {
      results.failures.push_back(fmt::format("--explain {}: no launch had {}", element.option, element.name));
      return;
    }
    if (is_too_long_) {
      results.failures.push_back(
          fmt::format("--explain {}: a workgroup's history is past the limit of {} MiB; use a smaller k",
                      element.option, History::kMostBytes >> 20));
    }
    results.explanations.push_back(std::move(explanation_));
  }

 private:
  Explanation explanation_;
  std::vector<PlacedTensor> tensors_;
  Bytes bytes_;
  std::set<Dim3> writers_;  // in this launch
  const Dispatch* dispatch_ = nullptr;
  std::map<Dim3, History> histories_;
  bool is_too_long_ = false;
};

}  // namespace

std::unique_ptr<Tool> make_explanation(Element element, std::vector<PlacedTensor> tensors) {
  return std::make_unique<ExplainTool>(std::move(element), std::move(tensors));
}

}  // namespace gfxsim::debug
