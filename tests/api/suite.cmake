target_link_libraries(test_api PRIVATE gfxsim::gfxsim)
set_property(TARGET test_api PROPERTY BUILD_WITH_INSTALL_RPATH OFF)
