/* The times that a document remembers. */
#include "core/document/document.h"
#include "core/document/draft.h"

enum { MOST_MEASUREMENTS = 500, KEY_LENGTH = 24 };

static void add_text(GChecksum *sum, const char *text) {
  text = text ? text : "";
  g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_number(GChecksum *sum, int64_t number) {
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);
  add_text(sum, text);
}

char *tw_document_make_key(const TwDocument *document, TwListedSteps steps, int step_count) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
  add_text(sum, document->source);
  for (int i = 0; i < document->dependencies.files.count; i++) {
    const TwDependency *file = &document->dependencies.files.at[i];
    if (file->kind != TW_DEPENDENCY_DATA && file->stamp.size > 0) {
      add_number(sum, file->stamp.size);
      add_number(sum, file->stamp.written_at);
    }
  }
  add_text(sum, document->kernel);
  add_text(sum, document->target);
  add_text(sum, document->compiler);
  add_number(sum, document->threads);
  const TwKernel *kernel = tw_document_get_kernel(document);
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *condition = tw_heading_read(arena, document->schedule).condition;
  if (condition)
    add_text(sum, condition);
  TwBindings sizes = kernel ? tw_document_get_sizes(arena, document, kernel) : (TwBindings){0};
  for (int i = 0; i < sizes.count; i++)
    add_number(sum, sizes.at[i].value);
  for (int i = 0; i < MIN(step_count, steps.count); i++)
    if (!steps.at[i].is_off)
      add_text(sum, steps.at[i].text);
  return g_strndup(g_checksum_get_string(sum), KEY_LENGTH);
}

TwDuration tw_measurement_get_duration(const TwMeasurement *measurement) {
  if (measurement && measurement->has_ticks)
    return (TwDuration){(double)measurement->ticks, .is_in_ticks = true};
  return (TwDuration){.amount = measurement ? measurement->seconds : 0};
}

const TwMeasurement *tw_document_find_measurement(const TwDocument *document, const char *key) {
  for (int i = document->measurements.count - 1; i >= 0; i--)
    if (g_str_equal(document->measurements.at[i].key, key))
      return &document->measurements.at[i];
  return NULL;
}

TwDocument *tw_document_with_measurement(const TwDocument *document, TwMeasurement measurement) {
  TwDocument *draft = tw_draft_copy(document);
  TwArena *arena = tw_draft_reset_measurements(draft);
  int count = document->measurements.count;
  for (int i = MAX(count + 1 - MOST_MEASUREMENTS, 0); i <= count; i++) {
    TwMeasurement kept = i < count ? document->measurements.at[i] : measurement;
    if (i < count && g_str_equal(kept.key, measurement.key))
      continue;
    kept.key = tw_arena_strdup(arena, kept.key);
    kept.extras = tw_arena_strdup(arena, kept.extras);
    tw_append(arena, &draft->measurements, kept);
  }
  return draft;
}
