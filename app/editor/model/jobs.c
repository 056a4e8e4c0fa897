#include "app/editor/model/jobs.h"

#include "app/editor/model/inputs.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"

/* For the steps that are not on view, whose times are only a guide. */
static const double background_seconds = 0.12;
/* A time that was taken on a busy machine is taken again, after a wait that doubles each time. */
enum { FIRST_RETAKE_SECONDS = 2 };

struct _TwJobs {
  GObject parent_instance;
  TwModel *model;
  TwWorker *worker;
  guint idle;
  char *activity;

  bool is_automatic;
  bool is_active;
  bool wants_fresh_time;
  bool wants_profile;
  GHashTable *untimed; /* keys of steps that could not be timed */
  GHashTable *busy;    /* keys of those that wait to be timed again */
  guint retake_timer;
  guint retake_seconds;

  TwCheck *check;
  GError *error;
  TwArena *shares_arena;
  TwShares shares;
  char *roofline_key; /* the target and compiler for which it was tried */
  TwRoofline roofline;
};

G_DEFINE_FINAL_TYPE(TwJobs, tw_jobs, G_TYPE_OBJECT)

typedef struct {
  TwSetup *setup;
  char *key;
  bool is_viewed;
  TwCheck *check;
  TwTiming timing;
  TwShares shares;
  TwRoofline roofline;
} Job;

static void advance(TwJobs *self);

static void job_free(void *data) {
  Job *job = data;
  g_clear_pointer(&job->check, tw_check_free);
  tw_setup_free(job->setup);
  g_free(job->key);
  g_free(job);
}

static void keep_error(TwJobs *self, const GError *error) {
  if (error && !self->error)
    self->error = g_error_copy(error);
}

static void check_work(void *data, GCancellable *cancellable, GError **error) {
  Job *job = data;
  TwSetup *setup = job->setup;
  TwCheckRequest request = {0};
  request.inputs = tw_inputs_load(setup->arena, setup->document,
                                  tw_schedule_get_kernel(setup->schedule), &request.sizes, error);
  if (request.inputs)
    job->check = tw_check(setup->schedule, &setup->options, &request, cancellable, error);
}

static void check_done(void *owner, void *data, const GError *error) {
  TwJobs *self = owner;
  self->check = g_steal_pointer(&((Job *)data)->check);
  if (self->check) /* It may point at the sizes and the inputs. */
    tw_arena_keep(self->check->arena, ((Job *)data)->setup->arena);
  keep_error(self, error);
  advance(self);
}

static void time_work(void *data, GCancellable *cancellable, GError **error) {
  Job *job = data;
  TwBenchRequest request = {job->setup->sizes, job->is_viewed ? 0 : background_seconds};
  tw_bench(job->setup->schedule, &job->setup->options, &request, cancellable, &job->timing, error);
}

void tw_record_timing(TwModel *model, const char *key, const TwTiming *timing) {
  tw_model_record(model,
                  (TwMeasurement){key, timing->seconds, timing->median_seconds, timing->spread,
                                  timing->gflops, .is_busy = timing->is_busy});
}

static void time_done(void *owner, void *data, const GError *error) {
  TwJobs *self = owner;
  Job *job = data;
  if (error)
    g_hash_table_add(self->untimed, g_steal_pointer(&job->key));
  else
    tw_record_timing(self->model, job->key, &job->timing);
  if (!error && job->timing.is_busy)
    g_hash_table_add(self->busy, g_steal_pointer(&job->key));
  if (job->is_viewed) {
    self->wants_fresh_time = false;
    keep_error(self, error);
  }
  advance(self);
}

static void profile_work(void *data, GCancellable *cancellable, GError **error) {
  Job *job = data;
  TwSetup *setup = job->setup;
  TwBenchRequest request = {.sizes = setup->sizes};
  tw_profile(setup->arena, setup->schedule, &setup->options, &request, cancellable, &job->shares,
             error);
}

