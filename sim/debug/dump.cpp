#include "sim/debug/dump.h"

#include <fmt/format.h>

#include <set>

#include "sim/code/file_use.h"
#include "sim/errors.h"
#include "sim/launch/npy.h"
#include "sim/report/report.h"

namespace gfxsim::debug {
namespace {

/// What one wave had before the instruction ran.
struct Snapshot {
  u64 pc = 0;
  std::string instruction;
  std::vector<u32> sgprs;
  std::vector<u32> vgprs;
  std::vector<u32> agprs;
  std::vector<std::byte> lds;
};

struct Capture {
  u64 number = 0;
  Dim3 workgroup{};
  std::string kernel;
  u32 lanes = 0;
  std::map<u32, Snapshot> waves;
};

template <class Word>
void save(const fs::path& path, const std::vector<Word>& words, u32 columns) {
  if (words.empty()) return;
  const ref::Index width = columns == 0 ? std::ssize(words) : columns;
  const auto word_at = [&](const ref::Coordinates& at, int /*part*/) {
    return static_cast<f64>(static_cast<u32>(words[at[ref::kRow] * width + at[ref::kColumn]]));
  };
  write_npy(path, ref::by_position(word_at), {1, std::ssize(words) / width, width}, columns == 0 ? 1 : 2,
            ref::element(sizeof(Word) == 1 ? "u8" : "u32"));
}

class Dump final : public Tool {
 public:
  explicit Dump(DumpRequest request) : request_(std::move(request)) {
    const std::string& place = request_.place;
    const std::size_t colon = place.rfind(':');
    const std::vector<u64> number = parse_numbers(std::string_view(place).substr(colon + 1));
    if (number.size() != 1 || colon == 0)
      throw InputError(fmt::format("--dump-at {}: it is an address such as 0x1a40, or FILE:LINE", place));
    if (colon == std::string::npos) {
      pc_ = number[0];
    } else {
      file_ = fs::path(place.substr(0, colon)).lexically_normal();
      line_ = number[0];
    }
  }

  void begin(const Dispatch& dispatch) override {
    dispatch_ = &dispatch;
    lines_.emplace(dispatch.program());
    earlier_launch_did_ = capture_.has_value();
    for (u32 wave = 0; wave < dispatch.waves_per_workgroup(); ++wave) {
      for (const char* part : {"sgpr", "vgpr", "agpr", "lds"})
        note_output("--dump-dir", file_for(wave, part));
    }
  }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    const std::scoped_lock lock(mutex_);
    const u64 number = dispatch_->number_of(workgroup);
    if (earlier_launch_did_ || (capture_ && capture_->number < number) ||
        (request_.workgroup && !request_.workgroup->is(*dispatch_, workgroup)))
      return nullptr;
    return std::make_unique<Watcher>(*this, number);
  }

  void add_to(Report& report) override {
    if (!capture_) {
      report_not_reached(
          report, fmt::format("--dump-at {}: no wave got there{}{}", request_.place,
                              request_.visit == 1 ? "" : fmt::format(" {} times", request_.visit), hint()));
      return;
    }
    Json waves = Json::array();
    for (const auto& [index, snapshot] : capture_->waves) {
      const auto path = std::bind_front(&Dump::file_for, this, index);
      save(path("sgpr"), snapshot.sgprs, 0);
      save(path("vgpr"), snapshot.vgprs, capture_->lanes);
      save(path("agpr"), snapshot.agprs, capture_->lanes);
      save(path("lds"), snapshot.lds, 0);
      waves.push_back({{"wave", index}, {"pc", snapshot.pc}, {"instruction", snapshot.instruction}});
    }
    const Snapshot& first = capture_->waves.begin()->second;
    report.text +=
        fmt::format("dump     {} wave{} of workgroup ({}) before {:#x}: {}\n         saved in {}\n",
                    waves.size(), waves.size() == 1 ? "" : "s", fmt::join(capture_->workgroup, ", "),
                    first.pc, first.instruction, request_.folder.string());
    report.details["dumps"].push_back({{"at", request_.place},
                                       {"folder", request_.folder.string()},
                                       {"kernel", capture_->kernel},
                                       {"workgroup", capture_->workgroup},
                                       {"waves", std::move(waves)}});
  }

