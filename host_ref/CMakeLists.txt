file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gfxsim_ref STATIC ${sources})
target_link_libraries(gfxsim_ref PUBLIC gfxsim_options fmt::fmt PRIVATE Eigen3::Eigen TBB::tbb)
gfxsim_precompile(gfxsim_ref)
