#include "sim/launch/npy.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstring>

#include "sim/support/errors.h"
#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

using ref::Index;

constexpr std::string_view kMagic = "\x93NUMPY";

using NamePair = std::pair<std::string_view, std::string_view>;
constexpr auto kTypes = std::to_array<NamePair>({{"f8", "f64"},
                                                 {"f4", "f32"},
                                                 {"f2", "f16"},
                                                 {"c16", "c64"},
                                                 {"c8", "c32"},
                                                 {"i8", "i64"},
                                                 {"i4", "i32"},
                                                 {"i2", "i16"},
                                                 {"i1", "i8"},
                                                 {"u8", "u64"},
                                                 {"u4", "u32"},
                                                 {"u2", "u16"},
                                                 {"u1", "u8"},
                                                 {"b1", "u8"}});

struct Header {
  llvm::StringRef descriptor;  // such as <f4
  bool fortran_order = false;
  std::vector<Index> shape;
  std::string_view data;
};

Header read_header(std::string_view file) {
  if (!file.starts_with(kMagic) || file.size() < 12) throw std::invalid_argument("it is not a .npy file");
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  std::memcpy(&length, file.data() + 8, length_bytes);
  file.remove_prefix(8 + length_bytes);
  if (length > file.size()) throw std::invalid_argument("it is truncated");
  const llvm::StringRef text = file.substr(0, length);
  const auto after = [&](const char* key) { return text.split(key).second.split(':').second.ltrim(); };
  if (after("'descr'").starts_with("[")) throw std::invalid_argument("its elements are records, not numbers");
  Header header{after("'descr'").split('\'').second.split('\'').first,
                after("'fortran_order'").starts_with("True"),
                {},
                file.substr(length)};
  llvm::SmallVector<llvm::StringRef> sizes;
  after("'shape'").split('(').second.split(')').first.split(sizes, ',');
  for (const llvm::StringRef size : sizes) {
    if (!size.trim().empty() && size.trim().getAsInteger(10, header.shape.emplace_back()))
      throw std::invalid_argument("its shape is malformed");
  }
  return header;
}

const NamePair* numpy_type_of(const ref::Element& type) {
  const auto* known = std::ranges::find(kTypes, type.name, &NamePair::second);
  return known == kTypes.end() ? nullptr : known;
}

/// ml_dtypes saves e5m2 as <f1, and its other types as voids, which tell only their size.
const ref::Element& type_in_file(llvm::StringRef descriptor, const NpyUse& use) {
  const std::string_view code = descriptor.substr(1);
  if (code == "f1") return ref::element("bf8");
  const ref::Element& wanted = *use.type;
  const bool is_foreign = !wanted.is_integer() && wanted.bits <= 16 && numpy_type_of(wanted) == nullptr;
  const std::string bytes = std::to_string((wanted.bits + 7) / 8);
  const bool takes_bits = is_foreign && wanted.bits >= 8 && !use.is_scaled;
  const std::string fix =
      fmt::format("save its values with astype('float32'){}",
                  takes_bits ? fmt::format(", or the bits of {} with view('V{}')", wanted.name, bytes) : "");
  if (code.starts_with('V')) {
    if (takes_bits && code == "V" + bytes && (descriptor != "<V1" || wanted.name != "bf8")) return wanted;
    throw std::invalid_argument(fmt::format("its type '{}' is raw bytes, which cannot be taken for {}{}; {}",
                                            descriptor.str(), use.is_scaled ? "scaled " : "", wanted.name,
                                            fix));
  }
  if (is_foreign && (code == "u" + bytes || code == "i" + bytes)) {
    throw std::invalid_argument(fmt::format("its integers ('{}') may be values or the bits of {}; {}",
                                            descriptor.str(), wanted.name, fix));
  }
  const auto* known = std::ranges::find(kTypes, code, &NamePair::first);
  if (known == kTypes.end())
    throw std::invalid_argument(
        fmt::format("its type '{}' is not a NumPy integer, float or complex type", descriptor.str()));
  return ref::element(known->second);
}

std::vector<Index> without_leading_ones(std::vector<Index> shape) {
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](Index size) { return size != 1; }));
  return shape;
}

const NamePair& saved_type(const ref::Element& type) {
  const NamePair* known = numpy_type_of(type);
  return known != nullptr ? *known : *numpy_type_of(ref::element(type.is_integer() ? "i8" : "f32"));
}

