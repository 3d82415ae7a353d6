# What an install holds. The shared libraries, one for each level of CPU, have their rules in cmake/CpuLevels.cmake.

set(GFXSIM_PYTHON_DIR lib/python3/dist-packages CACHE STRING "Where the Python package goes, under the prefix")
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gfxsim")
set(source "${PROJECT_SOURCE_DIR}")

# The program, and what it finds at run time.
if(GFXSIM_PORTABLE)
  file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET gfxsim PROPERTY INSTALL_RPATH "$ORIGIN/${to_libraries}")
endif()
set_property(TARGET gfxsim PROPERTY EXPORT_NAME program)
install(TARGETS gfxsim EXPORT gfxsim)
install(TARGETS gfxsim-device gfxsim_redirect gfxsim_clock gfxsim_watch gfxsim_rocm_smi DESTINATION "${install_hip_folder}")
install(FILES "${hip_folder}/libamdhip64.so" DESTINATION "${install_hip_folder}")
install(DIRECTORY "${source}/kernels" "${source}/devices" DESTINATION "${install_data_folder}"
  PATTERN __pycache__ EXCLUDE)

# For find_package.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(gfxsimConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY "${source}/include/" TYPE INCLUDE)
install(EXPORT gfxsim NAMESPACE gfxsim:: FILE gfxsimTargets.cmake DESTINATION "${config_folder}")
install(FILES gfxsimConfig.cmake "${CMAKE_CURRENT_BINARY_DIR}/gfxsimConfigVersion.cmake" "${source}/cmake/GfxsimTest.cmake"
  "${source}/cmake/HipToolchain.cmake" DESTINATION "${config_folder}")
install(DIRECTORY "${source}/cmake/rocm" DESTINATION "${config_folder}")

# The Python package. Through its metadata, pytest finds the plugin.
install(DIRECTORY "${source}/python/gfxsim" DESTINATION "${GFXSIM_PYTHON_DIR}" PATTERN __pycache__ EXCLUDE)
file(CONFIGURE OUTPUT METADATA CONTENT "Metadata-Version: 2.1\nName: gfxsim\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT entry_points.txt CONTENT "[pytest11]\ngfxsim.pytest_plugin = gfxsim.pytest_plugin\n")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/METADATA" "${CMAKE_CURRENT_BINARY_DIR}/entry_points.txt"
  DESTINATION "${GFXSIM_PYTHON_DIR}/gfxsim-${PROJECT_VERSION}.dist-info")
# Only under /usr does Python look in that folder. Under /usr/local and ~/.local it looks in these, which point to it.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND AND NOT GFXSIM_PORTABLE)
  set(path_entry ../../..)
  cmake_path(APPEND path_entry "${GFXSIM_PYTHON_DIR}")
  file(CONFIGURE OUTPUT gfxsim.pth CONTENT "${path_entry}\n")
  foreach(folder dist-packages site-packages)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/gfxsim.pth"
      DESTINATION "lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/${folder}")
  endforeach()
endif()

# The manuals. WriteManuals.cmake says when the first four are missing.
install(FILES "${manuals_folder}/gfxsim.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" OPTIONAL)
install(FILES "${manuals_folder}/gfxsim" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" OPTIONAL)
install(FILES "${manuals_folder}/_gfxsim" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" OPTIONAL)
install(FILES "${manuals_folder}/gfxsim.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" OPTIONAL)
set(doc_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/gfxsim")
install(FILES "${source}/README.md" "${source}/LICENSE" DESTINATION "${doc_folder}")
install(DIRECTORY "${source}/docs" "${source}/examples" DESTINATION "${doc_folder}" USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE PATTERN build* EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  include(Package.cmake)
endif()
