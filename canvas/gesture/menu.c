#include "canvas/gesture/menu.h"

#include "canvas/gesture/data-moves.h"
#include "canvas/gesture/device-moves.h"
#include "canvas/gesture/loop-moves.h"
#include "canvas/gesture/rename.h"
#include "canvas/gesture/tool-moves.h"
#include "core/advice/flows.h"

enum { MAX_PLACES = 32 };

typedef struct {
  TwMoveList list; /* the moves of the entry being made */
  TwMenu menu;
  bool starts_section;
} Builder;

static void finish_entry(Builder *builder, const char *title, const char *key, bool is_submenu) {
  if (builder->list.moves.count == 0)
    return;
  tw_append(builder->list.arena, &builder->menu,
            (TwMenuEntry){title, key, is_submenu, builder->starts_section, builder->list.moves});
  builder->list.moves = (TwMoves){0};
  builder->starts_section = false;
}

static const char *name_place(TwMoveList *list, const TwItem *item) {
  return tw_place_format(list->arena, tw_item_get_place(item));
}

static void add_act(Builder *builder, TwAct act, const TwItem *item, const char *title,
                    const char *key) {
  if (!item)
    return;
  tw_append(builder->list.arena, &builder->list.moves, (TwMove){.act = act, .item = item});
  finish_entry(builder, title, key, false);
}

static void add_tool(Builder *builder, TwStepId id, const TwItem *item, const char *key) {
  tw_moves_add_tool(&builder->list, id, item);
  finish_entry(builder, _(tw_step_kind(id)->title), key, false);
}

static void add_choice(Builder *builder, TwStepId id, const TwItem *loop, const char *title,
                       const char *key) {
  tw_moves_add_tool(&builder->list, id, loop);
  finish_entry(builder, title, key, true);
}

static void add_removal(Builder *builder, const TwItem *item, int step) {
  TwMoveList *list = &builder->list;
  if (step < 1)
    return;
  g_autofree char *text = tw_step_format(tw_schedule_get_step(list->schedule, step - 1));
  tw_append(list->arena, &list->moves,
            (TwMove){.edit = tw_edit_delete(list->arena, step), .item = item});
  finish_entry(builder, tw_arena_printf(list->arena, _("Remove “%s”"), text), "Delete", false);
}

static void add_renaming(Builder *builder, const TwItem *item) {
  if (tw_item_get_given_name(builder->list.schedule, item))
    add_act(builder, TW_ACT_RENAME, item, _("Rename…"), "F2");
}

static const TwItem *find_part(const Builder *builder, const TwItem *loop, TwItemKind kind) {
  return tw_scene_find(builder->list.scene, kind, loop->stage, loop->loop, NULL);
}

static void add_splitting(Builder *builder, const TwItem *loop) {
  TwMoveList *list = &builder->list;
  add_act(builder, TW_ACT_CARRY, find_part(builder, loop, TW_ITEM_RULER), _("Split…"), "s");
  tw_moves_add_stops(list, loop, TW_SCALE_SPLIT);
  finish_entry(builder, _("Split by"), NULL, true);
  for (int parts = 2; parts <= 16; parts *= 2)
    tw_moves_add_factor(list, loop, TW_SCALE_PARTS, parts);
  finish_entry(builder, _("Split into parts"), NULL, true);
  add_choice(builder, TW_STEP_TILE, loop, _("Tile with the next loop"), NULL);
  add_act(builder, TW_ACT_CARRY, find_part(builder, loop, TW_ITEM_CUT), _("Change the factor…"),
          "c");
  tw_moves_add_tails(list, loop);
  finish_entry(builder, _("Last tile"), "l", true);
}

static void add_for_loop(Builder *builder, const TwItem *loop, const TwItem *part) {
  TwMoveList *list = &builder->list;
  int depth = tw_moves_find_depth(list, loop);
  if (depth < 0)
    return;
  add_splitting(builder, loop);
  builder->starts_section = true;
  tw_moves_add_reorder(list, loop, depth - 1);
  finish_entry(builder, _("Move outwards"), "<Alt>Up", false);
  tw_moves_add_reorder(list, loop, depth + 1);
  finish_entry(builder, _("Move inwards"), "<Alt>Down", false);
  tw_moves_add_fuse(list, loop, loop);
  finish_entry(builder, _("Fuse with the next loop"), "j", false);
  tw_moves_add_skews(list, loop);
  finish_entry(builder, _("Skew by"), NULL, true);
  builder->starts_section = true;
  add_tool(builder, TW_STEP_VECTORIZE, loop, "v");
  add_tool(builder, TW_STEP_UNROLL, loop, "u");
  add_tool(builder, TW_STEP_PARALLEL, loop, "p");
  if (tw_schedule_find_stage(list->schedule, loop->stage)->loops.at[depth].is_reduction)
    add_tool(builder, TW_STEP_RFACTOR, loop, NULL);
  else
    add_tool(builder, TW_STEP_SCATTER, loop, NULL);
  add_act(builder, TW_ACT_OFFER, loop, _("Tensorize…"), "t");
  builder->starts_section = true;
  add_choice(builder, TW_STEP_CACHE_WRITE, loop, _("Cache write here"), "w");
  add_choice(builder, TW_STEP_CACHE_READ, loop, _("Cache read here"), "r");
  add_choice(builder, TW_STEP_PACK, loop, _("Pack here"), "k");
  add_choice(builder, TW_STEP_PREFETCH, loop, _("Prefetch here"), NULL);
  add_choice(builder, TW_STEP_PIPELINE, loop, _("Depth of the pipeline"), "d");
  builder->starts_section = true;
  add_renaming(builder, loop);
  const TwItem *mark = part == loop ? find_part(builder, loop, TW_ITEM_MARK) : NULL;
  add_removal(builder, part, mark && mark->step > 0 ? mark->step : part->step);
}

