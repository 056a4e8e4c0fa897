#include "app/editor/model/jobs.h"

#include "app/editor/model/findings.h"
#include "app/editor/model/worker.h"

/* A time that was taken on a busy machine is taken again, after a wait that doubles each time. */
enum { FIRST_RETAKE_SECONDS = 2 };
/* Without a stage that had this much of the time, the other shares are no guide. */
static const double weighty_share = 0.05;

struct _TwJobs {
  GObject parent_instance;
  TwModel *model;
  TwWorker *worker;
  guint idle;
  char *activity;
  TwRunPurpose purpose; /* of the activity */

  bool is_automatic;
  bool is_active;
  GHashTable *findings;
  guint retake_timer;
  guint retake_seconds;

  TwEditorRun *checked;
  bool withholds_time; /* from the document, until the check has passed */
  GError *error;
  TwEditorRun *traced; /* for the timeline, which it lacks if that failed */
  GError *timeline_error;
  TwArena *shares_arena;
  TwShares shares;
  char *kernel; /* whose shares those are */
  bool has_own_shares;
  bool has_told_of_profile;
  char *roofline_key; /* the target and compiler for which it was tried */
  TwRoofline roofline;
  TwSchedule *candidate;
  char *candidate_key;
};

G_DEFINE_FINAL_TYPE(TwJobs, tw_jobs, G_TYPE_OBJECT)

static void advance(TwJobs *self);

/* The key of a list with just these steps, in their usual spelling. */
static char *make_schedule_key(TwJobs *self, const TwSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps steps = {0};
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    char *text = tw_step_format(tw_schedule_get_step(schedule, i));
    tw_append(arena, &steps, (TwListedStep){.text = tw_arena_adopt(arena, text, g_free)});
  }
  return tw_document_make_key(tw_model_get_document(self->model), steps, steps.count);
}

static char *make_roofline_key(TwJobs *self) {
  const TwDocument *document = tw_model_get_document(self->model);
  return g_strjoin("\n", tw_model_get_target(self->model), document ? document->compiler : NULL,
                   NULL);
}

static TwFinding *get_viewed_finding(TwJobs *self) {
  g_autofree char *key = tw_model_make_key(self->model, tw_model_count_viewed(self->model));
  return tw_findings_get(self->findings, key);
}

void tw_record_timing(TwModel *model, const char *key, const TwTiming *timing) {
  tw_model_record(model, (TwMeasurement){key, timing->seconds, timing->median_seconds,
                                         timing->spread, timing->gflops, .is_busy = timing->is_busy,
                                         .has_ticks = timing->has_ticks, timing->ticks,
                                         timing->has_loops});
}

static void keep_time(TwJobs *self, const TwEditorRun *run, const GError *error) {
  TwFinding *finding = tw_findings_get(self->findings, run->key);
  tw_finding_keep_time(finding, run, error);
  if (run->least_seconds > 0)
    g_signal_emit_by_name(self->model, "measurements-changed");
  else if (!error && run->purpose == TW_RUN_TIME_VIEWED && !self->checked)
    self->withholds_time = true;
  else if (!error && run->purpose != TW_RUN_TIME_CANDIDATE)
    tw_record_timing(self->model, run->key, &finding->timing);
}

/* A missing tool would fail after every edit, so a failure is told only if the last try worked. */
static void keep_shares(TwJobs *self, const TwEditorRun *run, const GError *error) {
  tw_finding_keep_shares(tw_findings_get(self->findings, run->key), run, error);
  if (error && !self->has_told_of_profile)
    tw_model_tell(self->model, error->message);
  self->has_told_of_profile = error != NULL;
}

/* In ticks it stands in for the profile. In wall time it would leave out the processor's loops. */
static void keep_timeline(TwJobs *self, TwEditorRun *run, const GError *error) {
  self->traced = tw_job_ref(run);
  self->timeline_error = error ? g_error_copy(error) : NULL;
  TwFinding *finding = get_viewed_finding(self);
  if (run->timeline && run->timeline->is_in_ticks && !finding->shares_arena)
    tw_finding_keep_shares(finding, run, NULL);
}

