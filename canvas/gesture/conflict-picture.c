#include "canvas/gesture/conflict-picture.h"

#include "canvas/scene/arrows.h"
#include "core/lowering/order.h"

enum { PITCH = 26, FARTHEST = 2, GAP = 10, LINE = 17 };

typedef struct {
  int down, across;
} CellOffset;

/* From the written element to the reader's, along the outermost and the innermost axes that differ.
 * Elements that cannot be compared so are neighbours. */
static CellOffset find_offset(const TwConflict *conflict) {
  TwIndexValues from = conflict->write.element, to = conflict->read.element;
  CellOffset offset = {0};
  for (int i = 0; from.count == to.count && i < to.count; i++) {
    int distance = (int)CLAMP(to.at[i] - from.at[i], -FARTHEST, FARTHEST);
    if (offset.down == 0 && i + 1 < to.count)
      offset.down = distance;
    else if (distance != 0)
      offset.across = distance;
  }
  offset.across += offset.down == 0 && offset.across == 0;
  return offset;
}

static TwRect locate(TwRect room, int row, int column) {
  return (TwRect){room.x + column * PITCH, room.y + row * PITCH, PITCH - 2, PITCH - 2};
}

TwSize tw_layout_conflict(TwTypesetter *typesetter, const TwTheme *theme, TwScene *scene,
                          const TwItem *parent, const TwConflict *conflict, TwRect room) {
  if (!conflict->has_example)
    return (TwSize){0};
  CellOffset offset = find_offset(conflict);
  int rows = MAX(ABS(offset.down) + 1, 2), columns = MAX(ABS(offset.across) + 1, 2);
  CellOffset write = {MAX(-offset.down, 0), MAX(-offset.across, 0)};
  CellOffset read = {write.down + offset.down, write.across + offset.across};
  const TwColor colors[] = {theme->accent, theme->warning};
  for (int i = 0; i < rows * columns; i++) {
    int row = i / columns, column = i % columns;
    bool is_write = row == write.down && column == write.across;
    bool is_end = is_write || (row == read.down && column == read.across);
    TwColor color = is_end ? colors[!is_write] : theme->line;
    tw_scene_add(scene, parent,
                 (TwItem){.box = locate(room, row, column),
                          .look = tw_look_bordered(tw_color_mix(theme->background, color, 0.25),
                                                   color, is_end ? 1.5 : 0, 3)});
  }
  tw_scene_add_arrow(scene, parent, tw_rect_center(locate(room, write.down, write.across)),
                     tw_rect_center(locate(room, read.down, read.across)), 0, 0, theme->text);

  TwArena *arena = scene->arena;
  const char *const lines[] = {
      tw_arena_printf(arena, _("%s is written"),
                      tw_instance_name_element(arena, &conflict->write, conflict->write.stage)),
      tw_arena_printf(arena, _("%s reads it"),
                      tw_instance_name_element(arena, &conflict->read, conflict->read.stage)),
      conflict->is_race ? _("They would run at once") : _("They would change places")};
  TwSize size = {0, MAX(rows * PITCH, (int)G_N_ELEMENTS(lines) * LINE)};
  double left = columns * PITCH + GAP;
  for (int i = 0; i < (int)G_N_ELEMENTS(lines); i++) {
    TwText text = {lines[i], TW_FONT_SMALL, room.width - left, false};
    double width = tw_text_measure(typesetter, text).width;
    tw_scene_add(scene, parent,
                 (TwItem){.box = {room.x + left, room.y + i * LINE, width, LINE},
                          .look.ink = i < 2 ? colors[i] : theme->error,
                          .text = text});
    size.width = MAX(size.width, left + width);
  }
  return size;
}