/* The destinations of one kind; in a long pipeline, those nearest to the item. */
static void add_places(Builder *builder, const TwItem *item, TwMoves all, TwStepId id,
                       const char *title, const char *key) {
  TwMoveList *list = &builder->list;
  int before = 0;
  for (int i = 0; i < all.count; i++)
    before += all.at[i].kind->id == id && all.at[i].item->index < item->index;
  for (int i = 0; i < all.count && list->moves.count < MAX_PLACES; i++) {
    TwMove move = all.at[i];
    if (move.kind->id != id || (before-- > MAX_PLACES - 1 && move.item->stage))
      continue;
    if (move.item->kind != TW_ITEM_STAGE) /* a row's moves are named for the loops that it hides */
      move.choice = name_place(list, move.item);
    tw_append(list->arena, &list->moves, move);
  }
  finish_entry(builder, title, key, true);
}

static TwMoves list_destinations(const Builder *builder, const TwItem *source) {
  TwMoveList list = builder->list;
  if (source)
    tw_moves_add_destinations(&list, source);
  return list.moves;
}

static void add_for_tensor(Builder *builder, const TwItem *item) {
  TwMoves all = list_destinations(builder, item);
  if (item->kind == TW_ITEM_READ) /* of a pack */
    add_places(builder, item, all, TW_STEP_COMPUTE_AT, _("Move the pack to"), "a");
  add_places(builder, item, all, TW_STEP_CACHE_READ, _("Cache read at"), "r");
  add_places(builder, item, all, TW_STEP_PACK, _("Pack at"), "k");
  for (int i = 0; i < all.count; i++)
    if (all.at[i].kind->id == TW_STEP_PACK && all.at[i].item->loop)
      tw_moves_add_cache(&builder->list, TW_STEP_PREFETCH, item->tensor, all.at[i].item)->choice =
          name_place(&builder->list, all.at[i].item);
  finish_entry(builder, _("Prefetch at"), NULL, true);
}

static void add_extraction(Builder *builder, const TwItem *read) {
  TwMoveList *list = &builder->list;
  const TwStageInfo *stage =
      read->stage ? tw_schedule_find_stage(list->schedule, read->stage) : NULL;
  if (!stage || !read->tensor || !tw_stage_info_reduces(stage))
    return;
  const TwStep *step = tw_step(list->arena, TW_STEP_EXTRACT, read->tensor, stage->name,
                               tw_moves_name_stage(list, read->tensor, "e"));
  tw_moves_add_step(list, read,
                    read->read > 0 ? tw_step_with_option(list->arena, step, "read", read->read)
                                   : step);
  finish_entry(builder, _(tw_step_kind(TW_STEP_EXTRACT)->title), NULL, false);
}

