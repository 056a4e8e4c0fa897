/* The element is the one that the store claims halfway through the iteration. Its sources come from
 * the kernel's definition, evaluated on ranges, so no schedule changes them. A stage that is read
 * at the same element, or that has another rank, is looked through. So in
 *
 *   x[i] = v[i] - sum(j < i, L[i, j] * x[j])
 *
 * x[5] needs x[0:5], and not the sum. */
#include "core/insight/playback-focus.h"

#include "core/analysis/linear.h"
#include "core/ir/domain.h"

enum { MOST_SOURCES = 16, MOST_FOLLOWED = 64, MOST_NAMED = 6 };

static const TwStage *find_member(const TwPlayback *playback, const TwTensor *tensor) {
  const TwStage *stage = tw_kernel_find_stage(playback->insight->nest->kernel, tensor);
  return stage && stage->recurrence ? stage : NULL;
}

/* The last in the loop that computes a stage of that recurrence, or NULL. */
static const TwStoreInsight *find_store(const TwPlayback *playback, int recurrence) {
  const TwLoopInsight *loop = playback->loop;
  int first = loop ? loop->first_store : 0;
  for (int i = (loop ? loop->end_store : playback->insight->stores.count) - 1; i >= first; i--) {
    const TwStmt *store = playback->insight->stores.at[i].stmt;
    bool computes = store->origin.role == TW_ROLE_COMPUTE || store->origin.role == TW_ROLE_UPDATE;
    const TwStage *stage =
        computes && store->store.claim ? find_member(playback, store->store.claim->tensor) : NULL;
    if (stage && stage->recurrence == recurrence && stage->axes.count > 0)
      return &playback->insight->stores.at[i];
  }
  return NULL;
}

bool tw_playback_has_focus(const TwPlayback *playback, int tensor) {
  const TwPlayedTensor *played = &playback->tensors.at[tensor];
  const TwStage *stage =
      played->copy ? NULL : find_member(playback, tw_tensor_held(played->buffer));
  const TwStoreInsight *store = stage ? find_store(playback, stage->recurrence) : NULL;
  return store && store->stmt->store.claim->tensor == stage->tensor;
}

typedef struct {
  TwArena *arena;
  const TwPlayback *playback;
  TwFocus *focus;
  int recurrence;
  int followed;
} SourceSearch;

static bool are_equal(TwRanges a, TwRanges b) {
  return a.count == b.count &&
         (a.count == 0 || memcmp(a.at, b.at, sizeof(TwRange) * (size_t)a.count) == 0);
}

static TwRanges evaluate_all(TwArena *arena, TwExprs indices, TwVarRanges vars) {
  TwRanges box = {0};
  for (int i = 0; i < indices.count; i++)
    tw_append(arena, &box, tw_expr_get_range(indices.at[i], vars));
  return box;
}

static void follow_stage(SourceSearch *search, const TwStage *stage, TwRanges box);

static void add_source(SourceSearch *search, const TwStage *stage, TwRanges box) {
  TwFocus *focus = search->focus;
  for (int i = 0; i < box.count; i++) {
    int64_t extent = tw_insight_get_extent(search->playback->insight, stage->tensor, i);
    box.at[i] = (TwRange){MAX(box.at[i].low, 0), MIN(box.at[i].high, extent - 1)};
    if (box.at[i].low > box.at[i].high)
      return;
  }
  if (box.count != focus->element.count || are_equal(box, focus->element)) {
    if (stage->tensor != focus->tensor)
      follow_stage(search, stage, box);
    return;
  }
  for (int i = 0; i < focus->sources.count; i++)
    if (focus->sources.at[i].tensor == stage->tensor && are_equal(focus->sources.at[i].box, box))
      return;
  if (focus->sources.count < MOST_SOURCES)
    tw_append(search->arena, &focus->sources, (TwFocusSource){stage->tensor, box});
}

static void follow_expr(SourceSearch *search, const TwExpr *expr, TwVarRanges vars) {
  bool is_lazy = tw_op_is(expr->op, TW_OPS_LAZY);
  TwRange test = is_lazy ? tw_expr_get_range(expr->args.at[0], vars) : TW_RANGE_ANY;
  for (int i = 0; i < expr->args.count; i++) {
    bool needs_truth = i == 1 && expr->op != TW_OP_OR;
    if (!is_lazy || i == 0 || (needs_truth ? test.high > 0 : test.low <= 0))
      follow_expr(search, expr->args.at[i], vars);
  }
  const TwStage *read = expr->op == TW_OP_LOAD ? find_member(search->playback, expr->tensor) : NULL;
  if (read && read->recurrence == search->recurrence)
    add_source(search, read, evaluate_all(search->arena, expr->args, vars));
}

