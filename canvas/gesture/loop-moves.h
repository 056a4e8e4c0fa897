/* Moves that reshape the loops of one stage. Each function adds to the list, if it applies. */
#pragma once

#include "canvas/gesture/move.h"

typedef enum {
  TW_SCALE_SPLIT,
  TW_SCALE_PARTS,
  TW_SCALE_RESIZE, /* of the split that made the loop */
  TW_SCALE_DEPTH,  /* of its pipeline; device-moves.h has those moves */
} TwScale;

void tw_moves_add_factor(TwMoveList *list, const TwItem *loop, TwScale scale, int factor);
/* One for each stop of the ruler. */
void tw_moves_add_stops(TwMoveList *list, const TwItem *loop, TwScale scale);
/* The factor of the split whose outer loop this is, or 0. */
int tw_moves_get_factor(TwMoveList *list, const TwItem *loop);
/* Each way to treat the last tile of that split, other than the one that it has. */
void tw_moves_add_tails(TwMoveList *list, const TwItem *loop);

/* Common tiles of a loop and the one inside it. */
void tw_moves_add_tiles(TwMoveList *list, const TwItem *loop);
/* Takes a loop to the position `depth`, at the loop that is there now. */
void tw_moves_add_reorder(TwMoveList *list, const TwItem *loop, int depth);
/* Skews a loop by each of its kind that is around it, with the common factors. */
void tw_moves_add_skews(TwMoveList *list, const TwItem *loop);
/* Only those by the nearest loops that carry a recurrence. */
void tw_moves_add_likely_skews(TwMoveList *list, const TwItem *loop);
/* Fuses `outer` with the loop inside it, at `target`. */
void tw_moves_add_fuse(TwMoveList *list, const TwItem *outer, const TwItem *target);
