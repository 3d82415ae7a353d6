// Input past a limit of docs/limits.md or sim/support/README.md is refused, with the limit named.
#include <fmt/format.h>
#include <llvm/Support/Program.h>
#include <sys/stat.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "sim/code/compiler.h"
#include "sim/code/elf.h"
#include "sim/support/node.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

using Words = std::vector<std::string>;

constexpr u64 kMiB = 1 << 20;

std::string sample(const char* extension) {
  return (source_folder() / "tests/triton/gfx942-f16-ragged").string() + extension;
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string whole;
  while (times-- != 0) whole += text;
  return whole;
}

/// A command that reads a file, which goes at the end of its words.
struct Reader {
  Words words;
  const char* file;
  u64 most_bytes;  // 0 if it depends on the host

  Outcome read(const std::string& path) const {
    Words all = words;
    all.push_back(all.back().ends_with('=') ? all.back() + path : path);
    std::erase(all, "a=");
    return gfxsim(all);
  }
};

/// The launch of a Tensile kernel, which takes `--solution`.
Words with_solution() {
  static const Folder folder;
  static const std::string code = folder.write(
      "gemm.co", compile(source_folder() / "tests/tensile/split_gemm.s", TargetId::parse("gfx90a"),
                         {.macros = {{"SPLITS", "1"}, {"PARTS", "0"}}}));
  return {"run", code, "--solution"};
}

std::vector<Reader> yaml_readers() {
  return {{{"run"}, "launch.yaml", kMiB},
          {{"sweep"}, "sweep.yaml", 16 * kMiB},
          {{"time", sample(".yaml"), "--device"}, "device.yaml", kMiB},
          {with_solution(), "logic.yaml", 256 * kMiB}};
}

std::vector<Reader> json_readers() {
  return {{{"sweep", "--merge"}, "result.json", 1024 * kMiB},
          {{"sweep", sample(".yaml"), "--baseline"}, "baseline.json", 1024 * kMiB},
          {{"compare", "--recorded"}, "record.json", 4096 * kMiB}};
}

std::vector<Reader> all_readers() {
  std::vector<Reader> all = {{{"sweep", sample(".yaml"), "--journal"}, "sweep.journal", 1024 * kMiB},
                             {{"compare", "--recorded"}, "times.csv", 64 * kMiB},
                             {{"run", sample(".yaml"), "--load", "a="}, "a.npy", 0},
                             {{"inspect"}, "kernel.hsaco", 4096 * kMiB},
                             {{"inspect", "--target", "gfx942"}, "kernel.hip", 1024 * kMiB},
                             {{"inspect"}, "kernel.s", 1024 * kMiB}};
  for (const auto& more : {yaml_readers(), json_readers()}) all.insert(all.end(), more.begin(), more.end());
  return all;
}

TEST_CASE("a file past its size limit is refused unread") {
  for (const Reader& reader : all_readers()) {
    const Folder folder;
    const std::string path = folder.write(reader.file, "");
    fs::resize_file(path, reader.most_bytes == 0 ? u64{1} << 42 : reader.most_bytes + 1);
    expect(
        reader.read(path), 2,
        {reader.file, "the limit is " + (reader.most_bytes == 0 ? "" : std::to_string(reader.most_bytes))});
  }
}

TEST_CASE("a device, a FIFO or a folder in place of a file is refused") {
  for (const Reader& reader : all_readers()) {
    const Folder folder;
    const std::string path = folder / reader.file;
    fs::create_symlink("/dev/zero", path);
    expect(reader.read(path), 2, {reader.file, "not a regular file"});
    fs::remove(path);
    REQUIRE(mkfifo(path.c_str(), 0600) == 0);
    expect(reader.read(path), 2, {reader.file, "not a regular file"});
    fs::remove(path);
    fs::create_directory(path);
    expect(reader.read(path), 2, {reader.file, "folder"});
  }
}

