#include "sim/debug/explain.h"

#include <fmt/format.h>

#include "sim/debug/provenance.h"
#include "sim/launch/run.h"
#include "sim/launch/setup.h"
#include "sim/report/report.h"

namespace gfxsim::debug {
namespace {

/// Of the workgroups that add to one element, as in split-K, the last so many are explained.
constexpr std::size_t kMostWriters = 4;

struct Bytes {
  u64 address = 0;
  u32 count = 0;
};

/// A launch's number, and a workgroup of it.
using Writer = std::pair<u32, Dim3>;

/// Lists the workgroups that store to some bytes, in the order in which they first do.
class WriterSearch final : public Observer {
 public:
  explicit WriterSearch(Bytes bytes) : bytes_(bytes) {}

  void begin(const Dispatch& /*dispatch*/) override { ++launch_; }
  bool needs_one_thread() const override { return true; }
  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    return std::make_unique<Watcher>(*this, Writer{launch_, workgroup});
  }

  std::vector<Writer> writers;

 private:
  class Watcher final : public WorkgroupObserver {
   public:
    Watcher(WriterSearch& search, Writer self) : search_(search), self_(std::move(self)) {}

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
    Writer self_;
    bool wrote_ = false;
  };

  Bytes bytes_;
  u32 launch_ = 0;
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

struct Chain {
  std::string kernel;
  Dim3 workgroup;
  Provenance provenance;
};

std::string heading(const Place& place) {
  return fmt::format("{:#x}  {}{}{}", place.pc, place.instruction, place.source.empty() ? "" : "  ; ",
                     short_source(place.source));
}

Json json_of(const Place& place) {
  return {{"pc", place.pc}, {"instruction", place.instruction}, {"source", place.source}};
}

std::string text_of(u32 number, const Step& step) {
  std::string text = fmt::format("  #{:<4}{}\n         {}wave {}, lane {}{}{}\n", number, heading(step.place),
                                 step.times == 1 ? "" : fmt::format("{} times, last in ", step.times),
                                 step.wave, step.lane, step.value.empty() ? "" : ": ", step.value);
  for (const Step::Input& input : step.inputs) {
    std::vector<std::string> sources;
    sources.reserve(input.steps.size());
    for (const u32 writer : input.steps) sources.push_back(fmt::format("#{}", writer));
    sources.insert(sources.end(), input.origins.begin(), input.origins.end());
    if (step.is_data && !sources.empty())
      text += fmt::format("         {} from {}\n", input.operand, fmt::join(sources, ", "));
  }
  return text;
}

/// The text has the path of the data, and of each address only its last writer. JSON has every step.
Json add_chain(const Chain& chain, std::string& text) {
  const std::vector<Step>& steps = chain.provenance.steps;
  std::set<u32> shown;
  Json all = Json::array();
  for (const Step& step : steps) {
    Json& entry = all.emplace_back(json_of(step.place));
    entry.update({{"step", all.size()},
                  {"times", step.times},
                  {"wave", step.wave},
                  {"lane", step.lane},
                  {"value", step.value},
                  {"data", step.is_data},
                  {"operands", Json::array()}});
    if (step.is_data) shown.insert(low_word(all.size()));
    for (const Step::Input& input : step.inputs) {
      entry["operands"].push_back(
          {{"operand", input.operand}, {"steps", input.steps}, {"origins", input.origins}});
      if (step.is_data) shown.insert(input.steps.begin(), input.steps.end());
    }
  }
  text += fmt::format("stored   by workgroup ({}) of {}; the latest instruction comes first\n",
                      fmt::join(chain.workgroup, ", "), chain.kernel);
  for (const u32 number : shown) text += text_of(number, steps[number - 1]);
  if (shown.size() < steps.size())
    text += fmt::format("  and {} more that make addresses and masks, which --json lists\n",
                        steps.size() - shown.size());
  return {{"kernel", chain.kernel}, {"workgroup", chain.workgroup}, {"steps", std::move(all)}};
}

class Explanation final : public Tool {
 public:
  Explanation(const std::string& text, Observer* schedule)
      : option_("--explain " + text), schedule_(schedule) {
    const std::size_t colon = text.find(':');
    if (colon != std::string::npos) buffer_name_ = text.substr(0, colon);
    const std::vector<u64> numbers = parse_numbers(std::string_view(text).substr(colon + 1));
    if (numbers.size() < 2 || numbers.size() > 3)
      throw InputError(option_ + ": it is ROW,COL, or in full BUFFER:ROW,COL,BATCH");
    position_ = {static_cast<ref::Index>(numbers.size() == 3 ? numbers[2] : 0),
                 static_cast<ref::Index>(numbers[0]), static_cast<ref::Index>(numbers[1])};
  }

  void on_ready(Setup& setup) override {
    buffers_ = &setup.problem().buffers();
    locate();
    WriterSearch search(bytes_);
    RunHooks hooks{.observers = {&search}};
    if (schedule_ != nullptr) hooks.observers.push_back(schedule_);
    RunResult result;
    run_once(setup.request(), select(setup.request()), hooks, result);
    left_out_ = search.writers.size() - std::min(search.writers.size(), kMostWriters);
    writers_ = {search.writers.begin() + static_cast<std::ptrdiff_t>(left_out_), search.writers.end()};
  }