/// `codes(line, part, out)` gives them in the saved type.
template <class Codes>
std::string npy_of_codes(const fs::path& path, Codes codes, const ref::Coordinates& shape, std::size_t axes,
                         const NamePair& type) {
  const ref::Element& stored = ref::element(type.second);
  const std::size_t part_bytes = stored.bits / 8;
  if (static_cast<u64>(shape[0] * shape[1] * shape[2]) > memory_limit() / 2 / part_bytes / stored.parts)
    throw InputError(path.string() + ": the tensor is too large to save: it takes over half of " +
                     describe_memory_limit());
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   part_bytes == 1 ? '|' : '<', type.first,
                                   fmt::join(shape.end() - axes, shape.end(), ", "), axes == 1 ? "," : "");
  header.resize(round_up(header.size() + 11, 64) - 11, ' ');
  header += '\n';
  std::string file = fmt::format("{}{:c}{:c}{:c}{:c}{}", kMagic, 1, 0, static_cast<char>(header.size()),
                                 static_cast<char>(header.size() >> 8), header);
  std::array<std::vector<ref::Code>, 2> row;
  row.fill(std::vector<ref::Code>(shape[2]));
  for (Index line = 0; line < shape[0] * shape[1]; ++line) {
    for (int part = 0; part < stored.parts; ++part)
      codes(ref::Line{{line / shape[1], line % shape[1], 0}, ref::kColumn, shape[2]}, part, row[part].data());
    for (Index index = 0; index < shape[2] * stored.parts; ++index)
      file.append(reinterpret_cast<const char*>(&row[index % stored.parts][index / stored.parts]),
                  part_bytes);
  }
  return file;
}

}  // namespace

ExactValues read_npy(const fs::path& path, const ref::Coordinates& shape, const NpyUse& use) try {
  const auto file = std::make_shared<const std::string>(read_file(path, memory_limit() / 2));
  const Header header = read_header(*file);
  const ref::Element& type = type_in_file(header.descriptor, use);
  const std::vector<Index> wanted = without_leading_ones({shape.begin(), shape.end()});
  if (without_leading_ones(header.shape) != wanted) {
    throw std::invalid_argument(
        fmt::format("its shape is ({}), and the problem needs ({})", fmt::join(header.shape, ", "),
                    fmt::join(shape.begin() + (shape[0] == 1 ? 1 : 0), shape.end(), ", ")));
  }
  if (type.parts > use.type->parts) throw std::invalid_argument("it is complex, and the tensor is real");
  const Index part_bytes = type.bits / 8;
  if (std::cmp_less(header.data.size() / part_bytes / type.parts, shape[0] * shape[1] * shape[2]))
    throw std::invalid_argument("it is truncated");
  const bool is_big_endian = header.descriptor.starts_with(">");
  return [file, header, shape, part_bytes, is_big_endian, &type](const ref::Coordinates& at, int part) {
    if (part >= type.parts) return Exact{0};
    const Index index = header.fortran_order ? at[0] + (at[1] + at[2] * shape[1]) * shape[0]
                                             : (at[0] * shape[1] + at[1]) * shape[2] + at[2];
    ref::Code code = 0;
    std::memcpy(&code, header.data.data() + (index * type.parts + part) * part_bytes, part_bytes);
    return exact_value(type, is_big_endian ? __builtin_bswap64(code) >> (64 - type.bits) : code);
  };
} catch (const std::invalid_argument& error) {
  throw InputError(path.string() + ": " + error.what());
}

std::string npy_contents(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
                         std::size_t axes, const ref::Element& type) {
  const ref::Element& stored = ref::element(saved_type(type).second);
  std::vector<f64> row;
  const auto encode = [&](const ref::Line& line, int part, ref::Code* codes) {
    row.resize(line.length);
    values(line, part, row.data());
    stored.encode(row, codes);
  };
  return npy_of_codes(path, encode, shape, axes, saved_type(type));
}

std::string npy_contents(const fs::path& path, const ref::Tensor& tensor, const ref::Stored& stored,
                         std::size_t axes) {
  if (!is_wide_integer(*tensor.type))
    return npy_contents(path, ref::values_in(tensor, stored), tensor.shape(), axes, *tensor.type);
  return npy_of_codes(path, std::bind_front(&ref::Tensor::read, &tensor, std::cref(stored)), tensor.shape(),
                      axes, saved_type(*tensor.type));
}

void write_npy(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
               std::size_t axes, const ref::Element& type) {
  write_file(path, npy_contents(path, values, shape, axes, type));
}

}  // namespace gfxsim
