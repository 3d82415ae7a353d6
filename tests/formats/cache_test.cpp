// The compile cache never gives the code of an earlier state of the files.
#include <cstdlib>

#include "sim/code/compiler.h"
#include "sim/code/dependencies.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

struct Cached : Folder {
  std::string built(const std::string& source) const {
    return compile(*this / source, TargetId::parse("gfx942"), {});
  }

  /// Whether the code follows `file` from `before` to `after`.
  bool follows(const std::string& source, const std::string& file, const std::string& before,
               const std::string& after) const {
    write(file, before);
    const std::string first = built(source);
    write(file, after);
    return built(source) != first;
  }

  Variable cache{"GFXSIM_CACHE", *this / "cache"};
  Variable path{"CPATH", *this / "near:" + *this / "far"};
};

std::string storing(const std::string& value) {
  return "\n__global__ void k(int* p) { *p = " + value + "; }\n";
}

TEST_CASE("the cache follows what the assembler includes, in every language") {
  const Cached files;
  const std::string body = files / "body";
  const std::vector<std::pair<std::string, std::string>> sources = {
      {"k.s", assembly_kernel(".include \"body\"")},
      {"k.hip", "__global__ void k() { asm volatile(\".include \\\"" + body + "\\\"\"); }"},
      {"split.hip",
       "__global__ void k() { asm volatile(\"s_nop 0\\n\\x2eINC\"\n\"LUDE \\\"" + body + "\\\"\"); }"},
      {"raw.hip", "__global__ void k() { asm volatile(R\"(.include \"" + body + "\")\"); }"},
      {"k.cl", "kernel void k() { __asm volatile(\".include \\\"" + body + "\\\"\"); }"},
      {"k.ll", "define amdgpu_kernel void @k() {\ncall void asm sideeffect \".include \\22" + body +
                   "\\22\", \"\"()\nret void\n}\n"}};
  for (const auto& [name, text] : sources) {
    files.write(name, text);
    CHECK_MESSAGE(files.follows(name, "body", "s_nop 1\n", "s_nop 2\n"), name);
  }
  files.write("bytes.hip", "__global__ void k() { asm volatile(\".incbin \\\"" + body + "\\\"\"); }");
  CHECK(files.follows("bytes.hip", "body", "1111", "2222"));
}

TEST_CASE("the cache follows embedded files, pragmas and the search for headers") {
  const Cached files;
  files.write("embed.hip", storing("\n#embed \"byte\"\n"));
  CHECK(files.follows("embed.hip", "byte", "1", "2"));
  files.write("pack.hip",
              "#include \"n.h\"\n#pragma pack(N)\nstruct S { char a; int b; };" + storing("sizeof(S)"));
  CHECK(files.follows("pack.hip", "n.h", "#define N 1\n", "#define N 2\n"));

  files.write("k.hip", "#include <v.h>\n#if __has_include(<more.h>)\n#define V 9\n#endif" + storing("V"));
  files.write("far/v.h", "#define V 1\n");
  files.write("elsewhere/v.h", "#define V 3\n");
  std::set<std::string> objects = {files.built("k.hip"), files.built("k.hip")};
  files.write("near/v.h", "#define V 2\n");
  objects.insert(files.built("k.hip"));
  {
    const Variable path("CPATH", files / "elsewhere");
    objects.insert(files.built("k.hip"));
  }
  files.write("far/more.h", "");
  objects.insert(files.built("k.hip"));
  CHECK(objects.size() == 4);
}

TEST_CASE("the cache follows the compiler, and the options that the environment gives it") {
  const Cached files;
  files.write("k.hip", storing("p[1] + p[1]"));
  const std::string usual = files.built("k.hip");
  const Variable options("CCC_OVERRIDE_OPTIONS", "+-O0");
  CHECK((files.built("k.hip") != usual));

  const std::string clang = files.write("bin/clang", "1");
  std::set<std::string> stamps = {compiler_stamp(clang), compiler_stamp(clang)};
  for (const char* part :
       {"bin/clang", "bin/ld.lld", "bin/clang.cfg", "lib/libLLVM.so.22", "lib/libclang-cpp.so"}) {
    files.write(part, "22");
    stamps.insert(compiler_stamp(clang));
  }
  CHECK(stamps.size() == 6);
}

TEST_CASE("a rule for Make gives its files, whatever their names") {
  CHECK((prerequisites_in("object: /a.hip /b\\ c\\#.h \\\n  d$$:e.h\n") ==
         std::set<fs::path>{"/a.hip", "/b c#.h", "d$:e.h"}));
}

}  // namespace
}  // namespace gfxsim::test
