/* Prints the gigabytes of vectors that this processor puts in a second through each kind of
 * arithmetic, in the order of TwArithmeticUnit; then the GB/s at which it reads each number of
 * bytes that standard input names; then that of the last when all cores read. The runner defines
 * VECTOR_BYTES and CORES. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));

/* Twelve independent chains hide the latency of the pipes, and fit sixteen registers. Each try is
 * short, so that some run undisturbed. */
enum { CHAINS = 12, ROUNDS = 10000, STREAMS = 4, TRY_BYTES = 8 << 20 };

/* Keeps the compiler from knowing the operands, or dropping the results. */
static volatile int opaque = 1;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

typedef struct {
  const Words *data;
  size_t count, next;
} ReadSpan;

/* Each kind of work returns the bytes that it got through. `step` takes the chain's value `x`, the
 * value `y` of another, and a constant `c`. */
#define DEFINE_ARITHMETIC(name, Vector, Element, step)                                             \
  static double name(ReadSpan *unused) {                                                           \
    Vector c = (Vector){0} + (Element)opaque, chains[CHAINS], total = {0};                         \
    (void)unused;                                                                                  \
    _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) chains[i] = c + (Element)opaque;     \
    for (int round = 0; round < ROUNDS; round++) {                                                 \
      _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) {                                  \
        Vector x = chains[i], y = chains[(i + CHAINS / 2) % CHAINS];                               \
        (void)y;                                                                                   \
        chains[i] = step;                                                                          \
      }                                                                                            \
    }                                                                                              \
    _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) total += chains[i];                  \
    volatile Vector result = total;                                                                \
    (void)result;                                                                                  \
    return (double)ROUNDS * CHAINS * VECTOR_BYTES;                                                 \
  }

DEFINE_ARITHMETIC(multiply_floats, Floats, float, (x * c + c))
DEFINE_ARITHMETIC(add_floats, Floats, float, (x + c))
DEFINE_ARITHMETIC(mix_floats, Floats, float, (i % 2 ? x * c + c : x + c))
DEFINE_ARITHMETIC(divide_floats, Floats, float, (c / x))
DEFINE_ARITHMETIC(add_integers, Words, uint32_t, (i < CHAINS / 2 ? x + y : x ^ y))
DEFINE_ARITHMETIC(multiply_integers, Shorts, uint16_t, (x * y))

/* Reads the next part of the span, in several streams as kernels do. */
static double read_on(ReadSpan *span) {
  Words sums[STREAMS] = {{0}};
  size_t stream = span->count / STREAMS / 2 * 2, left = TRY_BYTES / sizeof(Words) / STREAMS;
  while (left > 0) {
    size_t length = stream - span->next < left ? stream - span->next : left;
    const volatile Words *at = span->data + span->next;
    for (const volatile Words *end = at + length; at < end; at += 2)
#pragma GCC unroll 4
      for (int i = 0; i < STREAMS; i++)
        sums[i] += at[i * stream] + at[i * stream + 1];
    span->next = (span->next + length) % stream;
    left -= length;
  }
  volatile Words result = sums[0] + sums[1] + sums[2] + sums[3];
  (void)result;
  return TRY_BYTES;
}

static void print_best_rate(double (*work)(ReadSpan *), ReadSpan span, double seconds) {
  double best = 0;
  for (double end = now() + seconds, start; (start = now()) < end;) {
    double amount = work(&span), rate = amount / (now() - start);
    best = rate > best ? rate : best;
  }
  printf("%f\n", best * 1e-9);
}

static void *read_whole(void *span) {
  for (double left = (double)(((ReadSpan *)span)->count * sizeof(Words)); left > TRY_BYTES / 2;)
    left -= read_on(span);
  return NULL;
}

/* Each thread reads a part of its own. */
static double read_together(ReadSpan *span) {
  size_t most = span->count * sizeof(Words) / TRY_BYTES, count = CORES < most ? CORES : most;
  size_t tries = count > 0 ? most / count : 0, started = 0;
  ReadSpan parts[CORES];
  pthread_t threads[CORES];
  for (; started < count; started++) {
    size_t length = tries * TRY_BYTES / sizeof(Words);
    parts[started] = (ReadSpan){span->data + started * length, length, 0};
    if (pthread_create(&threads[started], NULL, read_whole, &parts[started]) != 0)
      break;
  }
  for (size_t i = 0; i < started; i++)
    pthread_join(threads[i], NULL);
  return (double)(started * tries) * TRY_BYTES;
}

int main(void) {
  double (*const kinds[])(ReadSpan *) = {multiply_floats, add_floats,   mix_floats,
                                         divide_floats,   add_integers, multiply_integers};
  ReadSpan span = {NULL, 0, 0};
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
    print_best_rate(kinds[i], span, i == 0 ? 0.08 : 0.03);
  void *data = NULL;
  for (uint64_t bytes; fread(&bytes, sizeof bytes, 1, stdin) == 1;) {
    free(data);
    if (posix_memalign(&data, 4096, bytes) != 0)
      return 1;
    memset(data, 1, bytes);
    span = (ReadSpan){data, bytes / sizeof(Words), 0};
    print_best_rate(read_on, span, 0.07);
  }
  print_best_rate(read_together, span, 0.07);
  free(data);
  return 0;
}
