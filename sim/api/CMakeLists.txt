# libgfxsim: the whole simulator, behind include/gfxsim/gfxsim.h.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gfxsim_api OBJECT ${sources})
target_include_directories(gfxsim_api PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(gfxsim_api PUBLIC gfxsim_sim)
target_compile_options(gfxsim_api PRIVATE -O0)
# The public header has names that the simulator has too, so it must come last.
set_property(TARGET gfxsim_api PROPERTY UNITY_BUILD OFF)
target_compile_definitions(gfxsim_api PRIVATE GFXSIM_VERSION="${PROJECT_VERSION}")

function(gfxsim_add_api_library level)
  set(library gfxsim_library${level})
  gfxsim_add_shared_library(${library} "${level}" "${library_folder}" "${CMAKE_INSTALL_LIBDIR}" ${ARGN})
  target_link_libraries(${library} PRIVATE gfxsim_api gfxsim_python gfxsim_cli)
  target_link_options(${library} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${library} PROPERTIES OUTPUT_NAME gfxsim LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

gfxsim_add_api_library("" EXPORT gfxsim)
foreach(level IN LISTS cpu_levels)
  gfxsim_add_api_library(${level})
  add_dependencies(gfxsim_library gfxsim_library${level})
endforeach()

add_library(gfxsim::gfxsim ALIAS gfxsim_library)
set_property(TARGET gfxsim_library PROPERTY EXPORT_NAME gfxsim)
target_include_directories(gfxsim_library INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(gfxsim_library INTERFACE cxx_std_17)
