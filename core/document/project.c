#include "core/document/project.h"

#include "core/base/path.h"
#include "core/base/seal.h"
#include "core/document/blocks.h"
#include "core/document/draft.h"
#include "core/document/entries.h"
#include "core/document/source.h"
#include "core/document/versions.h"
#include "core/language/lexer.h"
#include "core/language/limits.h"

#include <json.h>
#include <math.h>

#define FORMAT "tilewright-project"
#define SEAL_KEY "tilewright_seal"

enum { MOST_THREADS = 4096 };

static void put_text(json_object *object, const char *key, const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
  if (valid)
    json_object_object_add(object, key, json_object_new_string(valid));
}

static void put_extras(json_object *object, const char *extras) {
  json_object *members = extras ? json_tokener_parse(extras) : NULL;
  if (!members)
    return;
  json_object_object_foreach(members, key, value) {
    json_object_object_add(object, key, json_object_get(value));
  }
  json_object_put(members);
}

static void put_number(json_object *object, const char *key, double number) {
  TwValue value = {.f = isfinite(number) ? number : 0};
  g_autofree char *text = tw_value_format(TW_F64, value);
  json_object_object_add(object, key, json_object_new_double_s(value.f, text));
}

static json_object *put(json_object *object, const char *key, json_object *child) {
  json_object_object_add(object, key, child);
  return child;
}

static json_object *append_object(json_object *array) {
  json_object *object = json_object_new_object();
  json_object_array_add(array, object);
  return object;
}

static void write_entries(json_object *object, TwListedSteps steps) {
  json_object *list = NULL;
  for (int i = 0; i < steps.count; i++) {
    if (steps.at[i].entry != i + 1)
      continue;
    list = list ? list : put(object, "entries", json_object_new_array());
    json_object *entry = append_object(list);
    put_text(entry, "title", steps.at[i].title);
    put(entry, "first", json_object_new_int(i + 1));
    put(entry, "count", json_object_new_int(tw_find_entry(steps, i).count));
  }
}

static void write_schedule(json_object *object, const TwNamedSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  put_text(object, "kernel", schedule->kernel);
  put_text(object, "name", schedule->name);
  put_text(object, "note", schedule->note);
  json_object *steps = put(object, "steps", json_object_new_array());
  TwStrings lines = tw_list_step_lines(arena, schedule, false);
  for (int i = 0; i < lines.count; i++) {
    g_autofree char *valid = g_utf8_make_valid(lines.at[i], -1);
    json_object_array_add(steps, json_object_new_string(valid));
  }
  put_extras(object, schedule->extras);
  write_entries(object, schedule->steps);
}

static void write_input(json_object *object, const char *project_path, const TwChosenInput *input) {
  g_autofree char *relative =
      project_path && input->path ? tw_path_make_relative(project_path, input->path) : NULL;
  put_text(object, "name", input->name);
  put_text(object, "path", relative ? relative : input->path);
  put_text(object, "value", input->value);
  put_extras(object, input->extras);
}

static void write_measurement(json_object *object, const TwMeasurement *measurement) {
  put_text(object, "key", measurement->key);
  put_number(object, "seconds", measurement->seconds);
  put_number(object, "median_seconds", measurement->median_seconds);
  put_number(object, "spread", measurement->spread);
  put_number(object, "gflops", measurement->gflops);
  if (measurement->has_ticks)
    json_object_object_add(object, "ticks", json_object_new_int64(measurement->ticks));
  if (measurement->has_loops)
    json_object_object_add(object, "has_loops", json_object_new_boolean(true));
  put_extras(object, measurement->extras);
}

/* Version 2 allows `for` and `when` in the names of schedules. A project that has none stays one
 * that older releases open. */
static int choose_version(const TwDocument *document) {
  bool has_clauses = strchr(document->schedule, ' ');
  for (int i = 0; i < document->schedules.count; i++)
    has_clauses |= strchr(document->schedules.at[i].name, ' ') != NULL;
  return has_clauses || (document->target && strchr(document->target, ',')) ? 2 : 1;
}

