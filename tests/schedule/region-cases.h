/* Each case bounds the work of one stage, and demands right values and a proof for all sizes.
 * `-m thorough` also adds random steps to each. */
#pragma once

#include "tests/support/support.h"

enum { SIZE = 48 };

typedef struct {
  const char *name; /* KERNEL/SCHEDULE */
  const char *steps;
  const char *stage;
  double most_runs; /* of its stores, with each size at SIZE */
  const char *has;  /* in the nest */
} TwRegionCase;

/* Adds a test for each case, under `prefix`. `file` has the kernels; unref it after the tests. */
TwProgram *tw_add_region_cases(const char *prefix, const char *file, const TwRegionCase *cases,
                               int count);
/* The kernel of that file which `name` starts with, after the steps; or NULL. */
TwSchedule *tw_try_region_steps(const char *name, const char *steps, GError **error);
