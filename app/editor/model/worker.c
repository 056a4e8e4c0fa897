#include "app/editor/model/worker.h"

#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 10 };

typedef struct {
  TwWorker *worker; /* NULL once it is freed */
  const TwJobKind *kind;
  void *job;
  GCancellable *cancellable;
  GError *error;
  GMutex lock; /* held by the thread that does the work */
  bool has_run;
} Errand;

struct TwWorker {
  void *owner;
  Errand *running;
  Errand *waiting;
};

static int running_count;

int tw_worker_count_running(void) {
  return running_count;
}

static void errand_free(Errand *errand) {
  errand->kind->free(errand->job);
  g_object_unref(errand->cancellable);
  g_clear_error(&errand->error);
  g_mutex_clear(&errand->lock);
  g_free(errand);
}

/* The first thread to come does the work, and a second waits for it. */
static void run_once(Errand *errand) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&errand->lock);
  if (!errand->has_run)
    errand->kind->work(errand->job, errand->cancellable, &errand->error);
  errand->has_run = true;
}

static void wait_unless_cancelled(GCancellable *cancellable, int milliseconds) {
  GPollFD cancellation;
  if (milliseconds > 0 && g_cancellable_make_pollfd(cancellable, &cancellation)) {
    g_poll(&cancellation, 1, milliseconds);
    g_cancellable_release_fd(cancellable);
  }
}

/* A thread cannot take its priority back, so each errand has a new one, and none from a pool. */
static void *run_errand(void *data) {
  g_autoptr(GTask) task = data;
  Errand *errand = g_task_get_task_data(task);
  if (errand->kind->gives_way)
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + NICENESS);
  wait_unless_cancelled(errand->cancellable, errand->kind->delay_ms);
  run_once(errand);
  g_task_return_boolean(task, true);
  return NULL;
}

static void start_waiting(TwWorker *worker);

static void on_errand_done(GObject *application, GAsyncResult *result, void *data) {
  Errand *errand = data;
  TwWorker *worker = errand->worker;
  running_count--;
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
  running_count++;
  GApplication *application = g_application_get_default();
  if (application)
    g_application_hold(application);
  GTask *task = g_task_new(application, NULL, on_errand_done, worker->running);
  if (worker->running->kind->gives_way) /* so that a frame which is due comes before its result */
    g_task_set_priority(task, G_PRIORITY_DEFAULT_IDLE);
  g_task_set_task_data(task, worker->running, NULL);
  g_thread_unref(g_thread_new("worker", run_errand, task));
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
  *worker->waiting = (Errand){worker, kind, job, .cancellable = g_cancellable_new()};
  g_mutex_init(&worker->waiting->lock);
  start_waiting(worker);
}

void tw_worker_cancel(TwWorker *worker) {
  g_clear_pointer(&worker->waiting, errand_free);
  if (worker->running)
    g_cancellable_cancel(worker->running->cancellable);
}

void tw_worker_finish(TwWorker *worker) {
  if (!tw_worker_is_busy(worker))
    return;
  Errand *waiting = g_steal_pointer(&worker->waiting);
  Errand *errand = waiting ? waiting : worker->running;
  run_once(errand);
  g_cancellable_cancel(errand->cancellable); /* or its task would deliver it again */
  errand->kind->done(worker->owner, errand->job, errand->error);
  g_clear_pointer(&waiting, errand_free);
}

bool tw_worker_is_busy(const TwWorker *worker) {
  return worker->waiting ||
         (worker->running && !g_cancellable_is_cancelled(worker->running->cancellable));
}
