/* Gives each axis of the description a loop, and each size the length that follows. */
#include "core/intrinsics/search.h"

#include "core/ir/walk.h"

enum { STEP_BUDGET = 20000, LONGEST_SOUGHT = 256 };

/* Stands for the extent of a loop that has no bound: longer than any tile, and a multiple of all.
 */
static const int64_t UNBOUNDED = INT64_C(720720) << 20;

/* Binds the size that makes `extent` equal to `length`, if it has just one that is unbound. */
static void solve_size(TwSearch *search, TwMatch *match, const TwExpr *extent,
                       const TwExpr *length) {
  TwArena *arena = search->arena;
  int64_t divisor;
  if (tw_search_is_closed(search, extent))
    return;
  if (extent->op == TW_OP_VAR) {
    tw_search_bind(search, match, extent->var, length);
  } else if (extent->op == TW_OP_MAX) {
    solve_size(search, match, extent->args.at[tw_expr_is_int(extent->args.at[0], NULL)], length);
  } else if (tw_is_quotient(extent) && tw_expr_is_int(extent->args.at[1], &divisor)) {
    solve_size(search, match, extent->args.at[0], tw_scale(arena, length, divisor));
  } else {
    TwLinear linear = tw_linear_from_expr(arena, extent);
    for (int i = 0; i < linear.terms.count; i++) {
      TwTerm term = linear.terms.at[i];
      const TwExpr *rest = tw_linear_normalize(
          arena, tw_sub(arena, extent, tw_scale(arena, term.atom, term.factor)));
      if (tw_expr_equal(term.atom, extent) || !tw_search_is_closed(search, rest))
        continue;
      const TwExpr *share = tw_sub(arena, length, rest);
      if (term.factor != 1)
        share = tw_binary(arena, TW_OP_DIV, share, tw_int(arena, term.factor));
      solve_size(search, match, term.atom, share);
      return;
    }
  }
}

static const TwExpr *get_length(TwSearch *search, const TwBoxLoop *loop, bool is_full) {
  if (!loop)
    return tw_int(search->arena, 1);
  return is_full ? tw_int(search->arena, loop->bound ? loop->bound : UNBOUNDED) : loop->extent;
}

/* An extent such as m + n can be solved only once another has given m: hence two rounds. */
static void solve_sizes(TwSearch *search, TwMatch *match, bool is_full) {
  int count = tw_stage_count_axes(search->stage);
  for (int i = 0; i < 2 * count; i++) {
    const TwExpr *extent = tw_stage_get_axis(search->stage, i % count).extent;
    solve_size(search, match, tw_search_translate(search, match, extent),
               get_length(search, match->loops[i % count], is_full));
  }
}

static bool is_refuted(TwSearch *search, const TwMatch *match, const TwExpr *condition) {
  int64_t holds;
  const TwExpr *translated = tw_search_translate(search, match, condition);
  return tw_expr_evaluate(translated, (TwBindings){0}, &holds) && !holds;
}

/* What the intrinsic demands of an axis, and a full tile does not meet; or NULL. */
static const TwExpr *find_unmet_demand(TwSearch *search, const TwMatch *full, int index) {
  TwAxis axis = tw_stage_get_axis(search->stage, index);
  const TwExpr *length = get_length(search, full->loops[index], true);
  if (is_refuted(search, full, tw_binary(search->arena, TW_OP_EQ, axis.extent, length)))
    return axis.extent;
  const TwKernel *description = search->description;
  for (int i = 0; i < description->assumptions.count; i++)
    for (int s = 0; s < description->sizes.count; s++)
      if (tw_expr_uses_var(axis.extent, description->sizes.at[s]) &&
          tw_expr_uses_var(description->assumptions.at[i], description->sizes.at[s]) &&
          is_refuted(search, full, description->assumptions.at[i]))
        return description->assumptions.at[i];
  return NULL;
}

TwFlaw tw_flaw_for_missing_loop(TwArena *arena, const TwStage *stage, int index) {
  TwAxis axis = tw_stage_get_axis(stage, index);
  const char *reason =
      tw_arena_printf(arena,
                      index < stage->axes.count ? _("the region has no loop for %s < %s")
                                                : _("the region has no reduction loop for %s < %s"),
                      axis.var->name, tw_spell(arena, axis.extent));
  return (TwFlaw){TW_DIFFERENCE_LOOPS, reason, .axis = axis.var};
}

