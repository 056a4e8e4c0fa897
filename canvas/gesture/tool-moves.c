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

static void add_caches(TwMoveList *list, const char *kind, const TwItem *place) {
  TwStrings names = g_str_equal(kind, "cache_write") ? tw_moves_list_writers(list, place)
                                                     : tw_moves_list_reads(list, place);
  for (int i = 0; i < names.count; i++)
    tw_moves_add_cache(list, kind, names.at[i], place)->choice = names.at[i];
}

static const char *const marks[] = {[TW_LOOP_SERIAL] = "",
                                    [TW_LOOP_VECTOR] = "vectorize",
                                    [TW_LOOP_UNROLLED] = "unroll",
                                    [TW_LOOP_PARALLEL] = "parallel",
                                    NULL};

static void add_mark(TwMoveList *list, const char *kind, const TwItem *loop) {
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  if (!g_str_equal(kind, marks[stage->loops.at[tw_moves_find_depth(list, loop)].mark]))
    tw_moves_add(list, kind, loop,
                 tw_edit_add(list->arena, "%s %s", kind, tw_moves_name_place(list, loop)));
}

static void add_for_loop(TwMoveList *list, const char *kind, const TwItem *loop) {
  const char *place = tw_moves_name_place(list, loop);
  if (g_str_equal(kind, "split"))
    add_splits(list, loop);
  else if (g_str_equal(kind, "tile"))
    tw_moves_add_tiles(list, loop);
  else if (g_str_equal(kind, "fuse"))
    tw_moves_add_fuse(list, loop, loop);
  else if (g_str_equal(kind, "tensorize"))
    tw_moves_add(list, kind, loop, (TwEdit){0})->act = TW_ACT_OFFER;
  else if (g_str_equal(kind, "rfactor"))
    tw_moves_add(list, kind, loop,
                 tw_edit_add(list->arena, "rfactor %s -> %s", place,
                             tw_moves_name_stage(list, loop->stage, "f")));
  else if (g_strv_contains(marks + 1, kind))
    add_mark(list, kind, loop);
  else
    add_caches(list, kind, loop);
}

void tw_moves_add_tool(TwMoveList *list, const char *kind, const TwItem *target) {
  if (g_str_equal(kind, "inline")) {
    if (target->stage && (target->kind == TW_ITEM_STATEMENT || target->kind == TW_ITEM_NODE))
      tw_moves_add(list, kind, target, tw_edit_add(list->arena, "inline %s", target->stage));
  } else if (target->kind == TW_ITEM_LOOP && tw_moves_find_depth(list, target) >= 0) {
    add_for_loop(list, kind, target);
  }
}

void tw_moves_add_intrinsic(TwMoveList *list, const TwIntrinsic *intrinsic, const TwItem *target) {
  const char *name = intrinsic->description->name;
  TwMove *move = NULL;
  if (!tw_intrinsic_is_access(intrinsic)) {
    if (target->kind == TW_ITEM_STATEMENT ||
        (target->kind == TW_ITEM_LOOP && tw_moves_find_depth(list, target) >= 0))
      move = tw_moves_add(
          list, "tensorize", target,
          (TwEdit){.intrinsic = intrinsic, .stage = target->stage, .loop = target->loop});
  } else if (target->kind == TW_ITEM_READ || target->kind == TW_ITEM_WRITE) {
    const char *kind = target->kind == TW_ITEM_READ ? "replace_load" : "replace_store";
    move = tw_moves_add(list, kind, target,
                        tw_edit_add(list->arena, "%s %s with %s", kind, target->tensor, name));
  }
  if (move)
    move->choice = name;
}
