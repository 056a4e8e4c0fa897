/* The positions that an argmax or an argmin may give, where its values have ranges. */
#pragma once

#include "core/interpreter/reference.h"

typedef struct {
  int64_t position;
  TwValue value;
} TwRival;

typedef struct {
  TwArena *arena; /* for the sets of positions that results point to */
  TwOp order;     /* by which one value beats another */
  TwType type;
  bool has_winner;
  TwRival winner; /* among the values as they are computed in the order of the text */
  bool has_floor;
  TwRival floor; /* the first of the best values that some term is sure to reach */
  /* The terms that could win when they came, with the best that each can be. */
  bool has_rivals;
  TW_LIST(TwRival) earlier;
  TwRival last;
  TwValue ceiling; /* the best of those */
} TwRanking;

TwRanking tw_ranking_start(TwArena *arena, TwOp reducer, TwType type);
/* Positions must rise. */
void tw_ranking_add(TwRanking *ranking, TwReference term, int64_t position);
TwReference tw_ranking_finish(const TwRanking *ranking);
