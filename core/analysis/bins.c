/* The keys only say where the interpreter need not look. For an element that they name, it still
 * evaluates the whole term as it is written. */
#include "core/analysis/bins.h"

#include "core/ir/reducer.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwStage *stage;
  const int64_t *shape;
  TwBinKeys keys;
} KeySearch;

static bool is_free(const KeySearch *search, TwBinKey key) {
  const TwStage *stage = search->stage;
  const TwVar *var = stage->axes.at[key.axis].var;
  for (int i = 0; i < search->keys.count; i++) {
    TwBinKey other = search->keys.at[i];
    if (other.axis == key.axis || tw_expr_uses_var(other.index, var) ||
        tw_expr_uses_var(key.index, stage->axes.at[other.axis].var))
      return false;
  }
  for (int i = 0; i < stage->reduction_axes.count; i++)
    if (tw_exprs_use_var(
            TW_EXPRS(stage->reduction_axes.at[i].low, stage->reduction_axes.at[i].high), var))
      return false;
  return !tw_expr_uses_var(key.index, var);
}

/* For `side == index`. */
static void try_side(KeySearch *search, const TwExpr *side, const TwExpr *index) {
  const TwExpr *bare = side->op == TW_OP_CAST ? side->args.at[0] : side;
  for (int i = 0; bare->op == TW_OP_VAR && i < search->stage->axes.count; i++)
    if (search->stage->axes.at[i].var == bare->var &&
        search->shape[i] - 1 <= tw_type_highest(side->type).i &&
        is_free(search, (TwBinKey){i, index}))
      tw_append(search->arena, &search->keys, (TwBinKey){i, index});
}

static void search_test(KeySearch *search, const TwExpr *test) {
  const TwExpr *const *args = test->args.at;
  for (int i = 0; i < test->args.count; i++) {
    if (test->op == TW_OP_AND)
      search_test(search, args[i]);
    else if (test->op == TW_OP_EQ && tw_type_is_integer(args[i]->type) && args[i]->type != TW_U64)
      try_side(search, args[i], args[!i]);
  }
}

static bool is_idle(const TwStage *stage, const TwExpr *term) {
  if (term->op != TW_OP_CONST)
    return false;
  if (tw_reducer_takes_pairs(stage->reducer))
    return tw_type_is_float(term->type) && __builtin_isnan(term->value.f);
  return term->value.i == tw_reducer_identity(stage->reducer, term->type).i;
}

/* For the tests without which the term is idle. */
static void search_term(KeySearch *search, const TwExpr *term) {
  bool keeps_zero =
      term->op == TW_OP_CAST || (term->op == TW_OP_MUL && !tw_type_is_float(term->type));
  if (term->type == TW_BOOL) {
    search_test(search, term);
  } else if (term->op == TW_OP_SELECT && is_idle(search->stage, term->args.at[2])) {
    search_test(search, term->args.at[0]);
    search_term(search, term->args.at[1]);
  } else if (keeps_zero && search->stage->reducer == TW_OP_ADD) {
    for (int i = 0; i < term->args.count; i++)
      search_term(search, term->args.at[i]);
  }
}

TwBinKeys tw_find_bin_keys(TwArena *arena, const TwStage *stage, const int64_t *shape) {
  KeySearch search = {arena, stage, .shape = shape};
  if (stage->reduction_axes.count == 0 || stage->recurrence)
    return search.keys;
  search_term(&search,
              stage->value->op == TW_OP_CANDIDATE ? stage->value->args.at[0] : stage->value);
  return search.keys;
}

double tw_stage_count_bins(const TwStage *stage, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  int64_t *shape = tw_new_array(arena, int64_t, stage->axes.count);
  for (int i = 0; i < stage->axes.count; i++)
    tw_expr_evaluate(stage->axes.at[i].extent, sizes, &shape[i]);
  TwBinKeys keys = tw_find_bin_keys(arena, stage, shape);
  double bins = 1;
  for (int i = 0; i < keys.count; i++)
    bins *= (double)MAX(shape[keys.at[i].axis], 1);
  return bins;
}
