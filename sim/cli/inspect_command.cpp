#include <fmt/format.h>

#include <algorithm>

#include "sim/cli/command.h"
#include "sim/code/inspection.h"
#include "sim/errors.h"
#include "sim/launch/selection.h"

namespace gfxsim::cli {
namespace {

std::vector<LoadedKernel> kernels_of(const Request& request) {
  if (request.launch.empty() && !request.target)
    throw InputError("name a source, a code object, a launch file or a bundled kernel to inspect");
  if (request.launch.empty() || names_a_launch(request.launch)) {
    std::vector<LoadedKernel> kernels;
    for (const SelectedLaunch& launch : select(request).launches) kernels.push_back(launch.kernel);
    return kernels;
  }
  const std::vector<LoadedKernel> kernels = load_kernels(request.launch, request.target, {request.settings});
  return request.kernel.empty() ? kernels : std::vector{choose_kernel(kernels, request.kernel)};
}

/// The most frequent first.
std::string list_counts(const std::map<std::string, u64>& counts, std::size_t shown) {
  std::vector<std::pair<std::string, u64>> sorted(counts.begin(), counts.end());
  std::ranges::sort(sorted, std::greater<>(),
                    [](const auto& entry) { return std::pair(entry.second, entry.first); });
  sorted.resize(std::min(shown, sorted.size()));
  std::string text;
  for (const auto& [name, count] : sorted)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, name);
  return text.empty() ? "none" : text;
}

void add_kernel(const LoadedKernel& loaded, Report& report) {
  const Kernel& kernel = *loaded.kernel;
  const isa::KernelShape shape = loaded.shape();
  const Inspection found = inspect(loaded);
  Json arguments = Json::array();
  std::vector<u32> sizes;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    if (argument.is_hidden()) continue;
    arguments.push_back({{"name", argument.name}, {"offset", argument.offset}, {"size", argument.size}});
    sizes.push_back(argument.size);
  }
  report.details["kernels"].push_back({{"name", kernel.name},
                                       {"target", loaded.device.processor},
                                       {"instructions", found.instructions},
                                       {"unsupported", found.unsupported},
                                       {"wave_size", shape.lanes},
                                       {"vgprs", shape.vgprs},
                                       {"sgprs", kernel.metadata.sgprs},
                                       {"spills", kernel.metadata.spilled_registers},
                                       {"lds_bytes", kernel.descriptor.lds_bytes},
                                       {"scratch_bytes", kernel.descriptor.scratch_bytes},
                                       {"max_block", kernel.metadata.max_workgroup_size},
                                       {"arguments", arguments},
                                       {"pipes", found.pipes},
                                       {"mnemonics", found.mnemonics},
                                       {"undecodable_words", found.undecodable_words}});
  std::map<std::string, u64> products = found.mnemonics;
  std::erase_if(products, [](const auto& entry) {
    return std::ranges::none_of(std::array{"mfma", "wmma", "_dot"}, [&](const char* part) {
      return entry.first.find(part) != std::string::npos;
    });
  });
  report.text += fmt::format(
      "{} ({}, wave{})\n  resources     {} VGPRs, {} SGPRs, {} spills, {} bytes of LDS, {} of scratch, up to "
      "{} work-items\n"
      "  arguments     {}, of these sizes: {}\n  instructions  {}: {}\n  matrix, dot   {}\n  most used     "
      "{}\n",
      kernel.name, loaded.object->target().text(), shape.lanes, shape.vgprs, kernel.metadata.sgprs,
      kernel.metadata.spilled_registers, kernel.descriptor.lds_bytes, kernel.descriptor.scratch_bytes,
      kernel.metadata.max_workgroup_size, sizes.size(), fmt::join(sizes, " "), found.instructions,
      list_counts(found.pipes, 8), list_counts(products, 8), list_counts(found.mnemonics, 6));
  if (!found.unsupported.empty())
    report.text += fmt::format("  not modelled  {}\n", fmt::join(found.unsupported, ", "));
  if (found.undecodable_words != 0)
    report.text += fmt::format("  not code      {} words\n", found.undecodable_words);
}

void inspect_command(const po::variables_map& options, Report& report) {
  const std::vector<LoadedKernel> kernels = kernels_of(read_request(options));
  report.details["target"] = kernels.front().device.text();
  for (const LoadedKernel& kernel : kernels) add_kernel(kernel, report);
}

const Registration kInspect(
    {"inspect", "FILE", "show the kernels, resources and instruction mix of a source, code object or launch",
     "gfxsim inspect matmul.hsaco", add_kernel_options, inspect_command});

}  // namespace
}  // namespace gfxsim::cli
