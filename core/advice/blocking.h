/* The loops of a stage that runs on a device. From the outside in they are: those over blocks of
 * the output, those over the turns in a block, those over the reduction, those over the tiles of a
 * block, and those of one call. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"
#include "core/advice/tiles.h"

/* A loop that becomes an axis of the intrinsic. */
typedef struct {
  const char *loop;
  int axis;             /* of the stage; -1 if the loop runs over several */
  int64_t length;       /* of a call */
  int64_t span;         /* of a block, which is a multiple of that */
  int64_t grain;        /* a call takes a multiple of this */
  bool is_copied_whole; /* the copies of a block cannot be shorter than it */
  int64_t turn;         /* 0, or the part of a block that is summed before the next part begins */
} TwBlockAxis;

typedef struct {
  const char *stage;
  TW_LIST(TwBlockAxis) axes;
  TwInts order; /* the stage's spatial axes, as the loops over blocks should take them */
} TwBlocking;

/* No call is longer than `most` along any axis, unless it must be. */
TwBlocking tw_plan_blocks(TwArena *arena, const TwEquipment *equipment,
                          const TwIntrinsic *intrinsic, const TwTile *tile, int64_t most);
/* NULL if the intrinsic has no axis for that one of the stage. */
const TwBlockAxis *tw_blocking_find_axis(const TwBlocking *blocking, int axis);

/* Where the loops of each kind start. */
typedef struct {
  const char *block; /* the same as `call` if a block is one tile */
  const char *call;
  const char *turn; /* or NULL */
  bool is_padded;
  bool needs_zeros; /* a reduction is padded, so the margins of the inputs count */
} TwBlockLoops;

/* Splits and reorders the stage. Loops that the user has arranged keep their order, as far as the
 * output can stay in `memory` through the whole reduction. */
bool tw_propose_blocks(TwProposal *proposal, const TwEquipment *equipment,
                       const TwBlocking *blocking, const TwMemory *memory, TwBlockLoops *loops);
