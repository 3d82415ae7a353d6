#include "sim/code/code_object.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "sim/code/elf.h"
#include "sim/code/metadata.h"
#include "sim/support/host_limits.h"

namespace gfxsim {

using namespace llvm::ELF;

class ElfReader {
 public:
  explicit ElfReader(CodeObject& object) : object_(object), elf_(checked(ElfFile::create(object.bytes_))) {}

  void read() {
    check_header();
    read_segments();
    Metadata metadata;
    for (const auto& section : checked(elf_.sections())) {
      if (section.sh_type != SHT_NOBITS) charge(checked(elf_.getSectionContents(section)).size());
      if (section.sh_type == SHT_NOTE) read_notes(section, metadata);
      if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC) != 0) read_relocations(section);
    }
    read_target(metadata.target);
    read_kernels(metadata);
    if (names_compiler()) {
      for (Kernel& kernel : object_.kernels_) kernel.metadata.is_compiled = true;
    }
  }

 private:
  static constexpr u64 kMostImageBytes = u64{1} << 31;
  static constexpr u64 kMostRereading = 16;
  static constexpr std::size_t kMostSegments = 64;

  /// Parts that overlap, or symbols that share a name, could make a small file cost any time and memory.
  void charge(u64 bytes) {
    charged_ += bytes;
    if (charged_ / kMostRereading > object_.bytes_.size()) {
      throw InputError("its segments, sections and names add up to more than the limit of {} times its size",
                       kMostRereading);
    }
  }

  void check_header() const {
    const auto& header = elf_.getHeader();
    if (header.e_machine != EM_AMDGPU || header.getFileClass() != ELFCLASS64)
      throw InputError("it is not a code object for an AMD GPU");
    if (header.e_ident[EI_OSABI] != ELFOSABI_AMDGPU_HSA)
      throw InputError("it was not built for amdgcn-amd-amdhsa, which compute kernels use");
    const u32 version = object_.version_ = header.e_ident[EI_ABIVERSION] + 2;
    if (version < 4 || version > 6) {
      throw InputError(
          "it is a code object of version {}, and only 4 to 6 load; build with -mcode-object-version=5",
          version);
    }
    if (header.e_type != ET_DYN) throw InputError("it is not linked; link it with ld.lld -shared");
  }

  bool names_compiler() const {
    return std::ranges::any_of(checked(elf_.sections()), [&](const ElfFile::Elf_Shdr& section) {
      return section.sh_type == SHT_PROGBITS && section.sh_flags == (SHF_MERGE | SHF_STRINGS) &&
             checked(elf_.getSectionName(section)) == ".comment" &&
             llvm::toStringRef(checked(elf_.getSectionContents(section))).contains("clang version");
    });
  }

  void read_segments() {
    const auto segments = checked(elf_.program_headers());
    if (segments.size() > kMostSegments)
      throw InputError("it has more than the limit of {} segments", kMostSegments);
    for (const auto& segment : segments) {
      if (segment.p_type != PT_LOAD) continue;
      const u64 address = segment.p_vaddr;
      if (address > kMostImageBytes || segment.p_memsz > kMostImageBytes - address ||
          segment.p_filesz > segment.p_memsz) {
        throw InputError("a segment is damaged, or lies past the limit of 2 GiB");
      }
      if (address + segment.p_memsz > memory_limit())
        throw InputError("a segment lies past " + describe_memory_limit());
      const auto contents = checked(elf_.getSegmentContents(segment));
      charge(contents.size());
      object_.image_.resize(std::max<u64>(object_.image_.size(), address + segment.p_memsz));
      std::ranges::copy(std::as_bytes(std::span(contents.data(), contents.size())),
                        object_.image_.data() + address);
      if ((segment.p_flags & PF_X) != 0) object_.executable_.push_back({address, address + contents.size()});
    }
  }

  void read_notes(const ElfFile::Elf_Shdr& section, Metadata& metadata) const {
    if (checked(elf_.getSectionContents(section)).empty()) return;
    std::vector<std::string_view> notes;
    llvm::Error error = llvm::Error::success();
    for (const auto& note : elf_.notes(section, error)) {
      if (note.getType() == NT_AMDGPU_METADATA && note.getName() == "AMDGPU")
        notes.push_back(note.getDescAsStringRef(4));
    }
    if (error) throw InputError("its notes are damaged: " + llvm::toString(std::move(error)));
    for (const std::string_view note : notes) read_metadata(note, metadata);
  }

  bool is_in_image(u64 address, u64 bytes) const {
    return address <= object_.image_.size() && bytes <= object_.image_.size() - address;
  }

  void require_in_image(u64 address, u64 bytes, std::string_view what) const {
    if (!is_in_image(address, bytes)) throw InputError("{} lies outside its segments", what);
  }

  void read_relocations(const ElfFile::Elf_Shdr& section) {
    for (const auto& entry : checked(elf_.relas(section))) {
      const u32 type = entry.getType(false);
      if (type == R_AMDGPU_NONE) continue;
      if (type != R_AMDGPU_RELATIVE64 && type != R_AMDGPU_ABS64 && type != R_AMDGPU_ABS32_LO &&
          type != R_AMDGPU_ABS32_HI) {
        throw InputError("it has a relocation of type {}, which no loader resolves", type);
      }
      CodeObject::Relocation relocation{entry.r_offset, static_cast<u64>(entry.r_addend),
                                        type == R_AMDGPU_ABS32_HI ? 32U : 0U,
                                        type == R_AMDGPU_RELATIVE64 || type == R_AMDGPU_ABS64 ? 8U : 4U};
      require_in_image(relocation.address, relocation.width, "a relocation");
      const auto* table = checked(elf_.getSection(section.sh_link));
      if (const auto* symbol = checked(elf_.getRelocationSymbol(entry, table))) {
        if (symbol->isUndefined()) {
          throw InputError("it uses '{}', which it does not define",
                           checked(symbol->getName(checked(elf_.getStringTableForSymtab(*table)))).str());
        }
        relocation.addend += symbol->st_value;
      }
      object_.relocations_.push_back(relocation);
    }
  }

  void read_target(const std::string& named) {
    const u32 flags = elf_.getHeader().e_flags;
    TargetId& id = object_.target_;
    id.processor = named.empty() ? fmt::format("ELF machine {:#x}", flags & EF_AMDGPU_MACH)
                                 : named.substr(0, named.find(':'));
    for (const isa::Target& target : isa::all_targets()) {
      if (target.elf_machine == (flags & EF_AMDGPU_MACH)) id.processor = target.name;
      for (const auto& [name, machine] : target.generic) {
        if (machine == (flags & EF_AMDGPU_MACH)) id.processor = name;
      }
    }
    // Each setting has two bits: unsupported, any, off, on.
    const auto setting = [&](u32 first) {
      return bit(flags, first + 1) ? std::optional(bit(flags, first)) : std::nullopt;
    };
    id.xnack = setting(8);
    id.sramecc = setting(10);
  }

  void read_kernels(const Metadata& metadata) {
    std::map<std::string, u64> descriptors;
    std::map<u64, u64> function_sizes;
    for (const auto& section : checked(elf_.sections())) {
      if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
      const llvm::StringRef names = checked(elf_.getStringTableForSymtab(section));
      for (const auto& symbol : checked(elf_.symbols(&section))) {
        const llvm::StringRef name = checked(symbol.getName(names));
        charge(name.size());
        if (name.ends_with(".kd") && symbol.isDefined()) descriptors[name.str()] = symbol.st_value;
        if (symbol.getType() == STT_OBJECT && symbol.isDefined() && !name.ends_with(".kd") &&
            is_in_image(symbol.st_value, symbol.st_size))
          object_.variables_[name.str()] = {symbol.st_value, symbol.st_size};
        if (symbol.getType() == STT_FUNC && symbol.st_size != 0)
          function_sizes[symbol.st_value] = symbol.st_size;
      }
    }
    std::set<u64> entries;
    for (const auto& [symbol, address] : descriptors) {
      Kernel& kernel = object_.kernels_.emplace_back(Kernel{symbol.substr(0, symbol.size() - 3)});
      require_in_image(address, sizeof kernel.descriptor, "the descriptor of " + kernel.name);
      std::memcpy(&kernel.descriptor, object_.image_.data() + address, sizeof kernel.descriptor);
      if (const auto found = metadata.kernels.find(symbol); found != metadata.kernels.end())
        kernel.metadata = found->second;
      kernel.descriptor_address = address;
      kernel.entry = address + static_cast<u64>(kernel.descriptor.entry_offset);
      if (object_.code_at(kernel.entry).empty())
        throw InputError("the entry of {} is not in its code", kernel.name);
      entries.insert(kernel.entry);
    }
    for (Kernel& kernel : object_.kernels_) {
      u64 size = object_.code_at(kernel.entry).size();
      if (const auto next = entries.upper_bound(kernel.entry); next != entries.end())
        size = std::min(size, *next - kernel.entry);
      if (const auto own = function_sizes.find(kernel.entry); own != function_sizes.end())
        size = std::min(size, own->second);
      kernel.end = kernel.entry + size;
    }
  }

  CodeObject& object_;
  ElfFile elf_;
  u64 charged_ = 0;
};

