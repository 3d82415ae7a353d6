#include "isa_models/decode/disassembler.h"

#include <fmt/format.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

namespace gfxsim::isa {
namespace {

using Words = std::array<u32, 6>;

/// A field that the hardware does not use, which other assemblers leave at zero and LLVM 22 wants set.
struct UnusedField {
  Feature feature;
  u32 word;  // where the encoding starts; the scaled WMMA is two encodings in a row
  u32 mask;
  u32 opcode;
  u32 set_in_first;
  u32 set_in_second;
};

constexpr u32 kWmmaScalePrefix = 0xcc350000;
constexpr u32 kWmmaScale16Prefix = 0xcc3a0000;

constexpr auto kUnusedFields = std::to_array<UnusedField>({
    {Feature::tdm, 0, 0xfc3f8000, 0xd0310000, 0x00400001, 0x7c000000},  // tensor load and store
    {Feature::nvfp4, 0, 0xffff0000, kWmmaScalePrefix, 0, 0x04000000},
    {Feature::nvfp4, 0, 0xffff0000, kWmmaScale16Prefix, 0, 0x04000000},
    {Feature::nvfp4, 0, 0xffff0000, 0xcc880000, 0x4000, 0x18000000},  // the 32x16x128 f4 WMMA
    {Feature::nvfp4, 2, 0xffff0000, 0xcc880000, 0x4000, 0x18000000},
});

void normalize(const Target& target, Words& words) {
  // On RDNA 2, LLVM 15 leaves the destination of a long v_cmpx at zero, where LLVM 22 wants EXEC.
  if (target.has(Feature::wave32) && !target.has(Feature::true16) && (words[0] & 0xff1000ff) == 0xd4100000)
    words[0] |= 0x7e;
  const u32 opcode = words[0] & 0xffff0000;
  const bool has_prefix = opcode == kWmmaScalePrefix || opcode == kWmmaScale16Prefix;
  for (const UnusedField& unused : kUnusedFields) {
    if ((words[unused.word] & unused.mask) != unused.opcode) continue;
    if (!target.has(unused.feature) || (unused.word != 0 && !has_prefix)) continue;
    words[unused.word] |= unused.set_in_first;
    words[unused.word + 1] |= unused.set_in_second;
  }
}

/// LLVM 22 prints only 16 bits of a mixed FMA's literal, although a source may be an f32.
void restore_literal(const Words& words, std::string& text) {
  constexpr u32 kLiteral = 255;
  std::size_t start = 0;
  for (u32 source = 0; source < 3; ++source) {
    start = text.find(',', start) + 1;
    if (field(words[1], 9 * source, 9) != kLiteral) continue;
    const std::size_t digit = text.find_first_of("0123456789", start);
    const std::size_t first = text.at(digit - 1) == '-' ? digit - 1 : digit;
    text.replace(first, text.find_first_of("|), ", first) - first, fmt::format("{:#x}", words[2]));
  }
}

void* create_context(const Target& target, u32 lanes) {
  [[maybe_unused]] static const bool initialized = [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    return true;
  }();
  llvm::CrashRecoveryContext::Enable();
  std::string features = lanes == 32 ? "+wavefrontsize32" : "+wavefrontsize64";
  if (target.has(Feature::true16)) features += ",+real-true16";
  void* context = LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", target.name.c_str(), features.c_str(),
                                              nullptr, 0, nullptr, nullptr);
  if (context == nullptr) throw std::runtime_error("LLVM has no disassembler for " + target.name);
  return context;
}

}  // namespace

Disassembler::Disassembler(const Target& target, u32 lanes)
    : target_(&target), context_(create_context(target, lanes), LLVMDisasmDispose) {}

std::optional<Disassembly> Disassembler::disassemble(std::span<const std::byte> code) const {
  Words words{};
  const std::size_t available = std::min(code.size(), sizeof words);
  std::memcpy(words.data(), code.data(), available);
  normalize(*target_, words);
  std::array<char, 512> buffer{};
  // LLVM follows a bad pointer as it words its complaint about some operands, which leaves the size at 0.
  std::size_t size = 0;
  llvm::CrashRecoveryContext().RunSafely([&] {
    size = LLVMDisasmInstruction(context_.get(), reinterpret_cast<u8*>(words.data()), available, 0,
                                 buffer.data(), buffer.size());
  });
  std::string text = buffer.data();
  // LLVM marks an operand that the instruction cannot take with a comment.
  if (size == 0 || text.find("nvalid") != std::string::npos) return std::nullopt;
  text.erase(0, text.find_first_not_of(" \t"));
  text.erase(text.find_last_not_of(' ') + 1);
  if (text.starts_with("v_fma_mix") && size == 12) restore_literal(words, text);
  return Disassembly{std::move(text), static_cast<u32>(size), words[0]};
}

}  // namespace gfxsim::isa
