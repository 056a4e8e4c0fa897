/* A long reduction keeps a tile of its results in registers. The tile is a few vectors wide, and
 * has several rows if they can share those loads. For C[i, j] = sum(k, A[i, k] * B[k, j]):
 *
 *   io jo k ii [ji]      6 rows of 16, so each vector of B is used 6 times
 *
 * A shared read is packed if its lanes are far apart, or if it is too large for the second cache.
 * In the latter case jo goes outside io, and packs just the panel that all rows then use. */
#include "core/advice/marks.h"

#include "core/insight/cost.h"

#include <math.h>

enum { MOST_ROWS = 6, MOST_VECTORS = 8, SUMS_IN_FLIGHT = 8, SCALAR_COST = 3 };

typedef struct {
  TwProposal *proposal;
  const TwStageProfile *profile;
  const TwLoopProfile *across;
  const TwLoopProfile *down; /* or NULL */
  int rows, columns;
  TwTail tail; /* of the columns, whose remainder would otherwise be scalar */
  TW_LIST(const TwAccessInsight *) packed;
  bool has_panels;
  TwPlace panel; /* the loop over the tiles of a row; the root if there is just one */
} RegisterTiler;

static bool is_vector_read(const RegisterTiler *tiler, const TwAccessInsight *access) {
  return access->buffer != tiler->profile->store->stmt->store.buffer &&
         tw_profile_get_stride(tiler->profile, access, tiler->across) > 0;
}

/* The innermost spatial loop whose trips share a vector that is read. */
static const TwLoopProfile *choose_rows(const RegisterTiler *tiler) {
  const TwStageProfile *profile = tiler->profile;
  for (int i = profile->loops.count - 1; i >= 0; i--) {
    const TwLoopProfile *loop = profile->loops.at[i];
    for (int j = 0; j < profile->store->accesses.count; j++) {
      const TwAccessInsight *access = &profile->store->accesses.at[j];
      if (!loop->stmt->loop.is_reduction && loop->trips > 1 && is_vector_read(tiler, access) &&
          tw_profile_get_stride(profile, access, loop) == 0)
        return loop;
    }
  }
  return NULL;
}

/* Cycles for one step of the reduction in a tile: for its arithmetic, its loads, or the latency of
 * one sum, whichever is longest, and a little for each load besides. */
static double time_tile(int64_t rows, int64_t vectors) {
  double loads = (double)(rows + vectors);
  return fmax(fmax((double)(rows * vectors), loads), SUMS_IN_FLIGHT) + loads / 3;
}

/* A tile that is short of rows, or is padded or shifted, takes about as long as a full one. The
 * latter two also copy their results. */
static double time_tiles(const RegisterTiler *tiler, int rows, int vectors, int lanes) {
  double height = tiler->down ? (double)tiler->down->trips : 1;
  int64_t columns = (int64_t)vectors * lanes;
  int64_t rest = tiler->across->trips % columns;
  if (!tiler->down) /* a lone row leaves its remainder to scalar code */
    return time_tile(1, vectors) * (double)(tiler->across->trips - rest) / (double)columns +
           SCALAR_COST * (double)rest;
  double copying = rest == 0 ? 1 : 1.1;
  return copying * time_tile(rows, vectors) * ceil(height / rows) *
         ceil((double)tiler->across->trips / (double)columns);
}

static void choose_shape(RegisterTiler *tiler) {
  const TwMachine *machine = tiler->profile->machine;
  int lanes = MAX(machine->vector_bytes / tw_type_size(tiler->profile->stage->tensor->type), 2);
  double least = INFINITY;
  for (int rows = 1; rows <= (tiler->down ? MIN(MOST_ROWS, tiler->down->trips) : 1); rows++)
    for (int vectors = 1; vectors <= MOST_VECTORS; vectors++) {
      int operands = rows > 1 ? vectors + 1 : TW_OPERAND_REGISTERS;
      double time = time_tiles(tiler, rows, vectors, lanes);
      if (rows * vectors + operands <= machine->vector_registers && time < least) {
        least = time;
        tiler->rows = rows;
        tiler->columns = vectors * lanes;
      }
    }
}

