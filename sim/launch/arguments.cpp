#include "sim/launch/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/support/errors.h"
#include "sim/support/lists.h"
#include "sim/support/spelling.h"

namespace gfxsim {
namespace {

constexpr i64 kMostBytes = 1 << 20;

/// Fails at the node, with an error that `check` reports as a finding.
[[noreturn]] void refuse(const Node& node, const std::string& why) {
  throw LaunchMismatch(node.place() + ": " + why);
}

/// One entry of `args`: `value`, `{type: value}`, `{pad: bytes}` or `{repeat: value}`.
struct Entry {
  Node value;
  const ref::Element* type = nullptr;
  bool is_padding = false;
  /// As many copies as fill the argument, such as an f16 alpha in both halves of a word.
  bool repeats = false;
  /// The value's text, with a name in its own spelling.
  std::string text;

  Entry(const Node& node, const Scope& scope) : value(node) {
    if (node.is_map()) read_type(node);
    text = scope.spelling(value.text());
  }

  void read_type(const Node& node) {
    const Node::Entries entries = node.entries();
    if (entries.size() != 1) node.fail("a typed argument has the form {u32: m}");
    const std::string name = lower_case(entries[0].first);
    value = entries[0].second;
    is_padding = name == "pad";
    repeats = name == "repeat";
    type = ref::find_element(name);
    if (!is_padding && !repeats && (type == nullptr || type->bits < 8))
      node.fail("'{}' is neither pad, repeat nor a type such as u32, u64 or f32", name);
  }

  bool is_scalar() const { return text == "alpha" || text == "beta"; }
};

/// An argument may be a list, for the fields of a structure.
std::vector<Entry> entries_of(const Node& node, const Scope& scope) {
  return transformed(node.items(), [&](const Node& item) { return Entry(item, scope); });
}

/// Under the names as the metadata spells them.
Node::Entries named_arguments(const Node& args, const Kernel& kernel) {
  std::set<std::string> names;
  for (const KernelArgument& argument : kernel.metadata.arguments) names.insert(argument.name);
  Node::Entries entries = args.entries();
  const Node::Entries written = entries;
  for (auto& [name, node] : entries) {
    const std::string spelled = spelled_as(name, names);
    if (std::ranges::count(written, spelled, &Node::Entries::value_type::first) == 0) name = spelled;
  }
  return entries;
}

class Packer {
 public:
  Packer(const Node& args, const Kernel& kernel, const Scope& scope, const ref::Gemm* gemm)
      : args_(args), kernel_(kernel), scope_(scope), gemm_(gemm) {}

  PackedArguments pack() {
    if (args_.is_map()) {
      pack_by_name();
      return {bytes_, mismatch_};
    }
    const std::vector<Node> items = args_.items();
    const auto is_spelled_out = [](const Node& item) { return item.is_map(); };
    const auto is_padding = [&](const Node& item) { return item.is_map() && Entry(item, scope_).is_padding; };
    if (items.size() == declared_.size() && std::ranges::none_of(items, is_padding)) {
      for (std::size_t index = 0; index < items.size(); ++index) place(items[index], declared_[index]);
    } else if (declared_.empty() || (std::ranges::any_of(items, is_spelled_out) &&
                                     std::ranges::all_of(items, [&](const Node& item) {
                                       return own_size(Entry(item, scope_)) != 0 || is_padding(item);
                                     }))) {
      pack_in_sequence(items);
    } else {
      fail_count(items.size());
    }
    return {bytes_, mismatch_};
  }

 private:
  [[noreturn]] void fail_count(std::size_t given) const {
    const std::vector<std::string> sizes = transformed(declared_, [](const KernelArgument& each) {
      return each.name.empty() ? std::to_string(each.size) : fmt::format("{}: {}", each.name, each.size);
    });
    refuse(
        args_,
        fmt::format("args has {} entries, and the kernel {} takes {} arguments, of these sizes in bytes: {}",
                    given, kernel_.name, declared_.size(), fmt::join(sizes, ", ")));
  }

