#include "canvas/gesture/device-moves.h"

#include "canvas/scene/layout.h"
#include "canvas/scene/outline.h"
#include "core/advice/equipment.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

static const char *get_carried_name(const TwItem *source) {
  bool is_stage = source->kind == TW_ITEM_STAGE || source->kind == TW_ITEM_STATEMENT;
  return is_stage ? source->stage : source->tensor;
}

void tw_moves_add_memories(TwMoveList *list, const TwItem *source) {
  const char *name = get_carried_name(source);
  const TwStageInfo *stage = name ? tw_schedule_find_stage(list->schedule, name) : NULL;
  for (int i = 0; name && i < list->scene->items.count; i++) {
    const TwItem *card = list->scene->items.at[i];
    if (card->kind != TW_ITEM_MEMORY || card->memory == (stage ? stage->memory : NULL))
      continue;
    TwMove *move = tw_moves_add_wish(list, TW_STEP_STORE_AT, card, name, TW_ROOT);
    move->edit.memory = move->choice = tw_memory_spell(card->memory);
  }
}

void tw_moves_add_finish(TwMoveList *list, const TwItem *item) {
  tw_moves_add_wish(list, TW_STEP_TENSORIZE, item, item->stage, TW_ROOT);
}

/* Otherwise removing the step would bring back the depth of an earlier one. */
static bool is_first_for_loop(const TwSchedule *schedule, const TwStep *step) {
  while (tw_schedule_count_steps(schedule) >= step->number)
    schedule = tw_schedule_get_parent(schedule);
  TwPlace place = step->words.at[0].place;
  const TwStageInfo *stage = tw_schedule_find_stage(schedule, place.stage);
  for (int i = 0; i < stage->loops.count; i++)
    if (g_str_equal(stage->loops.at[i].name, place.loop))
      return stage->loops.at[i].depth == 0;
  return true;
}

static const TwStep *find_pipeline_step(TwMoveList *list, const TwItem *loop) {
  const TwItem *chip = tw_scene_find(list->scene, TW_ITEM_DEPTH, loop->stage, loop->loop, NULL);
  return chip && chip->step > 0
             ? tw_schedule_get_step(list->schedule, chip->step - 1)
             : tw_find_last_step(list->schedule, TW_STEP_PIPELINE,
                                 tw_place_format(list->arena, tw_item_get_place(loop)));
}

void tw_moves_add_depth(TwMoveList *list, const TwItem *loop, int depth) {
  if (depth == 1 && loop->ruler.depth == 1)
    return;
  const TwStep *step = find_pipeline_step(list, loop);
  TwMove *move =
      !step ? tw_moves_add_new(list, loop, TW_STEP_PIPELINE, tw_item_get_place(loop), depth)
      : depth == 1 && is_first_for_loop(list->schedule, step)
          ? tw_moves_add(list, TW_STEP_PIPELINE, loop, tw_edit_delete(list->arena, step->number))
          : tw_moves_add_change(list, loop, tw_step_with_option(list->arena, step, "depth", depth));
  move->choice = tw_arena_printf(list->arena, "%d", depth);
  move->factor = depth;
  move->note = depth == 1 ? _("No pipeline: each copy is filled just before its use.")
                          : tw_arena_printf(list->arena,
                                            _("Each copy at %s gets %d buffers, and is filled %d "
                                              "ahead of its use."),
                                            loop->loop, depth, depth - 1);
}

static bool takes_pipeline(TwMoveList *list, const TwItem *loop) {
  int position = tw_moves_find_depth(list, loop);
  return position >= 0 &&
         tw_schedule_find_stage(list->schedule, loop->stage)->loops.at[position].mark ==
             TW_LOOP_SERIAL &&
         tw_loop_has_copies(list->schedule, tw_item_get_place(loop));
}

void tw_moves_add_depths(TwMoveList *list, const TwItem *loop, bool with_present) {
  enum { DEEPEST_OFFERED = 4 };
  int present = loop->ruler.depth;
  if (present == 1 && !takes_pipeline(list, loop))
    return;
  for (int depth = 1; depth <= MAX(DEEPEST_OFFERED, present + 2); depth++)
    if ((depth <= DEEPEST_OFFERED || depth >= present - 2) && (depth != present || with_present))
      tw_moves_add_depth(list, loop, depth);
}

static bool has_chore(TwMoveList *list, TwStepId id, const char *stage) {
  TwStmts stores =
      tw_stmt_list(list->arena, tw_schedule_get_nest(list->schedule)->body, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++) {
    const TwStmt *store = stores.at[i];
    TwRole role = store->origin.role;
    bool sets_constant =
        role == TW_ROLE_INIT || role == TW_ROLE_FILL || store->store.value->op == TW_OP_SELECT;
    if ((id == TW_STEP_FILL ? sets_constant : role == TW_ROLE_RELOAD) &&
        (g_strcmp0(store->origin.stage, stage) == 0 ||
         g_str_equal(store->store.buffer->name, stage)))
      return true;
  }
  return false;
}

/* The line of a reload belongs to the stage that is cached, and the step names the cache. */
static const char *find_subject(TwMoveList *list, TwStepId id, const TwItem *item) {
  const char *name = item->kind == TW_ITEM_NOTE ? item->tensor : item->stage;
  const TwStageInfo *stage = name ? tw_schedule_find_stage(list->schedule, name) : NULL;
  return stage && (id == TW_STEP_FILL || stage->kind == TW_STAGE_WRITE_BACK) ? name : NULL;
}

TwMove *tw_moves_add_chore(TwMoveList *list, TwStepId id, const TwIntrinsic *intrinsic,
                           const TwItem *item) {
  const char *subject = find_subject(list, id, item);
  if (!subject || tw_intrinsic_is_access(intrinsic) ||
      tw_intrinsic_count_read_tensors(intrinsic) != (id == TW_STEP_FILL ? 0 : 1) ||
      !has_chore(list, id, subject))
    return NULL;
  TwMove *move = tw_moves_add_new(list, item, id, subject, intrinsic->description->name);
  move->choice = intrinsic->description->name;
  return move;
}
