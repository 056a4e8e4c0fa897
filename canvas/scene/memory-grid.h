/* One tensor of the memory view, as a grid of cells. */
#pragma once

#include "canvas/scene/scene.h"
#include "core/insight/playback-moment.h"

/* Cells side by side that look alike. They are too many to be items of a scene. */
typedef struct {
  TwRect first;
  int count;
  TwColor color;
  bool is_slash; /* a stroke across each, in place of a fill */
} TwCellRun;

enum { TW_CELL_GAP = 1, TW_MEMORY_LINE = 17 };

/* The cells lie under the scene's items, and live in its arena. */
typedef struct {
  const TwTheme *theme;
  TwTypesetter *typesetter;
  TwScene *scene;
  TW_LIST(TwCellRun) cells;
} TwMemoryDrawing;

/* The part of one dimension that is in view. */
typedef struct {
  int64_t start;
  int64_t per_cell;
  int cells;
} TwGridAxis;

/* One dimension runs across and the one before it down. Those before that make a stack of planes,
 * and one after, which is much shorter than a cache line, lies within each cell. */
typedef struct {
  const TwTensorMoment *now;
  const TwTensorMoment *typical;
  TwGridAxis *axes;
  int across; /* -1 for a scalar */
  int planes;
  TwSize pitch;
  TwSize size;
  double cell_elements;
  bool is_in_lines; /* a cell is whole cache lines wide, and not one element */
} TwGrid;

/* Fits `room`. The scale is that of the `typical` iteration, so that it holds still in playing. */
TwGrid tw_grid_plan(TwArena *arena, const TwTensorMoment *now, const TwTensorMoment *typical,
                    int line_bytes, TwSize room);
void tw_grid_draw(TwMemoryDrawing *drawing, const TwGrid *grid, TwPoint corner, TwColor color);

TwColor tw_color_state(const TwTheme *theme, TwColor color, TwElementState state);
TwColor tw_color_slash(const TwTheme *theme);
/* What marks the part of a tensor that a buffer holds. */
TwLook tw_look_held(const TwTheme *theme);
TwText tw_small_text(const char *text);
/* Its width. */
double tw_drawing_measure(const TwMemoryDrawing *drawing, TwText text);
/* Text that starts at `x`, and is centred on `middle`. */
TwItem *tw_drawing_add_text(TwMemoryDrawing *drawing, TwText text, TwColor ink, double x,
                            double middle);
void tw_drawing_add_bar(TwMemoryDrawing *drawing, TwRect box, TwColor color);
