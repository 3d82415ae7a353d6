// Gives the CPU build of PyTorch the device "cuda". extension.py builds it against the user's own PyTorch.
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/library.h>

#include "operations.h"

namespace gfxsim::pytorch {
namespace {

/// All work is done in the order of its submission, so no stream or event ever waits.
class DeviceGuard final : public c10::impl::DeviceGuardImplInterface {
 public:
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Device getDevice() const override { return kGpu; }
  void setDevice(c10::Device device) const override {
    TORCH_CHECK(device.index() <= 0,
                "HIP error: invalid device ordinal: gfxsim gives PyTorch one GPU, and no ", device);
  }
  void uncheckedSetDevice(c10::Device /*device*/) const noexcept override {}
  c10::Device exchangeDevice(c10::Device device) const override {
    setDevice(device);
    return kGpu;
  }

  c10::Stream getStream(c10::Device /*device*/) const noexcept override { return stream(current_stream); }
  c10::Stream getDefaultStream(c10::Device /*device*/) const override { return stream(0); }
  c10::Stream getNewStream(c10::Device /*device*/, int /*priority*/) const override {
    return stream(++streams);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device /*device*/, bool /*is_urgent*/) const override {
    return stream(++streams);
  }
  c10::Stream exchangeStream(c10::Stream next) const noexcept override {
    return stream(std::exchange(current_stream, next.id()));
  }
  bool queryStream(const c10::Stream& /*stream*/) const override { return true; }
  void synchronizeStream(const c10::Stream& /*stream*/) const override {}
  void synchronizeDevice(c10::DeviceIndex /*index*/) const override {}

  // An event is the time at which it was recorded.
  void record(void** event, const c10::Stream& /*stream*/, c10::DeviceIndex /*index*/,
              c10::EventFlag flag) const override {
    if (*event == nullptr) *event = new double;
    *static_cast<double*>(*event) = flag == c10::EventFlag::BACKEND_DEFAULT ? host.clock() : 0;
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    delete static_cast<double*>(event);
  }
  void block(void* /*event*/, const c10::Stream& /*stream*/) const override {}
  bool queryEvent(void* /*event*/) const override { return true; }
  void synchronizeEvent(void* /*event*/) const override {}
  double elapsedTime(void* start, void* end, c10::DeviceIndex /*index*/) const override {
    return (*static_cast<double*>(end) - *static_cast<double*>(start)) / 1000;
  }

 private:
  static c10::Stream stream(c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, kGpu, id); }

  static inline thread_local c10::StreamId current_stream = 0;
  static inline std::atomic<c10::StreamId> streams = 0;
};

struct Hooks final : at::CUDAHooksInterface {
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasROCM() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
  int getNumGPUs() const override { return 1; }
  c10::DeviceIndex deviceCount() const override { return 1; }
  c10::DeviceIndex getCurrentDevice() const override { return 0; }
  void deviceSynchronize(c10::DeviceIndex /*index*/) const override {}
  c10::Device getDeviceFromPtr(void* /*data*/) const override { return kGpu; }
  c10::Allocator* getCUDADeviceAllocator() const override { return BlockAllocator::of(false); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return BlockAllocator::of(true); }
  bool isPinnedPtr(const void* data) const override {
    const HeldBlock block = block_at(data);
    return block && block->is_pinned;
  }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex /*index*/) const override {
    return at::detail::getDefaultCPUGenerator();
  }
  at::Generator getNewGenerator(c10::DeviceIndex /*index*/) const override {
    return at::detail::createCPUGenerator();
  }
};

constexpr c10::DispatchKeySet kGpuKeys(c10::DispatchKey::CUDA);

at::Tensor empty(c10::IntArrayRef size, std::optional<c10::ScalarType> type,
                 std::optional<c10::Layout> /*layout*/, std::optional<c10::Device> device,
                 std::optional<bool> /*is_pinned*/, std::optional<c10::MemoryFormat> format) {
  DeviceGuard().setDevice(device.value_or(kGpu));
  return at::detail::empty_generic(size, BlockAllocator::of(false), kGpuKeys, c10::dtype_or_default(type),
                                   format);
}

at::Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef strides, std::optional<c10::ScalarType> type,
                         std::optional<c10::Layout> /*layout*/, std::optional<c10::Device> device,
                         std::optional<bool> /*is_pinned*/) {
  DeviceGuard().setDevice(device.value_or(kGpu));
  return at::detail::empty_strided_generic(size, strides, BlockAllocator::of(false), kGpuKeys,
                                           c10::dtype_or_default(type));
}

void record_stream(at::Tensor& /*tensor*/, c10::Stream /*stream*/) {}

void register_operations() {
  auto& aten = *new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::CUDA, __FILE__, __LINE__);
  aten.impl("empty.memory_format", empty)
      .impl("empty_strided", empty_strided)
      .impl("record_stream", record_stream);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const std::optional<c10::OperatorHandle> operation = dispatcher.findSchema(name);
    if (!operation || !name.name.starts_with("aten::") ||
        operation->hasKernelForDispatchKey(c10::DispatchKey::CUDA))
      continue;
    // These are written once for all devices, and would choose code that only a GPU's build has.
    const bool chooses_by_device =
        is_one_of(*operation,
                  {"aten::copy_", "aten::convolution", "aten::_convolution", "aten::convolution_backward"}) &&
        operation->hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd);
    if (!chooses_by_device && !operation->hasKernelForDispatchKey(c10::DispatchKey::CPU)) continue;
    aten.impl(c10::toString(name).c_str(), is_view(*operation)
                                               ? torch::CppFunction::makeFromBoxedFunction<run_view>()
                                               : torch::CppFunction::makeFromBoxedFunction<run_operation>());
  }
  auto& others = *new torch::Library(torch::Library::IMPL, "_", c10::DispatchKey::CUDA, __FILE__, __LINE__);
  others.fallback(torch::CppFunction::makeFromBoxedFunction<run_operation>());
}

}  // namespace
}  // namespace gfxsim::pytorch

using namespace gfxsim::pytorch;

#pragma GCC visibility push(default)
extern "C" {

/// The caller fills in the host's functions before it makes a tensor.
Host* gfxsim_pytorch_install() {
  const c10::impl::DeviceGuardImplRegistrar guard(c10::kCUDA, new DeviceGuard);
  // PyTorch chose its hooks when it was imported, and has no way to choose again.
  static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));
  new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
  c10::SetAllocator(c10::kCUDA, BlockAllocator::of(false));
  register_operations();
  return &host;
}

Block* gfxsim_pytorch_hold(std::uint64_t address) { return Blocks::all().hold(address); }

void gfxsim_pytorch_release(Block* block) { Blocks::all().release(block); }

/// Returns null, or what went wrong.
const char* gfxsim_pytorch_run(Deferred* deferred) try {
  deferred->run();
  return nullptr;
} catch (const std::exception& error) {
  static thread_local std::string message;
  return (message = error.what()).c_str();
}

void gfxsim_pytorch_drop(Deferred* deferred) { delete deferred; }

}  // extern "C"
#pragma GCC visibility pop
