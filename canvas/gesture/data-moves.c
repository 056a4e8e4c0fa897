#include "canvas/gesture/data-moves.h"

#include "canvas/scene/graph.h"
#include "core/advice/placing.h"
#include "core/ir/attributes.h"

TwMove *tw_moves_add_cache(TwMoveList *list, TwStepId id, const char *name, const TwItem *place) {
  TwPlace at = tw_item_get_place(place);
  if (id == TW_STEP_PREFETCH)
    return tw_moves_add_new(list, place, id, name, at, 2);
  const char *suffix = id == TW_STEP_PACK ? "p" : id == TW_STEP_CACHE_READ ? "r" : "w";
  return tw_moves_add_new(list, place, id, name, at, tw_moves_name_stage(list, name, suffix));
}

enum {
  MOST_HIDDEN_LOOPS = 3, /* that a folded row has slices for */
  MOST_READS_PACKED = 2, /* of one tensor, that a loop has choices for */
};

/* A folded row stands for the writes of its stage. */
static bool stands_for(const TwItem *item, TwItemKind kind, const char *tensor) {
  if (kind == TW_ITEM_WRITE && item->kind == TW_ITEM_STAGE)
    return g_str_equal(item->stage, tensor);
  return item->kind == kind && g_str_equal(item->tensor, tensor);
}

static bool holds(TwMoveList *list, const TwItem *place, TwItemKind kind, const char *tensor) {
  /* The root holds all that follows it. */
  int end = place->kind == TW_ITEM_ROOT ? list->scene->items.count : place->end;
  for (int i = place->index; i < end; i++) {
    if (stands_for(list->scene->items.at[i], kind, tensor))
      return true;
  }
  return false;
}

static bool can_be_cached(TwMoveList *list, TwStepId id, const TwItem *loop, const TwItem *item) {
  if (id != TW_STEP_CACHE_WRITE)
    return item->kind == TW_ITEM_READ && !holds(list, loop, TW_ITEM_WRITE, item->tensor);
  const TwStageInfo *stage = item->kind == TW_ITEM_STATEMENT || item->kind == TW_ITEM_STAGE
                                 ? tw_schedule_find_stage(list->schedule, item->stage)
                                 : NULL;
  return stage && stage->kind == TW_STAGE_COMPUTED;
}

/* Whether a stage other than the chip's own reads its tensor inside `place`. */
static bool has_other_reader(TwMoveList *list, const TwItem *place, const TwItem *chip) {
  int end = place->kind == TW_ITEM_ROOT ? list->scene->items.count : place->end;
  for (int i = place->index; i < end; i++) {
    const TwItem *item = list->scene->items.at[i];
    if (stands_for(item, TW_ITEM_READ, chip->tensor) && g_strcmp0(item->stage, chip->stage) != 0)
      return true;
  }
  return false;
}

/* A pack of the one read that a chip stands for. */
static TwMove *add_pack_of_read(TwMoveList *list, const TwItem *chip, const TwItem *place) {
  const TwStageInfo *reader = tw_schedule_find_stage(list->schedule, chip->stage);
  bool names_reader = reader->kind == TW_STAGE_COMPUTED && has_other_reader(list, place, chip);
  const char *name = tw_moves_name_stage(list, chip->tensor, "p");
  const char *stage = names_reader ? chip->stage : NULL;
  TwPlace at = tw_item_get_place(place);
  return chip->read > 0
             ? tw_moves_add_new(list, place, TW_STEP_PACK, chip->tensor, at, name, NULL, stage,
                                chip->read)
             : tw_moves_add_new(list, place, TW_STEP_PACK, chip->tensor, at, name, NULL, stage);
}

/* A choice for each read of the tensor in the loop, if there are several but no whole stencil. */
static bool add_packs_of_reads(TwMoveList *list, const TwItem *loop, const char *tensor) {
  TW_LIST(const TwItem *) chips = {0};
  for (int i = loop->index; i < loop->end; i++) {
    const TwItem *item = list->scene->items.at[i];
    bool is_new = stands_for(item, TW_ITEM_READ, tensor);
    for (int j = 0; is_new && j < chips.count; j++)
      is_new = chips.at[j]->read != item->read || !g_str_equal(chips.at[j]->stage, item->stage);
    if (is_new)
      tw_append(list->arena, &chips, item);
  }
  if (chips.count > MOST_READS_PACKED || (chips.count == 1 && chips.at[0]->read == 0))
    return false;
  for (int i = 0; i < chips.count; i++) {
    const TwItem *chip = chips.at[i];
    add_pack_of_read(list, chip, loop)->choice =
        chip->read > 0
            ? tw_arena_printf(list->arena, _("%s, read %d of %s"), tensor, chip->read, chip->stage)
            : tw_arena_printf(list->arena, _("%s for %s"), tensor, chip->stage);
  }
  return true;
}

