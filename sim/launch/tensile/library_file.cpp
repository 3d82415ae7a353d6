#include "sim/launch/tensile/library_file.h"

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <unordered_map>

#include "sim/launch/tensile/library_entry.h"
#include "sim/support/errors.h"
#include "sim/support/json.h"

namespace gfxsim::tensile {
namespace {

using llvm::msgpack::Object;
using llvm::msgpack::Reader;
using llvm::msgpack::Type;

constexpr u64 kMostLibraryBytes = u64{1} << 30;
constexpr int kMostEntryDepth = 32;
constexpr u64 kMostEntryValues = 1 << 16;

Object next(Reader& reader) {
  Object object;
  auto read = reader.read(object);
  if (!read) throw std::invalid_argument(llvm::toString(read.takeError()));
  if (!*read) throw std::invalid_argument("it ends early");
  return object;
}

u64 length_of(Reader& reader, Type kind) {
  const Object object = next(reader);
  if (object.Kind != kind) throw std::invalid_argument("it is not a map with a list of solutions");
  return object.Length;
}

/// Passes over a value, and gives it if it is a string.
std::string_view skip(Reader& reader) {
  std::string_view text;
  for (u64 left = 1, seen = 0; left != 0; --left, ++seen) {
    const Object object = next(reader);
    if (object.Kind == Type::Array) left += object.Length;
    if (object.Kind == Type::Map) left += 2 * u64{object.Length};
    if (object.Kind == Type::String && seen == 0) text = object.Raw;
  }
  return text;
}

/// nlohmann's own reader refuses the integer keys that these files have.
nlohmann::json read_value(Reader& reader, int depth, u64& values) {
  if (depth > kMostEntryDepth || ++values > kMostEntryValues)
    throw std::invalid_argument("it passes the limit of 32 levels or 65536 values");
  const Object object = next(reader);
  nlohmann::json value;
  switch (object.Kind) {
    case Type::Int:
      return object.Int;
    case Type::UInt:
      return object.UInt;
    case Type::Boolean:
      return object.Bool;
    case Type::Float:
      return object.Float;
    case Type::String:
      return object.Raw.str();
    case Type::Array:
      value = nlohmann::json::array();
      for (u64 item = 0; item < object.Length; ++item) value.push_back(read_value(reader, depth + 1, values));
      return value;
    case Type::Map:
      for (u64 item = 0; item < object.Length; ++item) {
        const std::string key(skip(reader));
        value[key] = read_value(reader, depth + 1, values);
      }
      return value;
    default:
      return value;
  }
}

}  // namespace

struct LibraryFile::Index {
  /// LLVM's reader does not tell its position, but a key that it has read lies in the file.
  struct Start {
    std::string_view first_key;
    u64 keys = 0;
  };

  /// By the kernel's name.
  std::unordered_map<std::string_view, Start> starts;

  void add_solution(Reader& reader) {
    Start start{.keys = length_of(reader, Type::Map)};
    std::string_view name;
    for (u64 place = 0; place < start.keys; ++place) {
      const std::string_view key = skip(reader);
      if (key.empty()) throw std::invalid_argument("a solution has a key that is no name");
      if (place == 0) start.first_key = key;
      const std::string_view value = skip(reader);
      // In Tensile, a solution has its kernel's name.
      if (key == "kernelName" || (key == "name" && name.empty())) name = value;
    }
    if (!name.empty()) starts.try_emplace(name, start);
  }
};

LibraryFile::LibraryFile(fs::path path)
    : path_(std::move(path)), bytes_(read_file(path_, kMostLibraryBytes)), index_(std::make_unique<Index>()) {
  at_input(path_.string() + ": this is not a Tensile library in MessagePack", [&] {
    Reader reader{llvm::StringRef(bytes_)};
    for (u64 keys = length_of(reader, Type::Map); keys != 0; --keys) {
      if (skip(reader) != "solutions") {
        skip(reader);
        continue;
      }
      for (u64 count = length_of(reader, Type::Array); count != 0; --count) index_->add_solution(reader);
      return;
    }
    throw std::invalid_argument("it has no solutions");
  });
}

LibraryFile::~LibraryFile() = default;

std::shared_ptr<const LibraryFile> LibraryFile::beside(const fs::path& code, bool is_expected) {
  // One file serves both XNACK settings, or every target. A library that is not loaded lazily has just one.
  const std::string stem = code.stem().string();
  const std::size_t target = std::min(stem.rfind("gfx"), stem.size());
  const std::string processor = stem.substr(target, stem.find('-', target) - target);
  for (const std::string& name :
       {stem, stem.substr(0, target) + processor, stem.substr(0, stem.rfind("_gfx")),
        "TensileLibrary_" + processor, std::string("TensileLibrary")}) {
    const fs::path path = code.parent_path() / (name + ".dat");
    if (std::error_code absent; !fs::is_regular_file(path, absent)) continue;
    try {
      return std::make_shared<const LibraryFile>(path);
    } catch (const InputError&) {
      if (is_expected) throw;
    }
  }
  return nullptr;
}

bool LibraryFile::has(const Kernel& kernel) const { return index_->starts.contains(kernel.name); }

Solution LibraryFile::solution_of(const LoadedKernel& kernel) const {
  const auto damaged = [&](std::string_view why) {
    return InputError("{}: the solution of {} is damaged: {}", path_.string(), kernel.kernel->name, why);
  };
  try {
    const auto [first_key, keys] = index_->starts.at(kernel.kernel->name);
    Reader reader{llvm::StringRef(bytes_).drop_front(first_key.end() - bytes_.data())};
    nlohmann::json entry;
    for (u64 place = 0, values = 0; place < keys; ++place) {
      const std::string key(place == 0 ? first_key : skip(reader));
      entry[key] = read_value(reader, 1, values);
    }
    return read_library_entry(entry, kernel);
  } catch (const std::invalid_argument& error) {
    throw damaged(error.what());
  } catch (const nlohmann::json::exception& error) {
    throw damaged(json_complaint(error));
  }
}

}  // namespace gfxsim::tensile
