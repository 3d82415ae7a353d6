# The settings of `cpack`, which makes a .deb unless -G says otherwise.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The gfxsim authors")
set(CPACK_PACKAGE_VENDOR "The gfxsim authors")
set(CPACK_PACKAGE_DESCRIPTION [[
gfxsim executes the machine code of AMD GPU kernels, checks a GEMM's result
against Eigen, finds the bugs that hardware hides, and predicts the time.
It needs no GPU and no ROCm.]])
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git$" "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/" /__pycache__/)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
# These build kernels and HIP programs from their sources. dpkg-shlibdeps adds the libraries.
set(tools clang clang-tools lld llvm)
list(TRANSFORM tools APPEND -${LLVM_VERSION_MAJOR})
list(JOIN tools ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, cmake, hipcc, libamdhip64-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_SOURCE_DIR}/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Debian has its own names for two things.
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${doc_folder}" RENAME copyright)
if(GFXSIM_PORTABLE)
  install(FILES "${manuals_folder}/_gfxsim" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" OPTIONAL)
else()
  configure_file(PortableBuild.cmake.in PortableBuild.cmake @ONLY)
  set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_BINARY_DIR}/PortableBuild.cmake")
endif()

include(CPack)
