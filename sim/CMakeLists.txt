find_program(GFXSIM_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/sim/(cli|hip)/[^/]+$")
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

# Reading options and writing reports take no time at run time, and much to optimise.
file(GLOB_RECURSE cold_sources CONFIGURE_DEPENDS cli/*.cpp report/*.cpp sweep/*.cpp device/*.cpp)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -O0)
