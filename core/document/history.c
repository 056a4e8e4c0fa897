#include "core/document/history.h"

typedef struct {
  TwDocument *document;
  char *label; /* of the edit that made it */
} HistoryEntry;

struct TwHistory {
  GArray *entries;
  guint current;
  char *group;       /* of the last push, while more may join it */
  TwDocument *saved; /* NULL if nothing is */
};

static void clear_entry(void *data) {
  HistoryEntry *entry = data;
  tw_document_unref(entry->document);
  g_free(entry->label);
}

static HistoryEntry *get_entry(const TwHistory *history, guint index) {
  return &g_array_index(history->entries, HistoryEntry, index);
}

static void append_entry(TwHistory *history, TwDocument *document, const char *label) {
  HistoryEntry entry = {document, g_strdup(label ? label : "")};
  history->current = history->entries->len;
  g_array_append_val(history->entries, entry);
}

TwHistory *tw_history_new(const TwDocument *document, bool is_saved) {
  TwHistory *history = g_new0(TwHistory, 1);
  history->entries = g_array_new(false, false, sizeof(HistoryEntry));
  g_array_set_clear_func(history->entries, clear_entry);
  append_entry(history, tw_document_ref(document), NULL);
  history->saved = is_saved ? tw_document_ref(document) : NULL;
  return history;
}

void tw_history_free(TwHistory *history) {
  g_array_unref(history->entries);
  g_clear_pointer(&history->saved, tw_document_unref);
  g_free(history->group);
  g_free(history);
}

const TwDocument *tw_history_get(const TwHistory *history) {
  return get_entry(history, history->current)->document;
}

void tw_history_replace(TwHistory *history, const TwDocument *document) {
  HistoryEntry *entry = get_entry(history, history->current);
  TwDocument *old = entry->document;
  entry->document = tw_document_ref(document);
  tw_document_unref(old);
}

void tw_history_push(TwHistory *history, const TwDocument *document, const char *label,
                     const char *group) {
  if ((group && g_strcmp0(group, history->group) == 0) ||
      tw_document_equal(document, tw_history_get(history))) {
    tw_history_replace(history, document);
    return;
  }
  TwDocument *kept = tw_document_ref(document);
  g_array_set_size(history->entries, history->current + 1);
  append_entry(history, kept, label);
  g_free(history->group);
  history->group = g_strdup(group);
}

const char *tw_history_get_undo_label(const TwHistory *history) {
  return history->current > 0 ? get_entry(history, history->current)->label : NULL;
}

const char *tw_history_get_redo_label(const TwHistory *history) {
  guint next = history->current + 1;
  return next < history->entries->len ? get_entry(history, next)->label : NULL;
}

static bool travel(TwHistory *history, guint index) {
  if (index >= history->entries->len)
    return false;
  const TwDocument *left = tw_history_get(history);
  history->current = index;
  g_autoptr(TwDocument) moved = tw_document_with_path(tw_history_get(history), left->path);
  g_autoptr(TwDocument) reached = tw_document_with_measurements_of(moved, left);
  tw_history_replace(history, reached);
  g_clear_pointer(&history->group, g_free);
  return true;
}

bool tw_history_undo(TwHistory *history) {
  return history->current > 0 && travel(history, history->current - 1);
}

bool tw_history_redo(TwHistory *history) {
  return travel(history, history->current + 1);
}

void tw_history_mark_saved(TwHistory *history, const TwDocument *saved) {
  TwDocument *kept = tw_document_ref(saved);
  g_clear_pointer(&history->saved, tw_document_unref);
  history->saved = kept;
  g_autoptr(TwDocument) moved = tw_document_with_path(tw_history_get(history), saved->path);
  tw_history_replace(history, moved);
  g_clear_pointer(&history->group, g_free);
}

bool tw_history_is_modified(const TwHistory *history) {
  return !history->saved || !tw_document_equal(history->saved, tw_history_get(history));
}
