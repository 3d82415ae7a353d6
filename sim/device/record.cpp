#include "sim/device/record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SHA256.h>
#include <llvm/Support/xxhash.h>

#include "sim/launch/setup.h"
#include "sim/support/errors.h"

namespace gfxsim::device {
namespace {

constexpr std::string_view kFormat = "gfxsim device run";
constexpr int kSchema = 1;
constexpr u64 kMostFileBytes = u64{1} << 32;

llvm::ArrayRef<u8> as_array(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const u8*>(bytes.data()), bytes.size()};
}

/// Addresses differ from run to run, so a pointer counts as its offset in its buffer.
u64 hash_without_addresses(std::span<const std::byte> bytes, const DeviceMemory& memory) {
  std::vector<u64> words(round_up(bytes.size(), 8) / 8);
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
  for (u64& word : words) {
    if (const Allocation* allocation = memory.find(word)) word -= allocation->address();
  }
  return llvm::xxh3_64bits(as_array(std::as_bytes(std::span(words))));
}

/// All the code of the kernel's segment, since what it calls may lie before it.
std::span<const std::byte> code_around(const LoadedKernel& kernel) {
  u64 start = kernel.kernel->entry;
  while (!kernel.object->code_at(start - 4).empty()) start -= 4;
  return kernel.object->code_at(start);
}

/// The value at a JSON pointer, as a T.
template <class T>
T take(const Json& json, const char* place) try {
  return json.at(Json::json_pointer(place)).get<T>();
} catch (const Json::exception&) {
  throw InputError("{} is missing, or of the wrong type", place);
}

Record parse(const Json& json) {
  if (!json.is_object() || json.value("format", Json()) != kFormat)
    throw InputError("it is not a record of gfxsim compare --record");
  if (const int schema = take<int>(json, "/schema"); schema != kSchema)
    throw InputError("it has schema {}, and this gfxsim reads {}", schema, kSchema);
  const auto text = [&](const char* place) { return take<std::string>(json, place); };
  Record record{{text("/kernel"), text("/target"), text("/problem"), take<u64>(json, "/seed"),
                 text("/kernel_hash"), text("/input_hash")},
                take<decltype(Record::options)>(json, "/options"),
                take<Json>(json, "/device"),
                take<Json>(json, "/driver"),
                take<bool>(json, "/stand_in"),
                take<u32>(json, "/warm_up"),
                text("/cache") == "cold",
                take<std::vector<f64>>(json, "/times_us"),
                take<decltype(Record::outputs)>(json, "/outputs")};
  // Records of 0.1.0 lack these two.
  if (json.contains("code_object_version"))
    record.code_object_version = take<u32>(json, "/code_object_version");
  record.events_flush = json.contains("events_flush") ? take<bool>(json, "/events_flush") : !record.stand_in;
  if (record.code_object_version < 4 || record.code_object_version > kUsualCodeObjectVersion)
    throw InputError("/code_object_version must be from 4 to 6");
  text("/device/name");
  text("/device/architecture");
  take<u32>(json, "/device/multiprocessors");
  take<int>(json, "/driver/runtime_version");
  if (record.times_us.empty() || std::ranges::min(record.times_us) < 0)
    throw InputError("/times_us is empty, or has a negative time");
  for (const auto& [name, words] : record.options) {
    if (words.empty()) throw InputError("/options/{} is empty", name);
  }
  for (auto& [name, bytes] : record.outputs) {
    std::vector<char> decoded;
    if (llvm::Error error = llvm::decodeBase64(bytes, decoded))
      throw InputError("/outputs/{}: {}", name, llvm::toString(std::move(error)));
    bytes.assign(decoded.data(), decoded.size());
  }
  return record;
}

}  // namespace

Identity Identity::of(Setup& setup) {
  llvm::SHA256 code;
  llvm::SHA256 inputs;
  for (const Launch& launch : setup.launches()) {
    // Not the whole file, whose symbols and line tables name the folder that it was built in.
    const LoadedKernel& kernel = launch.selected->kernel;
    KernelDescriptor descriptor = kernel.kernel->descriptor;
    descriptor.entry_offset = 0;
    code.update(kernel.kernel->name);
    code.update(as_array(std::as_bytes(std::span(&descriptor, 1))));
    code.update(as_array(code_around(kernel)));
    const DispatchRequest& request = launch.request;
    inputs.update(fmt::format("{} {} {} {};", fmt::join(request.grid, " "), fmt::join(request.block, " "),
                              request.dynamic_lds_bytes,
                              hash_without_addresses(request.arguments, setup.memory())));
  }
  for (const Buffer& buffer : setup.problem().buffers().all()) {
    const std::span<std::byte> bytes = buffer.allocation->bytes();
    buffer.allocation->touch(0, bytes.size());
    const bool may_point = buffer.tensor.type->is_integer() && buffer.tensor.type->bits == 64;
    inputs.update(fmt::format(
        "{} {};", buffer.tensor.name,
        may_point ? hash_without_addresses(bytes, setup.memory()) : llvm::xxh3_64bits(as_array(bytes))));
  }
  const LoadedKernel& main = main_kernel(setup.selection());
  return {main.kernel->name,
          main.device.text(),
          setup.description(),
          setup.request().seed,
          llvm::toHex(code.final(), true),
          llvm::toHex(inputs.final(), true)};
}

f64 Record::median_us() const {
  std::vector<f64> sorted = times_us;
  std::ranges::sort(sorted);
  return (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2;
}

std::vector<Buffer*> outputs_of(Setup& setup) {
  std::vector<Buffer*> validated;
  std::vector<Buffer*> writable;
  for (Buffer& buffer : setup.problem().buffers().all()) {
    const std::string& name = buffer.tensor.name;
    if (buffer.is_expected() || (setup.problem().gemm() && (name == "d" || name == "scale_d")))
      validated.push_back(&buffer);
    if (!buffer.read_only) writable.push_back(&buffer);
  }
  return validated.empty() ? writable : validated;
}

void write_record(const fs::path& file, const Record& record) {
  const Identity& identity = record.identity;
  Json json = {{"format", kFormat},
               {"schema", kSchema},
               {"gfxsim", GFXSIM_VERSION},
               {"stand_in", record.stand_in},
               {"kernel", identity.kernel},
               {"target", identity.target},
               {"problem", identity.problem},
               {"seed", identity.seed},
               {"kernel_hash", identity.kernel_hash},
               {"input_hash", identity.input_hash},
               {"code_object_version", record.code_object_version},
               {"options", record.options},
               {"device", record.device},
               {"driver", record.driver},
               {"warm_up", record.warm_up},
               {"cache", record.cold ? "cold" : "warm"},
               {"events_flush", record.events_flush},
               {"times_us", record.times_us},
               {"outputs", Json::object()}};
  for (const auto& [name, bytes] : record.outputs) json["outputs"][name] = llvm::encodeBase64(bytes);
  write_file(file, json_text(json, 2) + "\n");
}

Record read_record(const fs::path& file) {
  const std::string text = read_file(file, kMostFileBytes);
  try {
    return parse(parse_json(text));
  } catch (const std::exception& error) {
    throw InputError("{}: {}", file.string(), json_complaint(error));
  }
}

}  // namespace gfxsim::device
