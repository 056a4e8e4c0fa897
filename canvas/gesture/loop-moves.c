#include "canvas/gesture/loop-moves.h"

#include "canvas/gesture/stops.h"
#include "canvas/scene/figures.h"
#include "core/schedule/carried.h"
#include "core/schedule/splits.h"

/* The `split` or `tile` whose outer loop this is, and its count for that loop. */
static const TwStep *find_split(TwMoveList *list, const TwItem *loop, const TwWord **count) {
  if (loop->step < 1 || loop->step > tw_schedule_count_steps(list->schedule))
    return NULL;
  const TwStep *step = tw_schedule_get_step(list->schedule, loop->step - 1);
  bool splits = step->kind->id == TW_STEP_SPLIT || step->kind->id == TW_STEP_TILE;
  for (int i = 0; splits && (*count = tw_step_get(step, TW_WORD_COUNT, i)); i++)
    if (g_str_equal(step->names.at[i].text, loop->loop))
      return step;
  return NULL;
}

int tw_moves_get_factor(TwMoveList *list, const TwItem *loop) {
  const TwWord *count;
  return find_split(list, loop, &count) ? (int)count->number : 0;
}

static int64_t get_extent(const TwItem *loop, TwScale scale) {
  return scale == TW_SCALE_RESIZE ? loop->ruler.covered : loop->ruler.trips;
}

void tw_moves_add_factor(TwMoveList *list, const TwItem *loop, TwScale scale, int factor) {
  const TwWord *count;
  const TwStep *step =
      scale == TW_SCALE_RESIZE
          ? find_split(list, loop, &count)
          : tw_schedule_make_split(list->arena, list->schedule, tw_item_get_place(loop), factor,
                                   scale == TW_SCALE_PARTS);
  if (!step)
    return;
  int64_t extent = get_extent(loop, scale);
  int64_t tile = tw_step_find_option(step, "parts") ? (extent + factor - 1) / factor : factor;
  TwMove *move =
      scale == TW_SCALE_RESIZE
          ? tw_moves_add_change(list, loop, tw_step_with(list->arena, step, count, factor))
          : tw_moves_add_step(list, loop, step);
  move->choice = tw_arena_printf(list->arena, "%d", factor);
  move->factor = factor;
  if (extent > 0)
    move->note = tw_arena_adopt(list->arena, tw_describe_tiles(extent, tile), g_free);
}

void tw_moves_add_stops(TwMoveList *list, const TwItem *loop, TwScale scale) {
  if (tw_moves_find_depth(list, loop) < 0)
    return;
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  int64_t extent = get_extent(loop, scale);
  if (scale != TW_SCALE_RESIZE && loop->ruler.is_bounded && extent > 2)
    extent -= extent <= 16 ? 1 : extent / 2; /* one tile of it all would change nothing */
  TwInts stops = tw_list_stops(list->arena, get_extent(loop, scale),
                               list->machine.vector_bytes / tw_type_size(stage->tensor->type),
                               scale == TW_SCALE_RESIZE ? tw_moves_get_factor(list, loop) : 0);
  for (int i = 0; i < stops.count; i++)
    if (scale == TW_SCALE_RESIZE || i == 0 || stops.at[i] <= extent || extent < 2)
      tw_moves_add_factor(list, loop, scale, stops.at[i]);
}

void tw_moves_add_tails(TwMoveList *list, const TwItem *loop) {
  static const char *const labels[] = {[TW_TAIL_GUARD] = N_("Guard: the last tile is shorter"),
                                       [TW_TAIL_PEEL] = N_("Peel: it gets a loop of its own"),
                                       [TW_TAIL_SHIFT] = N_("Shift: it overlaps the one before"),
                                       [TW_TAIL_PAD] = N_("Pad: it runs whole, on scratch")};
  const TwWord *count;
  const TwStep *split = find_split(list, loop, &count);
  const TwWord *current = split ? tw_step_find_option(split, "tail") : NULL;
  for (TwTail tail = 0; split && tail < G_N_ELEMENTS(labels); tail++)
    if (tail != (current ? current->number : TW_TAIL_GUARD))
      tw_moves_add_change(list, loop, tw_step_with_option(list->arena, split, "tail", tail))
          ->choice = _(labels[tail]);
}

