/* Runs jobs on another thread, one at a time, where only the newest matters: starting a job cancels
 * the one before, whose result is never seen. The program does not exit while one runs, so that a
 * cancelled job still ends its processes and removes its files. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

typedef struct TwWorker TwWorker;

enum { TW_PAUSE_MS = 400 }; /* after which the user has probably stopped to look */

/* A job is a structure that holds its inputs, and then its results. */
typedef struct {
  void (*work)(void *job, GCancellable *cancellable, GError **error); /* on another thread */
  void (*done)(void *owner, void *job, const GError *error);          /* on the main thread */
  GDestroyNotify free;
  bool gives_way; /* to the window: for work that goes on while the user types or drags */
  int delay_ms;   /* for long work that the next key or motion is likely to cancel */
} TwJobKind;

/* `owner` is passed to `done`, and must free the worker before it goes. */
TwWorker *tw_worker_new(void *owner);
void tw_worker_free(TwWorker *worker);

/* Takes over `job`. */
void tw_worker_start(TwWorker *worker, const TwJobKind *kind, void *job);
void tw_worker_cancel(TwWorker *worker);
/* Waits for the newest job, if there is one, and calls its `done`. */
void tw_worker_finish(TwWorker *worker);
/* Whether a `done` is still to come. */
bool tw_worker_is_busy(const TwWorker *worker);

/* The jobs of all workers, cancelled or not, whose end the main loop has yet to see. */
int tw_worker_count_running(void);