void tw_moves_add_caches(TwMoveList *list, TwStepId id, const TwItem *loop) {
  TwStrings added = {0};
  for (int i = loop->index; i < loop->end; i++) {
    const TwItem *item = list->scene->items.at[i];
    const char *name = id == TW_STEP_CACHE_WRITE ? item->stage : item->tensor;
    if (name && !tw_strings_contain(added, name) && can_be_cached(list, id, loop, item)) {
      tw_append(list->arena, &added, name);
      if (id != TW_STEP_PACK || !add_packs_of_reads(list, loop, name))
        tw_moves_add_cache(list, id, name, loop)->choice = name;
    }
  }
}

/* `name`, and the stages that it needs (`upstream`) or that need it, however indirectly. */
static GHashTable *find_relatives(TwMoveList *list, const char *name, bool upstream) {
  GHashTable *found = g_hash_table_new(g_str_hash, g_str_equal);
  g_hash_table_add(found, (char *)name);
  TwStageInfos stages = tw_schedule_get_stages(list->schedule);
  for (bool grew = true; grew;) {
    grew = false;
    for (int i = 0; i < stages.count; i++) {
      const TwStageInfo *stage = &stages.at[upstream ? stages.count - 1 - i : i];
      TwStrings sources = tw_graph_list_sources(list->arena, list->schedule, stage);
      for (int j = 0; j < sources.count; j++)
        if (g_hash_table_contains(found, upstream ? stage->name : sources.at[j]))
          grew |= g_hash_table_add(found, (char *)(upstream ? sources.at[j] : stage->name));
    }
  }
  return found;
}

typedef struct {
  const TwStageInfo *stage;
  GHashTable *producers, *consumers;
} Family;

static void add_root(TwMoveList *list, const TwStageInfo *stage, const TwItem *root) {
  const TwStep *inlining = tw_find_last_step(list->schedule, TW_STEP_INLINE, stage->name);
  if (stage->is_inlined && inlining)
    tw_moves_add(list, TW_STEP_COMPUTE_AT, root, tw_edit_delete(list->arena, inlining->number))
        ->note = tw_arena_printf(list->arena, _("%s is no longer inlined"), stage->name);
  else if (stage->compute_place.loop)
    tw_moves_add_wish(list, TW_STEP_COMPUTE_AT, root, stage->name, TW_ROOT);
}

/* A write cache stays with its stage, and any other copy around its readers. */
static bool can_hold_copy(TwMoveList *list, const Family *family, TwPlace place) {
  const TwStageInfo *copy = family->stage;
  if (copy->kind != TW_STAGE_WRITE_BACK)
    return !place.loop || g_hash_table_contains(family->consumers, place.stage);
  return g_strcmp0(place.stage, copy->source) == 0 ||
         tw_place_equal(place, tw_schedule_find_stage(list->schedule, copy->source)->compute_place);
}

/* `depth` is that of the loop in its own stage. Returns the move, or NULL. */
static TwMove *add_placing(TwMoveList *list, const Family *family, const TwItem *target,
                           TwPlace place, int depth) {
  const TwStageInfo *stage = family->stage;
  bool is_copy = stage->kind != TW_STAGE_COMPUTED;
  if (tw_place_equal(place, stage->compute_place) || g_strcmp0(place.stage, stage->name) == 0)
    return NULL;
  if (is_copy ? can_hold_copy(list, family, place)
              : g_hash_table_contains(family->consumers, place.stage))
    return tw_moves_add_wish(list, TW_STEP_COMPUTE_AT, target, stage->name, place);
  if (!place.loop)
    return NULL;
  if (g_hash_table_contains(family->producers, place.stage))
    return is_copy ? NULL
                   : tw_moves_add_new(list, target, TW_STEP_COMPUTE_AFTER, stage->name, place);
  if (depth < 0 || depth >= stage->loops.count)
    return NULL;
  return tw_moves_add_new(list, target, TW_STEP_COMPUTE_WITH,
                          tw_loop(stage->name, stage->loops.at[depth].name), place);
}

