// The calls that register and load code, and that ask about its kernels.
#include <dlfcn.h>
#include <link.h>

#include <cerrno>
#include <cstring>

#include "sim/hip/runtime/call.h"
#include "sim/support/errors.h"
#include "sim/timing/occupancy.h"

namespace gfxsim::hip {
namespace {

/// What the compiler wraps a source file's bundle in.
struct FatBinary {
  u32 magic;
  u32 version;
  const void* bundle;
};

Handle load_module(Runtime& runtime, std::string name, const void* image, std::optional<size_t> size) {
  require(image != nullptr, "the image is null");
  const auto module = std::make_shared<Module>(std::move(name), image, runtime.memory, runtime.current_gpu());
  try {
    module->read(runtime.target(), size);
  } catch (const WrongTarget& failure) {
    // Libraries try the file of each XNACK setting in turn.
    throw Miss(failure.error, failure.what());
  }
  return runtime.modules.add(module);
}

/// A template's kernel is in every source file that uses it, and the first serves.
void add_symbol(Runtime& runtime, std::unordered_map<const void*, Symbol>& symbols, const void* key,
                Symbol symbol) {
  runtime.modules.at(symbol.module)->keys.push_back(key);
  symbols.emplace(key, symbol);
}

FunctionAttributes attributes_of(Runtime& runtime, const void* key) {
  const LoadedKernel& loaded = runtime.function(key).kernel;
  const Kernel& kernel = *loaded.kernel;
  // It is the target's number without the stepping.
  const std::string& name = loaded.target().name;
  const int version = std::stoi(name.substr(3, name.size() - 4));
  return {.binary_version = version,
          .scratch_bytes = kernel.descriptor.scratch_bytes,
          .most_dynamic_lds = static_cast<int>(loaded.target().lds_bytes - kernel.descriptor.lds_bytes),
          .most_block_threads = static_cast<int>(kernel.metadata.max_workgroup_size),
          .registers = static_cast<int>(loaded.shape().vgprs),
          .ptx_version = version,
          .lds_bytes = kernel.descriptor.lds_bytes};
}

int resident_blocks(Runtime& runtime, const LoadedKernel& kernel, u32 threads, size_t lds) {
  const u64 most_lds = kernel.target().lds_bytes;
  if (threads > kMostWorkItems || lds > most_lds || lds + kernel.kernel->descriptor.lds_bytes > most_lds)
    return 0;
  return static_cast<int>(timing::occupancy(runtime.product(), kernel, threads, lds).workgroups);
}

/// For a call whose only effect on AMD's devices is to check its parameters.
Error check_choice(const void* key, unsigned choice, unsigned last, const char* name = __builtin_FUNCTION()) {
  return call(
      [&](Runtime& runtime) {
        runtime.function(key);
        require(choice <= last, "there is no such choice");
      },
      name);
}

/// Empty for the program itself. dladdr would search all the file's symbols, for each of a library's hundreds
/// of bundles.
const char* file_holding(const void* pointer) {
  std::pair<std::uintptr_t, const char*> search(std::bit_cast<std::uintptr_t>(pointer), "");
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t /*size*/, void* data) {
        auto& [address, name] = *static_cast<decltype(search)*>(data);
        for (const ElfW(Phdr) & segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
          if (segment.p_type != PT_LOAD || address - file->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
            continue;
          name = file->dlpi_name;
          return 1;
        }
        return 0;
      },
      &search);
  return search.second;
}

}  // namespace

GFXSIM_EXPORT Handle __hipRegisterFatBinary(const FatBinary* binary) {
  Handle module = nullptr;
  call([&](Runtime& runtime) {
    const char* name = file_holding(binary);
    runtime.journal.add_input(*name == '\0' ? "/proc/self/exe" : name);
    module = runtime.modules.add(std::make_shared<Module>(*name == '\0' ? program_invocation_name : name,
                                                          binary->bundle, runtime.memory));
  });
  return module;
}

