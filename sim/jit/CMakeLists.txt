# The lane functions as bitcode. The clang and opt of the LLVM that is linked make it, whatever compiles the rest.
find_program(GFXSIM_OPT opt HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
# The sources are compiled as one, so their private names must differ.
file(GLOB lane_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/isa_models/vector/*.cpp")
list(APPEND lane_sources "${PROJECT_SOURCE_DIR}/isa_models/scalar/alu.cpp")
list(TRANSFORM lane_sources REPLACE ".+" "#include \"\\0\"\n")
list(JOIN lane_sources "" includes)
file(CONFIGURE OUTPUT lane_functions.cpp CONTENT "@includes@" @ONLY)
set(bitcode "${CMAKE_CURRENT_BINARY_DIR}/lane_functions.bc")
add_custom_command(OUTPUT "${bitcode}" DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/lane_functions.cpp"
  DEPFILE "${bitcode}.d" VERBATIM COMMAND_EXPAND_LISTS
  COMMAND "${GFXSIM_CLANG}" -c -emit-llvm -std=c++20 -w -O3 -Xclang -disable-llvm-passes -fno-math-errno
          -ffp-contract=off -fno-jump-tables -fno-stack-protector -DGFXSIM_BITCODE "-I${PROJECT_SOURCE_DIR}"
          "-idirafter$<JOIN:$<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>,;-idirafter>"
          -MD -MF "${bitcode}.d" -MT "${bitcode}" lane_functions.cpp -o whole.bc
  COMMAND "${GFXSIM_OPT}" "-passes=internalize,globaldce,default<O3>" -vectorize-slp=false -vectorize-loops=false
          -inline-threshold=100000 whole.bc -o "${bitcode}")
file(CONFIGURE OUTPUT embedded.c @ONLY CONTENT [[
__asm__(".pushsection .rodata\n.balign 8\n"
        ".globl gfxsim_bitcode, gfxsim_bitcode_end\n.hidden gfxsim_bitcode, gfxsim_bitcode_end\n"
        "gfxsim_bitcode: .incbin \"@bitcode@\"\ngfxsim_bitcode_end:\n.popsection");
]])
set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/embedded.c" PROPERTY OBJECT_DEPENDS "${bitcode}")
add_library(gfxsim_bitcode OBJECT "${CMAKE_CURRENT_BINARY_DIR}/embedded.c")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gfxsim_jit OBJECT ${sources})
target_link_libraries(gfxsim_jit PRIVATE gfxsim_isa gfxsim_llvm)
