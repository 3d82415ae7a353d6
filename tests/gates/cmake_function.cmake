# Configures a project that holds examples/cmake and a failing gate, and reads what CTest makes of them.
file(REMOVE_RECURSE "${WORK}")
file(WRITE "${WORK}/CMakeLists.txt" "
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES NONE)
enable_testing()
add_subdirectory([[${SOURCE}/examples/cmake]] example)
gfxsim_add_test(NAME bundled COMMAND inspect LAUNCH mfma TARGETS gfx942 ARGS --forbid v_mfma*)
set(racy LAUNCH [[${SOURCE}/kernels/faults/weak_wait.yaml]] TARGETS gfx942 ARGS -m 32 -n 64 -k 64)
gfxsim_add_test(NAME checked \${racy})
gfxsim_add_test(NAME only_run COMMAND run \${racy})
")
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND "${CMAKE_COMMAND}" -G "${GENERATOR}" -S "${WORK}" -B "${WORK}/build" "-DGFXSIM_PROGRAM=${PROGRAM}")
execute_process(COMMAND "${CMAKE_CTEST_COMMAND}" --test-dir "${WORK}/build" --output-on-failure
  OUTPUT_VARIABLE output)

foreach(wanted "tile.gfx90a [. ]*Passed" "tile.gfx942 [. ]*Passed" "tile.gfx1100 [.*]*Skipped"
               "tile_code.gfx942 [. ]*Passed" "bundled.gfx942 [.*]*Failed" "instructions match"
               "checked.gfx942 [.*]*Failed" "register-in-flight" "only_run.gfx942 [. ]*Passed")
  if(NOT output MATCHES "${wanted}")
    message(FATAL_ERROR "CTest did not say '${wanted}':\n${output}")
  endif()
endforeach()
