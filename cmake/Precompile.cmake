# Parsing the system's headers would be half of the build, and most of clang-tidy's time, so they are precompiled.

set(headers_stamp "${PROJECT_BINARY_DIR}/system_headers.h")

# Further arguments are further headers.
function(gfxsim_precompile target)
  set(headers algorithm array atomic chrono cmath complex deque filesystem functional map memory mutex optional
    set span string unordered_map vector fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE "${headers_stamp}" ${headers})
  add_dependencies(${target} gfxsim_headers_stamp)
  set_property(GLOBAL APPEND PROPERTY gfxsim_precompiled_headers ${headers})
endfunction()

# A package gives its files the time at which it was made, so make and ninja miss an update, and the compiler then refuses
# what was precompiled. Each build therefore renews a header of our own if any of the system's has changed.
function(gfxsim_watch_precompiled_headers)
  get_property(includes GLOBAL PROPERTY gfxsim_precompiled_headers)
  list(REMOVE_DUPLICATES includes)
  list(TRANSFORM includes REPLACE ".+" "#include \\0\n")
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT system_headers.cpp CONTENT "@includes@" @ONLY)
  set(flags -std=c++${CMAKE_CXX_STANDARD} ${CMAKE_CXX_FLAGS})
  list(JOIN flags " " flags)
  set(folders "")
  foreach(library fmt::fmt nlohmann_json::nlohmann_json Boost::headers Eigen3::Eigen)
    string(APPEND folders "$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>$<SEMICOLON>")
  endforeach()
  add_custom_target(gfxsim_headers_stamp BYPRODUCTS "${headers_stamp}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${flags}" "-DFOLDERS=${folders}"
            "-DSOURCE=${PROJECT_BINARY_DIR}/system_headers.cpp" "-DSTAMP=${headers_stamp}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/StampHeaders.cmake"
    COMMENT "Checking the system's headers")
endfunction()

cmake_language(DEFER CALL gfxsim_watch_precompiled_headers)
