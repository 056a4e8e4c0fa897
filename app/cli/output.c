#include "app/cli/output.h"

#include "core/language/heading.h"

#include <math.h>
#include <stdio.h>

static json_object *describe_error(const GError *error) {
  const TwLocation *where = tw_error_get_location(error);
  json_object *object = json_object_new_object();
  tw_json_set(object, "message", tw_json_text(error->message));
  tw_json_set(object, "file", tw_json_text(where ? where->file : NULL));
  tw_json_set(object, "line", where && where->line ? json_object_new_int(where->line) : NULL);
  tw_json_set(object, "column", where && where->column ? json_object_new_int(where->column) : NULL);
  json_object *fixes = tw_json_add_array(object, "fixes");
  for (int i = 0; i < tw_error_count_fixes(error); i++) {
    const TwFix *fix = tw_error_get_fix(error, i);
    json_object *entry = tw_json_append_object(fixes);
    TwStrings steps = {.at = (const char **)fix->steps, .count = (int)g_strv_length(fix->steps)};
    tw_json_set(entry, "label", tw_json_text(fix->label));
    tw_json_set(entry, "steps", tw_json_strings(steps));
  }
  return object;
}

void tw_print_error(const GError *error, bool as_json) {
  const TwLocation *where = tw_error_get_location(error);
  g_autofree char *text = tw_error_format(error);
  fflush(stdout);
  fprintf(stderr, "%s%s", where && where->file ? "" : "tilewright: ", text);
  if (!as_json)
    return;
  json_object *root = json_object_new_object();
  tw_json_set(root, "error", describe_error(error));
  tw_json_print(root);
}

bool tw_print_verdict(bool passed, const TwLocation *where, const char *text, bool is_json) {
  g_autoptr(GError) failure = NULL;
  if (!passed) {
    tw_fail(&failure, TW_ERROR_RUN, where, "%s", text);
    tw_print_error(failure, false);
  } else if (!is_json) {
    puts(text);
  }
  return passed;
}

void tw_print_notes(TwStrings notes) {
  for (int i = 0; i < notes.count; i++)
    fprintf(stderr, "note: %s\n", notes.at[i]);
}

static void release(void *object) {
  json_object_put(object);
}

json_object *tw_json_new(TwArena *arena) {
  return tw_arena_adopt(arena, json_object_new_object(), release);
}

void tw_json_set(json_object *object, const char *key, json_object *value) {
  json_object_object_add(object, key, value);
}

char *tw_json_format(json_object *root) {
  int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
  char *text = g_strconcat(json_object_to_json_string_ext(root, style), "\n", NULL);
  json_object_put(root);
  return text;
}

void tw_json_print(json_object *root) {
  g_autofree char *text = tw_json_format(root);
  fputs(text, stdout);
}

json_object *tw_json_add_array(json_object *object, const char *key) {
  json_object *array = json_object_new_array();
  tw_json_set(object, key, array);
  return array;
}

json_object *tw_json_append_object(json_object *array) {
  json_object *object = json_object_new_object();
  json_object_array_add(array, object);
  return object;
}

json_object *tw_json_text(const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  return valid ? json_object_new_string(valid) : NULL;
}

json_object *tw_json_number(double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd(text, sizeof text, value == floor(value) ? "%.17g" : "%.6g", value);
  return isfinite(value) ? json_object_new_double_s(value, text) : NULL;
}

json_object *tw_json_strings(TwStrings strings) {
  json_object *array = json_object_new_array();
  for (int i = 0; i < strings.count; i++)
    json_object_array_add(array, tw_json_text(strings.at[i]));
  return array;
}

json_object *tw_json_sizes(TwBindings sizes) {
  json_object *object = json_object_new_object();
  for (int i = 0; i < sizes.count; i++)
    tw_json_set(object, sizes.at[i].var->name, json_object_new_int64(sizes.at[i].value));
  return object;
}

void tw_json_set_timing(json_object *object, const TwTiming *timing) {
  tw_json_set(object, "seconds", tw_json_number(timing->seconds));
  tw_json_set(object, "median_seconds", tw_json_number(timing->median_seconds));
  tw_json_set(object, "is_busy", json_object_new_boolean(timing->is_busy));
  tw_json_set(object, "spread", tw_json_number(timing->spread));
  tw_json_set(object, "gflops", timing->has_ticks ? NULL : tw_json_number(timing->gflops));
  if (timing->has_ticks)
    tw_json_set(object, "ticks", json_object_new_int64(timing->ticks));
  tw_json_set(object, "operations", tw_json_number(timing->operations));
  tw_json_set(object, "samples", json_object_new_int(timing->samples));
}

void tw_json_set_version(json_object *object, const TwVersion *version) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHeading heading = tw_heading_read(arena, version->name);
  tw_json_set(object, "schedule", tw_json_text(heading.name));
  tw_json_set(object, "target", tw_json_text(version->target));
  tw_json_set(object, "when", tw_json_text(heading.condition));
}

void tw_json_set_venue(json_object *object, const TwRunOptions *options) {
  static const char *const venues[] = {
      [TW_RAN_HERE] = "hardware", [TW_RAN_BY_RUNNER] = "runner", [TW_RAN_BY_SIMDE] = "simde"};
  tw_json_set(object, "target", tw_json_text(tw_run_options_get_target(options).name));
  tw_json_set(object, "threads", json_object_new_int(tw_run_options_get_threads(options)));
  tw_json_set(object, "ran_on", tw_json_text(venues[tw_run_options_get_venue(options)]));
}

char *tw_format_timing(const TwTiming *timing) {
  g_autofree char *time = tw_format_duration(tw_timing_get_duration(timing));
  if (timing->operations == 0 || timing->has_ticks)
    return g_steal_pointer(&time);
  return g_strdup_printf(_("%s, %.*f GFLOP/s"), time, timing->gflops < 10 ? 2 : 1, timing->gflops);
}