static void on_run_done(void *owner, void *data, const GError *error) {
  TwJobs *self = owner;
  TwEditorRun *run = data;
  /* A timing that fails ahead of the check is left for the check to explain. */
  if (error &&
      (run->purpose == TW_RUN_CHECK || (run->purpose == TW_RUN_TIME_VIEWED && self->checked)))
    self->error = g_error_copy(error);
  switch (run->purpose) {
  case TW_RUN_CHECK:
    self->checked = tw_job_ref(run);
    get_viewed_finding(self)->touches_device = run->touches_device;
    break;
  case TW_RUN_TIMELINE: keep_timeline(self, run, error); break;
  case TW_RUN_TIME_VIEWED:
  case TW_RUN_TIME_CANDIDATE:
  case TW_RUN_TIME_EARLIER: keep_time(self, run, error); break;
  case TW_RUN_PROFILE: keep_shares(self, run, error); break;
  case TW_RUN_ROOFLINE:
    g_free(self->roofline_key);
    self->roofline_key = g_strdup(run->key);
    self->roofline = error ? (TwRoofline){0} : run->roofline;
    break;
  }
  advance(self);
}

/* A NULL `schedule` is the one on view. Returns true, for `return start(…)`. */
static bool start(TwJobs *self, TwRunPurpose purpose, const TwSchedule *schedule, const char *key,
                  const char *activity) {
  static const TwJobKind running = {tw_editor_run_work, on_run_done, .free = tw_job_unref};
  static const TwJobKind in_a_drag = {tw_editor_run_work, on_run_done, tw_job_unref,
                                      .gives_way = true};
  static const TwJobKind between_keys = {tw_editor_run_work, on_run_done, tw_job_unref,
                                         .gives_way = true, .delay_ms = TW_PAUSE_MS};
  TwEditorRun *run = tw_job_new(TwEditorRun, self->model, schedule);
  run->purpose = self->purpose = purpose;
  run->key = tw_arena_strdup(run->setup->arena, key);
  self->activity = g_strdup(activity);
  bool is_typing = purpose == TW_RUN_CHECK && tw_model_is_typing(self->model);
  tw_worker_start(self->worker,
                  self->candidate ? &in_a_drag
                  : is_typing     ? &between_keys
                                  : &running,
                  run);
  return true;
}

/* A time that is known, but not to the document, is that of a candidate or of another file. */
static void hand_over_time(TwJobs *self, const char *key) {
  const TwTiming *timing = &tw_findings_get(self->findings, key)->timing;
  const TwMeasurement *kept = tw_document_find_measurement(tw_model_get_document(self->model), key);
  bool is_news = !kept || (kept->is_busy && !timing->is_busy) || self->withholds_time;
  if (!self->checked || timing->seconds == 0 || !is_news)
    return;
  self->withholds_time = false;
  tw_record_timing(self->model, key, timing);
}

static bool start_timing_viewed(TwJobs *self) {
  g_autofree char *key = tw_model_make_key(self->model, tw_model_count_viewed(self->model));
  hand_over_time(self, key);
  return tw_finding_needs_time(tw_findings_get(self->findings, key)) &&
         start(self, TW_RUN_TIME_VIEWED, NULL, key, _("Timing…"));
}

static bool start_timing_candidate(TwJobs *self) {
  const TwFinding *finding =
      self->candidate ? tw_findings_get(self->findings, self->candidate_key) : NULL;
  return finding && !finding->has_failed && tw_finding_needs_time(finding) &&
         start(self, TW_RUN_TIME_CANDIDATE, self->candidate, self->candidate_key,
               _("Timing the preview…"));
}

static bool start_timing_step(TwJobs *self, int count) {
  const TwReplay *replay = tw_model_get_replay(self->model);
  g_autofree char *key = tw_model_make_key(self->model, count);
  TwFinding *finding = tw_findings_get(self->findings, key);
  hand_over_time(self, key);
  if (finding->has_failed || finding->least_seconds > 0 || !tw_finding_needs_time(finding))
    return false;
  finding->was_started = true;
  g_autofree char *activity = count > 0 ? g_strdup_printf(_("Timing step %d…"), count)
                                        : g_strdup(_("Timing the unscheduled kernel…"));
  return start(self, TW_RUN_TIME_EARLIER,
               count > 0 ? replay->steps.at[count - 1].schedule : replay->start, key, activity);
}

static bool start_timing_an_entry(TwJobs *self) {
  for (int end = tw_model_get_replay(self->model)->steps.count; end > 0;) {
    TwEntry entry = tw_model_get_entry(self->model, end - 1);
    int first = entry.is_open ? end - 1 : entry.first;
    if (tw_replay_count_applied(tw_model_get_replay(self->model), first, end - first) > 0 &&
        start_timing_step(self, end))
      return true;
    end = first;
  }
  return false;
}

