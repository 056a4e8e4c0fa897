#include "core/advice/profile.h"

#include "core/analysis/box-loops.h"

#include "core/advice/placing.h"
#include "core/schedule/unpipelined.h"

enum { LARGEST_WINDOW = 32, LEAST_REUSE = 4 };

static const TwStoreInsight *find_store(const TwInsight *insight, const char *stage) {
  for (int i = 0; i < insight->stores.count; i++) {
    TwOrigin origin = insight->stores.at[i].stmt->origin;
    if (g_strcmp0(origin.stage, stage) == 0 &&
        (origin.role == TW_ROLE_COMPUTE || origin.role == TW_ROLE_UPDATE ||
         origin.role == TW_ROLE_COPY))
      return &insight->stores.at[i];
  }
  return NULL;
}

static void list_loops(TwArena *arena, TwStageProfile *profile) {
  TwStmts stmts = profile->store->loops;
  int first_own = stmts.count - profile->stage->loops.count;
  for (int i = 0; i < stmts.count; i++) {
    const TwStmt *stmt = stmts.at[i];
    if (tw_is_box_loop(stmt))
      continue;
    TwLoopProfile *loop = tw_new(arena, TwLoopProfile);
    *loop = (TwLoopProfile){tw_loop(stmt->origin.stage, stmt->origin.loop), stmt,
                            tw_insight_get_loop(profile->insight, stmt)->trips};
    tw_append(arena, &profile->around, loop);
    if (i < first_own)
      continue;
    /* A shared loop has the origin of only one of its stages. */
    loop->place = tw_loop(profile->stage->name, profile->stage->loops.at[i - first_own].name);
    tw_append(arena, &profile->loops, loop);
  }
}

bool tw_profile_stage(TwArena *arena, const TwSchedule *schedule, const char *stage,
                      TwBindings sizes, const TwMachine *machine, TwStageProfile *profile,
                      GError **error) {
  *profile =
      (TwStageProfile){schedule, tw_schedule_find_stage(schedule, stage), .machine = machine};
  if (!profile->stage)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("there is no stage %s"), stage);
  if (profile->stage->is_inlined)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is inlined, so it runs in the loops of its readers"), stage);
  profile->insight = tw_arena_adopt(
      arena, tw_insight_new(tw_schedule_get_unpipelined_nest(arena, schedule), sizes),
      (GDestroyNotify)tw_insight_unref);
  profile->store = find_store(profile->insight, stage);
  if (!profile->store || profile->store->loops.count < profile->stage->loops.count)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s has no loops that run"), stage);
  list_loops(arena, profile);
  /* A value that is the same in all lanes, or that is looked up, is not loaded as a vector. */
  int narrowest = tw_type_size(profile->store->stmt->store.buffer->type);
  for (int i = 0; i < profile->store->accesses.count; i++)
    if (!profile->store->accesses.at[i].is_irregular)
      narrowest = MIN(narrowest, tw_type_size(profile->store->accesses.at[i].buffer->type));
  profile->lanes = MAX(machine->vector_bytes / narrowest, 2);
  return true;
}

int tw_profile_find_loop(const TwStageProfile *profile, const char *loop) {
  for (int i = 0; i < profile->loops.count; i++)
    if (g_str_equal(profile->loops.at[i]->place.loop, loop))
      return i;
  return -1;
}

const TwLoopProfile *tw_profile_find_mark(const TwStageProfile *profile, TwLoopMark mark) {
  for (int i = 0; i < profile->around.count; i++)
    if (profile->around.at[i]->stmt->loop.mark == mark)
      return profile->around.at[i];
  return NULL;
}

int64_t tw_profile_get_stride(const TwStageProfile *profile, const TwAccessInsight *access,
                              const TwLoopProfile *loop) {
  int64_t stride;
  return tw_insight_find_stride(profile->insight, profile->store, access, loop->stmt, &stride)
             ? ABS(stride)
             : G_MAXINT;
}

const TwLoopProfile *tw_profile_find_reuse(const TwStageProfile *profile,
                                           const TwAccessInsight *access) {
  const TwStageInfo *source = tw_schedule_find_stage(profile->schedule, access->buffer->name);
  bool is_own = access->buffer == profile->store->stmt->store.buffer;
  for (int i = 0; !is_own && i < profile->around.count; i++) {
    const TwLoopProfile *loop = profile->around.at[i];
    bool is_refilled =
        source && tw_place_is_within(profile->schedule, source->compute_place, loop->place);
    if (!is_refilled && loop->trips >= LEAST_REUSE &&
        tw_profile_get_stride(profile, access, loop) == 0)
      return loop;
  }
  return NULL;
}

TwLoopProfiles tw_profile_list_reductions(TwArena *arena, const TwStageProfile *profile,
                                          int first) {
  TwLoopProfiles found = {0};
  for (int i = first; i < profile->loops.count; i++)
    if (profile->loops.at[i]->stmt->loop.is_reduction)
      tw_append(arena, &found, profile->loops.at[i]);
  return found;
}

double tw_count_trips(TwLoopProfiles loops) {
  double trips = 1;
  for (int i = 0; i < loops.count; i++)
    trips *= (double)loops.at[i]->trips;
  return trips;
}

bool tw_is_small_window(TwLoopProfiles loops) {
  double most = 1;
  for (int i = 0; i < loops.count; i++)
    most *= (double)loops.at[i]->stmt->loop.bound;
  return loops.count > 0 && most > 0 && most <= LARGEST_WINDOW;
}