GFXSIM_EXPORT void __hipUnregisterFatBinary(Handle module) {
  call([&](Runtime& runtime) { runtime.remove_module(module); });
}

// Of these three, the compiler passes further arguments that say nothing new.
GFXSIM_EXPORT void __hipRegisterFunction(Handle module, const void* stub, const char* /*symbol*/,
                                         const char* name) {
  call([&](Runtime& runtime) { add_symbol(runtime, runtime.functions, stub, {module, name}); });
}

GFXSIM_EXPORT void __hipRegisterVar(Handle module, const void* shadow, const char* /*on_host*/,
                                    const char* name) {
  call([&](Runtime& runtime) { add_symbol(runtime, runtime.variables, shadow, {module, name}); });
}

GFXSIM_EXPORT void __hipRegisterManagedVar(Handle module, void** pointer, const void* first_value,
                                           const char* name, size_t size) {
  call([&](Runtime& runtime) {
    if (*pointer == nullptr) {
      *pointer = runtime.memory.allocate({Memory::Kind::managed}, std::max<size_t>(size, 1),
                                         std::string("the variable ") + name);
      std::memcpy(*pointer, first_value, size);
    }
    runtime.modules.at(module)->managed[name] = {static_cast<std::byte*>(*pointer), size};
    add_symbol(runtime, runtime.variables, *pointer, {module, name});
  });
}

GFXSIM_EXPORT Error hipModuleLoad(Handle* module, const char* path) {
  return call([&](Runtime& runtime) {
    require(path != nullptr, "the path is null");
    runtime.journal.add_input(path);
    std::string bytes;
    try {
      bytes = read_file(path);
    } catch (const InputError& error) {
      throw Miss(Error::file_not_found, error.what());
    }
    out(module) = load_module(runtime, path, bytes.data(), bytes.size());
  });
}

GFXSIM_EXPORT Error hipModuleLoadData(Handle* module, const void* image) {
  return call(
      [&](Runtime& runtime) { out(module) = load_module(runtime, "the module", image, std::nullopt); });
}

GFXSIM_EXPORT Error hipModuleLoadDataEx(Handle* module, const void* image, unsigned /*option_count*/,
                                        int* /*options*/, void** /*values*/) {
  return hipModuleLoadData(module, image);
}

GFXSIM_EXPORT Error hipModuleLoadFatBinary(Handle* module, const void* image) {
  return hipModuleLoadData(module, image);
}

GFXSIM_EXPORT Error hipModuleUnload(Handle module) {
  return call([&](Runtime& runtime) {
    runtime.modules.at(module, module == nullptr ? Error::invalid_handle : Error::not_found);
    runtime.remove_module(module);
  });
}

GFXSIM_EXPORT Error hipModuleGetFunction(Handle* handle, Handle module, const char* name) {
  return call([&](Runtime& runtime) {
    require(name != nullptr && *name != '\0', "the name is null or empty");
    Module& loaded = runtime.read_module(module);
    Function* function = loaded.find_function(name);
    if (function == nullptr) throw Miss(Error::not_found, loaded.object().name() + " has no kernel " + name);
    if (function->handle == nullptr) {
      function->handle = new_handle();
      add_symbol(runtime, runtime.functions, function->handle,
                 {module, function->kernel.kernel->name.c_str()});
    }
    out(handle) = function->handle;
  });
}

GFXSIM_EXPORT Error hipModuleGetFunctionCount(unsigned* count, Handle module) {
  return call([&](Runtime& runtime) { out(count) = runtime.read_module(module).object().kernels().size(); });
}

GFXSIM_EXPORT Error hipModuleGetGlobal(void** address, size_t* size, Handle module, const char* name) {
  return call([&](Runtime& runtime) {
    require(name != nullptr && *name != '\0', "the name is null or empty");
    require(address != nullptr || size != nullptr, "both pointers for its results are null");
    Module& loaded = runtime.read_module(module);
    const auto variable = loaded.find_variable(name, runtime.current_gpu());
    if (!variable) throw Miss(Error::not_found, loaded.object().name() + " has no variable " + name);
    if (address != nullptr) *address = pointer_to(variable->address);
    if (size != nullptr) *size = variable->size;
  });
}

