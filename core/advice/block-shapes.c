/* A tile of an input is loaded once for each block that uses it. So a block of 4 × 4 sums loads
 * 8 tiles for 16 multiplies, where single tiles load 32. The axes are decided one after another,
 * and a count is rated by the least that the later axes can then load. */
#include "core/advice/block-shapes.h"

#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

#include <math.h>

enum { MOST_ALONG = 16, MOST_TILES = 64, MOST_UNLIMITED_TILES = 16, SHORTEST_CALL = 16 };

typedef struct {
  TwBlockAxis *axis;
  const TwBoxLoop *loop;
  int64_t tiles; /* in all, at the sizes */
  int count;     /* of those that are worked on together */
  int turns;
} ShapedAxis;

typedef struct {
  TwArena *arena;
  const TwEquipment *equipment;
  const TwIntrinsic *intrinsic;
  const TwMatch *match;
  const char *stage;
  TW_LIST(ShapedAxis) axes;
} Shaping;

static int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

static bool moves_along(const Shaping *shaping, const TwDemand *demand, const ShapedAxis *axis) {
  const TwAccessPair *pair = tw_match_find_pair(shaping->match, demand->tensor);
  return tw_exprs_use_var(pair->indices, axis->loop->var);
}

/* An input has room for a pipeline's second buffer. */
static double count_held_bytes(const Shaping *shaping, const TwDemand *demand) {
  bool is_output = demand == tw_intrinsic_get_output(shaping->intrinsic);
  double bytes = tw_type_size(demand->tensor->type) * (is_output ? 1 : 2);
  for (const ShapedAxis *a = shaping->axes.at; a < shaping->axes.at + shaping->axes.count; a++)
    if (moves_along(shaping, demand, a))
      bytes *= (double)a->axis->span * a->count * (is_output ? a->turns : 1);
  return bytes;
}

static bool fits(const Shaping *shaping) {
  __auto_type demands = shaping->intrinsic->demands;
  for (int i = 0; i < demands.count; i++) {
    const TwMemory *memory = demands.at[i].memory;
    double total = 0;
    for (int j = 0; memory && j < demands.count; j++)
      total += demands.at[j].memory == memory ? count_held_bytes(shaping, &demands.at[j]) : 0;
    if (memory && memory->capacity > 0 && total > (double)memory->capacity)
      return false;
  }
  int tiles = 1;
  for (const ShapedAxis *a = shaping->axes.at; a < shaping->axes.at + shaping->axes.count; a++)
    tiles *= a->loop->is_reduction ? 1 : a->count * a->turns;
  const TwMemory *sums = tw_intrinsic_get_output(shaping->intrinsic)->memory;
  return tiles <= (sums && sums->capacity > 0 ? MOST_TILES : MOST_UNLIMITED_TILES);
}

static double count_loaded_bytes(const Shaping *shaping) {
  double total = 0;
  for (int i = 0; i < shaping->intrinsic->demands.count - 1; i++) {
    const TwDemand *demand = &shaping->intrinsic->demands.at[i];
    double bytes = tw_type_size(demand->tensor->type);
    for (const ShapedAxis *a = shaping->axes.at; a < shaping->axes.at + shaping->axes.count; a++)
      bytes *= (double)(moves_along(shaping, demand, a) ? a->tiles * a->axis->span
                                                        : divide_up(a->tiles, a->count));
    total += bytes;
  }
  return total;
}

/* Takes the count, and tells whether it fits and makes fewer blocks than a lesser one. */
static bool try_count(const Shaping *shaping, ShapedAxis *axis, int count) {
  axis->count = count;
  bool leaves_turns = count <= divide_up(axis->tiles, axis->turns);
  return count == 1 ||
         (leaves_turns && divide_up(axis->tiles, count) < divide_up(axis->tiles, count - 1) &&
          fits(shaping));
}

static double find_least_loaded(const Shaping *shaping, int first) {
  if (first == shaping->axes.count)
    return count_loaded_bytes(shaping);
  ShapedAxis *axis = &shaping->axes.at[first];
  double least = INFINITY;
  for (int count = 1; count <= (axis->loop->is_reduction ? 1 : MOST_ALONG); count++)
    if (try_count(shaping, axis, count))
      least = fmin(least, find_least_loaded(shaping, first + 1));
  axis->count = 1;
  return least;
}

static int ask(const Shaping *shaping, const char *what, const ShapedAxis *axis, TwInts options) {
  return tw_equipment_choose(shaping->equipment, shaping->stage,
                             tw_arena_printf(shaping->arena, "%s along %s", what, axis->axis->loop),
                             options);
}

