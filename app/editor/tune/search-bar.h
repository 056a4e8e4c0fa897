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
  /* The result lives until the next one comes, or the bar goes. It is NULL as a search starts. */
  void (*show)(GtkWidget *owner, void *result);
} TwSearchKind;

/* `owner` is an ancestor of the bar. */
void tw_search_bar_set_up(TwSearchBar *self, void *owner, const char *label, int seconds);
/* Takes over `setup`, in whose arena `data` lives. */
void tw_search_bar_start(TwSearchBar *self, const TwSearchKind *kind, TwSetup *setup, void *data);
