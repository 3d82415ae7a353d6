# What the Python package calls in libgfxsim.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gfxsim_python OBJECT ${sources})
target_link_libraries(gfxsim_python PUBLIC gfxsim_sim PRIVATE gfxsim_llvm)
target_compile_options(gfxsim_python PRIVATE -O1)
