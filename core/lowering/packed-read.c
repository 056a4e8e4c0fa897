#include "core/lowering/packed-read.h"

#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/domain.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

enum { MOST_READS_OFFERED = 4 };

typedef TW_LIST(TwPackedRead) PackedReads;

bool tw_is_gather(const TwExpr *load) {
  for (int i = 0; i < load->args.count; i++)
    if (!tw_is_about_indices(load->args.at[i]))
      return true;
  return false;
}

static bool has_had_loop(const TwPlanStage *stage, const TwVar *var) {
  return tw_plan_stage_find_heirs(stage, var) != 0;
}

const TwStageNode *tw_find_outer_layout(const TwStageNode *copy) {
  if (copy->stage->kind != TW_STAGE_PACK || copy->element_value->op != TW_OP_LOAD)
    return NULL;
  const TwStageNode *outer = tw_stage_node_find_read(copy, copy->element_value->tensor)->source;
  if (!outer || outer->stage->kind != TW_STAGE_PACK ||
      outer->stage->tensor != copy->stage->tensor ||
      tw_site_is_within(outer->place, copy->sites[0]))
    return NULL;
  if (outer->stage->copied_pack)
    outer = tw_find_outer_layout(outer);
  if (copy->stage->copied_pack)
    return outer;
  /* A pack that is put around another is laid out by the loops of that one, unless that gathers. */
  if (outer->stage->layout_step == 0)
    return copy->reads.count > 1 ? outer : NULL;
  for (int i = 0; i < outer->stage->layout.count; i++)
    if (has_had_loop(copy->stage, outer->stage->layout.at[i]))
      return NULL;
  return outer;
}

static void list_reads(TwLowering *lowering, const TwStageNode *pack, PackedReads *reads) {
  for (int i = 0; i < pack->readers.count; i++) {
    const TwStageNode *reader = pack->readers.at[i].reader;
    if (reader->stage->tensor == pack->stage->tensor && tw_find_outer_layout(reader)) {
      list_reads(lowering, reader, reads);
      continue;
    }
    TwExprs loads = tw_list_loads_of(lowering->arena, tw_get_region(lowering, reader)->value,
                                     pack->readers.at[i].tensor);
    for (int j = 0; j < loads.count; j++)
      if (tw_exprs_find(loads, loads.at[j]) == j)
        tw_append(lowering->arena, reads, (TwPackedRead){reader, loads.at[j]});
  }
}

static void offer_reads(TwLowering *lowering, const TwStageNode *pack, PackedReads reads) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = pack->stage;
  bool has_one_reader = reads.at[0].reader == reads.at[reads.count - 1].reader;
  for (int i = 0; i < MIN(reads.count, MOST_READS_OFFERED); i++) {
    const TwStageNode *reader = reads.at[i].reader;
    if (!reader->value)
      continue;
    TwExprs own = tw_list_different_loads(arena, reader->value, stage->tensor);
    const TwStep *step =
        tw_step(arena, TW_STEP_PACK, stage->tensor->name, tw_site_get_place(pack->place),
                stage->name, stage->memory ? stage->memory->name : NULL);
    if (!has_one_reader)
      step = tw_step_with_option(arena, step, "reader", reader->stage->name);
    if (own.count > 1)
      step = tw_step_with_option(arena, step, "read", tw_exprs_find(own, reads.at[i].load) + 1);
    g_autofree char *text = tw_expr_to_text(reads.at[i].load);
    tw_error_offer(lowering->error,
                   tw_arena_printf(arena, _("Pack %s for %s"), text, reader->stage->name),
                   TW_STEPS(step));
  }
}

bool tw_find_packed_read(TwLowering *lowering, const TwStageNode *pack, TwPackedRead *read) {
  PackedReads reads = {0};
  list_reads(lowering, pack, &reads);
  *read = reads.at[0];
  if (reads.count == 1)
    return true;
  g_autofree char *first = tw_expr_to_text(reads.at[0].load);
  g_autofree char *second = tw_expr_to_text(reads.at[1].load);
  tw_refuse(lowering,
            _("a pack is laid out for one read, but inside %s, %s reads %s and %s reads %s"),
            tw_site_describe(lowering->arena, pack->place), reads.at[0].reader->stage->name, first,
            reads.at[1].reader->stage->name, second);
  offer_reads(lowering, pack, reads);
  return false;
}

/* Adds to `*anywhere` the test under which `load` is evaluated in `expr`, given `test` for that. */
static void find_tests(TwArena *arena, const TwExpr *expr, const TwExpr *load, const TwExpr *test,
                       TwExprs *anywhere) {
  if (tw_expr_equal(expr, load))
    tw_append(arena, anywhere, test);
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *guard = i > 0 && tw_op_is(expr->op, TW_OPS_LAZY) ? expr->args.at[0] : NULL;
    if (guard && (i == 2 || expr->op == TW_OP_OR))
      guard = tw_negate(arena, guard);
    find_tests(arena, expr->args.at[i], load, tw_and(arena, test, guard), anywhere);
  }
}

bool tw_refuse_gather(TwLowering *lowering, const TwStageNode *pack, TwPackedRead read) {
  g_autofree char *text = tw_expr_to_text(read.load);
  return tw_refuse(lowering,
                   _("the index in %s comes from data, and %s reads it only under a test that %s "
                     "cannot repeat"),
                   text, read.reader->stage->name, pack->stage->name);
}

/* The kernel's own check of bounds holds at the points of the reader, and only there. Even an axis
 * that does not move the read counts: with no rows, B[min(index[k], rows - 1)] is never read. */
bool tw_guard_gather(TwLowering *lowering, const TwStageNode *pack, TwPackedRead read,
                     TwExprs *conditions) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = read.reader->stage;
  if (!stage->definition)
    return tw_refuse_gather(lowering, pack, read);
  TwExprs tests = {0};
  find_tests(arena, read.reader->value, read.load, NULL, &tests);
  bool is_always_read = false;
  for (int i = 0; i < tests.count; i++)
    is_always_read |= !tests.at[i];
  TwExprs guards = tw_list_copy(arena, read.reader->conditions);
  if (!is_always_read)
    tw_append(arena, &guards, tw_join_operands(arena, tests, TW_OP_OR));
  for (int i = 0; i < guards.count; i++)
    if (!tw_is_about_indices(guards.at[i]) || tw_uses_data_end(guards.at[i]))
      return tw_refuse_gather(lowering, pack, read);
  for (int i = 0; i < stage->roots.count; i++) {
    const TwVar *root = stage->roots.at[i];
    const TwExpr *zero = tw_int(arena, 0);
    bool is_used = tw_expr_uses_var(read.load, root) || tw_exprs_use_var(guards, root);
    tw_append(arena, conditions,
              tw_binary(arena, TW_OP_LT, is_used ? tw_var(arena, root) : zero,
                        tw_stage_get_axis(stage->definition, i).extent));
    if (is_used)
      tw_append(arena, conditions, tw_binary(arena, TW_OP_LE, zero, tw_var(arena, root)));
  }
  for (int i = 0; i < guards.count; i++)
    tw_append(arena, conditions, guards.at[i]);
  return true;
}
