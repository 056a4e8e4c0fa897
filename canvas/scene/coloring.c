/* A greedy colouring of the graph that joins the tensors of each statement. Every tensor wishes for
 * a hue, and gets it unless a neighbour that came earlier has it; then it gets the next that no
 * neighbour has or wishes for. This runs on the kernel's statements, with wishes that go round the
 * palette, and again on the statements as inlining leaves them, with the first result as wishes. */
#include "canvas/scene/coloring.h"

typedef struct ColoredTensor ColoredTensor;
typedef TW_LIST(ColoredTensor *) Meeting;

struct ColoredTensor {
  TwSwatch swatch;
  bool is_settled;
  int caches;
  const TwStageInfo *met_by; /* the last stage whose statement it was added to */
  TW_LIST(const Meeting *) statements;
};

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  int palette_size;
  GHashTable *by_name;
  TW_LIST(ColoredTensor *) tensors;
} Coloring;

static void add_tensor(Coloring *coloring, const TwTensor *source) {
  if (!source || g_hash_table_contains(coloring->by_name, source->name))
    return;
  ColoredTensor *tensor = tw_new(coloring->arena, ColoredTensor);
  tensor->swatch.hue = coloring->tensors.count % coloring->palette_size;
  tw_append(coloring->arena, &coloring->tensors, tensor);
  g_hash_table_insert(coloring->by_name, (char *)source->name, tensor);
}

/* The result and the first two tensors are most of a small kernel, and take the clearest hues. */
static void list_tensors(Coloring *coloring) {
  const TwKernel *kernel = tw_schedule_get_kernel(coloring->schedule);
  if (kernel->stages.count > 0) {
    add_tensor(coloring, kernel->stages.at[kernel->stages.count - 1]->tensor);
    add_tensor(coloring, kernel->stages.at[0]->tensor);
  }
  for (int i = 0; i < kernel->inputs.count; i++)
    add_tensor(coloring, kernel->inputs.at[i].tensor);
  for (int i = 0; i < kernel->constants.count; i++)
    add_tensor(coloring, kernel->constants.at[i]);
  TwStageInfos stages = tw_schedule_get_stages(coloring->schedule);
  for (int i = 0; i < stages.count; i++)
    add_tensor(coloring, stages.at[i].tensor);
}

static void meet(Coloring *coloring, const TwStageInfo *writer, Meeting *statement,
                 const char *name, bool inlines) {
  const TwStageInfo *stage = tw_schedule_find_stage(coloring->schedule, name);
  ColoredTensor *tensor =
      g_hash_table_lookup(coloring->by_name, stage ? stage->tensor->name : name);
  if (!tensor || tensor->met_by == writer)
    return;
  tensor->met_by = writer;
  bool is_expanded = stage && (stage == writer || (inlines && stage->is_inlined));
  if (stage == writer || !is_expanded) {
    tw_append(coloring->arena, statement, tensor);
    tw_append(coloring->arena, &tensor->statements, statement);
  }
  for (int i = 0; is_expanded && i < stage->reads.count; i++)
    meet(coloring, writer, statement, stage->reads.at[i], inlines);
}

static bool is_taken(const ColoredTensor *tensor, int hue, bool counts_wishes) {
  for (int i = 0; i < tensor->statements.count; i++)
    for (int j = 0; j < tensor->statements.at[i]->count; j++) {
      const ColoredTensor *other = tensor->statements.at[i]->at[j];
      if (other != tensor && other->swatch.hue == hue && (other->is_settled || counts_wishes))
        return true;
    }
  return false;
}

static int choose_hue(const ColoredTensor *tensor, int palette_size) {
  if (!is_taken(tensor, tensor->swatch.hue, false))
    return tensor->swatch.hue;
  for (int i = 1; i <= 2 * palette_size; i++)
    if (!is_taken(tensor, (tensor->swatch.hue + i) % palette_size, i <= palette_size))
      return (tensor->swatch.hue + i) % palette_size;
  int hue = palette_size;
  while (is_taken(tensor, hue, false))
    hue++;
  return hue;
}

static void settle(Coloring *coloring, bool inlines) {
  for (int i = 0; i < coloring->tensors.count; i++)
    *coloring->tensors.at[i] = (ColoredTensor){.swatch = coloring->tensors.at[i]->swatch};
  TwStageInfos stages = tw_schedule_get_stages(coloring->schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind == TW_STAGE_COMPUTED && !(inlines && stages.at[i].is_inlined))
      meet(coloring, &stages.at[i], tw_new(coloring->arena, Meeting), stages.at[i].name, inlines);
  for (int i = 0; i < coloring->tensors.count; i++) {
    ColoredTensor *tensor = coloring->tensors.at[i];
    tensor->swatch.hue = choose_hue(tensor, coloring->palette_size);
    tensor->is_settled = true;
  }
}

GHashTable *tw_choose_swatches(TwArena *arena, const TwSchedule *schedule, int palette_size) {
  GHashTable *swatches = tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal),
                                        (GDestroyNotify)g_hash_table_unref);
  Coloring coloring = {arena, schedule, palette_size, .by_name = swatches};
  list_tensors(&coloring);
  settle(&coloring, false);
  settle(&coloring, true);
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++) {
    if (stages.at[i].kind == TW_STAGE_COMPUTED)
      continue;
    ColoredTensor *held = g_hash_table_lookup(swatches, stages.at[i].tensor->name);
    ColoredTensor cache = {.swatch = {held->swatch.hue, ++held->caches}};
    g_hash_table_insert(swatches, (char *)stages.at[i].name,
                        tw_clone(arena, ColoredTensor, &cache));
  }
  G_STATIC_ASSERT(offsetof(ColoredTensor, swatch) == 0);
  return swatches;
}
