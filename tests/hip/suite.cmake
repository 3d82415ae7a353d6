add_dependencies(test_hip gfxsim)
target_compile_definitions(test_hip PRIVATE GFXSIM_PROGRAM="$<TARGET_FILE:gfxsim>")