static void add_extent_flaw(TwSearch *search, TwMatch *match, int index, const TwExpr *demand) {
  TwArena *arena = search->arena;
  const TwBoxLoop *loop = match->loops[index];
  if (!loop) {
    tw_append(arena, &match->flaws, tw_flaw_for_missing_loop(arena, search->stage, index));
    return;
  }
  const char *needed = tw_spell(arena, demand);
  const char *length = tw_spell(arena, loop->bound ? tw_int(arena, loop->bound) : loop->extent);
  tw_search_add_flaw(search, match, (TwFlaw){TW_DIFFERENCE_EXTENT, .loop = loop},
                     loop->bound && tw_expr_is_int(demand, NULL) && demand->value.i > loop->bound
                         ? _("%s has extent %s, but the intrinsic needs %s; it takes a longer "
                             "loop, or a larger factor in the split")
                         : _("%s has extent %s, but the intrinsic needs %s"),
                     loop->name, length, needed);
}

/* A full tile must fit. Whether a short one does is left to a condition of the call. */
static bool check_full_tile(TwSearch *search, TwMatch *match) {
  TwMatch full = {.loops = match->loops};
  solve_sizes(search, &full, true);
  for (int i = 0; i < tw_stage_count_axes(search->stage); i++) {
    const TwExpr *demand = find_unmet_demand(search, &full, i);
    if (!demand)
      continue;
    TwDifference difference = match->loops[i] ? TW_DIFFERENCE_EXTENT : TW_DIFFERENCE_LOOPS;
    if (!tw_search_tolerates(search, match, difference))
      return false;
    add_extent_flaw(search, match, i, demand);
  }
  return true;
}

static bool is_taken(const TwMatch *match, int from, int count, const TwBoxLoop *loop) {
  for (int i = from; i < count; i++)
    if (match->loops[i] == loop)
      return true;
  return false;
}

static void try_assignment(TwSearch *search, const TwBox *box, TwMatch match) {
  TwArena *arena = search->arena;
  int count = tw_stage_count_axes(search->stage);
  match.loops = tw_arena_copy(arena, match.loops, sizeof *match.loops * (size_t)count);
  search->box.loops = (__typeof__(box->loops)){0};
  for (int i = 0; i < box->loops.count; i++) {
    const TwBoxLoop *loop = &box->loops.at[i];
    if (is_taken(&match, 0, count, loop))
      tw_append(arena, &search->box.loops, *loop);
    else if (tw_search_tolerates(search, &match, TW_DIFFERENCE_LOOPS))
      tw_search_add_flaw(search, &match, (TwFlaw){TW_DIFFERENCE_LOOPS, .loop = loop},
                         _("it has no axis for the loop %s"), loop->name);
    else
      return;
  }
  if (!check_full_tile(search, &match))
    return;
  for (int i = 0; i < count; i++)
    tw_search_bind(search, &match, tw_stage_get_axis(search->stage, i).var,
                   match.loops[i] ? tw_var(arena, match.loops[i]->var) : tw_int(arena, 0));
  solve_sizes(search, &match, false);
  tw_search_values(search, match);
}

/* From the last axis and the innermost loop, so that the plain reading is tried first. */
static void assign_loops(TwSearch *search, const TwBox *box, TwMatch match, int axis) {
  if (!tw_search_continues(search, &match))
    return;
  if (axis < 0) {
    try_assignment(search, box, match);
    return;
  }
  int spatial = search->stage->axes.count;
  bool is_reduction = axis >= spatial;
  int free_loops = 0;
  for (int i = box->loops.count - 1; i >= 0; i--) {
    const TwBoxLoop *loop = &box->loops.at[i];
    if (loop->is_reduction != is_reduction ||
        is_taken(&match, axis + 1, tw_stage_count_axes(search->stage), loop))
      continue;
    free_loops++;
    match.loops[axis] = loop;
    assign_loops(search, box, match, axis - 1);
  }
  int axes_left = is_reduction ? axis - spatial : axis;
  if (free_loops <= axes_left) {
    match.loops[axis] = NULL;
    assign_loops(search, box, match, axis - 1);
  }
}

static void check_reducer(TwSearch *search, TwMatch *match) {
  const TwBox *box = &search->box;
  bool reduces = search->stage->reduction_axes.count > 0;
  if (box->is_update == reduces && (!reduces || box->reducer == search->stage->reducer))
    return;
  TwFlaw flaw = {TW_DIFFERENCE_OPERATOR,
                 .region = box->is_update ? tw_spell_reducer(box->reducer) : _("no reduction"),
                 .intrinsic =
                     reduces ? tw_spell_reducer(search->stage->reducer) : _("no reduction")};
  bool has_reduction_loop = false;
  for (int i = 0; i < box->loops.count; i++)
    has_reduction_loop |= box->loops.at[i].is_reduction;
  if (box->is_update && !reduces && !has_reduction_loop)
    tw_search_add_flaw(search, match, flaw,
                       _("the region takes one term of a reduction; describe that as "
                         "%s(k < 1, …), with an `update`"),
                       flaw.region);
  else
    tw_search_add_flaw(search, match, flaw, _("the region has %s where the intrinsic has %s"),
                       flaw.region, flaw.intrinsic);
}

