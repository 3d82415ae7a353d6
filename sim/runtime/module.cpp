#include "sim/runtime/module.h"

#include "isa_models/matrix/arithmetic.h"

namespace gfxsim::runtime {

Module::Module(DeviceMemory& memory, std::shared_ptr<const CodeObject> object,
               std::shared_ptr<ProgramCache> programs)
    : memory_(memory),
      object_(std::move(object)),
      image_(memory.allocate("the code object", object_->image_size())),
      programs_(std::move(programs)) {
  // A library's image has hundreds of megabytes, of which a kernel reads little or nothing as data.
  constexpr u64 kLargeImage = 1 << 20;
  if (object_->image_size() < kLargeImage) {
    object_->load(image_.bytes(), image_.address());
    return;
  }
  image_.fill_on_demand([object = object_, base = image_.address()](u64 offset, std::span<std::byte> page) {
    object->load(page, base, offset);
  });
  for (const auto& [name, variable] : object_->variables()) image_.touch(variable.address, variable.size);
}

Module::~Module() { memory_.release(image_); }

Function Module::function(const LoadedKernel& kernel, ProgramOptions options) const {
  if (options.exact_numerics) isa::require_arithmetic(kernel.target());
  return {shared_from_this(), programs_->program_for(kernel, image_.address(), options)};
}

}  // namespace gfxsim::runtime
