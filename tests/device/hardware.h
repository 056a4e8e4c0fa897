/* The simulated devices beside this file, and kernels for them. */
#pragma once

#include "codegen/runner/check.h"
#include "tests/intrinsics/helpers.h"

#define PRODUCT                                                                                    \
  "kernel product(A: i8[M, K], B: i8[K, N]) -> C {\n sample M = 9, K = 10, N = 7\n"                \
  " C[i < M, j < N] = sum(k < K, i32(A[i, k]) * i32(B[k, j]))\n}\n"
#define TILES "tile C.i C.j 4 4 -> io jo ii ji\nsplit C.k 4 -> ko ki\nreorder C io jo ko ii ji ki\n"
#define CACHES                                                                                     \
  TILES "cache_write C at C.jo -> Ca scope=accumulator\n"                                          \
        "cache_read A at C.ko -> As scope=scratchpad\n"                                            \
        "cache_read B at C.ko -> Bs scope=scratchpad\n"
#define LOADS "tensorize As.d0 with left\ntensorize Bs.d0 with right\n"
#define MAPPED CACHES LOADS "tensorize C.ii with multiply\ntensorize Ca.i with store\n"

/* Three halvings, of which no more than two buffers are alive at once. */
#define EIGHTH                                                                                     \
  "kernel eighth(X: f32[M, N]) -> Y {\n sample M = 9, N = 19\n"                                    \
  " H[i < M, j < N] = X[i, j] * 0.5\n Q[i < M, j < N] = H[i, j] * 0.5\n"                           \
  " Y[i < M, j < N] = Q[i, j] * 0.5\n}\n"
#define EIGHTH_MAPPED                                                                              \
  "tile Y.i Y.j 4 8 -> io jo ii ji\ncompute_at Q Y.jo scope=lanes\n"                               \
  "compute_at H Y.jo scope=lanes\ncache_read X at Y.jo -> Xs scope=lanes\n"                        \
  "cache_write Y at Y.jo -> Ys scope=lanes\ntensorize Xs.d1 with row_in\n"                         \
  "tensorize H.i with halve\ntensorize Q.i with halve\ntensorize Y.ii with halve\n"                \
  "tensorize Ys.j with row_out\n"

/* `kernel`, and then the file of a device, in which each `old` is `new` unless they are NULL. */
char *join_hardware(const char *kernel, const char *device, const char *old, const char *new);
TwCheck *check_on(const TwSchedule *schedule, const char *target, double effort);
