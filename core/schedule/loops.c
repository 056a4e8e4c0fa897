/* The steps that reshape and mark the loops of one stage. */
#include "core/base/limits.h"
#include "core/schedule/effects.h"
#include "core/schedule/sharers.h"

static void edit_loops(TwPlan *plan, TwPlanStage *stage) {
  stage->loops = tw_list_copy(plan->arena, stage->loops);
  stage->is_scheduled = true;
}

static bool refers_to(const TwPlanStage *stage, const TwVar *loop) {
  return stage->place == loop || stage->store_place == loop || stage->shared_loop == loop ||
         stage->partner_loop == loop || stage->tensorization.loop == loop;
}

static void move_reference(const TwVar **reference, const TwVar *from, const TwVar *to) {
  if (*reference == from)
    *reference = to;
}

static void move_placements(TwPlan *plan, TwPlanStage *owner, const TwVar *from, const TwVar *to) {
  move_reference(&owner->tensorization.loop, from, to);
  for (int i = 0; i < plan->guests.count; i++) {
    if (!refers_to(plan->stages.at[plan->guests.at[i]], from))
      continue;
    TwPlanStage *stage = tw_plan_edit(plan, plan->stages.at[plan->guests.at[i]]);
    move_reference(&stage->place, from, to);
    move_reference(&stage->store_place, from, to);
    move_reference(&stage->shared_loop, from, to);
    move_reference(&stage->partner_loop, from, to);
  }
  for (int i = 0; i < plan->prefetches.count; i++) {
    if (plan->prefetches.at[i].place != from)
      continue;
    if (plan->prefetches.at == plan->earlier->prefetches.at)
      plan->prefetches = tw_list_copy(plan->arena, plan->prefetches);
    plan->prefetches.at[i].place = to;
  }
}

/* Puts `count` loops in the stead of those from `level` up to `end`. */
static void splice_loops(TwArena *arena, TwPlanStage *stage, int level, int end,
                         const TwPlanLoop *loops, int count) {
  TwPlanLoops result = {0};
  for (int i = 0; i < stage->loops.count; i++) {
    for (int j = 0; i == level && j < count; j++)
      tw_append(arena, &result, loops[j]);
    if (i < level || i >= end)
      tw_append(arena, &result, stage->loops.at[i]);
  }
  stage->loops = result;
  stage->is_scheduled = true;
}

/* A new loop may take the name of one that it replaces. */
static bool check_new_loops(const TwPlanStage *stage, TwWords names, GError **error) {
  if (stage->loops.count > TW_MAX_LOOPS_PER_STAGE ||
      stage->relations.count > TW_MAX_SPLITS_PER_STAGE)
    return tw_fail(error, TW_ERROR_LIMIT, NULL,
                   _("%s would pass the limit of %d loops, or that of %d splits, fuses and skews"),
                   stage->name, TW_MAX_LOOPS_PER_STAGE, TW_MAX_SPLITS_PER_STAGE);
  for (int i = 0; i < stage->roots.count; i++)
    if (__builtin_popcountll(tw_plan_stage_find_heirs(stage, stage->roots.at[i])) >
        TW_MAX_LOOPS_PER_AXIS)
      return tw_fail(error, TW_ERROR_LIMIT, NULL,
                     _("the axis %s of %s would have more than the limit of %d loops"),
                     stage->roots.at[i]->name, stage->name, TW_MAX_LOOPS_PER_AXIS);
  for (int i = names.count - 1; i >= 0; i--) {
    int uses = 0;
    for (int j = 0; j < stage->loops.count; j++)
      uses += g_str_equal(stage->loops.at[j].var->name, names.at[i].text);
    if (uses > 1)
      return tw_fail(error, TW_ERROR_REFUSED, &names.at[i].where,
                     _("%s already has a loop %s; choose another name"), stage->name,
                     names.at[i].text);
    if (!tw_word_check_name(&names.at[i], error))
      return false;
  }
  return true;
}

