/* An edit passes through two stages, each on another thread:
 *
 *   typed text ─parse→ the latest document, in the history ─replay→ the shown document
 *
 * Every parse goes into the history, even if more has been typed since, so that steady typing still
 * gets there. A replay is dropped as soon as the latest document is another. Edits of anything but
 * the text start at the second stage, from the latest document. If the shown replay already has all
 * their steps, as after undoing an added step, they are shown at once. */
#include "app/editor/model/model.h"

#include "app/editor/model/worker.h"
#include "core/advice/advice.h"
#include "core/document/consent.h"

enum { TYPING_DELAY_MS = 200, TYPING_PAUSE_US = 1500 * 1000, VIEW_ALL = G_MAXINT };

struct _TwModel {
  GObject parent_instance;
  TwHistory *history;
  TwDocument *origin;
  TwWorker *parser;
  TwWorker *replayer;
  TwHintFinder *hint_finder;

  TwDocument *shown; /* the document from which the fields below were made */
  TwReplay *replay;
  GError *replay_error;
  TwSchedule *schedule;
  TwArena *sizes_arena;
  TwBindings sizes;
  int shown_count; /* of the listed steps that are on view */
  int viewed;      /* the same for the latest document, or VIEW_ALL */
  TwRegistry *registry;

  char *typed_source; /* until it is in the history */
  guint typing_timer;
  gint64 typed_at;
  int typing_burst;

  TwSchedule *preview;
  char *preview_lines;
  char *selected_stage;
  char *selected_loop;
  TwFunc *override;
  char *override_title;
};

G_DEFINE_FINAL_TYPE(TwModel, tw_model, G_TYPE_OBJECT)

TwModel *tw_model_new(void) {
  return g_object_new(TW_TYPE_MODEL, NULL);
}

static bool have_same_inputs(const TwDocument *a, const TwDocument *b) {
  for (int i = 0; a->inputs.count == b->inputs.count && i < a->inputs.count; i++) {
    TwChosenInput x = a->inputs.at[i], y = b->inputs.at[i];
    if (!g_str_equal(x.name, y.name) || g_strcmp0(x.path, y.path) != 0 ||
        g_strcmp0(x.value, y.value) != 0)
      return false;
  }
  return a->inputs.count == b->inputs.count;
}

static bool have_same_choices(const TwDocument *a, const TwDocument *b) {
  return have_same_inputs(a, b) && a->threads == b->threads &&
         g_strcmp0(a->target, b->target) == 0 && g_strcmp0(a->compiler, b->compiler) == 0;
}

static bool have_same_values(TwBindings a, TwBindings b) {
  for (int i = 0; a.count == b.count && i < a.count; i++)
    if (a.at[i].value != b.at[i].value)
      return false;
  return a.count == b.count;
}

/* After the first `count` listed steps, or all of them if there are fewer. */
static const TwSchedule *find_schedule(const TwReplay *replay, int count) {
  count = MIN(count, replay->steps.count);
  return count > 0 ? replay->steps.at[count - 1].schedule : replay->start;
}

/* Returns whether the schedule or its sizes changed. Unchanged, the lent ones stay valid. */
static bool update_schedule(TwModel *self) {
  const TwSchedule *schedule = self->replay ? find_schedule(self->replay, self->viewed) : NULL;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings sizes = {0};
  if (schedule)
    sizes = tw_document_get_sizes(arena, self->shown, tw_schedule_get_kernel(schedule));
  if (schedule == self->schedule && have_same_values(sizes, self->sizes))
    return false;

  g_autoptr(TwSchedule) old = self->schedule;
  self->schedule = schedule ? tw_schedule_ref(schedule) : NULL;
  g_clear_pointer(&self->sizes_arena, tw_arena_unref);
  self->sizes = tw_list_copy(arena, sizes);
  self->sizes_arena = g_steal_pointer(&arena);
  return true;
}

static bool is_stale(TwModel *self) {
  return self->history &&
         tw_dependencies_have_changed(&tw_history_get(self->history)->dependencies);
}

/* The work of either stage. */
typedef struct {
  TwDocument *document; /* a parse replaces it */
  char *source;
  char *group;      /* of the undo; NULL if only the dependencies have changed */
  TwReplay *replay; /* to start from, and then the result; or NULL */
  int viewed;
} Revision;

