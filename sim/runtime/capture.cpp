#include "sim/runtime/capture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/ScopeExit.h>

#include <cstring>

#include "sim/support/host_limits.h"

namespace gfxsim::runtime {
namespace {

template <class T>
T read_at(std::span<const std::byte> bytes, u64 offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string in_quotes(const std::string& text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    quoted += letter == '"' || letter == '\\' || std::iscntrl(static_cast<u8>(letter)) != 0
                  ? fmt::format("\\x{:02x}", letter)
                  : std::string(1, letter);
  }
  return quoted + '"';
}

/// The kernel's own name, without namespaces or template arguments.
std::string file_name_of(const Kernel& kernel) {
  std::string name = readable_name(kernel.name);
  name.resize(std::min(name.size(), name.find('<')));
  name = name.substr(name.rfind(':') + 1, 60);
  std::ranges::replace_if(name, [](u8 letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

/// Makes the first numbered folder that is not there, so that nothing is overwritten, by any process.
fs::path new_folder(const fs::path& parent, const std::string& name, u64 number) {
  fs::create_directories(parent);
  for (;; ++number) {
    const fs::path folder = parent / fmt::format("{:03}-{}", number, name);
    if (!fs::exists(folder.string() + ".yaml") && fs::create_directory(folder)) return folder;
  }
}

/// The allocations that a launch can reach. Any aligned word with an address in one counts as a pointer.
class Reach {
 public:
  Reach(const DeviceMemory& memory, const Allocation& code) : memory_(memory), code_(code) {}

  struct Buffer {
    const Allocation* allocation;
    std::string name;
    bool keeps_address = false;  // since memory holds a pointer to it
  };

  /// The argument's words, as a launch file spells them.
  std::vector<std::string> spell(std::span<const std::byte> bytes, u64 offset, u64 end) {
    std::vector<std::string> entries;
    while (offset < end) {
      const u64 word = offset % 8 == 0 && end - offset >= 8 ? read_at<u64>(bytes, offset) : 0;
      if (const Buffer* buffer = follow(word)) {
        const u64 within = word - buffer->allocation->address();
        entries.push_back(within == 0 ? buffer->name : fmt::format("{{u64: {} + {}}}", buffer->name, within));
        offset += 8;
      } else if (offset % 4 == 0 && end - offset >= 4) {
        entries.push_back(fmt::format("{{u32: {}}}", read_at<u32>(bytes, offset)));
        offset += 4;
      } else {
        entries.push_back(fmt::format("{{u8: {}}}", read_at<u8>(bytes, offset++)));
      }
    }
    return entries;
  }

  /// Adds what the code's variables and the buffers point to.
  const std::vector<Buffer>& complete() {
    scan(code_);
    // The list grows as it is walked.
    for (std::size_t index = 0; index < buffers_.size();) scan(*buffers_[index++].allocation);
    return buffers_;
  }

 private:
  Buffer* follow(u64 address) {
    const Allocation* allocation = memory_.find(address);
    if (allocation == nullptr) allocation = memory_.find(address - 1);  // the end of a range
    if (allocation == nullptr || allocation->region().is_internal) return nullptr;
    const auto [place, is_new] = places_.try_emplace(allocation, buffers_.size());
    if (is_new) {
      const isa::Region& region = allocation->region();
      if (region.size > memory_limit())
        throw InputError(fmt::format("{} is past {}", region.name, describe_memory_limit()));
      if (region.pager != nullptr) region.pager->touch(0, region.size);
      buffers_.push_back({allocation, fmt::format("buffer{}", buffers_.size())});
    }
    return &buffers_[place->second];
  }

  void scan(const Allocation& allocation) {
    constexpr u64 kAddressBits = 47;
    for (u64 offset = -allocation.address() % 8; offset + 8 <= allocation.bytes().size(); offset += 8) {
      const auto word = read_at<u64>(allocation.bytes(), offset);
      // The code's pointers to itself are relocated when it is loaded again.
      if (word < kPageBytes || word >> kAddressBits != 0 || word - code_.address() < code_.bytes().size())
        continue;
      if (Buffer* buffer = follow(word)) buffer->keeps_address = true;
    }
  }

  const DeviceMemory& memory_;
  const Allocation& code_;
  std::vector<Buffer> buffers_;
  std::map<const Allocation*, std::size_t> places_;
};

std::string spell_arguments(const Kernel& kernel, std::span<const std::byte> bytes, Reach& reach) {
  std::string text;
  for (const KernelArgument& argument : kernel.metadata.arguments) {
    if (argument.is_hidden()) continue;
    const auto entries = reach.spell(bytes, argument.offset, u64{argument.offset} + argument.size);
    text += entries.size() == 1 ? fmt::format("  - {}\n", entries[0])
                                : fmt::format("  - [{}]\n", fmt::join(entries, ", "));
  }
  if (!text.empty()) return "args:\n" + text;
  return fmt::format("args: [{}]\n", fmt::join(reach.spell(bytes, 0, bytes.size()), ", "));
}

}  // namespace

std::optional<fs::path> Capturer::save(const Launch& launch, const DeviceMemory& memory) {
  if (saved_.size() >= most_launches_ || !saved_.insert(key_of(launch)).second) return std::nullopt;
  const u32 most_launches = std::exchange(most_launches_, 0);
  const Function& function = launch.function;
  const DispatchRequest& request = launch.request;
  const Kernel& kernel = function.kernel();
  const fs::path folder = new_folder(folder_, file_name_of(kernel), saved_.size());
  const std::string name = folder.filename().string();
  llvm::scope_exit remove_unfinished([&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  });
  write_file(folder / "code.hsaco",
             function.module->object().with_variables_of(function.module->image().bytes()));

  Reach reach(memory, function.module->image());
  std::string text = fmt::format(
      "# A launch on {}, saved by gfxsim --capture.\nschema: 1\ncode: {}/code.hsaco\nkernel: {}\n"
      "grid: [{}]\nblock: [{}]\nlds: {}\n",
      function.loaded().device.text(), name, in_quotes(kernel.name), fmt::join(request.grid, ", "),
      fmt::join(request.block, ", "), request.dynamic_lds_bytes);
  if (launch.is_cooperative) text += "cooperative: 1\n";
  text += spell_arguments(kernel, request.arguments, reach);
  std::string buffers;
  for (const Reach::Buffer& buffer : reach.complete()) {
    const Allocation& allocation = *buffer.allocation;
    write_file(folder / (buffer.name + ".bin"),
               {reinterpret_cast<const char*>(allocation.bytes().data()), allocation.bytes().size()});
    // Those that keep their address come first, so that no other has taken it.
    buffers.insert(
        buffer.keeps_address ? 0 : buffers.size(),
        fmt::format("  {0}: {{type: u8, shape: [{1}], fill: {2}/{0}.bin{3}}}\n", buffer.name,
                    allocation.bytes().size(), name,
                    buffer.keeps_address ? fmt::format(", address: {:#x}", allocation.address()) : ""));
  }
  fs::path file = folder.string() + ".yaml";
  write_file(file, buffers.empty() ? text : text + "buffers:\n" + buffers);
  remove_unfinished.release();
  most_launches_ = most_launches;
  return file;
}

}  // namespace gfxsim::runtime