/* The position of the outermost loop that the tile is cut from. */
static int find_first(const RegisterTiler *tiler) {
  int first = tw_profile_find_loop(tiler->profile, tiler->across->place.loop);
  return tiler->down ? MIN(first, tw_profile_find_loop(tiler->profile, tiler->down->place.loop))
                     : first;
}

/* Of the loops that the tiles cover. Those further out are batches. */
static TwLoopProfiles list_moving(const RegisterTiler *tiler, const TwAccessInsight *access) {
  TwLoopProfiles moving = {0};
  for (int i = find_first(tiler); i < tiler->profile->loops.count; i++)
    if (tw_profile_get_stride(tiler->profile, access, tiler->profile->loops.at[i]) > 0)
      tw_append(tiler->proposal->arena, &moving, tiler->profile->loops.at[i]);
  return moving;
}

/* More loops than dimensions make a sliding window, whose pack would repeat its elements. */
static bool is_cheap_to_pack(const RegisterTiler *tiler, const TwAccessInsight *access) {
  return list_moving(tiler, access).count <= access->buffer->shape.count &&
         tw_profile_find_reuse(tiler->profile, access);
}

static bool is_large(const RegisterTiler *tiler, const TwAccessInsight *access) {
  double bytes = tw_count_trips(list_moving(tiler, access)) * tw_type_size(access->buffer->type);
  return 2 * bytes > (double)tiler->profile->machine->cache_bytes[1];
}

/* `*place` becomes the loop inside a tile, and `outer` the one over tiles, if it takes a split. */
static bool cut(TwProposal *proposal, const TwLoopProfile *loop, int length, TwTail tail,
                TwPlace *place, TwPlace *outer) {
  int64_t bound = loop->stmt->loop.bound;
  *place = loop->place;
  return (bound > 0 && bound <= length) || tw_proposal_split(proposal, place, length, tail, outer);
}

/* The reduction loops inside the tile's, or else the innermost. Those outside are cache blocks. */
static TwLoopProfiles list_depth(const RegisterTiler *tiler) {
  TwLoopProfiles depth = {0};
  for (int first = find_first(tiler); depth.count == 0; first--)
    depth = tw_profile_list_reductions(tiler->proposal->arena, tiler->profile, first);
  return depth;
}

/* A tile that is padded, shifted or scattered in memory needs a buffer of its own for its sums. */
static void hold_sums(const RegisterTiler *tiler, const char *outermost) {
  TwProposal *proposal = tiler->proposal;
  const TwStageInfo *stage =
      tw_schedule_find_stage(proposal->schedule, tiler->profile->stage->name);
  if (!g_str_equal(tiler->profile->store->stmt->store.buffer->name, stage->name))
    return;
  for (int i = 1; i < stage->loops.count; i++)
    if (g_str_equal(stage->loops.at[i].name, outermost))
      tw_proposal_try(
          proposal, TW_STEP_CACHE_WRITE, stage->name,
          tw_loop(stage->name, stage->loops.at[i - 1].name),
          tw_schedule_name_stage(proposal->arena, proposal->schedule, stage->name, "_tile"));
}

static bool shape_loops(RegisterTiler *tiler) {
  TwProposal *proposal = tiler->proposal;
  TwArena *arena = proposal->arena;
  TwPlace rows = TW_ROOT, strips = TW_ROOT, columns;
  if ((tiler->down && !cut(proposal, tiler->down, tiler->rows, TW_TAIL_GUARD, &rows, &strips)) ||
      !cut(proposal, tiler->across, tiler->columns, tiler->tail, &columns, &tiler->panel))
    return false;
  TwStrings inner = {0};
  if (tiler->has_panels && strips.loop)
    tw_append(arena, &inner, strips.loop);
  TwLoopProfiles depth = list_depth(tiler);
  for (int i = 0; i < depth.count; i++)
    tw_append(arena, &inner, depth.at[i]->place.loop);
  if (rows.loop)
    tw_append(arena, &inner, rows.loop);
  tw_append(arena, &inner, columns.loop);
  if (!tw_proposal_sink(proposal, columns.stage, inner) ||
      (rows.loop && !tw_proposal_try(proposal, TW_STEP_UNROLL, rows)) ||
      !tw_proposal_try(proposal, TW_STEP_VECTORIZE, columns))
    return false;
  const TwStoreInsight *store = tiler->profile->store;
  const TwAccessInsight *write = &store->accesses.at[store->accesses.count - 1];
  if (tiler->tail != TW_TAIL_GUARD ||
      tw_profile_get_stride(tiler->profile, write, tiler->across) > 1)
    hold_sums(tiler, depth.at[0]->place.loop);
  return true;
}

