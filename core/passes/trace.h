/* Runs a sequence of passes over a module, and keeps what each one left. */
#pragma once

#include "core/passes/pass.h"

typedef enum {
  TW_PASS_PENDING, /* an earlier one failed, or the run stopped before it */
  TW_PASS_RAN,
  TW_PASS_ABOVE_LEVEL,
  TW_PASS_DISABLED,
  TW_PASS_MISSING, /* a step names it, but it is not loaded */
  TW_PASS_FAILED,
} TwPassState;

/* One place in a sequence. */
typedef struct {
  TwPass pass;      /* of a missing one, only the name and options */
  const char *only; /* the one function that it is for, or NULL for all */
  TwStrings except; /* functions whose schedules switch it off */
  int step;         /* the `pass` step that added, configured or switched it off, from 1; or 0 */
  bool is_standard; /* of the default pipeline */
  bool is_off;
  bool is_required; /* it runs whatever the level */
  TwLocation where;

  TwPassState state;
  const TwModule *module; /* after it; NULL if it is pending, missing or failed */
  bool has_changed;       /* whether any function differs from before */
  double seconds;
} TwPassRun;
typedef TW_LIST(TwPassRun) TwPassRuns;

typedef struct {
  TwArena *arena;
  const TwModule *input;
  TwPassRuns runs;
  const TwModule *output; /* NULL if there is an error */
  const GError *error;
} TwTrace;

/* Runs `sequence` in order, verifying the IR after each pass. Never NULL: see its `error`.
 * The strings in `sequence` are borrowed. It takes over `error`, which is NULL unless the sequence
 * could not be planned; then nothing runs. */
TwTrace *tw_trace_new(const TwModule *module, TwPassRuns sequence, const TwPassConfig *config,
                      GError *error);
void tw_trace_unref(TwTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTrace, tw_trace_unref)

/* The module that run `index` saw, or NULL if it was not reached. */
const TwModule *tw_trace_get_before(const TwTrace *trace, int index);
