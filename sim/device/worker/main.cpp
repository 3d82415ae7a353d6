// gfxsim-device: the process that loads a real HIP runtime for `gfxsim compare`. The runtime aborts on a
// fault and waits for ever on a hang, and it brings its own LLVM, so it is kept out of gfxsim.
#include <dlfcn.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <list>

#include "sim/device/channel.h"
#include "sim/device/worker/hip_calls.h"

namespace gfxsim::device {
namespace {

using namespace hip;
using Json = nlohmann::ordered_json;

#define FIND(name) find<decltype(name)>(#name)
#define CALL(name, ...) check(#name, FIND(name)(__VA_ARGS__))

struct Failed : std::runtime_error {
  Failed(const std::string& why, Error error) : std::runtime_error(why), error(error) {}

  Error error;
};

void* pointer_in(const Json& number) { return std::bit_cast<void*>(number.get<std::uintptr_t>()); }

class Worker {
 public:
  [[noreturn]] void serve() {
    try {
      for (;;) answer(channel_.receive());
    } catch (const Channel::Closed&) {
      // A runtime's destructors can wait on a device that no longer answers.
      std::fflush(nullptr);
      _exit(0);
    }
  }

 private:
  struct Launch {
    Handle function;
    std::array<unsigned, 3> grid, block;
    unsigned lds;
    std::string arguments;
  };

  struct Backup {
    void* original;
    void* copy;
    size_t size;
  };

  template <class Function>
  Function* find(const char* name) {
    void*& found = symbols_[name];
    if (found == nullptr) found = dlsym(library_, name);
    if (found == nullptr) throw Failed(std::string("the HIP runtime lacks ") + name, Error::not_supported);
    return reinterpret_cast<Function*>(found);
  }

  void check(const std::string& name, Error error) {
    if (error != Error::success) throw Failed(name + " gave " + FIND(hipGetErrorName)(error), error);
  }

  void answer(Message asked) try {
    const Json& fields = asked.fields;
    const std::string task = fields.at("task");
    Message reply{Json::object()};
    if (task == "open") reply.fields = open(fields.at("libraries"), fields.at("gpu"));
    if (task == "allocate")
      reply.fields["address"] = std::bit_cast<std::uintptr_t>(allocate(fields.at("size")));
    if (task == "write") write(pointer_in(fields.at("address")), asked.bytes, fields.at("restore"));
    if (task == "load") load(std::move(asked.bytes));
    if (task == "add") add_launch(fields, std::move(asked.bytes));
    if (task == "time") time(fields.at("runs"), fields.at("flush"));
    if (task == "run") {
      launch_all();
      CALL(hipDeviceSynchronize);
    }
    if (task == "read") {
      reply.bytes.resize(fields.at("size"));
      CALL(hipMemcpy, reply.bytes.data(), pointer_in(fields.at("address")), reply.bytes.size(),
           Direction::device_to_host);
    }
    channel_.send(reply.fields, reply.bytes);
  } catch (const Failed& failed) {
    channel_.send({{"failure", failed.what()}, {"error", failed.error}});
  }

  template <class Properties>
  static Json describe(const Properties& properties) {
    const auto text = [](const auto& letters) {
      return std::string(letters.data(), strnlen(letters.data(), letters.size()));
    };
    return {{"name", text(properties.name)},
            {"architecture", text(properties.architecture)},
            {"multiprocessors", properties.compute_units},
            {"clock_mhz", properties.clock_khz / 1000},
            {"memory_bytes", properties.memory_bytes}};
  }

  Json open(const std::vector<std::string>& libraries, int gpu) {
    std::string why;
    for (const std::string& name : libraries) {
      library_ = dlopen(name.c_str(), RTLD_NOW);
      if (library_ != nullptr) break;
      if (why.empty()) why = dlerror();
    }
    if (library_ == nullptr) throw Failed("no HIP runtime could be loaded: " + why, Error::no_device);
    Dl_info file{};
    dladdr(reinterpret_cast<void*>(FIND(hipGetDeviceCount)), &file);
    int count = 0;
    if (const Error error = FIND(hipGetDeviceCount)(&count); error != Error::success || count == 0) {
      throw Failed(std::string("the HIP runtime ") + file.dli_fname + " finds no device (" +
                       FIND(hipGetErrorName)(error) + ")",
                   Error::no_device);
    }
    if (gpu >= count) {
      throw Failed(
          "there is no device " + std::to_string(gpu) + "; the HIP runtime finds " + std::to_string(count),
          Error::no_device);
    }
    CALL(hipSetDevice, gpu);
    // The room after each is for a release that has added fields.
    std::array<Properties6, 2> current{};
    std::array<Properties5, 2> older{};
    const bool is_current = dlsym(library_, "hipGetDevicePropertiesR0600") != nullptr;
    is_current ? CALL(hipGetDevicePropertiesR0600, current.data(), gpu)
               : CALL(hipGetDeviceProperties, older.data(), gpu);
    int runtime = 0;
    int driver = 0;
    CALL(hipRuntimeGetVersion, &runtime);
    CALL(hipDriverGetVersion, &driver);
    return {
        {"device", is_current ? describe(current[0]) : describe(older[0])},
        {"driver", {{"library", file.dli_fname}, {"runtime_version", runtime}, {"driver_version", driver}}}};
  }

