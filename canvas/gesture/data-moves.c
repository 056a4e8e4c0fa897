#include "canvas/gesture/data-moves.h"

#include "canvas/scene/graph.h"

TwMove *tw_moves_add_cache(TwMoveList *list, const char *kind, const char *name,
                           const TwItem *place) {
  const char *at = tw_moves_name_place(list, place);
  if (g_str_equal(kind, "prefetch"))
    return tw_moves_add(list, kind, place,
                        tw_edit_add(list->arena, "prefetch %s at %s distance=2", name, at));
  const char *suffix = g_str_equal(kind, "pack")         ? "p"
                       : g_str_equal(kind, "cache_read") ? "r"
                                                         : "w";
  return tw_moves_add(list, kind, place,
                      tw_edit_add(list->arena, "%s %s at %s -> %s", kind, name, at,
                                  tw_moves_name_stage(list, name, suffix)));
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

static int find_last_step(TwMoveList *list, const char *kind, const char *subject) {
  for (int i = tw_schedule_count_steps(list->schedule) - 1; i >= 0; i--) {
    const TwStep *step = tw_schedule_get_step(list->schedule, i);
    if (g_str_equal(step->kind->name, kind) && g_str_equal(step->words.at[0].text, subject))
      return i + 1;
  }
  return 0;
}

typedef struct {
  const TwStageInfo *stage;
  GHashTable *producers, *consumers;
} Family;

static void add_root(TwMoveList *list, const TwStageInfo *stage, const TwItem *root) {
  int inlining = stage->is_inlined ? find_last_step(list, "inline", stage->name) : 0;
  if (inlining > 0)
    tw_moves_add(list, "compute_at", root, tw_edit_delete(list->arena, inlining))->note =
        tw_arena_printf(list->arena, _("%s is no longer inlined"), stage->name);
  else if (g_strcmp0(stage->compute_place, "root") != 0)
    tw_moves_add(list, "compute_at", root,
                 tw_edit_add(list->arena, "compute_at %s root", stage->name));
}

static void add_stage_move(TwMoveList *list, const Family *family, const TwItem *target) {
  const TwStageInfo *stage = family->stage;
  if (target->kind == TW_ITEM_ROOT)
    add_root(list, stage, target);
  if (!target->stage || g_str_equal(target->stage, stage->name))
    return;
  bool is_consumer = g_hash_table_contains(family->consumers, target->stage);
  if (target->kind == TW_ITEM_STATEMENT && is_consumer && !stage->is_inlined)
    tw_moves_add(list, "inline", target, tw_edit_add(list->arena, "inline %s", stage->name));
  if (target->kind != TW_ITEM_LOOP)
    return;
  const char *place = tw_moves_name_place(list, target);
  int depth = tw_moves_find_depth(list, target);
  if (g_strcmp0(place, stage->compute_place) == 0)
    return;
  if (is_consumer)
    tw_moves_add(list, "compute_at", target,
                 tw_edit_add(list->arena, "compute_at %s %s", stage->name, place));
  else if (g_hash_table_contains(family->producers, target->stage))
    tw_moves_add(list, "compute_after", target,
                 tw_edit_add(list->arena, "compute_after %s %s", stage->name, place));
  else if (depth >= 0 && depth < stage->loops.count)
    tw_moves_add(list, "compute_with", target,
                 tw_edit_add(list->arena, "compute_with %s.%s %s", stage->name,
                             stage->loops.at[depth].name, place));
}

static void add_reading(TwMoveList *list, const char *tensor, const TwItem *place) {
  tw_moves_add_cache(list, "cache_read", tensor, place);
  tw_moves_add_cache(list, "pack", tensor, place);
}

static void add_storing(TwMoveList *list, const TwStageInfo *stage, const TwItem *place) {
  const char *at = tw_moves_name_place(list, place);
  if (g_strcmp0(place->stage, stage->name) != 0 && g_strcmp0(at, stage->store_place) != 0 &&
      holds(list, place, TW_ITEM_WRITE, stage->name))
    tw_moves_add(list, "store_at", place,
                 tw_edit_add(list->arena, "store_at %s %s", stage->name, at));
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
    tw_moves_add_cache(list, "cache_write", node->stage, target);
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
      tw_moves_add_cache(list, "cache_write", source->stage, target);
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
  bool is_reordered = find_last_step(list, "reorder_storage", stage->name) > 0;
  for (int last = 0; last < defined->axes.count - !is_reordered; last++) {
    g_autoptr(GString) order = g_string_new(NULL);
    for (int i = 0; i < defined->axes.count; i++) {
      int axis = i == defined->axes.count - 1 ? last : i + (i >= last);
      if (stage->kind == TW_STAGE_CACHE_READ)
        g_string_append_printf(order, " d%d", axis);
      else
        g_string_append_printf(order, " %s", defined->axes.at[axis].var->name);
    }
    TwEdit edit = tw_edit_add(list->arena, "reorder_storage %s%s", stage->name, order->str);
    tw_moves_add(list, "reorder_storage", item, edit)->choice =
        tw_arena_strdup(list->arena, order->str + 1);
  }
}

void tw_moves_add_scopes(TwMoveList *list, const TwItem *item, const TwStageInfo *stage) {
  const TwProgram *program = tw_schedule_get_program(list->schedule);
  if (stage->kind == TW_STAGE_COMPUTED)
    return;
  const TwStep *step = tw_schedule_get_step(list->schedule, stage->step - 1);
  for (int i = -1; i < program->memories.count; i++) {
    const char *scope = i < 0 ? NULL : program->memories.at[i]->name;
    if (g_strcmp0(scope, tw_step_get_option(step, "scope")) == 0)
      continue;
    TwStep *copy = tw_edit_copy_step(list->arena, step);
    TwEdit edit = {0};
    tw_edit_set_option(list->arena, copy, "scope", scope);
    tw_edit_put_step(list->arena, &edit, copy);
    tw_moves_add(list, step->kind->name, item, edit)->choice = scope ? scope : "global";
  }
}
