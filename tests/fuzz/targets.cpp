#include "tests/fuzz/targets.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cfenv>
#include <fstream>
#include <random>
#include <sstream>

#include "isa_models/decode/decoder.h"
#include "isa_models/errors.h"
#include "isa_models/host_vectors.h"
#include "sim/cli/cli.h"
#include "sim/launch/expression.h"
#include "sim/launch/solution.h"
#include "sim/support/errors.h"
#include "sim/support/text.h"
#include "sim/sweep/journal.h"
#include "tests/support/compiled_code.h"
#include "tests/support/npy.h"
#include "tests/support/support.h"

namespace gfxsim::fuzz {
namespace {

constexpr const char* kSmallProblem = " -m 32 -n 32 -k 32";

/// Holds the input as a file, beside a kernel and a launch file that it may name.
class Workplace {
 public:
  Workplace() : folder_(fs::temp_directory_path() / fmt::format("gfxsim-fuzz-{}", getpid())) {
    const fs::path samples = test::source_folder() / "tests/triton";
    fs::create_directories(folder_);
    for (const char* name : {"gfx942-f16-ragged.hsaco", "gfx942-f16-ragged.yaml"})
      write(name, read_file(samples / name));
  }
  Workplace(const Workplace&) = delete;
  Workplace& operator=(const Workplace&) = delete;
  ~Workplace() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  std::string operator/(const char* name) const { return (folder_ / name).string(); }
  std::string sample_launch() const { return *this / "gfx942-f16-ragged.yaml"; }
  std::string write(const char* name, std::string_view contents) const {
    std::ofstream(*this / name, std::ios::binary) << contents;
    return *this / name;
  }

