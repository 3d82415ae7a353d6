// An audit module for the dynamic loader, which `exec --time` adds. Most benchmarks time their launches with
// std::chrono, so it gives the program clocks on which a launch takes its predicted time. Libraries keep the
// host's clocks, since the simulator itself waits on them.
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

static const int64_t kSecond = 1000000000;

// All times are in nanoseconds.
static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static int64_t last_reading;       // of the host's steady clock
static int64_t epoch;              // what the host's system clock was ahead of that at the start
static _Atomic int64_t lag;        // of the program's clocks behind the host's
static int64_t predicted;          // for the launches since the last reading
static bool launched;  // or waited for a launch, since the last reading

static int64_t host_time(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

static void note_launch(int64_t nanoseconds) {
  while (atomic_flag_test_and_set(&is_locked)) continue;
  launched = true;
  predicted += nanoseconds;
  atomic_flag_clear(&is_locked);
}

// As with events, only the kernels count between two readings that have a launch between them.
static int64_t steady_now(void) {
  while (atomic_flag_test_and_set(&is_locked)) continue;
  const int64_t reading = host_time(CLOCK_MONOTONIC);
  if (launched) lag += reading - last_reading - predicted;
  last_reading = reading;
  launched = false;
  predicted = 0;
  const int64_t now = reading - lag;
  atomic_flag_clear(&is_locked);
  return now;
}

static int64_t system_now(void) { return steady_now() + epoch; }

// A timed wait hands the system a deadline from these clocks, and would end early if that were not moved.
static struct timespec on_host(const struct timespec* deadline) {
  const int64_t nanoseconds = deadline->tv_nsec + (lag > 0 ? lag : 0);
  return (struct timespec){deadline->tv_sec + nanoseconds / kSecond, nanoseconds % kSecond};
}

static int (*host_timed_wait)(pthread_cond_t*, pthread_mutex_t*, const struct timespec*);
static int timed_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, const struct timespec* deadline) {
  const struct timespec moved = on_host(deadline);
  return host_timed_wait(condition, mutex, &moved);
}

static int (*host_clock_wait)(pthread_cond_t*, pthread_mutex_t*, clockid_t, const struct timespec*);
static int clock_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                      const struct timespec* deadline) {
  const struct timespec moved = on_host(deadline);
  return host_clock_wait(condition, mutex, clock, &moved);
}

// std::future waits through one of these for each clock.
typedef bool FutureWait(void* self, unsigned* word, unsigned value, bool is_timed, int64_t seconds,
                        int64_t nanoseconds);

static FutureWait* host_system_future_wait;
static bool system_future_wait(void* self, unsigned* word, unsigned value, bool is_timed, int64_t seconds,
                               int64_t nanoseconds) {
  const struct timespec moved = on_host(&(struct timespec){seconds, nanoseconds});
  return host_system_future_wait(self, word, value, is_timed, moved.tv_sec, moved.tv_nsec);
}

static FutureWait* host_steady_future_wait;
static bool steady_future_wait(void* self, unsigned* word, unsigned value, bool is_timed, int64_t seconds,
                               int64_t nanoseconds) {
  const struct timespec moved = on_host(&(struct timespec){seconds, nanoseconds});
  return host_steady_future_wait(self, word, value, is_timed, moved.tv_sec, moved.tv_nsec);
}

unsigned la_version(unsigned version) {
  last_reading = host_time(CLOCK_MONOTONIC);
  epoch = host_time(CLOCK_REALTIME) - last_reading;
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

unsigned la_objopen(struct link_map* object, Lmid_t space, uintptr_t* cookie) {
  (void)space;
  // Only the program itself has no name.
  const bool is_program = object->l_name[0] == '\0';
  *cookie = is_program;
  return LA_FLG_BINDTO |
         (is_program || strstr(object->l_name, "/libamdhip64.so") != NULL ? LA_FLG_BINDFROM : 0);
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to, unsigned* flags,
                       const char* name) {
  static const struct {
    const char* start_of_name;
    void* ours;
    void* original;
  } replacements[] = {
      {"_ZNSt6chrono3_V212steady_clock3nowEv", steady_now, NULL},
      {"_ZNSt6chrono3_V212system_clock3nowEv", system_now, NULL},
      {"pthread_cond_timedwait", timed_wait, &host_timed_wait},
      {"pthread_cond_clockwait", clock_wait, &host_clock_wait},
      {"_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_until", system_future_wait,
       &host_system_future_wait},
      {"_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until", steady_future_wait,
       &host_steady_future_wait},
  };
  (void)index;
  (void)to;
  (void)flags;
  if (strcmp(name, "gfxsim_note_launch") == 0) return (uintptr_t)note_launch;
  const bool is_for_program = *from != 0;
  for (size_t each = 0; is_for_program && each < sizeof replacements / sizeof *replacements; ++each) {
    const char* start = replacements[each].start_of_name;
    if (strncmp(name, start, strlen(start)) != 0) continue;
    if (replacements[each].original != NULL)
      memcpy(replacements[each].original, &symbol->st_value, sizeof symbol->st_value);
    return (uintptr_t)replacements[each].ours;
  }
  return symbol->st_value;
}
