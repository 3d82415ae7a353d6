// One launch of a kernel: what is asked for, and what every workgroup of it shares.
#pragma once

#include <vector>

#include "sim/engine/device_memory.h"
#include "sim/engine/global_wave_sync.h"
#include "sim/engine/program.h"

namespace gfxsim {

struct DispatchRequest {
  Dim3 grid = {1, 1, 1};  // in workgroups
  Dim3 block = {1, 1, 1};
  std::optional<Dim3> cluster;  // by default the metadata's
  u64 dynamic_lds_bytes = 0;
  std::vector<std::byte> arguments;  // the explicit ones, each at its offset
  u64 grid_barrier = 0;              // the address of its state, in a cooperative launch
  u32 stack_bytes = 16 * 1024;       // for each work-item, if the kernel has a dynamic stack
  u32 chiplets = 8;                  // as the default device of each target with XCC_ID has
  /// Once it is set, whatever runs the dispatch soon throws `Interrupted`.
  const std::atomic<bool>* is_interrupted = nullptr;
};

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "the launch was interrupted"; }
};

/// As an address space, it is the device's memory, and keeps each allocation that the kernel has reached.
class Dispatch final : public isa::AddressSpace {
 public:
  /// Throws `InputError` if the kernel or the target cannot take the request.
  static void check(const LoadedKernel& kernel, const DispatchRequest& request);

  /// Checks the request too.
  Dispatch(Program& program, DeviceMemory& memory, DispatchRequest request);
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;
  ~Dispatch() override;

  Program& program() const { return program_; }
  const Kernel& kernel() const { return *program_.kernel().kernel; }
  const isa::KernelShape& shape() const { return program_.shape(); }
  const Dim3& grid() const { return request_.grid; }
  u32 chiplets() const { return request_.chiplets; }
  const Dim3& block() const { return request_.block; }
  const std::optional<Dim3>& cluster() const { return request_.cluster; }
  DeviceMemory& memory() const { return memory_; }
  /// Null unless the kernel asks for them.
  HostServices* host_services() const { return host_services_; }
  const Allocation& arguments() const { return *arguments_; }
  const Allocation& packet() const { return *packet_; }
  /// Null unless the launch is cooperative.
  GlobalWaveSync* global_wave_sync() const { return global_wave_sync_.get(); }

  bool is_interrupted() const { return request_.is_interrupted != nullptr && *request_.is_interrupted; }

  /// Once no workgroup runs.
  const std::set<std::shared_ptr<Allocation>>& reached() const { return reached_; }

  u32 waves_per_workgroup() const;
  u32 declared_lds_bytes() const;  // fixed and dynamic, before they are rounded up
  u32 lds_bytes() const;
  u32 scratch_bytes() const;  // for each lane
  u64 cluster_size() const { return request_.cluster ? volume(*request_.cluster) : 1; }
  /// How many workgroups the device holds at once.
  u64 capacity() const;

  // Workgroups are numbered in dispatch order: x fastest, but with each cluster's together.
  Dim3 position_of(u64 number) const;
  u64 number_of(const Dim3& position) const;

  /// Where the HSA queue lies in the packet's allocation.
  static constexpr u64 kQueueOffset = 256;

 private:
  void write_arguments();
  u64 hidden_value(std::string_view kind);
  void write_packet();
  const isa::Region* look_up(u64 address, Side side) const override;

  Program& program_;
  DeviceMemory& memory_;
  DispatchRequest request_;
  std::unique_ptr<GlobalWaveSync> global_wave_sync_;
  Allocation* arguments_ = nullptr;
  Allocation* packet_ = nullptr;
  HostServices* host_services_ = nullptr;
  mutable std::mutex reaching_;
  mutable std::set<std::shared_ptr<Allocation>> reached_;
};

}  // namespace gfxsim
