/* Chains of caches that carry an operand from one memory to another. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* One read of a stage, or what it writes. */
typedef struct {
  const char *stage;
  const TwStmt *store;
  const TwExpr *access; /* a load; for the output, of the element that is written */
  bool is_output;
  const TwMemory *memory; /* where the stage must find it */
  const char *along;      /* NULL, or the loop along which it must be contiguous there */
  bool packs;             /* the first copy is a pack */
  TwPlace place;          /* of the copies */
} TwCargo;

/* Adds the copies, and makes calls of them. Each of these leaves the proposal alone if it fails. */
bool tw_relay(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo);
/* The same, but the processor first lays the elements out in ordinary memory, at `place`. */
bool tw_relay_staged(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo,
                     TwPlace place);
/* Adds a copy in ordinary memory, which the processor pads, and then those that carry it whole.
 * They stay loops, since their margins are known only once the stage's tiles are padded. */
bool tw_relay_padded(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo);
/* Adds just the copy in the cargo's memory, whose loops are left to the processor. */
bool tw_relay_by_loops(TwProposal *proposal, const TwCargo *cargo);
/* Makes last the dimension of the stage's cache `name` along which it must be contiguous. */
bool tw_turn_cache(TwProposal *proposal, const TwCargo *cargo, const char *name);
