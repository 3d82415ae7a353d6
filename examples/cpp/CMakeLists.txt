cmake_minimum_required(VERSION 3.24)
project(gfxsim_example LANGUAGES CXX)

# An installed gfxsim, or else one built from the checkout or git URL in GFXSIM_REPOSITORY.
if(GFXSIM_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(gfxsim GIT_REPOSITORY "${GFXSIM_REPOSITORY}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(gfxsim)
else()
  find_package(gfxsim 0.1 REQUIRED)
endif()

add_executable(example example.cpp)
target_link_libraries(example PRIVATE gfxsim::gfxsim)

enable_testing()
add_test(NAME example COMMAND example "${CMAKE_CURRENT_SOURCE_DIR}/saxpy.hip")
gfxsim_add_test(NAME bundled LAUNCH mfma TARGETS gfx942 gfx1100 ARGS -m 64 -n 64 -k 64)