static bool pack_at(TwProposal *proposal, const TwStmt *store, const TwExpr *load, TwPlace place) {
  const char *tensor = load->tensor->name;
  const char *name = tw_schedule_name_stage(proposal->arena, proposal->schedule, tensor, "_packed");
  if (!tw_proposal_pack(proposal, store, load, place, name, NULL))
    return false;
  const TwStageInfo *pack = tw_schedule_find_stage(proposal->schedule, name);
  if (pack->loops.count > 0)
    tw_proposal_try(proposal, TW_STEP_VECTORIZE,
                    tw_loop(name, pack->loops.at[pack->loops.count - 1].name));
  tw_proposal_say(proposal, _("%s is packed in the order in which it is read."), tensor);
  return true;
}

void tw_propose_pack(TwProposal *proposal, const TwStageProfile *profile,
                     const TwAccessInsight *read, TwPlace place) {
  const TwStmt *store = profile->store->stmt;
  const TwLoopProfile *reuse = tw_profile_find_reuse(profile, read);
  bool is_done = !reuse || pack_at(proposal, store, read->load, place) ||
                 (place.loop && pack_at(proposal, store, read->load, TW_ROOT));
  for (int i = 0; !is_done && profile->around.at[i] != reuse; i++)
    is_done = pack_at(proposal, store, read->load, profile->around.at[i]->place);
}

static void choose_copies(RegisterTiler *tiler) {
  const TwStageProfile *profile = tiler->profile;
  bool is_uneven = tiler->across->trips % tiler->columns != 0, can_pad = true;
  for (int i = 0; i < profile->store->accesses.count; i++) {
    const TwAccessInsight *access = &profile->store->accesses.at[i];
    if (!is_vector_read(tiler, access))
      continue;
    bool is_cheap = is_cheap_to_pack(tiler, access);
    bool is_panelled = is_cheap && is_large(tiler, access) && tiler->across->trips > tiler->columns;
    tiler->has_panels |= is_panelled && tiler->down && !profile->stage->compute_place.loop;
    can_pad &= is_cheap;
    if (is_panelled || (is_cheap && is_uneven) ||
        tw_profile_get_stride(profile, access, tiler->across) > 1)
      tw_append(tiler->proposal->arena, &tiler->packed, access);
  }
  /* Threads cannot share shifted tiles, so those need rows that they can share instead. */
  if (is_uneven && (can_pad || tiler->down))
    tiler->tail = can_pad ? TW_TAIL_PAD : TW_TAIL_SHIFT;
}

bool tw_propose_register_tile(TwProposal *proposal, const TwStageProfile *profile, int across) {
  RegisterTiler tiler = {proposal, profile, .across = profile->loops.at[across]};
  tiler.down = choose_rows(&tiler);
  choose_shape(&tiler);
  if (tiler.rows == 1)
    tiler.down = NULL;
  choose_copies(&tiler);
  TwProposal before = *proposal;
  while (!shape_loops(&tiler)) {
    if (tiler.tail == TW_TAIL_GUARD)
      return false;
    *proposal = before;
    tiler.tail = TW_TAIL_GUARD;
  }
  if (tiler.down)
    tw_proposal_say(proposal, _("Keeps a tile of %d × %d results in vector registers."), tiler.rows,
                    tiler.columns);
  else
    tw_proposal_say(proposal, _("Keeps %d results along %s in vector registers."), tiler.columns,
                    tiler.across->place.loop);
  for (int i = 0; i < tiler.packed.count; i++)
    tw_propose_pack(proposal, profile, tiler.packed.at[i],
                    tiler.has_panels ? tiler.panel : TW_ROOT);
  return true;
}
