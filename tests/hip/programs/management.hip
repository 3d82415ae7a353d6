// Asks librocm_smi64 what benchmarks ask it, and compares the answers with HIP's.
#include <dlfcn.h>
#include <stdint.h>

#include "harness.h"

struct Frequencies {
  bool has_deep_sleep;
  uint32_t count, current;
  uint64_t hertz[33];
};

extern "C" {
int rsmi_init(uint64_t);
int rsmi_shut_down();
int rsmi_num_monitor_devices(uint32_t*);
int rsmi_dev_name_get(uint32_t, char*, size_t);
int rsmi_dev_pci_id_get(uint32_t, uint64_t*);
int rsmi_dev_gpu_clk_freq_get(uint32_t, int, Frequencies*);
int rsmi_dev_metrics_xcd_counter_get(uint32_t, uint16_t*);
int rsmi_dev_gpu_metrics_info_get(uint32_t, void*);
int rsmi_dev_fan_rpms_get(uint32_t, uint32_t, int64_t*);
}

void expect_clock(int clock, hipDeviceAttribute_t attribute) {
  int kilohertz = 0;
  Frequencies frequencies;
  OK(hipDeviceGetAttribute(&kilohertz, attribute, 0));
  OK(rsmi_dev_gpu_clk_freq_get(0, clock, &frequencies));
  EXPECT(frequencies.hertz[frequencies.current] == uint64_t{1000} * kilohertz);
}

int main() {
  constexpr int kInvalidArguments = 1, kNotSupported = 2, kNotInitialized = 8;
  EXPECT(dlsym(dlopen("/opt/rocm/lib/librocm_smi64.so.1", RTLD_NOW), "rsmi_init") ==
         dlsym(dlopen("librocm_smi64.so.7", RTLD_NOW), "rsmi_init"));
  uint32_t count = 0;
  uint64_t pci = 1;
  int64_t speed = 0;
  EXPECT(rsmi_num_monitor_devices(&count) == kNotInitialized);
  OK(rsmi_init(0));
  OK(rsmi_num_monitor_devices(&count));
  OK(rsmi_dev_pci_id_get(0, &pci));
  EXPECT(count == 1 && pci == 0);
  EXPECT(rsmi_dev_pci_id_get(1, &pci) == kInvalidArguments);
  EXPECT(rsmi_dev_fan_rpms_get(0, 0, &speed) == kNotSupported);
  expect_clock(0, hipDeviceAttributeClockRate);
  expect_clock(4, hipDeviceAttributeMemoryClockRate);

  // These are where ROCm 7's header has current_gfxclk and current_gfxclks. ROCm 5's metrics end before
  // those.
  constexpr int kClock = 54 / 2, kChipletClocks = 312 / 2;
  uint16_t metrics[4544 / 2] = {};
  uint16_t chiplets = 0;
  OK(rsmi_dev_gpu_metrics_info_get(0, metrics));
  EXPECT(metrics[kChipletClocks] == 0);
  OK(rsmi_dev_metrics_xcd_counter_get(0, &chiplets));
  OK(rsmi_dev_gpu_metrics_info_get(0, metrics));
  EXPECT(metrics[kChipletClocks + chiplets - 1] == metrics[kClock]);
  char name[100];
  OK(rsmi_dev_name_get(0, name, sizeof name));
  printf("%s: %d x %d MHz\n", name, chiplets, metrics[kClock]);
  OK(rsmi_shut_down());
}
