/* The data that inputs are filled with. No one kind shows every fault. */
#pragma once

#include "codegen/runner/edges.h"
#include "core/interpreter/array.h"

typedef enum {
  TW_DATA_WHOLE,    /* small and never 0: sums are exact, so that a dropped term shows */
  TW_DATA_RICH,     /* floats with all their digits; integers of any size, the extremes too */
  TW_DATA_POSITIVE, /* where `sqrt` and `log` give numbers */
  TW_DATA_NEGATIVE, /* a maximum that starts from 0 is wrong */
  TW_DATA_WIDE,     /* of any magnitude */
  TW_DATA_TIES,     /* with few digits, so that roundings tie and thresholds are met */
  TW_DATA_EQUAL,    /* each input is the same as the others, or off by its last digit */
  TW_DATA_SPARSE,   /* runs of zeros, which tempt shortcuts */
  TW_DATA_FACTORS,  /* near 1 or -1, or odd, so that a long product neither overflows nor is 0 */
  TW_DATA_SCALED,   /* whole numbers, those of one input times a huge or a tiny power of two */
  TW_DATA_PEAK,     /* whole numbers, and one large one, `turn / 2` places from the end */
  TW_DATA_EXTREMES, /* each input of integers is all lowest or all highest, by the bits of `turn` */
  TW_DATA_DAMPED,   /* small and positive, with a heavy diagonal, so that recurrences stay finite */
  /* These take tuples of edges, one edge for each input. */
  TW_DATA_MIXED,   /* each element has another tuple */
  TW_DATA_UNIFORM, /* all have the same */
  TW_DATA_LONE,    /* one has a tuple, among whole numbers, so that a reduction still counts it */
} TwDataKind;

/* `{0}` is whole numbers. */
typedef struct {
  TwDataKind kind;
  uint64_t seed;
  /* Numbers the calls with this kind. In `period` turns, each edge comes to each input; in the
   * square of that, each pair of edges comes to each pair of inputs. */
  int64_t turn;
  const TwEdgeSet *edges; /* for the kinds that take them */
} TwData;

/* Bits that look random, and depend on nothing else. */
uint64_t tw_draw_bits(uint64_t seed, int64_t index);
/* Fills the input that has this number among a kernel's. */
void tw_array_fill(TwArray *array, const TwData *data, int input);

/* A longer array repeats itself, since drawing a cache of gigabytes would take minutes. It is a
 * prime, so that no likely mistake in an offset lands on an equal element. */
#define TW_DATA_PERIOD 1048573

/* From 0 to 7: what TW_DATA_WHOLE is made from. A macro, so that it can be exported as text. */
#define TW_WHOLE_HASH(index, seed)                                                                 \
  ((((index) + (seed)*7919) * ((index) + 1000003) * 0x9e3779b97f4a7c15) >> 61)
