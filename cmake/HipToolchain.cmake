# A toolchain file with which a project that uses HIP builds without ROCm's runtime, and runs its tests on gfxsim.
#
#   GFXSIM_TARGET        The GPU. The default is the first of CMAKE_HIP_ARCHITECTURES, or else gfx942.
#   GFXSIM_EXEC_OPTIONS  A list of further options for `gfxsim exec`, such as --check.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GFXSIM_PROGRAM GFXSIM_TARGET)
get_filename_component(gfxsim_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
find_program(GFXSIM_PROGRAM gfxsim REQUIRED
  HINTS "${gfxsim_here}/../build" "${gfxsim_here}/../../../bin" "${gfxsim_here}/../../../../bin")
if(NOT GFXSIM_TARGET)
  set(gfxsim_candidates ${CMAKE_HIP_ARCHITECTURES} ${GPU_TARGETS} ${AMDGPU_TARGETS} gfx942)
  list(GET gfxsim_candidates 0 GFXSIM_TARGET)
endif()

execute_process(COMMAND "${GFXSIM_PROGRAM}" hipcc --target "${GFXSIM_TARGET}" --json
  OUTPUT_VARIABLE gfxsim_answer RESULT_VARIABLE gfxsim_failure)
if(gfxsim_failure)
  string(JSON gfxsim_cause ERROR_VARIABLE gfxsim_ignored GET "${gfxsim_answer}" message)
  message(FATAL_ERROR "${GFXSIM_PROGRAM}: ${gfxsim_cause}")
endif()
foreach(gfxsim_key compiler headers library target version)
  string(JSON gfxsim_hip_${gfxsim_key} GET "${gfxsim_answer}" ${gfxsim_key})
endforeach()
string(JSON gfxsim_last LENGTH "${gfxsim_answer}" flags)
math(EXPR gfxsim_last "${gfxsim_last} - 1")
set(gfxsim_hip_flags "")
foreach(gfxsim_index RANGE ${gfxsim_last})
  string(JSON gfxsim_flag GET "${gfxsim_answer}" flags ${gfxsim_index})
  string(APPEND gfxsim_hip_flags " \"${gfxsim_flag}\"")
endforeach()

set(CMAKE_HIP_COMPILER "${gfxsim_hip_compiler}")
set(CMAKE_HIP_PLATFORM amd)
# CMake can identify the compiler with these. The package hip-lang adds the true flags to each target.
set(CMAKE_HIP_FLAGS_INIT "--start-no-unused-arguments -nogpuinc -nogpulib -no-hip-rt --end-no-unused-arguments")
set(CMAKE_HIP_ARCHITECTURES "${gfxsim_hip_target}" CACHE STRING "The GPUs to compile for")
# A project that links hip::device compiles its HIP sources as C++.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER "${gfxsim_hip_compiler}")
endif()
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  string(REGEX REPLACE "\\+\\+$" "" CMAKE_C_COMPILER "${gfxsim_hip_compiler}")
endif()

set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}/rocm")
set(hip_DIR "${CMAKE_HIP_COMPILER_ROCM_ROOT}/lib/cmake/hip" CACHE PATH "")
set(HIP_DIR "${hip_DIR}" CACHE PATH "")

set(gfxsim_launcher "${GFXSIM_PROGRAM}" exec --target "${GFXSIM_TARGET}" ${GFXSIM_EXEC_OPTIONS} --)
if(CMAKE_VERSION VERSION_LESS 3.29)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${gfxsim_launcher})
else()
  set(CMAKE_TEST_LAUNCHER ${gfxsim_launcher})
endif()
