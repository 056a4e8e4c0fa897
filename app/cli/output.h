/* What the commands print: results on standard output, and messages on standard error. */
#pragma once

#include "codegen/runner/bench.h"
#include "core/passes/versions.h"

#include <json-c/json.h>

void tw_print_error(const GError *error, bool as_json);
/* A failure is an error. A pass is a result, unless the JSON will hold it. Returns `passed`. */
bool tw_print_verdict(bool passed, const TwLocation *where, const char *text, bool is_json);
void tw_print_notes(TwStrings notes);

/* An empty object that goes with the arena. */
json_object *tw_json_new(TwArena *arena);
/* These take over `value` and `root`. */
void tw_json_set(json_object *object, const char *key, json_object *value);
char *tw_json_format(json_object *root);
void tw_json_print(json_object *root);

/* A new empty array, or object, under `key`. */
json_object *tw_json_add_array(json_object *object, const char *key);
json_object *tw_json_append_object(json_object *array);

json_object *tw_json_text(const char *text); /* null for NULL */
json_object *tw_json_number(double value);
json_object *tw_json_strings(TwStrings strings);
json_object *tw_json_sizes(TwBindings sizes);
void tw_json_set_timing(json_object *object, const TwTiming *timing);
/* Its schedule's name, its target and its condition. */
void tw_json_set_version(json_object *object, const TwVersion *version);
/* The target, the threads, and where the code ran. */
void tw_json_set_venue(json_object *object, const TwRunOptions *options);

/* "1.23 ms, 45.6 GFLOP/s" */
char *tw_format_timing(const TwTiming *timing);
