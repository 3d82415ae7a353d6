#include "isa_models/decode/disassembler.h"

#include <fmt/format.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/Support/CrashRecoveryContext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "isa_models/decode/encodings.h"

namespace gfxsim::isa {
namespace {

/// Other assemblers leave these unused fields at zero, and LLVM 22 would then read a scaled WMMA, which is
/// two encodings in a row, as two instructions.
void join_scaled_wmma(CodeWords& words) {
  const auto opcode = [&](u32 word) { return words[word] >> 16; };
  const bool has_prefix = opcode(0) == 0xcc35 || opcode(0) == 0xcc3a;
  if (has_prefix) words[1] |= 0x04000000;
  if (const u32 word = has_prefix ? 2 : 0; opcode(word) == 0xcc88) {  // the 32x16x128 f4 WMMA
    words[word] |= 0x4000;
    words[word + 1] |= 0x18000000;
  }
}

/// The code as LLVM spells it, where hardware has two spellings.
CodeWords read_words(const Target& target, std::span<const std::byte> code) {
  CodeWords words{};
  std::memcpy(words.data(), code.data(), std::min(code.size(), sizeof words));
  if (target.has(Feature::nvfp4)) join_scaled_wmma(words);
  // A global instruction of RDNA 1 and 2 may name EXEC_HI, as older ones do, to have no scalar address.
  const bool is_global = (words[0] & 0xfc00c000) == 0xdc008000;
  const bool is_gfx10 = target.generation == Generation::rdna1 || target.generation == Generation::rdna2;
  if (is_gfx10 && is_global && field(words[1], 16, 7) == 0x7f) words[1] &= ~(2U << 16);
  return words;
}

/// LLVM 22 prints only 16 bits of a mixed FMA's literal, although a source may be an f32.
void restore_literal(const CodeWords& words, std::string& text) {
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

/// Removes LLVM's comments on vector operands that start at an odd register, and returns whether it had any.
bool drop_alignment_comments(std::string& text) {
  constexpr std::string_view kEnd = "_Align2' register class*/";
  bool had_any = false;
  for (std::size_t end = text.find(kEnd); end != std::string::npos; end = text.find(kEnd)) {
    const std::size_t start = text.rfind("]/*Invalid", end);
    const std::size_t colon = start == std::string::npos ? start : text.rfind(':', start);
    if (colon == std::string::npos || text[colon - 1] % 2 == 0) break;
    // One that reaches past the last register is no operand at all.
    if (std::stoi(text.substr(colon + 1)) > 255) break;
    text.erase(start + 1, end + kEnd.size() - start - 1);
    had_any = true;
  }
  return had_any;
}

std::optional<Disassembly> ask_llvm(void* context, CodeWords words, std::size_t available,
                                    bool takes_odd_vectors = false) {
  std::array<char, 512> buffer{};
  // LLVM follows a bad pointer as it words its complaint about some operands, which leaves the size at 0.
  std::size_t size = 0;
  llvm::CrashRecoveryContext().RunSafely([&] {
    size = LLVMDisasmInstruction(context, reinterpret_cast<u8*>(words.data()),
                                 std::min(available, sizeof words), 0, buffer.data(), buffer.size());
  });
  std::string text = buffer.data();
  bool is_misaligned = takes_odd_vectors && drop_alignment_comments(text);
  if (text.find("scalar reg isn't aligned") != std::string::npos) {
    text = text.substr(0, text.find(';'));
    is_misaligned = true;
  }
  // LLVM marks an operand that the instruction cannot take with a comment.
  if (size == 0 || text.find("nvalid") != std::string::npos) return std::nullopt;
  text.erase(0, text.find_first_not_of(" \t"));
  text.erase(text.find_last_not_of(' ') + 1);
  if (text.starts_with("v_fma_mix") && size == 12) restore_literal(words, text);
  return Disassembly{std::move(text), static_cast<u32>(size), words[0], is_misaligned};
}

auto text_from(void* context, std::size_t available) {
  return [=](const CodeWords& words) {
    auto found = ask_llvm(context, words, available);
    return found ? std::optional(std::move(found->text)) : std::nullopt;
  };
}

}  // namespace

Disassembler::Disassembler(const Target& target, u32 lanes)
    : target_(&target), context_(create_context(target, lanes), LLVMDisasmDispose) {}

std::optional<Disassembly> Disassembler::disassemble(std::span<const std::byte> code) const {
  const CodeWords words = read_words(*target_, code);
  if (auto found = ask_llvm(context_.get(), words, code.size())) return found;
  const auto reset = reset_unused_fields(*target_, words, text_from(context_.get(), code.size()));
  return reset ? ask_llvm(context_.get(), *reset, code.size())
               : ask_llvm(context_.get(), words, code.size(), true);
}

bool Disassembler::knows_opcode(std::span<const std::byte> code) const {
  return has_opcode(*target_, read_words(*target_, code), text_from(context_.get(), code.size()));
}

}  // namespace gfxsim::isa
