#include "sim/code/metadata.h"

#include <llvm/BinaryFormat/MsgPackDocument.h>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

using llvm::msgpack::DocNode;
using llvm::msgpack::Type;

constexpr u32 kMostKernargBytes = 1 << 20;
constexpr std::size_t kMostNesting = 64;
constexpr std::size_t kMostNoteBytes = 256 << 20;

[[noreturn]] void malformed(const std::string& what) {
  throw InputError("its metadata is malformed: " + what);
}

DocNode* find(DocNode& map, const char* key) {
  if (map.isEmpty() || !map.isMap()) malformed(std::string("no map stands where ") + key + " should be");
  const auto found = map.getMap().find(key);
  return found == map.getMap().end() || found->second.isEmpty() ? nullptr : &found->second;
}

u32 as_number(DocNode& node, const char* key) {
  if (node.getKind() == Type::UInt && node.getUInt() <= ~0U) return low_word(node.getUInt());
  if (node.getKind() == Type::Int && high_word(node.getInt()) == 0) return low_word(node.getInt());
  malformed(std::string(key) + " is not a 32-bit number");
}

u32 number(DocNode& map, const char* key, u32 otherwise = 0) {
  DocNode* node = find(map, key);
  return node == nullptr ? otherwise : as_number(*node, key);
}

std::string text(DocNode& map, const char* key) {
  DocNode* node = find(map, key);
  return node != nullptr && node->isString() ? node->getString().str() : "";
}

std::vector<DocNode> list(DocNode& map, const char* key) {
  DocNode* node = find(map, key);
  if (node == nullptr) return {};
  if (!node->isArray()) malformed(std::string(key) + " is not a list");
  return {node->getArray().begin(), node->getArray().end()};
}

std::optional<Dim3> size(DocNode& map, const char* key) {
  std::vector<DocNode> entries = list(map, key);
  if (entries.size() != 3) return std::nullopt;
  const Dim3 sizes = {as_number(entries[0], key), as_number(entries[1], key), as_number(entries[2], key)};
  return volume(sizes) == 0 ? std::nullopt : std::optional(sizes);
}

KernelMetadata read_kernel(DocNode& map) {
  KernelMetadata kernel{.is_given = true};
  kernel.kernarg_bytes = number(map, ".kernarg_segment_size");
  kernel.max_workgroup_size = number(map, ".max_flat_workgroup_size", kernel.max_workgroup_size);
  kernel.required_workgroup_size = size(map, ".reqd_workgroup_size");
  kernel.cluster = size(map, ".cluster_dims");
  kernel.wave_size = number(map, ".wavefront_size");
  // LLVM always writes this from version 5 on, and nobody else has a reason to.
  kernel.is_compiled = find(map, ".uses_dynamic_stack") != nullptr;
  kernel.sgprs = number(map, ".sgpr_count");
  kernel.spilled_registers = number(map, ".sgpr_spill_count") + number(map, ".vgpr_spill_count");
  for (DocNode& entry : list(map, ".args")) {
    const KernelArgument argument{text(entry, ".name"), text(entry, ".value_kind"), number(entry, ".offset"),
                                  number(entry, ".size")};
    if (u64{argument.offset} + argument.size > kMostKernargBytes)
      malformed("an argument lies past the limit of 1 MiB");
    kernel.kernarg_bytes = std::max(kernel.kernarg_bytes, argument.offset + argument.size);
    kernel.arguments.push_back(argument);
  }
  if (kernel.kernarg_bytes > kMostKernargBytes) malformed("the arguments take more than the limit of 1 MiB");
  return kernel;
}

/// LLVM's document asserts on a key that is not a scalar, and trusts the lengths of lists.
void check_structure(std::string_view note) {
  llvm::msgpack::Reader reader(note);
  struct Open {
    u64 remaining;
    bool is_map;
  };
  std::vector<Open> open = {{1, false}};
  while (!open.empty()) {
    llvm::msgpack::Object object;
    auto read = reader.read(object);
    if (!read) malformed(llvm::toString(read.takeError()));
    if (!*read) malformed("it ends early");
    const bool is_key = open.back().is_map && open.back().remaining % 2 == 0;
    if (is_key && (object.Kind == Type::Array || object.Kind == Type::Map || object.Kind == Type::Extension))
      malformed("a key is not a scalar");
    --open.back().remaining;
    if (object.Kind == Type::Array) open.push_back({object.Length, false});
    if (object.Kind == Type::Map) open.push_back({u64{object.Length} * 2, true});
    if (open.size() > kMostNesting) malformed("it is nested deeper than the limit of 64 levels");
    while (!open.empty() && open.back().remaining == 0) open.pop_back();
  }
}

}  // namespace

void read_metadata(std::string_view note, Metadata& metadata) {
  if (note.size() > kMostNoteBytes) throw InputError("its metadata is larger than the limit of 256 MiB");
  check_structure(note);
  llvm::msgpack::Document document;
  if (!document.readFromBlob(note, false)) malformed("it is not MessagePack");
  const std::string triple = text(document.getRoot(), "amdhsa.target");
  if (const auto start = triple.find("gfx"); start != std::string::npos)
    metadata.target = triple.substr(start);
  for (DocNode& kernel : list(document.getRoot(), "amdhsa.kernels"))
    metadata.kernels[text(kernel, ".symbol")] = read_kernel(kernel);
}

}  // namespace gfxsim
