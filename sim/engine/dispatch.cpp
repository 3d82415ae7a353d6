#include "sim/engine/dispatch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "sim/engine/host_services.h"
#include "sim/support/errors.h"

namespace gfxsim {
namespace {

constexpr u64 kMostWorkgroups = u64{1} << 32;
constexpr u64 kMostClusterSize = 16;
constexpr u32 kMostScratchBytes = 256 * 1024;

Dim3 unflatten(u64 number, const Dim3& size) {
  return {low_word(number % size[0]), low_word(number / size[0] % size[1]),
          low_word(number / size[0] / size[1])};
}

u64 flatten(const Dim3& position, const Dim3& size) {
  return position[0] + (position[1] + u64{position[2]} * size[1]) * size[0];
}

template <class Combine>
Dim3 combine(const Dim3& one, const Dim3& other, Combine operation) {
  return {operation(one[0], other[0]), operation(one[1], other[1]), operation(one[2], other[2])};
}

void put(const Allocation& allocation, u64 offset, u64 value, u32 bytes) {
  std::memcpy(allocation.bytes().data() + offset, &value, std::min<std::size_t>(bytes, sizeof value));
}

}  // namespace

Dispatch::Dispatch(Program& program, DeviceMemory& memory, DispatchRequest request)
    : program_(program), memory_(memory), request_(std::move(request)) {
  if (!request_.cluster) request_.cluster = kernel().metadata.cluster;
  check(program.kernel(), request_);
  if (request_.grid_barrier != 0) global_wave_sync_ = std::make_unique<GlobalWaveSync>(volume(grid()));
  write_arguments();
  write_packet();
}

Dispatch::~Dispatch() {
  memory_.release(*arguments_);
  memory_.release(*packet_);
}

const isa::Region* Dispatch::look_up(u64 address, Side side) const {
  if (memory_.on_miss && side == Side::before && memory_.find(address) == nullptr) memory_.on_miss(address);
  std::shared_ptr<Allocation> allocation = memory_.nearest(address, side);
  if (!allocation) return nullptr;
  const std::scoped_lock lock(reaching_);
  return &(*reached_.insert(std::move(allocation)).first)->region();
}

void Dispatch::check(const LoadedKernel& kernel, const DispatchRequest& request) {
  const isa::Target& target = kernel.target();
  const KernelMetadata& metadata = kernel.kernel->metadata;
  const u64 most = std::min<u64>(kMostWorkItems, metadata.max_workgroup_size);
  if (std::ranges::max(request.block) > most || volume(request.block) == 0 || volume(request.block) > most) {
    throw LaunchMismatch(fmt::format("the block is {} work-items, and the kernel takes 1 to {}",
                                     fmt::join(request.block, " x "), most));
  }
  if (metadata.required_workgroup_size && *metadata.required_workgroup_size != request.block) {
    throw LaunchMismatch(fmt::format("the block is {}, and the kernel was built for {}",
                                     fmt::join(request.block, " x "),
                                     fmt::join(*metadata.required_workgroup_size, " x ")));
  }
  if (u64{request.grid[0]} * request.grid[1] > kMostWorkgroups || volume(request.grid) > kMostWorkgroups) {
    throw InputError(fmt::format("the grid is {} workgroups, and the limit is {}",
                                 fmt::join(request.grid, " x "), kMostWorkgroups));
  }
  if (target.has(isa::Feature::ids_in_trap_registers) &&
      std::max(request.grid[1], request.grid[2]) > 0x10000) {
    throw InputError(fmt::format("the grid is {} workgroups, and {} counts y and z in 16 bits",
                                 fmt::join(request.grid, " x "), target.name));
  }
  const u64 fixed_lds = kernel.kernel->descriptor.lds_bytes;
  if (request.dynamic_lds_bytes > target.lds_bytes ||
      fixed_lds + request.dynamic_lds_bytes > target.lds_bytes) {
    throw LaunchMismatch(
        fmt::format("a workgroup needs {} bytes of LDS ({} fixed and {} dynamic), and {} has {}",
                    fixed_lds + request.dynamic_lds_bytes, fixed_lds, request.dynamic_lds_bytes, target.name,
                    target.lds_bytes));
  }
  if (kernel.kernel->descriptor.scratch_bytes > kMostScratchBytes) {
    throw InputError(fmt::format("a work-item needs {} bytes of scratch memory, and the limit is {}",
                                 kernel.kernel->descriptor.scratch_bytes, kMostScratchBytes));
  }
  if (const auto& size = request.cluster ? request.cluster : metadata.cluster) {
    if (!target.has(isa::Feature::clusters)) throw LaunchMismatch(target.name + " has no clusters");
    if (volume(*size) == 0 || std::ranges::max(*size) > kMostClusterSize ||
        volume(*size) > kMostClusterSize || combine(request.grid, *size, std::modulus<>()) != Dim3{}) {
      throw LaunchMismatch(
          fmt::format("clusters of {} must have 1 to {} workgroups, and divide the grid of {}",
                      fmt::join(*size, " x "), kMostClusterSize, fmt::join(request.grid, " x ")));
    }
  }
}

void Dispatch::write_arguments() {
  const KernelDescriptor& descriptor = kernel().descriptor;
  const u64 preloaded = u64{descriptor.first_preloaded_word() + descriptor.preloaded_words()} * 4;
  arguments_ = &memory_.allocate_briefly(
      "the kernel's arguments",
      std::max<u64>({request_.arguments.size(), kernel().metadata.kernarg_bytes, preloaded, 8}));
  packet_ = &memory_.allocate_briefly("the dispatch packet", 2 * kQueueOffset);
  std::ranges::copy(request_.arguments, arguments_->bytes().begin());
  for (const KernelArgument& argument : kernel().metadata.arguments) {
    if (argument.is_hidden()) put(*arguments_, argument.offset, hidden_value(argument.kind), argument.size);
  }
  arguments_->make_read_only();
}

u64 Dispatch::hidden_value(std::string_view kind) {
  const std::size_t axis = std::min<std::size_t>(kind.back() - 'x', 2);
  if (kind.starts_with("hidden_block_count_")) return grid()[axis];
  if (kind.starts_with("hidden_group_size_")) return block()[axis];
  if (kind == "hidden_grid_dims") return grid()[2] * block()[2] > 1 ? 3 : grid()[1] * block()[1] > 1 ? 2 : 1;
  if (kind == "hidden_dynamic_lds_size") return request_.dynamic_lds_bytes;
  if (kind == "hidden_shared_base") return high_word(isa::aperture::kShared);
  if (kind == "hidden_private_base") return high_word(isa::aperture::kPrivate);
  if (kind == "hidden_queue_ptr") return packet_->address() + kQueueOffset;
  if (kind == "hidden_multigrid_sync_arg") return request_.grid_barrier;
  // The others, such as OpenCL's queues, stay null.
  if (kind != "hidden_hostcall_buffer" && kind != "hidden_heap_v1") return 0;
  host_services_ = &memory_.host_services();
  return kind == "hidden_heap_v1" ? host_services_->heap() : host_services_->mailbox();
}

/// The fields of hsa_kernel_dispatch_packet_t and amd_queue_t that kernels read.
void Dispatch::write_packet() {
  put(*packet_, 2, 3, 2);
  for (u32 axis = 0; axis < 3; ++axis) {
    put(*packet_, 4 + axis * 2, block()[axis], 2);
    put(*packet_, 12 + axis * 4, u64{grid()[axis]} * block()[axis], 4);
  }
  put(*packet_, 24, scratch_bytes(), 4);
  put(*packet_, 28, declared_lds_bytes(), 4);
  put(*packet_, 32, program_.base() + kernel().descriptor_address, 8);
  put(*packet_, 40, arguments_->address(), 8);
  put(*packet_, kQueueOffset + 0x40, high_word(isa::aperture::kShared), 4);
  put(*packet_, kQueueOffset + 0x44, high_word(isa::aperture::kPrivate), 4);
  packet_->make_read_only();
}

u32 Dispatch::waves_per_workgroup() const {
  return low_word(round_up(volume(block()), shape().lanes) / shape().lanes);
}

u32 Dispatch::declared_lds_bytes() const {
  return low_word(kernel().descriptor.lds_bytes + request_.dynamic_lds_bytes);
}

u32 Dispatch::lds_bytes() const {
  return low_word(round_up(declared_lds_bytes(), shape().target->lds_granule));
}

u32 Dispatch::scratch_bytes() const {
  const KernelDescriptor& descriptor = kernel().descriptor;
  return low_word(
      round_up(descriptor.scratch_bytes + (descriptor.uses_dynamic_stack() ? request_.stack_bytes : 0), 16));
}

u64 Dispatch::capacity() const {
  const isa::Target& target = *shape().target;
  const u32 by_registers = target.vgpr_kib_per_compute_unit * 256 / (shape().vgprs * shape().lanes);
  const u32 by_waves = std::min(target.waves_per_compute_unit, by_registers) / waves_per_workgroup();
  const u32 each = lds_bytes() == 0 ? by_waves : std::min(by_waves, target.lds_bytes / lds_bytes());
  return round_up(u64{target.compute_units} * std::max(each, 1U), cluster_size());
}

Dim3 Dispatch::position_of(u64 number) const {
  const Dim3 size = request_.cluster.value_or(Dim3{1, 1, 1});
  const Dim3 corner = combine(unflatten(number / volume(size), combine(grid(), size, std::divides<>())), size,
                              std::multiplies<>());
  return combine(corner, unflatten(number % volume(size), size), std::plus<>());
}

u64 Dispatch::number_of(const Dim3& position) const {
  const Dim3 size = request_.cluster.value_or(Dim3{1, 1, 1});
  return flatten(combine(position, size, std::divides<>()), combine(grid(), size, std::divides<>())) *
             volume(size) +
         flatten(combine(position, size, std::modulus<>()), size);
}

}  // namespace gfxsim
