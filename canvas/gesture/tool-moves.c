#include "canvas/gesture/tool-moves.h"

#include "canvas/gesture/data-moves.h"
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

void tw_moves_add_tool(TwMoveList *list, TwStepId id, const TwItem *target) {
  if (id == TW_STEP_INLINE) {
    if (target->stage && (target->kind == TW_ITEM_STATEMENT || target->kind == TW_ITEM_NODE))
      tw_moves_add_wish(list, id, target, target->stage, TW_ROOT);
  } else if (target->kind == TW_ITEM_LOOP && tw_moves_find_depth(list, target) >= 0) {
    add_for_loop(list, id, target);
  }
}

void tw_moves_add_intrinsic(TwMoveList *list, const TwIntrinsic *intrinsic, const TwItem *target) {
  const char *name = intrinsic->description->name;
  TwMove *move = NULL;
  if (!tw_intrinsic_is_access(intrinsic)) {
    if (target->kind == TW_ITEM_STATEMENT ||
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
