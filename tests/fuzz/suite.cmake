# scripts/fuzz builds this, in a folder of its own with the sanitizers on.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS fuzz/libfuzzer/*.cpp)
add_executable(gfxsim_fuzz EXCLUDE_FROM_ALL fuzz/targets.cpp ${fuzzer_sources})
target_link_libraries(gfxsim_fuzz PRIVATE gfxsim_test_support gfxsim_cli gfxsim_llvm)
target_link_options(gfxsim_fuzz PRIVATE -fsanitize=fuzzer)

add_dependencies(test_fuzz gfxsim)
target_compile_definitions(test_fuzz PRIVATE GFXSIM_PROGRAM="$<TARGET_FILE:gfxsim>")

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  set(stand_in "${CMAKE_CURRENT_BINARY_DIR}/plain_threads")
  foreach(header global_control parallel_for parallel_for_each task_arena task_group task_scheduler_observer)
    file(CONFIGURE OUTPUT "${stand_in}/tbb/${header}.h" CONTENT "#include \"tests/fuzz/plain_threads.h\"\n")
  endforeach()
  target_include_directories(gfxsim_options INTERFACE "$<BUILD_INTERFACE:${stand_in}>")
endif()
