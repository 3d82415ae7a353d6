// gfxsim's C++ API: runs AMD GPU kernels on a CPU. It needs C++17. See docs/cpp-api.md.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace gfxsim::api {

/// Such as "0.1.0".
const char* version();

// Reports

/// The values are the program's exit codes.
enum class Status {
  pass = 0,
  fail = 1,   // the kernel is at fault: a wrong result, a memory fault, a hang, a finding that is an error
  error = 2,  // the input is at fault: a bad file, a compile error, a limit
  unsupported = 3,  // an instruction is not modelled
  skip = 77,        // the target lacks what the kernel needs
};

struct Validation {
  std::uint64_t checked = 0;  // elements
  std::uint64_t mismatches = 0;
  double max_error = 0;  // as a share of the bound
};

struct Stats {
  std::uint64_t wave_instructions = 0;
  std::uint64_t workgroups = 0;
  std::uint64_t flops = 0;  // of a GEMM
  double sim_seconds = 0;
};

struct Finding {
  std::string kind;      // wait, race, hazard, bounds, undefined, overflow, hang or launch
  std::string severity;  // error or note
  std::string rule;
  std::string message;
  std::uint64_t pc = 0;
  std::string instruction;
  std::string source;  // "file:line", if the code object says
};

struct Timing {
  std::string device;
  bool calibrated = false;
  double us = 0;
  std::uint64_t cycles = 0;
  double tflops = 0;  // of a GEMM
  std::string bound;  // what limits the kernel
  // Nine in ten measured times lie between these.
  double low_us = 0;
  double high_us = 0;
};

struct [[nodiscard]] Report {
  Status status = Status::error;
  std::string message;  // why, for any status
  std::string target;
  std::string kernel;
  Stats stats;
  std::optional<Validation> validation;  // if a result was compared
  std::optional<Timing> timing;          // if a time was predicted
  std::vector<Finding> findings;
  std::string text;  // what the program prints
  std::string json;  // what it prints with --json

  bool passed() const { return status == Status::pass; }
};

// Launch files and bundled kernels: gfxsim makes the inputs, and validates the result.

using Params = std::map<std::string, std::string>;

/// Each member is the option of that name, and what is left empty keeps the program's default.
struct Job {
  std::string launch{};  // a launch file, a bundled kernel, or a code object of Tensile or AITER
  std::string target{};
  std::string type{};
  std::string out_type{};
  std::string trans{};
  std::optional<std::int64_t> m{};
  std::optional<std::int64_t> n{};
  std::optional<std::int64_t> k{};
  std::optional<std::int64_t> batch{};
  std::optional<std::complex<double>> alpha{};
  std::optional<std::complex<double>> beta{};
  std::string kernel{};
  Params params{};                     // --set
  std::string device{};                // only `time` reads it
  std::vector<std::string> options{};  // further words, such as {"--numerics", "exact"}
};

// These put every failure into the report.
Report run(const Job& job);
Report check(const Job& job);
Report time(const Job& job);
/// Any command of the program, such as {"inspect", "gemm.hsaco"}.
Report command(const std::vector<std::string>& words);

// Your own buffers and arguments.

/// Thrown by what returns no report.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// Device memory. Copies of it share the memory, which is freed with the last.
class Buffer {
 public:
  std::uint64_t address() const;
  std::size_t size() const;  // in bytes

  void write(const void* from, std::size_t bytes, std::size_t offset = 0) const;
  void read(void* to, std::size_t bytes, std::size_t offset = 0) const;

  template <class Element>
  std::vector<Element> download() const {
    static_assert(std::is_trivially_copyable_v<Element>);
    std::vector<Element> elements(size() / sizeof(Element));
    read(elements.data(), elements.size() * sizeof(Element));
    return elements;
  }

