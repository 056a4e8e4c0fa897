/* The time to spend, the button and the progress of a search, which it runs on another thread.
 *
 * Signal: start, to which the handler answers with tw_search_bar_start(). */
#pragma once

#include "app/editor/model/setup.h"
#include "app/editor/widgets/pane.h"
#include "codegen/tuner/tuner.h"

G_DECLARE_FINAL_TYPE(TwSearchBar, tw_search_bar, TW, SEARCH_BAR, TwPane)

typedef struct {
  /* On another thread. Returns a result in the arena of `setup`, or NULL with an error. */
  void *(*search)(TwSetup *setup, void *data, const TwTuneRequest *request,
                  GCancellable *cancellable, GError **error);
  /* There are more trials, or none as a search starts. */
  void (*follow)(GtkWidget *owner, TwTuneTrials trials);
  /* The result is NULL after an error. It and the trials live until the next search starts. */
  void (*show)(GtkWidget *owner, void *result);
} TwSearchKind;

/* `owner` is an ancestor of the bar. */
void tw_search_bar_set_up(TwSearchBar *self, void *owner, const char *label, int seconds);
/* What the search that is running was given, or 0. */
double tw_search_bar_get_seconds(TwSearchBar *self);
/* Takes over `setup`, in whose arena `data` lives. */
void tw_search_bar_start(TwSearchBar *self, const TwSearchKind *kind, TwSetup *setup, void *data);
