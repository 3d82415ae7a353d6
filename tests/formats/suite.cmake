add_dependencies(test_formats gfxsim)
target_compile_definitions(test_formats PRIVATE GFXSIM_PROGRAM="$<TARGET_FILE:gfxsim>")