char *tw_document_format_project(const TwDocument *document, bool is_sealed) {
  json_object *root = json_object_new_object();
  put_text(root, "format", FORMAT);
  put(root, "version", json_object_new_int(choose_version(document)));
  put_text(root, "source", document->source);
  put_text(root, "kernel", document->kernel);
  put_text(root, "schedule", document->schedule);
  put_text(root, "target", document->target);
  put_text(root, "compiler", document->compiler);
  if (document->threads)
    put(root, "threads", json_object_new_int(MIN(document->threads, MOST_THREADS)));
  json_object *list = put(root, "sizes", json_object_new_object());
  for (int i = 0; i < document->sizes.count; i++)
    put(list, document->sizes.at[i].name, json_object_new_int64(document->sizes.at[i].value));
  list = put(root, "schedules", json_object_new_array());
  for (int i = 0; i < document->schedules.count; i++)
    write_schedule(append_object(list), &document->schedules.at[i]);
  list = put(root, "inputs", json_object_new_array());
  for (int i = 0; i < document->inputs.count; i++)
    write_input(append_object(list), document->path, &document->inputs.at[i]);
  list = put(root, "measurements", json_object_new_array());
  for (int i = 0; i < document->measurements.count; i++)
    if (!document->measurements.at[i].is_busy)
      write_measurement(append_object(list), &document->measurements.at[i]);
  put_extras(root, document->extras);
  put_text(root, SEAL_KEY, is_sealed ? TW_SEAL_BLANK : NULL);
  int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
  char *json = g_strconcat(json_object_to_json_string_ext(root, style), "\n", NULL);
  json_object_put(root);
  if (is_sealed)
    tw_seal_fill(json);
  return json;
}

/* Reading goes on past a fault, with empty values; the first fault is the one reported. Each member
 * that is read leaves its object, so what remains is the extras. */
typedef struct {
  TwDocument *draft;
  TwArena *taken; /* keeps those members */
  const char *bad_key;
  const char *bad_name; /* its value, if that should be a name */
} ProjectReader;

static void require(ProjectReader *reader, bool holds, const char *key) {
  if (!holds && !reader->bad_key)
    reader->bad_key = key;
}

static void release_json(void *object) {
  json_object_put(object);
}

/* NULL if it is absent. */
static json_object *get(ProjectReader *reader, json_object *object, const char *key,
                        json_type type) {
  json_object *child = json_object_object_get(object, key);
  bool fits = json_object_is_type(child, type) ||
              (type == json_type_double && json_object_is_type(child, json_type_int));
  require(reader, !child || fits, key);
  tw_arena_adopt(reader->taken, json_object_get(child), release_json);
  if (json_object_is_type(object, json_type_object))
    json_object_object_del(object, key);
  return fits ? child : NULL;
}

static const char *get_extras(TwArena *arena, json_object *object) {
  return json_object_is_type(object, json_type_object) && json_object_object_length(object) > 0
             ? tw_arena_strdup(arena, json_object_to_json_string(object))
             : NULL;
}

static const char *copy_text(ProjectReader *reader, json_object *string, const char *key) {
  const char *text = json_object_get_string(string);
  require(reader, !text || g_utf8_validate(text, json_object_get_string_len(string), NULL), key);
  return reader->bad_key ? NULL : tw_arena_strdup(reader->draft->arena, text);
}

static const char *get_text(ProjectReader *reader, json_object *object, const char *key) {
  return copy_text(reader, get(reader, object, key, json_type_string), key);
}

static const char *get_name(ProjectReader *reader, json_object *object, const char *key) {
  const char *name = get_text(reader, object, key);
  if (name && !tw_is_name(name))
    reader->bad_name = name;
  require(reader, !reader->bad_name, key);
  return name;
}

static const char *get_full_name(ProjectReader *reader, json_object *object, const char *key) {
  const char *text = get_text(reader, object, key);
  TwHeading heading;
  if (!text || tw_is_name(text))
    return text;
  if (tw_heading_parse(reader->taken, text, &heading, NULL))
    return tw_heading_format(reader->draft->arena, heading);
  reader->bad_name = text;
  require(reader, false, key);
  return text;
}

static double get_number(ProjectReader *reader, json_object *object, const char *key) {
  double number = json_object_get_double(get(reader, object, key, json_type_double));
  require(reader, isfinite(number), key);
  return number;
}

/* A version that knows no entries keeps them as they are while it changes the steps. So those that
 * do not fit are passed over, and do not make a project damaged. */
static void read_entries(ProjectReader *reader, json_object *object, TwListedSteps steps) {
  if (!json_object_is_type(json_object_object_get(object, "entries"), json_type_array))
    return;
  json_object *list = get(reader, object, "entries", json_type_array);
  int end = 0;
  for (size_t i = 0; i < json_object_array_length(list); i++) {
    json_object *entry = json_object_array_get_idx(list, i);
    int first = json_object_get_int(json_object_object_get(entry, "first"));
    int count = json_object_get_int(json_object_object_get(entry, "count"));
    if (first <= end || count < 2 || count > steps.count - first + 1)
      continue;
    tw_join_steps(steps, first - 1, count,
                  json_object_get_string(json_object_object_get(entry, "title")));
    end = first - 1 + count;
  }
  tw_settle_entries(reader->draft->arena, steps, (TwListedSteps){0});
}

