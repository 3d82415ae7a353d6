// Against what others wrote: HIP's headers, compiler and device library, and prebuilt ROCm libraries.
#include <fmt/format.h>

#include <regex>

#include "sim/code/rocm.h"
#include "tests/hip/programs.h"

namespace gfxsim::test {
namespace {

constexpr std::array kDebianTargets = {"gfx906", "gfx90a", "gfx1030"};

Words hipcc() {
  return split("hipcc -std=c++17 --offload-arch=gfx906 --offload-arch=gfx90a --offload-arch=gfx1030");
}
Words host_compiler() { return Words{GFXSIM_CLANG} + split("-x c++ -D__HIP_PLATFORM_AMD__"); }

/// The include folders of the releases that are here.
Words header_folders() {
  Words folders;
  if (const auto rocm = find_rocm()) folders.push_back(rocm->headers);
  const fs::path newest =
      source_folder() / "build/python/lib/python3.11/site-packages/triton/backends/amd/include";
  if (fs::exists(newest) && folders != Words{newest}) folders.push_back(newest);
  return folders;
}

TEST_CASE("programs from Debian's hipcc run") {
  SKIP_UNLESS(has_program("hipcc"), "hipcc");
  const std::string gemm = build(hipcc(), "gemm");
  for (const std::string target : kDebianTargets) expect(exec("--target " + target, {gemm}), 0, {"1 launch"});
  expect_printing(build(split("hipcc --offload-arch=gfx90a"), "printing"), "gfx90a");
}

TEST_CASE("the prebuilt rocRAND and rocSPARSE give right answers") {
  for (const std::string library : {"rocrand", "rocsparse"}) {
    SKIP_UNLESS(fs::exists("/usr/include/" + library), "lib" + library + "-dev");
    const std::string program =
        build(host_compiler(), library, {"-l" + library, "-lamdhip64", "-lstdc++", "-lm"});
    for (const std::string target : kDebianTargets)
      expect(exec("--target " + target, {program}), 0, {"launches of"});
  }
}

TEST_CASE("rocPRIM reduces, scans and sorts") {
  SKIP_UNLESS(has_program("hipcc") && fs::exists("/usr/include/rocprim"), "hipcc and librocprim-dev");
  const std::string program = build(hipcc(), "rocprim");
  for (const std::string target : kDebianTargets)
    expect(exec("--target " + target, {program}), 0, {"launches of"});
}

TEST_CASE("our layouts and numbers are those of the real headers") {
  SKIP_UNLESS(!header_folders().empty(), "HIP's headers");
  for (const std::string& folder : header_folders())
    expect(start(host_compiler() + Words{"-std=c++20", "-fsyntax-only", "-I" + folder,
                                         "-I" + source_folder().string(), source_of("layouts")}),
           0);
}

TEST_CASE("the calls that compare makes have the real headers' types") {
  SKIP_UNLESS(!header_folders().empty(), "HIP's headers");
  const std::string ours = source_folder() / "sim/device/worker/hip_calls.h";
  const std::string text = read_file(ours);
  const std::regex name(R"((hip[A-Z]\w+)\()");
  std::string uses;
  for (std::sregex_iterator found(text.begin(), text.end(), name); found != std::sregex_iterator(); ++found) {
    if ((*found)[1] != "hipGetDevicePropertiesR0600") uses += fmt::format("(void*){}, ", (*found)[1].str());
  }
  const Folder folder;
  // What LLVM declares for each is how it is called.
  const auto declarations = [&](const Words& flags, const std::string& before) {
    const std::string source = folder.write("uses", before + "\nvoid* all[] = {" + uses + "};");
    const Outcome made = start(Words{GFXSIM_CLANG, "-S", "-emit-llvm", "-o", "-"} + flags + Words{source});
    REQUIRE_MESSAGE(made.exit_code == 0, made.message);
    const std::string declared = made.output.substr(made.output.find("declare"));
    return std::regex_replace(declared.substr(0, declared.find("attributes")), std::regex("R0600| #\\d+"),
                              "");
  };
  const std::string expected = declarations({"-xc++", "-std=c++20", "-I" + source_folder().string()},
                                            "#include \"" + ours + "\"\nusing namespace gfxsim::hip;");
  for (const std::string& include : header_folders())
    CHECK(declarations({"-xc", "-D__HIP_PLATFORM_AMD__", "-I" + include},
                       "#include <hip/hip_runtime_api.h>") == expected);
}

TEST_CASE("every symbol of Debian's runtime is there, with its version") {
  const std::string real = "/usr/lib/x86_64-linux-gnu/libamdhip64.so.5";
  SKIP_UNLESS(fs::exists(real), "libamdhip64-5");
  const auto symbols = [](const std::string& library) {
    return split(start({"nm", "-D", "--defined-only", "-j", library}).output);
  };
  const Words ours = symbols(hip::runtime_folder() / "libamdhip64.so.5");
  for (const std::string& symbol : symbols(real)) {
    if (symbol.substr(0, symbol.find('@')).find("hip") != std::string::npos &&
        symbol.find('@') != std::string::npos)
      CHECK_MESSAGE(std::ranges::count(ours, symbol) == 1, symbol);
  }
}

}  // namespace
}  // namespace gfxsim::test
