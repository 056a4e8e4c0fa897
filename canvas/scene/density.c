#include "canvas/scene/density.h"

#include <math.h>

enum {
  BUFFER_WIDTH = 150,
  BUFFER_LINE_HEIGHT = 22,
  MAX_BUFFER_LINES = 2,
  NAME_WIDTH = 260,
  NARROW = 700
};

static const TwDensity densities[] = {
    {.row = 36, .header = TW_HEADER_HEIGHT, .gap = 6},
    {.row = 32, .header = TW_HEADER_HEIGHT, .gap = 5},
    {.row = 28, .header = 28, .gap = 4},
    {.row = 26, .header = 26, .gap = 3},
    {.row = 24, .header = 24, .gap = 3},
    {.row = 22, .header = 24, .gap = 2, .is_tight = true},
    {.row = 20, .header = 22, .gap = 2, .is_tight = true},
};

typedef struct {
  int rows, headers, buffer_lines;
  int short_lines; /* those of them that would fit in a header */
} Census;

static int count_loops_to(const TwStageInfo *host, const char *loop) {
  for (int i = 0; i < host->loops.count; i++)
    if (g_str_equal(host->loops.at[i].name, loop))
      return i + 1;
  return 0;
}

/* From the places of the stages, since the nest on view may be that of a preview. */
static Census take_census(const TwSchedule *schedule, double width) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  g_autofree int *frames = g_new0(int, stages.count); /* loops of each that hold other stages */
  g_autofree int *buffers = g_new0(int, stages.count);
  Census census = {.headers = 1};
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = &stages.at[i];
    TwPlace place = stage->compute_place;
    if (stage->is_inlined || !place.loop) {
      census.rows += !stage->is_inlined;
      census.buffer_lines += stage->kind != TW_STAGE_COMPUTED && census.buffer_lines == 0;
    } else if (stage->kind == TW_STAGE_COMPUTED) {
      const TwStageInfo *host = tw_schedule_find_stage(schedule, place.stage);
      census.rows++;
      frames[host - stages.at] = MAX(frames[host - stages.at], count_loops_to(host, place.loop));
      buffers[host - stages.at]++;
    }
  }
  for (int i = 0; i < stages.count; i++) {
    census.headers += frames[i];
    census.short_lines += buffers[i] > 0 && buffers[i] * BUFFER_WIDTH < width * 0.65 - NAME_WIDTH;
    census.buffer_lines +=
        MIN((int)ceil(buffers[i] * BUFFER_WIDTH / width), MAX_BUFFER_LINES * frames[i]);
  }
  return census;
}

static double measure(Census census, TwDensity density) {
  return census.rows * (density.row + density.gap) +
         census.headers * (density.header + density.gap) +
         (census.buffer_lines - (density.is_tight ? census.short_lines : 0)) * BUFFER_LINE_HEIGHT -
         2 * density.gap;
}

TwDensity tw_choose_density(const TwLayout *layout, TwRect room) {
  size_t choice = 1;
  if (tw_layout_is_large(layout) && room.height > 0) {
    const TwSchedule *settled = layout->schedule;
    while (tw_schedule_count_steps(settled) > layout->settled_steps)
      settled = tw_schedule_get_parent(settled);
    Census census = take_census(settled, MAX(room.width, BUFFER_WIDTH));
    for (choice = 0; choice + 1 < G_N_ELEMENTS(densities); choice++)
      if (measure(census, densities[choice]) <= room.height)
        break;
  }
  TwDensity density = densities[choice];
  density.inset = room.width < NARROW ? 6 : 8;
  return density;
}
