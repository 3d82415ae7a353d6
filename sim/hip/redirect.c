// An audit module for the dynamic loader, which gives it the stand-in wherever it would look for libamdhip64.
// LD_LIBRARY_PATH alone loses to an RPATH or a full path, and LD_PRELOAD would load LLVM into every child.
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned stage) {
  (void)cookie;
  const char* file = basename(name);
  if (stage != LA_SER_ORIG || strncmp(file, "libamdhip64.so", 14) != 0) return (char*)name;
  if (strncmp(file + 14, ".5", 2) == 0) return GFXSIM_HIP_DIR "/libamdhip64.so.5";
  if (strncmp(file + 14, ".6", 2) == 0) return GFXSIM_HIP_DIR "/libamdhip64.so.6";
  return GFXSIM_HIP_DIR "/libamdhip64.so.7";
}
