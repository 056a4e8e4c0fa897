#include "canvas/scene/memory-close-up.h"

#include "canvas/scene/arrows.h"
#include "core/insight/playback-eras.h"

#include <math.h>

enum { PITCH = 26, LEAST_PITCH = 16, MOST_COLUMNS = 13, MOST_ROWS = 5, FEWEST_ROWS = 3 };
/* Of a cell's usual colour, so that arrows can be seen on it. */
static const double PALENESS = 0.5;

typedef struct {
  TwMemoryDrawing *drawing;
  int down, across;
  TwRange rows, columns; /* in view */
  TwPoint corner;
  double pitch;
} CloseUp;

static TwRange get_range(TwRanges box, int axis) {
  return axis < 0 ? (TwRange){0, 0} : box.at[axis];
}

static int64_t get_extent(const TwMoment *moment, const TwFocus *focus, int axis) {
  return axis < 0 ? 1 : tw_insight_get_extent(moment->playback->insight, focus->tensor, axis);
}

static TwRange choose_view(int64_t middle, int64_t extent, int most) {
  int64_t count = MIN(extent, most), low = CLAMP(middle - count / 2, 0, extent - count);
  return (TwRange){low, low + count - 1};
}

static TwRange clip(TwRange range, TwRange view) {
  return (TwRange){CLAMP(range.low, view.low, view.high), CLAMP(range.high, view.low, view.high)};
}

/* What is out of view is at the edge. */
static TwRect locate(const CloseUp *self, TwRange rows, TwRange columns) {
  rows = clip(rows, self->rows);
  columns = clip(columns, self->columns);
  return (TwRect){self->corner.x + (double)(columns.low - self->columns.low) * self->pitch,
                  self->corner.y + (double)(rows.low - self->rows.low) * self->pitch,
                  tw_range_count(columns) * self->pitch - TW_CELL_GAP,
                  tw_range_count(rows) * self->pitch - TW_CELL_GAP};
}

static TwRect locate_box(const CloseUp *self, TwRanges box) {
  return locate(self, get_range(box, self->down), get_range(box, self->across));
}

static void draw_cells(const CloseUp *self, const TwMoment *moment, const TwFocus *focus,
                       TwColor color) {
  const TwTheme *theme = self->drawing->theme;
  TwArena *arena = self->drawing->scene->arena;
  TwRanges cell = tw_list_copy(arena, focus->element);
  for (int64_t row = self->rows.low; row <= self->rows.high; row++) {
    for (int64_t column = self->columns.low; column <= self->columns.high; column++) {
      TwRange rows = {row, row}, columns = {column, column};
      cell.at[self->across] = columns;
      if (self->down >= 0)
        cell.at[self->down] = rows;
      TwElementState state = tw_moment_find_era(moment, focus->store, cell);
      TwColor shade = tw_color_state(theme, color, state);
      if (state == TW_ELEMENT_WRITTEN)
        shade = tw_color_mix(shade, theme->background, PALENESS);
      tw_append(arena, &self->drawing->cells,
                (TwCellRun){locate(self, rows, columns), 1, shade, false});
    }
  }
}

/* From edge to edge of the cells, through `middle`. */
static void draw_front(const CloseUp *self, const TwFocus *typical, TwPoint middle) {
  TwRect all = locate(self, self->rows, self->columns);
  TwPoint ends[2];
  for (int i = 0; i < 2; i++) {
    double dx = (double)(i ? typical->front_across : -typical->front_across);
    double dy = (double)(i ? typical->front_down : -typical->front_down);
    double reach = MIN((all.x + (dx > 0 ? all.width : 0) - middle.x) / dx,
                       (all.y + (dy > 0 ? all.height : 0) - middle.y) / dy);
    ends[i] = (TwPoint){middle.x + reach * dx, middle.y + reach * dy};
  }
  TwItem *front = tw_scene_add_dashes(self->drawing->scene, NULL, ends[0], ends[1],
                                      self->drawing->theme->accent);
  tw_scene_name(self->drawing->scene, front, _("front"));
}

static void draw_outline(const CloseUp *self, TwRect box, TwColor color, double width) {
  tw_scene_add(self->drawing->scene, NULL,
               (TwItem){.box = box, .look = {.stroke = color, .line_width = width, .radius = 3}});
}

/* An arrow that is longer than a cell bows, so that it hides no shorter one. */
static void draw_source(const CloseUp *self, TwRect source, TwPoint target) {
  const TwTheme *theme = self->drawing->theme;
  double half = (self->pitch - TW_CELL_GAP) / 2;
  TwPoint from = {CLAMP(target.x, source.x + half, source.x + source.width - half),
                  CLAMP(target.y, source.y + half, source.y + source.height - half)};
  double cells = MAX(fabs(from.x - target.x), fabs(from.y - target.y)) / self->pitch;
  if (source.width > self->pitch || source.height > self->pitch)
    draw_outline(self, tw_rect_grow(source, -2, -2), theme->text, 1);
  if (cells >= 0.5)
    tw_scene_add_arrow(self->drawing->scene, NULL, from, target, self->pitch / 5,
                       cells > 1.5 ? half * 0.8 : 0, theme->text);
}

double tw_close_up_measure(const TwFocus *typical) {
  return (typical->down < 0 ? 1 : MOST_ROWS) * PITCH;
}

void tw_close_up_draw(TwMemoryDrawing *drawing, const TwMoment *moment, const TwFocus *focus,
                      const TwFocus *typical, TwRect room, TwColor color) {
  if (focus->element.count == 0)
    return;
  CloseUp self = {drawing, typical->down, typical->across, .corner = {room.x, room.y}};
  self.pitch = CLAMP(floor(room.height / (self.down < 0 ? 1 : FEWEST_ROWS)), LEAST_PITCH, PITCH);
  self.rows =
      choose_view(get_range(focus->element, self.down).low, get_extent(moment, focus, self.down),
                  CLAMP((int)(room.height / self.pitch), 1, MOST_ROWS));
  self.columns = choose_view(get_range(focus->element, self.across).low,
                             get_extent(moment, focus, self.across),
                             CLAMP((int)(room.width / self.pitch), 1, MOST_COLUMNS));
  draw_cells(&self, moment, focus, color);
  TwRect own = locate_box(&self, focus->element);
  if (typical->front_down != 0)
    draw_front(&self, typical, tw_rect_center(own));
  draw_outline(&self, own, color, 2);
  for (int i = 0; i < focus->sources.count; i++)
    draw_source(&self, locate_box(&self, focus->sources.at[i].box), tw_rect_center(own));
}

const char *tw_close_up_name_axes(TwArena *arena, const TwKernel *kernel, const TwFocus *typical) {
  TwAxes axes = tw_kernel_find_stage(kernel, typical->tensor)->axes;
  const char *across = axes.at[typical->across].var->name;
  return typical->down < 0
             ? tw_arena_printf(arena, "%s →", across)
             : tw_arena_printf(arena, "%s ↓  %s →", axes.at[typical->down].var->name, across);
}
