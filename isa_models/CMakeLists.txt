# The target files are built into the library, each as a raw string.
file(GLOB target_files CONFIGURE_DEPENDS targets/*.yaml)
set(embedded "")
foreach(file IN LISTS target_files)
  file(READ "${file}" text)
  string(APPEND embedded "R\"yaml(${text})yaml\",\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${target_files})
file(CONFIGURE OUTPUT target_files.inc CONTENT "@embedded@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(gfxsim_isa STATIC ${sources})
target_include_directories(gfxsim_isa PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(gfxsim_isa PUBLIC gfxsim_options fmt::fmt PRIVATE gfxsim_llvm yaml-cpp)
# An instruction rounds where the hardware does, so the compiler must not fuse on its own.
target_compile_options(gfxsim_isa PRIVATE -ffp-contract=off)
gfxsim_precompile(gfxsim_isa)
gfxsim_compile_for_levels(gfxsim_isa ${sources})
