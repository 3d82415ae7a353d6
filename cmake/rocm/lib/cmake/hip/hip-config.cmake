# The package `hip`, made of ROCm's headers and gfxsim's stand-in runtime. HipToolchain.cmake sets its variables.

set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
foreach(gfxsim_prefix hip HIP)
  set(${gfxsim_prefix}_INCLUDE_DIR "${gfxsim_hip_headers}")
  set(${gfxsim_prefix}_INCLUDE_DIRS "${gfxsim_hip_headers}")
  set(${gfxsim_prefix}_LIBRARIES hip::host hip::device)
endforeach()
if(TARGET hip::host)
  return()
endif()

add_library(hip::amdhip64 SHARED IMPORTED)
set_target_properties(hip::amdhip64 PROPERTIES
  IMPORTED_LOCATION "${gfxsim_hip_library}"
  INTERFACE_INCLUDE_DIRECTORIES "${gfxsim_hip_headers}"
  INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
add_library(hip::host INTERFACE IMPORTED)
set_property(TARGET hip::host PROPERTY INTERFACE_LINK_LIBRARIES hip::amdhip64)

set(gfxsim_architectures ${GPU_TARGETS} ${AMDGPU_TARGETS} "${gfxsim_hip_target}")
list(REMOVE_DUPLICATES gfxsim_architectures)
list(JOIN gfxsim_architectures " --offload-arch=" gfxsim_architectures)
add_library(hip::device INTERFACE IMPORTED)
set_target_properties(hip::device PROPERTIES
  INTERFACE_LINK_LIBRARIES hip::host
  INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip --offload-arch=${gfxsim_architectures} ${gfxsim_hip_flags}>")
