#include "core/advice/blocking.h"

#include "core/advice/flows.h"
#include "core/advice/placing.h"

typedef enum { OVER_BLOCKS, OVER_TURNS, OVER_REDUCTION, OVER_TILES, IN_CALL } Tier;

typedef struct {
  const char *name;
  Tier tier;
  int rank; /* within its tier */
  bool is_reduction;
  int64_t bound;
} TieredLoop;
typedef TW_LIST(TieredLoop) TieredLoops;

typedef struct {
  TwProposal *proposal;
  const TwBlocking *blocking;
  TwStageLoops site; /* before any split */
  TieredLoops loops;
  bool is_padded, needs_zeros;
} Tiering;

static const TwBlockAxis *find_axis(const TwBlocking *blocking, const char *loop) {
  for (int i = 0; i < blocking->axes.count; i++)
    if (g_str_equal(blocking->axes.at[i].loop, loop))
      return &blocking->axes.at[i];
  return NULL;
}

static bool has_short_tile(const Tiering *tiering, int index, int64_t length) {
  const TwStageLoops *site = &tiering->site;
  TwArena *arena = tiering->proposal->arena;
  tw_stage_loops_approach(site, index);
  const TwExpr *rest =
      tw_binary(arena, TW_OP_MOD, site->loops.at[index]->loop.end, tw_int(arena, length));
  return !tw_facts_prove_le(site->facts, rest, tw_int(arena, 0));
}

/* `loop` becomes the inner half, and the outer half is listed. */
static bool split_off(Tiering *tiering, TieredLoop *loop, int64_t factor, TwTail tail, Tier tier) {
  TwPlace inner = tw_loop(tiering->blocking->stage, loop->name), outer;
  if (!tw_proposal_split(tiering->proposal, &inner, factor, tail, &outer))
    return false;
  TieredLoop half = {outer.loop, tier, loop->rank, loop->is_reduction,
                     (loop->bound + factor - 1) / factor};
  tw_append(tiering->proposal->arena, &tiering->loops, half);
  loop->name = inner.loop;
  loop->bound = factor;
  return true;
}

static bool add_loop(Tiering *tiering, int index, TieredLoop loop) {
  const TwBlockAxis *axis = find_axis(tiering->blocking, loop.name);
  if (axis) {
    bool pads = axis->grain > 1 && has_short_tile(tiering, index, axis->grain);
    bool pads_block = pads && axis->is_copied_whole;
    bool has_blocks = axis->span > axis->length && (loop.bound == 0 || loop.bound > axis->span);
    tiering->is_padded |= pads;
    tiering->needs_zeros |= pads && loop.is_reduction;
    if ((has_blocks || pads_block) &&
        !split_off(tiering, &loop, axis->span, pads_block ? TW_TAIL_PAD : TW_TAIL_GUARD, loop.tier))
      return false;
    pads &= !pads_block;
    if (axis->turn && loop.bound > axis->turn &&
        !split_off(tiering, &loop, axis->turn, TW_TAIL_GUARD, OVER_TURNS))
      return false;
    bool is_in_block = loop.bound > 0 && loop.bound <= axis->span;
    if ((loop.bound == 0 || loop.bound > axis->length || pads) &&
        !split_off(tiering, &loop, axis->length, pads ? TW_TAIL_PAD : TW_TAIL_GUARD,
                   is_in_block ? OVER_TILES : loop.tier))
      return false;
    loop.tier = IN_CALL;
  }
  tw_append(tiering->proposal->arena, &tiering->loops, loop);
  return true;
}

static int rank_axis(const TwBlocking *blocking, const TwLoopInfo *loop) {
  for (int i = 0; i < blocking->order.count; i++)
    if (blocking->order.at[i] == loop->axes.at[0])
      return i;
  return 0;
}

