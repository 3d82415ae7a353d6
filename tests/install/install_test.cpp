// Installs, packages, and projects that use gfxsim.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/install/steps.h"

namespace gfxsim::test {
namespace {

void build_and_test_example(const fs::path& folder) {
  output_of({GFXSIM_CMAKE, "--build", folder});
  const std::string said = ctest(folder, "--verbose");
  for (const char* words : {"0 of 20000 elements are wrong", "y[999] = 7", "saxpy.hip:3",
                            "0 tests failed out of 3", "bundled.gfx1100 (Skipped)"})
    CHECK_MESSAGE(has(said, words), said);
}

/// `wrapper` is what starts the program.
void use_install(const fs::path& root, const Words& wrapper = {}) {
  const auto call = [&](const std::string& words) {
    return output_of(wrapper + Words{root / "bin/gfxsim"} + split(words));
  };
  const Outcome version{.output = call("--version --json")};
  CHECK(version.at("/data") == '"' + (root / "share/gfxsim").string() + '"');
  CHECK(has(call("kernels --json"), root / "share/gfxsim/kernels/mfma.yaml"));
  for (const char* target : {"gfx906", "gfx942", "gfx1100"})
    call(std::string("run -m 48 -n 40 -k 64 --target ") + target);
  call("check --numerics exact -m 48 -n 40 -k 64 --target gfx942");
  call("time --device mi300x -m 48 -n 40 -k 64");
  call("compare --runtime stand-in --warmup 0 --repeats 1 -m 48 -n 40 -k 64 --target gfx942");
}

/// What the loader says of a HIP program under `exec`.
std::string loaded_by_exec(const fs::path& root, const Words& wrapper = {}) {
  const Outcome outcome =
      start(Words{root / "bin/gfxsim", "exec", "--target", "gfx942", "--", "env", "LD_DEBUG=libs"} + wrapper +
            Words{hip_program()});
  CHECK(has(outcome.output, "right"));
  return outcome.message;
}

TEST_CASE("a moved install uses its own files") {
  SKIP_UNLESS(GFXSIM_INSTALL, "-DGFXSIM_INSTALL=ON");
  use_install(prefix());
  CHECK(has(loaded_by_exec(prefix()), "calling init: " + prefix().string()));
  for (const char* file :
       {"man/man1/gfxsim.1", "bash-completion/completions/gfxsim", "zsh/site-functions/_gfxsim",
        "fish/vendor_completions.d/gfxsim.fish", "doc/gfxsim/LICENSE"})
    CHECK(fs::file_size(prefix() / "share" / file) > 1000);

  const Folder folder;
  fs::create_symlink(prefix() / "bin/gfxsim", folder / "link");
  CHECK(has(output_of({folder / "link", "--version"}), prefix() / "share/gfxsim"));
}

TEST_CASE("the installed Python package needs no other, and finds the installed program") {
  SKIP_UNLESS(GFXSIM_INSTALL && has_program("python3"), "python3 and -DGFXSIM_INSTALL=ON");
  const Words said = split(output_of({"env", "-u", "GFXSIM_PROGRAM", "python3", "-IBS", "-c", R"(
import importlib.metadata, sys
sys.path.append(sys.argv[1] + "/lib/python3/dist-packages")
import gfxsim
about = gfxsim.call("--version").json
assert about["data"].startswith(sys.argv[1])
assert importlib.metadata.entry_points(group="pytest11").names == {"gfxsim.pytest_plugin"}
print(about["version"], gfxsim.call("run", "--target", "gfx942", "-m", 16).status)
)",
                                      prefix()}));
  REQUIRE(said.size() == 2);
  CHECK(has(read_file(source_folder() / "python/wheel_backend.py"), "VERSION = \"" + said[0] + '"'));
  CHECK(said[1] == "pass");
}

TEST_CASE("the installed plugin does not harm the system's pytest") {
  SKIP_UNLESS(GFXSIM_INSTALL && fs::exists("/usr/lib/python3/dist-packages/pytest"), "python3-pytest");
  const Folder folder;
  const std::string said = output_of(
      {"env", "PYTHONPATH=" + (prefix() / "lib/python3/dist-packages").string(), "/usr/bin/python3", "-B",
       "-m", "pytest", "--gfxsim-check", folder.write("test_other.py", "def test_other(): pass\n")});
  CHECK(has(said, "1 passed"));
}

TEST_CASE("find_package gives the library and gfxsim_add_test") {
  SKIP_UNLESS(GFXSIM_INSTALL, "-DGFXSIM_INSTALL=ON");
  for (const std::string compiler : {"g++", GFXSIM_CLANG "++"}) {
    SKIP_UNLESS(has_program(compiler.c_str()), compiler);
    build_and_test_example(
        configure(prefix() / "share/doc/gfxsim/examples/cpp", "example",
                  {"-DCMAKE_PREFIX_PATH=" + prefix().string(), "-DCMAKE_CXX_COMPILER=" + compiler,
                   "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"}));
  }
}

TEST_CASE("as a subproject, gfxsim leaves its parent alone") {
  const std::string source = source_folder();
  const fs::path folder =
      configure(source_folder() / "examples/cpp", "parent",
                {"-DGFXSIM_REPOSITORY=" + source, "-DFETCHCONTENT_SOURCE_DIR_GFXSIM=" + source});
  CHECK(has(ctest(folder, "--show-only"), "Total Tests: 3\n"));
  const std::string cache = read_file(folder / "CMakeCache.txt");
  CHECK(has(cache, "CMAKE_BUILD_TYPE:STRING=\n"));
  CHECK(has(cache, "CMAKE_CXX_FLAGS:STRING=\n"));
  CHECK_FALSE(has(cache, "CMAKE_PROJECT_VERSION"));
  CHECK_FALSE(fs::exists(folder / "CPackConfig.cmake"));
  CHECK_FALSE(fs::exists(folder / "compile_commands.json"));
  output_of({GFXSIM_CMAKE, "--install", folder, "--prefix", folder / "prefix"});
  CHECK_FALSE(fs::exists(folder / "prefix"));

  output_of({GFXSIM_CMAKE, folder, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
  for (const auto& entry : nlohmann::json::parse(read_file(folder / "compile_commands.json"))) {
    const std::string command = entry["command"];
    const bool is_parents = has(entry["file"], "example.cpp");
    if (is_parents) CHECK_FALSE(has(command, "-march"));
    if (is_parents || has(entry["file"], "/isa_models/")) CHECK(has(command, "-O3") != is_parents);
  }
}

TEST_CASE("a portable build compiles only the hot code for each level, and nothing for this CPU") {
  const fs::path folder = configure(
      source_folder(), "portable", {"-DGFXSIM_PORTABLE=ON", "-DGFXSIM_TESTS=OFF", "-DCMAKE_UNITY_BUILD=OFF"});
  std::map<std::string, std::string> levels;
  for (const auto& entry : nlohmann::json::parse(read_file(folder / "compile_commands.json"))) {
    const std::string file = fs::path(entry["file"].get<std::string>()).lexically_relative(source_folder());
    for (const std::string& word : split(entry["command"])) {
      if (word.starts_with("-march=") && file.ends_with(".cpp")) levels[file] += word.back();
    }
  }
  CHECK(levels.size() > 100);
  for (auto& [file, last_digits] : levels) {
    std::ranges::sort(last_digits);
    const bool is_hot =
        file.starts_with("isa_models/") || file.starts_with("host_ref/") || file.starts_with("sim/engine/");
    CHECK_MESSAGE(last_digits == (is_hot ? "234" : "2"), file);
  }
}

TEST_CASE("FetchContent builds gfxsim from a clone") {
  SKIP_UNLESS(std::getenv("GFXSIM_TEST_CLONE") != nullptr,
              "GFXSIM_TEST_CLONE=1, and the time of a whole build");
  build_and_test_example(configure(source_folder() / "examples/cpp", "clone",
                                   {"-DGFXSIM_REPOSITORY=file://" + source_folder().string()}));
}

TEST_CASE("a package picks its library by the CPU") {
  const char* package = std::getenv("GFXSIM_TEST_PACKAGE");
  SKIP_UNLESS(package != nullptr && has_program("qemu-x86_64"),
              "qemu-user, and a .deb in GFXSIM_TEST_PACKAGE");
  const fs::path root = empty_folder("package") / "usr";
  output_of({"dpkg-deb", "--extract", package, root.parent_path()});
  for (const auto& [cpu, level] : {std::pair{"Nehalem", "x86-64-v2"}, {"Haswell", "x86-64-v3"}}) {
    const Words qemu = {"qemu-x86_64", "-cpu", cpu};
    CHECK(has(output_of(qemu + Words{root / "bin/gfxsim", "--version"}), std::string("built for ") + level));
    use_install(root, qemu);
    const std::string subfolder =
        level == std::string("x86-64-v2") ? "" : std::string("/glibc-hwcaps/") + level;
    CHECK(has(loaded_by_exec(root, qemu), "gfxsim/hip" + subfolder + "/libamdhip64.so.7\n"));
  }
}

}  // namespace
}  // namespace gfxsim::test