 private:
  fs::path folder_;
};

const Workplace& workplace() {
  static const Workplace place;
  return place;
}

/// Runs gfxsim with the words of `command`, and then `paths`.
std::string run_gfxsim(const std::string& command, const std::vector<std::string>& paths) {
  std::vector<std::string> arguments;
  std::istringstream words(command);
  for (std::string word; words >> word;) arguments.push_back(word);
  arguments.insert(arguments.end(), paths.begin(), paths.end());
  std::ostringstream output;
  const int exit_code = cli::run_program(arguments, output, output);
  for (const char* start : {"vector::", "basic_string", "map::", "unordered_map::", "array::", "bad ",
                            "std::", "sto", "[json.", "filesystem error", "cannot create std::", "boost::"}) {
    if (exit_code == 2 && output.str().starts_with(fmt::format("error: {}", start)))
      throw UnclearRefusal(output.str());
  }
  return exit_code == 0 ? "pass" : output.str();
}

template <class Refusal, class Action>
std::string verdict_of(Action action) {
  try {
    action();
    return "pass";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

/// Says why the instruction cannot run, or "pass".
template <class Action>
std::string verdict_on_instruction(Action action) {
  try {
    return verdict_of<isa::Unsupported>(action);
  } catch (const isa::Fault& fault) {
    return fault.what();
  }
}

/// Values at the edges of each type, among addresses and offsets that reach the wave's memory.
void fill_registers(test::BareWave& bare, u32 seed) {
  constexpr auto kEdges =
      std::to_array<u32>({0, 1, 31, 32, 64, 0x7fff, 0x7c00fc00, 0x3f800000, 0x4f800000, 0x7f800000,
                          0x7fc00000, 0x7ff00000, 0x7fffffff, 0x80000000, 0xcf000001, ~0U});
  std::minstd_rand random(seed);
  const auto value = [&](u32 index) -> u32 {
    if (seed % 2 == 0 && index < 32)
      return index % 2 == 1 ? high_word(test::BareWave::kMemoryAddress) : random() % 1024 * 16;
    return random() % 4 == 0 ? random() << 1 : kEdges[random() % kEdges.size()];
  };
  for (u32 index = 0; index < isa::slot::kExec; ++index) bare.wave.sgpr[index] = value(index);
  for (u32 index = 0; index < 48; ++index) {
    for (u32& lane : bare.wave.reg(index)) lane = value(index);
  }
  if (bit(seed, 1)) bare.wave.set_pair(isa::slot::kExec, 0x0123456789abcdef & bare.wave.all_lanes());
  if (bit(seed, 2)) bare.wave.mode = random() & 0x8003ff;
}

/// With guesses from other registers than it then runs on.
void run_compiled(const isa::Target& target, u32 lanes, u32 seed, const std::vector<isa::Disassembly>& code) {
  test::BareWave bare(target.name, lanes);
  test::CompiledCode compiled(code);
  const auto run_all = [&](u32 choices, auto run_block) {
    fill_registers(bare, choices);
    verdict_on_instruction([&] {
      for (std::size_t next = 0; next < code.size();) next = run_block(next);
    });
    std::fesetround(FE_TONEAREST);
  };
  run_all(seed, [&](std::size_t next) { return compiled.sample(bare, next); });
  compiled.compile({lanes, bit(seed, 3) ? 8 : isa::kHostWords, bit(seed, 6)});
  jit::Visitor visitor;
  for (const u32 choices : {seed, seed + 8, seed ^ 1})
    run_all(choices, [&](std::size_t next) { return compiled.run(bare, next, visitor); });
}

/// Each instruction runs, whatever became of those before it. The verdict is the last one's.
std::string run_machine_code(const isa::Target& target, u32 lanes, u32 seed, std::string_view code) {
  static std::map<std::pair<const isa::Target*, u32>, isa::Disassembler> disassemblers;
  const isa::Disassembler& disassembler =
      disassemblers.try_emplace({&target, lanes}, target, lanes).first->second;
  test::BareWave bare(target.name, lanes);
  fill_registers(bare, seed);
  std::string verdict;
  std::vector<isa::Disassembly> passed;
  while (code.size() >= 4) {
    const auto instruction = disassembler.disassemble(std::as_bytes(std::span(code)));
    code.remove_prefix(instruction ? instruction->size : 4);
    verdict = !instruction ? "it is no instruction"
              : mentions(instruction->text, "barrier") || mentions(instruction->text, "ds_gws_")
                  ? "a bare wave has no barriers"
                  : verdict_on_instruction([&] { bare.run({&*instruction, 1}); });
    if (verdict == "pass") passed.push_back(*instruction);
  }
  if (bit(seed, 5) && jit::is_available()) run_compiled(target, lanes, seed, passed);
  return verdict;
}

/// A letter for the target, and a byte for the wave size, the mode and the registers. After a small letter
/// follows an instruction as LLVM prints it, which is parsed and lowered. After a capital follows machine
/// code, which also runs, and may be compiled.
std::string run_instruction(std::string_view input) {
  if (input.size() < 2) return "it is too short";
  const isa::Target& target = target_of_letter(input[0]);
  const auto choices = static_cast<u8>(input[1]);
  const bool has_both_sizes = target.has(isa::Feature::wave32) && target.has(isa::Feature::wave64);
  const u32 lanes = has_both_sizes && bit(choices, 4) ? 64 : target.default_lanes();
  if (holds_machine_code(input)) return run_machine_code(target, lanes, choices, input.substr(2, 64));
  const isa::KernelShape shape{&target, lanes, 512, 256, bit(choices, 1)};
  isa::BlockState block{{.mode = bit(choices, 2) ? 0x800f3f5U : 0x3f0U, .all_lanes = bit(choices, 3)}};
  return verdict_on_instruction([&] {
    isa::Instruction instruction;
    isa::decode({std::string(input.substr(2)), 8, choices * 0x01010101U}, shape, block, instruction);
  });
}

std::string run_expression(std::string_view input) {
  return verdict_of<std::invalid_argument>([&] {
    const Expression expression = Expression::parse(input);
    std::set<std::string> names;
    expression.collect_names(names);
    real_constant(expression);
    evaluate(expression, [](const Expression& name) { return name.text.front() - i64{'m'}; });
  });
}

std::string run_npy(std::string_view input) {
  const std::string file = workplace().write("input.npy", input);
  const ref::Coordinates shape = {mentions(input, "(2,") ? 2 : 1, 3, 4};
  return verdict_of<InputError>([&] {
    const ref::Values values = test::read_npy_values(file, shape, 2);
    std::array<f64, 4> row{};
    for (ref::Index line = 0; line < shape[0] * shape[1]; ++line) {
      for (const int part : {0, 1}) values({{line / 3, line % 3, 0}, ref::kColumn, 4}, part, row.data());
    }
  });
}

/// A launch file, a device file, or a Tensile solution file.
std::string run_launch(std::string_view input) {
  const std::string file = workplace().write("input.yaml", input);
  if (input.starts_with("- "))
    return verdict_of<InputError>([&] { read_solution(file, "Cijk", {{"MacroTile0", 64}}, {"DepthU"}); });
  if (mentions(input, "like:"))
    return run_gfxsim(fmt::format("time{} --device", kSmallProblem), {file, workplace().sample_launch()});
  return run_gfxsim(fmt::format("run{} --threads 1 --max-instructions 20000{}", kSmallProblem,
                                mentions(input, "tile:") ? " --workgroups first,last" : ""),
                    {file});
}

/// A sweep file of any form, a sweep's result, or its journal.
std::string run_sweep(std::string_view input) {
  const std::string file = workplace().write("input.yaml", input);
  if (input.starts_with(R"({"journal")")) return verdict_of<InputError>([&] { sweep::Journal{file}; });
  if (!mentions(input, R"("cases")"))
    return run_gfxsim("sweep --dry-run --threads 1 --shard 1/997 --target gfx942", {file});
  return run_gfxsim("sweep --merge", {file, "--baseline", file, "--html", workplace() / "out.html", "--junit",
                                      workplace() / "out.xml", "--winners", workplace() / "out.txt"});
}

/// A record of `compare`, or a table of times.
std::string run_record(std::string_view input) {
  if (!input.starts_with('{'))
    return run_gfxsim("compare --threads 1 --recorded", {workplace().write("input.csv", input)});
  return run_gfxsim("compare --threads 1",
                    {workplace().sample_launch(), "--recorded", workplace().write("input.json", input)});
}

std::string run_code_object(std::string_view input) {
  const std::size_t end = input.find('\0', 1);
  if (end == std::string_view::npos) return "it has no code object";
  const std::string launch = workplace().write("input.yaml", input.substr(1, end - 1));
  const std::string object = workplace().write("k.hsaco", input.substr(end + 1));
  const std::string command(
      kCodeObjectCommands[static_cast<u8>(input[0] - '0') % std::size(kCodeObjectCommands)]);
  if (command == "inspect") return run_gfxsim(command, {object});
  return run_gfxsim(command + kSmallProblem + " --threads 1 --max-instructions 50000", {launch});
}

constexpr auto kTargets = std::to_array<Target>({{"instruction", run_instruction},
                                                 {"expression", run_expression},
                                                 {"npy", run_npy},
                                                 {"launch", run_launch},
                                                 {"sweep", run_sweep},
                                                 {"record", run_record},
                                                 {"code_object", run_code_object}});

}  // namespace

const isa::Target& target_of_letter(char letter) {
  return isa::all_targets()[(letter - 1U) % 32 % isa::all_targets().size()];
}

std::span<const Target> all_targets() { return kTargets; }

}  // namespace gfxsim::fuzz
