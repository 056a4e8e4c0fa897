/* When buffers are alive. A life runs from the first use to the last, through the whole of each
 * loop between the allocation and a use. Statements are timed in the order of the text. */
#pragma once

#include "core/ir/stmt.h"

typedef struct {
  const TwStmt *alloc;
  int first;
  int last;
  int end;         /* of its allocation */
  TwStmts loops;   /* around its first use, outermost first */
  bool is_private; /* it is allocated inside a parallel loop */
  bool is_queued;  /* a call that only starts its work uses it, perhaps until `end` */
} TwLife;
typedef TW_LIST(TwLife) TwLives;

/* How long a LET, an IF or a call uses what its own expressions load. */
typedef enum {
  TW_USE_AT_ONCE,
  TW_USE_THROUGHOUT, /* in all its body, where a pass may yet move the load */
} TwUseLength;

/* One for each TW_STMT_ALLOC, in their order. */
TwLives tw_list_lives(TwArena *arena, const TwStmt *body, TwUseLength length);

static inline bool tw_lives_overlap(const TwLife *a, const TwLife *b) {
  return a->first <= b->last && b->first <= a->last;
}