static void revision_free(void *data) {
  Revision *job = data;
  tw_document_unref(job->document);
  g_clear_pointer(&job->replay, tw_replay_unref);
  g_free(job->source);
  g_free(job->group);
  g_free(job);
}

static Revision *revision_new(TwModel *self) {
  Revision *job = g_new0(Revision, 1);
  job->document = tw_document_ref(tw_history_get(self->history));
  job->viewed = self->viewed;
  return job;
}

/* `replay` is of the latest document, and is taken over; or it is NULL, and `error` says why. */
static void show(TwModel *self, TwReplay *replay, const GError *error) {
  g_autoptr(TwDocument) old_document = self->shown;
  g_autoptr(TwReplay) old_replay = self->replay;
  self->shown = tw_document_ref(tw_history_get(self->history));
  self->replay = replay;
  self->shown_count = replay ? MIN(self->viewed, replay->steps.count) : 0;
  g_clear_error(&self->replay_error);
  self->replay_error = error ? g_error_copy(error) : NULL;
  bool changed =
      update_schedule(self) || !old_document || !have_same_choices(old_document, self->shown);

  if (changed) {
    tw_hint_finder_forget(self->hint_finder);
    g_signal_emit_by_name(self, "hints-lost");
  }
  tw_model_set_preview(self, NULL, NULL);
  if (changed)
    tw_model_set_override(self, NULL, NULL);
  g_signal_emit_by_name(self, "document-changed");
  if (changed)
    g_signal_emit_by_name(self, "schedule-changed");
}

static void replay_steps(void *data, GCancellable *cancellable, GError **error) {
  Revision *job = data;
  g_autoptr(TwReplay) previous = job->replay;
  job->replay = tw_document_replay_part(job->document, G_MAXINT, previous, cancellable, error);
  if (!job->replay || g_cancellable_is_cancelled(cancellable))
    return;
  /* A schedule makes these when they are first asked for, which must not be during a frame. */
  const TwSchedule *viewed = find_schedule(job->replay, job->viewed);
  tw_schedule_get_nest(viewed);
  tw_schedule_get_dependences(viewed);
  tw_schedule_get_stages(viewed);
}

static void on_replayed(void *owner, void *data, const GError *error) {
  show(owner, g_steal_pointer(&((Revision *)data)->replay), error);
}

/* Starts the second stage. `previous` is the replay to start from, or NULL. */
static void follow_history(TwModel *self, const TwReplay *previous) {
  static const TwJobKind replaying = {replay_steps, on_replayed, .free = revision_free};
  const TwDocument *latest = tw_history_get(self->history);
  if (tw_replay_covers(previous, latest)) {
    tw_worker_cancel(self->replayer);
    show(self, tw_document_replay(latest, previous, NULL), NULL);
  } else {
    Revision *job = revision_new(self);
    job->replay = previous ? tw_replay_ref(previous) : NULL;
    tw_worker_start(self->replayer, &replaying, job);
  }
  g_signal_emit_by_name(self, "edited");
}

static void parse(void *data, GCancellable *cancellable, GError **error) {
  Revision *job = data;
  g_autoptr(TwDocument) old = job->document;
  job->document = tw_document_with_source(old, job->source);
}

static void on_parsed(void *owner, void *data, const GError *error) {
  TwModel *self = owner;
  Revision *job = data;
  /* Of the history, only the measurements can have changed meanwhile. */
  g_autoptr(TwDocument) next =
      tw_document_with_measurements_of(job->document, tw_history_get(self->history));
  if (job->group)
    tw_history_push(self->history, next, _("Typing"), job->group);
  else
    tw_history_replace(self->history, next);
  if (g_strcmp0(self->typed_source, job->source) == 0)
    g_clear_pointer(&self->typed_source, g_free);
  follow_history(self, self->replay);
}

/* Starts the first stage, on the typed text if there is any. */
static void start_parsing(TwModel *self) {
  static const TwJobKind parsing = {parse, on_parsed, .free = revision_free};
  Revision *job = revision_new(self);
  job->source = g_strdup(tw_model_get_source(self));
  job->group = self->typed_source ? g_strdup_printf("typing %d", self->typing_burst) : NULL;
  tw_worker_start(self->parser, &parsing, job);
}

static gboolean on_typing_delay(void *data) {
  TwModel *self = data;
  if (tw_worker_is_busy(self->parser))
    return G_SOURCE_CONTINUE;
  self->typing_timer = 0;
  if (self->typed_source)
    start_parsing(self);
  return G_SOURCE_REMOVE;
}

