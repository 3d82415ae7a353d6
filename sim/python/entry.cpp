// The functions that python/gfxsim/library.py calls. Requests and answers are JSON, and an object that
// outlives a call is known by its address.
#include <llvm/ADT/StringExtras.h>

#include <any>

#include "sim/engine/floating_point.h"
#include "sim/python/launcher.h"
#include "sim/python/signal_watch.h"
#include "sim/support/lists.h"

namespace gfxsim::python {
namespace {

/// Gives a storage's start, size and whether it is writable, or returns false.
using LookUp = bool (*)(u64 address, u64* found);

template <class Pointer>
Pointer pointer_in(const Json& number) {
  return std::bit_cast<Pointer>(number.get<u64>());
}

template <class Object>
u64 handle_for(std::shared_ptr<Object> object) {
  return std::bit_cast<u64>(new std::any(std::move(object)));
}

template <class Object>
Object& object_of(const Json& handle) {
  return *std::any_cast<std::shared_ptr<Object>&>(*pointer_in<std::any*>(handle));
}

Json open_device(const Json& request) {
  const std::string named = request["target"];
  const TargetId target = named.empty() ? TargetId{timing::load_device(request["device"]).target->name}
                                        : parse_modelled_target(named);
  const auto product =
      std::make_shared<timing::Device>(timing::choose_device(request["device"], *target.model()));
  Json facts = {{"name", product->name},
                {"product", product->product},
                {"architecture", with_usual_settings(target).text()},
                {"integrated", product->integrated},
                {"calibrated", product->is_calibrated()}};
  for (const timing::Quantity& quantity : timing::all_quantities())
    facts[quantity.name] = quantity.of(*product);
  return {{"handle", handle_for(product)}, {"facts", std::move(facts)}};
}

Json read_settings(const Json& request) {
  const auto settings = std::make_shared<Settings>(cli::parse_launch_options(request["words"]));
  return {{"handle", handle_for(settings)}, {"explain", settings->job.run.debug.explain}};
}

Json load_kernel(const Json& request) {
  const std::string name = request["name"];
  const std::string code(pointer_in<const char*>(request["code"]), request["bytes"].get<u64>());
  const TargetId target = parse_modelled_target(request["target"].get<std::string>());
  const LoadedKernel loaded = choose_kernel(load_kernels(name, code, target), name);
  const auto slot = [](const KernelArgument& each) { return std::pair(each.offset, each.size); };
  return {{"handle", handle_for(std::make_shared<Kernel>(loaded))},
          {"arguments", transformed(loaded.kernel->explicit_arguments(), slot)},
          {"vgprs", loaded.shape().vgprs},
          {"scratch_bytes", loaded.kernel->descriptor.scratch_bytes}};
}

Storage storage_of(const Json& entry) {
  const auto view_of = [](const Json& view) {
    return TensorView{view[0], view[1], view[2], view[3], view[4], view[5]};
  };
  return {{pointer_in<std::byte*>(entry[0]), entry[1].get<u64>()},
          entry[2],
          entry[3],
          entry[4],
          transformed(entry[5], view_of)};
}

Order order_of(const Json& request) {
  const std::string arguments = llvm::fromHex(request["arguments"].get_ref<const std::string&>());
  const auto bytes = std::as_bytes(std::span(arguments));
  Order order{{.grid = request["grid"],
               .block = {request["block"], 1, 1},
               .dynamic_lds_bytes = request["lds"],
               .arguments = {bytes.begin(), bytes.end()},
               .chiplets = object_of<timing::Device>(request["device"]).chiplets,
               .is_interrupted = &SignalWatch::is_raised()},
              request["cooperative"],
              transformed(request["storages"], storage_of)};
  if (const u32 cluster = request["cluster"]; cluster > 1) order.request.cluster = {cluster, 1, 1};
  if (const auto look_up = pointer_in<LookUp>(request["look_up"])) {
    order.look_up = [look_up](u64 address) -> std::optional<Storage> {
      std::array<u64, 3> found{};
      if (!look_up(address, found.data())) return std::nullopt;
      return Storage{{std::bit_cast<std::byte*>(found[0]), found[1]}, found[0], found[2] != 0};
    };
  }
  return order;
}

Json json_of(Report report) {
  Json whole = {{"schema", 1}, {"status", name_of(report.status)}, {"message", std::move(report.message)}};
  for (auto& [key, value] : report.details.get_ref<Json::object_t&>()) whole[key] = std::move(value);
  return whole;
}

Json execute_launch(const Json& request) {
  Order order = order_of(request);
  order.checks = request["checks"];
  order.debugs = request["debugs"];
  Outcome outcome = execute(object_of<Kernel>(request["kernel"]), object_of<Settings>(request["settings"]),
                            std::move(order));
  const auto line = [](const HostServices::Message& each) {
    return std::tuple(each.workgroup, each.work_item, each.is_assertion, each.text);
  };
  return {{"debugging", outcome.report.text},
          {"report", json_of(std::move(outcome.report))},
          {"printed", transformed(outcome.printed, line)},
          {"unprinted", outcome.unprinted},
          {"written", outcome.memory->written()},
          {"handle", handle_for<BorrowedMemory>(std::move(outcome.memory))}};
}

Json predict_launch(const Json& request) {
  const Settings& settings = object_of<Settings>(request["settings"]);
  timing::Conditions conditions = settings.job.conditions;
  if (request["warm"]) conditions.copies = 1;
  Outcome outcome = predict(object_of<Kernel>(request["kernel"]), settings, order_of(request),
                            object_of<timing::Device>(request["device"]), conditions);
  return {{"report", json_of(std::move(outcome.report))}, {"steering", outcome.steering}};
}

Json undo_launch(const Json& request) {
  const BorrowedMemory& memory = object_of<BorrowedMemory>(request["launch"]);
  if (request.contains("copy")) {
    memory.undo_in_copy(pointer_in<std::byte*>(request["start"]), pointer_in<std::byte*>(request["copy"]));
  } else {
    memory.undo();
  }
  return Json::object();
}

Json answer_to(std::string_view verb, const Json& request) try {
  const std::map<std::string_view, Json (*)(const Json&)> verbs = {
      {"device", open_device},     {"settings", read_settings}, {"load", load_kernel},
      {"execute", execute_launch}, {"predict", predict_launch}, {"undo", undo_launch}};
  const SignalWatch watch(request.value("signals", std::vector<int>()));
  return verbs.at(verb)(request);
} catch (const Interrupted&) {
  return {{"signal", SignalWatch::last_signal()}};
}

}  // namespace
}  // namespace gfxsim::python

using namespace gfxsim;

#pragma GCC visibility push(default)
extern "C" {

/// For one thread at a time. The answer lasts until the next call.
const char* gfxsim_python_call(const char* verb, const char* request) {
  static std::string& text = *new std::string;
  const DefaultFloatingPoint floating_point;
  Json answer;
  Report failure =
      report_of([&](Report& /*report*/) { answer = python::answer_to(verb, Json::parse(request)); });
  if (failure.status != Status::pass) answer = {{"failure", python::json_of(std::move(failure))}};
  text = json_text(answer);
  return text.c_str();
}

void gfxsim_python_release(std::any* handle) { delete handle; }

/// Memory for PyTorch's tensors, which holds garbage as a GPU's does. Null if there is not enough.
Reservation* gfxsim_python_allocate(u64 bytes, std::byte** data) try {
  auto memory = std::make_unique<Reservation>(round_up(bytes, kPageBytes));
  memory->fill_with_garbage();
  *data = memory->data();
  return memory.release();
} catch (const std::exception&) {
  return nullptr;
}

void gfxsim_python_free(Reservation* memory) { delete memory; }

}  // extern "C"
#pragma GCC visibility pop
