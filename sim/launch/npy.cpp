#include "sim/launch/npy.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstring>

#include "sim/code/host_limits.h"
#include "sim/errors.h"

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
  const ref::Element* type = nullptr;
  bool big_endian = false;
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
  const llvm::StringRef code = after("'descr'").split('\'').second.split('\'').first;
  const auto* known = std::ranges::find(kTypes, std::string_view(code.substr(1)), &NamePair::first);
  if (known == kTypes.end())
    throw std::invalid_argument(
        fmt::format("its type '{}' is not a NumPy integer, float or complex type", code.str()));
  Header header{&ref::element(known->second),
                code.starts_with(">"),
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

std::vector<Index> without_leading_ones(std::vector<Index> shape) {
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](Index size) { return size != 1; }));
  return shape;
}

}  // namespace

ref::Values read_npy(const fs::path& path, const ref::Coordinates& shape, int parts) try {
  const auto file = std::make_shared<const std::string>(read_file(path, memory_limit() / 2));
  const Header header = read_header(*file);
  const std::vector<Index> wanted = without_leading_ones({shape.begin(), shape.end()});
  if (without_leading_ones(header.shape) != wanted) {
    throw std::invalid_argument(
        fmt::format("its shape is ({}), and the problem needs ({})", fmt::join(header.shape, ", "),
                    fmt::join(shape.begin() + (shape[0] == 1 ? 1 : 0), shape.end(), ", ")));
  }
  if (header.type->parts > parts) throw std::invalid_argument("it is complex, and the tensor is real");
  const Index part_bytes = header.type->bits / 8;
  if (std::cmp_less(header.data.size() / part_bytes / header.type->parts, shape[0] * shape[1] * shape[2]))
    throw std::invalid_argument("it is truncated");
  return ref::by_position([file, header, shape, part_bytes](const ref::Coordinates& at, int part) {
    if (part >= header.type->parts) return 0.0;
    const Index index = header.fortran_order ? at[0] + (at[1] + at[2] * shape[1]) * shape[0]
                                             : (at[0] * shape[1] + at[1]) * shape[2] + at[2];
    ref::Code code = 0;
    std::memcpy(&code, header.data.data() + (index * header.type->parts + part) * part_bytes, part_bytes);
    return header.type->decode(header.big_endian ? __builtin_bswap64(code) >> (64 - header.type->bits)
                                                 : code);
  });
} catch (const std::invalid_argument& error) {
  throw InputError(path.string() + ": " + error.what());
}

std::string npy_contents(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
                         std::size_t axes, const ref::Element& type) {
  const auto* known = std::ranges::find(kTypes, type.name, &NamePair::second);
  if (known == kTypes.end())
    known = std::ranges::find(kTypes, type.is_integer() ? "i1" : "f4", &NamePair::first);
  const ref::Element& stored = ref::element(known->second);
  const std::size_t part_bytes = stored.bits / 8;
  if (static_cast<u64>(shape[0] * shape[1] * shape[2]) > memory_limit() / 2 / part_bytes / stored.parts)
    throw InputError(path.string() + ": the tensor is too large to save: it takes over half of " +
                     describe_memory_limit());
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   part_bytes == 1 ? '|' : '<', known->first,
                                   fmt::join(shape.end() - axes, shape.end(), ", "), axes == 1 ? "," : "");
  header.resize(round_up(header.size() + 11, 64) - 11, ' ');
  header += '\n';
  std::string file = fmt::format("{}{:c}{:c}{:c}{:c}{}", kMagic, 1, 0, static_cast<char>(header.size()),
                                 static_cast<char>(header.size() >> 8), header);
  std::array<std::vector<f64>, 2> row = {std::vector<f64>(shape[2]), std::vector<f64>(shape[2])};
  for (Index line = 0; line < shape[0] * shape[1]; ++line) {
    for (int part = 0; part < stored.parts; ++part)
      values({{line / shape[1], line % shape[1], 0}, ref::kColumn, shape[2]}, part, row[part].data());
    for (Index index = 0; index < shape[2] * stored.parts; ++index) {
      const ref::Code code = stored.encode(row[index % stored.parts][index / stored.parts]);
      file.append(reinterpret_cast<const char*>(&code), part_bytes);
    }
  }
  return file;
}

void write_npy(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
               std::size_t axes, const ref::Element& type) {
  write_file(path, npy_contents(path, values, shape, axes, type));
}

}  // namespace gfxsim