static bool start_profiling(TwJobs *self) {
  g_autofree char *key = tw_model_make_key(self->model, tw_model_count_viewed(self->model));
  return !tw_findings_get(self->findings, key)->shares_arena &&
         !tw_model_is_on_device(self->model) &&
         start(self, TW_RUN_PROFILE, NULL, key, _("Measuring each stage…"));
}

static bool start_tracing(TwJobs *self) {
  return !self->traced && tw_model_has_timeline(self->model) &&
         start(self, TW_RUN_TIMELINE, NULL, NULL, _("Recording the timeline…"));
}

/* A slow baseline that an edit has once cut short would keep the shares waiting at every edit. */
static bool start_baseline_or_profile(TwJobs *self) {
  g_autofree char *key = tw_model_make_key(self->model, 0);
  return (tw_findings_get(self->findings, key)->was_started && start_profiling(self)) ||
         start_timing_step(self, 0) || start_profiling(self);
}

static bool start_measuring_machine(TwJobs *self) {
  g_autofree char *key = make_roofline_key(self);
  return g_strcmp0(key, self->roofline_key) != 0 && !tw_model_is_on_device(self->model) &&
         start(self, TW_RUN_ROOFLINE, NULL, key, _("Measuring this computer’s peak…"));
}

/* As far as is known. */
static bool may_time(TwJobs *self) {
  const TwCheck *check = tw_jobs_get_check(self);
  return !self->error && (!check || (check->passed && check->venue != TW_RAN_BY_SIMDE)) &&
         tw_model_may_run(self->model);
}

/* What the user waits for need not wait for a check that takes many seconds. */
static bool checks_last(TwJobs *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->model);
  return schedule && !tw_model_is_typing(self->model) && !get_viewed_finding(self)->has_failed &&
         tw_check_is_slow(tw_schedule_get_kernel(schedule), tw_model_get_sizes(self->model));
}

static bool start_ahead_of_check(TwJobs *self) {
  return checks_last(self) && (start_timing_viewed(self) || start_timing_candidate(self) ||
                               (self->is_active && start_profiling(self)));
}

static bool start_next(TwJobs *self) {
  if ((!self->is_active && !self->candidate) || !may_time(self))
    return false;
  if (!self->checked)
    return start_ahead_of_check(self) ||
           start(self, TW_RUN_CHECK, NULL, NULL, _("Compiling and checking…"));
  return start_timing_viewed(self) || start_timing_candidate(self) ||
         (self->is_active && (start_tracing(self) || start_baseline_or_profile(self) ||
                              start_measuring_machine(self) || start_timing_an_entry(self)));
}

static void set_shares(TwJobs *self, TwArena *arena, TwShares shares) {
  g_autoptr(TwArena) old = self->shares_arena;
  self->shares_arena = arena ? tw_arena_ref(arena) : NULL;
  self->shares = shares;
}

static bool has_weighty_stages(const TwSchedule *schedule, TwShares shares) {
  for (int i = 0; i < shares.count; i++) {
    const char *name = shares.at[i].stage;
    const TwStageInfo *stage = name ? tw_schedule_find_stage(schedule, name) : NULL;
    if (name && shares.at[i].share >= weighty_share && (!stage || stage->is_inlined))
      return false;
  }
  return true;
}

static void choose_shares(TwJobs *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->model);
  const TwFinding *finding = schedule ? get_viewed_finding(self) : NULL;
  self->has_own_shares = finding && finding->shares_arena;
  if (self->has_own_shares)
    set_shares(self, finding->shares_arena, finding->shares);
  else if (!schedule || !self->is_active || !tw_jobs_is_working(self) ||
           !has_weighty_stages(schedule, self->shares))
    set_shares(self, NULL, (TwShares){0});
}

static void announce(TwJobs *self) {
  choose_shares(self);
  g_signal_emit_by_name(self, "changed");
}

static gboolean retake(void *data) {
  TwJobs *self = data;
  self->retake_timer = 0;
  self->retake_seconds *= 2;
  tw_findings_allow_retakes(self->findings);
  advance(self);
  return G_SOURCE_REMOVE;
}

