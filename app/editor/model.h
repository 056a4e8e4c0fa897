/* The state of one window. Every view reads it and listens to its signals, on the main thread.
 *
 * Signals, without arguments unless they are given:
 *   document-changed   an edit, an undo or a newly opened file; the others follow as needed
 *   schedule-changed   the schedule on view, or its sizes, target or threads
 *   preview-changed    a preview began, changed or ended
 *   selection-changed
 *   override-changed   a view put a function of its own on the canvas, or took it back
 *   message (const char *text)   something to tell the user in passing */
#pragma once

#include "core/schedule/schedule.h"

#include <gio/gio.h>

#define TW_TYPE_MODEL tw_model_get_type()
G_DECLARE_FINAL_TYPE(TwModel, tw_model, TW, MODEL, GObject)

/* Getters lend what they return until the next change; take a reference to keep it. */

/* The schedule after the step on view. While the text has an error it is the last good one. NULL
 * until a kernel has parsed. */
const TwSchedule *tw_model_get_schedule(TwModel *self);
/* One binding for each size of that schedule's kernel. */
TwBindings tw_model_get_sizes(TwModel *self);
/* A name such as "native" or "avx2". */
const char *tw_model_get_target(TwModel *self);
int tw_model_get_threads(TwModel *self);

/* Adds `lines`, a step on each, after the step on view, as one undo, and ends any preview. If one
 * is refused nothing changes; `error` may be NULL to have the window show the refusal and fixes. */
bool tw_model_add_steps(TwModel *self, const char *lines, GError **error);
/* Rewrites a step, and replays those after it. `number` is TwOrigin.step or TwStep.number in the
 * schedule on view. Empty `lines` delete it. Errors are as above. */
bool tw_model_replace_step(TwModel *self, int number, const char *lines, GError **error);
/* Switches off the step with that number, which stays in the list. */
void tw_model_disable_step(TwModel *self, int number);
/* Shows the schedule as it was after the step with that number; 0 is no steps. */
void tw_model_view_step(TwModel *self, int number);

/* What a drop would give: the steps list shows `lines`, and the C its changed lines. A NULL
 * `schedule` ends the preview. It is cheap, as the C is made on another thread. */
void tw_model_set_preview(TwModel *self, const TwSchedule *schedule, const char *lines);
const TwSchedule *tw_model_get_preview(TwModel *self);
const char *tw_model_get_preview_lines(TwModel *self);

/* A loop if `loop` is set, else the statements of `stage`, or a tensor of that name. Nothing is
 * selected if `stage` is NULL. The names are those of TwOrigin. */
typedef struct {
  const char *stage;
  const char *loop;
} TwSelection;

TwSelection tw_model_get_selection(TwModel *self);
void tw_model_select(TwModel *self, const char *stage, const char *loop);

/* A function for the canvas to draw in place of the schedule's nest, without gestures, such as the
 * IR after a pass. NULL takes it back, as does any change of schedule. */
void tw_model_set_override(TwModel *self, const TwFunc *func, const char *title);
const TwFunc *tw_model_get_override(TwModel *self);
const char *tw_model_get_override_title(TwModel *self);

/* Emits `message`. The text is plain. */
void tw_model_tell(TwModel *self, const char *text);
