# An ordinary HIP project, which knows nothing of gfxsim. docs/hip-programs.md shows how to test it without a GPU.
cmake_minimum_required(VERSION 3.21)
project(reduce LANGUAGES CXX HIP)
find_package(hip REQUIRED)

add_executable(reduce reduce.hip)

enable_testing()
add_test(NAME reduce COMMAND reduce)
