#include "canvas/gesture/loop-moves.h"

#include "canvas/gesture/stops.h"
#include "canvas/scene/figures.h"

/* The `split` or `tile` whose outer loop this is, and which of its loops: 0, or 1 in a `tile`. */
static const TwStep *find_split(TwMoveList *list, const TwItem *loop, int *which) {
  if (loop->step < 1 || loop->step > tw_schedule_count_steps(list->schedule))
    return NULL;
  const TwStep *step = tw_schedule_get_step(list->schedule, loop->step - 1);
  int outer_loops = g_str_equal(step->kind->name, "tile")    ? 2
                    : g_str_equal(step->kind->name, "split") ? 1
                                                             : 0;
  for (*which = 0; *which < outer_loops; ++*which)
    if (g_str_equal(step->names.at[*which].text, loop->loop))
      return step;
  return NULL;
}

/* The factors come after as many loops. */
static TwWord *find_factor(const TwStep *split, int which) {
  return &split->words.at[split->names.count / 2 + which];
}

int tw_moves_get_factor(TwMoveList *list, const TwItem *loop) {
  int which;
  const TwStep *split = find_split(list, loop, &which);
  if (!split)
    return 0;
  const char *parts = tw_step_get_option(split, "parts");
  return (int)g_ascii_strtoll(parts ? parts : find_factor(split, which)->text, NULL, 10);
}

static bool resize(TwMoveList *list, const TwItem *loop, const char *number, TwEdit *edit) {
  int which;
  const TwStep *split = find_split(list, loop, &which);
  if (!split)
    return false;
  TwStep *copy = tw_edit_copy_step(list->arena, split);
  if (tw_step_get_option(split, "parts"))
    tw_edit_set_option(list->arena, copy, "parts", number);
  else
    find_factor(copy, which)->text = number;
  tw_edit_put_step(list->arena, edit, copy);
  return true;
}

static bool counts_parts(TwMoveList *list, const TwItem *loop, TwScale scale) {
  int which;
  const TwStep *split = scale == TW_SCALE_RESIZE ? find_split(list, loop, &which) : NULL;
  return split ? tw_step_get_option(split, "parts") != NULL : scale == TW_SCALE_PARTS;
}

static int64_t get_extent(const TwItem *loop, TwScale scale) {
  return scale == TW_SCALE_RESIZE ? loop->ruler.covered : loop->ruler.trips;
}

void tw_moves_add_factor(TwMoveList *list, const TwItem *loop, TwScale scale, int factor) {
  const char *number = tw_arena_printf(list->arena, "%d", factor);
  TwEdit edit = {0};
  if (scale != TW_SCALE_RESIZE)
    edit = tw_edit_add(list->arena, "split %s %s%s -> %s %s", tw_moves_name_place(list, loop),
                       scale == TW_SCALE_PARTS ? "parts=" : "", number,
                       tw_moves_name_loop(list, loop->stage, loop->loop, "o"),
                       tw_moves_name_loop(list, loop->stage, loop->loop, "i"));
  else if (!resize(list, loop, number, &edit))
    return;
  int64_t extent = get_extent(loop, scale);
  int64_t tile = counts_parts(list, loop, scale) ? (extent + factor - 1) / factor : factor;
  TwMove *move = tw_moves_add(list, "split", loop, edit);
  move->choice = number;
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
                               list->vector_bytes / tw_type_size(stage->tensor->type),
                               scale == TW_SCALE_RESIZE ? tw_moves_get_factor(list, loop) : 0);
  for (int i = 0; i < stops.count; i++)
    if (scale == TW_SCALE_RESIZE || i == 0 || stops.at[i] <= extent || extent < 2)
      tw_moves_add_factor(list, loop, scale, stops.at[i]);
}

void tw_moves_add_tails(TwMoveList *list, const TwItem *loop) {
  static const struct {
    const char *value, *label;
  } tails[] = {{"guard", N_("Guard: the last tile is shorter")},
               {"peel", N_("Peel: it gets a loop of its own")},
               {"shift", N_("Shift: it overlaps the one before")},
               {"pad", N_("Pad: it runs whole, on scratch")}};
  int which;
  const TwStep *split = find_split(list, loop, &which);
  for (size_t i = 0; split && i < G_N_ELEMENTS(tails); i++) {
    const char *current = tw_step_get_option(split, "tail");
    if (g_str_equal(tails[i].value, current ? current : "guard"))
      continue;
    TwStep *copy = tw_edit_copy_step(list->arena, split);
    TwEdit edit = {0};
    tw_edit_set_option(list->arena, copy, "tail", i == 0 ? NULL : tails[i].value);
    tw_edit_put_step(list->arena, &edit, copy);
    tw_moves_add(list, "split", loop, edit)->choice = _(tails[i].label);
  }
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
    TwEdit edit =
        tw_edit_add(list->arena, "tile %s %s %d %d -> %s %s %s %s", tw_moves_name_place(list, loop),
                    tw_moves_name_place(list, inner), sizes[i][0], sizes[i][1],
                    tw_moves_name_loop(list, loop->stage, loop->loop, "o"),
                    tw_moves_name_loop(list, loop->stage, inner->loop, "o"),
                    tw_moves_name_loop(list, loop->stage, loop->loop, "i"),
                    tw_moves_name_loop(list, loop->stage, inner->loop, "i"));
    tw_moves_add(list, "tile", loop, edit)->choice =
        tw_arena_printf(list->arena, "%d × %d", sizes[i][0], sizes[i][1]);
  }
}

void tw_moves_add_reorder(TwMoveList *list, const TwItem *loop, int depth) {
  int from = tw_moves_find_depth(list, loop);
  const TwItem *target = tw_moves_find_loop(list, loop->stage, depth);
  if (from < 0 || from == depth || !target)
    return;
  const TwStageInfo *stage = tw_schedule_find_stage(list->schedule, loop->stage);
  g_autoptr(GString) order = g_string_new(NULL);
  for (int i = MIN(from, depth); i <= MAX(from, depth); i++) {
    int source = i == depth ? from : from < depth ? i + 1 : i - 1;
    g_string_append_printf(order, " %s", stage->loops.at[source].name);
  }
  TwMove *move = tw_moves_add(list, "reorder", target,
                              tw_edit_add(list->arena, "reorder %s%s", loop->stage, order->str));
  move->note =
      tw_arena_printf(list->arena, depth < from ? _("%s goes outside %s") : _("%s goes inside %s"),
                      loop->loop, target->loop);
}

void tw_moves_add_fuse(TwMoveList *list, const TwItem *outer, const TwItem *target) {
  const TwItem *inner = outer ? find_inner(list, outer) : NULL;
  if (!inner || !target)
    return;
  const char *fused = tw_moves_name_loop(list, outer->stage, outer->loop, inner->loop);
  tw_moves_add(list, "fuse", target,
               tw_edit_add(list->arena, "fuse %s %s -> %s", tw_moves_name_place(list, outer),
                           tw_moves_name_place(list, inner), fused));
}
