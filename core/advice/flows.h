/* How values pass between the stages of a schedule: who reads a stage, and whether
 * a call or the processor writes it. */
#pragma once

#include "core/advice/proposal.h"

/* The stages that read a tensor or a stage, inlined ones too. Write-backs do not count. */
TwStrings tw_list_readers(TwArena *arena, const TwSchedule *schedule, const char *name);
/* NULL if there are none, or several. */
const TwStageInfo *tw_find_sole_reader(TwArena *arena, const TwSchedule *schedule,
                                       const char *name);
/* The stage that writes its buffer: one of its write-backs, or else itself. */
const TwStageInfo *tw_find_writer(TwArena *arena, const TwSchedule *schedule,
                                  const TwStageInfo *stage);
bool tw_stage_info_reduces(const TwStageInfo *stage);
bool tw_stage_info_is_read_copy(const TwStageInfo *stage);
/* Whether it computes a tensor that the caller does not see. */
bool tw_stage_info_is_intermediate(const TwStageInfo *stage);
/* Whether its loops are still one for each axis, and in their order. */
bool tw_stage_info_is_unsplit(const TwStageInfo *stage);

/* Whether a statement is the stage's own work, and not an initial value, a margin or a reload. */
bool tw_role_is_own(TwRole role);
/* The call that its loops have become, or NULL. */
const TwStmt *tw_find_call(TwArena *arena, const TwSchedule *schedule, const char *stage);
/* Turns its call back into loops, if it has one. */
bool tw_proposal_release(TwProposal *proposal, const char *stage);
/* The same for each call that would not take the buffer of that name if it were in `memory`. */
bool tw_proposal_release_buffer(TwProposal *proposal, const char *buffer, const TwMemory *memory);
/* The loops that steps can name around a stage's store, but for those of its call. `store` may be
 * NULL. */
TwStmts tw_list_loops_around(TwArena *arena, const TwSchedule *schedule, const char *stage,
                             const TwStmt **store);

/* The stores that touch a device, and the calls whose loops may; of one stage, or with NULL of all.
 */
TwStmts tw_list_touching(TwArena *arena, const TwSchedule *schedule, const char *stage);
