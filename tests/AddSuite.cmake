# Registers a suite's program with CTest. Each case that has a SKIP_UNLESS is a test of its own, named "SUITE: CASE", so
# that CTest shows it as skipped when it is. The other cases are the test SUITE.

function(gfxsim_add_suite_test name program filter)
  add_test(NAME "${name}" COMMAND ${program} "${filter}")
  set_tests_properties("${name}" PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 RESOURCE_LOCK ${program}
    ENVIRONMENT "GFXSIM_CACHE=${PROJECT_BINARY_DIR}/kernel_cache")
endfunction()

# The further arguments are the program's sources.
function(gfxsim_add_suite suite program)
  set(patterns "")
  set(has_other_cases FALSE)
  foreach(source IN LISTS ARGN)
    file(READ "${source}" text)
    # A list's own characters go first. Then each case, up to the brace that closes it, becomes an entry.
    string(REGEX REPLACE "[][;\\]" "?" text "${text}")
    string(REPLACE "\n}\n" "\n;\n" text "${text}")
    string(REPLACE "\nTEST_CASE" ";\nTEST_CASE" parts "${text}")
    foreach(part IN LISTS parts)
      if(part MATCHES "\nTEST_CASE\\([ \n]*\"([^\"]+)\".*SKIP_UNLESS")
        set(case "${CMAKE_MATCH_1}")
        string(REPLACE "," "?" pattern "${case}*")
        list(APPEND patterns "${pattern}")
        gfxsim_add_suite_test("${suite}: ${case}" ${program} "--test-case=${pattern}")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
      elseif(part MATCHES "\nTEST_CASE")
        set(has_other_cases TRUE)
      endif()
    endforeach()
  endforeach()
  if(has_other_cases)
    list(JOIN patterns "," patterns)
    gfxsim_add_suite_test(${suite} ${program} "--test-case-exclude=${patterns}")
  endif()
endfunction()