static void profile_done(void *owner, void *data, const GError *error) {
  TwJobs *self = owner;
  Job *job = data;
  g_clear_pointer(&self->shares_arena, tw_arena_unref);
  self->shares_arena = tw_arena_ref(job->setup->arena);
  self->shares = error ? (TwShares){0} : job->shares;
  self->wants_profile = false;
  if (error)
    tw_model_tell(self->model, error->message);
  advance(self);
}

static void roofline_work(void *data, GCancellable *cancellable, GError **error) {
  Job *job = data;
  tw_measure_roofline(&job->setup->options, cancellable, &job->roofline, error);
}

static void roofline_done(void *owner, void *data, const GError *error) {
  TwJobs *self = owner;
  Job *job = data;
  g_free(self->roofline_key);
  self->roofline_key = g_steal_pointer(&job->key);
  self->roofline = error ? (TwRoofline){0} : job->roofline;
  advance(self);
}

static const TwJobKind checking = {check_work, check_done, .free = job_free};
static const TwJobKind checking_while_typing = {check_work, check_done, job_free, true};
static const TwJobKind measuring_time = {time_work, time_done, .free = job_free};
static const TwJobKind profiling = {profile_work, profile_done, .free = job_free};
static const TwJobKind measuring_roofline = {roofline_work, roofline_done, .free = job_free};

/* Takes over `key`. Returns true, for `return start(…)`. */
static bool start(TwJobs *self, const TwJobKind *kind, const TwSchedule *schedule, char *key,
                  const char *activity) {
  Job *job = g_new0(Job, 1);
  job->setup = tw_setup_new(self->model, schedule);
  job->key = key;
  job->is_viewed = schedule == NULL;
  self->activity = g_strdup(activity);
  tw_worker_start(self->worker, kind, job);
  return true;
}

static char *make_step_key(TwJobs *self, int count) {
  const TwDocument *document = tw_model_get_document(self->model);
  return tw_document_make_key(document, tw_document_get_steps(document), count);
}

static char *make_roofline_key(TwJobs *self) {
  const TwDocument *document = tw_model_get_document(self->model);
  return g_strjoin("\n", tw_model_get_target(self->model), document ? document->compiler : NULL,
                   NULL);
}

static bool needs_time(TwJobs *self, int count) {
  const TwMeasurement *time = tw_model_find_measurement(self->model, count);
  g_autofree char *key = make_step_key(self, count);
  return !g_hash_table_contains(self->untimed, key) &&
         (!time || (time->is_busy && !g_hash_table_contains(self->busy, key)));
}

static bool start_timing_a_step(TwJobs *self) {
  const TwReplay *replay = tw_model_get_replay(self->model);
  for (int count = replay->steps.count; count >= 0; count--) {
    const TwReplayedStep *step = count > 0 ? &replay->steps.at[count - 1] : NULL;
    if ((step && (step->is_off || step->error)) || !needs_time(self, count))
      continue;
    g_autofree char *activity = g_strdup_printf(_("Timing step %d…"), count);
    return start(self, &measuring_time, step ? step->schedule : replay->start,
                 make_step_key(self, count), step ? activity : _("Timing the unscheduled kernel…"));
  }
  return false;
}

static bool start_next(TwJobs *self) {
  if (!self->is_active || self->error || !tw_model_may_run(self->model))
    return false;
  if (!self->check)
    return start(self, tw_model_is_typing(self->model) ? &checking_while_typing : &checking, NULL,
                 NULL, _("Compiling and checking…"));
  if (!self->check->passed || self->check->venue == TW_RAN_BY_SIMDE)
    return false;
  int viewed = tw_model_count_viewed(self->model);
  if (self->wants_fresh_time || needs_time(self, viewed))
    return start(self, &measuring_time, NULL, make_step_key(self, viewed), _("Timing…"));
  if (self->wants_profile)
    return start(self, &profiling, NULL, NULL, _("Measuring each stage…"));
  g_autofree char *key = make_roofline_key(self);
  if (g_strcmp0(key, self->roofline_key) != 0)
    return start(self, &measuring_roofline, NULL, g_steal_pointer(&key),
                 _("Measuring this computer’s peak…"));
  return start_timing_a_step(self);
}