/* A document that was made earlier may have read its dependencies before they last changed. */
static void return_to_document(TwModel *self, const TwReplay *previous) {
  self->viewed = VIEW_ALL;
  self->typing_burst++;
  if (is_stale(self)) {
    start_parsing(self);
    tw_worker_finish(self->parser);
  } else {
    follow_history(self, previous);
  }
}

static void drop_typing(TwModel *self) {
  tw_worker_cancel(self->parser);
  g_clear_handle_id(&self->typing_timer, g_source_remove);
  g_clear_pointer(&self->typed_source, g_free);
}

void tw_model_load(TwModel *self, const TwDocument *document, const TwReplay *replay,
                   bool is_saved) {
  drop_typing(self);
  g_autoptr(TwDocument) old_origin = self->origin;
  g_autoptr(TwHistory) old_history = self->history;
  self->origin = tw_document_ref(document);
  self->history = tw_history_new(document, is_saved);
  tw_model_select(self, NULL, NULL);
  return_to_document(self, replay);
  tw_worker_finish(self->replayer);
  g_signal_emit_by_name(self, "loaded");
}

const TwDocument *tw_model_get_document(TwModel *self) {
  return self->shown;
}

const TwHistory *tw_model_get_history(TwModel *self) {
  return self->history;
}

const TwDocument *tw_model_get_origin(TwModel *self) {
  return self->origin;
}

void tw_model_edit(TwModel *self, TwDocument *document, const char *label) {
  g_assert(!self->typed_source && !tw_worker_is_busy(self->parser));
  const TwDocument *old = tw_history_get(self->history);
  if (g_strcmp0(old->kernel, document->kernel) != 0 ||
      !g_str_equal(old->schedule, document->schedule))
    self->viewed = VIEW_ALL;
  tw_history_push(self->history, document, label, NULL);
  tw_document_unref(document);
  follow_history(self, self->replay);
}

static void travel(TwModel *self, bool (*move)(TwHistory *)) {
  if (tw_model_get_latest(self) && move(self->history))
    return_to_document(self, self->replay);
}

void tw_model_undo(TwModel *self) {
  travel(self, tw_history_undo);
}

void tw_model_redo(TwModel *self) {
  travel(self, tw_history_redo);
}

void tw_model_mark_saved(TwModel *self, const TwDocument *saved) {
  g_assert(!self->typed_source && !tw_worker_is_busy(self->parser));
  tw_history_mark_saved(self->history, saved);
  follow_history(self, self->replay);
}

void tw_model_record(TwModel *self, TwMeasurement measurement) {
  g_autoptr(TwDocument) next =
      tw_document_with_measurement(tw_history_get(self->history), measurement);
  g_autoptr(TwDocument) old = self->shown;
  tw_history_replace(self->history, next);
  self->shown = tw_document_with_measurements_of(old, next);
  g_signal_emit_by_name(self, "measurements-changed");
}

/* Refused steps at the end leave the schedule as it was, and so must its time be. */
char *tw_model_make_key(TwModel *self, int count) {
  while (self->replay && count > 0 && count <= self->replay->steps.count &&
         tw_replay_count_applied(self->replay, count - 1, 1) == 0)
    count--;
  return tw_document_make_key(self->shown, tw_document_get_steps(self->shown), count);
}

const TwMeasurement *tw_model_find_measurement(TwModel *self, int count) {
  const TwDocument *document = tw_model_get_document(self);
  if (!document || document->measurements.count == 0)
    return NULL;
  g_autofree char *key = tw_model_make_key(self, count);
  return tw_document_find_measurement(document, key);
}

void tw_model_notice_files(TwModel *self) {
  if (self->typed_source || tw_worker_is_busy(self->parser) || !is_stale(self))
    return;
  start_parsing(self);
  tw_model_tell(self, _("A file that this document uses has changed, and was read again."));
}

const TwDocument *tw_model_get_latest(TwModel *self) {
  tw_worker_finish(self->parser);
  if (self->typed_source)
    start_parsing(self);
  tw_model_notice_files(self);
  tw_worker_finish(self->parser);
  return self->history ? tw_history_get(self->history) : NULL;
}

const TwDocument *tw_model_catch_up(TwModel *self) {
  tw_model_get_latest(self);
  tw_worker_finish(self->replayer);
  return self->shown;
}

