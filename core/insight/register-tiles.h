/* How the accumulators pass fits a tile to the registers. tests/insight holds the two together. */
#pragma once

enum {
  TW_MOST_ACCUMULATORS = 256,   /* of one loop, that it takes out of memory */
  TW_LEAST_SPARE_REGISTERS = 2, /* a tile that leaves fewer for operands is taken in parts */
};

/* The accumulators in one such part. */
static inline int tw_count_accumulators_in_part(int registers) {
  return registers * 3 / 4;
}