/* Ends the run that is under way, if there is one, and starts the most wanted. */
static void advance(TwJobs *self) {
  g_clear_handle_id(&self->retake_timer, g_source_remove);
  g_clear_handle_id(&self->idle, g_source_remove);
  g_clear_pointer(&self->activity, g_free);
  if (!start_next(self))
    tw_worker_cancel(self->worker);
  if (self->is_active && !self->activity && tw_findings_await_retake(self->findings))
    self->retake_timer = g_timeout_add_seconds(self->retake_seconds, retake, self);
  announce(self);
}

static void forget_candidate(TwJobs *self) {
  g_clear_pointer(&self->candidate, tw_schedule_unref);
  g_clear_pointer(&self->candidate_key, g_free);
}

static void start_over(TwJobs *self) {
  tw_worker_cancel(self->worker);
  g_clear_pointer(&self->checked, tw_job_unref);
  g_clear_pointer(&self->traced, tw_job_unref);
  g_clear_error(&self->timeline_error);
  self->withholds_time = false;
  g_clear_error(&self->error);
  g_clear_handle_id(&self->retake_timer, g_source_remove);
  tw_findings_allow_retakes(self->findings);
  self->retake_seconds = FIRST_RETAKE_SECONDS;
  forget_candidate(self);
}

static void on_idle(void *data) {
  TwJobs *self = data;
  self->idle = 0;
  advance(self);
}

/* From the main loop, when the model and its views agree again. */
static void advance_soon(TwJobs *self) {
  tw_worker_cancel(self->worker);
  g_clear_pointer(&self->activity, g_free);
  if (!self->idle)
    self->idle = g_idle_add_once(on_idle, self);
}

/* The list may spell its steps otherwise than a candidate did, or hold some that are refused. */
static void inherit_candidate_time(TwJobs *self, const TwSchedule *schedule) {
  g_autofree char *key = make_schedule_key(self, schedule);
  const TwFinding *candidate = g_hash_table_lookup(self->findings, key);
  TwFinding *viewed = get_viewed_finding(self);
  if (candidate && viewed->timing.seconds == 0)
    viewed->timing = candidate->timing;
}

/* The start waits for the main loop, since "loaded" may yet say that this was no edit. */
static void on_schedule_changed(TwJobs *self) {
  start_over(self);
  if (tw_model_get_schedule(self->model))
    inherit_candidate_time(self, tw_model_get_schedule(self->model));
  g_autofree char *old_kernel = self->kernel;
  const TwDocument *document = tw_model_get_document(self->model);
  self->kernel = g_strdup(document ? document->kernel : NULL);
  if (g_strcmp0(old_kernel, self->kernel) != 0)
    set_shares(self, NULL, (TwShares){0});
  self->is_active = self->is_automatic;
  advance_soon(self);
  announce(self);
}

/* An entry may have been opened, whose lines have no times yet. */
static void on_document_changed(TwJobs *self) {
  if (self->is_active && !self->activity)
    advance_soon(self);
}

void tw_jobs_run(TwJobs *self) {
  start_over(self);
  tw_findings_forgive_failures(self->findings);
  g_autofree char *key = tw_model_make_key(self->model, tw_model_count_viewed(self->model));
  g_hash_table_remove(self->findings, key);
  self->is_active = true;
  advance(self);
}

void tw_jobs_cancel(TwJobs *self) {
  self->is_active = false;
  forget_candidate(self);
  advance(self);
}

void tw_jobs_set_automatic(TwJobs *self, bool is_automatic) {
  self->is_automatic = is_automatic;
}

void tw_jobs_measure_candidate(TwJobs *self, const TwSchedule *schedule) {
  bool is_allowed = schedule && (self->is_automatic || self->is_active) && may_time(self);
  g_autofree char *key = is_allowed ? make_schedule_key(self, schedule) : NULL;
  if (g_strcmp0(key, self->candidate_key) == 0)
    return;
  forget_candidate(self);
  self->candidate = key ? tw_schedule_ref(schedule) : NULL;
  self->candidate_key = g_steal_pointer(&key);
  /* A candidate needs the check and the time of the schedule on view, so those go on. */
  bool is_needed =
      self->purpose == TW_RUN_TIME_VIEWED || (self->purpose == TW_RUN_CHECK && !checks_last(self));
  bool is_waiting = tw_jobs_get_candidate_times(self).state == TW_CANDIDATE_MEASURING;
  bool goes_on =
      self->activity && self->purpose != TW_RUN_TIME_CANDIDATE && (is_needed || !is_waiting);
  if (!goes_on)
    advance_soon(self);
  announce(self);
}

