#include "canvas/scene/density.h"

#include "canvas/scene/outline.h"

/* Usual widths: of a buffer's chip with all its words or with few, and of a loop's name and
 * figures. */
enum { FULL_CHIP = 150, SHORT_CHIP = 95, LOOP_WORDS = 230 };
enum { BUFFER_LINE_HEIGHT = 22, NARROW = 700 };
enum { USUAL = 1, COMPACT = 3 };

static const TwDensity densities[] = {
    {.row = 36, .header = TW_HEADER_HEIGHT, .gap = 6},
    {.row = 32, .header = TW_HEADER_HEIGHT, .gap = 5},
    {.row = 28, .header = 28, .gap = 4},
    {.row = 28, .header = 26, .gap = 3},
    {.row = 26, .header = 26, .gap = 3},
    {.row = 24, .header = 24, .gap = 3},
    {.row = 24, .header = 24, .gap = 3, .is_tight = true},
    {.row = 22, .header = 24, .gap = 2, .is_tight = true},
    {.row = 20, .header = 22, .gap = 2, .is_tight = true},
};

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  double width;
  int rows, headers, buffer_lines;
  int short_lines; /* those of them that would fit in a header */
} Census;

static void take_census(Census *census, const TwStmt *body, bool is_root) {
  TwOutline outline = tw_outline_body(census->arena, body);
  int chips = 0;
  for (int i = 0; i < outline.allocs.count; i++)
    chips += !is_root || !tw_is_whole_stage_buffer(census->schedule, outline.allocs.at[i]);
  census->buffer_lines += (chips > 0) + (chips * SHORT_CHIP > census->width);
  census->short_lines +=
      chips > 0 && !is_root && chips * FULL_CHIP + LOOP_WORDS < census->width * 2 / 3;
  const char *last = NULL;
  for (int i = 0; i < outline.stmts.count; i++) {
    const TwStmt *stmt = outline.stmts.at[i];
    const char *owner = tw_find_row_owner(census->schedule, stmt);
    census->rows += owner && g_strcmp0(owner, last) != 0;
    census->headers += !owner && !tw_runs_ahead(stmt);
    if (!owner && stmt->kind != TW_STMT_LET)
      take_census(census, stmt->body, false);
    last = owner;
  }
}

static double measure(Census census, TwDensity density) {
  return census.rows * (density.row + density.gap) +
         census.headers * (density.header + density.gap) +
         (census.buffer_lines - (density.is_tight ? census.short_lines : 0)) * BUFFER_LINE_HEIGHT -
         2 * density.gap;
}

TwDensity tw_choose_density(const TwLayout *layout, TwRect room) {
  size_t choice = tw_layout_is_low(layout) ? COMPACT : USUAL;
  if (tw_layout_is_large(layout) && room.height > 0) {
    const TwSchedule *settled = layout->schedule;
    while (tw_schedule_count_steps(settled) > layout->settled_steps)
      settled = tw_schedule_get_parent(settled);
    g_autoptr(TwArena) arena = tw_arena_new();
    Census census = {arena, settled, room.width, .headers = 1};
    take_census(&census, tw_schedule_get_nest(settled)->body, true);
    for (choice = 0; choice + 1 < G_N_ELEMENTS(densities); choice++)
      if (measure(census, densities[choice]) <= room.height)
        break;
  }
  TwDensity density = densities[choice];
  density.inset = room.width < NARROW ? 6 : 8;
  return density;
}