 private:
  class Watcher final : public WorkgroupObserver {
   public:
    Watcher(Dump& dump, u64 number) : dump_(dump), number_(number) {}

    void before(isa::Wave& wave, const isa::Instruction& instruction) override {
      const auto [known, is_new] = matches_.try_emplace(instruction.pc);
      if (is_new) known->second = dump_.matches(instruction);
      if (!known->second) return;
      // A line has many instructions. Visits are counted at the one that the wave met first.
      auto& [pc, visits] = visits_.try_emplace(wave.index, instruction.pc, 0).first->second;
      if (pc == instruction.pc && ++visits == dump_.request_.visit) dump_.take(number_, wave, instruction);
    }

   private:
    Dump& dump_;
    u64 number_;
    std::map<u64, bool> matches_;
    std::map<u32, std::pair<u64, u64>> visits_;  // by wave
  };

  fs::path file_for(u32 wave, const char* part) const {
    return request_.folder / fmt::format("wave{}_{}.npy", wave, part);
  }

  bool matches(const isa::Instruction& instruction) {
    const std::scoped_lock lock(mutex_);
    if (pc_) return lines_->pc_of(instruction) == *pc_;
    const std::string& source = lines_->of(instruction);
    if (source.empty()) return false;
    const std::size_t colon = source.rfind(':');
    const fs::path file = fs::path(source.substr(0, colon)).lexically_normal();
    files_seen_.insert(file.filename().string());
    if (file != fs::absolute(file_).lexically_normal() && file != file_ &&
        !file.string().ends_with("/" + file_.string()))
      return false;
    return *lines_seen_.insert(std::stoull(source.substr(colon + 1))).first == line_;
  }

  void take(u64 number, const isa::Wave& wave, const isa::Instruction& instruction) {
    const std::scoped_lock lock(mutex_);
    if (capture_ && capture_->number < number) return;
    if (!capture_ || capture_->number > number)
      capture_ = {number, dispatch_->position_of(number), dispatch_->kernel().name, wave.lanes};
    const isa::KernelShape& shape = dispatch_->shape();
    const u32* first = wave.reg(0).data();
    const u32* end = wave.reg(shape.vgprs).data();
    const u32* accumulators =
        shape.first_accumulator == 0 ? end : wave.reg(std::min(shape.first_accumulator, shape.vgprs)).data();
    capture_->waves[wave.index] = {lines_->pc_of(instruction),
                                   instruction.text,
                                   {wave.sgpr.begin(), wave.sgpr.begin() + isa::slot::kScc + 1},
                                   {first, accumulators},
                                   {accumulators, end},
                                   {wave.lds.begin(), wave.lds.end()}};
  }

  std::string hint() const {
    if (pc_) return "; addresses are those that findings and --log-wave print";
    if (files_seen_.empty()) return "; the code object has no line table, so give an address";
    if (lines_seen_.empty())
      return fmt::format("; the code that ran is from {}", fmt::join(files_seen_, ", "));
    if (lines_seen_.contains(line_)) return "";
    const auto next = lines_seen_.upper_bound(line_);
    return fmt::format("; the nearest line that ran is {}",
                       next == lines_seen_.end() ? *lines_seen_.rbegin() : *next);
  }

  DumpRequest request_;
  std::optional<u64> pc_;
  fs::path file_;
  u64 line_ = 0;

  const Dispatch* dispatch_ = nullptr;
  bool earlier_launch_did_ = false;
  std::mutex mutex_;
  std::optional<SourceLines> lines_;
  std::set<std::string> files_seen_;
  std::set<u64> lines_seen_;  // of the file that was asked for
  std::optional<Capture> capture_;
};

}  // namespace

std::unique_ptr<Tool> make_dump(DumpRequest request) { return std::make_unique<Dump>(std::move(request)); }

}  // namespace gfxsim::debug
