#include "sim/timing/survey.h"

#include <algorithm>
#include <cmath>

#include "sim/timing/traffic.h"

namespace gfxsim::timing {
namespace {

constexpr u64 kMostSurveyedWaves = 2048;
/// Each channel of an L2 takes this many bytes in turn.
constexpr u64 kChannelBytes = 256;

f64 count_distinct(std::vector<u64>& lines) {
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  return static_cast<f64>(lines.size());
}

class Survey {
 public:
  explicit Survey(TraceContext& context)
      : context_(context), device_(context.device), recording_(context.recording) {}

  /// Workgroup i runs on chiplet i modulo their number. The round that is surveyed is a whole one, if any is.
  void run() {
    const u64 slots = recording_.occupancy.on_device(device_);
    const u64 first = recording_.grid / slots / 2 * slots;
    f64 footprint = 0;
    for (const BufferUse& buffer : recording_.buffers) footprint += static_cast<f64>(buffer.size);
    std::vector<f64> streams;
    Lines chiplet = lines_of(first, first + slots, device_.chiplets, &streams);
    Lines earlier = first == 0 ? Lines() : lines_of(first - slots, first, device_.chiplets);
    const bool chiplets_compete =
        device_.chiplets > 1 && recording_.grid > slots && footprint > device_.llc_mib * kMib;
    Lines whole = chiplets_compete ? lines_of(first, first + slots, 1) : Lines();
    earlier.resize(chiplet.size());
    whole.resize(chiplet.size());
    for (std::size_t index = 0; index < chiplet.size(); ++index) {
      if (!chiplet[index].empty())
        note_shares(recording_.buffers[index], chiplet[index], earlier[index], whole[index]);
    }
    const f64 round_bytes = chiplet_footprint(recording_, device_);
    for (std::size_t index = 0; index < chiplet.size(); ++index) {
      if (streams[index] != 0)
        credit_followers(recording_.buffers[index], chiplet[index], streams[index], round_bytes);
    }
  }

 private:
  /// By buffer, the lines that some workgroups load as they begin.
  using Lines = std::vector<std::vector<u64>>;

  /// `streams` gets, by buffer, the sum of each workgroup's own.
  Lines lines_of(u64 first, u64 end, u64 stride, std::vector<f64>* streams = nullptr) {
    const u64 most = kMostSurveyedWaves / recording_.occupancy.waves_per_workgroup;
    Tracer tracer(context_);
    Lines all;
    for (u64 number = first; number < std::min({end, recording_.grid, first + most * stride});
         number += stride) {
      const Lines own = lines_of(tracer, number);
      all.resize(std::max(all.size(), own.size()));
      if (streams != nullptr) streams->resize(all.size());
      for (std::size_t index = 0; index < own.size(); ++index) {
        all[index].insert(all[index].end(), own[index].begin(), own[index].end());
        if (streams != nullptr)
          (*streams)[index] += static_cast<f64>(leads_of(recording_.buffers[index], own[index]).size());
      }
    }
    return all;
  }

  static Lines lines_of(Tracer& tracer, u64 number) {
    Lines lines;
    try {
      tracer.start(number, &lines);
      tracer.resume();
    } catch (const KernelStop&) {
      // Its waves stop early, and may starve each other of data. The lines so far still count.
      return lines;
    }
    return lines;
  }

  void note_shares(BufferUse& buffer, std::vector<u64>& chiplet, std::vector<u64>& earlier,
                   std::vector<u64>& whole) const {
    const auto loaded = static_cast<f64>(chiplet.size());
    std::vector<f64> channels(device_.l2_channels);
    for (const u64 line : chiplet) ++channels[line * device_.line_bytes / kChannelBytes % channels.size()];
    buffer.crowding = std::ranges::max(channels) * device_.l2_channels / loaded;
    buffer.distinct_on_chiplet = buffer.distinct_on_device = count_distinct(chiplet) / loaded;
    const f64 known = count_distinct(earlier);
    earlier.insert(earlier.end(), chiplet.begin(), chiplet.end());
    buffer.new_on_chiplet = (count_distinct(earlier) - known) / loaded;
    if (const auto all = static_cast<f64>(whole.size()); all != 0)
      buffer.distinct_on_device = std::min(count_distinct(whole) / all, buffer.distinct_on_chiplet);
  }

  /// A stream is the lines that a loop loads, one step apart. For each, this gives the share of the loop that
  /// passes before it reaches the start of the next, which is 1 if it never does.
  std::vector<f64> leads_of(const BufferUse& buffer, std::span<const u64> lines) const {
    constexpr u64 kFewestSteps = 4;
    if (buffer.step == 0 || buffer.steps < kFewestSteps) return {};
    const u64 line_bytes = device_.line_bytes;
    const u64 pitch = std::max(buffer.step, line_bytes);
    std::vector<std::pair<u64, u64>> places;  // within a step, and in steps
    for (const u64 line : lines)
      places.emplace_back(line * line_bytes % pitch / line_bytes, line * line_bytes / pitch);
    std::ranges::sort(places);
    std::vector<f64> leads;
    for (std::size_t start = 0, next = 1; next <= places.size(); ++next) {
      const bool in_line = next != places.size() && places[next].first == places[start].first;
      if (in_line && places[next].second <= places[next - 1].second + 1) continue;
      const u64 lead = in_line ? (places[next].second - places[start].second) * pitch : ~u64{0};
      leads.push_back(std::min(static_cast<f64>(lead) / static_cast<f64>(buffer.step * buffer.steps), 1.0));
      start = next;
    }
    return leads;
  }

  /// Workgroups may start at different places of one sum, as with Tensile's StaggerU. Each then finds the
  /// lines of the one ahead of it, if the L2 has kept them for so long.
  void credit_followers(BufferUse& buffer, std::span<const u64> lines, f64 streams, f64 round_bytes) const {
    f64 distinct = 0;
    for (const f64 lead : leads_of(buffer, lines))
      distinct += std::lerp(1, lead, retained(round_bytes * lead, device_.l2_mib * kMib)) / streams;
    const f64 factor = std::min(distinct / buffer.distinct_on_chiplet, 1.0);
    for (f64* share : {&buffer.distinct_on_chiplet, &buffer.new_on_chiplet, &buffer.distinct_on_device})
      *share *= factor;
  }

  TraceContext& context_;
  const Device& device_;
  Recording& recording_;
};

}  // namespace

void survey_sharing(TraceContext& context) { Survey(context).run(); }

}  // namespace gfxsim::timing
