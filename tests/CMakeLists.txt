find_package(doctest REQUIRED)
# The suites share one precompiled header, so they need the same flags as the support library.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(gfxsim_test_support STATIC ${support_sources})
target_link_libraries(gfxsim_test_support PUBLIC gfxsim_sim doctest::doctest)
target_compile_definitions(gfxsim_test_support PRIVATE GFXSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(gfxsim_test_support PUBLIC GFXSIM_CLANG="${GFXSIM_CLANG}"
  GFXSIM_USUAL_LLVM=$<IF:$<EQUAL:${LLVM_VERSION_MAJOR},${usual_llvm}>,true,false>)
# Tests spend their time in the simulator, so optimising them would only slow the build.
target_compile_options(gfxsim_test_support PUBLIC -O0)
# Later versions of doctest name a case by its line, which is not unique among files that are compiled as one.
target_compile_definitions(gfxsim_test_support PUBLIC DOCTEST_COUNTER=__COUNTER__)
target_compile_options(gfxsim_test_support PUBLIC $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
gfxsim_precompile(gfxsim_test_support nlohmann/json.hpp)
# The fuzzer takes the helpers without main().
set_property(TARGET gfxsim_test_support PROPERTY UNITY_BUILD OFF)

# Each folder with *_test.cpp files is one program.
include(AddSuite.cmake)
file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
list(TRANSFORM test_sources REPLACE "^.*/([^/]+)/[^/]+$" "\\1" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE gfxsim_test_support gfxsim_cli gfxsim_llvm)
  target_precompile_headers(test_${suite} REUSE_FROM gfxsim_test_support)
  set_target_properties(test_${suite} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  gfxsim_add_suite(${suite} test_${suite} ${sources})
endforeach()

# What a folder needs besides.
file(GLOB additions CONFIGURE_DEPENDS */suite.cmake)
foreach(addition IN LISTS additions)
  include("${addition}")
endforeach()

add_executable(gfxsim_benchmark benchmark/benchmark.cpp benchmark/ordinary.cpp benchmark/native_kernels.cpp)
target_link_libraries(gfxsim_benchmark PRIVATE gfxsim_sim Eigen3::Eigen mvec)
set_property(TARGET gfxsim_benchmark PROPERTY UNITY_BUILD OFF)
set_property(SOURCE benchmark/native_kernels.cpp PROPERTY COMPILE_OPTIONS
  -O3 -ffast-math $<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec>)
