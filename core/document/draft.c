#include "core/document/draft.h"

#include "core/document/c-text.h"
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
  draft->missing_kernel = NULL;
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
    copy_text(arena, &step->title);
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
  copy_text(arena, &draft->extras);
  draft->schedules = tw_list_copy(arena, draft->schedules);
  for (int i = 0; i < draft->schedules.count; i++) {
    TwNamedSchedule *schedule = &draft->schedules.at[i];
    copy_text(arena, &schedule->kernel);
    copy_text(arena, &schedule->name);
    copy_text(arena, &schedule->note);
    copy_text(arena, &schedule->end_note);
    copy_text(arena, &schedule->extras);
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
    copy_text(arena, &draft->inputs.at[i].extras);
  }
  return draft;
}

TwNamedSchedule tw_draft_take_schedule(TwDocument *draft, const TwNamedSchedule *schedule) {
  TwNamedSchedule taken = *schedule, *at = draft->schedules.at + (schedule - draft->schedules.at);
  memmove(at, at + 1, sizeof *at * (--draft->schedules.count - (at - draft->schedules.at)));
  return taken;
}

static TwArena *replace_arena(TwArena **place, TwArena *arena) {
  tw_arena_unref(*place);
  return *place = arena;
}

void tw_draft_parse_source(TwDocument *draft, const char *source) {
  TwArena *arena = tw_arena_new();
  GError *error = NULL;
  draft->source = tw_arena_strdup(arena, source);
  draft->dependencies = (TwDependencies){.arena = arena};
  g_autoptr(TwProgram) program =
      tw_program_parse_tracked(source, draft->path, &draft->dependencies, &error);
  draft->source_error = error ? tw_arena_adopt(arena, error, (GDestroyNotify)g_error_free) : NULL;
  if (program)
    draft->program = program;
  if (draft->program) {
    tw_arena_keep(arena, draft->program->arena);
    tw_add_c_dependencies(&draft->dependencies, draft->program);
  }
  for (int i = 0; i < draft->inputs.count; i++)
    if (draft->inputs.at[i].path)
      tw_dependencies_add(&draft->dependencies, draft->inputs.at[i].path, TW_DEPENDENCY_DATA);
  replace_arena(&((TwDraft *)draft)->source_arena, arena);
}

void tw_draft_set_source(TwDocument *draft, const char *source) {
  draft->source = tw_arena_strdup(tw_as_draft(draft)->source_arena, source);
}

TwArena *tw_draft_reset_measurements(TwDocument *draft) {
  memset(&draft->measurements, 0, sizeof draft->measurements);
  return replace_arena(&((TwDraft *)draft)->measurements_arena, tw_arena_new());
}

TwDocument *tw_document_with_measurements_of(const TwDocument *document, const TwDocument *other) {
  TwDocument *draft = tw_draft_copy(document);
  draft->measurements = other->measurements;
  replace_arena(&((TwDraft *)draft)->measurements_arena,
                tw_arena_ref(tw_as_draft(other)->measurements_arena));
  return draft;
}

void tw_draft_set_file_digest(TwDocument *draft, const char *digest) {
  ((TwDraft *)draft)->file_digest = tw_arena_strdup(draft->arena, digest);
}
