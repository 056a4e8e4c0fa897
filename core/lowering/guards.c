/* The tests under which a stage makes each load. In select(j <= i and m[j], S[i, j], 0) the load of
 * S has the guard j <= i; tests of data are left out. So is a guard that only trims a thin border,
 * as those of a padded convolution do, since ragged loops would cost more than they save. */
#include "core/analysis/linear.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"

enum { THIN_BORDER = 2 };

typedef struct {
  TwArena *arena;
  const TwStageNode *reader;
  const TwTensor *tensor;
  GHashTable *searched; /* for each expression, how thoroughly */
  TwGuardedReads reads;
} ReadSearch;

static void add_read(ReadSearch *search, TwGuardedRead read) {
  for (int i = 0; i < search->reads.count; i++) {
    TwGuardedRead *known = &search->reads.at[i];
    if (!tw_expr_equal(known->load, read.load))
      continue;
    TwExprs common = {0};
    for (int j = 0; j < known->guards.count; j++)
      if (tw_exprs_find(read.guards, known->guards.at[j]) >= 0)
        tw_append(search->arena, &common, known->guards.at[j]);
    *known = (TwGuardedRead){read.load, common, known->is_in_index || read.is_in_index};
    return;
  }
  tw_append(search->arena, &search->reads, read);
}

static TwExprs add_guard(TwArena *arena, TwExprs guards, const TwExpr *test, bool truth) {
  if (test->op == TW_OP_NOT)
    return add_guard(arena, guards, test->args.at[0], !truth);
  if (test->op == (truth ? TW_OP_AND : TW_OP_OR))
    return add_guard(arena, add_guard(arena, guards, test->args.at[0], truth), test->args.at[1],
                     truth);
  if (tw_expr_count_nodes(test, TW_MAX_INDEX_NODES) <= TW_MAX_INDEX_NODES &&
      tw_is_about_indices(test))
    tw_append(arena, &guards, truth ? test : tw_negate(arena, test));
  return guards;
}

static bool is_served_in_loop(const TwStageNode *reader, const TwExpr *expr) {
  const TwStageRead *read =
      expr->op == TW_OP_LOAD ? tw_stage_node_find_read(reader, expr->tensor) : NULL;
  return read && read->source && read->source->place->parent;
}

/* Inlined stages share their values, so one that is met again is searched at most once more: with
 * no guards, which is always safe. */
static void search_reads(ReadSearch *search, const TwExpr *expr, TwExprs guards, bool is_in_index) {
  if (expr->args.count == 0 && expr->op != TW_OP_LOAD)
    return;
  int thoroughness = is_in_index ? 3 : guards.count == 0 ? 2 : 1;
  int done = GPOINTER_TO_INT(g_hash_table_lookup(search->searched, expr));
  if (done == 1 && thoroughness == 1 && expr->op != TW_OP_LOAD) {
    guards = (TwExprs){0};
    thoroughness = 2;
  }
  if (done > 1 && done >= thoroughness)
    return;
  g_hash_table_insert(search->searched, (void *)expr, GINT_TO_POINTER(thoroughness));
  bool may_be_mapped = is_served_in_loop(search->reader, expr);
  for (int i = 0; i < expr->args.count; i++) {
    TwExprs inner = may_be_mapped ? (TwExprs){0} : guards;
    if (i > 0 && !is_in_index && tw_op_is(expr->op, TW_OPS_LAZY))
      inner = add_guard(search->arena, guards, expr->args.at[0], i == 1 && expr->op != TW_OP_OR);
    search_reads(search, expr->args.at[i], inner, is_in_index || may_be_mapped);
  }
  if (expr->op == TW_OP_LOAD && expr->tensor == search->tensor)
    add_read(search, (TwGuardedRead){expr, guards, is_in_index});
}

/* As in G[i, i], where a bound of one index is a bound of the other too. */
static bool moves_another_index(const TwExpr *load, int dimension, TwVars roots) {
  for (int i = 0; i < roots.count; i++)
    for (int j = 0; tw_expr_uses_var(load->args.at[dimension], roots.at[i]) && j < load->args.count;
         j++)
      if (j != dimension && tw_expr_uses_var(load->args.at[j], roots.at[i]))
        return true;
  return false;
}

