// CMake projects that use HIP, and the recovery of precompiled headers.
#include "sim/code/rocm.h"
#include "tests/install/steps.h"

namespace gfxsim::test {
namespace {

TEST_CASE("a project with the HIP language builds, and its tests run on the simulator") {
  SKIP_UNLESS(GFXSIM_INSTALL && find_rocm(), "HIP's headers and device library, and -DGFXSIM_INSTALL=ON");
  // An install does not know where the checkout keeps HIP's headers.
  const bool is_in_checkout =
      find_rocm()->headers.string().starts_with(source_folder().string() + "/build/python");
  const fs::path toolchain =
      is_in_checkout ? source_folder() / "cmake" : installed_library_folder() / "cmake/gfxsim";
  const fs::path folder =
      configure(source_folder() / "examples/cmake-hip", "hip project",
                {"--toolchain", toolchain / "HipToolchain.cmake", "-DCMAKE_BUILD_TYPE=Release",
                 "-DGFXSIM_TARGET=RX 7900 XTX", "-DGFXSIM_EXEC_OPTIONS=--check;--time"});
  output_of({GFXSIM_CMAKE, "--build", folder});
  const std::string said = ctest(folder, "--verbose");
  for (const char* words : {"1 launch of 1 kernel on gfx1100", "the sum is 21829.1", "100% tests passed"})
    CHECK_MESSAGE(has(said, words), said);
}

TEST_CASE("a project that links hip::device and hip::host builds too, and a race fails its test") {
  SKIP_UNLESS(find_rocm(), "HIP's headers and device library");
  const Folder source;
  source.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(race CXX)
find_package(hip 5 REQUIRED)
add_library(kernels STATIC kernels.cpp)
target_link_libraries(kernels PRIVATE hip::device)
add_executable(race main.cpp)
target_link_libraries(race kernels hip::host)
enable_testing()
add_test(NAME race COMMAND race))");
  source.write("kernels.cpp", R"(#include <hip/hip_runtime.h>
__global__ void flip(int* out) {
  __shared__ int values[128];
  values[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = values[127 - threadIdx.x];
}
void launch(int* out) { flip<<<1, 128>>>(out); })");
  source.write("main.cpp", R"(#include <hip/hip_runtime_api.h>
void launch(int* out);
int main() {
  int* out;
  if (hipMalloc(&out, 512) != hipSuccess) return 2;
  launch(out);
  return hipFree(out);
})");
  const fs::path folder =
      configure(source / "", "hip targets",
                {"--toolchain", source_folder() / "cmake/HipToolchain.cmake",
                 std::string("-DGFXSIM_PROGRAM=") + GFXSIM_PROGRAM, "-DGPU_TARGETS=gfx90a"});
  output_of({GFXSIM_CMAKE, "--build", folder});
  CHECK(has(ctest(folder, "--verbose"), "on gfx90a"));
  output_of({GFXSIM_CMAKE, folder, "-DGFXSIM_EXEC_OPTIONS=--check"});
  const Outcome checked =
      start({fs::path(GFXSIM_CMAKE).replace_filename("ctest"), "--test-dir", folder, "-V"});
  CHECK(checked.exit_code != 0);
  CHECK_MESSAGE(has(checked.output, "missing-barrier"), checked.output);
}

TEST_CASE("a build recovers when a package replaces a precompiled header with an older file") {
  const Folder source;
  source.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.25)
project(stale CXX)
set(CMAKE_CXX_STANDARD 20)
add_library(system INTERFACE)
target_include_directories(system SYSTEM INTERFACE "${PROJECT_SOURCE_DIR}/system")
foreach(name fmt::fmt nlohmann_json::nlohmann_json Boost::headers Eigen3::Eigen)
  add_library(${name} ALIAS system)
endforeach()
include("${MODULE}")
add_executable(stale main.cpp)
target_link_libraries(stale system)
gfxsim_precompile(stale version_of_package.h))");
  source.write("main.cpp", "int main() { return kVersion; }");
  write_file(source / "system/fmt/format.h", "");
  const std::string header = source / "system/version_of_package.h";
  const fs::path folder = configure(source / "", "stale",
                                    {"-DCMAKE_CXX_COMPILER=" GFXSIM_CLANG "++",
                                     "-DMODULE=" + (source_folder() / "cmake/Precompile.cmake").string()});
  for (const int version : {7, 8}) {
    write_file(header, "constexpr int kVersion = " + std::to_string(version) + ";");
    fs::last_write_time(header, fs::file_time_type::clock::now() - std::chrono::days(20 - version));
    output_of({GFXSIM_CMAKE, "--build", folder});
    CHECK(start({folder / "stale"}).exit_code == version);
  }
  CHECK_FALSE(has(output_of({GFXSIM_CMAKE, "--build", folder}), "Building"));
}

}  // namespace
}  // namespace gfxsim::test