static void add_replacements(Builder *builder, const TwItem *access) {
  const TwProgram *program = tw_schedule_get_program(builder->list.schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    tw_moves_add_intrinsic(&builder->list, program->intrinsics.at[i], access);
  finish_entry(builder, _("Replace with a call of"), "x", true);
}

static void add_stage_tool(Builder *builder, TwStepId id, const TwItem *item, const char *key) {
  tw_moves_add_for_stage(&builder->list, id, item);
  finish_entry(builder, id == TW_STEP_TENSORIZE ? _("Tensorize…") : _(tw_step_kind(id)->title), key,
               false);
}

static void add_memories(Builder *builder, const TwItem *item) {
  tw_moves_add_memories(&builder->list, item);
  finish_entry(builder, _("Keep it in the memory"), "m", true);
}

static void add_chore(Builder *builder, TwStepId id, const TwItem *item, const char *title) {
  const TwProgram *program = tw_schedule_get_program(builder->list.schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    if (!program->intrinsics.at[i]->is_builtin)
      tw_moves_add_chore(&builder->list, id, program->intrinsics.at[i], item);
  finish_entry(builder, title, NULL, true);
}

static void add_chores(Builder *builder, const TwItem *item) {
  add_chore(builder, TW_STEP_FILL, item, _("Fill its constants with"));
  add_chore(builder, TW_STEP_RELOAD, item, _("Reload its partial results with"));
}

/* For a red label, and for anything of a stage that has one. */
static void add_finish(Builder *builder, const TwItem *item) {
  const TwItem *touch =
      item->kind == TW_ITEM_TOUCH ? item
      : item->stage ? tw_scene_find(builder->list.scene, TW_ITEM_TOUCH, item->stage, NULL, NULL)
                    : NULL;
  if (touch)
    tw_moves_add_finish(&builder->list, touch);
  finish_entry(builder, _("Hand it to the device"), "h", false);
  builder->starts_section = true;
}

static void add_for_stage(Builder *builder, const TwItem *item) {
  TwMoveList *list = &builder->list;
  const TwStageInfo *stage =
      item->stage ? tw_schedule_find_stage(list->schedule, item->stage) : NULL;
  if (!stage)
    return;
  builder->starts_section = true;
  if (stage->loops.count > 0) {
    add_stage_tool(builder, TW_STEP_VECTORIZE, item, "v");
    add_stage_tool(builder, TW_STEP_UNROLL, item, "u");
    add_stage_tool(builder, TW_STEP_PARALLEL, item, "p");
    add_stage_tool(builder, TW_STEP_TENSORIZE, item, "t");
    builder->starts_section = true;
  }
  const TwItem *card = tw_scene_find(list->scene, TW_ITEM_STATEMENT, stage->name, NULL, NULL);
  const TwItem *write = tw_scene_find(list->scene, TW_ITEM_WRITE, stage->name, NULL, NULL);
  const TwItem *buffer = tw_scene_find(list->scene, TW_ITEM_BUFFER, stage->name, NULL, NULL);
  const TwItem *near = card ? card : item;
  TwMoves places = list_destinations(builder, near);
  add_places(builder, near, list_destinations(builder, write), TW_STEP_CACHE_WRITE,
             _("Cache write at"), "w");
  add_places(builder, near, places, TW_STEP_COMPUTE_AT, _("Compute at"), "a");
  add_places(builder, near, places, TW_STEP_COMPUTE_WITH, _("Compute with"), NULL);
  add_places(builder, near, places, TW_STEP_COMPUTE_AFTER, _("Compute after"), NULL);
  if (!stage->is_inlined && stage->tensor->kind != TW_TENSOR_OUTPUT)
    add_stage_tool(builder, TW_STEP_INLINE, near, "i");
  builder->starts_section = true;
  add_places(builder, near, list_destinations(builder, buffer), TW_STEP_STORE_AT, _("Store at"),
             "o");
  tw_moves_add_layouts(list, item, stage);
  finish_entry(builder, _("Lay the buffer out as"), NULL, true);
  add_memories(builder, item);
  add_chores(builder, item);
  builder->starts_section = true;
  add_renaming(builder, item);
  add_removal(builder, item, stage->step);
}

/* How a call treats short tiles follows from the splits around it. */
static void add_for_call(Builder *builder, const TwItem *tag) {
  TwMoveList *list = &builder->list;
  for (const TwItem *loop = tag; (loop = tw_item_enclosing(loop->parent, TW_ITEM_LOOP));) {
    tw_moves_add_tails(list, loop);
    finish_entry(builder,
                 tw_arena_printf(list->arena, _("Last tile of %s"), name_place(list, loop)), NULL,
                 true);
  }
  builder->starts_section = true;
  add_removal(builder, tag, tag->step);
}

TwMenu tw_make_menu(TwMoveList list, const TwItem *item) {
  list.moves = (TwMoves){0};
  Builder builder = {.list = list};
  const TwItem *whole = tw_item_get_whole(item);
  add_finish(&builder, whole);
  switch (whole->kind) {
  case TW_ITEM_LOOP: add_for_loop(&builder, whole, item); break;
  case TW_ITEM_BAND: add_for_call(&builder, item); break;
  case TW_ITEM_READ:
    add_for_tensor(&builder, item);
    add_memories(&builder, item);
    add_replacements(&builder, item);
    add_extraction(&builder, item);
    break;
  case TW_ITEM_WRITE:
    add_replacements(&builder, item);
    add_for_stage(&builder, item);
    break;
  case TW_ITEM_NODE:
    add_for_tensor(&builder, item);
    if (item->stage)
      add_for_stage(&builder, item);
    else
      add_memories(&builder, item);
    break;
  case TW_ITEM_STAGE:
  case TW_ITEM_STATEMENT:
  case TW_ITEM_BUFFER: add_for_stage(&builder, whole); break;
  case TW_ITEM_NOTE:
    add_chores(&builder, item);
    add_removal(&builder, item, item->step);
    break;
  default: break;
  }
  if (whole->kind == TW_ITEM_LOOP || whole->kind == TW_ITEM_STAGE ||
      whole->kind == TW_ITEM_HEADING || (whole->kind == TW_ITEM_BAND && whole->is_folded))
    add_act(&builder, TW_ACT_FOLD, whole, whole->is_folded ? _("Unfold") : _("Fold"), "z");
  return builder.menu;
}
