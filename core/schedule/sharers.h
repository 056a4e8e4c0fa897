/* Stages that share loops, by compute_with or as members of a recurrence. Each has loops of its own
 * in the plan, so a step reshapes them all alike. What these functions return is edited. */
#pragma once

#include "core/schedule/words.h"

typedef TW_LIST(TwPlanStage *) TwEditedStages;

/* The stage, then those that share its loops down to `level`. */
TwEditedStages tw_list_sharers(TwPlan *plan, TwPlanStage *stage, int level);
/* The members of its recurrence in the order of running, or else the stage alone. */
TwEditedStages tw_list_members(TwPlan *plan, TwPlanStage *stage);

/* For `sharers`, whose loops from `level` inwards have changed. Members of a recurrence that are
 * both among them share `growth` more loops, and they share none of those loops with the others. */
void tw_keep_sharing(TwPlan *plan, TwEditedStages sharers, int level, int growth);
/* Makes two members of one recurrence share just their first `depth` loops. */
bool tw_share_member_loops(TwPlan *plan, TwPlanStage *a, TwPlanStage *b, int depth, GError **error);
/* Puts `partial`, which rfactor has made of the member `whole`, into its recurrence. `merge` takes
 * the spatial loops that `whole` had, and goes on sharing them. */
void tw_join_factoring(TwPlan *plan, const TwPlanStage *whole, TwPlanStage *partial,
                       TwPlanStage *merge);
