#include "core/advice/repair.h"

#include "core/advice/caches.h"
#include "core/advice/tiles.h"
#include "core/ir/walk.h"
#include "core/schedule/splits.h"

enum { MOST_TILES_TRIED = 4, LONGEST_CACHED = 1024 };

/* A loop after the splits. */
typedef struct {
  const char *name;
  const TwVar *var; /* of the loop that it was, or is half of */
  bool is_in_tile;
  int rank; /* loops are sorted by it */
} RepairedLoop;
typedef TW_LIST(RepairedLoop) Loops;

static bool split_loops(TwProposal *proposal, const TwTile *tile, Loops *loops) {
  const char *stage = tile->site->stage->name;
  for (int i = 0; i < tile->site->loops.count; i++) {
    const TwStmt *stmt = tile->site->loops.at[i];
    RepairedLoop loop = {stmt->origin.loop, stmt->loop.var, tw_loop_set_has(tile->loops, i), 0};
    if (tile->factors[i] > 0) {
      const TwStep *split = tw_schedule_make_split(
          proposal->arena, proposal->schedule, tw_loop(stage, loop.name), tile->factors[i], false);
      if (!tw_proposal_add(proposal, split))
        return false;
      tw_append(proposal->arena, loops, (RepairedLoop){split->names.at[0].text, .var = loop.var});
      loop.name = split->names.at[1].text;
    }
    tw_append(proposal->arena, loops, loop);
  }
  return true;
}

/* Whether the stage's loops are still one for each axis, so that their order is nobody's choice. */
static bool is_unsplit(const TwStageInfo *stage) {
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].axes.count != 1 || stage->loops.at[i].axes.at[0] != i)
      return false;
  return true;
}

/* A pack is laid out in the order of the loops that read it, so the loop along which it must be
 * contiguous goes last. Outer loops that do not move it go inside those that do, and reuse it. */
static void rank_for_pack(const TwTile *tile, const TwAccessPair *pair, Loops loops) {
  for (int i = 0; i < loops.count; i++) {
    RepairedLoop *loop = &loops.at[i];
    if (loop->is_in_tile)
      loop->rank += tw_expr_uses_var(pair->indices.at[pair->indices.count - 1], loop->var);
    else if (is_unsplit(tile->site->stage))
      loop->rank += !tw_expr_uses_var(pair->actual, loop->var);
  }
}

static int compare_loops(const void *a, const void *b, void *data) {
  const RepairedLoop *first = a;
  const RepairedLoop *second = b;
  return first->is_in_tile != second->is_in_tile ? first->is_in_tile - second->is_in_tile
                                                 : first->rank - second->rank;
}

static Loops order_loops(TwArena *arena, const TwTile *tile, Loops loops) {
  const TwMatch *match = &tile->match;
  loops = tw_list_copy(arena, loops);
  /* The first pair is the output's. */
  for (int p = 1; p < match->pairs.count; p++)
    for (int f = 0; f < match->flaws.count; f++)
      if (match->flaws.at[f].difference == TW_DIFFERENCE_STRIDE &&
          match->flaws.at[f].formal == match->pairs.at[p].formal)
        rank_for_pack(tile, &match->pairs.at[p], loops);
  g_qsort_with_data(loops.at, loops.count, sizeof *loops.at, compare_loops, NULL);
  return loops;
}

static bool reorder_loops(TwProposal *proposal, const char *stage, Loops from, Loops to) {
  TwStrings names = {0};
  for (int i = 0; i < to.count; i++)
    if (names.count > 0 || from.at[i].name != to.at[i].name)
      tw_append(proposal->arena, &names, to.at[i].name);
  return names.count == 0 ||
         tw_proposal_add(proposal, tw_step(proposal->arena, TW_STEP_REORDER, stage, names));
}

/* Leaves the proposal alone if it fails. */
static bool try_tile(TwProposal *proposal, const TwTile *tile, const TwRegion *region) {
  const char *stage = tile->site->stage->name;
  Loops loops = {0};
  TwProposal tiled = *proposal;
  if (!split_loops(&tiled, tile, &loops))
    return false;
  Loops ordered = order_loops(proposal->arena, tile, loops);
  if (!reorder_loops(&tiled, stage, loops, ordered))
    return false;
  const RepairedLoop *first = ordered.at;
  while (!first->is_in_tile)
    first++;
  /* A hoisted cache is filled less often, but may not fit its memory. */
  for (int hoists = 1; hoists >= 0; hoists--) {
    TwProposal cached = tiled;
    if (tw_proposal_add_caches(&cached, stage, first->name, region, hoists) &&
        tw_proposal_tensorize(&cached, stage, first->name, region)) {
      *proposal = cached;
      return true;
    }
  }
  return false;
}

static bool needs_limited_memory(const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (intrinsic->demands.at[i].memory && intrinsic->demands.at[i].memory->capacity > 0)
      return true;
  return false;
}

/* Where the intrinsic sets no limit on a loop, the capacity of a memory may. */
static bool try_shorter_tiles(TwProposal *proposal, const TwTile *tile, const TwRegion *region) {
  TwTile shorter = *tile;
  int count = tile->site->loops.count;
  shorter.factors = tw_new_array(proposal->arena, int64_t, count);
  for (int64_t most = LONGEST_CACHED; most > 1; most /= 2) {
    for (int i = 0; i < count; i++) {
      int64_t length = tile->factors[i] ? tile->factors[i] : tile->site->loops.at[i]->loop.bound;
      bool is_long = tw_loop_set_has(tile->loops, i) && (length == 0 || length > most);
      shorter.factors[i] = is_long ? most : tile->factors[i];
    }
    if (try_tile(proposal, &shorter, region))
      return true;
  }
  return false;
}

bool tw_proposal_repair(TwProposal *proposal, const char *stage, const char *loop,
                        const TwRegion *region, int least_axes) {
  TwStageLoops site;
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, stage, loop, &site))
    return false;
  TwTiles tiles = tw_list_tiles(&site, region);
  for (int i = 0; i < MIN(tiles.count, MOST_TILES_TRIED) && tiles.at[i].axes >= least_axes; i++)
    if (try_tile(proposal, &tiles.at[i], region) ||
        (needs_limited_memory(region->intrinsic) &&
         try_shorter_tiles(proposal, &tiles.at[i], region)))
      return true;
  return false;
}