static void follow_stage(SourceSearch *search, const TwStage *stage, TwRanges box) {
  TwArena *arena = search->arena;
  if (search->followed++ > MOST_FOLLOWED)
    return;
  TwVarRanges vars = tw_list_copy(arena, search->playback->insight->start.vars);
  for (int i = 0; i < box.count; i++)
    tw_append(arena, &vars, (TwVarRange){stage->axes.at[i].var, box.at[i]});
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis axis = stage->reduction_axes.at[i];
    TwRange range = {0, tw_expr_get_range(axis.extent, vars).high - 1};
    if (axis.low)
      range.low = MAX(range.low, tw_expr_get_range(axis.low, vars).low);
    if (axis.high)
      range.high = MIN(range.high + 1, MAX(tw_expr_get_range(axis.high, vars).high, 0)) - 1;
    if (range.low > range.high)
      return;
    tw_append(arena, &vars, (TwVarRange){axis.var, range});
  }
  follow_expr(search, tw_stage_get_term(arena, stage), vars);
}

static void choose_axes(TwFocus *focus) {
  int last = focus->element.count - 1, outermost = last, innermost = 0;
  for (const TwFocusSource *each = focus->sources.at;
       each < focus->sources.at + focus->sources.count; each++)
    for (int i = 0; i <= last; i++)
      if (each->box.at[i].low != focus->element.at[i].low ||
          each->box.at[i].high != focus->element.at[i].high) {
        outermost = MIN(outermost, i);
        innermost = MAX(innermost, i);
      }
  focus->across = outermost < innermost ? innermost : last;
  focus->down = MIN(outermost, focus->across - 1);
}

/* A loop that moves two indices at once runs along a front. Returns whether this one does. */
static bool find_front(TwArena *arena, TwFocus *focus, TwExprs element, TwVarRanges vars,
                       const TwVar *loop) {
  vars = tw_list_copy(arena, vars);
  for (int i = 0; i < vars.count; i++)
    if (vars.at[i].var == loop)
      vars.at[i].range = (TwRange){vars.at[i].range.low + 1, vars.at[i].range.low + 1};
  TwRanges next = evaluate_all(arena, element, vars);
  TwInts moved = {0};
  for (int i = 0; i < element.count; i++)
    if (next.at[i].low != focus->element.at[i].low && !tw_expr_divides_var(element.at[i], loop))
      tw_append(arena, &moved, i);
  if (moved.count < 2)
    return false;
  focus->down = moved.at[0];
  focus->across = moved.at[1];
  int64_t down = next.at[focus->down].low - focus->element.at[focus->down].low;
  int64_t across = next.at[focus->across].low - focus->element.at[focus->across].low;
  int64_t unit = tw_int_gcd(ABS(down), ABS(across));
  focus->front_down = down / unit;
  focus->front_across = across / unit;
  return true;
}

static bool is_one_element(TwRanges box) {
  for (int i = 0; i < box.count; i++)
    if (box.at[i].low != box.at[i].high)
      return false;
  return true;
}

TwFocus tw_moment_find_focus(TwArena *arena, const TwMoment *moment, int tensor) {
  static const double fractions[] = {0.5, 0.25, 0.75, 0, 1};
  const TwPlayback *playback = moment->playback;
  const TwStage *stage = find_member(playback, tw_tensor_held(playback->tensors.at[tensor].buffer));
  const TwStoreInsight *store = find_store(playback, stage->recurrence);
  TwExprs element = store->stmt->store.claim->element;
  TwFocus focus = {stage->tensor, store, .down = element.count - 2, .across = element.count - 1};
  TwPosition position = {.is_skipped = true};
  for (size_t i = 0; i < G_N_ELEMENTS(fractions) && position.is_skipped; i++)
    position = tw_position_go_to(arena, moment->iteration.position, store->scope, fractions[i]);
  TwRanges box = evaluate_all(arena, element, position.vars);
  if (position.is_skipped || !is_one_element(box))
    return focus;
  focus.element = box;
  follow_stage(&(SourceSearch){arena, playback, &focus, .recurrence = stage->recurrence}, stage,
               box);
  choose_axes(&focus);
  for (int i = store->loops.count - 1; i >= 0; i--)
    if (find_front(arena, &focus, element, position.vars, store->loops.at[i]->loop.var))
      break;
  return focus;
}

static const char *name_box(TwArena *arena, const TwTensor *tensor, TwRanges box) {
  TwStrings indices = {0};
  for (int i = 0; i < box.count; i++) {
    long long low = box.at[i].low, end = box.at[i].high + 1;
    tw_append(arena, &indices,
              end == low + 1 ? tw_arena_printf(arena, "%lld", low)
                             : tw_arena_printf(arena, "%lld:%lld", low, end));
  }
  return tw_arena_printf(arena, "%s[%s]", tensor->name, tw_join_all(arena, indices));
}

const char *tw_describe_focus(TwArena *arena, const TwFocus *focus) {
  if (focus->element.count == 0)
    return tw_arena_printf(arena, _("Nothing of %s is computed"), focus->tensor->name);
  const char *element = name_box(arena, focus->tensor, focus->element);
  if (focus->sources.count == 0)
    return tw_arena_printf(arena, _("%s needs no earlier element"), element);
  TwStrings names = {0};
  for (int i = 0; i < focus->sources.count; i++)
    tw_append(arena, &names,
              name_box(arena, focus->sources.at[i].tensor, focus->sources.at[i].box));
  g_autofree char *list = tw_join_names(names, MOST_NAMED);
  /* Translators: "D[5, 6] needs D[4, 5], D[5, 5]". */
  return tw_arena_printf(arena, _("%s needs %s"), element, list);
}
