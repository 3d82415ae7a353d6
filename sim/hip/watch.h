// What the runtime gives the audit module watch.c, once it is to keep the program from some pages.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

/// It passes a signal on to the program. The runtime installs the handlers, since a stack cannot be unwound
/// through an audit module.
typedef void GfxsimHandler(int number, siginfo_t* details, void* context);

struct GfxsimWatch {
  /// What the program had for SIGSEGV and SIGTRAP.
  struct sigaction actions[2];
  /// A system call is about to use these bytes. `caller` is its return address.
  void (*use)(const void* start, size_t size, bool writes, const void* caller);
  /// They stay accessible until what it returns is released.
  int (*hold)(const void* start, size_t size);
  void (*release)(int hold);
};
