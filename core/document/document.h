/* A document is a value: kernel text, named lists of steps, and the user's choices. Each edit
 * returns a new document and leaves the old one whole. Any thread may read one.
 *
 * See also files.h (loading and saving), entries.h, overwrite.h, versions.h, replay.h,
 * history.h, recovery.h and consent.h.
 *
 * A field named `extras` is a JSON object of the members that a project had there and Tilewright
 * does not know, which it saves again; or NULL. */
#pragma once

#include "core/base/dependencies.h"
#include "core/base/duration.h"
#include "core/language/heading.h"

typedef struct {
  const char *text;
  bool is_off;
  const char *note;    /* the comment lines above it, with their `#`, or NULL */
  const char *comment; /* the comment after it, with its `#`, or NULL */
  TwLocation where;    /* its place in a `.tw` file; otherwise the line is 0 */
  /* These are alike for all steps of an entry: see entries.h. */
  int entry;         /* the place of its first step, from 1; 0 for a step on its own */
  const char *title; /* or NULL */
  bool is_open;      /* its lines are on show. That is not saved, and is no edit */
} TwListedStep;
typedef TW_LIST(TwListedStep) TwListedSteps;

typedef struct {
  const char *kernel;
  const char *name;     /* the full one, with any `for` and `when`: see heading.h */
  const char *note;     /* the comment lines above the block, or NULL */
  const char *end_note; /* those after its last step, or NULL */
  TwListedSteps steps;
  const char *extras;
} TwNamedSchedule;

typedef struct {
  const char *name;
  int64_t value;
} TwChosenSize;

/* A `.npy` file that the user chose for a tensor, or the value of a scalar. */
typedef struct {
  const char *name;
  const char *path; /* absolute; saved relative to the project. NULL for a scalar */
  const char *value;
  const char *extras;
} TwChosenInput;

/* Calls on a quiet machine differ by less. */
#define TW_BUSY_SPREAD 0.25

typedef struct {
  const char *key; /* from tw_document_make_key: what was measured */
  double seconds;  /* the best */
  double median_seconds;
  double spread; /* relative to the median */
  double gflops;
  bool is_busy; /* other work disturbed it, so it is shown as that, and never saved */
  const char *extras;
  bool has_ticks; /* of the target's clock, which then count in place of the seconds */
  int64_t ticks;
  bool has_loops; /* with ticks: the processor computes too */
} TwMeasurement;

/* One that is not known, for NULL. */
TwDuration tw_measurement_get_duration(const TwMeasurement *measurement);

typedef struct {
  TwArena *arena;
  const char *path; /* NULL until it is saved */
  const char *source;
  const TwProgram *program;    /* of the last source that parsed; NULL if none has */
  const GError *source_error;  /* why `source` does not parse, or NULL */
  TwDependencies dependencies; /* as they were when `source` was parsed */
  TW_LIST(TwNamedSchedule) schedules;
  const char *kernel;   /* the chosen one, which is in `program` if that has any; or NULL */
  const char *schedule; /* the chosen one of that kernel, never NULL; it may not be listed yet */
  const char *target;   /* NULL for the default */
  const char *compiler; /* NULL for the default. Running it needs consent */
  int threads;          /* 0 for the default */
  TW_LIST(TwChosenSize) sizes;
  TW_LIST(TwChosenInput) inputs;
  TW_LIST(TwMeasurement) measurements; /* oldest first; the oldest go when there are too many */
  const char *extras;
} TwDocument;

/* Never fails: text that does not parse is kept, with `source_error`. Its `schedule` blocks move
 * out of the source into `schedules`, with their comments. `path` may be NULL. */
TwDocument *tw_document_new(const char *text, const char *path);
TwDocument *tw_document_ref(const TwDocument *document);
void tw_document_unref(TwDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwDocument, tw_document_unref)

/* The chosen kernel, or NULL. */
const TwKernel *tw_document_get_kernel(const TwDocument *document);
/* The chosen target or list of targets, else the program's default. NULL is "native". */
const char *tw_document_get_targets(const TwDocument *document);
/* The steps of the chosen schedule. */
TwListedSteps tw_document_get_steps(const TwDocument *document);
/* With no name, the kernel's last. */
const TwNamedSchedule *tw_document_find_schedule(const TwDocument *document, const char *kernel,
                                                 const char *name);
