# Gives the library gfxsim::gfxsim, the executable gfxsim::program and the function gfxsim_add_test.
include("${CMAKE_CURRENT_LIST_DIR}/gfxsimTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/GfxsimTest.cmake")
