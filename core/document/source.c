/* Edits of a document's kernel text. */
#include "core/document/source.h"

#include "core/base/path.h"
#include "core/document/blocks.h"
#include "core/document/draft.h"
#include "core/document/moving.h"
#include "core/document/versions.h"
#include "core/language/text.h"

void tw_draft_settle_kernel(TwDocument *draft) {
  const TwProgram *program = draft->program;
  if (!program || program->kernels.count == 0 || tw_document_get_kernel(draft))
    return;
  draft->kernel = tw_arena_strdup(draft->arena, program->kernels.at[0]->name);
  tw_draft_choose_default(draft);
}

/* The newer of two with one name has the name, as in a file; the older is kept under another. */
static void add_block(TwDocument *draft, TwNamedSchedule block) {
  TwNamedSchedule *older =
      (TwNamedSchedule *)tw_document_find_schedule(draft, block.kernel, block.name);
  draft->kernel = block.kernel;
  draft->schedule = block.name;
  if (older && older->steps.count == 0 && !older->note && !older->end_note) {
    block.extras = older->extras;
    *older = block;
    return;
  }
  const char *name = block.name;
  int length = (int)strcspn(name, " ");
  for (int i = draft->schedules.count; tw_document_find_schedule(draft, block.kernel, name); i++)
    name = tw_arena_printf(draft->arena, "%.*s_%d%s", MIN(length, 100), block.name, i,
                           block.name + length);
  if (older)
    older->name = name;
  tw_append(draft->arena, &draft->schedules, block);
}

static const char *move_blocks(TwDocument *draft, const char *text, const TwProgram *program) {
  TwNamedSchedules blocks = {0};
  const char *source = tw_cut_blocks(draft->arena, text, draft->path, program, &blocks);
  for (int i = 0; i < blocks.count; i++)
    add_block(draft, blocks.at[i]);
  return source;
}

/* A block for a kernel that does not exist stays in the text, where it is shown as the error. */
static void lift_blocks(TwDocument *draft, const char *text) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwNamedSchedules blocks = {0};
  const char *bare = tw_cut_blocks(arena, text, NULL, NULL, &blocks);
  tw_draft_parse_source(draft, bare);
  const char *source = move_blocks(draft, text, draft->source_error ? NULL : draft->program);
  if (!g_str_equal(source, bare))
    tw_draft_parse_source(draft, source);
  tw_draft_settle_kernel(draft);
}

TwDocument *tw_document_new(const char *text, const char *path) {
  g_autofree char *clean = tw_text_clean(text);
  TwDocument *draft = tw_draft_new(path);
  lift_blocks(draft, clean);
  tw_draft_choose_default(draft);
  return draft;
}

TwDocument *tw_document_new_in_place(const char *text, const char *path) {
  TwDocument *draft = tw_draft_new(path);
  tw_draft_parse_source(draft, text);
  if (!draft->source_error)
    tw_draft_set_source(draft, move_blocks(draft, text, draft->program));
  tw_draft_settle_kernel(draft);
  tw_draft_choose_default(draft);
  return draft;
}

TwDocument *tw_document_lift_schedules(const TwDocument *document) {
  if (document->source_error || !document->program || document->program->scripts.count == 0)
    return tw_document_ref(document);
  TwDocument *draft = tw_draft_copy(document);
  lift_blocks(draft, document->source);
  return draft;
}

static bool share_a_stage_name(const TwKernel *a, const TwKernel *b) {
  for (int i = 0; i < a->stages.count; i++)
    for (int j = 0; j < b->stages.count; j++)
      if (g_str_equal(a->stages.at[i]->tensor->name, b->stages.at[j]->tensor->name))
        return true;
  return false;
}

static void rename_kernel(TwDocument *draft, const char *name, const char *new_name) {
  new_name = tw_arena_strdup(draft->arena, new_name);
  for (int i = 0; i < draft->schedules.count; i++)
    if (g_str_equal(draft->schedules.at[i].kernel, name))
      draft->schedules.at[i].kernel = new_name;
  if (g_strcmp0(draft->kernel, name) == 0)
    draft->kernel = new_name;
}

/* A kernel was renamed if a new one, with some of its stages, stands where it stood. */
static void follow_renames(TwDocument *draft, const TwProgram *old) {
  const TwProgram *now = draft->program;
  for (int i = 0; i < MIN(old->kernels.count, now->kernels.count); i++) {
    const TwKernel *before = old->kernels.at[i], *after = now->kernels.at[i];
    if (!g_str_equal(before->name, after->name) && share_a_stage_name(before, after) &&
        !tw_program_find_kernel(now, before->name, NULL) &&
        !tw_program_find_kernel(old, after->name, NULL) &&
        !tw_document_find_schedule(draft, after->name, NULL))
      rename_kernel(draft, before->name, after->name);
  }
}

TwDocument *tw_document_with_source(const TwDocument *document, const char *source) {
  TwDocument *draft = tw_draft_copy(document);
  tw_draft_parse_source(draft, source);
  if (document->program)
    follow_renames(draft, document->program);
  tw_draft_settle_kernel(draft);
  return draft;
}

TwDocument *tw_document_with_unread_source(const TwDocument *document, const char *source) {
  TwDocument *draft = tw_draft_copy(document);
  draft->source = tw_arena_strdup(draft->arena, source);
  return draft;
}

TwDocument *tw_document_with_path(const TwDocument *document, const char *path) {
  if (g_strcmp0(document->path, path) == 0)
    return tw_document_ref(document);
  TwDocument *draft = tw_draft_copy(document);
  draft->path = tw_arena_strdup(draft->arena, path);
  g_autofree char *old_folder = tw_path_resolve(document->path, ".");
  g_autofree char *new_folder = tw_path_resolve(path, ".");
  g_autofree char *source = g_str_equal(old_folder, new_folder)
                                ? g_strdup(document->source)
                                : tw_move_paths(document->source, document->path, path);
  tw_draft_parse_source(draft, source);
  tw_draft_settle_kernel(draft);
  return draft;
}
