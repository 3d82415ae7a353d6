// What the standard library's headers expect of HIP's. A source that includes one gets this first.
#pragma once

#include <stdlib.h>

extern "C" {
__attribute__((device)) void* malloc(size_t bytes);
__attribute__((device)) void free(void* memory);
__attribute__((device, noreturn)) inline void __assert_fail(const char*, const char*, unsigned, const char*) {
  __builtin_trap();
}
}