static const TwItem *find_inner(TwMoveList *list, const TwItem *loop) {
  int depth = tw_moves_find_depth(list, loop);
  return depth < 0 ? NULL : tw_moves_find_loop(list, loop->stage, depth + 1);
}

void tw_moves_add_tiles(TwMoveList *list, const TwItem *loop) {
  static const int sizes[][2] = {{4, 4}, {4, 8},   {4, 16},  {6, 16},
                                 {8, 8}, {16, 16}, {32, 32}, {64, 64}};
  const TwItem *inner = find_inner(list, loop);
  for (size_t i = 0; inner && i < G_N_ELEMENTS(sizes); i++) {
    const TwStep *tile = tw_schedule_make_tile(list->arena, list->schedule, tw_item_get_place(loop),
                                               tw_item_get_place(inner), sizes[i][0], sizes[i][1]);
    tw_moves_add_step(list, loop, tile)->choice =
        tw_arena_printf(list->arena, "%d × %d", sizes[i][0], sizes[i][1]);
  }
}

void tw_moves_add_reorder(TwMoveList *list, const TwItem *loop, int depth) {
  int from = tw_moves_find_depth(list, loop);
  const TwItem *target = tw_moves_find_loop(list, loop->stage, depth);
  if (from < 0 || from == depth || !target)
    return;
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  TwStrings order = {0};
  for (int i = MIN(from, depth); i <= MAX(from, depth); i++) {
    int source = i == depth ? from : from < depth ? i + 1 : i - 1;
    tw_append(list->arena, &order, stage->loops.at[source].name);
  }
  TwMove *move = tw_moves_add_new(list, target, TW_STEP_REORDER, loop->stage, order);
  move->note =
      tw_arena_printf(list->arena, depth < from ? _("%s goes outside %s") : _("%s goes inside %s"),
                      loop->loop, target->loop);
}

static void add_skews(TwMoveList *list, const TwItem *loop, const char *by) {
  static const int factors[] = {1, 2, -1};
  TwPlace place = tw_item_get_place(loop);
  const char *name = tw_schedule_name_loop(list->arena, list->schedule, place, "s");
  for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
    TwMove *move = tw_moves_add_new(list, loop, TW_STEP_SKEW, place, tw_loop(loop->stage, by),
                                    factors[i], name);
    move->choice = tw_arena_printf(list->arena, "%d × %s", factors[i], by);
    move->note = tw_arena_printf(list->arena, _("Each iteration of %s shifts %s by %d more"), by,
                                 loop->loop, factors[i]);
  }
}

void tw_moves_add_skews(TwMoveList *list, const TwItem *loop) {
  int depth = tw_moves_find_depth(list, loop);
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  for (int by = depth - 1; by >= 0; by--)
    if (stage->loops.at[by].is_reduction == stage->loops.at[depth].is_reduction)
      add_skews(list, loop, stage->loops.at[by].name);
}

void tw_moves_add_likely_skews(TwMoveList *list, const TwItem *loop) {
  enum { MOST_BASES = 2 };
  TwStrings bases = tw_list_skew_bases(list->arena, list->schedule, tw_item_get_place(loop));
  for (int i = 0; i < MIN(bases.count, MOST_BASES); i++)
    add_skews(list, loop, bases.at[i]);
}

void tw_moves_add_fuse(TwMoveList *list, const TwItem *outer, const TwItem *target) {
  const TwItem *inner = outer ? find_inner(list, outer) : NULL;
  if (!inner || !target)
    return;
  TwPlace place = tw_item_get_place(outer);
  tw_moves_add_new(list, target, TW_STEP_FUSE, place, tw_item_get_place(inner),
                   tw_schedule_name_loop(list->arena, list->schedule, place, inner->loop));
}