TwCandidateTimes tw_jobs_get_candidate_times(TwJobs *self) {
  const TwFinding *after =
      self->candidate ? tw_findings_get(self->findings, self->candidate_key) : NULL;
  if (!after || after->has_failed || !may_time(self))
    return (TwCandidateTimes){.state = TW_CANDIDATE_UNMEASURED};
  const TwFinding *before = get_viewed_finding(self);
  TwDuration from = tw_timing_get_duration(&before->timing),
             to = tw_timing_get_duration(&after->timing);
  if (!tw_duration_is_known(from) || !tw_duration_is_known(to))
    return (TwCandidateTimes){TW_CANDIDATE_MEASURING, from.amount, .is_in_ticks = from.is_in_ticks};
  return (TwCandidateTimes){TW_CANDIDATE_MEASURED, from.amount, to.amount,
                            before->timing.is_busy || after->timing.is_busy, to.is_in_ticks};
}

const char *tw_jobs_get_activity(TwJobs *self) {
  return self->activity;
}

bool tw_jobs_is_working(TwJobs *self) {
  return self->activity || (self->idle && self->is_active);
}

bool tw_jobs_is_checking(TwJobs *self) {
  return self->activity ? self->purpose == TW_RUN_CHECK
                        : tw_jobs_is_working(self) && !self->checked;
}

TwDuration tw_jobs_get_unchecked_time(TwJobs *self) {
  return !self->checked && checks_last(self)
             ? tw_timing_get_duration(&get_viewed_finding(self)->timing)
             : (TwDuration){0};
}

const TwCheck *tw_jobs_get_check(TwJobs *self) {
  return self->checked ? self->checked->check : NULL;
}

const GError *tw_jobs_get_error(TwJobs *self) {
  return self->error;
}

TwShares tw_jobs_get_shares(TwJobs *self) {
  return self->shares;
}

bool tw_jobs_has_own_shares(TwJobs *self) {
  return self->has_own_shares;
}

const TwRoofline *tw_jobs_get_roofline(TwJobs *self) {
  g_autofree char *key = make_roofline_key(self);
  bool is_known = self->roofline.gflops > 0 && g_strcmp0(key, self->roofline_key) == 0;
  return is_known && !tw_model_is_on_device(self->model) ? &self->roofline : NULL;
}

const TwDeviceTimeline *tw_jobs_get_timeline(TwJobs *self, const GError **error) {
  if (error)
    *error = self->timeline_error;
  return self->traced ? self->traced->timeline : NULL;
}

bool tw_jobs_found_touches(TwJobs *self, int count) {
  g_autofree char *key = tw_model_make_key(self->model, count);
  const TwFinding *finding = g_hash_table_lookup(self->findings, key);
  return finding && finding->touches_device;
}

double tw_jobs_get_least_seconds(TwJobs *self, int count) {
  g_autofree char *key = tw_model_make_key(self->model, count);
  const TwFinding *finding = g_hash_table_lookup(self->findings, key);
  return finding ? finding->least_seconds : 0;
}

TwJobs *tw_jobs_new(TwModel *model) {
  TwJobs *self = g_object_new(TW_TYPE_JOBS, NULL);
  self->model = g_object_ref(model);
  tw_listen(model, "document-changed", on_document_changed, self);
  tw_listen(model, "schedule-changed", on_schedule_changed, self);
  tw_listen(model, "loaded", tw_jobs_cancel, self);
  return self;
}

static void tw_jobs_finalize(GObject *object) {
  TwJobs *self = TW_JOBS(object);
  start_over(self);
  set_shares(self, NULL, (TwShares){0});
  g_clear_handle_id(&self->idle, g_source_remove);
  tw_worker_free(self->worker);
  g_hash_table_unref(self->findings);
  g_free(self->activity);
  g_free(self->kernel);
  g_free(self->roofline_key);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_jobs_parent_class)->finalize(object);
}

static void tw_jobs_class_init(TwJobsClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_jobs_finalize;
  g_signal_new("changed", TW_TYPE_JOBS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void tw_jobs_init(TwJobs *self) {
  self->worker = tw_worker_new(self);
  self->findings = tw_findings_new();
  self->retake_seconds = FIRST_RETAKE_SECONDS;
}
