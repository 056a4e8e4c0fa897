/* What a document answers, and the user's plain choices. */
#include "core/document/document.h"

#include "core/base/path.h"
#include "core/document/draft.h"
#include "core/language/conditions.h"
#include "core/language/samples.h"

TwDocument *tw_document_ref(const TwDocument *document) {
  tw_arena_ref(document->arena);
  return (TwDocument *)document;
}

void tw_document_unref(TwDocument *document) {
  tw_arena_unref(document->arena);
}

const TwKernel *tw_document_get_kernel(const TwDocument *document) {
  return document->program && document->kernel
             ? tw_program_find_kernel(document->program, document->kernel, NULL)
             : NULL;
}

const char *tw_document_get_targets(const TwDocument *document) {
  return document->target ? document->target : tw_program_get_default_target(document->program);
}

const TwNamedSchedule *tw_document_find_schedule(const TwDocument *document, const char *kernel,
                                                 const char *name) {
  for (int i = document->schedules.count - 1; i >= 0; i--) {
    const TwNamedSchedule *schedule = &document->schedules.at[i];
    if (g_strcmp0(schedule->kernel, kernel) == 0 && (!name || g_str_equal(schedule->name, name)))
      return schedule;
  }
  return NULL;
}

TwListedSteps tw_document_get_steps(const TwDocument *document) {
  const TwNamedSchedule *chosen =
      tw_document_find_schedule(document, document->kernel, document->schedule);
  return chosen ? chosen->steps : (TwListedSteps){0};
}

TwStrings tw_document_list_schedules(TwArena *arena, const TwDocument *document,
                                     const char *kernel) {
  TwStrings names = {0};
  for (int i = 0; i < document->schedules.count; i++)
    if (g_strcmp0(document->schedules.at[i].kernel, kernel) == 0)
      tw_append(arena, &names, tw_arena_strdup(arena, document->schedules.at[i].name));
  return names;
}

TwBindings tw_document_get_sizes(TwArena *arena, const TwDocument *document,
                                 const TwKernel *kernel) {
  TwBindings sizes = tw_list_copy(arena, tw_kernel_get_whole(kernel)->samples);
  for (int i = 0; i < sizes.count; i++)
    for (int j = 0; j < document->sizes.count; j++)
      if (g_str_equal(sizes.at[i].var->name, document->sizes.at[j].name))
        sizes.at[i].value = document->sizes.at[j].value;
  return tw_kernel_condition_holds(kernel, sizes) || tw_move_samples(sizes, kernel)
             ? sizes
             : tw_list_copy(arena, kernel->samples);
}

static bool same(const char *a, const char *b) {
  return a == b || g_strcmp0(a, b) == 0;
}

static bool schedules_equal(const TwNamedSchedule *a, const TwNamedSchedule *b) {
  bool is_equal = same(a->kernel, b->kernel) && same(a->name, b->name) && same(a->note, b->note) &&
                  same(a->end_note, b->end_note) && a->steps.count == b->steps.count;
  for (int i = 0; is_equal && i < a->steps.count; i++) {
    const TwListedStep *x = &a->steps.at[i], *y = &b->steps.at[i];
    is_equal = same(x->text, y->text) && x->is_off == y->is_off && same(x->note, y->note) &&
               same(x->comment, y->comment) && x->entry == y->entry && same(x->title, y->title);
  }
  return is_equal;
}

bool tw_document_equal(const TwDocument *a, const TwDocument *b) {
  bool is_equal = same(a->source, b->source) && same(a->kernel, b->kernel) &&
                  same(a->schedule, b->schedule) && same(a->target, b->target) &&
                  same(a->compiler, b->compiler) && a->threads == b->threads &&
                  a->schedules.count == b->schedules.count && a->sizes.count == b->sizes.count &&
                  a->inputs.count == b->inputs.count;
  for (int i = 0; is_equal && i < a->schedules.count; i++)
    is_equal = schedules_equal(&a->schedules.at[i], &b->schedules.at[i]);
  for (int i = 0; is_equal && i < a->sizes.count; i++)
    is_equal = same(a->sizes.at[i].name, b->sizes.at[i].name) &&
               a->sizes.at[i].value == b->sizes.at[i].value;
  for (int i = 0; is_equal && i < a->inputs.count; i++)
    is_equal = same(a->inputs.at[i].name, b->inputs.at[i].name) &&
               same(a->inputs.at[i].path, b->inputs.at[i].path) &&
               same(a->inputs.at[i].value, b->inputs.at[i].value);
  return is_equal;
}

TwDocument *tw_document_with_compiler(const TwDocument *document, const char *compiler) {
  TwDocument *draft = tw_draft_copy(document);
  draft->compiler = tw_arena_strdup(draft->arena, compiler);
  return draft;
}

TwDocument *tw_document_with_threads(const TwDocument *document, int threads) {
  TwDocument *draft = tw_draft_copy(document);
  draft->threads = MAX(threads, 0);
  return draft;
}

/* Puts `item` in the place of the list's item of that name, or at the end; or removes that one. */
#define SET_BY_NAME(arena, list, item, is_kept)                                                    \
  do {                                                                                             \
    int found = 0;                                                                                 \
    while (found < (list).count && !g_str_equal((list).at[found].name, (item).name))               \
      found++;                                                                                     \
    if (found == (list).count)                                                                     \
      tw_append(arena, &(list), item);                                                             \
    (list).at[found] = item;                                                                       \
    if (!(is_kept))                                                                                \
      memmove((list).at + found, (list).at + found + 1, sizeof(item) * (--(list).count - found));  \
  } while (0)

TwDocument *tw_document_with_size(const TwDocument *document, const char *name, int64_t value) {
  TwDocument *draft = tw_draft_copy(document);
  TwChosenSize size = {tw_arena_strdup(draft->arena, name), value};
  SET_BY_NAME(draft->arena, draft->sizes, size, value >= 0);
  return draft;
}

TwDocument *tw_document_with_input(const TwDocument *document, TwChosenInput input) {
  TwDocument *draft = tw_draft_copy(document);
  TwArena *arena = draft->arena;
  g_autofree char *path = input.path ? tw_path_resolve(NULL, input.path) : NULL;
  input = (TwChosenInput){tw_arena_strdup(arena, input.name), tw_arena_strdup(arena, path),
                          .value = tw_arena_strdup(arena, input.value)};
  for (int i = 0; i < draft->inputs.count; i++)
    if (g_str_equal(draft->inputs.at[i].name, input.name))
      input.extras = draft->inputs.at[i].extras;
  SET_BY_NAME(arena, draft->inputs, input, input.path || input.value);
  if (input.path)
    tw_draft_parse_source(draft, document->source); /* which notes the file as a dependency */
  return draft;
}