/* The full names of a kernel's schedules, in order. */
TwStrings tw_document_list_schedules(TwArena *arena, const TwDocument *document,
                                     const char *kernel);
/* The kernel's samples, overridden by the chosen sizes; or the nearest that meet its condition. */
TwBindings tw_document_get_sizes(TwArena *arena, const TwDocument *document,
                                 const TwKernel *kernel);
/* Whether they would be saved alike, apart from their paths and measurements. */
bool tw_document_equal(const TwDocument *a, const TwDocument *b);

/* Parses the text. If the chosen kernel was renamed, its schedules follow it. */
TwDocument *tw_document_with_source(const TwDocument *document, const char *source);
/* Does not parse it, so the result is fit only to be stored. */
TwDocument *tw_document_with_unread_source(const TwDocument *document, const char *source);
/* Moves `schedule` blocks that were typed or pasted into the source to `schedules`. */
TwDocument *tw_document_lift_schedules(const TwDocument *document);
/* Rewrites the relative paths in the source, so that they name the same files from there. */
TwDocument *tw_document_with_path(const TwDocument *document, const char *path);
/* Also chooses that kernel's default schedule. */
TwDocument *tw_document_with_kernel(const TwDocument *document, const char *kernel);
/* Also chooses the schedule that suits it. `target` may be a list. */
TwDocument *tw_document_with_target(const TwDocument *document, const char *target);
TwDocument *tw_document_with_compiler(const TwDocument *document, const char *compiler);
TwDocument *tw_document_with_threads(const TwDocument *document, int threads);
/* A negative value goes back to the sample. */
TwDocument *tw_document_with_size(const TwDocument *document, const char *name, int64_t value);
/* With neither a path nor a value, goes back to random data. */
TwDocument *tw_document_with_input(const TwDocument *document, TwChosenInput input);

/* These edit the chosen schedule. Steps count from 0, and are not judged: see replay.h. */
TwDocument *tw_document_with_steps(const TwDocument *document, TwListedSteps steps);
/* Removes `count` steps at `index` and puts there those of `lines`, which has a step on each line
 * and may be NULL, or a whole pasted `schedule` block. A step that replaces one keeps its comments
 * and its entry. Steps that are only inserted part an entry in two. */
TwDocument *tw_document_splice_steps(const TwDocument *document, int index, int count,
                                     const char *lines);
TwDocument *tw_document_switch_steps(const TwDocument *document, int index, int count, bool is_off);
/* Afterwards the first of them is at `to`. */
TwDocument *tw_document_move_steps(const TwDocument *document, int index, int count, int to);
/* Makes them one entry, if they are several. A NULL `title` is derived from them. */
TwDocument *tw_document_join_steps(const TwDocument *document, int index, int count,
                                   const char *title);
/* These act on the entry that has the step at `index`. */
TwDocument *tw_document_separate_entry(const TwDocument *document, int index);
TwDocument *tw_document_open_entry(const TwDocument *document, int index, bool is_open);

/* These act on the schedules of the chosen kernel. */
TwDocument *tw_document_choose_schedule(const TwDocument *document, const char *name);
/* Adds one and chooses it. Refuses a full name that is taken, or that a file could not have. */
TwDocument *tw_document_add_schedule(const TwDocument *document, const char *name,
                                     TwListedSteps steps, GError **error);
TwDocument *tw_document_rename_schedule(const TwDocument *document, const char *name,
                                        const char *new_name, GError **error);
TwDocument *tw_document_remove_schedule(const TwDocument *document, const char *name);

/* A digest of all that a time depends on: the source and its dependencies, the kernel, the first
 * `step_count` of `steps` but for those switched off, the sizes, the target, the compiler and the
 * threads. */
char *tw_document_make_key(const TwDocument *document, TwListedSteps steps, int step_count);
const TwMeasurement *tw_document_find_measurement(const TwDocument *document, const char *key);
TwDocument *tw_document_with_measurement(const TwDocument *document, TwMeasurement measurement);
TwDocument *tw_document_with_measurements_of(const TwDocument *document, const TwDocument *other);