static bool read_tail(const TwStep *step, TwTail *tail, GError **error) {
  const TwWord *word = tw_step_find_option(step, "tail");
  *tail = word ? (TwTail)word->number : TW_TAIL_GUARD;
  return !word || word->number >= 0 ||
         tw_fail(error, TW_ERROR_INPUT, &word->where,
                 _("a tail is guard, peel, shift or pad, not %s"), word->text);
}

/* `relation` has its kind, factor, tail and step. Threads stay outside; other marks go inside. */
static void split_alone(TwPlan *plan, TwPlanStage *stage, int level, TwRelation relation,
                        const TwWord *outer, const TwWord *inner) {
  TwPlanLoop old = stage->loops.at[level];
  relation.whole = old.var;
  relation.outer = tw_var_new(plan->arena, outer->text, TW_INDEX);
  relation.inner = tw_var_new(plan->arena, inner->text, TW_INDEX);
  relation.is_reduction = old.is_reduction;
  TwPlanLoop halves[] = {
      {relation.outer, old.is_reduction, .step = relation.step},
      {relation.inner, old.is_reduction, .step = relation.step, old.depth, old.depth_step}};
  halves[old.mark != TW_LOOP_PARALLEL].mark = old.mark;
  splice_loops(plan->arena, stage, level, level + 1, halves, 2);
  tw_append(plan->arena, &stage->relations, relation);
  move_placements(plan, stage, old.var, relation.inner);
}

static void split(TwPlan *plan, const TwNamedLoop *loop, TwRelation relation, const TwWord *outer,
                  const TwWord *inner) {
  int level = tw_plan_stage_find_level(loop->stage, loop->var);
  TwEditedStages stages = tw_list_sharers(plan, loop->stage, level);
  for (int i = 0; i < stages.count; i++)
    split_alone(plan, stages.at[i], level, relation, outer, inner);
  tw_keep_sharing(plan, stages, level, 1);
}

static bool check_sharers(TwPlan *plan, TwPlanStage *stage, TwWords names, GError **error) {
  TwEditedStages stages = tw_list_sharers(plan, stage, 0);
  for (int i = 0; i < stages.count; i++)
    if (!check_new_loops(stages.at[i], names, error))
      return false;
  return true;
}

bool tw_apply_split(TwPlan *plan, const TwStep *step, GError **error) {
  bool parts = tw_step_find_option(step, "parts");
  TwRelation relation = {parts ? TW_RELATION_PARTS : TW_RELATION_SPLIT, .step = step->number};
  TwNamedLoop loop;
  if (!tw_word_find_loop(plan, &step->words.at[0], &loop, error) ||
      !tw_word_read_count(tw_step_get(step, TW_WORD_COUNT, 0), &relation.factor, error) ||
      !read_tail(step, &relation.tail, error))
    return false;
  split(plan, &loop, relation, &step->names.at[0], &step->names.at[1]);
  return check_sharers(plan, loop.stage, step->names, error);
}

static void reorder(TwPlan *plan, TwPlanStage *stage, TwVars order) {
  int sources[TW_MAX_LOOPS_PER_STAGE];
  TwLoopSet moved = 0;
  for (int i = 0; i < order.count; i++) {
    sources[i] = tw_plan_stage_find_level(stage, order.at[i]);
    moved |= (TwLoopSet)1 << sources[i];
  }
  TwLoopSet changed = 0;
  for (int level = 0, next = 0; level < stage->loops.count; level++)
    if (moved >> level & 1 && sources[next++] != level)
      changed |= (TwLoopSet)1 << level;
  if (stage->recurrence && !changed)
    return;
  TwEditedStages stages =
      tw_list_sharers(plan, stage, tw_loop_set_innermost(stage->recurrence ? changed : moved));
  if (changed)
    tw_keep_sharing(plan, stages, tw_loop_set_outermost(changed), 0);
  for (int i = 0; i < stages.count; i++) {
    TwPlanLoops old = stages.at[i]->loops;
    edit_loops(plan, stages.at[i]);
    for (int level = 0, next = 0; level < old.count; level++)
      if (moved >> level & 1)
        stages.at[i]->loops.at[level] = old.at[sources[next++]];
  }
}

