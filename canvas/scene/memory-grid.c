#include "canvas/scene/memory-grid.h"

#include <math.h>

enum {
  LEAST_PITCH = 5, /* where it saves a coarser scale */
  SMALL_PITCH = 7,
  MOST_PITCH = 14,
  WIDEST_PITCH = 40,
  USUAL_COLUMNS = 28,
  USUAL_ROWS = 14,
  PLANE_GAP = 3,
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
 * and keeps some of the past in view. */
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
  int64_t low = action.low / axis.per_cell, high = action.high / axis.per_cell;
  int64_t past = MAX(divide_up(needed, axis.per_cell) - 1, axis.cells * 2 / 5);
  int64_t page = MAX(axis.cells - past - 1, 1);
  int64_t first = MAX(MIN(MAX(high - past, 0) / page * page, low), high - axis.cells + 1);
  axis.start = MIN(first, all_cells - axis.cells) * axis.per_cell;
  return axis;
}

static int count_cells(const TwGrid *grid, int dimension) {
  return dimension < 0 ? 1 : grid->axes[dimension].cells;
}

/* Planes that are touched whole need only a row each, and are seen to pass like rows. */
static void plan_planes(TwGrid *grid, double height, double pitch) {
  int down = grid->across - 1;
  int64_t extent = get_extent(grid->now, down), needed = measure_action(grid, down);
  bool is_whole = 10 * needed >= 9 * extent;
  int64_t rows = is_whole ? 1 : MIN(extent, CLAMP(needed + 2, 4, 10));
  double plane_height = is_whole ? pitch : (double)rows * LEAST_PITCH;
  int most_planes = MAX((int)((height + PLANE_GAP) / (plane_height + PLANE_GAP)), 1);
  grid->planes = 1;
  for (int i = down - 1; i >= 0; i--) {
    int64_t wanted = is_whole || rows == extent ? most_planes : measure_action(grid, i);
    int planes = (int)MIN(wanted, most_planes / grid->planes);
    grid->axes[i] = plan_axis(grid, i, 1, planes, planes);
    grid->planes *= grid->axes[i].cells;
  }
}

static void plan_rows(TwGrid *grid, double height, double pitch) {
  int down = grid->across - 1;
  double row_pitch =
      MIN(CLAMP(floor(height / USUAL_ROWS), SMALL_PITCH - 1, pitch), grid->pitch.width);
  plan_planes(grid, height, row_pitch);
  double plane_height = (height + PLANE_GAP) / grid->planes - PLANE_GAP;
  if (down >= 0)
    grid->axes[down] = plan_axis(grid, down, 1, MAX((int)(plane_height / row_pitch), 1),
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
    grid.axes[grid.across] =
        plan_axis(&grid, grid.across, grid.is_in_lines ? per_line : 1, most_columns,
                  CLAMP((int)(width / LEAST_PITCH), 1, most_columns * 3 / 2));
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
  if (state == TW_ELEMENT_UNTOUCHED)
    return tw_color_mix(theme->background, theme->text, theme->is_dark ? 0.025 : 0.045);
  bool is_faint = theme->is_dark && state >= TW_ELEMENT_KEPT;
  return tw_color_mix(theme->background, color, strengths[state] + (is_faint ? 0.04 : 0));
}

/* It lies on full colour, which is dark in a light theme. */
TwColor tw_color_slash(const TwTheme *theme) {
  TwColor red = tw_theme_get(!theme->is_dark)->error;
  return theme->is_dark ? red : tw_color_mix(red, theme->surface, 0.3);
}

TwLook tw_look_held(const TwTheme *theme) {
  return (TwLook){.is_dashed = true, .stroke = theme->text, .line_width = 1, .radius = 2};
}

TwText tw_small_text(const char *text) {
  return (TwText){.text = text, .font = TW_FONT_SMALL};
}

double tw_drawing_measure(const TwMemoryDrawing *drawing, TwText text) {
  return tw_text_measure(drawing->typesetter, text).width;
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

typedef struct {
  TwRanges box;
  TwLook look;
  int thread;   /* from 1, for a thread's part, which may end inside a cell; else 0 */
  TwItem *item; /* the last that was drawn for it */
  TwItem *open; /* that, if the next plane may extend it */
} Outline;
typedef TW_LIST(Outline) Outlines;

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
    int count = end - first;
    /* A wide cell takes several slashes, so that they keep their slope. */
    if (is_slash && pitch.width >= 2 * pitch.height) {
      count = (int)(count * pitch.width / pitch.height);
      box.width = box.height;
    }
    if (!is_slash || kind)
      tw_append(drawing->scene->arena, &drawing->cells, (TwCellRun){box, count, color, is_slash});
  }
}

/* The pixels of a box along a dimension, from the plane's corner. */
static TwRange find_pixels(const TwGrid *grid, const Outline *outline, int dimension,
                           double pitch) {
  if (dimension < 0)
    return (TwRange){0, (int64_t)pitch - 1};
  TwGridAxis axis = grid->axes[dimension];
  TwRange range = outline->box.at[dimension];
  double low = (double)(range.low - axis.start) / (double)axis.per_cell;
  double end = (double)(range.high + 1 - axis.start) / (double)axis.per_cell;
  if (outline->thread == 0 || range.high + 1 == get_extent(grid->now, dimension))
    end = ceil(end);
  low = outline->thread == 0 ? floor(low) : low;
  return (TwRange){llround(MAX(low, 0) * pitch), llround(MIN(end, axis.cells) * pitch) - 1};
}

