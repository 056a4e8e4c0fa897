#include "app/editor/model/findings.h"

static void finding_free(void *data) {
  g_clear_pointer(&((TwFinding *)data)->shares_arena, tw_arena_unref);
  g_free(data);
}

GHashTable *tw_findings_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finding_free);
}

TwFinding *tw_findings_get(GHashTable *findings, const char *key) {
  if (!g_hash_table_contains(findings, key))
    g_hash_table_insert(findings, g_strdup(key), g_new0(TwFinding, 1));
  return g_hash_table_lookup(findings, key);
}

static gboolean awaits_retake(void *key, void *finding, void *unused) {
  return ((TwFinding *)finding)->awaits_retake;
}

bool tw_findings_await_retake(GHashTable *findings) {
  return g_hash_table_find(findings, awaits_retake, NULL) != NULL;
}

static void allow_retake(void *key, void *finding, void *unused) {
  ((TwFinding *)finding)->awaits_retake = false;
}

void tw_findings_allow_retakes(GHashTable *findings) {
  g_hash_table_foreach(findings, allow_retake, NULL);
}

static void forgive_failure(void *key, void *finding, void *unused) {
  ((TwFinding *)finding)->has_failed = false;
}

void tw_findings_forgive_failures(GHashTable *findings) {
  g_hash_table_foreach(findings, forgive_failure, NULL);
}

void tw_finding_keep_time(TwFinding *finding, const TwEditorRun *run, const GError *error) {
  finding->least_seconds = run->least_seconds;
  finding->has_failed = error && run->least_seconds == 0;
  finding->touches_device = run->touches_device;
  finding->awaits_retake = !error && run->timing.is_busy;
  /* Other work only ever adds time, so of two disturbed times the shorter is the truer. */
  if (!error && !(run->timing.is_busy &&
                  tw_timing_get_cost(&finding->timing) < tw_timing_get_cost(&run->timing)))
    finding->timing = run->timing;
}

/* They are copied, as the run holds a whole document. */
void tw_finding_keep_shares(TwFinding *finding, const TwEditorRun *run, const GError *error) {
  TwArena *arena = finding->shares_arena = tw_arena_new();
  finding->shares = error ? (TwShares){0} : tw_list_copy(arena, run->shares);
  for (int i = 0; i < finding->shares.count; i++)
    finding->shares.at[i].stage = tw_arena_strdup(arena, run->shares.at[i].stage);
}

bool tw_finding_needs_time(const TwFinding *finding) {
  return finding->timing.seconds == 0 || (finding->timing.is_busy && !finding->awaits_retake);
}
