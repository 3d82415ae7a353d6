# Where things lie in the build folder, and under the prefix of an install. sim/support/installation.cpp finds them there.

# What `exec` and `compare` start and load.
set(hip_folder "${PROJECT_BINARY_DIR}/hip")
set(library_folder "${PROJECT_BINARY_DIR}/lib")
set(library_file libgfxsim.so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(manuals_folder "${PROJECT_BINARY_DIR}/manuals")

if(GFXSIM_INSTALL)
  include(GNUInstallDirs)
  set(install_data_folder "${CMAKE_INSTALL_DATADIR}/gfxsim")
  set(install_hip_folder "${CMAKE_INSTALL_LIBDIR}/gfxsim/hip")
  if(NOT GFXSIM_PORTABLE)
    # For an LLVM outside the loader's folders.
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
    # Otherwise CMake pads the build's RPATH with an empty entry, which means the current folder.
    set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
  endif()
else()
  # GNUInstallDirs would write to a parent's cache.
  set(install_data_folder share/gfxsim)
  set(install_hip_folder lib/gfxsim/hip)
endif()
