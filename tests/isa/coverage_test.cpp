// Every mnemonic that LLVM accepts for a target is modelled, or is in left_out.txt with a reason.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "isa_models/decode/decoder.h"
#include "sim/code/compiler.h"
#include "sim/support/errors.h"
#include "tests/support/support.h"
#include "tests/support/targets.h"

namespace gfxsim::test {
namespace {

using Names = std::vector<std::string>;

/// The mnemonics of all AMD GPUs, as LLVM's printer spells them.
Names all_mnemonics() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  REQUIRE(target != nullptr);
  const std::unique_ptr<llvm::MCRegisterInfo> registers(target->createMCRegInfo(triple));
  const std::unique_ptr<llvm::MCAsmInfo> assembly(target->createMCAsmInfo(*registers, triple, {}));
  const std::unique_ptr<llvm::MCInstrInfo> instructions(target->createMCInstrInfo());
  const std::unique_ptr<llvm::MCInstPrinter> printer(
      target->createMCInstPrinter(triple, 0, *assembly, *instructions, *registers));
  const llvm::Regex mnemonic("^[a-z][a-z0-9_]+");
  std::set<std::string> names;
  for (u32 opcode = 0; opcode < instructions->getNumOpcodes(); ++opcode) {
    llvm::MCInst instruction;
    instruction.setOpcode(opcode);
    const char* text = printer->getMnemonic(instruction).first;
    llvm::SmallVector<llvm::StringRef> found;
    if (text == nullptr || !mnemonic.match(text, &found)) continue;
    names.insert(isa::parse_instruction(found.front()).front().mnemonic);
  }
  return {names.begin(), names.end()};
}

/// Given a bare mnemonic, the assembler says either that the target lacks it or that operands are missing.
Names accepted_by(const isa::Target& target, const Names& mnemonics) {
  const Folder folder;
  std::string messages;
  try {
    compile(folder.write("all.s", fmt::format("{}\n", fmt::join(mnemonics, "\n"))), TargetId{target.name},
            {});
  } catch (const InputError& error) {
    messages = error.what();
  }
  std::set<std::size_t> lacking;
  for (const llvm::StringRef line : llvm::split(messages, '\n')) {
    if (line.contains("not supported on this GPU") || line.contains("invalid instruction")) {
      lacking.insert(std::stoul(line.split("all.s:").second.str()) - 1);
    }
  }
  Names accepted;
  for (std::size_t index = 0; index < mnemonics.size(); ++index) {
    if (!lacking.contains(index)) accepted.push_back(mnemonics[index]);
  }
  return accepted;
}

const std::map<std::string, Names>& mnemonics_by_target() {
  static const auto by_target = [] {
    const Names all = all_mnemonics();
    std::map<std::string, Names> found;
    for (const isa::Target& target : tested_targets()) found[target.name] = accepted_by(target, all);
    return found;
  }();
  return by_target;
}

struct Omission {
  std::string text;
  llvm::Regex pattern;
  bool used = false;
};

std::vector<Omission> read_omissions() {
  std::vector<Omission> omissions;
  const std::string text = read_file(source_folder() / "tests/isa/left_out.txt");
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (line.empty() || line.starts_with("#")) continue;
    const auto [pattern, reason] = line.split(' ');
    CHECK_MESSAGE(!reason.trim().empty(), pattern.str() << " has no reason");
    omissions.push_back({pattern.str(), llvm::Regex("^(" + pattern.str() + ")$")});
  }
  return omissions;
}

}  // namespace

TEST_CASE("the mnemonics that are not modelled are exactly those listed as left out") {
  std::vector<Omission> omissions = read_omissions();
  for (const auto& [target, mnemonics] : mnemonics_by_target()) {
    Names unlisted;
    Names wrongly_listed;
    for (const std::string& mnemonic : mnemonics) {
      const auto listed =
          std::ranges::find_if(omissions, [&](const Omission& each) { return each.pattern.match(mnemonic); });
      if (listed != omissions.end()) listed->used = true;
      if (isa::is_modelled(mnemonic) == (listed != omissions.end()))
        (listed == omissions.end() ? unlisted : wrongly_listed).push_back(mnemonic);
    }
    CHECK(mnemonics.size() > 1000);
    CHECK_MESSAGE(unlisted.empty(), fmt::format("{} lacks a model of {}", target, fmt::join(unlisted, " ")));
    CHECK_MESSAGE(wrongly_listed.empty(),
                  fmt::format("{} has a model of {}", target, fmt::join(wrongly_listed, " ")));
    MESSAGE(fmt::format("{}: {} of {} mnemonics", target, std::ranges::count_if(mnemonics, isa::is_modelled),
                        mnemonics.size()));
  }
  for (const Omission& omission : omissions) CHECK_MESSAGE(omission.used, omission.text << " is stale");
}

TEST_CASE("every matrix and dot mnemonic is modelled") {
  const llvm::Regex matrix("^v_(mfma|smfmac|wmma|swmmac|dot|dual_dot)");
  for (const auto& [target, mnemonics] : mnemonics_by_target()) {
    u32 count = 0;
    for (const std::string& mnemonic : mnemonics) {
      // A scale load is the first half of a scaled instruction's encoding.
      if (!matrix.match(mnemonic) || mnemonic.find("_ld_scale") != std::string::npos) continue;
      ++count;
      CHECK_MESSAGE(isa::is_modelled(mnemonic), fmt::format("{} on {}", mnemonic, target));
    }
    CHECK((count >= 7) == isa::find_target(target)->has(isa::Feature::dot));
    MESSAGE(fmt::format("{}: {} matrix and dot mnemonics", target, count));
  }
}

}  // namespace gfxsim::test
