# The stand-in librocm_smi64, beside the stand-in HIP runtime. One file serves for every soname.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS missing_calls.txt)
file(STRINGS missing_calls.txt lines REGEX "^[^#]")
string(REGEX REPLACE "([^ ;]+)[ ;]*" "GFXSIM_MISSING(\\1)\n" missing "${lines}")
file(CONFIGURE OUTPUT missing_calls.inc CONTENT "${missing}")

add_library(gfxsim_rocm_smi SHARED rocm_smi.c)
target_include_directories(gfxsim_rocm_smi PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(gfxsim_rocm_smi PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gfxsim_rocm_smi PROPERTIES OUTPUT_NAME rocm_smi64 LIBRARY_OUTPUT_DIRECTORY "$<1:${hip_folder}>")
