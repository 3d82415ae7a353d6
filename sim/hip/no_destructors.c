// Kernels still run while a program exits, and programs call HIP from their own destructors. So the linker sends
// the library's requests for destructors here, where those that `exit` would run are dropped.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

typedef void Destructor(void* object);

int __real___cxa_thread_atexit(Destructor* destroy, void* object, void* library);

int __wrap___cxa_thread_atexit(Destructor* destroy, void* object, void* library) {
  return syscall(SYS_gettid) == getpid() ? 0 : __real___cxa_thread_atexit(destroy, object, library);
}

int __wrap___cxa_atexit(Destructor* destroy, void* object, void* library) {
  (void)destroy;
  (void)object;
  (void)library;
  return 0;
}
