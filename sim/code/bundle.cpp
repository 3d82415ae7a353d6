// The formats are those of clang's offload bundler. LLVM's own reader of them exits on damaged input.
#include "sim/code/bundle.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Compression.h>

#include <cstring>
#include <memory>

#include "sim/code/elf.h"
#include "sim/support/host_limits.h"

namespace gfxsim {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr u64 kMostUncompressedBytes = u64{1} << 32;
/// A file's bundles together may unpack to this, and so many times their own size besides.
constexpr u64 kFreeUncompressedBytes = 256 << 20;
constexpr u64 kMostCompression = 1000;

using Visit = std::function<void(const TargetId&, std::string_view)>;

std::string_view slice(std::string_view bytes, u64 offset, u64 size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw InputError("its offload bundle is truncated");
  return bytes.substr(offset, size);
}

class Cursor {
 public:
  Cursor(std::string_view bytes, u64 position) : bytes_(bytes), position_(position) {}

  std::string_view take(u64 size) {
    const std::string_view taken = slice(bytes_, position_, size);
    position_ += size;
    return taken;
  }
  u64 number(u64 size) {
    u64 value = 0;
    std::memcpy(&value, take(size).data(), size);
    return value;
  }
  u64 position() const { return position_; }

 private:
  std::string_view bytes_;
  u64 position_;
};

/// Each reader returns the size of the bundle.
u64 read_plain(std::string_view bundle, const Visit& visit) {
  Cursor cursor(bundle, kBundleMagic.size());
  u64 end = 0;
  u64 total = 0;
  for (u64 entries = cursor.number(8); entries != 0; --entries) {
    const u64 offset = cursor.number(8);
    const std::string_view object = slice(bundle, offset, cursor.number(8));
    const std::string_view id = cursor.take(cursor.number(8));
    end = std::max(end, offset + object.size());
    total += object.size();
    if (total > bundle.size()) throw InputError("the entries of its offload bundle overlap");
    if (const auto processor = id.find("gfx"); processor != std::string_view::npos && !object.empty())
      visit(TargetId::parse(id.substr(processor)), object);
  }
  return std::max(end, cursor.position());
}

/// Into memory of our own, since LLVM ends the process when it has none.
void unpack(bool is_zlib, std::string_view packed, std::size_t size, const Visit& visit) {
  namespace compression = llvm::compression;
  if (size > memory_limit())
    throw InputError("its offload bundle unpacks to more than " + describe_memory_limit());
  const auto plain = std::make_unique_for_overwrite<u8[]>(size);
  const auto decompress = [&](auto&&... arguments) {
    return is_zlib ? compression::zlib::decompress(arguments...)
                   : compression::zstd::decompress(arguments...);
  };
  if (llvm::Error error = decompress(llvm::arrayRefFromStringRef(packed), plain.get(), size))
    throw InputError("its offload bundle does not unpack: " + llvm::toString(std::move(error)));
  read_plain({reinterpret_cast<const char*>(plain.get()), size}, visit);
}

u64 read_compressed(std::string_view bundle, u64& allowance, const Visit& visit) {
  Cursor cursor(bundle, kCompressedMagic.size());
  const u64 version = cursor.number(2);
  const u64 method = cursor.number(2);
  if (version < 1 || version > 3 || method > 1)
    throw InputError("its offload bundle is compressed in an unknown way");
  const u64 size_bytes = version == 3 ? 8 : 4;
  const u64 total = version == 1 ? bundle.size() : cursor.number(size_bytes);
  const u64 uncompressed = cursor.number(size_bytes);
  cursor.take(8);  // a hash
  if (uncompressed > kMostUncompressedBytes)
    throw InputError("its offload bundle unpacks to more than the limit of 4 GiB");
  if (uncompressed > allowance)
    throw InputError("it unpacks to more than the limit of 256 MiB and 1000 times its size");
  allowance -= uncompressed;
  unpack(method == 0, cursor.take(total - cursor.position()), uncompressed, visit);
  return total;
}

/// A library has one bundle for each source file, with zeros between them.
void read_bundles(std::string_view bytes, const Visit& visit) {
  u64 allowance = kFreeUncompressedBytes + kMostCompression * bytes.size();
  while (bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedMagic)) {
    bytes.remove_prefix(bytes.starts_with(kBundleMagic) ? read_plain(bytes, visit)
                                                        : read_compressed(bytes, allowance, visit));
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

bool is_host_elf(std::string_view bytes) {
  return bytes.starts_with(llvm::ELF::ElfMagic) && bytes.size() >= sizeof(ElfFile::Elf_Ehdr) &&
         checked(ElfFile::create(bytes)).getHeader().e_machine != llvm::ELF::EM_AMDGPU;
}

}  // namespace

bool is_container(std::string_view bytes) {
  return bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedMagic) || is_host_elf(bytes);
}

std::string_view image_at(const void* start) {
  const auto* text = static_cast<const char*>(start);
  const auto has = [&](std::string_view magic) {
    return std::strncmp(text, magic.data(), magic.size()) == 0;
  };
  const std::string_view bytes(text, kMostUncompressedBytes);
  if (has(kBundleMagic)) return bytes.substr(0, read_plain(bytes, [](const TargetId&, std::string_view) {}));
  if (has(kCompressedMagic)) {
    Cursor cursor(bytes, kCompressedMagic.size());
    const u64 version = cursor.number(2);
    cursor.take(2);
    if (version < 2) throw InputError("its offload bundle is compressed in version 1, which gives no size");
    return slice(bytes, 0, cursor.number(version == 2 ? 4 : 8));
  }
  if (!has(llvm::ELF::ElfMagic)) throw InputError("it is not a code object or an offload bundle");
  const ElfFile elf = checked(ElfFile::create(bytes));
  u64 end = elf.getHeader().e_shoff + u64{elf.getHeader().e_shnum} * sizeof(ElfFile::Elf_Shdr);
  for (const auto& segment : checked(elf.program_headers()))
    end = std::max<u64>(end, segment.p_offset + segment.p_filesz);
  for (const auto& section : checked(elf.sections())) {
    if (section.sh_type != llvm::ELF::SHT_NOBITS)
      end = std::max<u64>(end, section.sh_offset + section.sh_size);
  }
  return slice(bytes, 0, end);
}

void for_each_bundled_object(std::string_view bytes, const Visit& visit) {
  if (!is_host_elf(bytes)) {
    read_bundles(bytes, visit);
    return;
  }
  const ElfFile elf = checked(ElfFile::create(bytes));
  if (elf.getHeader().getFileClass() == llvm::ELF::ELFCLASS64) {
    for (const auto& section : checked(elf.sections())) {
      if (checked(elf.getSectionName(section)) != ".hip_fatbin") continue;
      read_bundles(llvm::toStringRef(checked(elf.getSectionContents(section))), visit);
      return;
    }
  }
  throw NoKernels("it is an ELF file for another machine than an AMD GPU, with no HIP code embedded");
}

}  // namespace gfxsim
