#include "sim/device/comparison.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/device/model.h"
#include "sim/launch/prediction.h"
#include "sim/launch/trials.h"
#include "sim/support/host_limits.h"

namespace gfxsim::device {
namespace {

Request for_device(Request request) {
  request.for_device = true;
  request.default_size = false;
  return request;
}

/// HIP copies only the arguments that the metadata lists. Returns a sentence for each launch that sets
/// others.
std::vector<std::string> unlisted_arguments(const Setup& setup) {
  std::vector<std::string> sentences;
  for (const Launch& launch : setup.launches()) {
    const Kernel& kernel = *launch.selected->kernel.kernel;
    std::vector<std::byte> bytes = launch.request.arguments;
    bytes.resize(std::max<std::size_t>(bytes.size(), kernel.metadata.kernarg_bytes));
    for (const KernelArgument& listed : kernel.metadata.arguments)
      std::fill_n(bytes.begin() + listed.offset, listed.size, std::byte{});
    const auto first = std::ranges::find_if(bytes, [](std::byte each) { return each != std::byte{}; });
    if (first == bytes.end()) continue;
    sentences.push_back(
        fmt::format("HIP does not pass the argument at offset {} to {}, since its metadata does not list it; "
                    "add it to .args",
                    first - bytes.begin(), readable_name(kernel.name)));
  }
  return sentences;
}

class Comparer {
 public:
  Comparer(const Request& request, const CompareOptions& options, const Selection& selection)
      : request_(request), options_(options), selection_(selection), device_(request, selection) {
    if (!request.workgroups.empty()) throw InputError("--workgroups: a device runs the whole grid");
    u64 total = 0;
    for (const Buffer& buffer : device_.problem().buffers().all()) total += buffer.tensor.bytes();
    if (total > memory_limit() / 4) {
      throw InputError(
          "the buffers take {} MiB, and the limit for a comparison is {} MiB, an eighth of "
          "the host's memory",
          total >> 20, memory_limit() >> 22);
    }
    device_.problem().buffers().fill(false);
    identity_ = Identity::of(device_);
    result_.unlisted_arguments = unlisted_arguments(device_);
  }

  const Identity& identity() const { return identity_; }

  Comparison compare(Record record) {
    place_outputs(record);
    record.outputs.clear();
    result_.record = std::move(record);
    simulate(std::bind_front(&Comparer::compare_outputs, this));
    judge_device();
    predict_time();
    return std::move(result_);
  }

  Comparison after_fault(const Record& description, const std::string& why) {
    result_.fault = why;
    result_.record = description;
    result_.record.identity = identity_;
    simulate({});
    return std::move(result_);
  }

 private:
  void place_outputs(const Record& record) {
    for (const auto& [name, bytes] : record.outputs) {
      const Buffer* buffer = device_.problem().buffers().find(name);
      if (buffer == nullptr || buffer->allocation->bytes().size() != bytes.size())
        throw InputError("/outputs/{} has {} bytes, and the launch has no such buffer", name, bytes.size());
      std::memcpy(buffer->allocation->bytes().data(), bytes.data(), bytes.size());
    }
  }

  void simulate(const std::function<void(Setup&)>& on_done) {
    if (!options_.simulate) return;
    result_.simulated = RunResult{identity_.target, identity_.kernel, identity_.problem};
    run(request_, {.on_done = on_done}, *result_.simulated);
  }

  void compare_outputs(Setup& simulated) {
    for (const Buffer* buffer : outputs_of(simulated)) {
      const Buffer& on_device = *device_.problem().buffers().find(buffer->tensor.name);
      result_.differences.push_back(find_difference(buffer->tensor, buffer->stored(), on_device.stored()));
    }
    if (const auto& gemm = device_.problem().gemm())
      result_.errors =
          errors_in_ulps(*gemm, std::array{device_.problem().output(), simulated.problem().output()});
  }

