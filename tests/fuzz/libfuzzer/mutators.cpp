#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Compression.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "sim/code/elf.h"
#include "tests/fuzz/libfuzzer/inputs.h"
#include "tests/fuzz/targets.h"

namespace gfxsim::fuzz {
namespace {

struct Range {
  std::size_t start = 0;
  std::size_t size = 0;
};

template <class Items>
const auto& pick(const Items& items, Random& random) {
  return items[random() % std::size(items)];
}

u32 random_word(Random& random) { return low_word(random() << 16 ^ random()); }

/// Near a power of two, or near zero.
u64 edge_number(Random& random) {
  const u64 near =
      random() % 3 == 0 ? 0 : u64{1} << pick(std::array{3, 5, 8, 16, 24, 31, 32, 40, 62, 63}, random);
  return near + random() % 3 - 1;
}

/// Around a random place, up to any of `ends` on either side.
Range random_stretch(std::string_view text, const char* ends, Random& random) {
  if (text.empty()) return {};
  const std::size_t inside = std::min(text.find_first_not_of(ends, random() % text.size()), text.size());
  const std::size_t start = text.find_last_of(ends, inside) + 1;
  return {start, std::min(text.find_first_of(ends, start), text.size()) - start};
}

/// What the mutations aim at, as ranges of the file.
struct Anatomy {
  const isa::Target* target = nullptr;
  Range code;
  Range descriptors;
  Range metadata;
  std::vector<Range> others;
};

Anatomy dissect(std::string_view object) try {
  const std::string aligned(object);
  const ElfFile elf = checked(ElfFile::create(aligned));
  Anatomy parts;
  for (const isa::Target& target : isa::all_targets()) {
    if (target.elf_machine == (elf.getHeader().e_flags & llvm::ELF::EF_AMDGPU_MACH)) parts.target = &target;
  }
  const auto sections = checked(elf.sections());
  // The header with the segments that follow it, and the table of sections.
  parts.others = {{0, std::min<std::size_t>(object.size(), 512)},
                  {elf.getHeader().e_shoff, sections.size() * sizeof(ElfFile::Elf_Shdr)}};
  for (const auto& section : sections) {
    if (section.sh_type == llvm::ELF::SHT_NOBITS) continue;
    const Range range{section.sh_offset, checked(elf.getSectionContents(section)).size()};
    const llvm::StringRef name = checked(elf.getSectionName(section));
    (name == ".text"     ? parts.code
     : name == ".rodata" ? parts.descriptors
     : name == ".note"   ? parts.metadata
                         : parts.others.emplace_back()) = range;
  }
  return parts;
} catch (const InputError&) {
  return {};
}

void damage(std::span<char> object, Range range, Random& random) {
  if (range.size == 0) return;
  const std::size_t width = std::min<std::size_t>(range.size, 1 << random() % 4);
  char* place = &object[range.start + random() % (range.size / width) * width];
  u64 value = 0;
  std::memcpy(&value, place, width);
  value = pick(std::array<u64, 4>{edge_number(random), random_word(random), value + random() % 17 - 8,
                                  value ^ u64{1} << random() % (8 * width)},
               random);
  std::memcpy(place, &value, width);
}

/// One word, or a whole instruction, of those before the padding at the end.
void change_instruction(std::span<char> object, const Anatomy& parts, Random& random) {
  std::string_view code(&object[parts.code.start], parts.code.size / 4 * 4);
  const std::string_view padding = code.substr(code.size() - 4);
  while (code.size() > 4 && code.ends_with(padding)) code.remove_suffix(4);
  const std::size_t offset = random() % (code.size() / 4) * 4;
  if (random() % 2 == 0) return damage(object, {parts.code.start + offset, 4}, random);
  random_instruction(*parts.target, random)
      .bytes.copy(&object[parts.code.start + offset], code.size() - offset);
}

std::string little_endian(u64 value, std::size_t bytes) {
  return {reinterpret_cast<const char*>(&value), bytes};
}

std::string bundle_of(const std::string& object, const isa::Target& target, bool compressed) {
  const std::string id = "hipv4-amdgcn-amd-amdhsa--" + target.name;
  std::string bundle = "__CLANG_OFFLOAD_BUNDLE__";
  for (const u64 number : {u64{1}, 56 + id.size(), object.size(), id.size()})
    bundle += little_endian(number, 8);
  bundle += id + object;
  if (!compressed) return bundle;
  llvm::SmallVector<u8, 0> packed;
  llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(bundle), packed);
  return "CCOB" + little_endian(0x10003, 4) + little_endian(32 + packed.size(), 8) +
         little_endian(bundle.size(), 8) + little_endian(0, 8) + llvm::toStringRef(packed).str();
}

}  // namespace