  void* allocate(size_t size) {
    void* pointer = nullptr;
    CALL(hipMalloc, &pointer, std::max<size_t>(size, 1));
    return pointer;
  }

  /// With `restore`, the memory gets these bytes again before each timed run.
  void write(void* address, const std::string& bytes, bool restore) {
    if (bytes.empty()) return;
    CALL(hipMemcpy, address, bytes.data(), bytes.size(), Direction::host_to_device);
    if (!restore) return;
    backups_.push_back({address, allocate(bytes.size()), bytes.size()});
    CALL(hipMemcpy, backups_.back().copy, bytes.data(), bytes.size(), Direction::host_to_device);
  }

  void load(std::string image) {
    // The runtime may read the image again later.
    CALL(hipModuleLoadData, &modules_.emplace_back(), images_.emplace_back(std::move(image)).data());
  }

  void add_launch(const Json& fields, std::string arguments) {
    Launch launch{nullptr, fields.at("grid"), fields.at("block"), fields.at("lds"), std::move(arguments)};
    CALL(hipModuleGetFunction, &launch.function, modules_.at(fields.at("module")),
         fields.at("kernel").get<std::string>().c_str());
    launches_.push_back(std::move(launch));
  }

  void launch_all() {
    for (auto& [function, grid, block, lds, arguments] : launches_) {
      size_t size = arguments.size();
      std::array<void*, 5> extra = {std::bit_cast<void*>(Extra::arguments), arguments.data(),
                                    std::bit_cast<void*>(Extra::size), &size,
                                    std::bit_cast<void*>(Extra::end)};
      CALL(hipModuleLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1], block[2], lds,
           nullptr, nullptr, extra.data());
    }
  }

  /// Sends each run's time as it is known, so that silence means a hang. Writing `flush` bytes empties the
  /// caches.
  void time(unsigned runs, size_t flush) {
    void* filler = allocate(flush);
    Handle start = nullptr;
    Handle stop = nullptr;
    // An older runtime refuses the flag. A cold run wants the fence at its start, to write the filler back.
    const bool must_fence = FIND(hipEventCreateWithFlags)(&stop, kEventDisableSystemFence) != Error::success;
    if (must_fence) CALL(hipEventCreateWithFlags, &stop, 0);
    const bool events_flush = must_fence || flush != 0;
    CALL(hipEventCreateWithFlags, &start, events_flush ? 0 : kEventDisableSystemFence);
    for (unsigned run = 0; run < runs; ++run) {
      for (const Backup& backup : backups_)
        CALL(hipMemcpyAsync, backup.original, backup.copy, backup.size, Direction::device_to_device, nullptr);
      if (flush != 0) CALL(hipMemsetAsync, filler, static_cast<int>(run % 256), flush, nullptr);
      CALL(hipEventRecord, start, nullptr);
      launch_all();
      CALL(hipEventRecord, stop, nullptr);
      CALL(hipEventSynchronize, stop);
      float milliseconds = 0;
      CALL(hipEventElapsedTime, &milliseconds, start, stop);
      channel_.send({{"us", milliseconds * 1000.0}, {"events_flush", events_flush}});
    }
  }

  Channel channel_{kWorkerDescriptor, -1};
  void* library_ = nullptr;
  std::map<std::string_view, void*> symbols_;
  std::list<std::string> images_;
  std::vector<Handle> modules_;
  std::vector<Launch> launches_;
  std::vector<Backup> backups_;
};

}  // namespace
}  // namespace gfxsim::device

int main() { gfxsim::device::Worker().serve(); }
