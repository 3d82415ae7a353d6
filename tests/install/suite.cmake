add_dependencies(test_install gfxsim)
target_compile_definitions(test_install PRIVATE
  GFXSIM_PROGRAM="$<TARGET_FILE:gfxsim>" GFXSIM_BUILD_DIR="${PROJECT_BINARY_DIR}" GFXSIM_CMAKE="${CMAKE_COMMAND}"
  GFXSIM_LIBDIR="${CMAKE_INSTALL_LIBDIR}" GFXSIM_GENERATOR="${CMAKE_GENERATOR}" GFXSIM_INSTALL=$<BOOL:${GFXSIM_INSTALL}>)

# The tests build the example as a project of its own. This target gives the linter its flags.
add_executable(gfxsim_example EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/examples/cpp/example.cpp")
target_link_libraries(gfxsim_example PRIVATE gfxsim::gfxsim)
set_property(TARGET gfxsim_example PROPERTY BUILD_WITH_INSTALL_RPATH OFF)
