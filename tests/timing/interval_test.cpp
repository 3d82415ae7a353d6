// The range around a prediction.
#include "sim/timing/interval.h"

#include <random>

#include "tests/timing/probe.h"

namespace gfxsim::test {
namespace {

TEST_CASE("a prediction has the range of its device and kind, and a wide one where nothing was measured") {
  const Folder folder;
  const std::string device =
      folder.write("mine.yaml", "like: mi300x\nerrors: {compiled: {low: 0.9, high: 1.25, rows: 40}}\n");
  const auto time = [&](const char* size) { return gfxsim({"time", "mfma", "--device", device}, size); };
  const Outcome large = time("-m 4096 -n 4096 -k 1024");
  CHECK(large.number("/timing/interval_us/0") == near(0.9 * large.number("/timing/us"), 1e-9));
  CHECK(large.number("/timing/interval_us/1") == near(1.25 * large.number("/timing/us"), 1e-9));
  CHECK(large.number("/timing/interval_rows") == 40);
  const Outcome small = time("-m 64 -n 64 -k 64 --clock-mhz 10000");
  CHECK(small.number("/timing/interval_us/1") == near(1.5 * small.number("/timing/us"), 1e-9));
  CHECK(small.number("/timing/interval_rows") == 0);
  // A device that is only like a measured one has none of its ranges.
  CHECK(timing::load_device(folder.write("other.yaml", "like: mine.yaml\n")).errors.empty());
  const timing::Device again =
      timing::load_device(folder.write("again.yaml", to_yaml(timing::load_device(device))));
  CHECK(again.errors.at("compiled").high == 1.25);
}

TEST_CASE("a range from few ratios or many holds nine in ten new ones") {
  std::mt19937 random(1);
  std::lognormal_distribution<f64> ratio(0, 0.1);
  CHECK(!timing::range_of(std::vector<f64>(18, 1)));
  for (const std::size_t count : {19, 39, 199}) {
    constexpr int kTrials = 2000;
    int held = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<f64> ratios(count);
      std::ranges::generate(ratios, [&] { return ratio(random); });
      const timing::ErrorRange range = timing::range_of(ratios).value_or(timing::ErrorRange{});
      const f64 next = ratio(random);
      held += next >= range.low && next <= range.high ? 1 : 0;
    }
    CHECK(held == near(0.9 * kTrials, 0.03));
  }
}

}  // namespace
}  // namespace gfxsim::test
