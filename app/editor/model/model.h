/* The state of one window. Every view reads it and listens to its signals, on the main thread.
 *
 * Text is parsed and steps are replayed on other threads, so what is shown may lag behind the
 * latest edit. The getters give what is shown, and always agree with each other; only the source
 * and the history run ahead. To act for the user, first call tw_model_get_latest() or
 * tw_model_catch_up(), which wait for what is pending. So actions have the same effect however
 * quickly they come.
 *
 * Signals, without arguments unless they are given:
 *   edited             the source or the history may have changed
 *   document-changed   an edit, an undo or a newly opened file is shown; others follow as needed
 *   schedule-changed   the schedule on view, or its sizes, inputs, target, compiler or plugins
 *   hints-lost         before those two, if the hints that were lent have gone
 *   hints-found        see tw_model_get_hints()
 *   preview-changed    a preview began, changed or ended
 *   selection-changed
 *   override-changed   a view put a function of its own on the canvas, or took it back
 *   loaded             after those, if the document is a newly opened one
 *   measurements-changed
 *   message (const char *text)   something to tell the user in passing
 *   refused (GError *error)      steps were refused, and the caller left it to the window to say */
#pragma once

#include "app/editor/model/hint-finder.h"
#include "core/document/entries.h"
#include "core/document/history.h"
#include "core/document/replay.h"
#include "core/passes/registry.h"
#include "core/target/machine.h"

#include <gio/gio.h>

#define TW_TYPE_MODEL tw_model_get_type()
G_DECLARE_FINAL_TYPE(TwModel, tw_model, TW, MODEL, GObject)

TwModel *tw_model_new(void);

/* Calls `handler(self, arguments…)` on a signal, for as long as `self` lives. */
#define tw_listen(emitter, signal, handler, self)                                                  \
  g_signal_connect_object(emitter, signal, G_CALLBACK(handler), self, G_CONNECT_SWAPPED)

/* Getters lend what they return until the next change; take a reference to keep it. */

/* Starts a new history, and shows it before it returns. `replay` saves it that work, and may be
 * NULL. Recovered work is not saved. */
void tw_model_load(TwModel *self, const TwDocument *document, const TwReplay *replay,
                   bool is_saved);
/* Both are NULL until a document is loaded. */
const TwDocument *tw_model_get_document(TwModel *self);
const TwHistory *tw_model_get_history(TwModel *self);
/* The document as it was loaded. */
const TwDocument *tw_model_get_origin(TwModel *self);
/* The document with all that has been typed, and its dependencies as they are now; or NULL. */
const TwDocument *tw_model_get_latest(TwModel *self);
/* The same, once it is also shown. */
const TwDocument *tw_model_catch_up(TwModel *self);
/* Whether an edit is still to be shown. */
bool tw_model_is_pending(TwModel *self);
/* Whether a key was typed so lately that another may follow. */
bool tw_model_is_typing(TwModel *self);
/* What a crash would lose, or NULL. It waits for nothing, and is fit only to be stored. */
TwDocument *tw_model_copy_unsaved_work(TwModel *self);

/* One undo. Takes over the reference to `document`, which is made from the latest. */
void tw_model_edit(TwModel *self, TwDocument *document, const char *label);
bool tw_model_can_undo(TwModel *self);
void tw_model_undo(TwModel *self);
void tw_model_redo(TwModel *self);
void tw_model_mark_saved(TwModel *self, const TwDocument *saved);
void tw_model_record(TwModel *self, TwMeasurement measurement);
/* The key of the time of the first `count` listed steps. */
char *tw_model_make_key(TwModel *self, int count);
/* The time of the first `count` listed steps, or NULL if it has not been measured. */
const TwMeasurement *tw_model_find_measurement(TwModel *self, int count);

/* Typed text reaches the document a moment later. */
void tw_model_type_source(TwModel *self, const char *source);
/* Reads the document's dependencies again, if one has changed. */
void tw_model_notice_files(TwModel *self);
const char *tw_model_get_source(TwModel *self);
/* Why the text gives no schedule, or NULL. */
const GError *tw_model_get_problem(TwModel *self);

/* Of the listed steps, those that are off or refused among them. NULL until a kernel has parsed. */
const TwReplay *tw_model_get_replay(TwModel *self);
/* How many listed steps are on view. */
int tw_model_count_viewed(TwModel *self);
void tw_model_view_listed(TwModel *self, int count);
void tw_model_view_all(TwModel *self);
/* Replaces `count` listed steps at `index` with `lines`, unless one of those is refused. */
bool tw_model_splice_steps(TwModel *self, int index, int count, const char *lines, GError **error);
/* The entry that has the listed step at `index`. It is open too while the view stops inside it. */
TwEntry tw_model_get_entry(TwModel *self, int index);
void tw_model_open_entry(TwModel *self, int index, bool is_open);
/* Adds lines, or a `schedule` block, after the step on view. Refused steps are kept, and marked. */
void tw_model_paste_steps(TwModel *self, const char *text);

/* The schedule after the step on view. While the text has an error it is the last good one. NULL
 * until a kernel has parsed. */
const TwSchedule *tw_model_get_schedule(TwModel *self);
/* One binding for each size of that schedule's kernel. */
TwBindings tw_model_get_sizes(TwModel *self);
/* The machine that runs the kernels. */
const TwHost *tw_model_get_host(TwModel *self);
/* That host with the chosen target, for the cost model. */
TwMachine tw_model_get_machine(TwModel *self);
/* A name such as "native" or "avx2". */
const char *tw_model_get_target(TwModel *self);
/* The built-in passes and those of the plugins that the user loaded. Never NULL. To add to it, set
 * a copy, since other threads read it; the setter takes a reference. */
const TwRegistry *tw_model_get_registry(TwModel *self);
void tw_model_set_registry(TwModel *self, const TwRegistry *registry);

/* Adds `lines`, a step on each, after the step on view, as one undo, and ends any preview. Several
 * are one entry, whose `title` is derived from them if it is NULL. If one is refused nothing
 * changes; `error` may be NULL to have the window show the refusal and fixes. */
bool tw_model_add_entry(TwModel *self, const char *title, const char *lines, GError **error);
/* The same with no title. */
bool tw_model_add_steps(TwModel *self, const char *lines, GError **error);
/* Rewrites a step, and replays those after it. `number` is TwOrigin.step or TwStep.number in the
 * schedule on view, so the caller has caught up. Empty or NULL `lines` delete it. Errors are as
 * above. */
bool tw_model_replace_step(TwModel *self, int number, const char *lines, GError **error);
/* Switches off the step with that number, which stays in the list. */
void tw_model_disable_step(TwModel *self, int number);

/* For the schedule on view, the best first. NULL until they are found: the first call after a
 * change of schedule starts the search, and `hints-found` ends it. */
const TwHints *tw_model_get_hints(TwModel *self);
/* Adds the steps of one of those as an entry, unless a pending edit turns out to have outdated it.
 */
bool tw_model_take_hint(TwModel *self, const TwHint *hint);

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

/* A line for each thing in the document that needs the user's consent before it may run. */
GStrv tw_model_list_unconsented(TwModel *self);
/* For work that the user did not ask for: whether it may start, as things are now. */
bool tw_model_may_run(TwModel *self);

/* Emits `message`. The text is plain. */
void tw_model_tell(TwModel *self, const char *text);
