/* What the row of a stage has to say, before stage-row.c finds room for it. */
#pragma once

#include "canvas/scene/overview.h"

/* When a row is short of room, it keeps the first of these. */
typedef enum {
  TW_RANK_TROUBLE,
  TW_RANK_FIRST_READ,
  TW_RANK_CACHE,
  TW_RANK_RUN,
  TW_RANK_READ,
  TW_RANK_ASIDE,
  TW_RANK_COUNT
} TwPieceRank;

typedef struct {
  TwItem item;
  TwItem suffix; /* of a read: its stencil, and a comma */
  TwPieceRank rank;
  bool is_shown;
} TwRowPiece;

typedef struct {
  const TwLayout *layout;
  const TwOverview *overview;
  TwScene *scene;
  TwItem *stage;
  TwStrings members; /* the stage, then the caches inside it */
  TwStmts allocs;
  TwStmts work; /* the stage's own loops, calls and stores */
  TW_LIST(const TwStoreInsight *) stores;
  TW_LIST(TwRowPiece) pieces;
  bool is_tinted;
  double middle, left, right; /* the room that is still free */
} TwRowDraft;

/* Sets its `pieces`. `info` is NULL for a stage that a pass made. */
void tw_row_list_pieces(TwRowDraft *row, const TwStageInfo *info);
TwItem tw_row_make_words(TwRowDraft *row, const char *text, TwColor ink);