static bool find_two_loops(TwPlan *plan, const TwStep *step, TwNamedLoop *first,
                           TwNamedLoop *second, GError **error) {
  if (!tw_word_find_loop(plan, &step->words.at[0], first, error) ||
      !tw_word_find_own_loop(plan, first->stage, &step->words.at[1], second, error))
    return false;
  return first->var != second->var || tw_fail(error, TW_ERROR_REFUSED, &step->words.at[1].where,
                                              _("%s needs two different loops"), step->kind->name);
}

bool tw_apply_tile(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop loops[2];
  TwRelation relation = {TW_RELATION_SPLIT, .step = step->number};
  if (!find_two_loops(plan, step, &loops[0], &loops[1], error) ||
      !read_tail(step, &relation.tail, error))
    return false;
  const TwVar *order[4];
  for (int i = 0; i < 2; i++) {
    if (!tw_word_read_count(&step->words.at[2 + i], &relation.factor, error))
      return false;
    split(plan, &loops[i], relation, &step->names.at[i], &step->names.at[2 + i]);
    const TwRelation *made = &loops[i].stage->relations.at[loops[i].stage->relations.count - 1];
    order[i] = made->outer;
    order[2 + i] = made->inner;
  }
  reorder(plan, loops[0].stage, (TwVars){.at = order, .count = 4});
  return check_sharers(plan, loops[0].stage, step->names, error);
}

static bool check_adjacent(TwPlan *plan, const TwNamedLoop *outer, const TwNamedLoop *inner,
                           GError **error) {
  const TwPlanStage *stage = outer->stage;
  if (inner->level == outer->level + 1)
    return true;
  tw_fail(error, TW_ERROR_REFUSED, NULL, _("to be fused, %s.%s must be right inside %s.%s"),
          stage->name, inner->var->name, stage->name, outer->var->name);
  TwStrings order = {0};
  for (int i = 0; i < tw_plan_stage_count_loops(stage); i++) {
    if (i != inner->level)
      tw_append(plan->arena, &order, stage->loops.at[i].var->name);
    if (i == outer->level)
      tw_append(plan->arena, &order, inner->var->name);
  }
  tw_error_offer(error, _("Bring them together"),
                 TW_STEPS(tw_step(plan->arena, TW_STEP_REORDER, stage->name, order)));
  return false;
}

static bool check_nothing_placed(TwPlan *plan, const TwNamedLoop *outer, const TwNamedLoop *inner,
                                 GError **error) {
  const char *owner = outer->stage->name;
  const char *placed = NULL;
  const TwPlanStage *guest = NULL;
  for (int i = 0; i < plan->prefetches.count; i++)
    if (plan->prefetches.at[i].place == outer->var)
      placed = plan->prefetches.at[i].buffer;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *stage = plan->stages.at[i];
    if (refers_to(stage, outer->var)) {
      placed = stage->name;
      guest = stage;
    }
  }
  if (!placed)
    return true;
  tw_fail(error, TW_ERROR_REFUSED, NULL,
          _("%s is placed at %s.%s, which the fused loop would not have"), placed, owner,
          outer->var->name);
  if (!guest)
    return false;
  TwStepId move = guest->place != outer->var ? TW_STEP_STORE_AT
                  : guest->is_epilogue       ? TW_STEP_COMPUTE_AFTER
                                             : TW_STEP_COMPUTE_AT;
  tw_error_offer(error, _("Move it to the inner loop"),
                 TW_STEPS(tw_step(plan->arena, move, placed, tw_loop(owner, inner->var->name))));
  return false;
}

