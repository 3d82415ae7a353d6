# Under FetchContent or add_subdirectory: keeps the parent's settings from harming gfxsim, and ours from reaching it.

# A parent that is being debugged still wants a fast simulator, one that rounds as written, and none of its warnings.
string(APPEND CMAKE_CXX_FLAGS " ${CMAKE_CXX_FLAGS_RELEASE}")
add_compile_options(-fno-fast-math -w)
add_link_options(-fno-fast-math)
# Libraries are loaded by name.
set(CMAKE_DEBUG_POSTFIX "")

# project() gives our version to a parent that has none.
if(parents_version STREQUAL "")
  foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
    unset(CMAKE_PROJECT_VERSION${part} CACHE)
  endforeach()
endif()
