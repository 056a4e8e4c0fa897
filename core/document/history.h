/* Undo and redo, as a list of documents. For one thread. */
#pragma once

#include "core/document/document.h"

typedef struct TwHistory TwHistory;

/* `document` counts as saved, unless it is recovered work. Documents are borrowed in and out. */
TwHistory *tw_history_new(const TwDocument *document, bool is_saved);
void tw_history_free(TwHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwHistory, tw_history_free)

const TwDocument *tw_history_get(const TwHistory *history);
/* One undo, named by `label`. Pushes in a row with the same `group`, unless it is NULL, make one
 * undo together, as for typing. A document equal to the current one only replaces it. */
void tw_history_push(TwHistory *history, const TwDocument *document, const char *label,
                     const char *group);
/* Replaces the current document without an undo, as for a new measurement. */
void tw_history_replace(TwHistory *history, const TwDocument *document);

/* NULL if there is nothing to undo, or redo. */
const char *tw_history_get_undo_label(const TwHistory *history);
const char *tw_history_get_redo_label(const TwHistory *history);
/* Both keep the current path and measurements. False if there is nothing to do. */
bool tw_history_undo(TwHistory *history);
bool tw_history_redo(TwHistory *history);

/* `saved` is what tw_document_save returned. The current document takes its path. */
void tw_history_mark_saved(TwHistory *history, const TwDocument *saved);
bool tw_history_is_modified(const TwHistory *history);