/* If `inner` was skewed by `outer`, the two together take the points in the order of the plain
 * loops, whose rows have no gaps. Drops that skew, and returns the loop to fuse. */
static const TwVar *straighten(TwArena *arena, TwPlanStage *stage, const TwVar *outer,
                               const TwVar *inner) {
  for (int i = stage->relations.count - 1; i >= 0 && stage->relations.at[i].outer != inner; i--) {
    TwRelation skew = stage->relations.at[i];
    if (skew.kind != TW_RELATION_SKEW || skew.outer != outer || skew.inner != inner)
      continue;
    stage->relations = tw_list_copy(arena, stage->relations);
    memmove(&stage->relations.at[i], &stage->relations.at[i + 1],
            (--stage->relations.count - i) * sizeof skew);
    inner = skew.whole;
  }
  return inner;
}

static bool fuse_alone(TwPlan *plan, const TwStep *step, TwNamedLoop outer, TwNamedLoop inner,
                       GError **error) {
  TwPlanStage *stage = outer.stage;
  TwPlanLoop a = stage->loops.at[outer.level];
  TwPlanLoop b = stage->loops.at[inner.level];
  if (a.is_reduction != b.is_reduction)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s.%s is a reduction loop and %s.%s is not; only loops of one kind fuse"),
                   stage->name, (a.is_reduction ? a : b).var->name, stage->name,
                   (a.is_reduction ? b : a).var->name);
  if (a.mark && b.mark && a.mark != b.mark)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s.%s and %s.%s have different marks, and one loop can keep only one"),
                   stage->name, a.var->name, stage->name, b.var->name);
  if (!check_adjacent(plan, &outer, &inner, error) ||
      !check_nothing_placed(plan, &outer, &inner, error))
    return false;
  TwPlanLoop piped = b.depth ? b : a;
  TwPlanLoop fused = {tw_var_new(plan->arena, step->names.at[0].text, TW_INDEX),
                      a.is_reduction,
                      a.mark ? a.mark : b.mark,
                      step->number,
                      piped.depth,
                      piped.depth_step};
  splice_loops(plan->arena, stage, outer.level, inner.level + 1, &fused, 1);
  const TwVar *row = straighten(plan->arena, stage, a.var, b.var);
  tw_append(plan->arena, &stage->relations,
            (TwRelation){TW_RELATION_FUSE, fused.var, a.var, row, .is_reduction = a.is_reduction,
                         .step = step->number});
  move_placements(plan, stage, b.var, fused.var);
  return check_new_loops(stage, step->names, error);
}

bool tw_apply_fuse(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop outer;
  TwNamedLoop inner;
  if (!find_two_loops(plan, step, &outer, &inner, error))
    return false;
  TwEditedStages stages = tw_list_sharers(plan, outer.stage, MAX(outer.level, inner.level));
  for (int i = 0; i < stages.count; i++) {
    outer.stage = inner.stage = stages.at[i];
    outer.var = stages.at[i]->loops.at[outer.level].var;
    inner.var = stages.at[i]->loops.at[inner.level].var;
    if (!fuse_alone(plan, step, outer, inner, error))
      return false;
  }
  tw_keep_sharing(plan, stages, outer.level, -1);
  return true;
}

bool tw_apply_reorder(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  if (!stage)
    return false;
  TwVars order = {0};
  TwLoopSet named = 0;
  for (int i = 1; i < step->words.count; i++) {
    TwNamedLoop loop;
    if (!tw_word_find_own_loop(plan, stage, &step->words.at[i], &loop, error))
      return false;
    if (named >> loop.level & 1)
      return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[i].where, _("%s is named twice"),
                     loop.var->name);
    named |= (TwLoopSet)1 << loop.level;
    tw_append(plan->arena, &order, loop.var);
  }
  reorder(plan, stage, order);
  return true;
}