bool tw_model_is_pending(TwModel *self) {
  return self->typed_source || tw_worker_is_busy(self->parser) || tw_worker_is_busy(self->replayer);
}

bool tw_model_is_typing(TwModel *self) {
  return g_get_monotonic_time() - self->typed_at <= TYPING_PAUSE_US;
}

TwDocument *tw_model_copy_unsaved_work(TwModel *self) {
  if (self->typed_source)
    return tw_document_with_unread_source(tw_history_get(self->history), self->typed_source);
  bool is_modified = self->history && tw_history_is_modified(self->history);
  return is_modified ? tw_document_ref(tw_history_get(self->history)) : NULL;
}

bool tw_model_can_undo(TwModel *self) {
  return self->typed_source || (self->history && tw_history_get_undo_label(self->history));
}

void tw_model_type_source(TwModel *self, const char *source) {
  self->typing_burst += !tw_model_is_typing(self);
  self->typed_at = g_get_monotonic_time();
  g_free(self->typed_source);
  self->typed_source = g_strdup(source);
  /* Further keys do not put it off, so that the views follow steady typing. */
  if (!self->typing_timer)
    self->typing_timer = g_timeout_add(TYPING_DELAY_MS, on_typing_delay, self);
  g_signal_emit_by_name(self, "edited");
}

const char *tw_model_get_source(TwModel *self) {
  if (self->typed_source)
    return self->typed_source;
  return self->history ? tw_history_get(self->history)->source : "";
}

const GError *tw_model_get_problem(TwModel *self) {
  return self->shown && self->shown->source_error ? self->shown->source_error : self->replay_error;
}

const TwReplay *tw_model_get_replay(TwModel *self) {
  return self->replay;
}

int tw_model_count_viewed(TwModel *self) {
  return self->shown_count;
}

void tw_model_view_listed(TwModel *self, int count) {
  if (!self->replay)
    return;
  int listed = tw_document_get_steps(tw_history_get(self->history)).count;
  self->viewed = count >= listed ? VIEW_ALL : MAX(count, 0);
  if (!tw_worker_is_busy(self->replayer))
    follow_history(self, self->replay);
}

void tw_model_view_all(TwModel *self) {
  if (self->viewed != VIEW_ALL)
    tw_model_view_listed(self, VIEW_ALL);
}

static bool refuse(TwModel *self, const GError *refusal, GError **error) {
  tw_model_set_preview(self, NULL, NULL);
  if (error)
    *error = g_error_copy(refusal);
  else
    g_signal_emit_by_name(self, "refused", refusal);
  return false;
}

static int count_added(TwModel *self, const TwDocument *next) {
  return tw_document_get_steps(next).count - tw_document_get_steps(self->shown).count;
}

/* `next` is the shown document with other steps in place of `count` at `index`. */
static bool try_edit(TwModel *self, const TwDocument *next, int index, int count, const char *label,
                     GError **error) {
  int added = count_added(self, next) + count;
  /* The caller needs the verdict on its own steps. Later ones are left to the other thread. */
  g_autoptr(GError) failure = NULL;
  g_autoptr(TwReplay) replay =
      tw_document_replay_part(next, index + added, self->replay, NULL, &failure);
  if (!replay)
    return refuse(self, failure, error);
  for (int i = index; i < index + added; i++)
    if (replay->steps.at[i].error) {
      /* A replay does not spend time on looking for a repair. */
      TwReplayedStep step = replay->steps.at[i];
      g_autoptr(TwSchedule) none =
          tw_schedule_apply_advised(step.schedule, step.text, NULL, &failure);
      return refuse(self, failure ? failure : step.error, error);
    }

  if (self->viewed != VIEW_ALL && self->viewed >= index + count)
    self->viewed += added - count;
  tw_history_push(self->history, next, label, NULL);
  follow_history(self, replay);
  return true;
}

bool tw_model_splice_steps(TwModel *self, int index, int count, const char *lines, GError **error) {
  g_return_val_if_fail(tw_model_catch_up(self) != NULL, false);
  g_autoptr(TwDocument) next = tw_document_splice_steps(self->shown, index, count, lines);
  bool deletes = count_added(self, next) == -count;
  const char *label = !deletes    ? _("Change step")
                      : count > 1 ? _("Delete steps")
                                  : _("Delete step");
  return try_edit(self, next, index, count, count == 0 ? _("Add step") : label, error);
}