  void begin(const Dispatch& dispatch) override {
    dispatch_ = &dispatch;
    ++launch_;
  }
  /// So that the same workgroups write the element as in the search, where atomics decide that.
  bool needs_one_thread() const override { return true; }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    if (!writers_.contains({launch_, workgroup})) return nullptr;
    return std::make_unique<Recorder>(histories_.try_emplace(workgroup, *dispatch_).first->second);
  }

  void end() override {
    for (const auto& [workgroup, history] : histories_) {
      too_long_ |= !history.is_whole();
      if (!history.is_whole()) continue;
      chains_.push_back({dispatch_->kernel().name, workgroup,
                         trace_back(history, *dispatch_, buffers_->all(), bytes_.address, bytes_.count)});
    }
    histories_.clear();
  }

  void on_done(Setup& setup) override {
    const ref::Tensor& tensor = buffer_->tensor;
    const ref::Values values = ref::values_in(tensor, buffer_->stored());
    for (int part = 0; part < tensor.type->parts; ++part)
      value_.push_back(ref::value_at(values, position_, part));
    const std::optional<ref::Gemm>& gemm = setup.problem().gemm();
    if (gemm && gemm->d == &tensor) {
      const ref::Verdict verdict =
          ref::validate(*gemm, setup.problem().output(),
                        {{position_[ref::kBatch], position_[ref::kRow], position_[ref::kColumn], 1, 1}});
      is_right_ = verdict.wrong == 0;
      if (!is_right_) mismatch_ = verdict.worst;
    }
  }

  void add_to(Report& report) override {
    if (buffer_ == nullptr) return;
    const std::string outcome = describe_outcome();
    report.text += fmt::format("explain  {}\n", outcome);
    Json explanation = {
        {"element", element_}, {"message", outcome}, {"suspects", Json::array()}, {"stores", Json::array()}};
    std::set<u64> listed;
    for (const Chain& chain : chains_) {
      for (const Suspect& suspect : chain.provenance.suspects) {
        if ((is_right_ && !suspect.only_on_hardware) || !listed.insert(suspect.place.pc).second) continue;
        report.text += fmt::format("suspect  {}\n         {}\n", heading(suspect.place), suspect.reason);
        explanation["suspects"].emplace_back(json_of(suspect.place))["reason"] = suspect.reason;
      }
    }
    for (const Chain& chain : chains_) explanation["stores"].push_back(add_chain(chain, report.text));
    report.details["explanations"].push_back(std::move(explanation));
    if (too_long_) {
      report_not_reached(report,
                         fmt::format("{}: a workgroup's history is past the limit of {} MiB; use a smaller k",
                                     option_, History::kMostBytes >> 20));
    }
  }

 private:
  void locate() {
    const Buffer* buffer = buffers_->find(buffer_name_);
    if (buffer == nullptr) {
      throw InputError(fmt::format("{}: there is no buffer '{}'; name one of {} as BUFFER:ROW,COL", option_,
                                   buffer_name_, fmt::join(buffers_->names(), ", ")));
    }
    const ref::Tensor& tensor = buffer->tensor;
    const ref::Coordinates& shape = tensor.shape();
    for (u32 axis = 0; axis < shape.size(); ++axis) {
      if (position_[axis] >= 0 && position_[axis] < shape[axis]) continue;
      throw InputError(fmt::format("{}: {} has {} rows and {} columns in a batch of {}, counted from 0",
                                   option_, buffer_name_, shape[ref::kRow], shape[ref::kColumn],
                                   shape[ref::kBatch]));
    }
    const u64 bits = static_cast<u64>(tensor.type->bits) * tensor.type->parts;
    bytes_ = {buffer->allocation->address() + tensor.layout.index_of(position_) * bits / 8,
              low_word((bits + 7) / 8)};
    element_ = fmt::format("{}[{}]", buffer_name_,
                           fmt::join(position_.begin() + (shape[0] > 1 ? 0 : 1), position_.end(), ", "));
    buffer_ = buffer;
  }

  std::string describe_outcome() const {
    std::string text = element_;
    if (value_.size() == 1) text += fmt::format(" is {:g}", value_[0]);
    if (value_.size() == 2) text += fmt::format(" is {:g}{:+g}i", value_[0], value_[1]);
    if (is_right_) text += ", which is right";
    if (mismatch_) {
      const char* part = value_.size() == 1     ? ""
                         : mismatch_->part == 0 ? "its real part "
                                                : "its imaginary part ";
      text += fmt::format(", and {}should be {:g}", part, mismatch_->expected);
    }
    if (writers_.empty()) text += ": no instruction stored it";
    if (left_out_ != 0) text += fmt::format("; {} earlier workgroups that wrote it are left out", left_out_);
    return text;
  }

  std::string option_;
  Observer* schedule_;
  std::string buffer_name_ = "d";
  ref::Coordinates position_{};

  Buffers* buffers_ = nullptr;
  const Buffer* buffer_ = nullptr;
  Bytes bytes_;
  std::string element_;
  std::set<Writer> writers_;
  std::size_t left_out_ = 0;

  const Dispatch* dispatch_ = nullptr;
  u32 launch_ = 0;
  std::map<Dim3, History> histories_;
  std::vector<Chain> chains_;
  bool too_long_ = false;
  std::vector<f64> value_;  // by part
  bool is_right_ = false;
  std::optional<ref::Mismatch> mismatch_;
};

}  // namespace

std::unique_ptr<Tool> make_explanation(const std::string& text, Observer* schedule) {
  return std::make_unique<Explanation>(text, schedule);
}

}  // namespace gfxsim::debug