  const ref::Element* type_of(const Entry& entry) const {
    if (!entry.is_scalar()) return entry.type;
    if (gemm_ == nullptr) entry.value.fail("alpha and beta need a gemm");
    return entry.type != nullptr ? entry.type : gemm_->compute;
  }

  /// Whether it is a buffer's name.
  bool is_address(const Entry& entry) const {
    return scope_.knows(entry.text) && scope_.knows("stride_" + entry.text);
  }

  /// 0 if only the metadata can tell.
  u32 own_size(const Entry& entry) const {
    if (entry.is_padding) return static_cast<u32>(scope_.value_within(entry.value, 0, kMostBytes));
    const ref::Element* type = type_of(entry);
    return type != nullptr ? type->bits * type->parts / 8 : is_address(entry) ? 8 : 0;
  }

  void write(u64 offset, u64 code, u32 size) {
    if (offset + size > kMostBytes) args_.fail("the arguments take more than the limit of 1 MiB");
    bytes_.resize(std::max<std::size_t>(bytes_.size(), offset + size));
    std::memcpy(bytes_.data() + offset, &code, std::min<std::size_t>(size, sizeof code));
  }

  void write_entry(const Entry& entry, u64 offset, u32 size) {
    if (entry.is_padding) return write(offset, 0, size);
    const ref::Element* type = type_of(entry);
    const Expression expression = scope_.parse(entry.value);
    const std::optional<f64> real = real_constant(expression);
    if (real && type == nullptr && (size == 2 || size == 4 || size == 8))
      type = &ref::element(fmt::format("f{}", size * 8));
    if (entry.is_scalar() || (type != nullptr && !type->is_integer())) {
      const std::complex<f64> value = entry.is_scalar()
                                          ? (expression.text == "alpha" ? gemm_->alpha : gemm_->beta)
                                      : real ? *real
                                             : static_cast<f64>(scope_.value(entry.value));
      const u32 part_size = size / type->parts;
      write(offset, type->encode(value.real()), part_size);
      if (type->is_complex()) write(offset + part_size, type->encode(value.imag()), part_size);
      return;
    }
    const i64 value = scope_.value(entry.value);
    const bool fits =
        size > 8 ? value == 0
                 : size == 8 || (size != 0 && (value >> size * 8 == 0 || value >> (size * 8 - 1) == -1));
    if (!fits)
      refuse(entry.value,
             fmt::format("'{}' is {}, which does not fit its argument of {} bytes", entry.value.text(),
                         is_address(entry) ? "an address" : std::to_string(value), size));
    write(offset, static_cast<u64>(value), size);
  }

  /// Entries without a size of their own share what the others leave.
  void place(const Node& node, const KernelArgument& argument) {
    std::vector<Entry> entries = entries_of(node, scope_);
    if (entries.size() == 1 && entries[0].repeats && own_size(entries[0]) != 0) {
      const u64 copies = std::clamp<u64>(argument.size / own_size(entries[0]), 1, kMostBytes);
      entries.resize(copies, Entry(entries[0]));
    }
    u64 sized = 0;
    u64 unsized = 0;
    for (const Entry& entry : entries) {
      sized += own_size(entry);
      unsized += own_size(entry) == 0 && !entry.is_padding ? 1 : 0;
    }
    if (sized > argument.size ||
        (unsized == 0 ? sized != argument.size : (argument.size - sized) % unsized != 0)) {
      refuse(node, fmt::format("this takes {} bytes, and the kernel's argument {}at offset {} has {}; give "
                               "its type, as in {{f32: "
                               "alpha}}",
                               sized, argument.name.empty() ? "" : argument.name + " ", argument.offset,
                               argument.size));
    }
    u64 offset = argument.offset;
    for (const Entry& entry : entries) {
      const u32 size = own_size(entry) != 0 || entry.is_padding ? own_size(entry)
                                                                : low_word((argument.size - sized) / unsized);
      write_entry(entry, std::exchange(offset, offset + size), size);
    }
  }

