// The fields of each encoding. LLVM wants one value in a field that an instruction does not use, while
// hardware ignores the field, and other assemblers leave anything there.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <optional>
#include <string>

#include "isa_models/target.h"

namespace gfxsim::isa {

/// Enough for the longest instruction.
using CodeWords = std::array<u32, 6>;
/// LLVM's text for the instruction at the start of the words, if it has one.
using TextOf = llvm::function_ref<std::optional<std::string>(const CodeWords&)>;

/// The same instruction with LLVM's values in its unused fields, if these are all that LLVM objects to.
std::optional<CodeWords> reset_unused_fields(const Target& target, const CodeWords& words, TextOf text_of);

/// Whether the target has the words' encoding and opcode, whatever the other fields hold.
bool has_opcode(const Target& target, const CodeWords& words, TextOf text_of);

}  // namespace gfxsim::isa
