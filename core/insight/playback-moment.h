/* What one iteration of a playback does to each tensor. */
#pragma once

#include "core/insight/playback.h"

/* An element has the first of these that applies. */
typedef enum {
  TW_ELEMENT_WRITTEN,
  TW_ELEMENT_READ,
  TW_ELEMENT_KEPT, /* touched earlier in a buffer that still lives, and read again before it goes */
  TW_ELEMENT_DONE, /* touched earlier */
  TW_ELEMENT_UNTOUCHED,
} TwElementState;

/* Its sets and boxes are in the layout shown, and a box is empty if it has no ranges. */
typedef struct {
  const TwPlayedTensor *tensor;
  TwElementSet states[TW_ELEMENT_UNTOUCHED]; /* they overlap */
  TwElementSet again;                        /* written now, and not computed for the first time */
  TwElementSet touched;                      /* written or read */
  TwRanges box;                              /* around those */
  TwRanges held;   /* by its buffer, if that outlives the iteration and is less than the tensor */
  TwRanges copied; /* what the iteration reaches through packs and caches */
  TW_LIST(TwRanges) threads; /* around each thread's part, unless those are all the same */
  bool is_private;           /* each thread has a buffer of its own */
  bool is_rough;             /* the sets may hold too much */

  double elements;        /* that are touched */
  double rows;            /* that they are in */
  double buffer_elements; /* that hold them: fewer, where a buffer is reused */
  double lines;           /* of the cache, that hold those */
  double reads;
  double read_before;  /* elements read now, which earlier iterations read too */
  double read_later;   /* elements touched now, which later iterations read */
  double computed;     /* elements */
  double computations; /* of those */
  double computed_again;
} TwTensorMoment;

typedef struct {
  TwArena *arena; /* keeps the playback */
  const TwPlayback *playback;
  TwIteration iteration;
  TW_LIST(TwTensorMoment) tensors; /* as in the playback */
  double lines;
  bool is_rough;
  int threads; /* that have work; 0 without a parallel loop */
  int thread;  /* that runs the iteration, from 1; 0 if they share it */
} TwMoment;

/* The iteration at `fraction`, as for tw_playback_seek(). */
TwMoment *tw_moment_new(const TwPlayback *playback, double fraction);
TwMoment *tw_moment_ref(const TwMoment *moment);
void tw_moment_unref(TwMoment *moment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwMoment, tw_moment_unref)

/* The first state that any element in `box` has. */
TwElementState tw_moment_get_state(const TwTensorMoment *moment, const TwRange *box);
