/* Prints this processor's f32 GFLOP/s, then the GB/s at which it reads each number of bytes that
 * standard input names. VECTOR_BYTES is defined by the runner. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef float Floats __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES)));

/* Twelve independent chains hide the latency of two pipes, and fit sixteen registers. */
enum { CHAINS = 12, ROUNDS = 100000, STREAMS = 4 };

/* Keeps the compiler from knowing the operands, or dropping the results. */
static volatile float opaque = 0.5F;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Each returns the operations or bytes that it got through. */
static double multiply_and_add(const Words *unused, size_t count) {
  Floats factor = (Floats){0} + opaque, sums[CHAINS], total = {0};
  (void)unused, (void)count;
#pragma GCC unroll 12
  for (int i = 0; i < CHAINS; i++)
    sums[i] = factor * opaque;
  for (int round = 0; round < ROUNDS; round++)
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
      sums[i] = sums[i] * factor + factor;
#pragma GCC unroll 12
  for (int i = 0; i < CHAINS; i++)
    total += sums[i];
  float lanes = 0;
  for (size_t lane = 0; lane < VECTOR_BYTES / sizeof(float); lane++)
    lanes += total[lane];
  opaque = lanes > 0 ? 0.5F : 0.25F;
  return 2.0 * ROUNDS * CHAINS * VECTOR_BYTES / sizeof(float);
}

static double read_all(const Words *data, size_t count) {
  Words sums[STREAMS] = {{0}};
  size_t passes = 1 + (1 << 18) / count;
  for (size_t pass = 0; pass < passes; pass++)
    for (const Words *at = data; at + STREAMS <= data + count; at += STREAMS)
#pragma GCC unroll 4
      for (int i = 0; i < STREAMS; i++)
        sums[i] += ((const volatile Words *)at)[i];
  opaque = (sums[0] + sums[1] + sums[2] + sums[3])[0] ? 0.5F : 0.25F;
  return (double)(passes * count * sizeof *data);
}

static void print_best_rate(double (*work)(const Words *, size_t), const Words *data,
                            size_t count) {
  double best = 0;
  for (double end = now() + 0.12, start; (start = now()) < end;) {
    double amount = work(data, count), rate = amount / (now() - start);
    best = rate > best ? rate : best;
  }
  printf("%f\n", best * 1e-9);
}

int main(void) {
  print_best_rate(multiply_and_add, NULL, 0);
  for (uint64_t bytes; fread(&bytes, sizeof bytes, 1, stdin) == 1;) {
    void *data = NULL;
    if (posix_memalign(&data, 4096, bytes) != 0)
      return 1;
    memset(data, 1, bytes);
    print_best_rate(read_all, data, bytes / sizeof(Words));
    free(data);
  }
  return 0;
}
