/* For touches.c: an index as a sum of multiples of variables, each of which has a range. */
#pragma once

#include "core/insight/touches.h"

enum { TW_MOST_RANGE_TERMS = 8, TW_NO_CUT = -1 };

typedef struct {
  int var; /* its place in the run's `vars` */
  int64_t factor;
} TwRangeTerm;

/* Its variables are distinct, and each has several values. */
typedef struct {
  int64_t constant;
  int count;
  TwRangeTerm terms[TW_MOST_RANGE_TERMS];
} TwRangeSum;

typedef struct {
  TwArena *arena;
  TwVarRanges vars;
  GHashTable *probes;
  TwTouches *gatherers;
  int cuts_left;
  bool is_rough;
  /* After a failure: the variable to cut, or TW_NO_CUT if none would help, and its lower half's
   * end.
   */
  int cut_var;
  int64_t cut_after;
  int cuts_for_a_value; /* if it must be cut to single values, about what each takes; else 0 */
  bool has_diagonal;
  double repeats;   /* the pieces of the ranges around, for each of which the run gets here */
  guint64 is_stair; /* a bit for each variable that is cut no further */
} TwRangeRun;

TwRange tw_range_run_get_values(const TwRangeRun *run, int var);
/* Asks for a variable to be cut to single values, and returns false. */
bool tw_range_run_ask_for_values(TwRangeRun *run, int var, int cuts_for_each);
TwRange tw_range_sum_bound(const TwRangeRun *run, const TwRangeSum *sum);
/* False if it is no one sum for all the values. The run then says where to cut. */
bool tw_range_sum_find(TwRangeRun *run, const TwExpr *expr, TwRangeSum *result);