static void skew_alone(TwPlan *plan, TwPlanStage *stage, const TwStep *step, int level, int by,
                       int64_t delay) {
  TwPlanLoop loop = stage->loops.at[level];
  TwRelation relation = {
      TW_RELATION_SKEW,         loop.var,
      stage->loops.at[by].var,  tw_var_new(plan->arena, step->names.at[0].text, TW_INDEX),
      step->words.at[2].number, .is_reduction = loop.is_reduction,
      .step = step->number,     .delay = delay};
  loop.var = relation.inner;
  loop.step = step->number;
  splice_loops(plan->arena, stage, level, level + 1, &loop, 1);
  tw_append(plan->arena, &stage->relations, relation);
  move_placements(plan, stage, relation.whole, relation.inner);
}

bool tw_apply_skew(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop loop;
  TwNamedLoop by;
  if (!find_two_loops(plan, step, &loop, &by, error))
    return false;
  const TwWord *factor = &step->words.at[2];
  if (factor->number == 0)
    return tw_fail(error, TW_ERROR_INPUT, &factor->where,
                   _("write a whole number from -%d to %d here, other than 0, not %s"),
                   TW_MAX_SKEW_FACTOR, TW_MAX_SKEW_FACTOR, factor->text);
  const TwWord *delay_word = tw_step_find_option(step, "delay");
  int64_t delay = 0;
  if (delay_word && !tw_word_read_count(delay_word, &delay, error))
    return false;
  TwEditedStages stages = tw_list_sharers(plan, loop.stage, MAX(loop.level, by.level));
  for (int i = 0; i < stages.count; i++) {
    const TwPlanStage *stage = stages.at[i];
    TwPlanLoop a = stage->loops.at[loop.level], b = stage->loops.at[by.level];
    if (a.is_reduction != b.is_reduction)
      return tw_fail(
          error, TW_ERROR_REFUSED, NULL,
          _("%s.%s is a reduction loop and %s.%s is not; a loop is skewed only by one of "
            "its own kind"),
          stage->name, (a.is_reduction ? a : b).var->name, stage->name,
          (a.is_reduction ? b : a).var->name);
    skew_alone(plan, stages.at[i], step, loop.level, by.level, delay);
  }
  tw_keep_sharing(plan, stages, loop.level, 0);
  return check_sharers(plan, loop.stage, step->names, error);
}

bool tw_apply_mark(TwPlan *plan, const TwStep *step, TwLoopMark mark, GError **error) {
  TwNamedLoop loop;
  if (!tw_word_find_loop(plan, &step->words.at[0], &loop, error))
    return false;
  TwEditedStages stages = {.at = &loop.stage, 1};
  if (loop.stage->recurrence)
    stages = tw_list_sharers(plan, loop.stage, loop.level);
  for (int i = 0; i < stages.count; i++) {
    edit_loops(plan, stages.at[i]);
    stages.at[i]->loops.at[loop.level].mark = mark;
  }
  return true;
}

bool tw_apply_pipeline(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop loop;
  if (!tw_word_find_loop(plan, &step->words.at[0], &loop, error))
    return false;
  const TwWord *word = tw_step_find_option(step, "depth");
  int64_t depth = word ? word->number : tw_step_kind_find_option(step->kind, "depth")->preset;
  if (depth < 1 || depth > TW_MAX_PIPELINE_DEPTH)
    return tw_fail(error, TW_ERROR_INPUT, &word->where,
                   _("a depth is a whole number from 1 to the limit of %d, not %s"),
                   TW_MAX_PIPELINE_DEPTH, word->text);
  TwEditedStages stages = tw_list_sharers(plan, loop.stage, loop.level);
  for (int i = 0; i < stages.count; i++) {
    stages.at[i]->loops = tw_list_copy(plan->arena, stages.at[i]->loops);
    stages.at[i]->loops.at[loop.level].depth = depth > 1 ? (int)depth : 0;
    stages.at[i]->loops.at[loop.level].depth_step = step->number;
  }
  return true;
}
