// Encodings whose unused fields are zero, which LLVM 22 rejects, decode as those that it writes itself.
#include <doctest/doctest.h>

#include <ostream>
#include <vector>

#include "isa_models/decode/disassembler.h"

namespace gfxsim::test {
namespace {

using Words = std::vector<u32>;

std::optional<isa::Disassembly> disassemble(const char* target, const Words& words) {
  return isa::Disassembler(*isa::find_target(target), 32).disassemble(std::as_bytes(std::span(words)));
}

struct Encoding {
  const char* text;
  Words llvm;
  Words unused;  // the bits that other assemblers leave clear
};

const std::vector<Encoding>& encodings() {
  static const std::vector<Encoding> all = {
      {"tensor_load_to_lds s[0:3], s[4:11]", {0xd0710001, 0x7c000000, 0x7c7c0400}, {0x400001, 0x7c000000, 0}},
      {"tensor_store_from_lds s[0:3], s[4:11], s[12:15], s[16:19]",
       {0xd0714001, 0x7c000000, 0x100c0400},
       {0x400001, 0x7c000000, 0}},
      {"v_wmma_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[0:15]",
       {0xcc884000, 0x1c024110},
       {0x4000, 0x18000000}},
      {"v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41",
       {0xcc350000, 0x4025328, 0xcc330000, 0x4023108},
       {0, 0x4000000, 0, 0}},
      {"v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[0:15], v40, v41",
       {0xcc350000, 0x4025328, 0xcc884000, 0x1c024110},
       {0, 0x4000000, 0x4000, 0x18000000}},
      {"v_wmma_scale16_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[0:15], v[40:41], v[42:43]",
       {0xcc3a0000, 0x4025528, 0xcc884000, 0x1c024110},
       {0, 0x4000000, 0x4000, 0x18000000}},
  };
  return all;
}

TEST_CASE("an instruction decodes the same with its unused fields set or clear") {
  for (const Encoding& encoding : encodings()) {
    Words cleared = encoding.llvm;
    for (std::size_t word = 0; word < cleared.size(); ++word) cleared[word] &= ~encoding.unused[word];
    REQUIRE(cleared != encoding.llvm);
    for (const Words& words : {encoding.llvm, cleared}) {
      const auto found = disassemble("gfx1250", words);
      REQUIRE(found.has_value());
      CHECK(found->text == encoding.text);
      CHECK(found->size == words.size() * 4);
    }
  }
}

TEST_CASE("they stay undecodable when cut short, and on a target that lacks them") {
  for (const Encoding& encoding : encodings()) {
    INFO(std::string(encoding.text));
    CHECK(!disassemble("gfx1201", encoding.llvm));
    CHECK(!disassemble("gfx1250", {encoding.llvm.front()}));
  }
}

}  // namespace
}  // namespace gfxsim::test
