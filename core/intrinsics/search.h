/* Private to the matcher, which is a search with backtracking: match.c gives each axis a loop,
 * match-value.c pairs the operations, and match-operands.c judges the operands. A flaw does not end
 * a branch, unless the branch can no longer beat the best that was found. */
#pragma once

#include "core/intrinsics/description.h"
#include "core/intrinsics/match.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const TwRegion *region;
  const TwKernel *description;
  const TwStage *stage;
  TwBox box; /* with only the loops that have an axis */
  TwMatch best;
  int best_score;
  int budget; /* steps left, since commuted operands multiply */
} TwSearch;

/* Whether a match could still be the best with one more flaw. Ask before wording it. */
bool tw_search_tolerates(const TwSearch *search, const TwMatch *match, TwDifference difference);
void tw_search_add_flaw(TwSearch *search, TwMatch *match, TwFlaw flaw, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Whether to go on; counts a step. */
bool tw_search_continues(TwSearch *search, const TwMatch *match);
void tw_search_submit(TwSearch *search, const TwMatch *match);

void tw_search_bind(TwSearch *search, TwMatch *match, const TwVar *var, const TwExpr *value);
/* An expression of the description, in the region's variables as far as they are bound. */
const TwExpr *tw_search_translate(const TwSearch *search, const TwMatch *match, const TwExpr *expr);
/* Whether a translated expression is free of the description's own variables and tensors. */
bool tw_search_is_closed(const TwSearch *search, const TwExpr *expr);
/* The name after `formal=` in the step, or NULL. */
const char *tw_search_find_choice(const TwSearch *search, const char *formal);

void tw_search_values(TwSearch *search, TwMatch match);
void tw_search_operands(TwSearch *search, TwMatch match);