CodeObject::CodeObject(std::string name, std::string bytes)
    : name_(std::move(name)), bytes_(std::move(bytes)) {
  try {
    ElfReader(*this).read();
  } catch (const InputError& error) {
    throw InputError(name_ + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw InputError(name_ + ": " + lack_of_memory("its segments"));
  }
}

void CodeObject::load(std::span<std::byte> memory, u64 base, u64 offset) const {
  const auto rest = std::span(image_).subspan(std::min<u64>(offset, image_.size()));
  std::ranges::copy(rest.first(std::min(rest.size(), memory.size())), memory.begin());
  for (const Relocation& relocation : relocations_) {
    const u64 value = (base + relocation.addend) >> relocation.shift;
    for (u32 byte = 0; byte < relocation.width; ++byte) {
      const u64 place = relocation.address + byte - offset;
      if (place < memory.size()) memory[place] = static_cast<std::byte>(value >> 8 * byte);
    }
  }
}

std::string CodeObject::with_variables_of(std::span<const std::byte> image) const {
  std::string file = bytes_;
  const ElfFile elf = checked(ElfFile::create(bytes_));
  for (const auto& segment : checked(elf.program_headers())) {
    if (segment.p_type != PT_LOAD) continue;
    const auto now = image.subspan(segment.p_vaddr, segment.p_memsz);
    std::memcpy(file.data() + segment.p_offset, now.data(), segment.p_filesz);
    if (segment.p_filesz == segment.p_memsz) continue;
    // What starts as zeros has no room in the file, so its segment moves to the end.
    constexpr u64 kPage = 4096;
    ElfFile::Elf_Phdr moved = segment;
    moved.p_offset = round_up(file.size(), kPage) + segment.p_vaddr % kPage;
    moved.p_filesz = segment.p_memsz;
    file.resize(moved.p_offset);
    file.append(reinterpret_cast<const char*>(now.data()), now.size());
    std::memcpy(file.data() + (reinterpret_cast<const char*>(&segment) - bytes_.data()), &moved,
                sizeof moved);
  }
  return file;
}

std::span<const std::byte> CodeObject::code_at(u64 address) const {
  for (const Range& range : executable_) {
    if (address >= range.begin && address < range.end) return {image_.data() + address, range.end - address};
  }
  return {};
}

}  // namespace gfxsim
