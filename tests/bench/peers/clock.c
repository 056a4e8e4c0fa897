/* Times calls from C, so that Python's overhead is not counted. */
#include <stdint.h>
#include <time.h>

/* Every contender takes only integers and pointers, and ignores those beyond its own. */
typedef int (*Contender)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                         int64_t, int64_t, int64_t, int64_t);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* The seconds of one call, or -1 if a call fails. */
double time_calls(Contender call, const int64_t *a, int count) {
  double start = now();
  for (int i = 0; i < count; i++)
    if (call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]) != 0)
      return -1;
  return (now() - start) / count;
}