/* Whether the guard says no more than that the load is inside its tensor. */
static bool is_bounds_test(TwArena *arena, const TwExpr *slack, const TwExpr *load, TwVars roots) {
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *index = load->args.at[i];
    const TwExpr *room = tw_offset(arena, tw_sub(arena, load->tensor->shape.at[i], index), -1);
    int64_t excess = 0;
    if ((tw_linear_difference(arena, slack, index, &excess) ||
         tw_linear_difference(arena, slack, room, &excess)) &&
        excess >= 0 && !moves_another_index(load, i, roots))
      return true;
  }
  return false;
}

static bool is_worth_following(TwLowering *lowering, const TwExpr *guard, const TwExpr *load,
                               TwVars roots) {
  TwArena *arena = lowering->arena;
  TwLinear linear;
  if (!tw_linear_slack(arena, guard, &linear))
    return guard->op != TW_OP_NE || tw_expr_has_op(guard, TW_OPS_DIVISION);
  const TwExpr *slack = tw_linear_to_expr(arena, linear);
  if (tw_facts_prove_le(lowering->facts, slack, tw_int(arena, -1)))
    return true; /* it trims all there is, however thin that may be */
  return !is_bounds_test(arena, slack, load, roots) &&
         !tw_facts_prove_le(lowering->facts, tw_int(arena, -THIN_BORDER), slack);
}

bool tw_stage_node_asks_to_pad(const TwStageNode *node) {
  for (int i = 0; i < node->stage->relations.count; i++)
    if (node->stage->relations.at[i].tail == TW_TAIL_PAD)
      return true;
  return false;
}

/* An axis is padded only if no guarded read depends on it. */
static bool may_overrun(const TwStageNode *reader, TwGuardedReads reads) {
  for (int i = 0; i < reads.count; i++)
    if (reads.at[i].guards.count == 0)
      return tw_stage_node_asks_to_pad(reader);
  return false;
}

TwGuardedReads tw_list_guarded_reads(TwLowering *lowering, const TwStageNode *reader,
                                     const TwExpr *value, const TwTensor *tensor) {
  g_autoptr(GHashTable) searched = g_hash_table_new(NULL, NULL);
  ReadSearch search = {lowering->arena, reader, tensor, .searched = searched};
  TwExprs bounds = {0};
  const TwNodeRegion *region = lowering->regions[reader->index];
  TwExprs tests = region ? region->term_tests : reader->conditions;
  TwDataEnds ends = region ? region->data_ends : reader->data_ends;
  for (int i = 0; i < tests.count; i++)
    if (!tw_uses_data_end(tests.at[i]))
      bounds = add_guard(lowering->arena, bounds, tests.at[i], true);
  search_reads(&search, value, bounds, false);
  for (int i = 0; i < ends.count; i++)
    search_reads(&search, ends.at[i].value, (TwExprs){0}, true);
  bool follows_guards = lowering->tightness > TW_TIGHT_NOWHERE &&
                        reader->stage->kind != TW_STAGE_PACK && !may_overrun(reader, search.reads);
  bool has_entered = false;
  for (int i = 0; i < search.reads.count; i++) {
    TwGuardedRead *read = &search.reads.at[i];
    TwExprs guards = read->guards;
    read->guards = (TwExprs){0};
    for (int j = 0; follows_guards && j < guards.count; j++) {
      if (!has_entered)
        tw_enter_axes(lowering, reader->stage, reader->stage->roots.count);
      has_entered = true;
      if (is_worth_following(lowering, guards.at[j], read->load, reader->stage->roots))
        tw_append(lowering->arena, &read->guards, guards.at[j]);
    }
    const TwNodeLoops *loops = lowering->loops[reader->index];
    for (int j = 0; follows_guards && loops && !read->is_in_index && j < loops->taken.count; j++)
      if (tw_exprs_find(read->guards, loops->taken.at[j]) < 0)
        tw_append(lowering->arena, &read->guards, loops->taken.at[j]);
    lowering->has_tightened |= read->guards.count > 0;
  }
  return search.reads;
}