 private:
  friend class Device;
  struct State;
  explicit Buffer(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

/// A kernel's argument: a buffer, or the bytes of a number or a struct.
class Argument {
 public:
  Argument(const Buffer& buffer) : Argument(buffer.address()) { buffer_ = buffer; }
  Argument(std::nullptr_t) : Argument(std::uint64_t{0}) {}
  template <class Value>
  Argument(const Value& value)
      : bytes_(reinterpret_cast<const std::byte*>(&value), reinterpret_cast<const std::byte*>(&value + 1)),
        alignment_(alignof(Value)) {
    static_assert(std::is_trivially_copyable_v<Value> && !std::is_pointer_v<Value>,
                  "a kernel cannot reach the host's memory: pass a Buffer, a number or a plain struct");
  }

 private:
  friend class Device;
  std::vector<std::byte> bytes_;
  std::size_t alignment_;
  std::optional<Buffer> buffer_;
};

/// A kernel that is loaded on a device.
class Kernel {
 public:
  const std::string& name() const;

 private:
  friend class Device;
  struct State;
  explicit Kernel(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

struct Launch {
  Dim3 grid{};  // in workgroups
  Dim3 block{};
  std::vector<Argument> args{};  // without the hidden ones
  std::size_t lds = 0;           // dynamic, in bytes
  std::optional<Dim3> cluster{};
};

/// Each member is the program's option of that name.
struct Options {
  // For `check`.
  std::vector<std::string> kinds{};
  std::vector<std::string> suppress{};
  std::filesystem::path sarif{};

  // For `run` and `check`.
  bool late_schedule = false;
  std::vector<std::string> explain{};  // "BUFFER:BYTE" or "BUFFER:BYTE,BYTES", by the buffer's name
  std::vector<std::string> log_wave{};
  std::vector<std::string> dump_at{};
  std::string dump_dir{};
  std::string dump_workgroup{};
  std::string dump_visit{};
  std::filesystem::path capture{};

  // For `time`.
  std::uint32_t copies = 1;  // 1 leaves the caches warm
  bool full_replay = false;
  std::filesystem::path trace{};
  std::filesystem::path html{};
};

struct DeviceOptions {
  std::string product{};  // for `time`, such as "mi300x"; each target has a default
  bool exact_numerics = false;
  bool lockstep = false;                                    // a workgroup's waves take turns at every wait
  int threads = 0;                                          // 0 for one on each core
  std::uint64_t max_instructions = std::uint64_t{1} << 29;  // more in one workgroup is a hang
};

/// A simulated GPU with its memory. It, its buffers and its kernels are for one thread at a time.
class Device {
 public:
  explicit Device(const std::string& target, const DeviceOptions& options = {});

  /// From a code object, a bundle, or a source, for which `macros` are defined. `name` picks one of several.
  Kernel load(const std::filesystem::path& file, const std::string& name = "", const Params& macros = {});

  /// It starts as zeros. Messages call it `name`.
  Buffer allocate(std::size_t bytes, const std::string& name = "a buffer");

  template <class Element>
  Buffer upload(const std::vector<Element>& elements, const std::string& name = "a buffer") {
    static_assert(std::is_trivially_copyable_v<Element>);
    Buffer buffer = allocate(elements.size() * sizeof(Element), name);
    buffer.write(elements.data(), buffer.size());
    return buffer;
  }

  // These put every failure into the report.
  Report run(const Kernel& kernel, const Launch& launch);
  Report run(const Kernel& kernel, const Launch& launch, const Options& options);
  /// Runs it with every check on.
  Report check(const Kernel& kernel, const Launch& launch);
  Report check(const Kernel& kernel, const Launch& launch, const Options& options);
  /// Predicts its time, and changes no buffer.
  Report time(const Kernel& kernel, const Launch& launch);
  Report time(const Kernel& kernel, const Launch& launch, const Options& options);

 private:
  friend class Buffer;
  friend class Kernel;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gfxsim::api
#pragma GCC visibility pop

namespace gfxsim {
// The inner namespace keeps these names apart from those inside the simulator.
using namespace api;
}  // namespace gfxsim
