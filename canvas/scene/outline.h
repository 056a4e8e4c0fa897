/* A nest as the canvas reads it: what follows what, and which stage's row each part belongs to. */
#pragma once

#include "core/schedule/schedule.h"

/* What a body runs, without the scopes that its buffers and names open. */
typedef struct {
  TwStmts stmts;  /* in order. A TW_STMT_LET stands for its name alone, and its body follows it. */
  TwStmts allocs; /* likewise without their bodies */
} TwOutline;

/* `body` may be NULL. */
TwOutline tw_outline_body(TwArena *arena, const TwStmt *body);

/* The stage whose row stands for `stmt`: NULL if it holds several, leaving caches aside. */
const char *tw_find_row_owner(const TwSchedule *schedule, const TwStmt *stmt);

/* Whether it is the part of a pipeline's iteration that fills the copies for a later one. */
bool tw_runs_ahead(const TwStmt *stmt);
/* Whether it is the loop that fills them for the first iterations. */
bool tw_is_prologue(const TwStmt *stmt);
/* The number of the step that made a loop a pipeline, or 0. */
int tw_find_pipeline_step(const TwStmt *loop);
/* Whether copies are placed at the loop, which a pipeline could fill ahead. */
bool tw_loop_has_copies(const TwSchedule *schedule, TwPlace loop);

/* Whether the buffer is that of a stage at the root. A pipeline starts with one for every stage, so
 * each is shown only when its stage is open. */
bool tw_is_whole_stage_buffer(const TwSchedule *schedule, const TwStmt *alloc);
