/* Packs of a contraction's operands. */
#include "core/autoschedule/tiler.h"

#include "core/ir/walk.h"

static bool is_copied(const TwTiler *tiler, const TwTensor *tensor) {
  const TwSchedule *schedule = tiler->draft->schedule;
  TwStrings reads = tw_schedule_find_stage(schedule, tiler->shape->name)->reads;
  for (int i = 0; i < reads.count; i++) {
    const TwStageInfo *source = tw_schedule_find_stage(schedule, reads.at[i]);
    if (source && source->source && source->tensor == tensor)
      return true;
  }
  return false;
}

/* The outermost loop in whose every trip the same elements are read. A copy made just outside it is
 * as small as one can be that is made only once. */
static int find_reusing_loop(const TwTiler *tiler, const TwExpr *load) {
  int index = 0;
  while (index < tiler->outer.count && tiler->outer.at[index].axis &&
         (tw_expr_uses_var(load, tiler->outer.at[index].axis) || tiler->outer.at[index].trips < 2))
    index++;
  return index;
}

/* The copy then reads each row of its source from end to end. */
static void follow_source(const TwTiler *tiler, const char *copy) {
  TwCandidateDraft *draft = tiler->draft;
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, copy);
  int step = tw_shape_loops_find(tiler->outer, tiler->across->var);
  if (info->loops.count != 3 || step < 0 ||
      !g_str_equal(info->loops.at[0].name, tiler->outer.at[step].name))
    return;
  TwStrings order = {0};
  tw_append(draft->arena, &order, info->loops.at[1].name);
  tw_append(draft->arena, &order, info->loops.at[0].name);
  tw_draft_reorder(draft, copy, order);
}

/* For a tensor that is read in two ways, as in a product with its own transpose. */
static bool copy_transposed(const TwTiler *tiler, const TwExpr *load, const char *copy) {
  TwCandidateDraft *draft = tiler->draft;
  TwStrings order = {0};
  for (int is_last = 0; is_last < 2; is_last++)
    for (int i = 0; i < load->args.count; i++)
      if (tw_expr_uses_var(load->args.at[i], tiler->across->var) == is_last)
        tw_append(draft->arena, &order, tw_arena_printf(draft->arena, "d%d", i));
  return tw_draft_try(draft, TW_STEP_CACHE_READ, load->tensor->name, TW_ROOT, copy) &&
         tw_draft_try(draft, TW_STEP_REORDER_STORAGE, copy, order);
}

static bool place_pack(const TwTiler *tiler, const TwExpr *load, const char *copy) {
  TwCandidateDraft *draft = tiler->draft;
  const char *name = load->tensor->name;
  int level = find_reusing_loop(tiler, load);
  /* Inside another stage, the loops of that one may be those that read it again. */
  if (!tiler->setting.is_root || level == 0) {
    TwPlace place = tw_schedule_find_stage(draft->schedule, tiler->host)->compute_place;
    if (tw_draft_try(draft, TW_STEP_PACK, name, TW_ROOT, copy) ||
        (place.loop && tw_draft_try(draft, TW_STEP_PACK, name, place, copy)))
      return true;
  }
  level = MAX(level, 1) - 1;
  return level < tiler->outer.count &&
         tw_draft_try(draft, TW_STEP_PACK, name, tw_loop(tiler->host, tiler->outer.at[level].name),
                      copy);
}

void tw_tiler_pack(const TwTiler *tiler) {
  TwCandidateDraft *draft = tiler->draft;
  for (int i = 0; i < tiler->shape->loads.count; i++) {
    const TwExpr *load = tiler->shape->loads.at[i];
    const char *name = load->tensor->name;
    bool is_vector = tw_expr_uses_var(load, tiler->across->var);
    bool is_strided = tw_load_is_strided(load, tiler->across->var);
    bool is_scattered = tiler->across->extent > tiler->tile.columns &&
                        tw_draft_pursues(draft, TW_IDEA_BLOCKS) &&
                        find_reusing_loop(tiler, load) < tiler->outer.count;
    if (is_copied(tiler, load->tensor) ||
        !tw_draft_decide(draft, tiler->shape->name,
                         tw_arena_printf(draft->arena, "%s packed", name),
                         is_vector && (is_strided || is_scattered)))
      continue;
    const char *copy = tw_schedule_name_stage(draft->arena, draft->schedule, name, "_pack");
    if (!place_pack(tiler, load, copy)) {
      if (is_strided)
        copy_transposed(tiler, load, copy);
      continue;
    }
    if (is_vector && !is_strided)
      follow_source(tiler, copy);
    const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, copy);
    if (info->loops.count > 0)
      tw_draft_mark(draft, tw_loop(copy, info->loops.at[info->loops.count - 1].name),
                    is_vector ? TW_LOOP_VECTOR : TW_LOOP_UNROLLED);
  }
}
