/* Edits of a document's schedules and their steps. */
#include "core/document/blocks.h"
#include "core/document/draft.h"
#include "core/document/entries.h"
#include "core/document/versions.h"
#include "core/language/conditions.h"
#include "core/language/limits.h"
#include "core/language/text.h"

static TwNamedSchedule *find(TwDocument *draft, const char *name) {
  return (TwNamedSchedule *)tw_document_find_schedule(draft, draft->kernel, name);
}

static TwNamedSchedule *list_chosen(TwDocument *draft) {
  /* With no kernel, the steps go to a schedule that is never saved. */
  if (!draft->kernel)
    return tw_new(draft->arena, TwNamedSchedule);
  if (!find(draft, draft->schedule))
    tw_draft_insert_schedule(draft, (TwNamedSchedule){draft->kernel, .name = draft->schedule});
  return find(draft, draft->schedule);
}

static void set_steps(TwDocument *draft, TwListedSteps steps, TwListedSteps old) {
  steps = tw_listed_steps_copy(draft->arena, steps);
  tw_settle_entries(draft->arena, steps, old);
  list_chosen(draft)->steps = steps;
}

TwDocument *tw_document_with_steps(const TwDocument *document, TwListedSteps steps) {
  TwDocument *draft = tw_draft_copy(document);
  set_steps(draft, steps, (TwListedSteps){0});
  return draft;
}

/* `steps` were made from the document's own. */
static TwDocument *revise_steps(const TwDocument *document, TwListedSteps steps) {
  TwDocument *draft = tw_draft_copy(document);
  set_steps(draft, steps, tw_document_get_steps(document));
  return draft;
}

static bool has_steps(const TwDocument *document, int index, int count) {
  return index >= 0 && count >= 0 && index + count <= tw_document_get_steps(document).count;
}

static TwListedSteps read_pasted_steps(TwArena *arena, const char *lines) {
  g_autofree char *clean = tw_text_clean(lines ? lines : "");
  TwNamedSchedules blocks = {0};
  TwNamedSchedule pasted = {0};
  if (strchr(clean, '{'))
    tw_cut_blocks(arena, clean, NULL, NULL, &blocks);
  if (blocks.count)
    pasted = blocks.at[blocks.count - 1];
  else
    tw_read_step_lines(arena, clean, (TwLocation){0}, &pasted);
  for (int i = 0; i < pasted.steps.count; i++) {
    pasted.steps.at[i].where = (TwLocation){0};
    pasted.steps.at[i].entry *= -1; /* apart from the numbers of the document's own */
  }
  return pasted.steps;
}

TwDocument *tw_document_splice_steps(const TwDocument *document, int index, int count,
                                     const char *lines) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps old = tw_document_get_steps(document), added = read_pasted_steps(arena, lines);
  g_return_val_if_fail(has_steps(document, index, count), tw_document_ref(document));
  for (int i = 0; count > 0 && old.at[index].entry && i < added.count; i++) {
    added.at[i].entry = old.at[index].entry;
    added.at[i].title = old.at[index].title;
    added.at[i].is_open = old.at[index].is_open;
  }
  for (int i = 0; i < MIN(count, added.count); i++) {
    TwListedStep *step = &added.at[i];
    step->note = step->note ? step->note : old.at[index + i].note;
    step->comment = step->comment ? step->comment : old.at[index + i].comment;
  }
  TwListedSteps steps = {0};
  for (int i = 0; i < index; i++)
    tw_append(arena, &steps, old.at[i]);
  for (int i = 0; i < added.count; i++)
    tw_append(arena, &steps, added.at[i]);
  for (int i = index + count; i < old.count; i++)
    tw_append(arena, &steps, old.at[i]);
  return revise_steps(document, steps);
}

TwDocument *tw_document_switch_steps(const TwDocument *document, int index, int count,
                                     bool is_off) {
  g_return_val_if_fail(has_steps(document, index, count), tw_document_ref(document));
  TwDocument *draft = tw_draft_copy(document);
  for (int i = index; i < index + count; i++)
    list_chosen(draft)->steps.at[i].is_off = is_off;
  return draft;
}

TwDocument *tw_document_move_steps(const TwDocument *document, int index, int count, int to) {
  g_return_val_if_fail(has_steps(document, index, count) && has_steps(document, to, count),
                       tw_document_ref(document));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps old = tw_document_get_steps(document), steps = {0};
  for (int i = 0, other = 0; i < old.count; i++) {
    other += other == index ? count : 0;
    tw_append(arena, &steps, old.at[i >= to && i < to + count ? index + i - to : other++]);
  }
  return revise_steps(document, steps);
}

TwDocument *tw_document_join_steps(const TwDocument *document, int index, int count,
                                   const char *title) {
  g_return_val_if_fail(has_steps(document, index, count), tw_document_ref(document));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps steps = tw_list_copy(arena, tw_document_get_steps(document));
  tw_join_steps(steps, index, count, title);
  return revise_steps(document, steps);
}

