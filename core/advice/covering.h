/* Turns a stage into calls of whichever intrinsic suits it best, with its buffers where they are.
 * Each leaves the proposal alone if it fails. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"
#include "core/advice/tiles.h"

/* A way to make calls of a stage's loops, after splits, a reorder and caches. */
typedef struct {
  const TwIntrinsic *intrinsic;
  TwTile tile;
  int misplaced; /* operands that must first be copied */
  int rating;    /* of tw_equipment_rate */
} TwFitting;
typedef TW_LIST(TwFitting) TwFittings;

/* Whether the operand at `index` of a match must first be copied. */
bool tw_match_misplaces(const TwMatch *match, const TwIntrinsic *intrinsic, int index);
/* The best tile of each intrinsic that has one, the best first. */
TwFittings tw_list_fittings(TwArena *arena, const TwSchedule *schedule,
                            const TwEquipment *equipment, const char *stage);

/* Afterwards the stage's own loops touch no device. With `may_be_thin`, a call may also leave one
 * of its axes idle though the stage has a loop to spare, as in a load of one column at a time. */
bool tw_cover_stage(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                    bool may_be_thin);
/* The same for a copy that moves whole tiles, margins and all, to or from another cache. */
bool tw_cover_padded(TwProposal *proposal, const TwEquipment *equipment, const char *stage);
/* The same for the statements that start its sums, fill its margins, or reload it. */
bool tw_cover_chore(TwProposal *proposal, const TwEquipment *equipment, const TwStmt *store);
