// The two ways of writing a 16-bit operand in assembly.
#include "sim/code/compiler.h"
#include "sim/support/errors.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

TEST_CASE("assembly may name a register or its half, whichever the assembler prefers") {
  const Folder folder;
  for (const char* target : {"gfx1100", "gfx1201"}) {
    const auto assemble = [&](const std::string& line) {
      return compile(folder.write("halves.s", line + "\n"), TargetId{target}, {});
    };
    for (const char* operand : {"v1", "v1.l"})
      CHECK(assemble(std::string("v_cvt_f32_f16 v0, ") + operand).find("\x01\x17\x00\x7e", 0, 4) !=
            std::string::npos);
    CHECK_THROWS_AS(assemble("v_cvt_f32_f16 v0, v[1:2]"), InputError);
  }
}

}  // namespace
}  // namespace gfxsim::test
