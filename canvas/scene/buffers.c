#include "canvas/scene/buffers.h"

#include "canvas/scene/figures.h"

enum { LINE_HEIGHT = 22, GAP = 4, MAX_LINES = 2 };

static const char *word(const TwLayout *layout, TwScene *scene, const TwStmt *alloc,
                        TwWording wording) {
  const TwTensor *buffer = alloc->alloc.buffer;
  if (wording == TW_WORDING_BARE)
    return buffer->name;
  g_autofree char *part = tw_describe_part(layout, buffer);
  g_autofree char *size =
      wording == TW_WORDING_FULL ? tw_describe_footprint(layout, buffer, alloc) : NULL;
  return tw_arena_printf(scene->arena, "%s\u2002%s%s%s", buffer->name, part, size ? " · " : "",
                         size ? size : "");
}

TwItem tw_layout_buffer(const TwLayout *layout, TwScene *scene, const TwStmt *alloc,
                        TwWording wording, double limit) {
  const TwTensor *buffer = alloc->alloc.buffer;
  TwItem chip = tw_layout_tag(layout, word(layout, scene, alloc, wording),
                              tw_layout_color(layout, buffer), limit);
  const TwStageInfo *stage = tw_schedule_find_stage(layout->schedule, buffer->name);
  g_autofree char *shape = tw_describe_shape(layout, buffer);
  g_autofree char *size = tw_describe_footprint(layout, buffer, alloc);
  chip.kind = TW_ITEM_BUFFER;
  chip.look.radius = 5;
  chip.look.fill = tw_layout_ground(layout, buffer->memory, chip.look.fill);
  chip.look.stroke = tw_color_mix(chip.look.fill, chip.look.ink, 0.4);
  chip.look.line_width = tw_schedule_get_program(layout->schedule)->memories.count > 0;
  chip.stage = stage ? stage->name : NULL;
  chip.step = stage ? stage->step : 0;
  chip.tensor = buffer->name;
  chip.name = tw_arena_printf(scene->arena, _("buffer %s"), buffer->name);
  chip.tip = tw_arena_printf(scene->arena, "%s: %s · %s", buffer->name, shape, size);
  return chip;
}

static bool fit(const TwLayout *layout, TwScene *scene, TwStmts allocs, TwWording wording,
                double width, int lines) {
  TwFlow flow = tw_flow_begin(0, width, 0, 1);
  for (int i = 0; i < allocs.count && tw_flow_get_bottom(&flow) <= lines; i++) {
    const char *text = word(layout, scene, allocs.at[i], wording);
    double taken = tw_layout_tag(layout, text, layout->theme->text, 0).box.width;
    if (taken > width)
      return false;
    tw_flow_reserve(&flow, taken);
    flow.next.x += taken + GAP;
  }
  return tw_flow_get_bottom(&flow) <= lines;
}

static TwWording choose_wording(const TwLayout *layout, TwScene *scene, TwStmts allocs,
                                double width) {
  for (int lines = 1; lines <= MAX_LINES; lines++) {
    if (fit(layout, scene, allocs, TW_WORDING_FULL, width, lines))
      return TW_WORDING_FULL;
    if (fit(layout, scene, allocs, TW_WORDING_SHORT, width, lines))
      return TW_WORDING_SHORT;
  }
  return TW_WORDING_BARE;
}

double tw_layout_buffers(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                         TwStmts allocs, TwRect room) {
  TwWording wording = choose_wording(layout, scene, allocs, room.width);
  TwFlow flow = tw_flow_begin(room.x, room.x + room.width, room.y - 2, LINE_HEIGHT);
  for (int i = 0; i < allocs.count; i++)
    tw_flow_add(&flow, scene, parent,
                tw_layout_buffer(layout, scene, allocs.at[i], wording, room.width), GAP);
  return tw_flow_get_bottom(&flow) - 2;
}

bool tw_layout_buffers_aside(const TwLayout *layout, TwScene *scene, const TwItem *parent,
                             TwStmts allocs, TwRect *spare) {
  if (!fit(layout, scene, allocs, TW_WORDING_FULL, spare->width, 1))
    return false;
  TwFlow flow = tw_flow_begin(spare->x, spare->x + spare->width, spare->y, spare->height);
  for (int i = 0; i < allocs.count; i++)
    tw_flow_add(&flow, scene, parent,
                tw_layout_buffer(layout, scene, allocs.at[i], TW_WORDING_FULL, spare->width), GAP);
  *spare = (TwRect){flow.next.x, spare->y, flow.right - flow.next.x, spare->height};
  return true;
}
