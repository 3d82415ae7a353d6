add_dependencies(test_docs gfxsim)
# The folder is the same in every run, since the compile cache is keyed by a source's path too.
target_compile_definitions(test_docs PRIVATE GFXSIM_PROGRAM="$<TARGET_FILE:gfxsim>"
  GFXSIM_CMAKE="${CMAKE_COMMAND}" GFXSIM_SCRATCH="${CMAKE_CURRENT_BINARY_DIR}/docs scratch")
