#include "canvas/scene/memory-grid.h"

#include <math.h>

enum {
  LEAST_PITCH = 5, /* where it saves a coarser scale */
  SMALL_PITCH = 7,
  MOST_PITCH = 14,
  WIDEST_PITCH = 40,
  USUAL_COLUMNS = 28,
  PLANE_GAP = 4,
  GAUGE_ROOM = 6, /* beside and below the cells, for where the window is */
  TAG_SIZE = 14,
};

static int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

static int64_t get_extent(const TwTensorMoment *moment, int dimension) {
  return dimension < 0 ? 1 : MAX(moment->tensor->extents[dimension], 1);
}

static TwRange widen(TwRange range, TwRanges box, int dimension) {
  return box.count > 0 ? tw_range_join(range, box.at[dimension]) : range;
}

/* What has to be in view along a dimension. */
static TwRange find_action(const TwTensorMoment *moment, int dimension) {
  TwRange action = widen(widen(TW_RANGE_EMPTY, moment->box, dimension), moment->copied, dimension);
  if (dimension == moment->tensor->ring_dimension || action.low > action.high)
    action = widen(action, moment->held, dimension);
  TwRange parts = TW_RANGE_EMPTY;
  for (int i = 0; moment->states[TW_ELEMENT_WRITTEN].count > 0 && i < moment->threads.count; i++)
    parts = widen(parts, moment->threads.at[i], dimension);
  if (parts.low <= parts.high &&
      tw_range_count(parts) >
          tw_range_count(widen(TW_RANGE_EMPTY, moment->threads.at[0], dimension)))
    action = parts;
  return action.low <= action.high ? action : (TwRange){0, get_extent(moment, dimension) - 1};
}

static int64_t measure_action(const TwGrid *grid, int dimension) {
  if (dimension < 0)
    return 1;
  return (int64_t)MAX(tw_range_count(find_action(grid->now, dimension)),
                      tw_range_count(find_action(grid->typical, dimension)));
}

/* A cell is a multiple of `unit`. The window turns like a page, so that the action is seen to move,
 * and keeps a little of the past in view. */
static TwGridAxis plan_axis(const TwGrid *grid, int dimension, int64_t unit, int most_cells,
                            int most_small_cells) {
  int64_t extent = get_extent(grid->now, dimension), needed = measure_action(grid, dimension);
  int64_t in_view = needed <= unit ? unit : MIN(needed + needed / 4 + unit - 1, extent);
  if (extent <= unit * most_small_cells)
    in_view = extent;
  else if (needed + unit - 1 <= unit * most_small_cells)
    in_view = MIN(in_view, unit * most_small_cells);
  if (in_view <= unit * most_small_cells)
    most_cells = MAX(most_cells, (int)divide_up(in_view, unit));
  else if (3 * needed > extent)
    in_view = extent;
  TwGridAxis axis = {.per_cell = unit * divide_up(divide_up(in_view, unit), most_cells)};
  int64_t all_cells = divide_up(extent, axis.per_cell);
  axis.cells = (int)MIN(all_cells, most_cells);
  TwRange action = find_action(grid->now, dimension);
  int64_t spare = MAX(axis.cells - divide_up(needed, axis.per_cell), 0);
  int64_t past = spare / 4, page = MAX(spare - past, 1);
  int64_t first = MAX(action.low / axis.per_cell - past, 0) / page * page;
  first = MAX(first, action.high / axis.per_cell - axis.cells + 1);
  axis.start = MIN(first, all_cells - axis.cells) * axis.per_cell;
  return axis;
}

static int count_cells(const TwGrid *grid, int dimension) {
  return dimension < 0 ? 1 : grid->axes[dimension].cells;
}