TwDocument *tw_document_separate_entry(const TwDocument *document, int index) {
  g_return_val_if_fail(has_steps(document, index, 1), tw_document_ref(document));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps steps = tw_list_copy(arena, tw_document_get_steps(document));
  TwEntry entry = tw_find_entry(steps, index);
  for (int i = entry.first; i < entry.first + entry.count; i++)
    steps.at[i].entry = 0;
  return revise_steps(document, steps);
}

TwDocument *tw_document_open_entry(const TwDocument *document, int index, bool is_open) {
  g_return_val_if_fail(has_steps(document, index, 1), tw_document_ref(document));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwListedSteps steps = tw_list_copy(arena, tw_document_get_steps(document));
  steps.at[tw_find_entry(steps, index).first].is_open = is_open;
  return revise_steps(document, steps);
}

TwDocument *tw_document_with_kernel(const TwDocument *document, const char *kernel) {
  TwDocument *draft = tw_draft_copy(document);
  draft->kernel = tw_arena_strdup(draft->arena, kernel);
  tw_draft_choose_default(draft);
  return draft;
}

TwDocument *tw_document_with_target(const TwDocument *document, const char *target) {
  TwDocument *draft = tw_draft_copy(document);
  draft->target = tw_arena_strdup(draft->arena, target);
  tw_draft_choose_suiting(draft);
  return draft;
}

TwDocument *tw_document_choose_schedule(const TwDocument *document, const char *name) {
  TwDocument *draft = tw_draft_copy(document);
  draft->schedule = tw_arena_strdup(draft->arena, name);
  return draft;
}

static bool check_heading(TwArena *arena, const TwDocument *document, const char *text,
                          TwHeading *heading, GError **error) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  if (!document->kernel)
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("there is no kernel to schedule."));
  g_autofree char *name = g_strndup(text, strcspn(text, " "));
  const char *clauses = text + strlen(name);
  if (!tw_is_name(name) ||
      (*clauses && !g_str_has_prefix(clauses, " for ") && !g_str_has_prefix(clauses, " when ")))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("'%s' cannot be a name. Use A to Z, digits and _, start with a letter, and "
                     "avoid reserved words."),
                   tw_is_name(name) ? text : name);
  if (!tw_heading_parse(arena, text, heading, error))
    return false;
  g_autoptr(TwProgram) program =
      kernel ? tw_program_restrict(document->program, *heading, &kernel, error) : NULL;
  return !kernel || program;
}

/* Returns the full name as it is listed. It may be that of the schedule `own`. */
static const char *read_new_name(TwArena *arena, const TwDocument *document, const char *text,
                                 const char *own, GError **error) {
  TwHeading heading = {0};
  if (!check_heading(arena, document, text, &heading, error))
    return NULL;
  const char *name = tw_heading_format(arena, heading);
  if (g_strcmp0(name, own) == 0 || !tw_document_find_schedule(document, document->kernel, name))
    return name;
  tw_fail(error, TW_ERROR_INPUT, NULL, _("there is already a schedule named %s."), name);
  return NULL;
}

TwDocument *tw_document_add_schedule(const TwDocument *document, const char *name,
                                     TwListedSteps steps, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  name = read_new_name(arena, document, name, NULL, error);
  if (!name)
    return NULL;
  if (document->schedules.count + 1 >= TW_MAX_DEFINITIONS) {
    tw_fail(error, TW_ERROR_LIMIT, NULL, _("there are more than the limit of %d schedules."),
            TW_MAX_DEFINITIONS);
    return NULL;
  }
  TwDocument *draft = tw_draft_copy(document);
  /* The unlisted default of no steps stays on offer, unless a version is all that is added. */
  if (!strchr(name, ' '))
    list_chosen(draft);
  draft->schedule = tw_arena_strdup(draft->arena, name);
  set_steps(draft, steps, (TwListedSteps){0});
  return draft;
}

TwDocument *tw_document_rename_schedule(const TwDocument *document, const char *name,
                                        const char *new_name, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  new_name = read_new_name(arena, document, new_name, name, error);
  if (!new_name)
    return NULL;
  TwDocument *draft = tw_draft_copy(document);
  new_name = tw_arena_strdup(draft->arena, new_name);
  TwNamedSchedule *schedule =
      g_str_equal(draft->schedule, name) ? list_chosen(draft) : find(draft, name);
  if (schedule)
    schedule->name = new_name;
  /* Its place decides what it wins over, which must follow from its new targets. */
  TwHeading before = tw_heading_read(arena, name), after = tw_heading_read(arena, new_name);
  bool keeps_place = before.condition && after.condition;
  if (schedule && !keeps_place && g_strcmp0(strchr(name, ' '), strchr(new_name, ' ')) != 0)
    tw_draft_insert_schedule(draft, tw_draft_take_schedule(draft, schedule));
  if (g_str_equal(draft->schedule, name))
    draft->schedule = new_name;
  return draft;
}

TwDocument *tw_document_remove_schedule(const TwDocument *document, const char *name) {
  TwDocument *draft = tw_draft_copy(document);
  TwNamedSchedule *removed = find(draft, name);
  if (removed)
    tw_draft_take_schedule(draft, removed);
  if (g_str_equal(draft->schedule, name))
    tw_draft_choose_default(draft);
  return draft;
}
