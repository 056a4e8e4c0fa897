/* Each use of memory is asked whether it may meet an unfinished call, given the waits so far, and
 * gets a wait if so. The reasons are taken in turn, and reads come first, since a wait for a read
 * mostly serves the others too:
 *
 *   for k:  load(As)       would overwrite the last load, but that is finished by then
 *           wait           because the multiply reads As
 *           multiply(As)
 *                          nothing is left at the return
 *
 * spots.c lists the uses, hazards.c answers the question, scoreboard.c plans a wait, and tickets.c
 * writes it. */
#include "core/device/waits.h"

#include "core/device/hazards.h"
#include "core/device/tickets.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

typedef enum {
  NO_REASON,
  READS_WHAT_IS_WRITTEN,
  WRITES_WHAT_IS_READ,
  WRITES_WHAT_IS_WRITTEN,
  SHARES_ADDRESSES, /* with another buffer */
} WaitReason;

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  TwFacts *facts;
  TwHazards *hazards;
  TwSpotTree tree;
  TwUses calls;         /* the operands of the queue at hand */
  TwPlannedWaits waits; /* for that queue */
} WaitPlanner;

/* Other scratch is on the stack or in the workspace, where it is gone once its ALLOC ends. */
static bool keeps_address(const TwSpot *alloc) {
  return alloc && tw_buffer_is_laid_out(alloc->stmt->alloc.buffer);
}

static bool is_same_storage(const TwUse *a, const TwUse *b) {
  return a->buffer == b->buffer &&
         (a->alloc == b->alloc || (keeps_address(a->alloc) &&
                                   a->alloc->stmt->alloc.offset == b->alloc->stmt->alloc.offset &&
                                   !tw_spot_find_concurrent_loop(b->alloc)));
}

/* The offset of a buffer in a parallel loop is from the start of each thread's own part. */
static bool share_bytes(const TwUse *call, const TwUse *use) {
  if (!keeps_address(call->alloc) || !use->alloc || call->buffer->memory != use->buffer->memory)
    return false;
  const TwStmt *a = call->alloc->stmt, *b = use->alloc->stmt;
  return tw_spot_find_concurrent_loop(use->alloc) ||
         (a->alloc.offset < b->alloc.offset + b->alloc.bytes &&
          b->alloc.offset < a->alloc.offset + a->alloc.bytes);
}

static WaitReason find_reason(const TwUse *call, const TwUse *use) {
  if ((!call->is_write && !use->is_write) ||
      (tw_queues_equal(call->queue, use->queue) && use->queue->is_serial))
    return NO_REASON;
  if (!is_same_storage(call, use))
    return share_bytes(call, use) ? SHARES_ADDRESSES : NO_REASON;
  return !use->is_write   ? READS_WHAT_IS_WRITTEN
         : call->is_write ? WRITES_WHAT_IS_WRITTEN
                          : WRITES_WHAT_IS_READ;
}

/* Those of `calls` that `use` may find unfinished, after `waits`. */
static TwUses list_met(const WaitPlanner *planner, TwUses calls, const TwUse *use,
                       WaitReason reason, TwPlannedWaits waits) {
  TwUses met = {0};
  int shared_loops = use->alloc && !keeps_address(use->alloc) ? use->alloc->loops.count : 0;
  for (int i = 0; i < calls.count; i++) {
    const TwUse *call = calls.at[i];
    if (find_reason(call, use) == reason &&
        (reason == SHARES_ADDRESSES
             ? tw_may_be_unfinished(planner->hazards, call->spot, use->spot, 0, waits)
             : tw_may_meet_unfinished(planner->hazards, call, use, shared_loops, waits)))
      tw_append(planner->arena, &met, call);
  }
  return met;
}

static bool read_same_cells(const TwPlannedWait *a, const TwPlannedWait *b) {
  if (a->spot->order != b->spot->order || a->cells.count != b->cells.count)
    return false;
  for (int d = 0; d < a->cells.count; d++) {
    TwCellRange ours = a->cells.at[d], theirs = b->cells.at[d];
    if (ours.slots != theirs.slots || !tw_expr_equal(ours.first, theirs.first) ||
        !tw_expr_equal(ours.last, theirs.last))
      return false;
  }
  return true;
}

/* Two waits at one spot for the same cells are one wait, for tickets that both sets of calls leave.
 */
static bool merge(WaitPlanner *planner, const TwPlannedWait *wait) {
  for (int i = 0; i < planner->waits.count; i++) {
    TwPlannedWait *neighbour = planner->waits.at[i];
    if (!read_same_cells(neighbour, wait))
      continue;
    for (int j = 0; j < wait->deposits.count; j++)
      tw_append(planner->arena, &neighbour->deposits, wait->deposits.at[j]);
    return true;
  }
  return false;
}

static void add(WaitPlanner *planner, TwPlannedWait wait) {
  tw_append(planner->arena, &planner->waits, tw_clone(planner->arena, TwPlannedWait, &wait));
}

typedef struct {
  const TwUse *use;
  TwUses calls;
} Clash;

static int compare_latest_first(const void *first, const void *second) {
  const Clash *a = first, *b = second;
  return b->calls.at[b->calls.count - 1]->spot->order -
         a->calls.at[a->calls.count - 1]->spot->order;
}

