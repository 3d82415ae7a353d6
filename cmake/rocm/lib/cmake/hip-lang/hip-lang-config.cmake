# What enable_language(HIP) links each HIP target with.

include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  set_target_properties(hip-lang::device PROPERTIES
    INTERFACE_LINK_LIBRARIES hip::host
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:HIP>:SHELL:${gfxsim_hip_flags}>"
    INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:HIP>:-no-hip-rt>")
endif()