TwEntry tw_model_get_entry(TwModel *self, int index) {
  TwEntry entry = tw_find_entry(tw_document_get_steps(self->shown), index);
  entry.is_open |= self->shown_count > entry.first && self->shown_count < entry.first + entry.count;
  return entry;
}

void tw_model_open_entry(TwModel *self, int index, bool is_open) {
  TwListedSteps steps = tw_document_get_steps(tw_model_catch_up(self));
  if (index >= steps.count)
    return;
  TwEntry entry = tw_find_entry(steps, index);
  int end = entry.first + entry.count;
  if (!is_open && self->viewed > entry.first && self->viewed < end)
    self->viewed = end < steps.count ? end : VIEW_ALL;
  g_autoptr(TwDocument) next = tw_document_open_entry(self->shown, index, is_open);
  tw_history_replace(self->history, next);
  follow_history(self, self->replay);
}

void tw_model_paste_steps(TwModel *self, const char *text) {
  const TwDocument *document = tw_model_catch_up(self);
  TwDocument *next = tw_document_splice_steps(document, tw_model_count_viewed(self), 0, text);
  if (self->viewed != VIEW_ALL)
    self->viewed += count_added(self, next);
  tw_model_edit(self, next, _("Paste steps"));
}

const TwSchedule *tw_model_get_schedule(TwModel *self) {
  return self->schedule;
}

TwBindings tw_model_get_sizes(TwModel *self) {
  return self->sizes;
}

const TwHost *tw_model_get_host(TwModel *self) {
  return tw_host_get_local();
}

TwMachine tw_model_get_machine(TwModel *self) {
  return tw_machine_from_host(tw_model_get_host(self), tw_model_get_target(self));
}

const char *tw_model_get_target(TwModel *self) {
  const char *target = self->shown ? tw_document_get_targets(self->shown) : NULL;
  return target ? target : "native";
}

const TwRegistry *tw_model_get_registry(TwModel *self) {
  return self->registry;
}

void tw_model_set_registry(TwModel *self, const TwRegistry *registry) {
  g_autoptr(TwRegistry) old = self->registry;
  self->registry = tw_registry_ref(registry);
  tw_model_set_override(self, NULL, NULL);
  g_signal_emit_by_name(self, "schedule-changed");
}

bool tw_model_add_entry(TwModel *self, const char *title, const char *lines, GError **error) {
  g_return_val_if_fail(tw_model_catch_up(self) != NULL, false);
  int index = self->shown_count;
  g_autoptr(TwDocument) longer = tw_document_splice_steps(self->shown, index, 0, lines);
  int added = count_added(self, longer);
  g_autoptr(TwDocument) next = tw_document_join_steps(longer, index, added, title);
  const char *label = added > 1 ? tw_document_get_steps(next).at[index].title : _("Add step");
  return try_edit(self, next, index, 0, label, error);
}

bool tw_model_add_steps(TwModel *self, const char *lines, GError **error) {
  return tw_model_add_entry(self, NULL, lines, error);
}

bool tw_model_replace_step(TwModel *self, int number, const char *lines, GError **error) {
  int index = tw_replay_find_step(self->replay, number);
  g_return_val_if_fail(index >= 0, false);
  return tw_model_splice_steps(self, index, 1, lines, error);
}

void tw_model_disable_step(TwModel *self, int number) {
  int index = tw_replay_find_step(self->replay, number);
  g_return_if_fail(index >= 0);
  tw_model_edit(self, tw_document_switch_steps(tw_model_get_document(self), index, 1, true),
                _("Switch step off"));
}

const TwHints *tw_model_get_hints(TwModel *self) {
  if (!self->schedule)
    return NULL;
  TwMachine machine = tw_model_get_machine(self);
  machine.cores = self->shown->threads > 0 ? self->shown->threads : machine.cores;
  TwTarget target = tw_host_find_target(tw_model_get_host(self), tw_model_get_target(self));
  return tw_hint_finder_ask(self->hint_finder, self->schedule, self->sizes, machine, target.name);
}

bool tw_model_take_hint(TwModel *self, const TwHint *hint) {
  tw_model_catch_up(self);
  if (tw_hint_finder_has(self->hint_finder, hint))
    return tw_model_add_entry(self, hint->entry, hint->steps, NULL);
  tw_model_tell(self, _("The kernel has just changed, so that hint was not taken."));
  return false;
}

