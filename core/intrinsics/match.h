/* Matches a box of loops against an intrinsic's description. */
#pragma once

#include "core/intrinsics/mismatch.h"
#include "core/intrinsics/tensorize.h"
#include "core/intrinsics/view.h"

/* One difference. The texts are for the two columns of its row in a mismatch. */
typedef struct {
  TwDifference difference;
  const char *reason;
  const char *region;
  const char *intrinsic;
  const TwBoxLoop *loop;  /* the loop that it concerns, or NULL */
  const TwVar *axis;      /* the axis that has no loop, or NULL */
  const TwTensor *formal; /* the operand that it concerns, or NULL */
} TwFlaw;
typedef TW_LIST(TwFlaw) TwFlaws;

/* A way to read the box as the description, whole or in part. A value: searching copies it. */
typedef struct {
  TwFlaws flaws;
  const TwBoxLoop **loops; /* for each axis of the description; NULL where it has extent one */
  TwVars vars;             /* the description's axes, sizes and scalars, */
  TwExprs values;          /* and what they stand for */
  TwExprs settings;        /* parts of the description, of its scalars alone, */
  TwExprs setting_values;  /* and the constants that they must come to */
  TwAccessPairs pairs;
  TwExprs conditions;       /* under which the intrinsic can be called */
  TW_LIST(TwOperand) views; /* for each demand; without a buffer where there is no view */
} TwMatch;

/* Returns a match without flaws, or else the one whose flaws are slightest. Of `region`, `loops`
 * is not read. */
TwMatch tw_match(TwFacts *facts, const TwRegion *region, const TwBox *box);

TwFlaw tw_flaw_for_missing_loop(TwArena *arena, const TwStage *stage, int index);
/* The deepest flaw, or NULL. */
const TwFlaw *tw_match_get_flaw(const TwMatch *match);
/* The access for which `formal` has no true view, or NULL. */
const TwExpr *tw_match_find_uneven(const TwMatch *match, const TwTensor *formal);
/* What a variable of the description stands for, or NULL. */
const TwExpr *tw_match_look_up(const TwMatch *match, const TwVar *var);
/* The longest extent that the axis may have, up to `most` unless that is 0. 0 if there is none. */
int64_t tw_axis_find_length(TwArena *arena, const TwIntrinsic *intrinsic, int axis, int64_t most);
enum { TW_LENGTH_OPEN = -1, TW_LENGTH_ANY = 0 };
/* Whether a call may have these extents, one for each axis. Those that are open are not judged. */
bool tw_lengths_fit(TwArena *arena, const TwIntrinsic *intrinsic, const int64_t *lengths);

/* Sets out a flawed match side by side. */
TwMismatch *tw_match_explain(TwArena *arena, const TwIntrinsic *intrinsic, const TwBox *box,
                             const TwMatch *match);
/* For loops that are no box. */
TwMismatch *tw_mismatch_new_for_nest(TwArena *arena, const TwIntrinsic *intrinsic,
                                     const char *reason);
/* The first access that stands for `formal`, which must have one. */
const TwAccessPair *tw_match_find_pair(const TwMatch *match, const TwTensor *formal);
