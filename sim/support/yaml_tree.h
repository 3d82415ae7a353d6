// A YAML document, parsed within limits into a few flat arrays. A Tensile library logic file has millions of
// values, and yaml-cpp's own tree takes some 500 bytes for each.
#pragma once

#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <vector>

#include "sim/support/files.h"

namespace gfxsim {

struct YamlValue {
  enum class Kind : u8 { null, scalar, list, map };

  Kind kind = Kind::null;
  bool has_bad_key = false;  // one that is repeated, or is not a scalar
  u32 line = 0;              // from 0
  u32 first = 0;             // of its characters or its children
  u32 size = 0;
};

class YamlTree {
 public:
  /// The file's one document, with merge keys applied. Throws `InputError`.
  YamlTree(fs::path file, u64 most_bytes);
  /// What we say of a file, which has no lines.
  YamlTree(fs::path file, const nlohmann::ordered_json& description);

  const fs::path& file() const { return file_; }
  bool has_lines() const { return has_lines_; }
  const YamlValue& root() const { return values_[root_]; }
  const YamlValue& operator[](u32 index) const { return values_[index]; }
  std::string_view text(const YamlValue& scalar) const { return {&text_[scalar.first], scalar.size}; }
  /// In a map, keys and values alternate.
  std::span<const u32> children(const YamlValue& parent) const {
    return std::span(children_).subspan(parent.first, parent.size);
  }

 private:
  class Builder;

  u32 add(const nlohmann::ordered_json& description);

  fs::path file_;
  std::deque<YamlValue> values_;
  std::vector<u32> children_;  // an alias is a further mention of its value
  std::string text_;
  u32 root_ = 0;
  bool has_lines_ = true;
};

}  // namespace gfxsim
