// An audit module for the dynamic loader, which `exec --check` adds. The checks protect the pages that the
// device uses, and this hides that from the program: its system calls still reach them, and it keeps its own
// handlers.
#define _GNU_SOURCE
#include "watch.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

static const struct GfxsimWatch* _Atomic watch;
static struct sigaction program_actions[2];

// Null unless the signal's handler is ours.
static struct sigaction* program_action(int number) {
  if (watch == NULL || (number != SIGSEGV && number != SIGTRAP)) return NULL;
  return &program_actions[number == SIGTRAP];
}

static void pass_on(int number, siginfo_t* details, void* context) {
  struct sigaction action = *program_action(number);
  const bool was_sent = details->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_IGN || action.sa_handler == SIG_DFL) {
    signal(number, SIG_DFL);
    // A fault comes again by itself.
    if (was_sent || number != SIGSEGV) raise(number);
    return;
  }
  if (action.sa_flags & SA_RESETHAND) program_action(number)->sa_handler = SIG_DFL;
  if (!(action.sa_flags & SA_NODEFER)) sigaddset(&action.sa_mask, number);
  sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
  action.sa_flags& SA_SIGINFO ? action.sa_sigaction(number, details, context) : action.sa_handler(number);
}

static GfxsimHandler* start_watch(const struct GfxsimWatch* given) {
  if (given != NULL) memcpy(program_actions, given->actions, sizeof program_actions);
  watch = given;
  return pass_on;
}

// A fault kills a thread that blocks its signal, so none may.
static int (*real_sigaction)(int, const struct sigaction*, struct sigaction*);
static int our_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  struct sigaction* kept = program_action(number);
  struct sigaction given = action != NULL ? *action : (struct sigaction){0};
  sigdelset(&given.sa_mask, SIGSEGV);
  if (kept == NULL) return real_sigaction(number, action != NULL ? &given : NULL, old);
  if (old != NULL) *old = *kept;
  if (action != NULL) *kept = given;
  return 0;
}

static sighandler_t (*real_signal)(int, sighandler_t);
static sighandler_t our_signal(int number, sighandler_t handler) {
  struct sigaction action = {.sa_handler = handler};
  if (program_action(number) == NULL) return real_signal(number, handler);
  our_sigaction(number, &action, &action);
  return action.sa_handler;
}

#define WRAP_MASK(name)                                                       \
  static int (*real_##name)(int, const sigset_t*, sigset_t*);                 \
  static int our_##name(int how, const sigset_t* set, sigset_t* old) {        \
    if (set == NULL || how == SIG_UNBLOCK) return real_##name(how, set, old); \
    sigset_t given = *set;                                                    \
    sigdelset(&given, SIGSEGV);                                               \
    return real_##name(how, &given, old);                                     \
  }
WRAP_MASK(sigprocmask)
WRAP_MASK(pthread_sigmask)

// Every call below has at most six arguments, none of them a float.
typedef long Transfer(long, long, long, long, long, long);

static long transfer(Transfer* real, const void* caller, const long* arguments, const struct iovec* parts,
                     size_t count, bool writes) {
  const struct GfxsimWatch* now = watch;
  uintptr_t begin = UINTPTR_MAX, end = 0;
  for (size_t each = 0; now != NULL && parts != NULL && count <= UIO_MAXIOV && each < count; ++each) {
    const uintptr_t start = (uintptr_t)parts[each].iov_base;
    now->use(parts[each].iov_base, parts[each].iov_len, writes, caller);
    if (start < begin) begin = start;
    if (start + parts[each].iov_len > end) end = start + parts[each].iov_len;
  }
  const int hold = begin < end ? now->hold((const void*)begin, end - begin) : -1;
  const long result =
      real(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  if (hold >= 0) now->release(hold);
  return result;
}

// Where a call's bytes are, in terms of its arguments a to f.
#define BYTES(start, size) &(struct iovec){(void*)(start), (size_t)(size)}, 1
#define PARTS (const struct iovec*)b, (size_t)(int)c
#define MESSAGE \
  b != 0 ? ((const struct msghdr*)b)->msg_iov : NULL, b != 0 ? ((const struct msghdr*)b)->msg_iovlen : 0

// The last column says whether the call writes to memory.
#define TRANSFERS(X)                                                                                        \
  X(read, BYTES(b, c), true)                                                                                \
  X(pread, BYTES(b, c), true)                                                                               \
  X(pread64, BYTES(b, c), true) X(__read_chk, BYTES(b, c), true) X(__pread_chk, BYTES(b, c), true) X(       \
      __pread64_chk, BYTES(b, c), true) X(recv, BYTES(b, c), true) X(recvfrom, BYTES(b, c), true)           \
      X(__recv_chk, BYTES(b, c), true) X(__recvfrom_chk, BYTES(b, c), true) X(getrandom, BYTES(a, b), true) \
          X(fread, BYTES(a, b* c), true) X(fread_unlocked, BYTES(a, b* c), true)                            \
              X(__fread_chk, BYTES(a, c* d), true) X(readv, PARTS, true) X(preadv, PARTS, true)             \
                  X(preadv64, PARTS, true) X(recvmsg, MESSAGE, true) X(write, BYTES(b, c), false)           \
                      X(pwrite, BYTES(b, c), false) X(pwrite64, BYTES(b, c), false)                         \
                          X(send, BYTES(b, c), false) X(sendto, BYTES(b, c), false)                         \
                              X(fwrite, BYTES(a, b* c), false) X(fwrite_unlocked, BYTES(a, b* c), false)    \
                                  X(writev, PARTS, false) X(pwritev, PARTS, false)                          \
                                      X(pwritev64, PARTS, false) X(sendmsg, MESSAGE, false)

#define WRAP_TRANSFER(name, parts, writes)                                                                \
  static Transfer* real_##name;                                                                           \
  static long our_##name(long a, long b, long c, long d, long e, long f) {                                \
    return transfer(real_##name, __builtin_return_address(0), (long[]){a, b, c, d, e, f}, parts, writes); \
  }
TRANSFERS(WRAP_TRANSFER)

unsigned la_version(unsigned version) { return version < LAV_CURRENT ? version : LAV_CURRENT; }

unsigned la_objopen(struct link_map* object, Lmid_t space, uintptr_t* cookie) {
  const bool is_libc = space == LM_ID_BASE && strstr(object->l_name, "/libc.so") != NULL;
  *cookie = is_libc;
  if (space != LM_ID_BASE) return 0;
  return LA_FLG_BINDFROM | (is_libc || strstr(object->l_name, "/libamdhip64.so") != NULL ? LA_FLG_BINDTO : 0);
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to, unsigned* flags,
                       const char* name) {
#define ENTRY(name, ...) {#name, our_##name, &real_##name},
  static const struct {
    const char* name;
    void* ours;
    void* real;
  } wrappers[] = {TRANSFERS(ENTRY) ENTRY(sigaction, ) ENTRY(signal, ) ENTRY(sigprocmask, )
                      ENTRY(pthread_sigmask, )};
  (void)index;
  (void)from;
  (void)flags;
  if (strcmp(name, "gfxsim_start_watch") == 0) return (uintptr_t)start_watch;
  const bool is_of_libc = *to != 0;
  for (size_t each = 0; is_of_libc && each < sizeof wrappers / sizeof *wrappers; ++each) {
    if (strcmp(name, wrappers[each].name) != 0) continue;
    memcpy(wrappers[each].real, &symbol->st_value, sizeof symbol->st_value);
    return (uintptr_t)wrappers[each].ours;
  }
  return symbol->st_value;
}
