// Random programs must give the same bits on the host and on every simulated target.
#include <fmt/format.h>
#include <llvm/Support/DynamicLibrary.h>

#include <cstdlib>
#include <cstring>

#include "sim/runtime/launch.h"
#include "sim/support/errors.h"
#include "tests/oracle/generator.h"
#include "tests/support/run_clang.h"
#include "tests/support/support.h"
#include "tests/support/targets.h"

namespace gfxsim::oracle {
namespace {

using Results = std::vector<u64>;

constexpr u32 kQuickPrograms = 12;
constexpr u32 kProgramsPerFile = 100;

/// A program that LLVM 22.1 compiles wrongly, as its disassembly shows.
struct Miscompile {
  u32 seed;
  std::string_view target;
  u32 optimization;
};

constexpr auto kMiscompiles = std::to_array<Miscompile>({
    {1379, "gfx1100", 3},  // copysign of a uniform f16 takes its magnitude from the sign's register
    {2258, "gfx950", 3},   // the high word of a 64-bit OR loses a constant of all ones
});

bool is_miscompiled(u32 seed, const isa::Target& target, const BuildOptions& options) {
  return std::ranges::any_of(kMiscompiles, [&](const Miscompile& known) {
    return known.seed == seed && known.target == target.name && known.optimization == options.optimization;
  });
}

u32 setting(const char* name, u32 otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<u32>(std::stoul(text));
}

std::vector<Results> run_on_host(const std::string& source, u32 first, u32 count) {
  const std::string library = source + ".so";
  test::run_clang({"-x", "c++", "-std=c++20", "-w", "-shared", "-fPIC", source, "-lm", "-o", library});
  auto loaded = llvm::sys::DynamicLibrary::getLibrary(library.c_str());
  REQUIRE(loaded.isValid());
  std::vector<Results> all;
  for (u32 seed = first; seed < first + count; ++seed) {
    const auto entry =
        reinterpret_cast<void (*)(const u64*, u64*)>(loaded.getAddressOfSymbol(entry_name(seed).c_str()));
    entry(generate_inputs(seed).data(), all.emplace_back(kLanes * kResults).data());
  }
  llvm::sys::DynamicLibrary::closeLibrary(loaded);
  return all;
}

/// One code object on a device of its own.
class Device {
 public:
  explicit Device(std::vector<LoadedKernel> kernels)
      : kernels_(std::move(kernels)),
        module_(std::make_shared<runtime::Module>(memory_, kernels_.front().object)) {}

  Results run(u32 seed, ExecutionStats& stats) {
    std::memcpy(inputs_.bytes().data(), generate_inputs(seed).data(), inputs_.bytes().size());
    std::ranges::fill(results_.bytes(), std::byte{0});
    const std::array addresses = {inputs_.address(), results_.address(), cells_.address()};
    const auto arguments = std::as_bytes(std::span(addresses));
    Program program(*std::ranges::find(kernels_, entry_name(seed),
                                       [](const LoadedKernel& each) { return each.kernel->name; }),
                    module_->image().address());
    const Dispatch dispatch(program, memory_,
                            {.block = {kLanes, 1, 1}, .arguments = {arguments.begin(), arguments.end()}});
    stats.wave_instructions += execute(dispatch, {.max_instructions = 10'000'000}).wave_instructions;
    ++stats.workgroups;
    Results results(std::size_t{kLanes} * kResults);
    std::memcpy(results.data(), results_.bytes().data(), results_.bytes().size());
    return results;
  }

 private:
  DeviceMemory memory_;
  std::vector<LoadedKernel> kernels_;
  std::shared_ptr<runtime::Module> module_;
  Allocation& inputs_ = memory_.allocate("inputs", generate_inputs(0).size() * sizeof(u64));
  Allocation& results_ = memory_.allocate("results", u64{kLanes} * kResults * sizeof(u64));
  Allocation& cells_ = memory_.allocate("cells", u64{kLanes} * 16);
};

/// Empty if the device agrees.
std::string disagreement(Device& device, u32 seed, const Results& expected, ExecutionStats& stats) {
  try {
    const Results results = device.run(seed, stats);
    const auto [got, wanted] = std::ranges::mismatch(results, expected);
    if (got == results.end()) return "";
    const auto index = got - results.begin();
    return fmt::format("x{} of work-item {} is {:#x}, and {:#x} on the host", index % kResults,
                       index / kResults, *got, *wanted);
  } catch (const KernelStop& stop) {
    return fmt::format("{} at {}", stop.what(), stop.position ? stop.position->instruction : "");
  }
}

void compare(const std::string& source, const isa::Target& target, const BuildOptions& options, u32 first,
             const std::vector<Results>& expected, ExecutionStats& stats) {
  const std::string build = fmt::format("{}, wave{}, -O{}", target.name, options.lanes, options.optimization);
  std::optional<Device> device;
  try {
    device.emplace(load_kernels(source, TargetId{target.name}, options));
  } catch (const InputError& error) {
    FAIL_CHECK(fmt::format("{}: {}", build, error.what()));
    return;
  }
  for (u32 index = 0; index < expected.size(); ++index) {
    if (is_miscompiled(first + index, target, options)) continue;
    const std::string fault = disagreement(*device, first + index, expected[index], stats);
    CHECK_MESSAGE(fault.empty(), fmt::format("seed {}, {}: {}", first + index, build, fault));
  }
}

}  // namespace

TEST_CASE("random programs agree with the host on every target, at -O0 and -O3") {
  const u32 begin = setting("GFXSIM_ORACLE_SEED", 0);
  const u32 end = begin + setting("GFXSIM_ORACLE_PROGRAMS", kQuickPrograms);
  const char* only = std::getenv("GFXSIM_ORACLE_TARGET");
  const test::Folder folder;
  ExecutionStats stats;
  for (u32 first = begin; first < end; first += kProgramsPerFile) {
    const u32 count = std::min(kProgramsPerFile, end - first);
    const std::string text = generate_source(first, count);
    const std::string name = fmt::format("programs_{}.hip", first);
    if (const char* kept = std::getenv("GFXSIM_ORACLE_KEEP")) write_file(fs::path(kept) / name, text);
    const std::string source = folder.write(name, text);
    const std::vector<Results> expected = run_on_host(source, first, count);
    for (const isa::Target& target : isa::all_targets()) {
      if (only != nullptr ? target.name != only : !test::is_tested(target)) continue;
      for (const u32 lanes : {32, 64}) {
        if (!target.has(lanes == 32 ? isa::Feature::wave32 : isa::Feature::wave64)) continue;
        for (const u32 level : {0, 3})
          compare(source, target, {.lanes = lanes, .optimization = level}, first, expected, stats);
      }
    }
    MESSAGE(fmt::format("{} programs, {} runs, {} wave instructions", first + count - begin, stats.workgroups,
                        stats.wave_instructions));
  }
  CHECK(stats.workgroups > 0);
}

}  // namespace gfxsim::oracle
