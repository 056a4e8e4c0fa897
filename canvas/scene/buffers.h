/* Buffers, as chips that say how much of a tensor each holds. */
#pragma once

#include "canvas/scene/layout.h"

typedef enum {
  TW_WORDING_FULL,  /* "grey 8 rows · 60 KiB" */
  TW_WORDING_SHORT, /* "grey 8 rows" */
  TW_WORDING_BARE,  /* "grey" */
} TwWording;

/* For a TW_STMT_ALLOC, at the origin, and no wider than `limit`. */
TwItem tw_layout_buffer(const TwLayout *layout, TwScene *scene, const TwStmt *alloc,
                        TwWording wording, double limit);

/* Adds the chips of `allocs` at the top of `room`, with the words that fit one line or else two,
 * and returns their bottom. */
double tw_layout_buffers(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                         TwStmts allocs, TwRect room);
/* Adds them in `spare`, a part of a header, and takes the room from it. False if there is too
 * little. */
bool tw_layout_buffers_aside(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                             TwStmts allocs, TwRect *spare);
