#include "canvas/scene/palette.h"

#include "core/intrinsics/description.h"

enum {
  MARGIN = 14,
  ROW_HEIGHT = 34,
  CHIP_HEIGHT = 28,
  MAX_PADDING = 12,
  MIN_PADDING = 6,
  GAP = 4,
  CHEVRON_WIDTH = 14,
  COMMON = 8
};

static const TwStepId tools[] = {TW_STEP_SPLIT,    TW_STEP_CACHE_WRITE, TW_STEP_CACHE_READ,
                                 TW_STEP_PACK,     TW_STEP_VECTORIZE,   TW_STEP_UNROLL,
                                 TW_STEP_PARALLEL, TW_STEP_TENSORIZE,   TW_STEP_FUSE,
                                 TW_STEP_RFACTOR,  TW_STEP_PREFETCH,    TW_STEP_INLINE};

/* Chips get tighter before the common ones take a second row. */
static double choose_padding(const TwLayout *layout, const TwFlow *flow) {
  double used =
      tw_text_measure(layout->typesetter, (TwText){.text = _("More")}).width + CHEVRON_WIDTH;
  for (int i = 0; i < COMMON; i++)
    used += tw_text_measure(layout->typesetter, (TwText){.text = _(tw_step_kind(tools[i])->title)})
                .width +
            GAP;
  int padding = (int)((flow->right - flow->left - used) / (2 * (COMMON + 1)));
  return padding < MIN_PADDING ? MAX_PADDING : MIN(padding, MAX_PADDING);
}

static TwItem make_chip(const TwLayout *layout, const TwFlow *flow, TwItemKind kind, TwText text) {
  double padding = choose_padding(layout, flow);
  const TwTheme *theme = layout->theme;
  double width = tw_text_measure(layout->typesetter, text).width + 2 * padding;
  TwLook look = tw_look_bordered(theme->surface, tw_color_mix(theme->line, theme->muted, 0.2), 1,
                                 CHIP_HEIGHT / 2.0);
  look.ink = theme->text;
  look.padding = padding;
  return (TwItem){.kind = kind, .box = {0, 0, width, CHIP_HEIGHT}, .look = look, .text = text};
}

static void add_tool(const TwLayout *layout, TwScene *scene, TwFlow *flow, TwStepId step) {
  const TwStepKind *kind = tw_step_kind(step);
  TwItem chip = make_chip(layout, flow, TW_ITEM_TOOL, (TwText){.text = _(kind->title)});
  chip.tool = step;
  chip.name = tw_arena_printf(scene->arena, _("tool %s"), _(kind->title));
  chip.tip = _(kind->help);
  tw_flow_add(flow, scene, NULL, chip, GAP);
}

static void add_more(const TwLayout *layout, TwScene *scene, TwFlow *flow, bool is_open) {
  TwItem chip = make_chip(layout, flow, TW_ITEM_MORE, (TwText){.text = _("More")});
  chip.box.width += CHEVRON_WIDTH;
  chip.look.is_filled = is_open;
  chip.look.fill = tw_color_mix(layout->theme->background, layout->theme->text, 0.1);
  chip.look.line_width = 0;
  chip.is_folded = !is_open;
  chip.name = _("more tools");
  chip.tip = _("The other steps, and the library of intrinsics");
  tw_flow_add(flow, scene, NULL, chip, GAP);
}

static void add_intrinsic(const TwLayout *layout, TwScene *scene, TwFlow *flow,
                          const TwIntrinsic *intrinsic) {
  const char *name = intrinsic->description->name;
  TwItem chip = make_chip(layout, flow, TW_ITEM_INTRINSIC,
                          (TwText){name, TW_FONT_CHIP, flow->right - flow->left - 30, false});
  chip.look.ink = layout->theme->intrinsic;
  chip.look.stroke = tw_layout_tint(layout, chip.look.ink, 0.5);
  chip.look.fill = tw_layout_tint(layout, chip.look.ink, 0.06);
  chip.tensor = name;
  chip.name = tw_arena_printf(scene->arena, _("intrinsic %s"), name);
  chip.tip = tw_scene_take(scene, tw_intrinsic_summarize(intrinsic));
  tw_flow_add(flow, scene, NULL, chip, GAP);
}

TwScene *tw_layout_palette(const TwLayout *layout, double width, bool is_open) {
  TwScene *scene = tw_layout_begin_scene(layout);
  TwFlow flow = tw_flow_begin(MARGIN, width - MARGIN, 7, ROW_HEIGHT);
  for (int i = 0; i < COMMON; i++)
    add_tool(layout, scene, &flow, tools[i]);
  add_more(layout, scene, &flow, is_open);
  for (int i = COMMON; is_open && i < (int)G_N_ELEMENTS(tools); i++)
    add_tool(layout, scene, &flow, tools[i]);
  const TwProgram *program = tw_schedule_get_program(layout->schedule);
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    if (is_open || (!intrinsic->is_builtin && i < COMMON))
      add_intrinsic(layout, scene, &flow, intrinsic);
  }
  scene->size = (TwSize){width, tw_flow_get_bottom(&flow) + 7};
  return scene;
}
