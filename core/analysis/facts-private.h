/* What the three methods of facts.c share. They read the stack, and never call back into it. */
#pragma once

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/analysis/search.h"
#include "core/ir/kernel.h"

#include <isl/ctx.h>
#include <isl/set.h>

enum { TW_EXAMPLE_COUNT = 20 };

typedef struct {
  const TwVar *var; /* a size or a loop; NULL for a condition */
  const TwExpr *begin;
  const TwExpr *end;   /* NULL for a size */
  const TwExpr *floor; /* NULL, or a plain index below a `begin` that is a select */
  const TwExpr *condition;
  int first_inequality;
  int binding_count;     /* of the variables up to this fact */
  guint32 examples;      /* a bit for each example point that satisfies all facts up to this one */
  bool is_too_intricate; /* for isl, which ran out of budget on it */
} TwFact;

typedef struct {
  TwLinear slack;
  int innermost; /* the term whose variable was bound last, or -1 if one is not a plain variable */
} TwInequality;

struct TwFacts {
  TwArena *arena;
  TwArena *scratch;                   /* the inequalities */
  TwArena *workings;                  /* of questions; let go whenever facts are dropped */
  GArray *stack;                      /* TwFact */
  GArray *inequalities;               /* TwInequality: the convex part of the stack */
  int explored_depth;                 /* the example points are set for this many facts */
  GArray *examples[TW_EXAMPLE_COUNT]; /* TwBinding */
  isl_ctx *isl;
  GHashTable *answers;       /* isl's, so far; made when it is first asked */
  int spent_budgets;         /* questions that isl gave up on */
  TwDataAssumptions assumed; /* for data-range.c */
};

#define tw_fact_count(facts) ((int)(facts)->stack->len)
#define tw_fact_at(facts, index) (&g_array_index((facts)->stack, TwFact, index))

/* For each fact, whether it shares a variable with `subject`, however indirectly. */
const bool *tw_facts_find_linked(TwFacts *facts, const TwExpr *subject);

/* The least value of `expr`, an index or a condition, over the example points; false if none. */
bool tw_examples_find_least(TwFacts *facts, const TwExpr *expr, int64_t *least);

/* Looks harder, at fresh points, for one where `condition` is false. */
bool tw_examples_refute(TwFacts *facts, const TwExpr *condition);

/* Whether the term is the smaller of two values that it could take. */
bool tw_term_takes_smaller(TwTerm term);
/* For the term `index`, a quotient x / d: d * linear, with x - `shortfall` for d * (x / d). */
TwLinear tw_clear_divisor(TwArena *arena, TwLinear linear, int index, int64_t divisor,
                          int64_t shortfall);
bool tw_can_clear_divisor(TwLinear linear, int64_t divisor);
/* Adds `slack` >= 0 to the known inequalities. */
void tw_inequalities_add(TwFacts *facts, TwLinear slack);
/* A lower bound, or INT64_MIN. It stops looking for a better one once it reaches `enough`. */
int64_t tw_inequalities_bound(TwFacts *facts, TwLinear linear, int64_t enough);

isl_ctx *tw_facts_get_isl(TwFacts *facts);
/* search.c: the smallest of `points`, which it consumes. Their dimensions are `unknowns`. */
TwSearchOutcome tw_isl_pick(TwFacts *facts, isl_set *points, TwExprs unknowns, TwVars helpers,
                            TwBindings *point);
/* Gives each condition the set where it and the facts hold, and returns their dimensions. */
TwExprs tw_isl_state(TwFacts *facts, TwExprs conditions, isl_set **sets);
bool tw_isl_prove(TwFacts *facts, const TwExpr *condition);
bool tw_isl_find_least(TwFacts *facts, const TwExpr *expr, int64_t *least);