static void read_schedule(ProjectReader *reader, json_object *object) {
  TwDocument *draft = reader->draft;
  TwNamedSchedule schedule = {get_name(reader, object, "kernel"),
                              get_full_name(reader, object, "name"),
                              .note = get_text(reader, object, "note")};
  require(reader, schedule.kernel, "kernel");
  require(reader,
          schedule.name && !g_str_equal(schedule.name, "none") &&
              !tw_document_find_schedule(draft, schedule.kernel, schedule.name),
          "name");
  json_object *steps = get(reader, object, "steps", json_type_array);
  g_autoptr(GString) lines = g_string_new(NULL);
  for (size_t i = 0; steps && i < json_object_array_length(steps); i++) {
    json_object *step = json_object_array_get_idx(steps, i);
    require(reader, json_object_is_type(step, json_type_string), "steps");
    const char *line = copy_text(reader, step, "steps");
    require(reader, line && !strpbrk(line, "\r\n"), "steps");
    g_string_append_printf(lines, "%s\n", reader->bad_key ? "" : line);
  }
  tw_read_step_lines(draft->arena, lines->str, (TwLocation){.file = draft->path}, &schedule);
  read_entries(reader, object, schedule.steps);
  schedule.extras = get_extras(draft->arena, object);
  if (!reader->bad_key)
    tw_append(draft->arena, &draft->schedules, schedule);
}

static void read_input(ProjectReader *reader, json_object *object) {
  TwDocument *draft = reader->draft;
  TwChosenInput input = {get_name(reader, object, "name"), get_text(reader, object, "path"),
                         .value = get_text(reader, object, "value")};
  input.extras = get_extras(draft->arena, object);
  require(reader, input.name && (input.path || input.value), "inputs");
  if (input.path)
    input.path = tw_arena_adopt(draft->arena, tw_path_resolve(draft->path, input.path), g_free);
  tw_append(draft->arena, &draft->inputs, input);
}

static void read_measurement(ProjectReader *reader, json_object *object) {
  TwArena *arena = tw_as_draft(reader->draft)->measurements_arena;
  TwMeasurement measurement = {
      tw_arena_strdup(arena, get_text(reader, object, "key")),
      get_number(reader, object, "seconds"), get_number(reader, object, "median_seconds"),
      get_number(reader, object, "spread"), .gflops = get_number(reader, object, "gflops")};
  json_object *ticks = get(reader, object, "ticks", json_type_int);
  measurement.has_ticks = ticks != NULL;
  measurement.ticks = json_object_get_int64(ticks);
  require(reader, measurement.ticks >= 0, "ticks");
  measurement.has_loops =
      json_object_get_boolean(get(reader, object, "has_loops", json_type_boolean));
  measurement.is_busy = measurement.spread > TW_BUSY_SPREAD;
  measurement.extras = get_extras(arena, object);
  require(reader, measurement.key, "key");
  tw_append(arena, &reader->draft->measurements, measurement);
}

static void read_list(ProjectReader *reader, json_object *list, const char *key,
                      void (*read_item)(ProjectReader *, json_object *)) {
  for (size_t i = 0; list && !reader->bad_key && i < json_object_array_length(list); i++) {
    json_object *item = json_object_array_get_idx(list, i);
    require(reader, json_object_is_type(item, json_type_object), key);
    read_item(reader, item);
  }
}

static void read_sizes(ProjectReader *reader, json_object *sizes) {
  TwDocument *draft = reader->draft;
  json_object_object_foreach(sizes, name, value) {
    TwChosenSize size = {tw_arena_strdup(draft->arena, name), json_object_get_int64(value)};
    require(reader,
            tw_is_name(name) && json_object_is_type(value, json_type_int) && size.value >= 0,
            "sizes");
    tw_append(draft->arena, &draft->sizes, size);
  }
}

