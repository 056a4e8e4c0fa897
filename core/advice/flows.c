#include "core/advice/flows.h"

#include "core/advice/equipment.h"
#include "core/ir/attributes.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/schedule/calls.h"
#include "core/schedule/device.h"
#include "core/schedule/unpipelined.h"

TwStrings tw_list_readers(TwArena *arena, const TwSchedule *schedule, const char *name) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwStrings readers = {0};
  for (int i = 0; i < stages.count; i++) {
    const TwStageInfo *stage = &stages.at[i];
    bool reads = stage->kind == TW_STAGE_COMPUTED || tw_stage_info_is_read_copy(stage);
    if (reads && tw_strings_contain(stage->reads, name))
      tw_append(arena, &readers, stage->name);
  }
  return readers;
}

const TwStageInfo *tw_find_sole_reader(TwArena *arena, const TwSchedule *schedule,
                                       const char *name) {
  TwStrings readers = tw_list_readers(arena, schedule, name);
  return readers.count == 1 ? tw_schedule_find_stage(schedule, readers.at[0]) : NULL;
}

static TwStmts list_in_nest(TwArena *arena, const TwSchedule *schedule, TwStmtKind kind) {
  return tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, kind);
}

const TwStageInfo *tw_find_writer(TwArena *arena, const TwSchedule *schedule,
                                  const TwStageInfo *stage) {
  TwStmts stores = list_in_nest(arena, schedule, TW_STMT_STORE);
  for (int i = 0; i < stores.count; i++)
    if (tw_role_is_own(stores.at[i]->origin.role) &&
        g_str_equal(stores.at[i]->store.buffer->name, stage->name))
      return tw_schedule_find_stage(schedule, stores.at[i]->origin.stage);
  return stage;
}

bool tw_stage_info_reduces(const TwStageInfo *stage) {
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].is_reduction)
      return true;
  return false;
}

bool tw_stage_info_is_read_copy(const TwStageInfo *stage) {
  return !stage->is_inlined && (stage->kind == TW_STAGE_CACHE_READ || stage->kind == TW_STAGE_PACK);
}

bool tw_stage_info_is_intermediate(const TwStageInfo *stage) {
  return stage->kind == TW_STAGE_COMPUTED && stage->tensor->kind != TW_TENSOR_OUTPUT;
}

bool tw_stage_info_is_unsplit(const TwStageInfo *stage) {
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].axes.count != 1 || stage->loops.at[i].axes.at[0] != i)
      return false;
  return true;
}

bool tw_role_is_own(TwRole role) {
  return role == TW_ROLE_COMPUTE || role == TW_ROLE_UPDATE || role == TW_ROLE_COPY;
}

const TwStmt *tw_find_call(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  TwStmts calls = list_in_nest(arena, schedule, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++) {
    TwOrigin origin = calls.at[i]->origin;
    if (origin.loop && tw_role_is_own(origin.role) && g_strcmp0(origin.stage, stage) == 0)
      return calls.at[i];
  }
  return NULL;
}

static bool takes(const TwStmt *call, const char *buffer, const TwMemory *memory) {
  for (int i = 0; i < call->call.operands.count; i++)
    if (g_str_equal(call->call.operands.at[i].buffer->name, buffer) &&
        !tw_operand_takes(tw_call_get_demand(&call->call, i), memory))
      return false;
  return true;
}

static bool is_chore_step(const TwStep *step) {
  return step->kind->id == TW_STEP_FILL || step->kind->id == TW_STEP_RELOAD;
}

bool tw_proposal_release(TwProposal *proposal, const char *stage) {
  const TwStmt *call = tw_find_call(proposal->arena, proposal->schedule, stage);
  return !call || tw_proposal_try(proposal, TW_STEP_TENSORIZE, tw_loop(stage, call->origin.loop),
                                  TW_NO_INTRINSIC);
}

/* A load with a border needs its fill, so the stages' own calls go first. */
bool tw_proposal_release_buffer(TwProposal *proposal, const char *buffer, const TwMemory *memory) {
  const TwSchedule *before = proposal->schedule;
  TwStmts calls = list_in_nest(proposal->arena, before, TW_STMT_CALL);
  TwSteps chores = {0};
  for (int i = 0; i < calls.count; i++) {
    if (takes(calls.at[i], buffer, memory))
      continue;
    const TwStep *step = tw_schedule_get_step(before, calls.at[i]->origin.step - 1);
    if (is_chore_step(step))
      tw_append(proposal->arena, &chores, step);
    else if (!tw_proposal_release(proposal, calls.at[i]->origin.stage))
      return false;
  }
  /* A step that made several calls is refused from the second time on. */
  for (int i = 0; i < chores.count; i++)
    tw_proposal_try(proposal, chores.at[i]->kind->id, chores.at[i]->words.at[0].text,
                    TW_NO_INTRINSIC);
  return true;
}

typedef struct {
  TwArena *arena;
  const char *stage;
  TwStmts loops;
  const TwStmt *store;
  TwStmts around;
  int call_depth;
} LoopWalk;

static bool is_named_loop(const LoopWalk *walk, const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR && stmt->origin.loop && walk->call_depth == 0;
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  LoopWalk *walk = data;
  if (stmt->kind == TW_STMT_CALL)
    walk->call_depth++;
  if (is_named_loop(walk, stmt))
    tw_append(walk->arena, &walk->loops, stmt);
  if (stmt->kind == TW_STMT_STORE && tw_role_is_own(stmt->origin.role) && !walk->store &&
      g_str_equal(stmt->origin.stage, walk->stage)) {
    walk->store = stmt;
    walk->around = tw_list_copy(walk->arena, walk->loops);
  }
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  LoopWalk *walk = data;
  walk->call_depth -= stmt->kind == TW_STMT_CALL;
  walk->loops.count -= is_named_loop(walk, stmt);
}

TwStmts tw_list_loops_around(TwArena *arena, const TwSchedule *schedule, const char *stage,
                             const TwStmt **store) {
  LoopWalk walk = {arena, .stage = stage};
  tw_stmt_visit(tw_schedule_get_unpipelined_nest(arena, schedule)->body,
                &(TwVisitor){enter_stmt, leave_stmt, .data = &walk});
  if (store)
    *store = walk.store;
  return walk.around;
}

TwStmts tw_list_touching(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  TwDeviceTouches touches = tw_schedule_list_touches(arena, schedule, NULL);
  TwStmts stmts = {0};
  for (int i = 0; i < touches.count; i++) {
    const TwStmt *stmt = touches.at[i].stmt;
    if (touches.at[i].cause == TW_CAUSE_NO_INIT && stmt->body)
      stmt = tw_stmt_list(arena, stmt->body, TW_STMT_STORE).at[0];
    if ((!stage || g_strcmp0(stmt->origin.stage, stage) == 0) &&
        (stmts.count == 0 || stmts.at[stmts.count - 1] != stmt) &&
        (stmt->kind == TW_STMT_STORE || (stmt->kind == TW_STMT_CALL && stmt->body)))
      tw_append(arena, &stmts, stmt);
  }
  return stmts;
}
