/* The measured limits of a host. */
#pragma once

#include "codegen/runner/options.h"

/* For one thread, with the vectors of the target. */
typedef struct {
  double gflops; /* f32 multiplies and adds */
  /* Gigabytes read in a second from L1, L2, L3, then memory. */
  double bandwidth[TW_CACHE_LEVELS + 1];
} TwRoofline;

/* Takes about a second. */
bool tw_measure_roofline(const TwRunOptions *options, GCancellable *cancellable,
                         TwRoofline *roofline, GError **error);
