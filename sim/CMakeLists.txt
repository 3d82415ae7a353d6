find_program(GFXSIM_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
set(GFXSIM_INSTALLED_CLANG "${GFXSIM_CLANG}" CACHE STRING "The clang that an install runs; a relative path is under the prefix")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(api|cli|jit|python|hip/runtime|hip/calls|device/worker)/[^/]+$")
# Reading options and writing reports take no time at run time, and much to optimise.
file(GLOB cold_sources CONFIGURE_DEPENDS report/*.cpp sweep/*.cpp launch/tensile/*.cpp device/*.cpp hip/summary.cpp)
list(FILTER cold_sources EXCLUDE REGEX "/device/difference.cpp$")
file(GLOB_RECURSE check_sources CONFIGURE_DEPENDS check/*.cpp)
list(REMOVE_ITEM sources ${cold_sources} ${check_sources})
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/main.cpp$")

add_subdirectory(jit)
add_library(gfxsim_cold OBJECT ${cold_sources})
add_library(gfxsim_sim STATIC ${sources} $<TARGET_OBJECTS:gfxsim_cold> $<TARGET_OBJECTS:gfxsim_jit>
  $<TARGET_OBJECTS:gfxsim_bitcode>)
# Objects, since checks and commands register themselves and an archive would leave them out.
add_library(gfxsim_checks OBJECT ${check_sources})
# CMake lists the precompiled header among them, which GCC hands to the linker.
target_link_libraries(gfxsim_sim INTERFACE "$<FILTER:$<TARGET_OBJECTS:gfxsim_checks>,EXCLUDE,cmake_pch>")
add_dependencies(gfxsim_sim gfxsim_checks)
add_library(gfxsim_cli OBJECT ${cli_sources})
target_link_libraries(gfxsim_cli PUBLIC gfxsim_sim Boost::program_options)
foreach(part gfxsim_sim gfxsim_checks gfxsim_cold gfxsim_cli)
  target_link_libraries(${part}
    PUBLIC gfxsim_isa gfxsim_ref TBB::tbb nlohmann_json::nlohmann_json
    PRIVATE gfxsim_llvm yaml-cpp)
  target_compile_definitions(${part} PRIVATE GFXSIM_VERSION="${PROJECT_VERSION}")
endforeach()
set_property(SOURCE support/installation.cpp PROPERTY COMPILE_DEFINITIONS
  GFXSIM_CPU="${baseline_cpu}"
  GFXSIM_BUILD_CLANG="${GFXSIM_CLANG}"
  GFXSIM_INSTALL_CLANG="${GFXSIM_INSTALLED_CLANG}"
  GFXSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  GFXSIM_BUILD_DIR="${PROJECT_BINARY_DIR}"
  GFXSIM_BUILD_HIP_DIR="${hip_folder}"
  GFXSIM_BUILD_LIBRARY="${library_folder}/${library_file}"
  GFXSIM_INSTALL_LIBRARY="${CMAKE_INSTALL_LIBDIR}/${library_file}"
  GFXSIM_INSTALL_DATA_DIR="${install_data_folder}"
  GFXSIM_INSTALL_HIP_DIR="${install_hip_folder}")
gfxsim_precompile(gfxsim_sim)
gfxsim_precompile(gfxsim_checks)
gfxsim_precompile(gfxsim_cold nlohmann/json.hpp)
gfxsim_precompile(gfxsim_cli nlohmann/json.hpp boost/program_options.hpp)
file(GLOB engine_sources CONFIGURE_DEPENDS engine/*.cpp)
gfxsim_compile_for_levels(gfxsim_sim ${engine_sources})

add_subdirectory(python)
add_subdirectory(api)

add_executable(gfxsim cli/main.cpp)
add_executable(gfxsim::program ALIAS gfxsim)
if(GFXSIM_PORTABLE)
  target_link_libraries(gfxsim PRIVATE gfxsim_options gfxsim_library)
else()
  target_link_libraries(gfxsim PRIVATE gfxsim_cli)
endif()
if(GFXSIM_INSTALL)
  add_custom_command(TARGET gfxsim POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:gfxsim>" "-DFOLDER=${manuals_folder}"
            -P "${PROJECT_SOURCE_DIR}/packaging/WriteManuals.cmake")
endif()

add_subdirectory(hip)
add_executable(gfxsim-device device/worker/main.cpp)
target_link_libraries(gfxsim-device PRIVATE gfxsim_options nlohmann_json::nlohmann_json)
set_target_properties(gfxsim-device PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${hip_folder}>")
# The target gfxsim is all that an install needs.
add_dependencies(gfxsim gfxsim_library gfxsim_hip gfxsim-device)

foreach(part gfxsim_cold gfxsim_cli gfxsim-device)
  target_compile_options(${part} PRIVATE -O0)
endforeach()
