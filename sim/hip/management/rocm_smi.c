// The stand-in for librocm_smi64. It asks the stand-in HIP runtime, so the two describe the same devices.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#pragma GCC visibility push(default)

typedef enum { kSuccess = 0, kInvalidArguments = 1, kNotSupported = 2, kNotInitialized = 8 } Status;

// Numbers of hipDeviceAttribute_t.
enum { kClockKhz = 5, kMemoryClockKhz = 60, kPciBus = 67, kPciDevice, kPciDomain, kChiplets = 10018 };

typedef struct {
  bool has_deep_sleep;
  uint32_t count, current;
  uint64_t hertz[33];
} Frequencies;

// The start of rsmi_gpu_metrics_t, whose length grows with each release. All bits set means unknown.
typedef struct {
  uint16_t size;
  uint8_t format, content;
  uint16_t sensors[18];
  struct {
    uint16_t graphics, system_on_chip, memory, video[4];
  } average_mhz, current_mhz;
} Metrics;

// From ROCm 6 on, it goes on as far as this.
typedef struct {
  Metrics start;
  uint16_t counters[122];
  uint16_t chiplet_mhz[8];
} ChipletMetrics;

static atomic_int users;
static atomic_bool knows_chiplets;
static int gpus;
static int (*get_attribute)(int*, int, int);
static int (*get_name)(char*, int, int);
static int (*get_memory)(size_t*, int);

static uint64_t attribute(uint32_t device, int number) {
  int value = 0;
  get_attribute(&value, number, (int)device);
  return value;
}

static Status check(uint32_t device, const void* result) {
  return users == 0 ? kNotInitialized : device >= (uint32_t)gpus || result == NULL ? kInvalidArguments : kSuccess;
}

Status rsmi_init(uint64_t flags) {
  (void)flags;
  void* runtime = dlopen("libamdhip64.so.7", RTLD_NOW);
  if (runtime == NULL) return kNotInitialized;
  get_attribute = dlsym(runtime, "hipDeviceGetAttribute");
  get_name = dlsym(runtime, "hipDeviceGetName");
  get_memory = dlsym(runtime, "hipDeviceTotalMem");
  int (*get_count)(int*) = dlsym(runtime, "hipGetDeviceCount");
  if (get_count(&gpus) != 0) return kNotInitialized;
  ++users;
  return kSuccess;
}

Status rsmi_shut_down(void) {
  if (users == 0) return kNotInitialized;
  --users;
  return kSuccess;
}

Status rsmi_status_string(Status status, const char** text) {
  if (text == NULL) return kInvalidArguments;
  *text = status == kSuccess            ? "RSMI_STATUS_SUCCESS"
          : status == kInvalidArguments ? "RSMI_STATUS_INVALID_ARGS"
          : status == kNotSupported     ? "RSMI_STATUS_NOT_SUPPORTED"
          : status == kNotInitialized   ? "RSMI_STATUS_INIT_ERROR"
                                        : "RSMI_STATUS_UNKNOWN_ERROR";
  return kSuccess;
}

Status rsmi_num_monitor_devices(uint32_t* count) {
  const Status status = check(0, count);
  if (status == kSuccess) *count = gpus;
  return status;
}

Status rsmi_dev_name_get(uint32_t device, char* name, size_t size) {
  const Status status = check(device, size == 0 ? NULL : name);
  if (status == kSuccess) get_name(name, size < 256 ? (int)size : 256, 0);
  return status;
}

Status rsmi_dev_pci_id_get(uint32_t device, uint64_t* id) {
  const Status status = check(device, id);
  if (status == kSuccess)
    *id = attribute(device, kPciDomain) << 32 | attribute(device, kPciBus) << 8 | attribute(device, kPciDevice) << 3;
  return status;
}

Status rsmi_dev_memory_total_get(uint32_t device, int kind, uint64_t* bytes) {
  enum { kVideo = 0, kVisibleVideo = 1 };
  const Status status = check(device, bytes);
  if (status != kSuccess) return status;
  if (kind != kVideo && kind != kVisibleVideo) return kNotSupported;
  get_memory(bytes, 0);
  return kSuccess;
}

// Each clock has one level.
Status rsmi_dev_gpu_clk_freq_get(uint32_t device, int clock, Frequencies* frequencies) {
  enum { kSystem = 0, kMemory = 4 };
  const Status status = check(device, frequencies);
  if (status != kSuccess) return status;
  if (clock != kSystem && clock != kMemory) return kNotSupported;
  frequencies->has_deep_sleep = false;
  frequencies->count = 1;
  frequencies->current = 0;
  frequencies->hertz[0] = attribute(device, clock == kSystem ? kClockKhz : kMemoryClockKhz) * 1000;
  return kSuccess;
}

Status rsmi_dev_metrics_xcd_counter_get(uint32_t device, uint16_t* count) {
  const Status status = check(device, count);
  knows_chiplets = true;
  if (status == kSuccess) *count = attribute(device, kChiplets);
  return status;
}

// A program that has asked for the count of chiplets is new enough to have room for their clocks.
Status rsmi_dev_gpu_metrics_info_get(uint32_t device, void* metrics) {
  const Status status = check(device, metrics);
  if (status != kSuccess) return status;
  ChipletMetrics all;
  memset(&all, 0xff, sizeof all);
  all.start.size = knows_chiplets ? sizeof all : sizeof all.start;
  all.start.format = 1;
  all.start.content = knows_chiplets ? 4 : 0;
  all.start.current_mhz.graphics = attribute(device, kClockKhz) / 1000;
  all.start.current_mhz.memory = attribute(device, kMemoryClockKhz) / 1000;
  all.start.average_mhz = all.start.current_mhz;
  for (uint64_t chiplet = 0; chiplet < attribute(device, kChiplets) && chiplet < 8; ++chiplet)
    all.chiplet_mhz[chiplet] = all.start.current_mhz.graphics;
  memcpy(metrics, &all, all.start.size);
  return kSuccess;
}

// Real devices give this answer for the sensors and controls that they lack, so programs expect it.
#define GFXSIM_MISSING(name) \
  Status name(void) { return kNotSupported; }
#include "missing_calls.inc"
