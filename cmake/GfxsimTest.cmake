# gfxsim_add_test(NAME name LAUNCH file TARGETS target... [COMMAND check] [ARGS word...] [PROPERTIES name value...])
#
# Adds the CTest test NAME.TARGET for each target. A target to which the launch does not apply is skipped.
# LAUNCH is a file, relative to the current source folder, or the name of a bundled kernel. COMMAND may also be
# run, which leaves the checks out, or time, inspect or sweep. The program is GFXSIM_PROGRAM, else the target
# gfxsim::program, else found on PATH.
include_guard(GLOBAL)

function(gfxsim_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;LAUNCH;COMMAND" "TARGETS;ARGS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gfxsim_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(required NAME LAUNCH TARGETS)
    if("${arg_${required}}" STREQUAL "")
      message(FATAL_ERROR "gfxsim_add_test: ${required} is missing")
    endif()
  endforeach()
  if(NOT DEFINED arg_COMMAND)
    set(arg_COMMAND check)
  endif()

  if(TARGET gfxsim::program AND NOT GFXSIM_PROGRAM)
    set(GFXSIM_PROGRAM "$<TARGET_FILE:gfxsim::program>")
  else()
    find_program(GFXSIM_PROGRAM gfxsim HINTS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../build" REQUIRED)
  endif()
  # A bundled kernel's name has no extension, and a generator expression gives its own folder.
  if(arg_LAUNCH MATCHES "[./]" AND NOT arg_LAUNCH MATCHES "^\\$<")
    cmake_path(ABSOLUTE_PATH arg_LAUNCH)
  endif()

  foreach(target IN LISTS arg_TARGETS)
    add_test(NAME "${arg_NAME}.${target}"
             COMMAND "${GFXSIM_PROGRAM}" ${arg_COMMAND} "${arg_LAUNCH}" --target "${target}" ${arg_ARGS})
    set_tests_properties("${arg_NAME}.${target}" PROPERTIES
                         SKIP_RETURN_CODE 77 LABELS "gfxsim;${target}" ${arg_PROPERTIES})
  endforeach()
endfunction()