  void pack_by_name() {
    const Node::Entries named = named_arguments(args_, kernel_);
    for (const KernelArgument& argument : declared_) {
      const auto found = std::ranges::find(named, argument.name, &Node::Entries::value_type::first);
      if (found == named.end())
        refuse(args_,
               fmt::format("the kernel has the argument '{}', for which args has no entry", argument.name));
      place(found->second, argument);
    }
  }

  void compare_with_metadata(const Entry& entry, u64 offset, u32 size) {
    const auto declared = std::ranges::find_if(
        declared_, [&](const KernelArgument& each) { return offset - each.offset < each.size; });
    // A structure is passed field by field.
    const bool fits = declared != declared_.end() &&
                      (declared->size > 8 ? offset + size <= declared->offset + declared->size
                                          : declared->offset == offset && declared->size == size);
    if (fits) return;
    mismatch_ = fmt::format("'{}' is passed as {} bytes at offset {}, where the metadata has {}",
                            entry.value.text(), size, offset,
                            declared == declared_.end() ? "no argument"
                                                        : fmt::format("an argument of {} bytes at offset {}",
                                                                      declared->size, declared->offset));
  }

  /// Each at its natural alignment.
  void pack_in_sequence(const std::vector<Node>& items) {
    for (const Node& item : items) {
      const Entry entry(item, scope_);
      const u32 size = own_size(entry);
      if (size == 0 && !entry.is_padding) {
        item.fail("the metadata of {} lists no arguments, so this one needs a type, as in {{u32: {}}}",
                  kernel_.name, entry.value.text());
      }
      const ref::Element* type = type_of(entry);
      const u64 offset =
          entry.is_padding ? bytes_.size() : round_up(bytes_.size(), type != nullptr ? type->bits / 8 : size);
      write_entry(entry, offset, size);
      if (!entry.is_padding && !declared_.empty() && mismatch_.empty())
        compare_with_metadata(entry, offset, size);
    }
    for (const KernelArgument& argument : declared_) {
      if (argument.offset >= bytes_.size() && argument.name != "pad") fail_count(items.size());
    }
  }

  const Node& args_;
  const Kernel& kernel_;
  const Scope& scope_;
  const ref::Gemm* gemm_;
  std::vector<KernelArgument> declared_ = kernel_.explicit_arguments();
  std::vector<std::byte> bytes_;
  std::string mismatch_;
};

std::vector<Node> passed_arguments(const Node& args, const Kernel& kernel) {
  if (!args.is_map()) return args.items();
  std::vector<Node> passed;
  for (const auto& [name, node] : named_arguments(args, kernel)) {
    if (kernel.takes(name)) passed.push_back(node);
  }
  return passed;
}

}  // namespace

ArgumentUse scan_arguments(const Selection& selection) {
  ArgumentUse use;
  const auto note = [&](const Node& node) { use.names.merge(selection.scope.names_in(node)); };
  for (const SelectedLaunch& launch : selection.launches) {
    for (const Node& size : launch.file.at("grid").items()) note(size);
    const auto args = launch.file.find("args");
    for (const Node& argument : args ? passed_arguments(*args, *launch.kernel.kernel) : std::vector<Node>{}) {
      for (const Entry& entry : entries_of(argument, selection.scope)) {
        note(entry.value);
        if (entry.is_scalar()) use.scalar_types[entry.text] = entry.type;
      }
    }
  }
  for (const auto& [name, buffer] : selection.file.merged("buffers")) {
    const auto fill = buffer.find("fill");
    if (fill && !fill->word().ends_with(".npy") && !fill->word().ends_with(".bin")) note(*fill);
  }
  for (const auto& [name, value] : selection.file.merged("params")) {
    if (selection.scope.spelling(value.text()) == "batch") note(value);
  }
  return use;
}

PackedArguments pack_arguments(const Node& args, const Kernel& kernel, const Scope& scope,
                               const ref::Gemm* gemm) {
  return Packer(args, kernel, scope, gemm).pack();
}

}  // namespace gfxsim
