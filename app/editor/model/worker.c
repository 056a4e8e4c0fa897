#include "app/editor/model/worker.h"

typedef struct {
  TwWorker *worker; /* NULL once it is freed */
  const TwJobKind *kind;
  void *job;
  GCancellable *cancellable;
  GError *error;
} Errand;

struct TwWorker {
  void *owner;
  Errand *running;
  Errand *waiting;
};

static void errand_free(Errand *errand) {
  errand->kind->free(errand->job);
  g_object_unref(errand->cancellable);
  g_clear_error(&errand->error);
  g_free(errand);
}

static void run_errand(GTask *task, void *source, void *data, GCancellable *unused) {
  Errand *errand = data;
  errand->kind->work(errand->job, errand->cancellable, &errand->error);
  g_task_return_boolean(task, true);
}

static void start_waiting(TwWorker *worker);

static void on_errand_done(GObject *application, GAsyncResult *result, void *data) {
  Errand *errand = data;
  TwWorker *worker = errand->worker;
  if (worker) {
    worker->running = NULL;
    start_waiting(worker);
    if (!g_cancellable_is_cancelled(errand->cancellable))
      errand->kind->done(worker->owner, errand->job, errand->error);
  }
  errand_free(errand);
  if (application)
    g_application_release(G_APPLICATION(application));
}

static void start_waiting(TwWorker *worker) {
  if (worker->running || !worker->waiting)
    return;
  worker->running = g_steal_pointer(&worker->waiting);
  GApplication *application = g_application_get_default();
  if (application)
    g_application_hold(application);
  g_autoptr(GTask) task = g_task_new(application, NULL, on_errand_done, worker->running);
  g_task_set_task_data(task, worker->running, NULL);
  g_task_run_in_thread(task, run_errand);
}

TwWorker *tw_worker_new(void *owner) {
  TwWorker *worker = g_new0(TwWorker, 1);
  worker->owner = owner;
  return worker;
}

void tw_worker_free(TwWorker *worker) {
  tw_worker_cancel(worker);
  if (worker->running)
    worker->running->worker = NULL;
  g_free(worker);
}

void tw_worker_start(TwWorker *worker, const TwJobKind *kind, void *job) {
  tw_worker_cancel(worker);
  worker->waiting = g_new(Errand, 1);
  *worker->waiting = (Errand){worker, kind, job, g_cancellable_new(), NULL};
  start_waiting(worker);
}

void tw_worker_cancel(TwWorker *worker) {
  g_clear_pointer(&worker->waiting, errand_free);
  if (worker->running)
    g_cancellable_cancel(worker->running->cancellable);
}

bool tw_worker_is_busy(const TwWorker *worker) {
  return worker->waiting ||
         (worker->running && !g_cancellable_is_cancelled(worker->running->cancellable));
}
