#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tbb/parallel_for.h>

#include <algorithm>

#include "sim/cli/command.h"
#include "sim/cli/option_values.h"
#include "sim/code/inspection.h"
#include "sim/launch/gates.h"
#include "sim/launch/selection.h"
#include "sim/support/errors.h"
#include "sim/timing/occupancy.h"

namespace gfxsim::cli {
namespace {

/// A kernel, with what its launch adds.
struct Subject {
  LoadedKernel kernel;
  std::optional<u64> work_items;
  std::optional<u64> dynamic_lds_bytes;
  std::size_t number = 0;  // among the kernels of the file or the launch
};

/// One kernel's part of the report.
struct KernelReport {
  Json facts;
  std::string text;
  std::vector<GateOutcome> gates;
};

/// A gate on one of a kernel's keys in the report.
struct Limit {
  const char* option;
  const char* key;
  const char* unit;
  const char* help;
};

constexpr auto kLimits = std::to_array<Limit>({
    {"max-vgprs", "/vgprs", "VGPRs", "fail if a wave is allocated more than N VGPRs, with its AGPRs"},
    {"max-sgprs", "/sgprs", "SGPRs", "fail if a wave uses more than N SGPRs"},
    {"max-spills", "/spills", "spilled registers", "fail if more than N registers are spilled"},
    {"max-scratch", "/scratch_bytes", "bytes of scratch",
     "fail if a work-item uses more than N bytes of scratch memory"},
    {"max-lds", "/total_lds_bytes", "bytes of LDS",
     "fail if a workgroup uses more than N bytes of LDS, static and dynamic together"},
    {"min-occupancy", "/occupancy/waves_per_simd", "waves for each SIMD",
     "fail if a SIMD holds fewer than N waves"},
});

std::optional<f64> number(const po::variables_map& options, const char* name) {
  if (!options.contains(name)) return std::nullopt;
  const f64 value = options[name].as<f64>();
  if (!(value >= 0 && value <= 0x1p32)) throw InputError("--{}: it must be from 0 to 2^32", name);
  return value;
}

std::vector<Subject> subjects_of(const Request& request) {
  if (request.launch.empty() && !request.target)
    throw InputError("name a source, a code object, a launch file or a bundled kernel to inspect");
  std::vector<Subject> subjects;
  std::vector<LoadedKernel> kernels;
  if (request.launch.empty() || names_a_launch(request.launch)) {
    const Selection selection = select(request);
    for (const SelectedLaunch& launch : selection.launches) {
      const auto block = launch.file.find("block");
      const auto lds = launch.file.find("lds");
      subjects.push_back({launch.kernel, std::nullopt, lds ? selection.scope.value_within(*lds, 0, ~0U) : 0});
      if (block) subjects.back().work_items = volume(selection.scope.size(*block));
      kernels.push_back(launch.kernel);
    }
  } else {
    kernels = load_kernels(request.launch, request.target, {request.settings});
    for (const LoadedKernel& kernel : kernels) subjects.push_back({kernel});
  }
  for (std::size_t number = 0; number < subjects.size(); ++number) subjects[number].number = number;
  if (!request.kernel.empty()) {
    const Kernel* chosen = find_kernel(kernels, request.kernel).kernel;
    std::erase_if(subjects, [&](const Subject& each) { return each.kernel.kernel != chosen; });
  }
  return subjects;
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

Json identify(const Subject& subject) {
  return {{"number", subject.number},
          {"name", subject.kernel.kernel->name},
          {"target", subject.kernel.device.processor}};
}

void add_kernel(const Subject& subject, KernelReport& report) {
  const LoadedKernel& loaded = subject.kernel;
  const Kernel& kernel = *loaded.kernel;
  const isa::KernelShape shape = loaded.shape();
  const Inspection found = inspect(loaded);
  Json arguments = Json::array();
  std::vector<u32> sizes;
  for (const KernelArgument& argument : kernel.explicit_arguments()) {
    arguments.push_back({{"name", argument.name}, {"offset", argument.offset}, {"size", argument.size}});
    sizes.push_back(argument.size);
  }
  report.facts = identify(subject);
  report.facts.update({{"instructions", found.instructions},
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
  report.text += fmt::format(
      "{} ({}, wave{})\n  number        {}\n"
      "  resources     {} VGPRs, {} SGPRs, {} spills, {} bytes of LDS, {} of scratch, up to "
      "{} work-items\n"
      "  arguments     {}, of these sizes: {}\n  instructions  {}: {}\n  matrix, dot   {}\n  most used     "
      "{}\n",
      kernel.name, loaded.object->target().text(), shape.lanes, subject.number, shape.vgprs,
      kernel.metadata.sgprs, kernel.metadata.spilled_registers, kernel.descriptor.lds_bytes,
      kernel.descriptor.scratch_bytes, kernel.metadata.max_workgroup_size, sizes.size(),
      fmt::join(sizes, " "), found.instructions, list_counts(found.pipes, 8), list_counts(found.products, 8),
      list_counts(found.mnemonics, 6));
  if (!found.unsupported.empty())
    report.text += fmt::format("  not modelled  {}\n", fmt::join(found.unsupported, ", "));
  if (found.undecodable_words != 0)
    report.text += fmt::format("  not code      {} words\n", found.undecodable_words);
}

/// Without a launch, the workgroup is the largest that the kernel allows.
void add_occupancy(const Subject& subject, const timing::Device& device, KernelReport& report) {
  const Kernel& kernel = *subject.kernel.kernel;
  const auto& required = kernel.metadata.required_workgroup_size;
  const u64 work_items = std::max<u64>(
      subject.work_items.value_or(required ? volume(*required) : kernel.metadata.max_workgroup_size), 1);
  const u64 dynamic = subject.dynamic_lds_bytes.value_or(0);
  const timing::Occupancy found = timing::occupancy(device, subject.kernel, work_items, dynamic);
  report.facts["total_lds_bytes"] = kernel.descriptor.lds_bytes + dynamic;
  report.facts["occupancy"] = {{"device", device.name},
                               {"block", work_items},
                               {"waves_per_simd", found.waves_per_simd()},
                               {"workgroups", found.workgroups},
                               {"limiter", found.limiter}};
  report.text +=
      fmt::format("  occupancy     {} waves for each SIMD of {}, limited by {}, with {} work-items and {}\n",
                  found.waves_per_simd(), device.name, found.limiter, work_items,
                  subject.dynamic_lds_bytes ? fmt::format("{} bytes of dynamic LDS", dynamic)
                                            : "no dynamic LDS (--lds gives it)");
}

std::vector<GateOutcome> apply_gates(const po::variables_map& options, const LoadedKernel& kernel,
                                     const Json& facts) {
  std::vector<GateOutcome> outcomes =
      InstructionGates{texts_of(options, "expect"), texts_of(options, "forbid")}.apply(kernel);
  for (const Limit& limit : kLimits) {
    const auto bound = number(options, limit.option);
    if (!bound) continue;
    const f64 value = facts.at(Json::json_pointer(limit.key));
    const bool is_least = std::string_view(limit.option).starts_with("min");
    outcomes.push_back({fmt::format("--{} {}", limit.option, *bound),
                        is_least ? value >= *bound : value <= *bound,
                        fmt::format("it has {} {}", value, limit.unit)});
    if (is_least) outcomes.back().message += ", limited by " + facts["occupancy"].value("limiter", "");
  }
  return outcomes;
}

void add_inspect_options(po::options_description& options) {
  add_kernel_options(options);
  const auto real = [](const char* name) { return po::value<f64>()->value_name(name); };
  auto add = options.add_options();
  add("list", "list only the kernels' numbers and names");
  add("expect", texts("PATTERN"), "fail unless an instruction matches the pattern, such as 'v_mfma_*'");
  add("forbid", texts("PATTERN"), "fail if an instruction matches the pattern, such as 'scratch_*'");
  for (const Limit& limit : kLimits) add(limit.option, real("N"), limit.help);
  add("block", real("N"), "compute the occupancy for workgroups of N work-items");
  add("lds", real("BYTES"), "count this much dynamic LDS for each workgroup");
  add("device", text("NAME"), "compute the occupancy on this device (default: the target's)");
  add_threads_option(options);
}

void list_kernels(const po::variables_map& options, const std::vector<Subject>& subjects, Report& report) {
  const auto is_given = [&](const Limit& limit) { return options.contains(limit.option); };
  if (options.contains("expect") || options.contains("forbid") || std::ranges::any_of(kLimits, is_given))
    throw InputError("--list applies no gates; leave it out to apply them");
  for (const Subject& subject : subjects) {
    report.details["kernels"].push_back(identify(subject));
    report.text += fmt::format("{:5}  {} ({})\n", subject.number, subject.kernel.kernel->name,
                               subject.kernel.object->target().text());
  }
}

std::vector<KernelReport> inspect_all(const po::variables_map& options, std::vector<Subject>& subjects) {
  std::map<const isa::Target*, timing::Device> devices;
  for (Subject& subject : subjects) {
    if (const auto block = number(options, "block")) subject.work_items = static_cast<u64>(*block);
    if (const auto lds = number(options, "lds")) subject.dynamic_lds_bytes = static_cast<u64>(*lds);
    if (const isa::Target& target = subject.kernel.target(); !devices.contains(&target))
      devices.emplace(&target, timing::choose_device(text_of(options, "device"), target));
  }
  std::vector<KernelReport> reports(subjects.size());
  with_threads(read_threads(options), [&] {
    tbb::parallel_for(std::size_t{0}, subjects.size(), [&](std::size_t index) {
      const Subject& subject = subjects[index];
      KernelReport& report = reports[index];
      add_kernel(subject, report);
      add_occupancy(subject, devices.at(&subject.kernel.target()), report);
      report.gates = apply_gates(options, subject.kernel, report.facts);
    });
  });
  return reports;
}

void inspect_command(const po::variables_map& options, Report& report) {
  std::vector<Subject> subjects = subjects_of(read_request(options));
  report.details["target"] = report.figures.target = subjects.front().kernel.device.text();
  if (options.contains("list")) return list_kernels(options, subjects, report);
  u64 gates = 0;
  std::vector<std::string> failures;
  for (KernelReport& kernel : inspect_all(options, subjects)) {
    const std::string name = kernel.facts["name"];
    report.details["kernels"].push_back(std::move(kernel.facts));
    report.text += kernel.text;
    for (const GateOutcome& each : kernel.gates) {
      ++gates;
      report.details["gates"].push_back(
          {{"kernel", name}, {"gate", each.gate}, {"passed", each.passed}, {"message", each.message}});
      if (!each.passed) failures.push_back(fmt::format("{}: {}: {}", name, each.gate, each.message));
    }
  }
  if (!failures.empty()) {
    report.status = Status::fail;
    report.message = fmt::to_string(fmt::join(failures, "\n  "));
  } else if (gates != 0) {
    report.message = gates == 1 ? "the gate holds" : fmt::format("all {} gates hold", gates);
  }
}

const Registration kInspect({"inspect", "FILE",
                             "show a kernel's registers and instructions, and fail if they break your limits",
                             "gfxsim inspect mfma --target gfx942 --expect 'v_mfma_*' --forbid 'scratch_*'",
                             add_inspect_options, inspect_command});

}  // namespace
}  // namespace gfxsim::cli
