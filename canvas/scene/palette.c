#include "canvas/scene/palette.h"

#include "core/intrinsics/description.h"

#include <math.h>

enum {
  MARGIN = 12,
  ROW_HEIGHT = 34,
  CHIP_HEIGHT = 28,
  MAX_PADDING = 12,
  EASY_PADDING = 9,
  MIN_PADDING = 5,
  GAP = 4,
  CHEVRON_WIDTH = 14,
  COMMON = 8
};

static const TwStepId tools[] = {
    TW_STEP_SPLIT,    TW_STEP_CACHE_WRITE, TW_STEP_CACHE_READ, TW_STEP_PACK, TW_STEP_VECTORIZE,
    TW_STEP_UNROLL,   TW_STEP_PARALLEL,    TW_STEP_TENSORIZE,  TW_STEP_FUSE, TW_STEP_RFACTOR,
    TW_STEP_PREFETCH, TW_STEP_PIPELINE,    TW_STEP_INLINE};

typedef struct {
  TwFont font;
  double padding;
} ChipStyle;

static bool is_always_shown(const TwProgram *program, int intrinsic) {
  return !program->intrinsics.at[intrinsic]->is_builtin && intrinsic < COMMON;
}

static double find_padding(const TwLayout *layout, TwFont font, double room, bool has_intrinsics) {
  TwTypesetter *typesetter = layout->typesetter;
  const TwProgram *program = tw_schedule_get_program(layout->schedule);
  int chips = COMMON + 1;
  room -= tw_text_measure(typesetter, (TwText){.text = _("More"), font}).width + CHEVRON_WIDTH;
  for (int i = 0; i < COMMON; i++)
    room -=
        tw_text_measure(typesetter, (TwText){.text = _(tw_step_kind(tools[i])->title), font}).width;
  for (int i = 0; has_intrinsics && i < program->intrinsics.count; i++) {
    if (!is_always_shown(program, i))
      continue;
    TwText name = {.text = program->intrinsics.at[i]->description->name, TW_FONT_CHIP};
    room -= tw_text_measure(typesetter, name).width;
    chips++;
  }
  return MIN(floor((room - GAP * (chips - 1)) / (2 * chips)), MAX_PADDING);
}

/* Chips get smaller before they take a second row. The intrinsics then have the first. */
static ChipStyle choose_style(const TwLayout *layout, double room) {
  for (int has_intrinsics = 1; has_intrinsics >= 0; has_intrinsics--) {
    double padding = find_padding(layout, TW_FONT_TEXT, room, has_intrinsics);
    if (padding >= EASY_PADDING)
      return (ChipStyle){TW_FONT_TEXT, padding};
    padding = find_padding(layout, TW_FONT_SMALL, room, has_intrinsics);
    if (padding >= MIN_PADDING)
      return (ChipStyle){TW_FONT_SMALL, padding};
  }
  return (ChipStyle){TW_FONT_SMALL, EASY_PADDING};
}

typedef struct {
  const TwLayout *layout;
  TwScene *scene;
  TwFlow flow;
  ChipStyle style;
} PaletteLayout;

static TwItem make_chip(const PaletteLayout *self, TwItemKind kind, TwText text) {
  const TwLayout *layout = self->layout;
  double padding = self->style.padding;
  const TwTheme *theme = layout->theme;
  double width = tw_text_measure(layout->typesetter, text).width + 2 * padding;
  TwLook look = tw_look_bordered(theme->surface, tw_color_mix(theme->line, theme->muted, 0.2), 1,
                                 CHIP_HEIGHT / 2.0);
  look.ink = theme->text;
  look.padding = padding;
  return (TwItem){.kind = kind, .box = {0, 0, width, CHIP_HEIGHT}, .look = look, .text = text};
}

static void add_tool(PaletteLayout *self, TwStepId step) {
  const TwStepKind *kind = tw_step_kind(step);
  TwItem chip = make_chip(self, TW_ITEM_TOOL, (TwText){.text = _(kind->title), self->style.font});
  chip.tool = step;
  chip.name = tw_arena_printf(self->scene->arena, _("tool %s"), _(kind->title));
  chip.tip = _(kind->help);
  tw_flow_add(&self->flow, self->scene, NULL, chip, GAP);
}

static void add_more(PaletteLayout *self, bool is_open) {
  TwItem chip = make_chip(self, TW_ITEM_MORE, (TwText){.text = _("More"), self->style.font});
  chip.box.width += CHEVRON_WIDTH;
  chip.look.is_filled = is_open;
  chip.look.fill = tw_color_mix(self->layout->theme->background, self->layout->theme->text, 0.1);
  chip.look.line_width = 0;
  chip.is_folded = !is_open;
  chip.name = _("more tools");
  chip.tip = _("The other steps, and the library of intrinsics");
  tw_flow_add(&self->flow, self->scene, NULL, chip, GAP);
}

static void add_intrinsic(PaletteLayout *self, const TwIntrinsic *intrinsic) {
  const TwLayout *layout = self->layout;
  const char *name = intrinsic->description->name;
  TwItem chip =
      make_chip(self, TW_ITEM_INTRINSIC,
                (TwText){name, TW_FONT_CHIP, self->flow.right - self->flow.left - 30, false});
  chip.look.ink = layout->theme->intrinsic;
  chip.look.stroke = tw_layout_tint(layout, chip.look.ink, 0.5);
  chip.look.fill = tw_layout_tint(layout, chip.look.ink, 0.06);
  chip.tensor = name;
  chip.name = tw_arena_printf(self->scene->arena, _("intrinsic %s"), name);
  chip.tip = tw_scene_take(self->scene, tw_intrinsic_summarize(intrinsic));
  tw_flow_add(&self->flow, self->scene, NULL, chip, GAP);
}

TwScene *tw_layout_palette(const TwLayout *layout, double width, bool is_open) {
  TwScene *scene = tw_layout_begin_scene(layout);
  PaletteLayout self = {layout, scene, tw_flow_begin(MARGIN, width - MARGIN, 7, ROW_HEIGHT),
                        choose_style(layout, width - 2 * MARGIN)};
  const TwProgram *program = tw_schedule_get_program(layout->schedule);
  for (int i = 0; i < program->intrinsics.count; i++)
    if (is_always_shown(program, i))
      add_intrinsic(&self, program->intrinsics.at[i]);
  if (find_padding(layout, self.style.font, width - 2 * MARGIN, true) < self.style.padding)
    tw_flow_reserve(&self.flow, INFINITY);
  for (int i = 0; i < COMMON; i++)
    add_tool(&self, tools[i]);
  add_more(&self, is_open);
  for (int i = COMMON; is_open && i < (int)G_N_ELEMENTS(tools); i++)
    add_tool(&self, tools[i]);
  for (int i = 0; is_open && i < program->intrinsics.count; i++)
    if (!is_always_shown(program, i))
      add_intrinsic(&self, program->intrinsics.at[i]);
  scene->size = (TwSize){width, tw_flow_get_bottom(&self.flow) + 7};
  return scene;
}
