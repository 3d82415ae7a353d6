#include "sim/code/loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "sim/code/bundle.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"
#include "sim/support/text.h"

namespace gfxsim {
namespace {

using isa::Feature;

/// The device takes any setting that it leaves open from the code.
TargetId device_for(const CodeObject& object, const std::optional<TargetId>& wanted) {
  const TargetId& code = object.target();
  if (wanted && !code.runs_on(*wanted)) {
    throw WrongTarget(fmt::format("{}: it was built for {}, which conflicts with the target {}",
                                  object.name(), code.text(), wanted->text()));
  }
  if (!wanted && code.model() == nullptr) {
    const std::string compatible = list_targets(code);
    if (compatible.empty()) {
      throw NoKernels(fmt::format("{}: it was built for {}, which is not modelled; there are {}",
                                  object.name(), code.text(), list_targets()));
    }
    throw InputError(fmt::format("{}: it was built for {}; say with --target whether to run it on {}",
                                 object.name(), code.text(), compatible));
  }
  TargetId device = wanted.value_or(code);
  if (!device.sramecc) device.sramecc = code.sramecc;
  return device;
}

void add_kernels(std::vector<LoadedKernel>& kernels, const fs::path& file, std::string bytes,
                 const std::optional<TargetId>& wanted) {
  const auto object = std::make_shared<const CodeObject>(file.string(), std::move(bytes));
  if (object->kernels().empty()) throw NoKernels(file.string() + ": it holds no kernel");
  const TargetId device = device_for(*object, wanted);
  for (const Kernel& kernel : object->kernels()) kernels.push_back({object, &kernel, device});
}

std::vector<LoadedKernel> load_container(const fs::path& file, const std::string& bytes,
                                         const std::optional<TargetId>& wanted) {
  std::vector<std::pair<TargetId, std::string>> objects;
  std::set<std::string> present;
  u64 held = 0;
  try {
    for_each_bundled_object(bytes, [&](const TargetId& target, std::string_view object) {
      present.insert(target.text());
      // A source file with only device functions or variables leaves an object without kernels.
      const bool has_kernels = object.find(std::string_view(".kd\0", 4)) != std::string_view::npos;
      if (!has_kernels || (wanted ? !target.runs_on(*wanted) : target.model() == nullptr)) return;
      held += object.size();
      if (held > memory_limit())
        throw InputError("its code objects take more than " + describe_memory_limit());
      objects.emplace_back(target, object);
    });
  } catch (const NoKernels& error) {
    throw NoKernels(file.string() + ": " + error.what());
  } catch (const InputError& error) {
    throw InputError(file.string() + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw InputError(file.string() + ": " + lack_of_memory("its code objects"));
  }
  if (objects.empty()) {
    throw WrongTarget(fmt::format("{}: it has no kernel for {}; it has code for: {}", file.string(),
                                  wanted ? wanted->text() : "a modelled target", fmt::join(present, ", ")));
  }
  // Code for the very processor goes before generic code.
  const auto is_generic = [](const auto& entry) { return entry.first.model() == nullptr; };
  if (!std::ranges::all_of(objects, is_generic)) std::erase_if(objects, is_generic);
  std::vector<LoadedKernel> kernels;
  for (auto& entry : objects) {
    add_kernels(kernels, file, std::move(entry.second), wanted);
    held += kernels.back().object->image_size();
    if (held > memory_limit())
      throw InputError(file.string() + ": its code objects take more than " + describe_memory_limit());
  }
  return kernels;
}

/// Matches the whole demangled name, or the part before the parameters, with or without namespaces and
/// templates.
bool answers_to(std::string plain, const std::string& name) {
  if (plain == name) return true;
  if (plain.starts_with("void ")) plain.erase(0, 5);
  if (plain.substr(0, plain.rfind('(')) == name) return true;
  plain = plain.substr(0, plain.find_first_of("(<"));
  return plain == name || plain.ends_with("::" + name);
}

using Kernels = std::vector<LoadedKernel>;
using Places = std::vector<std::size_t>;

std::string list_names(const Kernels& kernels, const Places& places) {
  constexpr std::size_t kShown = 10;
  std::string names;
  for (const std::size_t place : std::span(places).first(std::min(places.size(), kShown)))
    names += fmt::format("\n  {}: {}", place, kernels[place].kernel->name);
  return places.size() > kShown
             ? fmt::format("{}\n  and {} more, which gfxsim inspect lists", names, places.size() - kShown)
             : names;
}

/// `fits` gets a kernel's name and the word. Letter case counts unless nothing fits then.
template <class Fits>
Places places_that(const Kernels& kernels, const std::string& word, Fits fits) {
  Places places;
  std::set<std::string> seen;  // a bundle may hold a kernel once for each XNACK setting
  for (const bool in_any_case : {false, true}) {
    const auto fold = [&](const std::string& text) { return in_any_case ? lower_case(text) : text; };
    for (std::size_t place = 0; place < kernels.size(); ++place) {
      const std::string& own = kernels[place].kernel->name;
      if ((fits(fold(own), fold(word)) || fits(fold(llvm::demangle(own)), fold(word))) &&
          seen.insert(own).second)
        places.push_back(place);
    }
    if (!places.empty()) break;
  }
  return places;
}

Places places_named(const Kernels& kernels, const std::string& name) {
  for (const LoadedKernel& each : kernels) {
    if (each.device.processor == kernels.front().device.processor) continue;
    std::set<std::string> processors;
    for (const LoadedKernel& other : kernels) processors.insert(other.device.processor);
    throw InputError(fmt::format("{}: it has code for {}; choose with --target", each.object->name(),
                                 fmt::join(processors, ", ")));
  }
  const auto exact =
      std::ranges::find_if(kernels, [&](const LoadedKernel& each) { return each.kernel->name == name; });
  if (exact != kernels.end()) return {static_cast<std::size_t>(exact - kernels.begin())};
  return places_that(kernels, name, [](const std::string& own, const std::string& wanted) {
    return wanted.empty() || answers_to(own, wanted);
  });
}

LoadedKernel only_one(const Kernels& kernels, Places places, const std::string& word) {
  const std::string& file = kernels.front().object->name();
  if (places.size() == 1) return kernels[places.front()];
  if (!places.empty())
    throw InputError(
        fmt::format("{}: choose one of its kernels, with --kernel or the launch file's `kernel`:{}", file,
                    list_names(kernels, places)));
  places.resize(kernels.size());
  std::iota(places.begin(), places.end(), 0);
  throw InputError(
      fmt::format("{}: it has no kernel '{}'; it has:{}", file, word, list_names(kernels, places)));
}

}  // namespace

isa::KernelShape LoadedKernel::shape() const {
  const isa::Target& model = target();
  const KernelDescriptor& descriptor = kernel->descriptor;
  const bool wave32 = model.has(Feature::wave32) && (descriptor.is_wave32() || !model.has(Feature::wave64));
  isa::KernelShape shape{&model, wave32 ? 32U : 64U,
                         descriptor.vgpr_granules() * model.vgpr_granule * (wave32 ? 2 : 1)};
  if (model.has(Feature::unified_accumulators)) shape.first_accumulator = descriptor.first_accumulator();
  if (model.has(Feature::separate_accumulators))
    shape.first_accumulator = std::exchange(shape.vgprs, shape.vgprs * 2);
  shape.d16_clears_other_half = model.has(Feature::sramecc) && device.sramecc.value_or(true);
  if (model.has(Feature::xnack)) {
    const std::optional<bool> xnack = device.xnack ? device.xnack : object->target().xnack;
    // A device where it is fixed replays whatever the host asks for.
    const bool is_on =
        model.has(Feature::fixed_xnack) ? object->target().xnack.value_or(true) : xnack == true;
    shape.xnack = is_on ? isa::Xnack::on : xnack ? isa::Xnack::off : isa::Xnack::either;
  }
  shape.is_hand_written = !kernel->metadata.is_compiled;
  return shape;
}

u64 LoadedKernel::first_instruction() const {
  return kernel->entry +
         (kernel->descriptor.preloaded_words() != 0 && target().has(Feature::preload_prologue) ? 256 : 0);
}

std::vector<LoadedKernel> load_kernels(const fs::path& file, const std::optional<TargetId>& device,
                                       const BuildOptions& options) {
  std::vector<LoadedKernel> kernels;
  if (is_source(file)) {
    const std::optional<TargetId> declared = declared_target(file);
    if (!device && !declared)
      throw InputError(fmt::format("{}: a source needs --target, one of {}", file.string(), list_targets()));
    if (device && declared && !declared->runs_on(*device)) {
      throw WrongTarget(fmt::format("{}: it is written for {}, which conflicts with the target {}",
                                    file.string(), declared->text(), device->text()));
    }
    const TargetId runs_on = device ? *device : parse_modelled_target(declared->text());
    BuildOptions build = options;
    build.lanes = options.lanes != 0 ? options.lanes : runs_on.model()->default_lanes();
    add_kernels(kernels, file, compile(file, declared.value_or(runs_on), build), runs_on);
    return kernels;
  }
  std::string bytes = read_file(file);
  if (is_container(bytes)) return load_container(file, bytes, device);
  if (!bytes.starts_with("\177ELF")) {
    throw InputError(
        file.string() +
        ": it is not a code object or an offload bundle, nor a .hip, .cl, .s, .amdgcn or .ll source");
  }
  add_kernels(kernels, file, std::move(bytes), device);
  return kernels;
}

std::vector<LoadedKernel> load_kernels(const std::string& name, std::string bytes, const TargetId& device) {
  std::vector<LoadedKernel> kernels;
  add_kernels(kernels, name, std::move(bytes), device);
  return kernels;
}

std::string readable_name(const std::string& kernel) {
  constexpr std::size_t kMostCharacters = 100;
  std::string name = kernel;
  if (llvm::ItaniumPartialDemangler parts; !parts.partialDemangle(kernel.c_str()) && parts.isFunction()) {
    const std::unique_ptr<char, void (*)(void*)> text(parts.getFunctionName(nullptr, nullptr), std::free);
    name = text.get();
  }
  return name.size() > kMostCharacters ? name.substr(0, kMostCharacters - 3) + "..." : name;
}

LoadedKernel choose_kernel(const std::vector<LoadedKernel>& kernels, const std::string& name) {
  return only_one(kernels, places_named(kernels, name), name);
}

LoadedKernel find_kernel(const std::vector<LoadedKernel>& kernels, const std::string& word) {
  Places places = places_named(kernels, word);
  if (const auto number = to_number<std::size_t>(word); number && places.empty()) {
    if (*number < kernels.size()) places = {*number};
  } else if (places.empty()) {
    places = places_that(kernels, word, mentions);
  }
  return only_one(kernels, places, word);
}

}  // namespace gfxsim