static void plan_rows(TwGrid *grid, double height, double pitch) {
  int down = grid->across - 1;
  int64_t wanted = MIN(get_extent(grid->now, down), CLAMP(measure_action(grid, down) + 2, 4, 10));
  int most_planes =
      MAX((int)((height + PLANE_GAP) / ((double)wanted * LEAST_PITCH + PLANE_GAP)), 1);
  grid->planes = 1;
  for (int i = down - 1; i >= 0; i--) {
    int64_t planes = get_extent(grid->now, down) > wanted ? measure_action(grid, i) : most_planes;
    planes = MIN(planes, most_planes / grid->planes);
    grid->axes[i] = plan_axis(grid, i, 1, (int)planes, (int)planes);
    grid->planes *= grid->axes[i].cells;
  }
  double plane_height = (height + PLANE_GAP) / grid->planes - PLANE_GAP;
  if (down >= 0)
    grid->axes[down] = plan_axis(grid, down, 1, MAX((int)(plane_height / pitch), 1),
                                 MAX((int)(plane_height / LEAST_PITCH), 1));
  grid->pitch.height = MAX(
      MIN(floor(plane_height / count_cells(grid, down)), MIN(grid->pitch.width, MOST_PITCH)), 2);
  grid->size.height =
      grid->planes * (count_cells(grid, down) * grid->pitch.height + PLANE_GAP) - PLANE_GAP;
}

TwGrid tw_grid_plan(TwArena *arena, const TwTensorMoment *now, const TwTensorMoment *typical,
                    int line_bytes, TwSize room) {
  int rank = now->tensor->rank;
  TwGrid grid = {now, typical, tw_new_array(arena, TwGridAxis, rank + 1), .across = rank - 1};
  double width = room.width - GAUGE_ROOM;
  double pitch = CLAMP(floor(width / USUAL_COLUMNS), SMALL_PITCH, MOST_PITCH);
  int most_columns = MAX((int)(width / pitch), 1);
  int64_t per_line = MAX(line_bytes / tw_type_size(now->tensor->buffer->type), 1);
  if (rank > 2 && 4 * get_extent(now, rank - 1) <= per_line) {
    grid.axes[grid.across--] = (TwGridAxis){0, get_extent(now, rank - 1), 1};
    per_line /= get_extent(now, rank - 1);
  }
  grid.is_in_lines = get_extent(now, grid.across) > most_columns;
  if (rank > 0)
    grid.axes[grid.across] = plan_axis(&grid, grid.across, grid.is_in_lines ? per_line : 1,
                                       most_columns, MAX((int)(width / LEAST_PITCH), 1));
  int columns = count_cells(&grid, grid.across);
  grid.pitch.width = CLAMP(floor(width / columns), 2, grid.is_in_lines ? WIDEST_PITCH : MOST_PITCH);
  grid.size.width = columns * grid.pitch.width;
  plan_rows(&grid, room.height - GAUGE_ROOM, pitch);
  grid.size = (TwSize){grid.size.width + GAUGE_ROOM, grid.size.height + GAUGE_ROOM};
  grid.cell_elements = 1;
  for (int i = 0; i < rank; i++)
    grid.cell_elements *= (double)grid.axes[i].per_cell;
  return grid;
}

TwColor tw_color_state(const TwTheme *theme, TwColor color, TwElementState state) {
  static const double strengths[] = {[TW_ELEMENT_WRITTEN] = 1,
                                     [TW_ELEMENT_READ] = 0.62,
                                     [TW_ELEMENT_KEPT] = 0.27,
                                     [TW_ELEMENT_DONE] = 0.11};
  return state == TW_ELEMENT_UNTOUCHED ? tw_color_mix(theme->background, theme->text, 0.045)
                                       : tw_color_mix(theme->background, color, strengths[state]);
}

/* It lies on full colour, which is dark in a light theme. */
TwColor tw_color_slash(const TwTheme *theme) {
  TwColor red = tw_theme_get(!theme->is_dark)->error;
  return theme->is_dark ? red : tw_color_mix(red, theme->surface, 0.3);
}

TwLook tw_look_held(const TwTheme *theme) {
  return (TwLook){.is_dashed = true, .stroke = theme->text, .line_width = 1, .radius = 2};
}

TwItem *tw_drawing_add_text(TwMemoryDrawing *drawing, TwText text, TwColor ink, double x,
                            double middle) {
  TwSize size = tw_text_measure(drawing->typesetter, text);
  TwRect box = {x, middle - size.height / 2, size.width, size.height};
  return tw_scene_add(drawing->scene, NULL,
                      (TwItem){.box = box, .look = {.ink = ink}, .text = text});
}

