/* Sets a region and an intrinsic side by side. */
#include "core/intrinsics/description.h"
#include "core/intrinsics/match.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwMismatch *mismatch;
  const TwFlaw *flaw;
} Table;

static void add_row(Table *table, TwComparison row, bool is_marked) {
  if (is_marked && table->mismatch->marked < 0) {
    table->mismatch->marked = table->mismatch->rows.count;
    row.aspect = tw_difference_name(table->flaw->difference);
  }
  tw_append(table->arena, &table->mismatch->rows, row);
}

static const char *spell_statement(TwArena *arena, const TwExpr *target, bool is_update,
                                   TwOp reducer, const TwExpr *value) {
  return tw_arena_printf(arena, "%s %s= %s", tw_spell(arena, target),
                         is_update ? tw_op_name(reducer) : "", tw_spell(arena, value));
}

static const char *spell_description(TwArena *arena, const TwStage *stage) {
  TwExprs axes = tw_axes_to_indices(arena, stage->axes);
  return spell_statement(arena, tw_load(arena, stage->tensor, axes),
                         stage->reduction_axes.count > 0, stage->reducer, stage->value);
}

/* "i < n, n <= 16" */
static const char *spell_axis(TwArena *arena, const TwKernel *description, TwAxis axis) {
  const char *text =
      tw_arena_printf(arena, "%s < %s", axis.var->name, tw_spell(arena, axis.extent));
  for (int i = 0; axis.extent->op == TW_OP_VAR && i < description->assumptions.count; i++)
    if (tw_expr_uses_var(description->assumptions.at[i], axis.extent->var))
      text =
          tw_arena_printf(arena, "%s, %s", text, tw_spell(arena, description->assumptions.at[i]));
  return text;
}

static void add_loop_rows(Table *table, const TwIntrinsic *intrinsic, const TwBox *box,
                          const TwMatch *match) {
  TwArena *arena = table->arena;
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  for (int l = 0; l < box->loops.count; l++) {
    const TwBoxLoop *loop = &box->loops.at[l];
    TwComparison row = {
        loop->is_reduction ? _("reduction") : _("loop"),
        tw_arena_printf(arena, "%s < %s", loop->name, tw_spell(arena, loop->extent)), _("none")};
    for (int i = 0; i < tw_stage_count_axes(stage); i++)
      if (match->loops[i] == loop)
        row.intrinsic = spell_axis(arena, intrinsic->description, tw_stage_get_axis(stage, i));
    add_row(table, row, table->flaw->loop == loop);
  }
  for (int i = 0; i < tw_stage_count_axes(stage); i++) {
    if (match->loops[i])
      continue;
    TwAxis axis = tw_stage_get_axis(stage, i);
    TwComparison row = {i < stage->axes.count ? _("loop") : _("reduction"), _("none"),
                        spell_axis(arena, intrinsic->description, axis)};
    add_row(table, row,
            table->flaw->difference == TW_DIFFERENCE_LOOPS && table->flaw->axis == axis.var);
  }
}

static void add_stride_row(Table *table, const TwOperand *view, const TwDemand *demand,
                           bool is_uneven) {
  TwArena *arena = table->arena;
  int rank = view->formal->shape.count;
  if (!view->buffer || rank == 0)
    return;
  TwComparison row = {_("stride"), view->buffer->name, view->formal->name};
  for (int d = 0; d < rank; d++) {
    const char *separator = d == 0 ? ": " : ", ";
    row.region = is_uneven ? tw_arena_printf(arena, _("%s: no fixed stride"), view->buffer->name)
                           : tw_arena_printf(arena, "%s%s%s", row.region, separator,
                                             tw_spell(arena, tw_view_get_stride(arena, view, d)));
    int fixed = d == rank - 1 ? !demand->strided : d == rank - 2 ? demand->pitch : 0;
    row.intrinsic = tw_arena_printf(arena, "%s%s%s", row.intrinsic, separator,
                                    fixed ? tw_arena_printf(arena, "%d", fixed) : _("any"));
  }
  add_row(table, row,
          table->flaw->difference == TW_DIFFERENCE_STRIDE && table->flaw->formal == view->formal);
}

static Table start_table(TwArena *arena, const TwIntrinsic *intrinsic, const TwFlaw *flaw) {
  TwMismatch mismatch = {tw_arena_strdup(arena, intrinsic->description->name), flaw->difference,
                         flaw->reason, .marked = -1};
  return (Table){arena, tw_clone(arena, TwMismatch, &mismatch), flaw};
}

static void add_flaw_row(Table *table) {
  const TwFlaw *flaw = table->flaw;
  TwComparison row = {tw_difference_name(flaw->difference),
                      tw_arena_strdup(table->arena, flaw->region),
                      tw_arena_strdup(table->arena, flaw->intrinsic)};
  add_row(table, row, true);
}

TwMismatch *tw_match_explain(TwArena *arena, const TwIntrinsic *intrinsic, const TwBox *box,
                             const TwMatch *match) {
  Table table = start_table(arena, intrinsic, tw_match_get_flaw(match));
  TwComparison computes = {_("computes"),
                           spell_statement(arena, tw_store_get_target(arena, box->store),
                                           box->is_update, box->reducer, box->value),
                           spell_description(arena, tw_intrinsic_get_stage(intrinsic))};
  add_row(&table, computes, false);
  if (table.flaw->region && table.flaw->difference < TW_DIFFERENCE_LOOPS)
    add_flaw_row(&table);
  add_loop_rows(&table, intrinsic, box, match);
  for (int i = 0; table.flaw->difference >= TW_DIFFERENCE_EXTENT && i < match->views.count; i++)
    add_stride_row(&table, &match->views.at[i], &intrinsic->demands.at[i],
                   tw_match_find_uneven(match, match->views.at[i].formal));
  if (table.mismatch->marked < 0)
    add_flaw_row(&table);
  return table.mismatch;
}

TwMismatch *tw_mismatch_new_for_nest(TwArena *arena, const TwIntrinsic *intrinsic,
                                     const char *reason) {
  TwFlaw flaw = {.difference = TW_DIFFERENCE_NEST,
                 .reason = reason,
                 .region = _("not a plain nest"),
                 .intrinsic = _("loops around one statement")};
  Table table = start_table(arena, intrinsic, &flaw);
  add_flaw_row(&table);
  return table.mismatch;
}