RandomInstruction random_instruction(const isa::Target& target, Random& random) {
  static std::map<const isa::Target*, isa::Disassembler> disassemblers;
  const isa::Disassembler& disassembler =
      disassemblers.try_emplace(&target, target, target.default_lanes()).first->second;
  while (true) {
    // Mostly with few bits set in the operands, which gives low registers and the zeros that encodings need.
    std::array<u32, 5> words{};
    const u32 thinning = random() % 4;
    for (u32& word : words) {
      word = random_word(random);
      for (u32 round = 0; round < thinning; ++round) word &= random_word(random);
    }
    words[0] |= pick(std::array<u32, 4>{0, 0x80000000, 0xc0000000, 0xd0000000}, random) |
                (random_word(random) & pick(std::array<u32, 3>{0xffff0000, 0x0fff0000, 0xff01ff00}, random));
    if (const auto code = disassembler.disassemble(std::as_bytes(std::span(words))))
      return {{reinterpret_cast<const char*>(words.data()), code->size}, code->text};
  }
}

void mutate_text(std::string& input, const std::vector<std::string>& others, Random& random) {
  const char* ends = pick(std::array{" \n,:[]{}()\"'", " \n,:[]{}()\"'", ",\n", "\n"}, random);
  const Range old = random_stretch(input, ends, random);
  const std::string& other = pick(others, random);
  const Range fresh = random_stretch(other, ends, random);
  if (random() % 4 == 0) {
    input.replace(old.start, old.size, std::to_string(static_cast<i64>(edge_number(random))));
  } else if (random() % 4 == 0) {
    input.insert(old.start, other, fresh.start, fresh.size + 1);
  } else {
    input.replace(old.start, old.size, other, fresh.start, random() % 8 == 0 ? 0 : fresh.size);
  }
}

void mutate_machine_code(std::string& input, Random& random) {
  input[1] = static_cast<char>(random());
  if (random() % 2 == 0) return damage(input, {2, input.size() - 2}, random);
  input.insert(2, random_instruction(target_of_letter(input[0]), random).bytes);
  input.resize(std::min<std::size_t>(input.size(), 34));
}

void mutate_code_object(std::string& input, Random& random) {
  const std::size_t start = input.find('\0', 1) + 1;
  if (start == 0) return;
  if (random() % 3 == 0) input[0] = static_cast<char>('0' + random() % std::size(kCodeObjectCommands));
  const std::span<char> object = std::span(input).subspan(start);
  const Anatomy parts = dissect({object.data(), object.size()});
  const u64 percent = random() % 100;
  if (parts.target == nullptr || parts.code.size < 4) {
    damage(object, {0, std::min<std::size_t>(object.size(), percent < 50 ? 128 : ~0U)}, random);
  } else if (percent < 65) {
    for (u64 count = 1 + random() % 3; count != 0; --count) change_instruction(object, parts, random);
  } else if (percent < 77) {
    damage(object, parts.descriptors, random);
  } else if (percent < 84) {
    damage(object, parts.metadata, random);
  } else if (percent < 99) {
    damage(object, pick(parts.others, random), random);
  } else {
    input = input.substr(0, start) + bundle_of(input.substr(start), *parts.target, random() % 2 == 0);
  }
}

}  // namespace gfxsim::fuzz
