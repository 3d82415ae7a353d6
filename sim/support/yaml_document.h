// A YAML document, parsed within limits. A Tensile library logic file has millions of values, and yaml-cpp's
// own tree takes some 500 bytes for each, where this takes 24.
#pragma once

#include <memory_resource>
#include <span>

#include "sim/support/files.h"

namespace gfxsim {

/// A view into its document. An alias is a copy of one.
struct YamlValue {
  enum class Kind : u8 { null, scalar, list, map };

  Kind kind = Kind::null;
  bool has_bad_key = false;  // one that is repeated, or is not a scalar
  u8 height = 0;             // this and `bytes` count as if its aliases were written out
  u32 line = 0;              // from 0
  u32 bytes = 2;
  u32 size = 0;
  const void* data = nullptr;

  std::string_view text() const { return {static_cast<const char*>(data), kind == Kind::scalar ? size : 0}; }
  /// In a map, keys and values alternate.
  std::span<const YamlValue> children() const { return {static_cast<const YamlValue*>(data), size}; }
};

struct YamlDocument {
  fs::path file;
  bool has_lines = false;
  YamlValue root;
  std::pmr::monotonic_buffer_resource memory{std::pmr::new_delete_resource()};

  /// Reads the file's one document, and applies its merge keys. Throws `InputError`.
  void read(u64 most_bytes);

  /// The value, with a copy of these characters or children.
  template <class Range>
  YamlValue filled(YamlValue value, const Range& contents) {
    auto* copy = std::pmr::polymorphic_allocator<>(&memory).allocate_object<typename Range::value_type>(
        contents.size());
    std::uninitialized_copy(contents.begin(), contents.end(), copy);
    value.data = copy;
    value.size = low_word(contents.size());
    return value;
  }
};

}  // namespace gfxsim