static void check_update(TwSearch *search, TwMatch *match) {
  const TwRegion *region = search->region;
  if (!search->box.is_update || region->init || tw_intrinsic_can_update(region->intrinsic))
    return;
  TwFlaw flaw = {TW_DIFFERENCE_UPDATE, .region = _("adds to a partial result"),
                 .intrinsic = _("overwrites: `body` alone")};
  tw_search_add_flaw(search, match, flaw, "%s",
                     _("a reduction loop lies outside the region, and `body` would discard its "
                       "earlier terms; give the intrinsic an `update`"));
}

static TwSearch start_search(TwFacts *facts, TwArena *arena, const TwRegion *region) {
  return (TwSearch){arena,
                    facts,
                    region,
                    region->intrinsic->description,
                    tw_intrinsic_get_stage(region->intrinsic),
                    .budget = STEP_BUDGET};
}

/* A loop that has no axis, and lies inside one that has, is only in the wrong place. */
static TwMatch blame_order(TwSearch *search, const TwBox *box, TwMatch match) {
  const TwFlaw *flaw = tw_match_get_flaw(&match);
  if (flaw->difference != TW_DIFFERENCE_LOOPS || !flaw->loop ||
      !is_taken(&match, 0, tw_stage_count_axes(search->stage), box->loops.at))
    return match;
  match.flaws = (TwFlaws){0};
  tw_search_add_flaw(search, &match, (TwFlaw){TW_DIFFERENCE_LOOP_ORDER, .loop = flaw->loop},
                     _("it has no axis for the loop %s, which must be outside %s"),
                     flaw->loop->name, box->loops.at[0].name);
  return match;
}

TwMatch tw_match(TwFacts *facts, const TwRegion *region, const TwBox *box) {
  TwSearch search = start_search(facts, tw_facts_get_arena(facts), region);
  search.box = *box;
  int count = tw_stage_count_axes(search.stage);
  TwMatch start = {.loops = tw_new_array(search.arena, const TwBoxLoop *, count),
                   .conditions = box->conditions};
  check_reducer(&search, &start);
  check_update(&search, &start);

  /* First accept no flaw, which prunes hard and words nothing. */
  search.best_score = G_MAXINT - 1;
  assign_loops(&search, box, start, count - 1);
  if (search.best_score == G_MAXINT)
    return search.best;
  search.best_score = 0;
  search.budget = STEP_BUDGET;
  assign_loops(&search, box, start, count - 1);
  return search.best.flaws.count > 0 ? blame_order(&search, box, search.best) : search.best;
}

static bool admits(TwSearch *search, int axis, int64_t length) {
  TwBoxLoop loop = {.bound = length};
  TwMatch full = {.loops = tw_new_array(search->arena, const TwBoxLoop *, axis + 1)};
  full.loops[axis] = &loop;
  solve_size(search, &full, tw_stage_get_axis(search->stage, axis).extent,
             get_length(search, &loop, true));
  return !find_unmet_demand(search, &full, axis);
}

bool tw_lengths_fit(TwArena *arena, const TwIntrinsic *intrinsic, const int64_t *lengths) {
  TwRegion region = {.intrinsic = intrinsic};
  TwSearch search = start_search(NULL, arena, &region);
  int count = tw_stage_count_axes(search.stage);
  TwMatch full = {.loops = tw_new_array(arena, const TwBoxLoop *, count)};
  for (int i = 0; i < count; i++) {
    if (lengths[i] == TW_LENGTH_OPEN)
      continue;
    full.loops[i] = tw_clone(arena, TwBoxLoop, &(TwBoxLoop){.bound = lengths[i]});
    solve_size(&search, &full,
               tw_search_translate(&search, &full, tw_stage_get_axis(search.stage, i).extent),
               get_length(&search, full.loops[i], true));
  }
  for (int i = 0; i < count; i++)
    if (full.loops[i] && find_unmet_demand(&search, &full, i))
      return false;
  return true;
}

int64_t tw_axis_find_length(TwArena *arena, const TwIntrinsic *intrinsic, int axis, int64_t most) {
  TwRegion region = {.intrinsic = intrinsic};
  TwSearch search = start_search(NULL, arena, &region);
  const TwKernel *description = intrinsic->description;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, description->sizes, description->assumptions);
  int64_t longest;
  if (!tw_facts_upper_bound(facts, tw_stage_get_axis(search.stage, axis).extent, &longest))
    longest = most ? most : LONGEST_SOUGHT;
  longest = most ? MIN(longest, most) : longest;
  /* The bound need not meet a demand such as n % 4 == 0. */
  for (int64_t length = longest; length > MAX(longest - LONGEST_SOUGHT, 0); length--)
    if (admits(&search, axis, length))
      return length;
  return 0;
}

const TwAccessPair *tw_match_find_pair(const TwMatch *match, const TwTensor *formal) {
  const TwAccessPair *pair = match->pairs.at;
  while (pair->formal != formal)
    pair++;
  return pair;
}
