add_test(NAME cmake_function COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:gfxsim>"
  "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/cmake function"
  "-DGENERATOR=${CMAKE_GENERATOR}" -P "${CMAKE_CURRENT_LIST_DIR}/cmake_function.cmake")
set_tests_properties(cmake_function PROPERTIES ENVIRONMENT "GFXSIM_CACHE=${PROJECT_BINARY_DIR}/kernel_cache")
