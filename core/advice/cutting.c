#include "core/advice/cutting.h"

#include "core/advice/flows.h"
#include "core/ir/walk.h"
#include "core/schedule/splits.h"

/* A loop after the splits. */
typedef struct {
  const char *name;
  const TwVar *var; /* of the loop that it was, or is half of */
  bool is_in_tile;
  bool runs_once;
  int rank; /* loops are sorted by it */
} RepairedLoop;
typedef TW_LIST(RepairedLoop) Loops;

static bool split_loops(TwProposal *proposal, const TwTile *tile, Loops *loops) {
  const char *stage = tile->site->stage->name;
  for (int i = 0; i < tile->site->loops.count; i++) {
    const TwStmt *stmt = tile->site->loops.at[i];
    RepairedLoop loop = {stmt->origin.loop, stmt->loop.var, tw_loop_set_has(tile->loops, i),
                         .runs_once = tw_expr_equals_int(stmt->loop.end, 1)};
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

/* A pack is laid out in the order of the loops that read it, so the loop along which it must be
 * contiguous goes last. Outer loops that do not move it go inside those that do, and reuse it. */
static void rank_for_pack(const TwTile *tile, const TwAccessPair *pair, Loops loops) {
  for (int i = 0; i < loops.count; i++) {
    RepairedLoop *loop = &loops.at[i];
    if (loop->is_in_tile)
      loop->rank += tw_expr_uses_var(pair->indices.at[pair->indices.count - 1], loop->var);
    else if (tw_stage_info_is_unsplit(tile->site->stage))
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

/* A loop that runs once may stay among those of the tile. */
static bool is_same_order(Loops a, Loops b) {
  for (int i = 0, j = 0; i < a.count; i++) {
    if (a.at[i].runs_once && !a.at[i].is_in_tile)
      continue;
    while (b.at[j].runs_once && !b.at[j].is_in_tile)
      j++;
    if (a.at[i].name != b.at[j++].name)
      return false;
  }
  return true;
}

const char *tw_proposal_cut_tile(TwProposal *proposal, const TwTile *tile) {
  Loops loops = {0};
  if (!split_loops(proposal, tile, &loops))
    return NULL;
  Loops ordered = order_loops(proposal->arena, tile, loops);
  bool is_copy = tile->site->stage->kind != TW_STAGE_COMPUTED;
  if (!(is_copy && is_same_order(loops, ordered)) &&
      !reorder_loops(proposal, tile->site->stage->name, loops, ordered))
    return NULL;
  const RepairedLoop *first = ordered.at;
  while (!first->is_in_tile)
    first++;
  return first->name;
}