/* One that takes in whole planes goes on from each to the next. */
static void draw_outline(const Plane *plane, Outline *outline) {
  const TwGrid *grid = plane->grid;
  TwItem *above = g_steal_pointer(&outline->open);
  for (int i = 0; i + 1 < grid->across; i++)
    if (outline->box.at[i].low > plane->cell[i].high ||
        outline->box.at[i].high < plane->cell[i].low)
      return;
  TwRange across = find_pixels(grid, outline, grid->across, grid->pitch.width);
  TwRange down = find_pixels(grid, outline, grid->across - 1, grid->pitch.height);
  if (across.low > across.high || down.low > down.high)
    return;
  double margin = outline->thread > 0 ? 1 : 2;
  TwRect box = {plane->corner.x + (double)across.low, plane->corner.y + (double)down.low,
                tw_range_count(across) - TW_CELL_GAP, tw_range_count(down) - TW_CELL_GAP};
  box = tw_rect_grow(box, margin, margin);
  if (above)
    above->box.height = box.y + box.height - above->box.y;
  else
    outline->item =
        tw_scene_add(plane->drawing->scene, NULL, (TwItem){.box = box, .look = outline->look});
  if (tw_range_count(down) == count_cells(grid, grid->across - 1) * grid->pitch.height)
    outline->open = outline->item;
}

/* A thread's number is left out where there is no room, or where `last_tag` is. */
static void tag_thread(TwMemoryDrawing *drawing, const Outline *outline, TwRect *last_tag) {
  const TwTheme *theme = drawing->theme;
  TwText number = {.text = tw_arena_printf(drawing->scene->arena, "%d", outline->thread),
                   .font = TW_FONT_SMALL};
  double width = tw_text_measure(drawing->typesetter, number).width + 6;
  TwRect part = outline->item->box;
  TwRect box = {part.x + part.width - width, part.y + part.height - TAG_SIZE, width, TAG_SIZE};
  if (part.height < TAG_SIZE || part.width < width ||
      (last_tag->width > 0 && tw_rect_meets(tw_rect_grow(box, -2, -2), *last_tag)))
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

static Outlines list_outlines(const TwMemoryDrawing *drawing, const TwGrid *grid) {
  TwArena *arena = drawing->scene->arena;
  const TwTheme *theme = drawing->theme;
  const TwTensorMoment *now = grid->now;
  Outlines outlines = {0};
  for (int i = 0; i < now->threads.count; i++)
    tw_append(
        arena, &outlines,
        (Outline){now->threads.at[i], {.stroke = theme->muted, .line_width = 1}, .thread = i + 1});
  tw_append(arena, &outlines, (Outline){now->held, .look = tw_look_held(theme)});
  tw_append(arena, &outlines, (Outline){now->copied, .look = tw_look_held(theme)});
  if (is_short_tile(grid))
    tw_append(arena, &outlines,
              (Outline){now->box, .look = {.stroke = theme->tail, .line_width = 2, .radius = 2}});
  return outlines;
}

static void draw_plane(const Plane *plane, Outlines outlines) {
  for (int row = 0; row < count_cells(plane->grid, plane->grid->across - 1); row++) {
    draw_row(plane, row, false);
    if (plane->grid->now->again.count > 0)
      draw_row(plane, row, true);
  }
  for (int i = 0; i < outlines.count; i++)
    if (outlines.at[i].box.count > 0)
      draw_outline(plane, &outlines.at[i]);
}

/* Like a scroll bar, it says which part of the dimension is in view. False if all is. */
static bool draw_gauge(const Plane *plane, int dimension, TwRect track) {
  if (dimension < 0)
    return false;
  TwGridAxis axis = plane->grid->axes[dimension];
  double extent = (double)get_extent(plane->grid->now, dimension);
  double shown = (double)axis.per_cell * axis.cells;
  if (shown >= extent)
    return false;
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
  return true;
}

void tw_grid_draw(TwMemoryDrawing *drawing, const TwGrid *grid, TwPoint corner, TwColor color) {
  int rank = grid->now->tensor->rank, down = grid->across - 1;
  Plane plane = {drawing, grid, color, corner,
                 tw_new_array(drawing->scene->arena, TwRange, rank + 1)};
  Outlines outlines = list_outlines(drawing, grid);
  aim(&plane, rank - 1, 0);
  for (int i = 0; i < grid->planes; i++) {
    for (int dimension = down - 1, rest = i; dimension >= 0; dimension--) {
      aim(&plane, dimension, rest % grid->axes[dimension].cells);
      rest /= grid->axes[dimension].cells;
    }
    draw_plane(&plane, outlines);
    plane.corner.y += count_cells(grid, down) * grid->pitch.height + PLANE_GAP;
  }
  TwRect last_tag = {0};
  for (int i = 0; i < outlines.count; i++)
    if (outlines.at[i].thread > 0 && outlines.at[i].item)
      tag_thread(drawing, &outlines.at[i], &last_tag);
  TwSize cells = {grid->size.width - GAUGE_ROOM - TW_CELL_GAP,
                  grid->size.height - GAUGE_ROOM - TW_CELL_GAP};
  TwRect beside = {corner.x + cells.width + 4, corner.y, 2, cells.height};
  while (down >= 0 && !draw_gauge(&plane, down, beside))
    down--;
  draw_gauge(&plane, grid->across, (TwRect){corner.x, corner.y + cells.height + 4, cells.width, 2});
}
