#include "canvas/gesture/data-moves.h"

#include "canvas/scene/graph.h"

TwMove *tw_moves_add_cache(TwMoveList *list, TwStepId id, const char *name, const TwItem *place) {
  TwPlace at = tw_item_get_place(place);
  if (id == TW_STEP_PREFETCH)
    return tw_moves_add_new(list, place, id, name, at, 2);
  const char *suffix = id == TW_STEP_PACK ? "p" : id == TW_STEP_CACHE_READ ? "r" : "w";
  return tw_moves_add_new(list, place, id, name, at, tw_moves_name_stage(list, name, suffix));
}

static bool has_name(TwStrings names, const char *name) {
  for (int i = 0; i < names.count; i++)
    if (g_str_equal(names.at[i], name))
      return true;
  return false;
}

/* The root holds all that follows it. */
static int end_of(TwMoveList *list, const TwItem *place) {
  return place->kind == TW_ITEM_ROOT ? list->scene->items.count : place->end;
}

static bool holds(TwMoveList *list, const TwItem *place, TwItemKind kind, const char *tensor) {
  for (int i = place->index; i < end_of(list, place); i++) {
    const TwItem *item = list->scene->items.at[i];
    if (item->kind == kind && g_str_equal(item->tensor, tensor))
      return true;
  }
  return false;
}

TwStrings tw_moves_list_writers(TwMoveList *list, const TwItem *place) {
  TwStrings names = {0};
  for (int i = place->index; i < end_of(list, place); i++) {
    const TwItem *item = list->scene->items.at[i];
    if (item->kind != TW_ITEM_STATEMENT || has_name(names, item->stage))
      continue;
    const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, item->stage);
    if (stage && stage->kind == TW_STAGE_COMPUTED)
      tw_append(list->arena, &names, item->stage);
  }
  return names;
}

