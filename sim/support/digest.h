// A short name for contents, which no other contents have.
#pragma once

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <string>
#include <string_view>
#include <vector>

namespace gfxsim {

constexpr std::size_t kDigestLetters = 32;

inline std::string digest_of_parts(const std::vector<std::string_view>& parts) {
  llvm::BLAKE3 hash;
  for (const std::string_view part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(llvm::StringRef(part));
  }
  return llvm::toHex(hash.final<kDigestLetters / 2>(), true);
}

}  // namespace gfxsim
