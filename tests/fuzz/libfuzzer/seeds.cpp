#include <fmt/format.h>

#include <regex>
#include <set>

#include "sim/launch/npy.h"
#include "sim/launch/selection.h"
#include "tests/fuzz/libfuzzer/inputs.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

namespace gfxsim::fuzz {
namespace {

using Seeds = std::vector<std::string>;

std::set<fs::path> files_in(const std::string& folder, const char* extension = nullptr) {
  std::set<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(test::source_folder() / folder, absent)) {
    if (extension == nullptr || entry.path().extension() == extension) files.insert(entry);
  }
  return files;
}

std::string with_code(const fs::path& launch, const std::string& code) {
  return std::regex_replace(read_file(launch), std::regex("code: [^\n]*"), "code: " + code);
}

/// Text and bytes for each mnemonic that random bytes give, on the first target that has it.
void add_instructions(Seeds& seeds) {
  Random random(1);
  std::set<std::string> mnemonics;
  char letter = 'a';
  for (const isa::Target& target : isa::all_targets()) {
    for (int attempt = 0; attempt < 20'000; ++attempt) {
      const auto [bytes, text] = random_instruction(target, random);
      if (!mnemonics.insert(text.substr(0, text.find(' '))).second) continue;
      seeds.push_back(fmt::format("{}h{}", letter, text));
      seeds.push_back(fmt::format("{:c}h{}", std::toupper(letter), bytes));
    }
    ++letter;
  }
}

void add_arrays(Seeds& seeds) {
  const fs::path file = fs::temp_directory_path() / "gfxsim-seed.npy";
  for (const char* type : {"f64", "f32", "f16", "c64", "c32", "i64", "i32", "i8", "u16"}) {
    for (const ref::Index batch : {1, 2}) {
      write_npy(file, ref::constant_values(1), {batch, 3, 4}, 1 + batch, ref::element(type));
      seeds.push_back(read_file(file));
    }
  }
  fs::remove(file);
}

/// Says whether the launch applies to the target.
bool add_code_object(Seeds& seeds, const fs::path& launch, const std::optional<TargetId>& target) {
  try {
    const Selection selection = select({.launch = launch, .target = target, .m = 32, .n = 32, .k = 32});
    for (const char command : {'0', '1'}) {
      seeds.push_back(command + with_code(launch, "k.hsaco") + '\0' +
                      selection.launches.front().kernel.object->bytes());
    }
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void add_code_objects(Seeds& seeds) {
  const auto targets = isa::all_targets();
  for (const fs::path& launch : files_in("tests/triton", ".yaml")) add_code_object(seeds, launch, {});
  for (const fs::path& launch : files_in("tests/fuzz/kernels", ".yaml")) {
    for (const isa::Target& target : targets) add_code_object(seeds, launch, TargetId{target.name});
  }
  // The others take the targets in turn.
  std::size_t turn = 0;
  for (const char* folder : {"kernels", "kernels/faults"}) {
    for (const fs::path& launch : files_in(folder, ".yaml")) {
      if (fs::exists(launch.parent_path() / (launch.stem().string() + "_mended.yaml"))) continue;
      for (std::size_t tries = 0; tries < targets.size(); ++tries) {
        if (add_code_object(seeds, launch, TargetId{targets[turn++ % targets.size()].name})) break;
      }
    }
  }
}

void add_launch_files(Seeds& seeds) {
  for (const char* folder : {"kernels", "kernels/conventions", "tests/triton"}) {
    for (const fs::path& launch : files_in(folder, ".yaml"))
      seeds.push_back(with_code(launch, "gfx942-f16-ragged.hsaco"));
  }
}

}  // namespace

std::vector<std::string> make_seeds(std::string_view target) {
  Seeds seeds;
  for (const char* folder : {"seeds", "cases"}) {
    for (const fs::path& file : files_in(fmt::format("tests/fuzz/{}/{}", folder, target)))
      seeds.push_back(read_file(file));
  }
  if (target == "instruction") add_instructions(seeds);
  if (target == "npy") add_arrays(seeds);
  if (target == "launch") add_launch_files(seeds);
  if (target == "code_object") add_code_objects(seeds);
  return seeds;
}

}  // namespace gfxsim::fuzz
