// A launch file as a stack of layers: the file itself, the variant that was chosen, and the cases that apply.
#pragma once

#include <set>

#include "sim/support/node.h"

namespace gfxsim {

class LaunchFile {
 public:
  /// Rejects unknown keys, in every variant and case.
  static LaunchFile load(const fs::path& path);

  const Node& root() const { return layers_.front(); }
  const Node& top() const { return layers_.back(); }
  LaunchFile with(const Node& layer) const;
  /// The file with each of its variants on top, or else the file alone.
  std::vector<LaunchFile> variants() const;

  /// From the top layer that has it.
  std::optional<Node> find(std::string_view key) const;
  Node at(std::string_view key) const;
  /// The items of all the layers' lists.
  std::vector<Node> all(std::string_view key) const;
  /// The entries of all the layers' maps. A later one replaces an earlier in its place.
  Node::Entries merged(std::string_view key) const;
  /// An entry of the merged `gemm`.
  std::optional<Node> gemm(std::string_view key) const;
  Node gemm_at(std::string_view key) const;
  /// Each launch in the sequence, as a layer over the file.
  std::vector<LaunchFile> launches() const;
  /// The keys of a map such as `params`, in the file and in all its variants and cases.
  std::set<std::string> keys_anywhere(std::string_view map) const;

 private:
  std::vector<Node> layers_;
};

}  // namespace gfxsim
