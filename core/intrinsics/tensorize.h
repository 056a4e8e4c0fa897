/* Replaces a region of loops with an abstract call of an intrinsic. */
#pragma once

#include "core/analysis/facts.h"

/* `formal=actual` in a tensorize step. */
typedef struct {
  const char *formal;
  const char *actual;
} TwOperandChoice;
typedef TW_LIST(TwOperandChoice) TwOperandChoices;

typedef struct {
  const TwIntrinsic *intrinsic;
  TwOperandChoices choices;
  /* A perfect nest of FORs from 0, and IFs that guard tails, around one store with its claim. */
  const TwStmt *loops;
  /* For a reduction that starts in this region, the nest that clears its output; else NULL. */
  const TwStmt *init;
  TwOrigin origin;
  const TwKernel
      *kernel; /* whose parameters may fill scalars that the description never mentions */
} TwRegion;

/* Returns what replaces `init` and `loops`, built in the arena of `facts`, which hold just outside
 * the region. Refuses a region that does not match, with the first real difference. */
const TwStmt *tw_tensorize_region(TwFacts *facts, const TwRegion *region, GError **error);

/* Run once on the whole lowered function: aligns the buffers as its calls demand. Builds in the
 * arena of `func`. */
const TwFunc *tw_settle_demands(const TwFunc *func);

/* A `replace_load` or `replace_store` step. */
typedef struct {
  const char *tensor; /* a buffer's name */
  bool is_store;
  const TwIntrinsic *intrinsic;
  int step;
} TwReplacement;
typedef TW_LIST(TwReplacement) TwReplacements;

/* Turns the accesses into calls, or refuses. Builds in the arena of `func`. */
const TwFunc *tw_replace_accesses(const TwFunc *func, TwReplacements replacements, GError **error);
