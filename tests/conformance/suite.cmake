# The quick form takes minutes and gigabytes of packages, so it skips unless GFXSIM_CONFORMANCE names a folder that has them.
add_test(NAME conformance COMMAND "${CMAKE_CURRENT_LIST_DIR}/run" --gfxsim "$<TARGET_FILE:gfxsim>")
set_tests_properties(conformance PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77 RUN_SERIAL TRUE)

add_test(NAME conformance_script COMMAND "${CMAKE_CURRENT_LIST_DIR}/run" --self-test)
set_tests_properties(conformance_script PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77)
