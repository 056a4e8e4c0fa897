#include "core/autoschedule/overlap.h"

#include "core/advice/flows.h"
#include "core/autoschedule/units.h"
#include "core/ir/walk.h"

static const char DEPTH[] = "depth of the pipeline";

static bool has_queue(const TwCandidateDraft *draft, const TwStmt *loop) {
  TwStmts calls = tw_stmt_list(draft->arena, loop, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++) {
    const TwImpl *impl = tw_draft_find_impl(draft, calls.at[i]->call.intrinsic);
    if (impl && impl->queue)
      return true;
  }
  return false;
}

static TwPlace get_place(const TwCandidateDraft *draft, const char *copy) {
  return tw_schedule_find_stage(draft->schedule, copy)->compute_place;
}

static TwPlace name_loop(const TwStmt *loop) {
  return tw_loop(loop->origin.stage, loop->origin.loop);
}

/* From the outermost to the one at which the copy is placed. */
static TwStmts list_loops_to_place(const TwCandidateDraft *draft, const char *copy) {
  TwStmts loops = tw_list_loops_around(draft->arena, draft->schedule, copy, NULL);
  while (loops.count > 0 &&
         !tw_place_equal(name_loop(loops.at[loops.count - 1]), get_place(draft, copy)))
    loops.count--;
  return loops;
}

/* 1 if it has no pipeline. */
static int get_depth(const TwCandidateDraft *draft, const TwStmt *loop) {
  const TwStageInfo *stage = tw_schedule_find_stage(draft->schedule, loop->origin.stage);
  for (int i = 0; i < stage->loops.count; i++)
    if (g_str_equal(stage->loops.at[i].name, loop->origin.loop))
      return MAX(stage->loops.at[i].depth, 1);
  return 1;
}

static bool is_constant(const TwStmt *loop) {
  return loop->loop.begin->op == TW_OP_CONST && loop->loop.end->op == TW_OP_CONST;
}

/* An inner loop with no bound would make the indices products of sizes, and the proof partial. */
static void fuse_outwards(TwCandidateDraft *draft, const char *copy) {
  for (int level = 1;; level++) {
    TwStmts loops = list_loops_to_place(draft, copy);
    if (loops.count < 2)
      return;
    const TwStmt *outer = loops.at[loops.count - 2], *inner = loops.at[loops.count - 1];
    if (inner->loop.bound == 0 || get_depth(draft, inner) > 1 ||
        !g_str_equal(outer->origin.stage, inner->origin.stage))
      return;
    TwCandidateDraft earlier = *draft;
    const char *name =
        tw_schedule_name_loop(draft->arena, draft->schedule, tw_loop(outer->origin.stage, "q"), "");
    if (!tw_draft_try(draft, TW_STEP_FUSE, name_loop(outer), name_loop(inner), name))
      return;
    if (tw_draft_list_touching(draft).count > 0 ||
        !tw_draft_decide(draft, copy, tw_arena_printf(draft->arena, "fusion %d", level),
                         is_constant(inner))) {
      tw_draft_rewind(draft, &earlier);
      return;
    }
  }
}

/* Its loads for the next iteration would stand in the queue before those of the inner loop. */
static bool surrounds_other(const TwCandidateDraft *draft, const char *copy, TwStrings copies) {
  for (int i = 0; i < copies.count; i++) {
    TwStmts loops = list_loops_to_place(draft, copies.at[i]);
    for (int j = 0; j < loops.count - 1; j++)
      if (tw_place_equal(name_loop(loops.at[j]), get_place(draft, copy)))
        return true;
  }
  return false;
}

static void pipeline_copy(TwCandidateDraft *draft, const char *copy, bool is_outer) {
  TwCandidateDraft earlier = *draft;
  fuse_outwards(draft, copy);
  TwStmts loops = list_loops_to_place(draft, copy);
  const TwStmt *loop = loops.at[loops.count - 1];
  const TwLoopInsight *counts =
      tw_insight_find_loop(tw_draft_survey(draft, NULL), loop->origin.stage, loop->origin.loop);
  /* Depths beyond the trips cannot be told apart at these sizes. */
  int64_t trips = counts ? counts->trips : 1;
  int present = get_depth(draft, loop);
  TwInts depths = TW_INTS(2, 4, 3, 8, 1, 6, 16), options = {0};
  if (present > 1 || trips < 2 || is_outer)
    tw_append(draft->arena, &options, present);
  for (int i = 0; i < depths.count; i++)
    if (depths.at[i] <= trips + 1 && trips > 1)
      tw_append(draft->arena, &options, depths.at[i]);
  int depth = tw_draft_choose(draft, copy, DEPTH, options);
  while (depth != present && depth > 0 &&
         !tw_draft_try(draft, TW_STEP_PIPELINE, name_loop(loop), depth))
    depth--;
  if (depth <= 1 && present == 1)
    tw_draft_rewind(draft, &earlier);
}

static bool is_worth_pipelining(const TwCandidateDraft *draft, const TwStageInfo *copy) {
  if (!tw_stage_info_is_read_copy(copy) || !copy->compute_place.loop ||
      !tw_find_call(draft->arena, draft->schedule, copy->name))
    return false;
  TwStmts loops = list_loops_to_place(draft, copy->name);
  return loops.count > 0 && has_queue(draft, loops.at[loops.count - 1]);
}

void tw_draft_pipeline(TwCandidateDraft *draft) {
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  TwStrings copies = {0}; /* the first at each loop */
  for (const TwStageInfo *copy = stages.at; copy < stages.at + stages.count; copy++) {
    bool is_first = true;
    for (int i = 0; i < copies.count; i++)
      is_first &= !tw_place_equal(get_place(draft, copies.at[i]), copy->compute_place);
    if (is_first && is_worth_pipelining(draft, copy))
      tw_append(draft->arena, &copies, copy->name);
  }
  for (int i = 0; i < copies.count; i++)
    pipeline_copy(draft, copies.at[i], surrounds_other(draft, copies.at[i], copies));
}

TwChoices tw_choices_without_pipelines(TwArena *arena, TwChoices choices) {
  choices = tw_list_copy(arena, choices);
  for (int i = 0; i < choices.count; i++)
    if (tw_choice_is_depth(choices.at[i].name))
      choices.at[i].value = 1;
  return choices;
}

bool tw_choice_is_depth(const char *name) {
  return g_str_has_suffix(name, DEPTH);
}
