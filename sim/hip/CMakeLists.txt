# The stand-in libamdhip64, once for each soname, in the folder `hip_folder`.

# Calls that are another call under a second name, as NAME=CALL. Any further arguments are flags that change nothing here.
set(blocks hipOccupancyMaxActiveBlocksPerMultiprocessor)
set(aliases
  ${blocks}WithFlags=${blocks}
  hipModuleOccupancyMaxActiveBlocksPerMultiprocessor=${blocks}
  hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags=${blocks}
  hipModuleOccupancyMaxPotentialBlockSize=hipOccupancyMaxPotentialBlockSize
  hipModuleOccupancyMaxPotentialBlockSizeWithFlags=hipOccupancyMaxPotentialBlockSize
  hipHccModuleLaunchKernel=hipExtModuleLaunchKernel
  _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j=hipExtModuleLaunchKernel
  _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_=hipExtModuleLaunchKernel)

# symbols.txt becomes the linker's version script, and the list for runtime/missing_calls.cpp.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS symbols.txt)
file(STRINGS symbols.txt lines REGEX "^[^#]")
string(REGEX MATCHALL "[^ ;]+" words "${lines}")
list(POP_FRONT words version)
set(script "${version} {\n global:\n  gfxsim_note_launch;\n  gfxsim_start_watch;\n")
set(missing "")
foreach(word IN LISTS words)
  if(word MATCHES "^hip_")
    string(APPEND script "};\n${word} {\n global:\n")
    continue()
  endif()
  string(APPEND script "  ${word};\n")
  if(NOT ";${aliases}" MATCHES ";${word}=")
    string(APPEND missing "GFXSIM_MISSING(${word})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT symbols.map CONTENT "${script} local:\n  *;\n};\n")
file(CONFIGURE OUTPUT missing_calls.inc CONTENT "${missing}")
list(TRANSFORM aliases PREPEND "LINKER:--defsym=")

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp calls/*.cpp)
add_library(gfxsim_hip_calls OBJECT ${sources})
target_link_libraries(gfxsim_hip_calls PUBLIC gfxsim_sim PRIVATE gfxsim_llvm)
target_include_directories(gfxsim_hip_calls PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(gfxsim_hip_calls PRIVATE -O1)
gfxsim_precompile(gfxsim_hip_calls)

add_library(gfxsim_redirect MODULE redirect.c)
target_compile_definitions(gfxsim_redirect PRIVATE $<$<BOOL:${GFXSIM_PORTABLE}>:GFXSIM_PORTABLE>)
add_library(gfxsim_clock MODULE clock.c)
add_library(gfxsim_watch MODULE watch.c)
set_target_properties(gfxsim_redirect gfxsim_clock gfxsim_watch PROPERTIES
  LINK_LIBRARIES "${system_libraries}" LIBRARY_OUTPUT_DIRECTORY "$<1:${hip_folder}>")
add_subdirectory(management)

add_custom_target(gfxsim_hip COMMAND "${CMAKE_COMMAND}" -E create_symlink libamdhip64.so.7 "${hip_folder}/libamdhip64.so")
add_dependencies(gfxsim_hip gfxsim_redirect gfxsim_clock gfxsim_watch gfxsim_rocm_smi)
foreach(release 5 6 7)
  foreach(level "" ${cpu_levels})
    set(library gfxsim_hip${release}${level})
    gfxsim_add_shared_library(${library} "${level}" "${hip_folder}" "${install_hip_folder}")
    target_sources(${library} PRIVATE release.c no_destructors.c)
    target_compile_definitions(${library} PRIVATE GFXSIM_HIP_RELEASE=${release})
    target_link_libraries(${library} PRIVATE gfxsim_hip_calls)
    # It is never unloaded, since its threads outlive any call.
    target_link_options(${library} PRIVATE ${aliases}
      "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/symbols.map,-z,nodelete,-Bsymbolic"
      "LINKER:--wrap=__cxa_atexit,--wrap=__cxa_thread_atexit"
      "LINKER:--export-dynamic-symbol=gfxsim_note_launch,--export-dynamic-symbol=gfxsim_start_watch")
    # A sanitizer's runtime is in the program, and not in a library.
    if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      target_link_options(${library} PRIVATE "LINKER:-z,defs")
    endif()
    set_target_properties(${library} PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.${release}
      LINK_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/symbols.map")
    add_dependencies(gfxsim_hip ${library})
  endforeach()
endforeach()
