/* Limits on schedules, well above real use. A refusal names the one that it meets. */
#pragma once

enum {
  TW_MAX_STEPS = 2000,
  TW_MAX_ADDED_STAGES = 256, /* caches, packs and partial results */
  TW_MAX_LOOP_DEPTH = 64,
  TW_MAX_LOOPS_PER_STAGE = 48,
  TW_MAX_LOOPS_PER_AXIS = 10,
  TW_MAX_SPLITS_PER_STAGE = 64, /* fuses and skews count too */
  TW_MAX_SPLIT_FACTOR = 1 << 24,
  TW_MAX_SKEW_FACTOR = 1 << 16,
  TW_MAX_TILE_BITS = 40,     /* the factors of one axis multiply to at most 2 to this power */
  TW_MAX_INDEX_NODES = 2000, /* in the expression for an axis, in terms of the loops */
  TW_MAX_VECTOR_LANES = 256,
  TW_MAX_UNROLLED_COPIES = 4096, /* of one statement */
  TW_MAX_INLINED_NODES = 20000,  /* in the expression of one stage */
  TW_MAX_PIPELINE_DEPTH = 64,
  TW_MAX_PEELS = 6, /* around one statement */
};
