/* Which intrinsics fit a schedule's loops, and what would make others fit. The steps have been
 * tried on the schedule. */
#pragma once

#include "core/intrinsics/description.h"
#include "core/intrinsics/mismatch.h"
#include "core/schedule/schedule.h"

/* Who finishes a short tile. */
typedef enum {
  TW_FIT_EXACT,       /* there are none */
  TW_FIT_TRUE_LENGTH, /* the intrinsic, which is given the length */
  TW_FIT_FULL_TILES,  /* loops */
  TW_FIT_PADDED,      /* the intrinsic, on a padded tile */
} TwFit;

/* How a TW_STMT_CALL of a schedule's nest treats short tiles. */
TwFit tw_call_get_fit(const TwStmt *call);
/* "every tile is full"; translated. */
const char *tw_fit_describe(TwFit fit);

typedef struct {
  const TwIntrinsic *intrinsic;
  const TwMismatch *mismatch; /* NULL if it fits as the loops stand */
  TwSteps cure;        /* the tensorize, after any repair; none if nothing would make it fit */
  const char *steps;   /* the same, printed; NULL if there are none */
  const char *summary; /* the same, as a translated sentence */
  TwFit fit;           /* after them */
  /* NULL, or the intrinsics that a device lacks, so that the processor still touches it after
   * those steps. The summary ends with these sentences. */
  const char *gaps;
} TwOffer;
typedef TW_LIST(TwOffer) TwOffers;

/* For the region of `stage`.`loop` and all inside it, or with a NULL `loop` for the stage: the
 * intrinsics that fit, then those that can be repaired, then other near misses. Tries many
 * schedules, so keep it off the main thread. */
TwOffers tw_list_offers(TwArena *arena, const TwSchedule *schedule, const char *stage,
                        const char *loop);

/* What dropping `intrinsic` on that loop does; with a NULL `loop`, on the stage as a whole. With no
 * `steps`, it has a `mismatch`. */
TwOffer tw_make_offer(TwArena *arena, const TwSchedule *schedule, const char *stage,
                      const char *loop, const TwIntrinsic *intrinsic);

/* As tw_schedule_apply, but a refusal's first fix is one that does all that the step needs, if
 * there is one: the repair of a `tensorize`, the readers of a `compute_at`, or a new layout for a
 * pack. Steps like it that are accepted follow. With no fix at all, the message names an earlier
 * step that is in the way, if it finds one. */
TwSchedule *tw_schedule_apply_advised(const TwSchedule *schedule, const char *line,
                                      const TwLocation *where, GError **error);
TwSchedule *tw_schedule_apply_text_advised(const TwSchedule *schedule, const char *lines,
                                           GError **error);

/* If `*error` refuses a schedule that touches a device, adds as a fix the steps that would finish
 * it, which go after its last; and names the intrinsics that are missing. */
void tw_offer_finish(GError **error);

/* "New intrinsic from this region". */
typedef struct {
  const char *name;   /* not yet used in the program */
  const char *source; /* the description and a working generic impl, to add to the file */
  const char *step;   /* the tensorize that uses it */
} TwNewIntrinsic;
