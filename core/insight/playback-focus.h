/* One element of a recurrence that an iteration computes, and the earlier ones that it needs. */
#pragma once

#include "core/insight/playback-moment.h"

/* Elements of a stage of the recurrence: one, or all that a reduction or an index from data takes.
 */
typedef struct {
  const TwTensor *tensor;
  TwRanges box;
} TwFocusSource;

/* Indices are in the order of the kernel's tensor. */
typedef struct {
  const TwTensor *tensor;
  const TwStoreInsight *store; /* that computes it */
  TwRanges element;            /* none if the iteration computes nothing of it */
  TW_LIST(TwFocusSource) sources;
  int down, across; /* the axes along which most is to be seen; `down` may be -1 */
  /* Under a skew, the step along those axes between elements of one front; otherwise 0. */
  int64_t front_down, front_across;
} TwFocus;

/* Whether the played tensor stands for its recurrence, as the last stage of it in the loop. */
bool tw_playback_has_focus(const TwPlayback *playback, int tensor);
TwFocus tw_moment_find_focus(TwArena *arena, const TwMoment *moment, int tensor);
/* "D[5, 6] needs D[4, 5], D[5, 0:6]" */
const char *tw_describe_focus(TwArena *arena, const TwFocus *focus);
