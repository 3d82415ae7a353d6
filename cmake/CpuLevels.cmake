# A portable build compiles everything for x86-64-v2, and the hot code again for each higher level. Each shared library
# is then linked once for each level, into the glibc-hwcaps subfolders from which the dynamic loader picks.

if(NOT GFXSIM_PORTABLE)
  set(baseline_cpu "${GFXSIM_ARCH}")
  set(cpu_levels "")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(baseline_cpu x86-64-v2)
  set(cpu_levels x86-64-v3 x86-64-v4)
else()
  message(FATAL_ERROR "GFXSIM_PORTABLE is for x86-64, and this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()
set(cpu_of_target "$<IF:$<BOOL:$<TARGET_PROPERTY:GFXSIM_LEVEL>>,$<TARGET_PROPERTY:GFXSIM_LEVEL>,${baseline_cpu}>")

# Declares the further arguments, which are sources of the archive `target`, to be hot. No type that they share with
# other code may depend on the CPU.
function(gfxsim_compile_for_levels target)
  foreach(level IN LISTS cpu_levels)
    add_library(${target}_${level} OBJECT ${ARGN})
    set_property(TARGET ${target}_${level} PROPERTY GFXSIM_LEVEL ${level})
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES PRECOMPILE_HEADERS)
      get_property(value TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target}_${level} PROPERTY ${property} "${value}")
    endforeach()
    add_dependencies(${target}_${level} gfxsim_headers_stamp)
    set_property(GLOBAL APPEND PROPERTY gfxsim_objects_${level} "$<TARGET_OBJECTS:${target}_${level}>")
  endforeach()
endfunction()

# A shared library for one of `cpu_levels`, or with an empty level for the baseline. The level's objects come first, so
# the linker takes neither their twins from the archives nor the baseline's copies of inline functions.
# Further arguments go to install().
function(gfxsim_add_shared_library target level build_folder install_folder)
  get_property(hot_objects GLOBAL PROPERTY gfxsim_objects_${level})
  add_library(${target} SHARED ${hot_objects})
  if(level)
    string(APPEND build_folder "/glibc-hwcaps/${level}")
    string(APPEND install_folder "/glibc-hwcaps/${level}")
  endif()
  # A generator expression keeps a configuration's name out of the path.
  set_property(TARGET ${target} PROPERTY LIBRARY_OUTPUT_DIRECTORY "$<1:${build_folder}>")
  if(GFXSIM_INSTALL)
    install(TARGETS ${target} ${ARGN} LIBRARY DESTINATION "${install_folder}")
  endif()
endfunction()
