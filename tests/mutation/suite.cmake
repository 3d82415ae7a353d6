add_executable(gfxsim_mutate mutation/tool/main.cpp mutation/mutation.cpp)
target_link_libraries(gfxsim_mutate PRIVATE gfxsim_cli)
target_compile_options(gfxsim_mutate PRIVATE -O0)