/* A folded row takes a stage for the outermost of the loops that it hides. That of a stage which is
 * neither a reader nor a source leaves the drop to the loop around it. */
static void add_hidden_loops(TwMoveList *list, const Family *family, const TwItem *row) {
  const TwStageInfo *owner = tw_schedule_find_stage(list->schedule, row->stage);
  if (!owner || (!g_hash_table_contains(family->consumers, row->stage) &&
                 !tw_strings_contain(family->stage->reads, row->stage)))
    return;
  for (int i = 0, count = 0; i < owner->loops.count && count < MOST_HIDDEN_LOOPS; i++) {
    TwPlace place = tw_loop(owner->name, owner->loops.at[i].name);
    TwMove *move = tw_loop_marks[owner->loops.at[i].mark].is_expanded ||
                           tw_moves_find_loop(list, owner->name, i)
                       ? NULL
                       : add_placing(list, family, row, place, i);
    if (move) {
      move->choice = tw_place_format(list->arena, place);
      count++;
    }
  }
}

static void add_stage_move(TwMoveList *list, const Family *family, const TwItem *target) {
  const TwStageInfo *stage = family->stage;
  bool is_copy = stage->kind != TW_STAGE_COMPUTED;
  if (target->kind == TW_ITEM_ROOT && (!is_copy || stage->is_inlined))
    add_root(list, stage, target);
  else if (target->kind == TW_ITEM_ROOT || (target->kind == TW_ITEM_LOOP && target->stage))
    add_placing(list, family, target, tw_item_get_place(target), tw_moves_find_depth(list, target));
  if (!target->stage || g_str_equal(target->stage, stage->name))
    return;
  bool is_folded_row = target->kind == TW_ITEM_STAGE && target->is_folded;
  if (is_folded_row)
    add_hidden_loops(list, family, target);
  if ((target->kind == TW_ITEM_STATEMENT || (is_folded_row && !is_copy)) && !stage->is_inlined &&
      g_hash_table_contains(family->consumers, target->stage))
    tw_moves_add_wish(list, TW_STEP_INLINE, target, stage->name, TW_ROOT);
}

/* `source` is a node, or the chip of a read. */
static void add_reading(TwMoveList *list, const TwItem *source, const TwItem *place) {
  tw_moves_add_cache(list, TW_STEP_CACHE_READ, source->tensor, place);
  if (source->kind == TW_ITEM_READ)
    add_pack_of_read(list, source, place);
  else
    tw_moves_add_cache(list, TW_STEP_PACK, source->tensor, place);
}

/* The buffer of a copy takes the copy with it. That of a cache_read can also go alone. */
static void add_from_buffer(TwMoveList *list, const Family *family, const TwItem *target) {
  const TwStageInfo *stage = family->stage;
  int before = list->moves.count;
  if (stage->kind != TW_STAGE_COMPUTED && target->kind != TW_ITEM_STATEMENT)
    add_stage_move(list, family, target);
  if (target->kind != TW_ITEM_LOOP && target->kind != TW_ITEM_ROOT)
    return;
  if (list->moves.count > before) {
    list->moves.at[before].weight = 2;
    list->moves.at[before].choice = _("Move");
  }
  TwPlace at = tw_item_get_place(target);
  if ((stage->kind == TW_STAGE_COMPUTED || stage->kind == TW_STAGE_CACHE_READ) &&
      !tw_place_equal(at, stage->store_place) && g_strcmp0(at.stage, stage->name) != 0 &&
      (holds(list, target, TW_ITEM_WRITE, stage->name) ||
       tw_place_is_within(list->schedule, stage->compute_place, at)))
    tw_moves_add_wish(list, TW_STEP_STORE_AT, target, stage->name, at);
}

/* An inlined stage has no chips: it is read in the loops of the stages that need it. */
static bool is_read_inside(TwMoveList *list, const Family *family, const TwItem *node,
                           const TwItem *place) {
  if (family->stage && family->stage->is_inlined)
    return g_hash_table_contains(family->consumers, place->stage);
  return holds(list, place, TW_ITEM_READ, node->tensor) &&
         !holds(list, place, TW_ITEM_WRITE, node->tensor);
}

