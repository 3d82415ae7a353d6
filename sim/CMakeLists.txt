find_program(GFXSIM_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
# What `exec` and `compare` start and load.
set(hip_folder "${PROJECT_BINARY_DIR}/hip")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(cli|hip/runtime|hip/calls|device/worker)/[^/]+$")
# Reading options and writing reports take no time at run time, and much to optimise.
file(GLOB cold_sources CONFIGURE_DEPENDS report/*.cpp sweep/*.cpp device/*.cpp hip/summary.cpp)
list(FILTER cold_sources EXCLUDE REGEX "/device/difference.cpp$")
list(REMOVE_ITEM sources ${cold_sources})
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")

add_library(gfxsim_cold OBJECT ${cold_sources})
add_library(gfxsim_sim STATIC ${sources} $<TARGET_OBJECTS:gfxsim_cold>)
# Objects, since commands register themselves and an archive would leave them out.
add_library(gfxsim_cli OBJECT ${cli_sources})
target_link_libraries(gfxsim_cli PUBLIC gfxsim_sim Boost::program_options)
foreach(part gfxsim_sim gfxsim_cold gfxsim_cli)
  target_link_libraries(${part}
    PUBLIC gfxsim_isa gfxsim_ref TBB::tbb nlohmann_json::nlohmann_json
    PRIVATE gfxsim_llvm yaml-cpp)
  target_compile_definitions(${part} PRIVATE
    GFXSIM_CLANG="${GFXSIM_CLANG}"
    GFXSIM_HIP_DIR="${hip_folder}"
    GFXSIM_KERNELS_DIR="${PROJECT_SOURCE_DIR}/kernels"
    GFXSIM_VERSION="${PROJECT_VERSION}")
endforeach()
gfxsim_precompile(gfxsim_sim)
gfxsim_precompile(gfxsim_cold nlohmann/json.hpp)
gfxsim_precompile(gfxsim_cli nlohmann/json.hpp boost/program_options.hpp)

add_executable(gfxsim cli/main.cpp)
target_link_libraries(gfxsim PRIVATE gfxsim_cli)

add_subdirectory(hip)
add_executable(gfxsim-device device/worker/main.cpp)
target_link_libraries(gfxsim-device PRIVATE gfxsim_options nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(gfxsim-device PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${hip_folder}")
add_dependencies(gfxsim gfxsim_hip gfxsim-device)

foreach(part gfxsim_cold gfxsim_cli gfxsim-device)
  target_compile_options(${part} PRIVATE -O0)
endforeach()
