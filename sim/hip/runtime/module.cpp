#include "sim/hip/runtime/module.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "sim/code/bundle.h"
#include "sim/support/errors.h"

namespace gfxsim::hip {
namespace {

[[noreturn]] void fail_for_target(const std::string& name, const TargetId& device,
                                  const std::string& present) {
  throw WrongTarget(
      Error::no_binary_for_gpu,
      fmt::format("{} has no code for {}, only for: {}; build it with --offload-arch={}, or choose "
                  "another --target",
                  name, device.text(), present, device.processor));
}

/// HIP knows of no other kernel.
bool is_described(const Kernel& kernel) { return kernel.metadata.is_given; }

/// Code for the very processor goes before generic code, and then code for the usual settings.
std::string choose_object(const std::string& name, std::string_view bundle, const TargetId& device) {
  std::set<std::string> present;
  std::string best;
  int best_rank = 0;
  for_each_bundled_object(bundle, [&](const TargetId& target, std::string_view object) {
    present.insert(target.text());
    const int rank =
        1 + (target.model() != nullptr ? 2 : 0) + (target.runs_on(with_usual_settings(device)) ? 1 : 0);
    if (!target.runs_on(device) || rank <= best_rank) return;
    best = object;
    best_rank = rank;
  });
  if (best_rank == 0) fail_for_target(name, device, fmt::to_string(fmt::join(present, ", ")));
  return best;
}

}  // namespace

Module::~Module() {
  for (const auto& [gpu, loaded] : loaded_)
    memory_.list(loaded->image().address(), loaded->image().address() + 1, {});
}

void Module::read(const TargetId& device, std::optional<std::size_t> size) {
  if (object_) return;
  std::shared_ptr<const CodeObject> object;
  try {
    const std::string_view bytes =
        size ? std::string_view(static_cast<const char*>(image_), *size) : image_at(image_);
    object = std::make_shared<const CodeObject>(
        name_, is_container(bytes) ? choose_object(name_, bytes, device) : std::string(bytes));
  } catch (const InputError& error) {
    const bool is_named = std::string_view(error.what()).starts_with(name_);
    throw Failure(Error::invalid_image, (is_named ? "" : name_ + ": ") + error.what());
  }
  if (!object->target().runs_on(device)) fail_for_target(name_, device, object->target().text());
  if (!object->kernels().empty() && std::ranges::none_of(object->kernels(), is_described)) {
    throw Failure(Error::no_binary_for_gpu,
                  name_ +
                      " has no metadata, from which HIP learns its kernels and their arguments; add an "
                      ".amdgpu_metadata block");
  }
  device_ = device;
  if (!device_.sramecc) device_.sramecc = object->target().sramecc;
  object_ = std::move(object);
}

const runtime::Module& Module::loaded_on(u32 gpu) {
  gpu = gpu_.value_or(gpu);
  if (const auto found = loaded_.find(gpu); found != loaded_.end()) return *found->second;
  const auto loaded = std::make_shared<runtime::Module>(memory_.device(), object_);
  Allocation& image = loaded->image();
  place_managed_variables(image.bytes());
  memory_.list(image.address(), image.address(),
               {{.kind = Memory::Kind::code, .gpu = gpu, .allocation = {loaded, &image}}});
  return *(loaded_[gpu] = loaded);
}

/// The compiler makes a managed variable a pointer, and keeps its first value under another name.
void Module::place_managed_variables(std::span<std::byte> image) {
  constexpr std::string_view kSuffix = ".managed";
  for (const auto& [symbol, first] : object_->variables()) {
    if (!symbol.ends_with(kSuffix)) continue;
    const auto pointer = object_->variables().find(symbol.substr(0, symbol.size() - kSuffix.size()));
    if (pointer == object_->variables().end() || pointer->second.size != sizeof(void*)) continue;
    std::span<std::byte>& value = managed[pointer->first];
    if (value.empty() && first.size != 0) {
      value = {static_cast<std::byte*>(
                   memory_.allocate({Memory::Kind::managed}, first.size, "the variable " + pointer->first)),
               first.size};
      std::memcpy(value.data(), image.data() + first.address, first.size);
    }
    const u64 address = address_of(value.data());
    std::memcpy(image.data() + pointer->second.address, &address, sizeof address);
  }
}

Function* Module::find_function(const std::string& name) {
  if (const auto known = functions_.find(name); known != functions_.end()) return &known->second;
  const auto kernel = std::ranges::find(object_->kernels(), name, &Kernel::name);
  if (kernel == object_->kernels().end() || !is_described(*kernel)) return nullptr;
  return &functions_.emplace(name, Function{this, {object_, &*kernel, device_}}).first->second;
}

std::optional<CodeObject::Variable> Module::find_variable(const std::string& name, u32 gpu) {
  const u64 base = loaded_on(gpu).image().address();
  if (const auto found = managed.find(name); found != managed.end())
    return {{address_of(found->second.data()), found->second.size()}};
  const auto found = object_->variables().find(name);
  if (found == object_->variables().end()) return std::nullopt;
  return {{base + found->second.address, found->second.size}};
}

}  // namespace gfxsim::hip
