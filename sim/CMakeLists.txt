find_program(GFXSIM_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(cli|hip/runtime|hip/calls|device/worker)/[^/]+$")
add_library(gfxsim_sim STATIC ${sources})
target_link_libraries(gfxsim_sim
  PUBLIC gfxsim_isa gfxsim_ref TBB::tbb nlohmann_json::nlohmann_json
  PRIVATE gfxsim_llvm yaml-cpp)
target_compile_definitions(gfxsim_sim PRIVATE
  GFXSIM_CLANG="${GFXSIM_CLANG}"
  GFXSIM_KERNELS_DIR="${PROJECT_SOURCE_DIR}/kernels"
  GFXSIM_VERSION="${PROJECT_VERSION}")

# Objects, since commands register themselves and an archive would leave them out.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")
add_library(gfxsim_cli OBJECT ${cli_sources})
target_link_libraries(gfxsim_cli PUBLIC gfxsim_sim Boost::program_options PRIVATE gfxsim_llvm yaml-cpp)
target_compile_definitions(gfxsim_cli PRIVATE GFXSIM_VERSION="${PROJECT_VERSION}")

add_executable(gfxsim cli/main.cpp)
target_link_libraries(gfxsim PRIVATE gfxsim_cli)

# What `exec` and `compare` start and load.
set(hip_folder "${PROJECT_BINARY_DIR}/hip")
set_source_files_properties(hip/session.cpp PROPERTIES COMPILE_DEFINITIONS GFXSIM_HIP_DIR="${hip_folder}")
add_subdirectory(hip)
add_executable(gfxsim-device device/worker/main.cpp)
target_link_libraries(gfxsim-device PRIVATE gfxsim_options nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(gfxsim-device PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${hip_folder}")
add_dependencies(gfxsim gfxsim_hip gfxsim-device)

# Reading options and writing reports take no time at run time, and much to optimise.
file(GLOB_RECURSE cold_sources CONFIGURE_DEPENDS cli/*.cpp report/*.cpp sweep/*.cpp device/*.cpp hip/summary.cpp)
list(FILTER cold_sources EXCLUDE REGEX "/device/difference.cpp$")
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -O0)
