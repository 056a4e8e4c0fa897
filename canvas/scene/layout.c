#include "canvas/scene/layout.h"

enum { PILL_HEIGHT = 20, PILL_PADDING = 9, TAG_PADDING = 7, MAX_OPEN_STAGES = 4, LOW_ROOM = 600 };

TwFlow tw_flow_begin(double left, double right, double top, double row_height) {
  return (TwFlow){left, right, row_height, {left, top}};
}

void tw_flow_reserve(TwFlow *flow, double width) {
  if (flow->next.x > flow->left && flow->next.x + width > flow->right)
    flow->next = (TwPoint){flow->left, flow->next.y + flow->row_height};
}

double tw_flow_get_bottom(const TwFlow *flow) {
  return flow->next.y + flow->row_height;
}

TwItem *tw_flow_add(TwFlow *flow, TwScene *scene, const TwItem *parent, TwItem item, double gap) {
  tw_flow_reserve(flow, item.box.width);
  item.box.x = flow->next.x;
  item.box.y = flow->next.y + (flow->row_height - item.box.height) / 2;
  flow->next.x += item.box.width + gap;
  return tw_scene_add(scene, parent, item);
}

TwScene *tw_layout_begin_scene(const TwLayout *layout) {
  TwScene *scene = tw_scene_new();
  tw_arena_adopt(scene->arena, tw_schedule_ref(layout->schedule),
                 (GDestroyNotify)tw_schedule_unref);
  tw_arena_keep(scene->arena, layout->func->arena);
  return scene;
}

static char *make_fold_key(const char *stage, const char *loop) {
  return g_strconcat(stage ? stage : "", ".", loop, NULL);
}

void tw_folds_set(GHashTable *folded, const char *stage, const char *loop, bool is_folded) {
  g_hash_table_insert(folded, make_fold_key(stage, loop), GINT_TO_POINTER(is_folded));
}

bool tw_layout_is_folded(const TwLayout *layout, const TwItem *item, bool by_default) {
  g_autofree char *key = make_fold_key(item->stage, item->loop);
  gpointer choice;
  return layout->folded && g_hash_table_lookup_extended(layout->folded, key, NULL, &choice)
             ? choice != NULL
             : by_default;
}

bool tw_layout_is_large(const TwLayout *layout) {
  return layout->func->kernel->stages.count > MAX_OPEN_STAGES;
}

bool tw_layout_is_low(const TwLayout *layout) {
  return layout->height > 0 && layout->height < LOW_ROOM;
}

const char *tw_scene_take(TwScene *scene, char *text) {
  return text ? tw_arena_adopt(scene->arena, text, g_free) : NULL;
}

TwItem tw_layout_label(const TwLayout *layout, TwText text, TwColor ink, double x, double middle) {
  TwSize size = tw_text_measure(layout->typesetter, text);
  return (TwItem){.box = {x, middle - PILL_HEIGHT / 2.0, size.width, PILL_HEIGHT},
                  .look = {.ink = ink, .radius = 4},
                  .text = text};
}

TwItem tw_layout_pill(const TwLayout *layout, const char *text, TwFont font, TwColor color,
                      double limit) {
  TwText content = {.text = text, .font = font, .limit = MAX(limit - 2 * PILL_PADDING, 1)};
  double width = tw_text_measure(layout->typesetter, content).width + 2 * PILL_PADDING;
  return (TwItem){.box = {0, 0, width, PILL_HEIGHT},
                  .look = {.is_filled = true,
                           .fill = color,
                           .ink = layout->theme->surface,
                           .radius = PILL_HEIGHT / 2.0,
                           .padding = PILL_PADDING},
                  .text = content};
}

TwItem tw_layout_tag(const TwLayout *layout, const char *text, TwColor color, double limit) {
  TwText content = {text, TW_FONT_TAG, limit > 0 ? MAX(limit - 2 * TAG_PADDING, 1) : 0, false};
  double width = tw_text_measure(layout->typesetter, content).width + 2 * TAG_PADDING;
  return (TwItem){.box = {0, 0, width, TW_TAG_HEIGHT},
                  .look = {.is_filled = true,
                           .fill = tw_layout_tint(layout, color, 0.14),
                           .ink = tw_color_mix(color, layout->theme->text, 0.12),
                           .stroke = color,
                           .radius = TW_TAG_HEIGHT / 2.0,
                           .padding = TAG_PADDING},
                  .text = content};
}

void tw_layout_soften(const TwLayout *layout, TwItem *pill) {
  pill->look.ink = pill->look.stroke = pill->look.fill;
  pill->look.fill = layout->theme->surface;
  pill->look.line_width = 1;
}

TwColor tw_layout_color(const TwLayout *layout, const TwTensor *tensor) {
  return layout->swatches
             ? tw_theme_look_up(layout->theme, layout->swatches, tensor->name, tensor->holds)
             : tw_theme_color_tensor(layout->theme, layout->schedule, tensor);
}

TwColor tw_layout_color_name(const TwLayout *layout, const char *name) {
  return layout->swatches ? tw_theme_look_up(layout->theme, layout->swatches, name, NULL)
                          : tw_theme_color_name(layout->theme, layout->schedule, name);
}

const TwMemory *tw_layout_find_memory(const TwLayout *layout, const char *name) {
  const TwInsight *insight = layout->insight;
  if (tw_schedule_get_program(layout->schedule)->memories.count == 0)
    return NULL;
  for (int i = 0; i < insight->buffers.count; i++)
    if (g_str_equal(insight->buffers.at[i].buffer->name, name))
      return insight->buffers.at[i].buffer->memory;
  const TwStageInfo *stage = tw_schedule_find_stage(layout->schedule, name);
  for (int i = 0; stage && stage->tensor->kind == TW_TENSOR_SCRATCH && i < insight->stores.count;
       i++)
    if (g_strcmp0(insight->stores.at[i].stmt->origin.stage, name) == 0)
      return insight->stores.at[i].stmt->store.buffer->memory;
  return NULL;
}

TwColor tw_layout_ground(const TwLayout *layout, const TwMemory *memory, TwColor plain) {
  const TwProgram *program = tw_schedule_get_program(layout->schedule);
  return program->memories.count > 0 ? tw_theme_color_memory(layout->theme, program, memory)
                                     : plain;
}

TwColor tw_layout_tint(const TwLayout *layout, TwColor color, double amount) {
  return tw_color_mix(layout->theme->surface, color, amount * (layout->theme->is_dark ? 1.2 : 1));
}

const TwStep *tw_find_last_step(const TwSchedule *schedule, TwStepId id, const char *subject) {
  for (int i = tw_schedule_count_steps(schedule) - 1; i >= 0; i--) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    if (step->kind->id == id && g_str_equal(step->words.at[0].text, subject))
      return step;
  }
  return NULL;
}
