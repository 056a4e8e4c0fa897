#include "canvas/scene/layout.h"

enum { PILL_HEIGHT = 20, PILL_PADDING = 9 };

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

bool tw_layout_is_folded(const TwLayout *layout, const TwItem *item) {
  g_autofree char *key = tw_item_get_fold_key(item);
  return layout->folded && g_hash_table_contains(layout->folded, key);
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

void tw_layout_soften(const TwLayout *layout, TwItem *pill) {
  pill->look.ink = pill->look.stroke = pill->look.fill;
  pill->look.fill = layout->theme->surface;
  pill->look.line_width = 1;
}

TwColor tw_layout_color(const TwLayout *layout, const TwTensor *tensor) {
  return tw_theme_color_tensor(layout->theme, layout->func->kernel, tensor);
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