static void add_from_node(TwMoveList *list, const Family *family, const TwItem *node,
                          const TwItem *target, bool is_place) {
  int before = list->moves.count;
  if (family->stage)
    add_stage_move(list, family, target);
  if (is_place && list->moves.count > before)
    list->moves.at[before].weight = 4;
  if (!is_place ||
      (family->stage && (!target->stage || family->stage->kind == TW_STAGE_WRITE_BACK)))
    return;
  bool is_own = node->stage && g_strcmp0(target->stage, node->stage) == 0;
  if (is_own && !(family->stage && family->stage->kind == TW_STAGE_PACK))
    tw_moves_add_cache(list, TW_STEP_CACHE_WRITE, node->stage, target);
  else if (!is_own && is_read_inside(list, family, node, target))
    add_reading(list, node, target);
}

/* The chip of a read is for copying what it reads, unless that is a pack, which it then moves. */
static const TwStageInfo *find_carried(TwMoveList *list, const TwItem *source) {
  const char *name = source->kind == TW_ITEM_READ ? source->tensor : source->stage;
  const TwStageInfo *stage = name ? tw_schedule_find_stage(list->schedule, name) : NULL;
  bool is_moved = stage && (stage->kind == TW_STAGE_PACK || stage->kind == TW_STAGE_WRITE_BACK);
  return source->kind != TW_ITEM_READ || is_moved ? stage : NULL;
}

void tw_moves_add_destinations(TwMoveList *list, const TwItem *source) {
  Family family = {.stage = find_carried(list, source)};
  g_autoptr(GHashTable) producers = family.producers =
      family.stage ? find_relatives(list, family.stage->name, true) : NULL;
  g_autoptr(GHashTable) consumers = family.consumers =
      family.stage ? find_relatives(list, family.stage->name, false) : NULL;
  for (int i = 0; i < list->scene->items.count; i++) {
    const TwItem *target = list->scene->items.at[i];
    bool is_place = target->kind == TW_ITEM_LOOP || target->kind == TW_ITEM_ROOT;
    bool is_around = is_place && (target->kind == TW_ITEM_ROOT || tw_item_contains(target, source));
    if (source->kind == TW_ITEM_NODE)
      add_from_node(list, &family, source, target, is_place);
    else if (source->kind == TW_ITEM_READ && is_around && !family.stage)
      add_reading(list, source, target);
    else if (!family.stage || (source->kind == TW_ITEM_READ && !is_around))
      continue;
    else if (source->kind == TW_ITEM_WRITE && is_around && family.stage->kind == TW_STAGE_COMPUTED)
      tw_moves_add_cache(list, TW_STEP_CACHE_WRITE, source->stage, target);
    else if (source->kind != TW_ITEM_BUFFER)
      add_stage_move(list, &family, target);
    else
      add_from_buffer(list, &family, target);
  }
}

/* Each axis in turn becomes the contiguous one. */
void tw_moves_add_layouts(TwMoveList *list, const TwItem *item, const TwStageInfo *stage) {
  const TwStage *defined =
      tw_kernel_find_stage(tw_schedule_get_kernel(list->schedule), stage->tensor);
  if (!defined || stage->kind == TW_STAGE_PACK || defined->axes.count < 2 ||
      (stage->kind == TW_STAGE_COMPUTED && stage->tensor->kind != TW_TENSOR_SCRATCH))
    return;
  bool is_reordered = tw_find_last_step(list->schedule, TW_STEP_REORDER_STORAGE, stage->name);
  for (int last = 0; last < defined->axes.count - !is_reordered; last++) {
    const char **order = tw_new_array(list->arena, const char *, defined->axes.count + 1);
    for (int i = 0; i < defined->axes.count; i++) {
      int axis = i == defined->axes.count - 1 ? last : i + (i >= last);
      order[i] = stage->kind == TW_STAGE_CACHE_READ ? tw_arena_printf(list->arena, "d%d", axis)
                                                    : defined->axes.at[axis].var->name;
    }
    TwStrings axes = {.at = order, .count = defined->axes.count};
    tw_moves_add_new(list, item, TW_STEP_REORDER_STORAGE, stage->name, axes)->choice =
        tw_arena_adopt(list->arena, g_strjoinv(" ", (GStrv)order), g_free);
  }
}