void tw_drawing_add_bar(TwMemoryDrawing *drawing, TwRect box, TwColor color) {
  TwLook look = {.is_filled = true, .fill = color, .radius = MIN(box.width, box.height) / 2};
  tw_scene_add(drawing->scene, NULL, (TwItem){.box = box, .look = look});
}

typedef struct {
  TwMemoryDrawing *drawing;
  const TwGrid *grid;
  TwColor color;
  TwPoint corner; /* of the plane */
  TwRange *cell;  /* its indices */
} Plane;

static void aim(const Plane *plane, int dimension, int cell) {
  if (dimension < 0)
    return;
  TwGridAxis axis = plane->grid->axes[dimension];
  int64_t low = axis.start + cell * axis.per_cell;
  plane->cell[dimension] = (TwRange){low, low + axis.per_cell - 1};
}

/* A state, or for the slashes whether there is one. */
static int classify(const Plane *plane, int column, bool is_slash) {
  aim(plane, plane->grid->across, column);
  return is_slash ? tw_elements_meets(plane->grid->now->again, plane->cell)
                  : (int)tw_moment_get_state(plane->grid->now, plane->cell);
}

static void draw_row(const Plane *plane, int row, bool is_slash) {
  TwMemoryDrawing *drawing = plane->drawing;
  TwSize pitch = plane->grid->pitch;
  int columns = count_cells(plane->grid, plane->grid->across);
  aim(plane, plane->grid->across - 1, row);
  for (int first = 0, end = 1; first < columns; first = end++) {
    int kind = classify(plane, first, is_slash);
    while (end < columns && classify(plane, end, is_slash) == kind)
      end++;
    TwRect box = {plane->corner.x + first * pitch.width, plane->corner.y + row * pitch.height,
                  pitch.width - TW_CELL_GAP, pitch.height - TW_CELL_GAP};
    TwColor color = is_slash ? tw_color_slash(drawing->theme)
                             : tw_color_state(drawing->theme, plane->color, (TwElementState)kind);
    if (!is_slash || kind)
      tw_append(drawing->scene->arena, &drawing->cells,
                (TwCellRun){box, end - first, color, is_slash});
  }
}

/* The cells that hold a box along a dimension. */
static TwRange find_cells(const TwGrid *grid, TwRanges box, int dimension) {
  if (dimension < 0)
    return (TwRange){0, 0};
  TwGridAxis axis = grid->axes[dimension];
  TwRange range = box.at[dimension];
  if (range.high < axis.start)
    return TW_RANGE_EMPTY;
  return (TwRange){MAX(range.low - axis.start, 0) / axis.per_cell,
                   MIN((range.high - axis.start) / axis.per_cell, axis.cells - 1)};
}

/* NULL if the box is out of view. */
static TwItem *outline(const Plane *plane, TwRanges box, TwLook look, double margin) {
  const TwGrid *grid = plane->grid;
  if (box.count == 0)
    return NULL;
  for (int i = 0; i + 1 < grid->across; i++)
    if (box.at[i].low > plane->cell[i].high || box.at[i].high < plane->cell[i].low)
      return NULL;
  TwRange columns = find_cells(grid, box, grid->across);
  TwRange rows = find_cells(grid, box, grid->across - 1);
  if (columns.low > columns.high || rows.low > rows.high)
    return NULL;
  TwRect cells = {plane->corner.x + (double)columns.low * grid->pitch.width,
                  plane->corner.y + (double)rows.low * grid->pitch.height,
                  tw_range_count(columns) * grid->pitch.width - TW_CELL_GAP,
                  tw_range_count(rows) * grid->pitch.height - TW_CELL_GAP};
  return tw_scene_add(plane->drawing->scene, NULL,
                      (TwItem){.box = tw_rect_grow(cells, margin, margin), .look = look});
}

