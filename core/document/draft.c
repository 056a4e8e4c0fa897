#include "core/document/draft.h"

#include "core/language/parse.h"

static void release_parts(void *data) {
  TwDraft *draft = data;
  tw_arena_unref(draft->source_arena);
  tw_arena_unref(draft->measurements_arena);
}

static TwDocument *allocate(TwDraft contents) {
  TwArena *arena = tw_arena_new();
  TwDraft *draft = tw_arena_adopt(arena, tw_clone(arena, TwDraft, &contents), release_parts);
  draft->document.arena = arena;
  draft->document.path = tw_arena_strdup(arena, contents.document.path);
  draft->file_digest = tw_arena_strdup(arena, contents.file_digest);
  return &draft->document;
}

TwDocument *tw_draft_new(const char *path) {
  return allocate((TwDraft){{.path = path, .source = "", .schedule = TW_DEFAULT_SCHEDULE},
                            tw_arena_new(),
                            .measurements_arena = tw_arena_new()});
}

static void copy_text(TwArena *arena, const char **text) {
  *text = tw_arena_strdup(arena, *text);
}

TwListedSteps tw_listed_steps_copy(TwArena *arena, TwListedSteps steps) {
  steps = tw_list_copy(arena, steps);
  for (int i = 0; i < steps.count; i++) {
    TwListedStep *step = &steps.at[i];
    copy_text(arena, &step->text);
    copy_text(arena, &step->note);
    copy_text(arena, &step->comment);
    copy_text(arena, &step->where.file);
    copy_text(arena, &step->where.line_text);
  }
  return steps;
}

TwDocument *tw_draft_copy(const TwDocument *document) {
  tw_arena_ref(tw_as_draft(document)->source_arena);
  tw_arena_ref(tw_as_draft(document)->measurements_arena);
  TwDocument *draft = allocate(*tw_as_draft(document));
  TwArena *arena = draft->arena;
  copy_text(arena, &draft->kernel);
  copy_text(arena, &draft->schedule);
  copy_text(arena, &draft->target);
  copy_text(arena, &draft->compiler);
  draft->schedules = tw_list_copy(arena, draft->schedules);
  for (int i = 0; i < draft->schedules.count; i++) {
    TwNamedSchedule *schedule = &draft->schedules.at[i];
    copy_text(arena, &schedule->kernel);
    copy_text(arena, &schedule->name);
    copy_text(arena, &schedule->note);
    copy_text(arena, &schedule->end_note);
    schedule->steps = tw_listed_steps_copy(arena, schedule->steps);
  }
  draft->sizes = tw_list_copy(arena, draft->sizes);
  for (int i = 0; i < draft->sizes.count; i++)
    copy_text(arena, &draft->sizes.at[i].name);
  draft->inputs = tw_list_copy(arena, draft->inputs);
  for (int i = 0; i < draft->inputs.count; i++) {
    copy_text(arena, &draft->inputs.at[i].name);
    copy_text(arena, &draft->inputs.at[i].path);
    copy_text(arena, &draft->inputs.at[i].value);
  }
  return draft;
}

static TwArena *replace_arena(TwArena **place, TwArena *arena) {
  tw_arena_unref(*place);
  return *place = arena;
}

void tw_draft_set_source(TwDocument *draft, const char *source, const TwProgram *program,
                         const GError *error) {
  TwArena *arena = tw_arena_new();
  draft->source = tw_arena_strdup(arena, source);
  draft->source_error =
      error ? tw_arena_adopt(arena, g_error_copy(error), (GDestroyNotify)g_error_free) : NULL;
  if (program)
    draft->program = program;
  if (draft->program)
    tw_arena_keep(arena, draft->program->arena);
  replace_arena(&((TwDraft *)draft)->source_arena, arena);
}

void tw_draft_parse_source(TwDocument *draft, const char *source) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_parse(source, draft->path, &error);
  tw_draft_set_source(draft, source, program, error);
}

TwArena *tw_draft_reset_measurements(TwDocument *draft) {
  memset(&draft->measurements, 0, sizeof draft->measurements);
  return replace_arena(&((TwDraft *)draft)->measurements_arena, tw_arena_new());
}

void tw_draft_share_measurements(TwDocument *draft, const TwDocument *other) {
  draft->measurements = other->measurements;
  replace_arena(&((TwDraft *)draft)->measurements_arena,
                tw_arena_ref(tw_as_draft(other)->measurements_arena));
}

void tw_draft_set_file_text(TwDocument *draft, const char *text) {
  ((TwDraft *)draft)->file_digest = tw_arena_adopt(
      draft->arena, g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1), g_free);
}