  void judge_device() {
    Problem& problem = device_.problem();
    RunResult& judged =
        result_.on_device.emplace(RunResult{.problem = identity_.problem, .verdicts = problem.validate()});
    if (const auto& gemm = problem.gemm()) {
      judged.data = problem.data();
      if (result_.errors.empty()) result_.errors = errors_in_ulps(*gemm, std::array{problem.output()});
    }
    if (!options_.simulate) require_telling(judged);
    result_.allowed_ulps =
        options_.most_ulps.value_or(judged.verdicts.empty() || request_.exact_numerics ? 0 : HUGE_VAL);
  }

  void predict_time() try {
    const Model model = model_of(result_.record, main_kernel(selection_).target(), options_.device);
    result_.model_mismatch = model.mismatch;
    timing::Conditions conditions;
    // Events that flush the L2 leave the operands only in the cache beyond it.
    if (!result_.record.cold && (!result_.record.events_flush || model.device.llc_mib != 0))
      conditions.copies = 1;
    Setup setup(request_, selection_);
    result_.prediction = predict(setup, model.device, conditions);
  } catch (const KernelStop& stop) {
    result_.why_no_prediction = stop.what();
  }

  const Request& request_;
  const CompareOptions& options_;
  const Selection& selection_;
  Setup device_;  // holds the inputs, and then what the device made of them
  Identity identity_;
  Comparison result_;
};

}  // namespace

Comparison compare_with_gpu(const Request& asked, const GpuOptions& gpu_options,
                            const CompareOptions& options, const std::function<void(Record&)>& keep) {
  Request request = for_device(asked);
  Selection selection = select(request);
  std::optional<Gpu> gpu(std::in_place, gpu_options, selection);
  const Record description = gpu->description();
  if (description.code_object_version != request.code_object_version) {
    request.code_object_version = description.code_object_version;
    selection = select(request);
  }
  const Model model = model_of(description, main_kernel(selection).target(), options.device);
  Comparer comparer(request, options, selection);
  Record record;
  try {
    record = gpu->measure(request, selection, model.cache_bytes);
  } catch (const DeviceFault& fault) {
    gpu.reset();
    return comparer.after_fault(description, fault.what());
  }
  gpu.reset();
  record.identity = comparer.identity();
  keep(record);
  return comparer.compare(std::move(record));
}

Comparison compare_with_record(const Request& asked, Record record, const CompareOptions& options) {
  Request request = for_device(asked);
  request.code_object_version = record.code_object_version;
  Selection selection = select(request);
  std::optional<Comparer> comparer(std::in_place, request, options, selection);
  const Identity now = comparer->identity();
  const Identity& then = record.identity;
  const auto is_recorded = [&] {
    return comparer->identity().kernel_hash == then.kernel_hash &&
           comparer->identity().input_hash == then.input_hash;
  };
  // Only its hashes tell that a record has the call and the inputs of 0.1.0, and which kind of them.
  request.data_version = is_recorded() ? request.data_version : ref::DataVersion::first;
  for (const ref::DataKind kind : {ref::DataKind::random, ref::DataKind::integer}) {
    if (is_recorded()) break;
    request.data = asked.data.value_or(kind);
    try {
      selection = select(request);
      comparer.emplace(request, options, selection);
    } catch (const InputError&) {
      comparer.reset();  // 0.1.0 could not run this
      break;
    }
  }
  if (comparer && is_recorded()) return comparer->compare(std::move(record));
  const auto name = [](const Identity& each) {
    return fmt::format("{} on {}, with the hash {:.12}", each.kernel, each.target, each.kernel_hash);
  };
  const auto problem = [](const Identity& each) {
    return fmt::format("{}{}seed {}, with the hash {:.12}", each.problem, each.problem.empty() ? "" : ", ",
                       each.seed, each.input_hash);
  };
  if (now.kernel_hash != then.kernel_hash)
    throw InputError("it records other machine code\n  recorded: {}\n  here:     {}", name(then), name(now));
  throw InputError("it records other inputs or arguments\n  recorded: {}\n  here:     {}", problem(then),
                   problem(now));
}

}  // namespace gfxsim::device