static int compare_counts(const void *a, const void *b, void *loaded) {
  double first = ((double *)loaded)[*(const int *)a], second = ((double *)loaded)[*(const int *)b];
  return (first > second) - (first < second);
}

static void choose_count(const Shaping *shaping, int index) {
  ShapedAxis *axis = &shaping->axes.at[index];
  double loaded[MOST_ALONG + 1];
  TwInts options = {0};
  for (int count = 1; count <= MOST_ALONG; count += axis->loop->is_reduction ? count : 1) {
    if (!try_count(shaping, axis, count))
      continue;
    loaded[count] = find_least_loaded(shaping, index + 1);
    tw_append(shaping->arena, &options, count);
  }
  g_qsort_with_data(options.at, options.count, sizeof(int), compare_counts, loaded);
  axis->count = ask(shaping, "tiles", axis, options);
}

/* Whether sums can still be on their way out while the next are computed. */
static bool is_drained_in_queue(const Shaping *shaping) {
  const TwMemory *sums = tw_intrinsic_get_output(shaping->intrinsic)->memory;
  for (int i = 0; sums && i < shaping->equipment->intrinsics.count; i++) {
    const TwIntrinsic *other = shaping->equipment->intrinsics.at[i];
    for (int j = 0; other->demands.count > 1 && j < other->impls.count; j++)
      if (other->demands.at[0].memory == sums && other->impls.at[j].queue)
        return true;
  }
  return false;
}

/* Along the innermost axis that has several tiles. */
static void choose_turns(const Shaping *shaping, TwInts order) {
  ShapedAxis *axis = NULL;
  for (int i = 0; i < order.count; i++)
    for (ShapedAxis *a = shaping->axes.at; a < shaping->axes.at + shaping->axes.count; a++)
      axis = a->axis->axis == order.at[i] && a->tiles > 1 ? a : axis;
  if (!axis || !is_drained_in_queue(shaping))
    return;
  TwInts options = {0};
  for (axis->turns = 2; axis->turns < 2 * axis->tiles && fits(shaping); axis->turns *= 2)
    tw_append(shaping->arena, &options, axis->turns);
  tw_append(shaping->arena, &options, 1);
  axis->turns = ask(shaping, "turns", axis, options);
}

/* Where the intrinsic leaves it free, a shorter call lets a pipeline start sooner. */
static void choose_length(const Shaping *shaping, ShapedAxis *shaped, int index) {
  TwBlockAxis *axis = shaped->axis;
  TwInts options = {0};
  for (int64_t length = axis->length; length >= SHORTEST_CALL; length /= 2)
    if (tw_axis_find_length(shaping->arena, shaping->intrinsic, index, length) == length)
      tw_append(shaping->arena, &options, (int)length);
  bool may_cut = !shaped->loop->is_reduction || tw_intrinsic_can_update(shaping->intrinsic);
  if (options.count > 1 && may_cut && axis->span == axis->length)
    axis->span = axis->length = ask(shaping, "call", shaped, options);
}

void tw_choose_block_shape(TwArena *arena, const TwEquipment *equipment,
                           const TwIntrinsic *intrinsic, const TwTile *tile, TwBlocking *blocking) {
  Shaping shaping = {arena, equipment, intrinsic, &tile->match, .stage = blocking->stage};
  const TwStage *description = tw_intrinsic_get_stage(intrinsic);
  for (int i = 0; i < tw_stage_count_axes(description); i++) {
    const TwBoxLoop *loop = tile->match.loops[i];
    if (!loop)
      continue;
    ShapedAxis axis = {&blocking->axes.at[shaping.axes.count], loop, .count = 1, .turns = 1};
    choose_length(&shaping, &axis, i);
    int64_t extent;
    if (!tw_expr_evaluate(loop->extent, *equipment->sizes, &extent))
      extent = loop->bound ? loop->bound : MOST_ALONG * axis.axis->span;
    axis.tiles = MAX(divide_up(extent, axis.axis->span), 1);
    tw_append(arena, &shaping.axes, axis);
  }
  if (description->reduction_axes.count == 0)
    return;
  choose_turns(&shaping, blocking->order);
  for (int i = 0; i < shaping.axes.count; i++)
    choose_count(&shaping, i);
  for (const ShapedAxis *a = shaping.axes.at; a < shaping.axes.at + shaping.axes.count; a++) {
    a->axis->turn = a->turns > 1 ? a->axis->span * a->count : 0;
    a->axis->span *= (int64_t)a->count * a->turns;
  }
}
