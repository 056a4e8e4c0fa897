/* A schedule played on its tensors, one iteration of a loop at a time. Nothing runs. */
#pragma once

#include "core/insight/element-set.h"
#include "core/insight/insight.h"
#include "core/schedule/schedule.h"

/* One piece of memory. A pack or a cache is shown in its own layout. Any other buffer is shown as
 * the whole tensor, of which it may hold only a moving part. */
typedef struct {
  const TwTensor *buffer;
  const TwStageInfo *copy; /* the stage of a pack or a cache; else NULL */
  int source;              /* of a copy: the played tensor whose elements it holds; else -1 */
  int rank;
  int64_t *extents; /* as shown, in the order of storage */
  int64_t *buffer_extents;
  int *axes;           /* for each dimension shown, the kernel's */
  int ring_dimension;  /* the one that a sliding window folds, or -1 */
  const TwStmt *alloc; /* NULL for parameters and tables */
  bool is_in_loop;     /* the loop touches it, or a copy of it */
} TwPlayedTensor;

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwInsight *insight;
  TwMachine machine;
  bool uses_device;                /* then the processor's caches are beside the point */
  const TwLoopInsight *loop;       /* NULL for the whole run as one iteration */
  const TwLoopInsight *parallel;   /* around that loop or inside it; NULL on one thread */
  TW_LIST(TwPlayedTensor) tensors; /* in the order of the nest */
  TwStmts path;                    /* from the function's body down to the loop */
  GHashTable *probes;
} TwPlayback;

/* Plays `stage`.`loop`. If there is no such loop it takes the one that explains most, around
 * `stage` if that is one. Any thread may read the result. */
TwPlayback *tw_playback_new(const TwSchedule *schedule, TwBindings sizes, const TwMachine *machine,
                            const char *stage, const char *loop);
void tw_playback_unref(TwPlayback *playback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwPlayback, tw_playback_unref)

/* Each tensor has one gatherer of each kind, at its index × TW_PROBE_KINDS + the kind. */
typedef enum {
  TW_PROBE_READ, /* these two are in the layout shown */
  TW_PROBE_WRITE,
  TW_PROBE_START, /* where the work on an element begins, in the layout of the whole tensor */
  TW_PROBE_OTHER, /* all accesses to a buffer, in the layout that is not shown */
  TW_PROBE_KINDS,
} TwProbeKind;

/* One iteration, and the part of the whole run, from 0 to 1, that stands for it. */
typedef struct {
  TwPosition position;
  double from;
  double to;
} TwIteration;

/* The one at `fraction`, where each loop shares its part equally among its trips. */
TwIteration tw_playback_seek(TwArena *arena, const TwPlayback *playback, double fraction);
/* Moves to the next iteration, or with -1 to the one before. False if there is none. */
bool tw_playback_step(const TwPlayback *playback, int direction, double *fraction);
/* An iteration that is past the start of each loop, where windows are full. */
double tw_playback_find_typical(const TwPlayback *playback);
