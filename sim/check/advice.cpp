#include "sim/check/advice.h"

#include <algorithm>

#include "sim/support/files.h"
#include "sim/support/text.h"

namespace gfxsim::check {
namespace {

enum class SourceLanguage : u8 { hip, opencl, triton };

std::optional<SourceLanguage> language_at(const CodePlace& place) {
  const std::string& line = place.callers.empty() ? place.source : place.callers.back();
  const std::string extension = lower_case(fs::path(line.substr(0, line.rfind(':'))).extension().string());
  if (extension == ".py") return SourceLanguage::triton;
  if (extension == ".cl") return SourceLanguage::opencl;
  constexpr auto kCpp =
      std::to_array<std::string_view>({".hip", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".h", ".hpp", ".inl"});
  return std::ranges::count(kCpp, extension) != 0 ? std::optional(SourceLanguage::hip) : std::nullopt;
}

struct Advice {
  std::string_view rule;
  std::array<std::string_view, 3> by_language;
};

constexpr std::string_view kTritonOwnsLds =
    "Triton places the barriers for the LDS itself, so the compiler is the suspect; in Gluon, put a barrier "
    "between the two";
constexpr std::array<std::string_view, 3> kRelease = {
    "call `__threadfence()` before the flag is written, or write it with a release at agent scope",
    "write the flag with `memory_order_release` and `memory_scope_device`",
    "call `tl.debug_barrier()`, and then write the flag with an atomic that has `sem=\"release\"` and "
    "`scope=\"gpu\"`"};
constexpr std::array<std::string_view, 3> kAcquire = {
    "call `__threadfence()` after the flag is read, or read it with an acquire at agent scope",
    "read the flag with `memory_order_acquire` and `memory_scope_device`",
    "read the flag with an atomic that has `sem=\"acquire\"` and `scope=\"gpu\"`"};
constexpr std::array<std::string_view, 3> kGlobalBarrier = {
    "put `__syncthreads()` between the two", "put `barrier(CLK_GLOBAL_MEM_FENCE)` between the two",
    "put `tl.debug_barrier()` between the two"};

constexpr auto kAdvice = std::to_array<Advice>({
    {"missing-barrier",
     {"put `__syncthreads()` between the two", "put `barrier(CLK_LOCAL_MEM_FENCE)` between the two",
      kTritonOwnsLds}},
    {"pending-at-barrier",
     {"use `__syncthreads()`, which waits for the access first, in place of a bare barrier",
      "give the barrier `CLK_LOCAL_MEM_FENCE`, so that it waits for the access first", kTritonOwnsLds}},
    {"unordered-waves", kGlobalBarrier},
    {"global-store-pending", kGlobalBarrier},
    {"published-early", kRelease},
    {"published-without-scope", kRelease},
    {"read-without-scope", kAcquire},
    {"first-read-without-scope", kAcquire},
    {"offset-wraps",
     {"compute the offset as a `size_t` or an `int64_t`, from its first product on",
      "compute the offset as a `size_t`, from its first product on",
      "convert the index with `.to(tl.int64)` before it is multiplied by the stride"}},
});

}  // namespace

void advise_in_source_language(Finding& finding, bool may_have_inline_assembly) {
  const std::optional<SourceLanguage> language = finding.place ? language_at(*finding.place) : std::nullopt;
  if (!language || finding.fix.empty()) return;
  if (const auto* advice = std::ranges::find(kAdvice, finding.rule, &Advice::rule); advice != kAdvice.end()) {
    // This names its remedy in Triton's terms already.
    if (language == SourceLanguage::triton && mentions(finding.fix, "PINGPONG")) return;
    const bool names_instruction =
        may_have_inline_assembly && mentions(finding.fix, "`") && language != SourceLanguage::triton;
    finding.fix = std::string(advice->by_language[static_cast<std::size_t>(*language)]) +
                  (names_instruction ? ". In inline assembly: " + finding.fix : "");
  } else if (finding.rule == "register-in-flight" ||
             (finding.kind == FindingKind::hazard && mentions(finding.rule, "wait"))) {
    finding.fix = may_have_inline_assembly
                      ? finding.fix +
                            ". The compiler adds none for inline assembly; if neither line is inline "
                            "assembly, suspect the compiler"
                      : "no source line controls this, so the compiler is the suspect: try another version "
                        "of it, and report the fault. In machine code: " +
                            finding.fix;
  }
}

}  // namespace gfxsim::check