static gboolean retake(void *data) {
  TwJobs *self = data;
  self->retake_timer = 0;
  self->retake_seconds *= 2;
  g_hash_table_remove_all(self->busy);
  advance(self);
  return G_SOURCE_REMOVE;
}

static void advance(TwJobs *self) {
  g_clear_handle_id(&self->retake_timer, g_source_remove);
  g_clear_handle_id(&self->idle, g_source_remove);
  g_clear_pointer(&self->activity, g_free);
  if (!start_next(self))
    tw_worker_cancel(self->worker);
  if (self->is_active && !self->activity && g_hash_table_size(self->busy) > 0)
    self->retake_timer = g_timeout_add_seconds(self->retake_seconds, retake, self);
  g_signal_emit_by_name(self, "changed");
}

static void forget_results(TwJobs *self) {
  tw_worker_cancel(self->worker);
  g_clear_pointer(&self->check, tw_check_free);
  g_clear_error(&self->error);
  g_clear_pointer(&self->shares_arena, tw_arena_unref);
  self->shares = (TwShares){0};
  self->wants_fresh_time = self->wants_profile = false;
  g_clear_handle_id(&self->retake_timer, g_source_remove);
  g_hash_table_remove_all(self->busy);
  self->retake_seconds = FIRST_RETAKE_SECONDS;
}

static void on_idle(void *data) {
  TwJobs *self = data;
  self->idle = 0;
  advance(self);
}

/* The start waits for the main loop, since "loaded" may yet say that this was no edit. */
static void on_schedule_changed(TwJobs *self) {
  forget_results(self);
  self->is_active = self->is_automatic;
  g_clear_pointer(&self->activity, g_free);
  if (!self->idle)
    self->idle = g_idle_add_once(on_idle, self);
  g_signal_emit_by_name(self, "changed");
}

void tw_jobs_run(TwJobs *self) {
  forget_results(self);
  g_hash_table_remove_all(self->untimed);
  self->is_active = self->wants_fresh_time = true;
  advance(self);
}

void tw_jobs_profile(TwJobs *self) {
  self->is_active = self->wants_profile = true;
  advance(self);
}

void tw_jobs_cancel(TwJobs *self) {
  self->is_active = false;
  advance(self);
}

void tw_jobs_set_automatic(TwJobs *self, bool is_automatic) {
  self->is_automatic = is_automatic;
}

const char *tw_jobs_get_activity(TwJobs *self) {
  return self->activity;
}

const TwCheck *tw_jobs_get_check(TwJobs *self) {
  return self->check;
}

const GError *tw_jobs_get_error(TwJobs *self) {
  return self->error;
}

TwShares tw_jobs_get_shares(TwJobs *self) {
  return self->shares;
}

const TwRoofline *tw_jobs_get_roofline(TwJobs *self) {
  g_autofree char *key = make_roofline_key(self);
  bool is_known = self->roofline.gflops > 0 && g_strcmp0(key, self->roofline_key) == 0;
  return is_known ? &self->roofline : NULL;
}

TwJobs *tw_jobs_new(TwModel *model) {
  TwJobs *self = g_object_new(TW_TYPE_JOBS, NULL);
  self->model = g_object_ref(model);
  tw_listen(model, "schedule-changed", on_schedule_changed, self);
  tw_listen(model, "loaded", tw_jobs_cancel, self);
  return self;
}

static void tw_jobs_finalize(GObject *object) {
  TwJobs *self = TW_JOBS(object);
  forget_results(self);
  g_clear_handle_id(&self->idle, g_source_remove);
  tw_worker_free(self->worker);
  g_hash_table_unref(self->untimed);
  g_hash_table_unref(self->busy);
  g_free(self->activity);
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
  self->untimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  self->busy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  self->retake_seconds = FIRST_RETAKE_SECONDS;
}