/* Its number is left out where there is no room, or where `last_tag` is. */
static void draw_thread(const Plane *plane, int thread, TwRect *last_tag) {
  TwMemoryDrawing *drawing = plane->drawing;
  const TwTheme *theme = drawing->theme;
  const TwItem *part = outline(plane, plane->grid->now->threads.at[thread],
                               (TwLook){.stroke = theme->muted, .line_width = 1}, 1);
  TwText number = {.text = tw_arena_printf(drawing->scene->arena, "%d", thread + 1),
                   .font = TW_FONT_SMALL};
  double width = tw_text_measure(drawing->typesetter, number).width + 6;
  if (!part || part->box.height < TAG_SIZE || part->box.width < width)
    return;
  TwRect box = {part->box.x + part->box.width - width, part->box.y + part->box.height - TAG_SIZE,
                width, TAG_SIZE};
  if (last_tag->width > 0 && tw_rect_meets(tw_rect_grow(box, -1, -1), *last_tag))
    return;
  *last_tag = box;
  TwLook look = {.is_filled = true, .fill = theme->muted, .ink = theme->surface, .padding = 3};
  tw_scene_add(drawing->scene, NULL, (TwItem){.box = box, .look = look, .text = number});
}

/* Smaller than usual, because it has met the end of the tensor. */
static bool is_short_tile(const TwGrid *grid) {
  TwRanges box = grid->now->box, usual = grid->typical->box;
  for (int i = 0; i < MIN(box.count, usual.count); i++)
    if (tw_range_count(box.at[i]) < tw_range_count(usual.at[i]) &&
        box.at[i].high + 1 == get_extent(grid->now, i))
      return true;
  return false;
}

static void draw_plane(const Plane *plane) {
  const TwTensorMoment *now = plane->grid->now;
  const TwTheme *theme = plane->drawing->theme;
  for (int row = 0; row < count_cells(plane->grid, plane->grid->across - 1); row++) {
    draw_row(plane, row, false);
    if (now->again.count > 0)
      draw_row(plane, row, true);
  }
  TwRect last_tag = {0};
  for (int i = 0; i < now->threads.count; i++)
    draw_thread(plane, i, &last_tag);
  outline(plane, now->held, tw_look_held(theme), 2);
  outline(plane, now->copied, tw_look_held(theme), 2);
  if (is_short_tile(plane->grid))
    outline(plane, now->box, (TwLook){.stroke = theme->tail, .line_width = 2, .radius = 2}, 2);
}

/* Like a scroll bar, it says which part of the dimension is in view. */
static void draw_gauge(const Plane *plane, int dimension, TwRect track) {
  if (dimension < 0)
    return;
  TwGridAxis axis = plane->grid->axes[dimension];
  double extent = (double)get_extent(plane->grid->now, dimension);
  double shown = (double)axis.per_cell * axis.cells;
  if (shown >= extent)
    return;
  const TwTheme *theme = plane->drawing->theme;
  bool is_across = dimension == plane->grid->across;
  TwRect thumb = track;
  double *start = is_across ? &thumb.x : &thumb.y;
  double *length = is_across ? &thumb.width : &thumb.height;
  double part = MIN(MAX(round(*length * shown / extent), 5), *length);
  *start += round((*length - part) * MIN((double)axis.start / (extent - shown), 1));
  *length = part;
  tw_drawing_add_bar(plane->drawing, track, tw_color_mix(theme->background, theme->line, 0.6));
  tw_drawing_add_bar(plane->drawing, thumb, theme->muted);
}

void tw_grid_draw(TwMemoryDrawing *drawing, const TwGrid *grid, TwPoint corner, TwColor color) {
  int rank = grid->now->tensor->rank, down = grid->across - 1;
  Plane plane = {drawing, grid, color, corner,
                 tw_new_array(drawing->scene->arena, TwRange, rank + 1)};
  aim(&plane, rank - 1, 0);
  for (int i = 0; i < grid->planes; i++) {
    for (int dimension = down - 1, rest = i; dimension >= 0; dimension--) {
      aim(&plane, dimension, rest % grid->axes[dimension].cells);
      rest /= grid->axes[dimension].cells;
    }
    draw_plane(&plane);
    plane.corner.y += count_cells(grid, down) * grid->pitch.height + PLANE_GAP;
  }
  TwSize cells = {grid->size.width - GAUGE_ROOM - TW_CELL_GAP,
                  grid->size.height - GAUGE_ROOM - TW_CELL_GAP};
  draw_gauge(&plane, down, (TwRect){corner.x + cells.width + 4, corner.y, 2, cells.height});
  draw_gauge(&plane, grid->across, (TwRect){corner.x, corner.y + cells.height + 4, cells.width, 2});
}