static bool read_project(TwDocument *draft, json_object *root, GError **error) {
  g_autoptr(TwArena) taken = tw_arena_new();
  ProjectReader reader = {draft, .taken = taken};
  if (g_strcmp0(get_text(&reader, root, "format"), FORMAT) != 0)
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("this is not a Tilewright project."));
  int version = json_object_get_int(get(&reader, root, "version", json_type_int));
  if (version > TW_PROJECT_VERSION)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("this project has version %d of the format, from a newer Tilewright; this one "
                     "reads up to version %d. The file was left as it is."),
                   version, TW_PROJECT_VERSION);
  require(&reader, version >= 1, "version");
  json_object *schedules = get(&reader, root, "schedules", json_type_array);
  if (schedules && json_object_array_length(schedules) > TW_MAX_DEFINITIONS)
    return tw_fail(error, TW_ERROR_LIMIT, NULL, _("there are more than the limit of %d schedules."),
                   TW_MAX_DEFINITIONS);
  const char *source = get_text(&reader, root, "source");
  require(&reader, source, "source");
  draft->kernel = get_name(&reader, root, "kernel");
  draft->target = get_text(&reader, root, "target");
  draft->compiler = get_text(&reader, root, "compiler");
  draft->threads = json_object_get_int(get(&reader, root, "threads", json_type_int));
  require(&reader, draft->threads >= 0 && draft->threads <= MOST_THREADS, "threads");
  json_object *sizes = get(&reader, root, "sizes", json_type_object);
  if (sizes)
    read_sizes(&reader, sizes);
  read_list(&reader, schedules, "schedules", read_schedule);
  read_list(&reader, get(&reader, root, "inputs", json_type_array), "inputs", read_input);
  read_list(&reader, get(&reader, root, "measurements", json_type_array), "measurements",
            read_measurement);
  const char *chosen = get_full_name(&reader, root, "schedule");
  get_text(&reader, root, SEAL_KEY);
  draft->extras = get_extras(draft->arena, root);
  if (reader.bad_name)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("'%s' cannot be a name. Use A to Z, digits and _, start with a letter, and "
                     "avoid reserved words."),
                   reader.bad_name);
  if (reader.bad_key)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the project is damaged: \"%s\" is missing or wrong."), reader.bad_key);
  tw_draft_parse_source(draft, source);
  if (draft->program && !tw_document_get_kernel(draft))
    ((TwDraft *)draft)->missing_kernel = draft->kernel;
  tw_draft_settle_kernel(draft);
  if (chosen)
    draft->schedule = chosen;
  else
    tw_draft_choose_default(draft);
  return true;
}

bool tw_project_check_size(const char *json, GError **error) {
  if (strlen(json) > TW_MAX_PROJECT_BYTES)
    return tw_fail(error, TW_ERROR_LIMIT, NULL,
                   _("the project is larger than the limit of %d MiB."),
                   TW_MAX_PROJECT_BYTES >> 20);
  /* A value takes far more memory than its text, so they are counted before they are read. */
  int values = 0;
  bool is_quoted = false, is_loose = false;
  for (const char *at = json; *at; at++) {
    /* json-c also takes comments and single quotes; after one, any text may be values. */
    is_loose |= !is_quoted && (*at == '/' || *at == '\'');
    if (*at == '\\' && at[1] && !is_loose)
      at++;
    else if (*at == '"')
      is_quoted = !is_quoted && !is_loose;
    else
      values += !is_quoted && (*at == ',' || *at == '[' || *at == '{');
  }
  return values <= TW_MAX_PROJECT_VALUES ||
         tw_fail(error, TW_ERROR_LIMIT, NULL,
                 _("the project has more than the limit of %d values."), TW_MAX_PROJECT_VALUES);
}

static json_object *parse_json(const char *json, const char *path, GError **error) {
  json_tokener *tokener = json_tokener_new();
  json_object *root = json_tokener_parse_ex(tokener, json, (int)strlen(json) + 1);
  enum json_tokener_error cause = json_tokener_get_error(tokener);
  const char *end = json + MIN(json_tokener_get_parse_end(tokener), strlen(json));
  json_tokener_free(tokener);
  if (root && !end[strspn(end, " \t\r\n")])
    return root;
  json_object_put(root);
  TwLocation where = {path, .line = 1, .column = 1};
  for (const char *at = json; at < end; at++) {
    where.line += *at == '\n';
    where.column = *at == '\n' ? 1 : where.column + ((*at & 0xC0) != 0x80);
  }
  tw_fail(error, TW_ERROR_INPUT, &where, _("the project is damaged: its JSON is not valid (%s)."),
          json_tokener_error_desc(cause ? cause : json_tokener_error_parse_unexpected));
  return NULL;
}

TwDocument *tw_document_parse_project(const char *json, const char *path, GError **error) {
  g_autoptr(TwDocument) draft = tw_draft_new(path);
  g_autofree char *valid = g_utf8_make_valid(json, -1);
  json_object *root = tw_project_check_size(json, error) ? parse_json(valid, path, error) : NULL;
  bool is_read = root && read_project(draft, root, error);
  json_object_put(root);
  tw_error_locate(error, &(TwLocation){.file = path});
  return is_read ? g_steal_pointer(&draft) : NULL;
}