static bool split_loops(Tiering *tiering, const TwEquipment *equipment) {
  const TwStageInfo *stage = tiering->site.stage;
  bool is_unsplit = tw_stage_info_is_unsplit(stage), is_in_reduction = false;
  int windows = 0;
  for (int i = 0; i < stage->loops.count; i++)
    windows +=
        stage->loops.at[i].is_reduction && !find_axis(tiering->blocking, stage->loops.at[i].name);
  /* Windows have constant extents, so inside they can be fused into one long pipeline. */
  bool seeks_speed = equipment->sizes != NULL;
  bool are_windows_inside =
      is_unsplit && windows > 0 &&
      tw_equipment_choose(equipment, stage->name, "windows inside",
                          (TwInts){(int[]){seeks_speed, !seeks_speed}, .count = 2});
  for (int i = 0; i < stage->loops.count; i++) {
    const TwLoopInfo *info = &stage->loops.at[i];

    bool is_window = !find_axis(tiering->blocking, info->name);
    is_in_reduction |= info->is_reduction;
    TieredLoop loop = {info->name, is_in_reduction ? OVER_REDUCTION : OVER_BLOCKS, 0,
                       info->is_reduction, tw_stage_loops_find_bound(&tiering->site, i)};
    if (is_unsplit)
      loop.rank =
          info->is_reduction ? is_window == are_windows_inside : rank_axis(tiering->blocking, info);
    if (!add_loop(tiering, i, loop))
      return false;
  }
  return true;
}

/* Whether the memory can hold all that is written inside the outermost reduction loop. */
static bool holds_output(const Tiering *tiering, TieredLoops loops, const TwMemory *memory) {
  double bytes = tw_type_size(tiering->site.stage->tensor->type);
  for (int i = 0; i < loops.count; i++)
    if (!loops.at[i].is_reduction && loops.at[i].tier != OVER_BLOCKS)
      bytes *= (double)loops.at[i].bound;
  return !memory || memory->capacity == 0 || (bytes > 0 && bytes <= (double)memory->capacity);
}

static int compare_loops(const void *first, const void *second, void *data) {
  const TieredLoop *a = first;
  const TieredLoop *b = second;
  if (a->tier != b->tier)
    return (int)a->tier - (int)b->tier;
  if (a->tier == OVER_TILES)
    return b->is_reduction - a->is_reduction;
  return a->tier == IN_CALL ? 0 : a->rank - b->rank;
}

static bool reorder(Tiering *tiering, TieredLoops loops, TwBlockLoops *result) {
  TwProposal *proposal = tiering->proposal;
  loops = tw_list_copy(proposal->arena, loops);
  g_qsort_with_data(loops.at, loops.count, sizeof *loops.at, compare_loops, NULL);
  *result = (TwBlockLoops){.is_padded = tiering->is_padded, tiering->needs_zeros};
  TwStrings moved = {0};
  for (int i = 0; i < loops.count; i++) {
    if (moved.count > 0 || loops.at[i].name != tiering->loops.at[i].name)
      tw_append(proposal->arena, &moved, loops.at[i].name);
    if (loops.at[i].tier == OVER_TURNS)
      result->turn = loops.at[i].name;
    if (!result->block && loops.at[i].tier >= OVER_TILES)
      result->block = loops.at[i].name;
    if (!result->call && loops.at[i].tier == IN_CALL)
      result->call = loops.at[i].name;
  }
  return moved.count == 0 ||
         tw_proposal_add_around_packs(
             proposal, tw_step(proposal->arena, TW_STEP_REORDER, tiering->blocking->stage, moved));
}

/* An earlier tail=pad takes effect once the operands have their caches. */
static bool asks_for_padding(const TwSchedule *schedule, const char *stage) {
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    const TwWord *tail = tw_step_get(step, TW_WORD_CHOICE, 0);
    if (tail && tail->number == TW_TAIL_PAD && g_strcmp0(step->words.at[0].place.stage, stage) == 0)
      return true;
  }
  return false;
}

bool tw_propose_blocks(TwProposal *proposal, const TwEquipment *equipment,
                       const TwBlocking *blocking, const TwMemory *memory, TwBlockLoops *loops) {
  Tiering tiering = {proposal, blocking,
                     .needs_zeros = asks_for_padding(proposal->schedule, blocking->stage)};
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, blocking->stage, NULL,
                           &tiering.site) ||
      tiering.site.loops.count != tiering.site.stage->loops.count ||
      !split_loops(&tiering, equipment))
    return false;
  TieredLoops hoisted = tw_list_copy(proposal->arena, tiering.loops);
  for (int i = 0; i < hoisted.count && !holds_output(&tiering, hoisted, memory); i++)
    if (hoisted.at[i].tier == OVER_REDUCTION && !hoisted.at[i].is_reduction)
      hoisted.at[i].tier = OVER_BLOCKS;
  return reorder(&tiering, hoisted, loops) || reorder(&tiering, tiering.loops, loops);
}