/* `uses` are those of one spot. The wait for its latest call may imply the others. */
static void protect_uses(WaitPlanner *planner, TwUses uses, WaitReason reason) {
  g_autoptr(GArray) clashes = g_array_new(FALSE, FALSE, sizeof(Clash));
  for (int i = 0; i < uses.count; i++) {
    Clash clash = {uses.at[i],
                   list_met(planner, planner->calls, uses.at[i], reason, planner->waits)};
    if (clash.calls.count > 0)
      g_array_append_val(clashes, clash);
  }
  g_array_sort(clashes, compare_latest_first);
  for (guint i = 0; i < clashes->len; i++) {
    Clash clash = g_array_index(clashes, Clash, i);
    TwPlannedWait wait =
        reason == SHARES_ADDRESSES
            ? tw_wait_for_calls(planner->arena, clash.use->spot, clash.calls)
            : tw_wait_for_elements(planner->facts, planner->func, clash.use, clash.calls);
    if (!merge(planner, &wait) &&
        (i == 0 || list_met(planner, clash.calls, clash.use, reason, planner->waits).count > 0))
      add(planner, wait);
  }
}

static void protect_all_uses(WaitPlanner *planner, WaitReason reason) {
  TwUses uses = planner->tree.uses;
  for (int first = 0, end = 1; first < uses.count; first = end++) {
    while (end < uses.count && uses.at[end]->spot == uses.at[first]->spot)
      end++;
    protect_uses(planner, (TwUses){.at = uses.at + first, .count = end - first}, reason);
  }
}

static const TwSpot *get_end(const TwSpot *spot) {
  return spot->children.at[spot->children.count - 1];
}

static void finish_life(WaitPlanner *planner, const TwSpot *alloc) {
  TwUses unfinished = {0};
  for (int i = 0; i < planner->calls.count; i++) {
    const TwUse *call = planner->calls.at[i];
    if (call->alloc == alloc && tw_may_be_unfinished(planner->hazards, call->spot, get_end(alloc),
                                                     alloc->loops.count, planner->waits))
      tw_append(planner->arena, &unfinished, call);
  }
  if (unfinished.count > 0)
    add(planner, tw_wait_for_calls(planner->arena, get_end(alloc), unfinished));
}

/* Drops each wait that those which were added after it have made idle. */
static void prune(WaitPlanner *planner) {
  TwPlannedWaits *waits = &planner->waits;
  for (int i = waits->count - 2; i >= 0; i--) {
    TwPlannedWaits later = {.at = waits->at + i + 1, .count = waits->count - i - 1};
    if (!tw_wait_may_matter(planner->hazards, waits->at[i], later)) {
      memmove(waits->at + i, later.at, sizeof *later.at * later.count);
      waits->count--;
    }
  }
}

static bool is_awaited(const TwPlannedWait *wait, const TwSpot *call) {
  for (int i = 0; wait && i < wait->deposits.count; i++)
    if (wait->deposits.at[i].use->spot == call)
      return true;
  return false;
}

/* A call that may be unfinished at `spot`, other than those of `wait`, if any; or NULL. */
static const TwUse *find_unfinished(const WaitPlanner *planner, const TwSpot *spot,
                                    const TwPlannedWait *wait) {
  for (int i = 0; i < planner->calls.count; i++) {
    const TwUse *call = planner->calls.at[i];
    if (call->is_write && !is_awaited(wait, call->spot) &&
        tw_may_be_unfinished(planner->hazards, call->spot, spot, 0, planner->waits))
      return call;
  }
  return NULL;
}

static void plan_queue(WaitPlanner *planner) {
  for (WaitReason reason = READS_WHAT_IS_WRITTEN; reason <= SHARES_ADDRESSES; reason++)
    protect_all_uses(planner, reason);
  /* An inner life ends first. */
  for (int i = planner->tree.spots.count - 1; i >= 0; i--) {
    const TwSpot *spot = planner->tree.spots.at[i];
    if (spot->stmt && spot->stmt->kind == TW_STMT_ALLOC && !keeps_address(spot))
      finish_life(planner, spot);
  }
  prune(planner);
  for (int i = 0; i < planner->waits.count; i++) {
    TwPlannedWait *wait = planner->waits.at[i];
    wait->is_for_all = wait->cells.count == 0 && !find_unfinished(planner, wait->spot, wait);
  }
  const TwSpot *end = get_end(planner->tree.root);
  const TwUse *call = find_unfinished(planner, end, NULL);
  if (call) {
    TwPlannedWait last = tw_wait_for_calls(planner->arena, end, (TwUses){.at = &call, .count = 1});
    last.is_for_all = true;
    add(planner, last);
  }
}

static bool is_first_of_queue(TwUses uses, int index) {
  for (int i = 0; i < index; i++)
    if (tw_queues_equal(uses.at[i]->queue, uses.at[index]->queue))
      return false;
  return true;
}

static bool has_queue(const TwStmt *body, TwArena *arena) {
  TwStmts calls = tw_stmt_list(arena, body, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (tw_stmt_drives_device(calls.at[i]))
      return true;
  return false;
}

const TwFunc *tw_place_waits(TwArena *arena, const TwFunc *func) {
  if (!has_queue(func->body, arena))
    return func;
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  g_autoptr(TwHazards) hazards = tw_hazards_new(arena, func);
  TwSpotTree tree = tw_spot_tree_new(arena, func);
  TwPlannedWaits waits = {0};
  for (int i = 0; i < tree.uses.count; i++) {
    if (!tree.uses.at[i]->queue || !is_first_of_queue(tree.uses, i))
      continue;
    WaitPlanner planner = {arena, func, facts, hazards, .tree = tree};
    for (int j = i; j < tree.uses.count; j++)
      if (tw_queues_equal(tree.uses.at[j]->queue, tree.uses.at[i]->queue))
        tw_append(arena, &planner.calls, tree.uses.at[j]);
    plan_queue(&planner);
    for (int j = 0; j < planner.waits.count; j++)
      tw_append(arena, &waits, planner.waits.at[j]);
  }
  return tw_func_with_body(arena, func, tw_write_waits(facts, &tree, waits));
}