GFXSIM_EXPORT Error hipGetFuncBySymbol(Handle* handle, void* stub) {
  return call([&](Runtime& runtime) {
    runtime.function(stub);
    out(handle) = stub;
  });
}

GFXSIM_EXPORT const char* hipKernelNameRef(const void* function) {
  const char* name = nullptr;
  call([&](Runtime& runtime) { name = runtime.function(function).kernel.kernel->name.c_str(); });
  return name;
}

GFXSIM_EXPORT const char* hipKernelNameRefByPtr(const void* stub, Handle /*stream*/) {
  return hipKernelNameRef(stub);
}

GFXSIM_EXPORT Error hipFuncSetAttribute(const void* stub, unsigned number, int value) {
  enum : unsigned { most_dynamic_lds = 8, carve_out, last };
  return call([&](Runtime& runtime) {
    const int room = attributes_of(runtime, stub).most_dynamic_lds;
    require(number <= last, "there is no such attribute");
    require(number != most_dynamic_lds || (value >= 0 && value <= room),
            "the device has not that much LDS left");
    require(number != carve_out || (value >= -1 && value <= 100), "it is no percentage");
  });
}
GFXSIM_EXPORT Error hipFuncSetCacheConfig(const void* stub, unsigned choice) {
  return check_choice(stub, choice, 3);
}
GFXSIM_EXPORT Error hipFuncSetSharedMemConfig(const void* stub, unsigned choice) {
  return check_choice(stub, choice, 2);
}

GFXSIM_EXPORT Error hipFuncGetAttributes(FunctionAttributes* attributes, const void* stub) {
  return call([&](Runtime& runtime) { out(attributes) = attributes_of(runtime, stub); });
}

GFXSIM_EXPORT Error hipFuncGetAttribute(int* value, unsigned number, Handle function) {
  return call([&](Runtime& runtime) {
    const FunctionAttributes all = attributes_of(runtime, function);
    const std::array in_order = {all.most_block_threads,
                                 static_cast<int>(all.lds_bytes),
                                 static_cast<int>(all.constant_bytes),
                                 static_cast<int>(all.scratch_bytes),
                                 all.registers,
                                 all.ptx_version,
                                 all.binary_version,
                                 all.cache_mode,
                                 all.most_dynamic_lds,
                                 all.carve_out};
    require(number < in_order.size(), "there is no such attribute");
    out(value) = in_order[number];
  });
}

GFXSIM_EXPORT Error hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                                 int threads, size_t lds) {
  return call([&](Runtime& runtime) {
    require(threads > 0, "the block is empty");
    out(blocks) = resident_blocks(runtime, runtime.function(function).kernel, threads, lds);
  });
}

/// The largest block of those that keep the most threads resident.
GFXSIM_EXPORT Error hipOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* function, size_t lds,
                                                      int most_threads) {
  return call([&](Runtime& runtime) {
    const LoadedKernel& kernel = runtime.function(function).kernel;
    const auto lanes = static_cast<int>(kernel.shape().lanes);
    const int most = std::min(most_threads > 0 ? most_threads : int{kMostWorkItems},
                              static_cast<int>(kernel.kernel->metadata.max_workgroup_size));
    out(grid) = 0;
    out(block) = 0;
    for (int threads = most; threads > 0; threads = (threads - 1) / lanes * lanes) {
      const int blocks =
          resident_blocks(runtime, kernel, threads, lds) * static_cast<int>(runtime.product().processors());
      if (blocks * threads <= *grid * *block) continue;
      *grid = blocks;
      *block = threads;
    }
  });
}

}  // namespace gfxsim::hip