static void on_hints_found(void *self) {
  g_signal_emit_by_name(self, "hints-found");
}

static void set_text(char **field, const char *text) {
  g_autofree char *old = *field; /* `text` may be the old one */
  *field = g_strdup(text);
}

void tw_model_set_preview(TwModel *self, const TwSchedule *schedule, const char *lines) {
  if (schedule == self->preview)
    return;
  g_autoptr(TwSchedule) old = self->preview;
  self->preview = schedule ? tw_schedule_ref(schedule) : NULL;
  set_text(&self->preview_lines, schedule ? lines : NULL);
  g_signal_emit_by_name(self, "preview-changed");
}

const TwSchedule *tw_model_get_preview(TwModel *self) {
  return self->preview;
}

const char *tw_model_get_preview_lines(TwModel *self) {
  return self->preview_lines;
}

TwSelection tw_model_get_selection(TwModel *self) {
  return (TwSelection){self->selected_stage, self->selected_loop};
}

void tw_model_select(TwModel *self, const char *stage, const char *loop) {
  if (g_strcmp0(stage, self->selected_stage) == 0 && g_strcmp0(loop, self->selected_loop) == 0)
    return;
  set_text(&self->selected_stage, stage);
  set_text(&self->selected_loop, stage ? loop : NULL);
  g_signal_emit_by_name(self, "selection-changed");
}

void tw_model_set_override(TwModel *self, const TwFunc *func, const char *title) {
  if (!func && !self->override)
    return;
  g_autoptr(TwFunc) old = self->override;
  self->override = func ? tw_func_ref(func) : NULL;
  set_text(&self->override_title, func ? title : NULL);
  g_signal_emit_by_name(self, "override-changed");
}

const TwFunc *tw_model_get_override(TwModel *self) {
  return self->override;
}

const char *tw_model_get_override_title(TwModel *self) {
  return self->override_title;
}

GStrv tw_model_list_unconsented(TwModel *self) {
  return tw_consent_list_pending(tw_model_get_document(self), self->origin);
}

bool tw_model_may_run(TwModel *self) {
  if (!self->schedule || tw_model_get_problem(self))
    return false;
  g_auto(GStrv) unconsented = tw_model_list_unconsented(self);
  return !unconsented[0];
}

void tw_model_tell(TwModel *self, const char *text) {
  g_signal_emit_by_name(self, "message", text);
}

static void tw_model_finalize(GObject *object) {
  TwModel *self = TW_MODEL(object);
  drop_typing(self);
  tw_worker_free(self->parser);
  tw_worker_free(self->replayer);
  tw_hint_finder_free(self->hint_finder);
  g_clear_pointer(&self->history, tw_history_free);
  g_clear_pointer(&self->origin, tw_document_unref);
  g_clear_pointer(&self->shown, tw_document_unref);
  g_clear_pointer(&self->replay, tw_replay_unref);
  g_clear_error(&self->replay_error);
  g_clear_pointer(&self->schedule, tw_schedule_unref);
  g_clear_pointer(&self->sizes_arena, tw_arena_unref);
  g_clear_pointer(&self->preview, tw_schedule_unref);
  g_clear_pointer(&self->override, tw_func_unref);
  tw_registry_unref(self->registry);
  g_free(self->preview_lines);
  g_free(self->selected_stage);
  g_free(self->selected_loop);
  g_free(self->override_title);
  G_OBJECT_CLASS(tw_model_parent_class)->finalize(object);
}

static void tw_model_class_init(TwModelClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_model_finalize;
  static const char *const changes[] = {
      "document-changed", "schedule-changed",     "preview-changed", "selection-changed",
      "override-changed", "measurements-changed", "loaded",          "edited",
      "hints-lost",       "hints-found"};
  for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
    g_signal_new(changes[i], TW_TYPE_MODEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("message", TW_TYPE_MODEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_STRING);
  g_signal_new("refused", TW_TYPE_MODEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_ERROR);
}

static void tw_model_init(TwModel *self) {
  self->viewed = VIEW_ALL;
  self->registry = tw_registry_new();
  self->parser = tw_worker_new(self);
  self->replayer = tw_worker_new(self);
  self->hint_finder = tw_hint_finder_new(on_hints_found, self);
}
