find_program(GFXSIM_CLANG clang HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main.cpp$")
add_library(gfxsim_sim STATIC ${sources})
target_link_libraries(gfxsim_sim
  PUBLIC gfxsim_isa gfxsim_ref TBB::tbb nlohmann_json::nlohmann_json
  PRIVATE gfxsim_llvm Boost::program_options yaml-cpp)
target_compile_definitions(gfxsim_sim PRIVATE
  GFXSIM_CLANG="${GFXSIM_CLANG}"
  GFXSIM_KERNELS_DIR="${PROJECT_SOURCE_DIR}/kernels"
  GFXSIM_VERSION="${PROJECT_VERSION}")

add_executable(gfxsim cli/main.cpp)
target_link_libraries(gfxsim PRIVATE gfxsim_sim)