TwStrings tw_moves_list_reads(TwMoveList *list, const TwItem *place) {
  TwStrings names = {0};
  for (int i = place->index; i < end_of(list, place); i++) {
    const TwItem *item = list->scene->items.at[i];
    if (item->kind == TW_ITEM_READ && !has_name(names, item->tensor) &&
        !holds(list, place, TW_ITEM_WRITE, item->tensor))
      tw_append(list->arena, &names, item->tensor);
  }
  return names;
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

static int find_last_step(TwMoveList *list, TwStepId id, const char *subject) {
  for (int i = tw_schedule_count_steps(list->schedule) - 1; i >= 0; i--) {
    const TwStep *step = tw_schedule_get_step(list->schedule, i);
    if (step->kind->id == id && g_str_equal(step->words.at[0].text, subject))
      return i + 1;
  }
  return 0;
}

typedef struct {
  const TwStageInfo *stage;
  GHashTable *producers, *consumers;
} Family;

static void add_root(TwMoveList *list, const TwStageInfo *stage, const TwItem *root) {
  int inlining = stage->is_inlined ? find_last_step(list, TW_STEP_INLINE, stage->name) : 0;
  if (inlining > 0)
    tw_moves_add(list, TW_STEP_COMPUTE_AT, root, tw_edit_delete(list->arena, inlining))->note =
        tw_arena_printf(list->arena, _("%s is no longer inlined"), stage->name);
  else if (stage->compute_place.loop)
    tw_moves_add_new(list, root, TW_STEP_COMPUTE_AT, stage->name, TW_ROOT);
}

static void add_stage_move(TwMoveList *list, const Family *family, const TwItem *target) {
  const TwStageInfo *stage = family->stage;
  if (target->kind == TW_ITEM_ROOT)
    add_root(list, stage, target);
  if (!target->stage || g_str_equal(target->stage, stage->name))
    return;
  bool is_consumer = g_hash_table_contains(family->consumers, target->stage);
  if (target->kind == TW_ITEM_STATEMENT && is_consumer && !stage->is_inlined)
    tw_moves_add_new(list, target, TW_STEP_INLINE, stage->name);
  if (target->kind != TW_ITEM_LOOP)
    return;
  TwPlace place = tw_item_get_place(target);
  int depth = tw_moves_find_depth(list, target);
  if (tw_place_equal(place, stage->compute_place))
    return;
  if (is_consumer)
    tw_moves_add_new(list, target, TW_STEP_COMPUTE_AT, stage->name, place);
  else if (g_hash_table_contains(family->producers, target->stage))
    tw_moves_add_new(list, target, TW_STEP_COMPUTE_AFTER, stage->name, place);
  else if (depth >= 0 && depth < stage->loops.count)
    tw_moves_add_new(list, target, TW_STEP_COMPUTE_WITH,
                     tw_loop(stage->name, stage->loops.at[depth].name), place);
}

static void add_reading(TwMoveList *list, const char *tensor, const TwItem *place) {
  tw_moves_add_cache(list, TW_STEP_CACHE_READ, tensor, place);
  tw_moves_add_cache(list, TW_STEP_PACK, tensor, place);
}

static void add_storing(TwMoveList *list, const TwStageInfo *stage, const TwItem *place) {
  TwPlace at = tw_item_get_place(place);
  if (g_strcmp0(place->stage, stage->name) != 0 && !tw_place_equal(at, stage->store_place) &&
      holds(list, place, TW_ITEM_WRITE, stage->name))
    tw_moves_add_new(list, place, TW_STEP_STORE_AT, stage->name, at);
}

static void add_from_node(TwMoveList *list, const Family *family, const TwItem *node,
                          const TwItem *target, bool is_place) {
  int before = list->moves.count;
  if (family->stage)
    add_stage_move(list, family, target);
  if (list->moves.count > before)
    list->moves.at[before].weight = 4;
  if (!is_place || (family->stage && target->kind == TW_ITEM_ROOT))
    return;
  if (node->stage && g_strcmp0(target->stage, node->stage) == 0)
    tw_moves_add_cache(list, TW_STEP_CACHE_WRITE, node->stage, target);
  else if (holds(list, target, TW_ITEM_READ, node->tensor) &&
           !holds(list, target, TW_ITEM_WRITE, node->tensor))
    add_reading(list, node->tensor, target);
}

void tw_moves_add_destinations(TwMoveList *list, const TwItem *source) {
  Family family = {.stage = source->stage ? tw_schedule_find_stage(list->schedule, source->stage)
                                          : NULL};
  g_autoptr(GHashTable) producers = family.producers =
      family.stage ? find_relatives(list, source->stage, true) : NULL;
  g_autoptr(GHashTable) consumers = family.consumers =
      family.stage ? find_relatives(list, source->stage, false) : NULL;
  for (int i = 0; i < list->scene->items.count; i++) {
    const TwItem *target = list->scene->items.at[i];
    bool is_place = target->kind == TW_ITEM_LOOP || target->kind == TW_ITEM_ROOT;
    bool is_around = is_place && (target->kind == TW_ITEM_ROOT || tw_item_contains(target, source));
    if (source->kind == TW_ITEM_NODE)
      add_from_node(list, &family, source, target, is_place);
    else if (source->kind == TW_ITEM_READ && is_around)
      add_reading(list, source->tensor, target);
    else if (source->kind == TW_ITEM_READ || !family.stage)
      continue;
    else if (source->kind == TW_ITEM_WRITE && is_around)
      tw_moves_add_cache(list, TW_STEP_CACHE_WRITE, source->stage, target);
    else if (source->kind != TW_ITEM_BUFFER)
      add_stage_move(list, &family, target);
    else if (is_place)
      add_storing(list, family.stage, target);
  }
}

/* Each axis in turn becomes the contiguous one. */
void tw_moves_add_layouts(TwMoveList *list, const TwItem *item, const TwStageInfo *stage) {
  const TwStage *defined =
      tw_kernel_find_stage(tw_schedule_get_kernel(list->schedule), stage->tensor);
  if (!defined || stage->kind == TW_STAGE_PACK || defined->axes.count < 2 ||
      (stage->kind == TW_STAGE_COMPUTED && stage->tensor->kind != TW_TENSOR_SCRATCH))
    return;
  bool is_reordered = find_last_step(list, TW_STEP_REORDER_STORAGE, stage->name) > 0;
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

void tw_moves_add_scopes(TwMoveList *list, const TwItem *item, const TwStageInfo *stage) {
  const TwProgram *program = tw_schedule_get_program(list->schedule);
  if (stage->kind == TW_STAGE_COMPUTED)
    return;
  const TwStep *step = tw_schedule_get_step(list->schedule, stage->step - 1);
  for (int i = -1; i < program->memories.count; i++) {
    const char *scope = i < 0 ? NULL : program->memories.at[i]->name;
    if (g_strcmp0(scope, tw_step_get_option(step, "scope")) != 0)
      tw_moves_add_change(list, item, tw_step_with_option(list->arena, step, "scope", scope))
          ->choice = scope ? scope : "global";
  }
}
