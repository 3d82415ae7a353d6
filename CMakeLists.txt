cmake_minimum_required(VERSION 3.25)

# The major versions of LLVM that gfxsim builds with, the usual one first. GFXSIM_LLVM in the environment picks one.
file(STRINGS cmake/llvm-versions llvm_versions)
list(GET llvm_versions 0 usual_llvm)
if(DEFINED ENV{GFXSIM_LLVM})
  list(PREPEND llvm_versions $ENV{GFXSIM_LLVM})
endif()

# clang is needed for kernels anyway, and vectorises the 16-bit lane loops that GCC 12 leaves scalar.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  list(TRANSFORM llvm_versions PREPEND clang++- OUTPUT_VARIABLE compilers)
  find_program(CMAKE_CXX_COMPILER NAMES ${compilers})
endif()

set(parents_version "${CMAKE_PROJECT_VERSION}")
project(gfxsim VERSION 0.1.0 DESCRIPTION "Run AMD GPU GEMM kernels on a CPU" LANGUAGES C CXX)

option(GFXSIM_WERROR "Treat warnings as errors" OFF)
option(GFXSIM_TESTS "Build the tests and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(GFXSIM_INSTALL "Take part in cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(GFXSIM_PORTABLE "Build for x86-64-v2, v3 and v4, and let the loader pick; a package is built so" OFF)
set(GFXSIM_ARCH native CACHE STRING "The CPU to build for, as -march takes it, unless GFXSIM_PORTABLE is on")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  include(cmake/Subproject.cmake)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The libraries also go into libgfxsim, and into the stand-in for the HIP runtime.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(cmake/Folders.cmake)
include(cmake/CpuLevels.cmake)
include(cmake/Precompile.cmake)
include(cmake/Unity.cmake)
include(cmake/GfxsimTest.cmake)

find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
# A build folder keeps the LLVM that it found first.
foreach(version IN LISTS GFXSIM_LLVM_FOUND llvm_versions)
  find_package(LLVM ${version}.1 QUIET CONFIG HINTS /usr/lib/llvm-${version})
  if(LLVM_FOUND)
    set(GFXSIM_LLVM_FOUND ${version} CACHE INTERNAL "")
    break()
  endif()
endforeach()
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "gfxsim needs one of these versions of LLVM: ${llvm_versions}. scripts/install-packages installs it.")
endif()

add_library(gfxsim_llvm INTERFACE)
target_include_directories(gfxsim_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(gfxsim_llvm INTERFACE LLVM)

add_library(gfxsim_options INTERFACE)
target_include_directories(gfxsim_options INTERFACE "${PROJECT_SOURCE_DIR}")
# Before glibc 2.34, these are libraries of their own.
set(system_libraries ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
target_link_libraries(gfxsim_options INTERFACE ${system_libraries})
target_compile_options(gfxsim_options INTERFACE
  -march=${cpu_of_target} -fopenmp-simd -fno-math-errno
  -Wall -Wextra $<$<BOOL:${GFXSIM_WERROR}>:-Werror>
  # Short initialisers rely on members' defaults; wide vectors never cross a call; not every lane loop vectorises.
  -Wno-missing-field-initializers -Wno-psabi $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>
  # GCC takes a source that is compiled as part of its folder for a header.
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# The tests are some twenty programs, which GNU ld takes minutes to link.
target_link_options(gfxsim_options INTERFACE $<$<LINK_LANG_AND_ID:CXX,Clang>:-fuse-ld=lld>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(gfxsim_options INTERFACE -mprefer-vector-width=512)
endif()

add_subdirectory(isa_models)
add_subdirectory(host_ref)
add_subdirectory(sim)
if(GFXSIM_INSTALL)
  add_subdirectory(packaging)
endif()
if(GFXSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
