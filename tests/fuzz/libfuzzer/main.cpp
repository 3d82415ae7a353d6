// libFuzzer's entry points. scripts/fuzz runs this program, with a target's name in GFXSIM_FUZZ_TARGET.
#include <fmt/format.h>

// The targets use the tests' support library, which needs doctest, though not its main().
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "sim/support/files.h"
#include "tests/fuzz/libfuzzer/inputs.h"
#include "tests/fuzz/targets.h"

namespace {

using namespace gfxsim;

const fuzz::Target* target = nullptr;
std::vector<std::string> seeds;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(u8* data, std::size_t size, std::size_t most);

/// Recovering from a crash in LLVM's disassembler or its reader of DWARF leaves their buffers behind.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:llvm::SmallVectorBase\nleak:llvm::DWARF";
}

/// Makes the seeds in GFXSIM_FUZZ_SEEDS, unless that folder exists.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("GFXSIM_FUZZ_TARGET");
  for (const fuzz::Target& each : fuzz::all_targets()) {
    if (name != nullptr && each.name == name) target = &each;
  }
  if (target == nullptr) {
    for (const fuzz::Target& each : fuzz::all_targets()) fmt::print("{}\n", each.name);
    std::exit(name == nullptr ? 0 : 2);
  }
  const char* folder = std::getenv("GFXSIM_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  if (!fs::exists(folder)) {
    int number = 0;
    for (const std::string& seed : fuzz::make_seeds(name))
      write_file(fs::path(folder) / std::to_string(number++), seed);
  }
  for (const auto& entry : fs::directory_iterator(folder)) seeds.push_back(read_file(entry));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const bool shows_verdicts = std::getenv("GFXSIM_FUZZ_VERDICTS") != nullptr;
  const std::string verdict = target->run({data, size});
  if (shows_verdicts) fmt::print(stderr, "verdict: {}\n", verdict);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(u8* data, std::size_t size, std::size_t most, unsigned seed) {
  fuzz::Random random(seed);
  std::string input(data, data + size);
  if (target->name == "code_object") {
    fuzz::mutate_code_object(input, random);
  } else if (random() % 4 == 0 || seeds.empty()) {
    return LLVMFuzzerMutate(data, size, most);
  } else if (target->name == "instruction" && fuzz::holds_machine_code(input)) {
    fuzz::mutate_machine_code(input, random);
  } else {
    fuzz::mutate_text(input, seeds, random);
  }
  return input.copy(reinterpret_cast<char*>(data), most);
}
// NOLINTEND(readability-identifier-naming)