TEST_CASE("YAML that nests, repeats or refers to itself without bound is refused") {
  std::string laughs = "a0: &a0 lol\n";
  std::string chain = "a0: &a0 []\n";
  std::string keys;
  for (int level = 1; level < 100; ++level) {
    if (level < 12)
      laughs += fmt::format("a{0}: &a{0} [{1}]\n", level, repeated(fmt::format("*a{},", level - 1), 9));
    chain += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);
  }
  for (int key = 0; key <= 10'000; ++key) keys += fmt::format("k{}: 1\n", key);
  const std::vector<std::pair<std::string, std::string>> files = {
      {laughs, "its aliases stand for more than the limit of"},
      {chain, "limit of 64 levels"},
      {"a: " + repeated("[", 65) + repeated("]", 65), "limit of 64 levels"},
      {repeated("[", 900'000), "limit of 64 levels"},
      {repeated("{a: ", 200'000), "limit of 64 levels"},
      {repeated("- ", 400'000), "limit of 64 levels"},
      {"a: &a [1, *a]", "an alias stands inside the value that it names"},
      {"&a {<<: *a}", "an alias stands inside the value that it names"},
      {keys, "limit of 10000 keys"}};
  const Folder folder;
  for (const Reader& reader : yaml_readers()) {
    for (const auto& [text, why] : files)
      expect(reader.read(folder.write(reader.file, text)), 2, {reader.file, why});
  }
  expect(gfxsim({"sweep", folder.write("long.yaml", "a: " + std::string(3 * kMiB, 'x'))}), 2,
         {"long.yaml:1", "limit of 2 MiB"});
}

TEST_CASE("aliases and merge keys within the limits mean what they stand for") {
  const Folder folder;
  const Node root = Node::load(folder.write(
      "a.yaml", "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 5, <<: [*a, *b]}\nd: [*b, *b]\ne: " +
                    repeated("[", 63) + repeated("]", 63)));
  std::string merged;
  for (const auto& [key, value] : root.at("c").entries()) merged += key + value.text();
  CHECK(merged == "x5y2z4");
  CHECK(root.at("d").items().at(1).at("z").text() == "4");
}

TEST_CASE("a library logic file may be far larger than a launch file") {
  const Folder folder;
  const std::string logic = "- - {MacroTile0: 2, KernelNameMin: other}\n- " +
                            repeated("- [[1024, 1024, 1, 1024], [0, 1234.5]]\n  ", 40'000);
  expect(Reader{with_solution()}.read(folder.write("logic.yaml", logic)), 2, {"no solution that fits"});
}

TEST_CASE("JSON that is too deep or too wide is refused, and a journal's line is passed over") {
  const std::string deep = R"({"a": )" + repeated("[", 500'000) + repeated("]", 500'000) + R"(, "b": 1})";
  std::string wide = R"({"[\"": 0)";
  for (int key = 0; key < 5000; ++key) wide += fmt::format(R"(, "{}": 0)", key);
  const Folder folder;
  for (const Reader& reader : json_readers()) {
    expect(reader.read(folder.write(reader.file, deep)), 2, {reader.file, "limit of 64 levels"});
    expect(reader.read(folder.write(reader.file, wide + "}")), 2, {reader.file, "limit of 4096 keys"});
  }
  const std::string journal =
      folder.write("journal", "{\"journal\":\"gfxsim sweep\",\"schema\":1}\n" + deep + "\n");
  expect(gfxsim({"sweep", sample(".yaml"), "--journal", journal}, "--target gfx942 -m 8 -n 8 -k 8 --no-time"),
         0);
}

TEST_CASE("a sweep whose product explodes is refused before its cases are made") {
  std::string many = "[1";
  for (int value = 2; value <= 64; ++value) many += fmt::format(", {}", value);
  many += "]";
  const std::string tensile =
      "BenchmarkProblems:\n- - {{OperationType: GEMM, DataType: s, Batched: True}}\n  - ForkParameters: "
      "[{}]\n"
      "    BenchmarkFinalParameters: [ProblemSizes: [{}]]\n";
  const Folder folder;
  for (const std::string& file :
       {std::string("m: &all {from: 1, to: 1000000000000}\nn: *all\nk: *all\n"),
        fmt::format("params: {{BM: &many {}, BN: *many, BK: *many}}", many),
        fmt::format("seed: {}\nproblems: [{}]", many, repeated("[1, 1, 1], ", 20'000)),
        fmt::format("kernels: [{}]\nparams: [{}]", repeated("valu, ", 2000), repeated("{BM: 64}, ", 20'000)),
        fmt::format(fmt::runtime(tensile), "DepthU: [8]",
                    "Range: [[1, 1, 1000000000], [1, 1, 1000000000], [1], [1, 1, 1000000000]]"),
        fmt::format(fmt::runtime(tensile), "DepthU: &many " + many + ", GlobalSplitU: *many, LdsPadA: *many",
                    "Exact: [8, 8, 1, 8]"),
        repeated("- {M: 4096, N: 4096, K: 4096, rowMajorA: N, rowMajorB: N}\n", 20'000)}) {
    INFO(file.substr(0, 100));
    expect(gfxsim({"sweep", folder.write("sweep.yaml", file)}, "--dry-run --target gfx942"), 2,
           {"sweep.yaml", "limit is 100000"});
  }
}

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

TEST_CASE("a small code object or bundle cannot cost much") {
  const Folder folder;
  const auto inspect = [&](const std::string& bytes) {
    return gfxsim({"inspect", folder.write("k.co", bytes)});
  };
  const auto compressed = [](u64 size) {
    return "CCOB" + bytes_of(0x10003U) + bytes_of(u64{32}) + bytes_of(size) + bytes_of(u64{0});
  };
  expect(inspect(compressed(u64{1} << 40)), 2, {"k.co", "limit of 4 GiB"});
  expect(inspect(compressed(u64{1} << 30)), 2, {"k.co", "limit of 256 MiB and 1000 times its size"});
  expect(inspect("__CLANG_OFFLOAD_BUNDLE__" + bytes_of(u64{9}) +
                 repeated(bytes_of(u64{0}) + bytes_of(u64{200}) + bytes_of(u64{0}), 9)),
         2, {"k.co", "overlap"});

  const std::string object = read_file(sample(".hsaco"));
  const ElfFile elf = checked(ElfFile::create(object));
  ElfFile::Elf_Ehdr header = elf.getHeader();
  ElfFile::Elf_Phdr segment = checked(elf.program_headers())[1];
  segment.p_memsz = u64{1} << 40;
  expect(inspect(std::string(object).replace(header.e_phoff, sizeof segment, bytes_of(segment))), 2,
         {"limit of 2 GiB"});
  header.e_shnum += 5000;
  const auto largest =
      std::ranges::max(checked(elf.sections()), {}, [](const auto& each) { return u64{each.sh_size}; });
  expect(inspect(bytes_of(header) + object.substr(sizeof header) + repeated(bytes_of(largest), 5000)), 2,
         {"limit of 16 times its size"});
}

TEST_CASE("a launch past the limits on the grid, memory or instructions is stopped") {
  const auto run = [](const std::string& launch, const std::string& options = "") {
    return run_files("k.s", assembly_kernel(""), "code: k.s\nblock: [64]\n" + launch,
                     "--target gfx942 " + options);
  };
  expect(run("grid: [65536, 65536, 2]"), 2, {"the limit is 4294967296"});
  expect(run("grid: [4294967295, 4294967295, 4294967295]"), 2, {"the limit is 4294967296"});
  expect(run("grid: [65536, 65536]", "--max-instructions 1000"), 1, {"limit of 1000 instructions"});
  expect(run("grid: [1]\nbuffers: {x: {type: u8, shape: [1 << 43]}}"), 2, {"limit of", "GFXSIM_MEMORY_MIB"});
  expect(run("grid: [1]\nbuffers: {x: {type: u8, shape: [1 << 50]}}"), 2, {"47-bit address space"});
}

/// Runs the built program through prlimit or env, whose options are `setting`.
Outcome gfxsim_under(const char* starter, const Words& setting, const Words& arguments) {
  const Folder folder;
  const std::string program = *llvm::sys::findProgramByName(starter);
  std::vector<llvm::StringRef> words = {program};
  words.insert(words.end(), setting.begin(), setting.end());
  words.emplace_back(GFXSIM_PROGRAM);
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.emplace_back("--json");
  const std::string log = folder / "output";
  const int exit_code = llvm::sys::ExecuteAndWait(program, words, std::nullopt, {{"", log, log}});
  const std::string output = read_file(log);
  const auto json = nlohmann::json::parse(output, nullptr, false);
  return {exit_code, output, json.is_object() ? json.value("message", "") : output};
}

TEST_CASE("under ulimit a job runs, or says what it lacks") {
  SKIP_UNLESS(llvm::sys::findProgramByName("prlimit"), "prlimit");
  const Folder folder;
  const std::string launch = sample(".yaml");
  for (const u64 mebibytes : {1024, 2048, 4096}) {
    const Words limit = {fmt::format("--as={}", mebibytes * kMiB)};
    const std::string named = fmt::format("limit of {} MiB that ulimit sets", mebibytes);
    for (const char* command : {"run", "check", "time", "sweep"})
      expect(gfxsim_under("prlimit", limit, {command, launch, "--target=gfx942", "-k8", "--threads=1024"}),
             0);
    expect(gfxsim_under("prlimit", limit, {"run", launch, "-m65536", "-n65536"}), 2, {named});
    fs::resize_file(folder.write("large.co", "\177ELF"), mebibytes * kMiB);
    expect(gfxsim_under("prlimit", limit, {"inspect", folder / "large.co"}), 2, {"large.co", named});
  }
}

TEST_CASE("a job runs even if no thread can start") {
  SKIP_UNLESS(llvm::sys::findProgramByName("prlimit"), "prlimit");
  // The limit on processes does not bind root, so a thread's stack is also made too large to be had.
  const Words limits = {"--nproc=1", fmt::format("--as={}", 1024 * kMiB),
                        fmt::format("--stack={}", 2048 * kMiB)};
  for (const char* command : {"run", "sweep"})
    expect(
        gfxsim_under("prlimit", limits, {command, sample(".yaml"), "--target=gfx942", "-k8", "--threads=8"}),
        0);
}

TEST_CASE("GFXSIM_MEMORY_MIB sets the limit on memory") {
  const Words arguments = {"run", sample(".yaml"), "-m1024", "-n1024", "-k1"};
  expect(gfxsim_under("env", {"GFXSIM_MEMORY_MIB=1"}, arguments), 2,
         {"limit of 1 MiB (set by GFXSIM_MEMORY_MIB)"});
  expect(gfxsim_under("env", {"GFXSIM_MEMORY_MIB=8"}, arguments), 0);
  expect(gfxsim_under("env", {"GFXSIM_MEMORY_MIB=much"}, arguments), 2, {"GFXSIM_MEMORY_MIB is 'much'"});
}

}  // namespace
}  // namespace gfxsim::test
