// An audit module for the dynamic loader, which gives it our stand-ins wherever it would look for libamdhip64
// or librocm_smi64. LD_LIBRARY_PATH alone loses to an RPATH or a full path, and LD_PRELOAD would load LLVM
// into every child.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#if defined(GFXSIM_PORTABLE) && __GLIBC_PREREQ(2, 33)
#include <sys/platform/x86.h>

// The loader does not look in glibc-hwcaps for a full path, so its choice is repeated here.
static const char* level_folder(void) {
  if (!(CPU_FEATURE_ACTIVE(AVX) && CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) &&
        CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(FMA) &&
        CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(MOVBE)))
    return "";
  if (!(CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512CD) &&
        CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL)))
    return "glibc-hwcaps/x86-64-v3/";
  return "glibc-hwcaps/x86-64-v4/";
}
#else
static const char* level_folder(void) { return ""; }
#endif

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  // The loader holds its lock until it has copied this.
  static char stand_in[PATH_MAX];
  (void)cookie;
  const char* file = basename(name);
  Dl_info self;
  const bool is_hip = strncmp(file, "libamdhip64.so", 14) == 0;
  const bool is_management = strncmp(file, "librocm_smi64.so", 16) == 0;
  if (stage != LA_SER_ORIG || !(is_hip || is_management) || !dladdr(stand_in, &self)) return (char*)name;
  const int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
  if (is_management) {
    snprintf(stand_in, sizeof stand_in, "%.*slibrocm_smi64.so", folder_length, self.dli_fname);
    return stand_in;
  }
  const int release = strncmp(file + 14, ".5", 2) == 0 ? 5 : strncmp(file + 14, ".6", 2) == 0 ? 6 : 7;
  snprintf(stand_in, sizeof stand_in, "%.*s%slibamdhip64.so.%d", folder_length, self.dli_fname,
           level_folder(), release);
  return stand_in;
}
