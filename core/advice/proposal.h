/* Steps that are being tried on a schedule. A value, whose schedules live as long as its arena. */
#pragma once

#include "core/intrinsics/tensorize.h"
#include "core/schedule/schedule.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule; /* after `steps` */
  TwSteps steps;
  const GError *refusal; /* of the last step that was refused */
  const char *summary;   /* what a recipe says of its steps, or NULL */
  const char *gaps;      /* sentences on the intrinsics that a device lacks, or NULL */
  const char *hindrance; /* of a repair, even one that failed: see hindrances.h */
} TwProposal;

/* Adds a step that lives in the arena, unless it is refused. */
bool tw_proposal_add(TwProposal *proposal, const TwStep *step);
/* With the arguments of tw_step. It does not set `refusal`, which makes it quicker. */
#define tw_proposal_try(proposal, ...)                                                             \
  tw_proposal_try_step(proposal, tw_step((proposal)->arena, __VA_ARGS__))
bool tw_proposal_try_step(TwProposal *proposal, const TwStep *step);
/* Splits `*loop`, which then names the inner half; `outer`, unless it is NULL, names the other. */
bool tw_proposal_split(TwProposal *proposal, TwPlace *loop, int64_t factor, TwTail tail,
                       TwPlace *outer);
/* Packs the read `load` in `store`, a statement of the nest, with only the options that it takes to
 * tell that read from others. `scope` may be NULL. */
bool tw_proposal_pack(TwProposal *proposal, const TwStmt *store, const TwExpr *load, TwPlace place,
                      const char *name, const char *scope);
/* Makes `loops` the innermost of the stage, in that order, unless they are. */
bool tw_proposal_sink(TwProposal *proposal, const char *stage, TwStrings loops);
/* Adds a sentence to the summary. */
void tw_proposal_say(TwProposal *proposal, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Gives `error` the refusal. Returns false. */
bool tw_proposal_fail(const TwProposal *proposal, GError **error);
/* With the intrinsic and the choices of `region`. */
bool tw_proposal_tensorize(TwProposal *proposal, const char *stage, const char *loop,
                           const TwRegion *region);
