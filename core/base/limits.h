/* Limits on schedules, well above real use. A refusal names the one that it meets. */
#pragma once

enum {
  TW_MAX_STEPS = 2000,
  TW_MAX_LOOPS_PER_STAGE = 48,
  TW_MAX_SPLIT_FACTOR = 1 << 24,
  TW_MAX_VECTOR_LANES = 256,
  TW_MAX_UNROLLED_COPIES = 4096, /* of one statement */
  TW_MAX_INLINED_NODES = 20000,  /* in the expression of one stage */
  TW_MAX_PEELS = 6,              /* around one statement */
};
