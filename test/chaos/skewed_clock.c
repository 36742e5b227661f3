// Preloaded into a node, this shifts its wall clock by the seconds in the file "skew" of its
// working directory, a 64-bit number that may change at any time.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t* skew;

__attribute__((constructor)) static void MapSkew(void) {
  const int file = open("skew", O_RDONLY);
  void* const mapped = mmap(NULL, sizeof *skew, PROT_READ, MAP_SHARED, file, 0);
  if (mapped == MAP_FAILED) abort();
  close(file);
  skew = mapped;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (syscall(SYS_clock_gettime, clock, time) != 0) return -1;
  if (clock == CLOCK_REALTIME && skew != NULL) time->tv_sec += *skew;
  return 0;
}
