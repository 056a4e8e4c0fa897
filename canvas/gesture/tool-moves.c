#include "canvas/gesture/tool-moves.h"

#include "canvas/gesture/data-moves.h"
#include "canvas/gesture/device-moves.h"
#include "canvas/gesture/loop-moves.h"
#include "core/intrinsics/description.h"

static void add_splits(TwMoveList *list, const TwItem *loop) {
  int before = list->moves.count;
  for (int factor = 4; factor <= 64 && factor < loop->ruler.trips; factor *= 2)
    tw_moves_add_factor(list, loop, TW_SCALE_SPLIT, factor);
  if (list->moves.count == before)
    tw_moves_add_factor(list, loop, TW_SCALE_SPLIT, 2);
}

static void add_mark(TwMoveList *list, TwStepId id, const TwItem *loop) {
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  TwLoopMark mark = stage->loops.at[tw_moves_find_depth(list, loop)].mark;
  if (mark == TW_LOOP_SERIAL || tw_step_for_mark(mark) != id)
    tw_moves_add_wish(list, id, loop, NULL, tw_item_get_place(loop));
}

static void add_scatter(TwMoveList *list, const TwItem *loop) {
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  bool is_reduction = false;
  for (int i = 0; i < stage->loops.count; i++)
    is_reduction |= stage->loops.at[i].is_reduction;
  if (is_reduction)
    tw_moves_add_new(list, loop, TW_STEP_SCATTER, tw_item_get_place(loop));
}

static void add_for_loop(TwMoveList *list, TwStepId id, const TwItem *loop) {
  switch (id) {
  case TW_STEP_SPLIT: add_splits(list, loop); break;
  case TW_STEP_TILE: tw_moves_add_tiles(list, loop); break;
  case TW_STEP_FUSE: tw_moves_add_fuse(list, loop, loop); break;
  case TW_STEP_TENSORIZE: tw_moves_add(list, id, loop, (TwEdit){0})->act = TW_ACT_OFFER; break;
  case TW_STEP_RFACTOR:
    tw_moves_add_new(list, loop, id, tw_item_get_place(loop),
                     tw_moves_name_stage(list, loop->stage, "f"));
    break;
  case TW_STEP_PIPELINE: tw_moves_add_depths(list, loop, false); break;
  case TW_STEP_SCATTER: add_scatter(list, loop); break;
  case TW_STEP_VECTORIZE:
  case TW_STEP_UNROLL:
  case TW_STEP_PARALLEL: add_mark(list, id, loop); break;
  case TW_STEP_CACHE_WRITE:
  case TW_STEP_CACHE_READ:
  case TW_STEP_PACK:
  case TW_STEP_PREFETCH: tw_moves_add_caches(list, id, loop); break;
  default: g_assert_not_reached();
  }
}

/* The whole of a stage that has loops, by its row or its node. */
static bool is_whole_stage(TwMoveList *list, const TwItem *item) {
  const TwStageInfo *stage =
      item->stage && (item->kind == TW_ITEM_STAGE || item->kind == TW_ITEM_NODE)
          ? tw_schedule_find_stage(list->schedule, item->stage)
          : NULL;
  return stage && stage->loops.count > 0;
}

void tw_moves_add_for_stage(TwMoveList *list, TwStepId id, const TwItem *item) {
  if (id == TW_STEP_TENSORIZE)
    tw_moves_add(list, id, item, (TwEdit){0})->act = TW_ACT_OFFER;
  else if (id == TW_STEP_INLINE || id == TW_STEP_VECTORIZE || id == TW_STEP_UNROLL ||
           id == TW_STEP_PARALLEL)
    tw_moves_add_wish(list, id, item, item->stage, TW_ROOT);
}

/* A statement stands for its innermost loop, unless that is one of a reduction. */
static bool ends_in_reduction(TwMoveList *list, const TwItem *item) {
  const TwStageInfo *stage = item->stage && item->kind == TW_ITEM_STATEMENT
                                 ? tw_schedule_find_stage(list->schedule, item->stage)
                                 : NULL;
  return stage && stage->loops.count > 0 && stage->loops.at[stage->loops.count - 1].is_reduction;
}

static bool takes_stage(TwMoveList *list, TwStepId id, const TwItem *target) {
  if (id == TW_STEP_INLINE)
    return target->stage && (target->kind == TW_ITEM_STATEMENT || target->kind == TW_ITEM_NODE ||
                             target->kind == TW_ITEM_STAGE);
  return is_whole_stage(list, target) ||
         ((id == TW_STEP_VECTORIZE || id == TW_STEP_PARALLEL) && ends_in_reduction(list, target));
}

void tw_moves_add_tool(TwMoveList *list, TwStepId id, const TwItem *target) {
  if (takes_stage(list, id, target))
    tw_moves_add_for_stage(list, id, target);
  else if (id != TW_STEP_INLINE && target->kind == TW_ITEM_LOOP &&
           tw_moves_find_depth(list, target) >= 0)
    add_for_loop(list, id, target);
}

void tw_moves_add_intrinsic(TwMoveList *list, const TwIntrinsic *intrinsic, const TwItem *target) {
  const char *name = intrinsic->description->name;
  bool is_line = target->kind == TW_ITEM_NOTE;
  if (((is_line || is_whole_stage(list, target)) &&
       tw_moves_add_chore(list, TW_STEP_FILL, intrinsic, target)) ||
      (is_line && tw_moves_add_chore(list, TW_STEP_RELOAD, intrinsic, target)))
    return;
  TwMove *move = NULL;
  if (!tw_intrinsic_is_access(intrinsic)) {
    if (target->kind == TW_ITEM_STATEMENT || is_whole_stage(list, target) ||
        (target->kind == TW_ITEM_LOOP && tw_moves_find_depth(list, target) >= 0))
      move = tw_moves_add(
          list, TW_STEP_TENSORIZE, target,
          (TwEdit){.intrinsic = intrinsic, .stage = target->stage, .loop = target->loop});
  } else if (target->kind == TW_ITEM_READ || target->kind == TW_ITEM_WRITE) {
    TwStepId id = target->kind == TW_ITEM_READ ? TW_STEP_REPLACE_LOAD : TW_STEP_REPLACE_STORE;
    move = tw_moves_add_new(list, target, id, target->tensor, name);
  }
  if (move)
    move->choice = name;
}
