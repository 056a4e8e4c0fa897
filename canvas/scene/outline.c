#include "canvas/scene/outline.h"

#include "core/ir/walk.h"

static void flatten(TwArena *arena, const TwStmt *stmt, TwOutline *outline) {
  for (; stmt && (stmt->kind == TW_STMT_ALLOC || stmt->kind == TW_STMT_LET); stmt = stmt->body)
    tw_append(arena, stmt->kind == TW_STMT_ALLOC ? &outline->allocs : &outline->stmts, stmt);
  if (stmt && stmt->kind != TW_STMT_BLOCK)
    tw_append(arena, &outline->stmts, stmt);
  for (int i = 0; stmt && stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    flatten(arena, stmt->block.at[i], outline);
}

TwOutline tw_outline_body(TwArena *arena, const TwStmt *body) {
  TwOutline outline = {0};
  flatten(arena, body, &outline);
  return outline;
}

typedef struct {
  const TwSchedule *schedule;
  const char *stage;
  bool is_shared;
} Owner;

static bool note_owner(const TwStmt *stmt, void *data) {
  Owner *owner = data;
  const char *name = stmt->origin.stage;
  if (!name ||
      (stmt->kind != TW_STMT_FOR && stmt->kind != TW_STMT_STORE && stmt->kind != TW_STMT_CALL))
    return !owner->is_shared;
  owner->stage = owner->stage ? owner->stage : name;
  if (!g_str_equal(name, owner->stage)) {
    const TwStageInfo *stage = tw_schedule_find_stage(owner->schedule, name);
    owner->is_shared |= stage && stage->kind == TW_STAGE_COMPUTED;
  }
  return !owner->is_shared;
}

const char *tw_find_row_owner(const TwSchedule *schedule, const TwStmt *stmt) {
  Owner owner = {.schedule = schedule};
  if (stmt->kind != TW_STMT_LET && !tw_runs_ahead(stmt))
    tw_stmt_visit(stmt, &(TwVisitor){.enter_stmt = note_owner, .data = &owner});
  return owner.is_shared ? NULL : owner.stage;
}

bool tw_runs_ahead(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_IF && stmt->origin.role == TW_ROLE_AHEAD;
}

bool tw_is_prologue(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR && stmt->origin.role == TW_ROLE_AHEAD;
}

int tw_find_pipeline_step(const TwStmt *loop) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts stmts = tw_outline_body(arena, loop->body).stmts;
  for (int i = 0; i < stmts.count; i++)
    if (tw_runs_ahead(stmts.at[i]))
      return stmts.at[i]->origin.step;
  return 0;
}

/* A stage in a memory counts if it only loads, or puts a border around what it loads. */
static bool is_copy(const TwSchedule *schedule, const TwStageInfo *stage) {
  if (stage->kind != TW_STAGE_COMPUTED)
    return stage->kind != TW_STAGE_WRITE_BACK;
  const TwStage *defined = tw_kernel_find_stage(tw_schedule_get_kernel(schedule), stage->tensor);
  return stage->memory && defined && defined->reduction_axes.count == 0 &&
         (defined->value->op == TW_OP_LOAD || defined->value->op == TW_OP_SELECT);
}

bool tw_loop_has_copies(const TwSchedule *schedule, TwPlace loop) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  for (int i = 0; i < stages.count; i++)
    if (!stages.at[i].is_inlined && tw_place_equal(stages.at[i].compute_place, loop) &&
        is_copy(schedule, &stages.at[i]))
      return true;
  return false;
}

bool tw_is_whole_stage_buffer(const TwSchedule *schedule, const TwStmt *alloc) {
  const TwStageInfo *stage = tw_schedule_find_stage(schedule, alloc->alloc.buffer->name);
  return stage && stage->kind == TW_STAGE_COMPUTED && !stage->compute_place.loop;
}
