#include "sim/debug/wave_log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "isa_models/register_names.h"
#include "sim/support/errors.h"

namespace gfxsim::debug {
namespace {

/// Even steps from lane to lane are given as a formula, and idle lanes as dots.
template <class Word>
std::string describe_lanes(std::span<const Word> values, u64 active) {
  if (active == 0) return "no lane";
  const u32 first = std::countr_zero(active);
  const Word step =
      first + 1 < values.size() && bit(active, first + 1) ? values[first + 1] - values[first] : 0;
  const Word start = values[first] - step * first;
  bool even = true;
  for_each_bit(active, [&](u32 lane) { even &= values[lane] == start + step * lane; });
  std::string text;
  if (even) {
    text = fmt::format("{:#010x}", start);
    if (step != 0) text += fmt::format(" + {} * lane", static_cast<std::make_signed_t<Word>>(step));
    return active == low_bits(values.size()) ? text : fmt::format("{} in lanes {:#x}", text, active);
  }
  for (u32 lane = 0; lane < values.size(); ++lane)
    text += bit(active, lane) ? fmt::format("{:08x} ", values[lane]) : ". ";
  text.pop_back();
  return text;
}

class Logger final : public WorkgroupObserver {
 public:
  Logger(const Program& program, u64 wave, WaveLog& log)
      : shape_(program.shape()), lines_(program), wave_(wave), log_(log) {}

  void before(isa::Wave& wave, const isa::Instruction& instruction) override {
    logs_ = wave.index == wave_ && log_.bytes < WaveLog::kMostBytes;
    if (wave.index == wave_ && !logs_) ++log_.left_out;
    if (!logs_) return;
    const WaveLog::Entry& entry = log_.entries.emplace_back(
        WaveLog::Entry{{lines_.pc_of(instruction), instruction.text, lines_.of(instruction)}});
    log_.bytes += sizeof entry + entry.place.instruction.size() + entry.place.source.size();
    exec_ = wave.exec();
  }

  void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
    if (!logs_) return;
    constexpr std::array kVerbs = {"loads", "stores", "updates"};
    constexpr std::array kSpaces = {"global memory", "LDS", "scratch memory"};
    add(fmt::format("{} {} bytes of {} at {}{}", kVerbs[static_cast<u32>(access.direction)], access.bytes,
                    kSpaces[static_cast<u32>(access.space)], describe_lanes(access.addresses, access.lanes),
                    access.dropped_lanes == 0
                        ? ""
                        : fmt::format("; lanes {:#x} are out of range", access.dropped_lanes)));
  }

  void after(isa::Wave& wave, const isa::Instruction& instruction) override {
    if (!logs_) return;
    const bool ignores_exec = instruction.is(isa::trait::kIgnoresExec);
    for (const isa::RegisterRange& range : instruction.writes) {
      for (u32 number = range.first; number < range.first + range.count; ++number) {
        const isa::RegisterRange one{range.vector, number, 1};
        add(fmt::format("{} = {}", isa::register_name(one, shape_),
                        range.vector
                            ? describe_lanes<u32>(wave.reg(number), ignores_exec ? wave.all_lanes() : exec_)
                            : fmt::format("{:#010x}", wave.sgpr[number])));
      }
    }
  }

 private:
  void add(std::string effect) {
    log_.bytes += sizeof(std::string) + effect.size();
    log_.entries.back().effects.push_back(std::move(effect));
  }

  const isa::KernelShape& shape_;
  SourceLines lines_;
  u64 wave_;
  WaveLog& log_;
  bool logs_ = false;
  u64 exec_ = 0;
};

class LogTool final : public Tool {
 public:
  LogTool(std::string text, WorkgroupChoice workgroup, u64 wave)
      : text_(std::move(text)), workgroup_(std::move(workgroup)), wave_(wave) {}

  void begin(const Dispatch& dispatch) override {
    dispatch_ = &dispatch;
    extent_ = fmt::format("the grid is {} workgroups of {} waves, counted from 0",
                          fmt::join(dispatch.grid(), " x "), dispatch.waves_per_workgroup());
  }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    if (!workgroup_.is(*dispatch_, workgroup) || wave_ >= dispatch_->waves_per_workgroup()) return nullptr;
    return std::make_unique<Logger>(dispatch_->program(), wave_,
                                    logs_.emplace_back(WaveLog{dispatch_->kernel().name, workgroup, wave_}));
  }

  void hand_over(Results& results, bool is_last) override {
    has_logged_ |= !logs_.empty();
    std::ranges::move(std::exchange(logs_, {}), std::back_inserter(results.logs));
    if (is_last && !has_logged_)
      results.failures.push_back(fmt::format("--log-wave {}: no such wave ran; {}", text_, extent_));
  }

 private:
  std::string text_;
  WorkgroupChoice workgroup_;
  u64 wave_;
  const Dispatch* dispatch_ = nullptr;
  std::string extent_;
  std::vector<WaveLog> logs_;  // one for each launch
  bool has_logged_ = false;
};

}  // namespace

std::unique_ptr<Tool> make_wave_log(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::vector<u64> wave = parse_numbers(colon == std::string::npos ? "" : text.substr(colon + 1));
  if (wave.size() != 1) throw InputError("--log-wave {}: it is WG:WAVE, such as 0:1 or 2,1,0:3", text);
  return std::make_unique<LogTool>(text, WorkgroupChoice("--log-wave", text.substr(0, colon)), wave[0]);
}

}  // namespace gfxsim::debug
