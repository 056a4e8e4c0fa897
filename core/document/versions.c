#include "core/document/versions.h"

#include "core/document/draft.h"
#include "core/ir/attributes.h"
#include "core/language/conditions.h"
#include "core/target/host.h"

/* Blocks in an imported file, or still in the source, are not listed. They come first. */
static TwStrings list_all(TwArena *arena, const TwDocument *document, const char *kernel) {
  TwStrings names = {0}, listed = tw_document_list_schedules(arena, document, kernel);
  for (int i = 0; document->program && i < document->program->scripts.count; i++) {
    const TwScript *script = document->program->scripts.at[i];
    if (g_strcmp0(script->kernel->name, kernel) == 0 && !tw_strings_contain(listed, script->name))
      tw_append(arena, &names, script->name);
  }
  for (int i = 0; i < listed.count; i++)
    tw_append(arena, &names, listed.at[i]);
  return names;
}

static bool is_plain(TwHeading heading) {
  return heading.targets.count == 0 && !heading.condition;
}

/* NULL if none suits. */
static const char *find_default(TwArena *arena, TwStrings all, const char *name,
                                const char *target) {
  TwInts suiting = tw_list_suiting(arena, all, name, target);
  const char *last = suiting.count ? all.at[suiting.at[suiting.count - 1]] : NULL;
  return last && !tw_heading_read(arena, last).condition ? last : NULL;
}

/* No `for` can list the empty name, so it stands for all the targets that none lists. */
#define ANY_OTHER_TARGET ""

static bool is_alternative(TwArena *arena, TwStrings all, const char *full_name) {
  TwHeading heading = tw_heading_read(arena, full_name);
  if (heading.targets.count == 0)
    tw_append(arena, &heading.targets, ANY_OTHER_TARGET);
  for (int i = 0; i < heading.targets.count; i++)
    if (g_strcmp0(find_default(arena, all, NULL, heading.targets.at[i]), full_name) == 0)
      return false;
  return !heading.condition && tw_strings_contain(all, full_name);
}

static const char *find_chosen_default(TwArena *arena, const TwDocument *document,
                                       const char *kernel, TwStrings all, const char *target) {
  const char *preferred = NULL;
  if (g_strcmp0(document->kernel, kernel) == 0 && is_alternative(arena, all, document->schedule))
    preferred = find_default(arena, all, tw_heading_read(arena, document->schedule).name, target);
  return preferred ? preferred : find_default(arena, all, NULL, target);
}

static bool refuse_name(TwArena *arena, const TwDocument *document, const char *kernel,
                        const char *name, const char *target, GError **error) {
  TwStrings all = list_all(arena, document, kernel), known = {0}, targets = {0};
  for (int i = 0; i < all.count; i++) {
    TwHeading heading = tw_heading_read(arena, all.at[i]);
    if (!tw_strings_contain(known, heading.name))
      tw_append(arena, &known, heading.name);
    for (int j = 0; g_str_equal(heading.name, name) && j < heading.targets.count; j++)
      if (!tw_strings_contain(targets, heading.targets.at[j]))
        tw_append(arena, &targets, heading.targets.at[j]);
  }
  tw_append(arena, &known, TW_NO_SCHEDULE);
  TwLocation where = {.file = document->path};
  g_autofree char *others = targets.count ? tw_join_names(targets, 12) : NULL;
  if (others)
    return tw_fail(error, TW_ERROR_INPUT, &where,
                   _("the schedule %s is not for %s. Choose one of its targets: %s."), name, target,
                   others);
  g_autofree char *nearest = tw_suggest_names(name, known);
  return tw_fail(error, TW_ERROR_INPUT, &where, _("%s has no schedule named %s.%s"), kernel, name,
                 nearest);
}

/* Until a kernel has a listed schedule for any target, the default one stands for no choice. */
static bool chooses_unknown(TwArena *arena, const TwDocument *document, TwStrings all) {
  if (tw_strings_contain(all, document->schedule))
    return false;
  TwStrings listed = tw_document_list_schedules(arena, document, document->kernel);
  return !g_str_equal(document->schedule, TW_DEFAULT_SCHEDULE) ||
         find_default(arena, listed, NULL, ANY_OTHER_TARGET);
}

bool tw_document_list_versions(TwArena *arena, const TwDocument *document, const char *kernel,
                               const char *name, const char *target, TwStrings *names,
                               GError **error) {
  const char *missing_kernel = tw_as_draft(document)->missing_kernel;
  if (!name && missing_kernel)
    return tw_fail(error, TW_ERROR_INPUT, &(TwLocation){.file = document->path},
                   _("the project chooses the kernel %s, which its source does not have."),
                   missing_kernel);
  TwStrings all = list_all(arena, document, kernel);
  if (!name && g_strcmp0(document->kernel, kernel) == 0 && chooses_unknown(arena, document, all))
    name = document->schedule;
  *names = (TwStrings){0};
  TwInts suiting = tw_list_suiting(arena, all, name, target);
  for (int i = 0; i < suiting.count; i++)
    if (name || tw_heading_read(arena, all.at[suiting.at[i]]).condition)
      tw_append(arena, names, all.at[suiting.at[i]]);
  if (!name) {
    const char *fallback = find_chosen_default(arena, document, kernel, all, target);
    tw_append(arena, names, fallback ? fallback : TW_NO_SCHEDULE);
  } else if (names->count == 0) {
    if (!g_str_equal(name, TW_NO_SCHEDULE) && !tw_strings_contain(all, name))
      return refuse_name(arena, document, kernel, name, target, error);
    tw_append(arena, names, name);
  }
  return true;
}

const char *tw_document_describe_gap(TwArena *arena, const TwDocument *document, const char *kernel,
                                     const char *target) {
  TwStrings all = list_all(arena, document, kernel);
  bool has_default = false;
  for (int i = 0; i < all.count; i++)
    has_default |= !tw_heading_read(arena, all.at[i]).condition;
  if (!has_default || find_default(arena, all, NULL, target))
    return NULL;
  return tw_arena_printf(arena,
                         _("%s has no default schedule for %s, and takes no steps there. Add the "
                           "target to a `for`, or write a schedule without one."),
                         kernel, target);
}

const char *tw_document_get_target(const TwDocument *document) {
  return tw_host_find_target(tw_host_get_local(), tw_document_get_targets(document)).name;
}

const char *tw_document_find_running(TwArena *arena, const TwDocument *document, TwBindings sizes) {
  const TwKernel *whole = tw_document_get_kernel(document);
  TwStrings names;
  if (!whole || !tw_document_list_versions(arena, document, whole->name, NULL,
                                           tw_document_get_target(document), &names, NULL))
    return document->schedule;
  sizes = tw_kernel_complete_sizes(arena, whole, sizes);
  for (int i = 0; i < names.count - 1; i++) {
    const TwKernel *kernel = whole;
    g_autoptr(TwProgram) program =
        tw_program_restrict(document->program, tw_heading_read(arena, names.at[i]), &kernel, NULL);
    if (program && tw_kernel_condition_holds(kernel, sizes))
      return names.at[i];
  }
  return names.at[names.count - 1];
}

TwDocument *tw_document_visit_schedule(const TwDocument *document, const char *name) {
  TwDocument *draft = tw_draft_copy(document);
  draft->schedule = tw_arena_strdup(draft->arena, name);
  TwHeading heading = tw_heading_read(draft->arena, draft->schedule);
  const char *const choices[] = {draft->target, NULL, "native"};
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
    draft->target = choices[i];
    if (tw_heading_suits(heading, tw_document_get_target(draft)))
      return draft;
  }
  draft->target = heading.targets.at[0];
  return draft;
}

const char *tw_document_name_tuned(TwArena *arena, const TwDocument *document, const char *kernel,
                                   const char *start, const char *target) {
  TwHeading tuned = {"tuned", .condition = tw_heading_read(arena, start).condition};
  TwStrings all = list_all(arena, document, kernel);
  for (int i = 0; tuned.targets.count == 0 && i < all.count; i++)
    if (tw_heading_read(arena, all.at[i]).targets.count > 0)
      tw_append(arena, &tuned.targets, target);
  for (int number = 2; tw_strings_contain(all, tw_heading_format(arena, tuned)); number++)
    tuned.name = tw_arena_printf(arena, "tuned%d", number);
  return tw_heading_format(arena, tuned);
}

static void choose(TwDocument *draft, const char *name) {
  draft->schedule = tw_arena_strdup(draft->arena, name ? name : TW_DEFAULT_SCHEDULE);
}

void tw_draft_choose_default(TwDocument *draft) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings listed = tw_document_list_schedules(arena, draft, draft->kernel);
  choose(draft, find_default(arena, listed, NULL, tw_document_get_target(draft)));
}

void tw_draft_choose_suiting(TwDocument *draft) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings listed = tw_document_list_schedules(arena, draft, draft->kernel);
  const char *target = tw_document_get_target(draft);
  TwHeading chosen = tw_heading_read(arena, draft->schedule);
  if (chooses_unknown(arena, draft, listed) ||
      (chosen.condition && tw_heading_suits(chosen, target)))
    return;
  TwInts namesakes = tw_list_suiting(arena, listed, chosen.name, target);
  choose(draft, chosen.condition && namesakes.count
                    ? listed.at[namesakes.at[0]]
                    : find_chosen_default(arena, draft, draft->kernel, listed, target));
}

/* Whether `heading` must come after `other` to run at all. With a condition, it must not go further
 * than that, where it would hide the versions for other sizes. */
static bool is_rival(TwHeading heading, TwHeading other) {
  if (g_strcmp0(heading.condition, other.condition) != 0)
    return false;
  bool overlaps = other.targets.count == 0 || (heading.condition && heading.targets.count == 0);
  for (int i = 0; i < heading.targets.count; i++)
    overlaps |= tw_heading_suits(other, heading.targets.at[i]);
  return overlaps;
}

static int find_place(const TwDocument *draft, const TwNamedSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHeading heading = tw_heading_read(arena, schedule->name);
  int place = draft->schedules.count;
  for (int i = draft->schedules.count - 1; i >= 0; i--) {
    if (!g_str_equal(draft->schedules.at[i].kernel, schedule->kernel))
      continue;
    TwHeading other = tw_heading_read(arena, draft->schedules.at[i].name);
    if (is_rival(heading, other))
      return place;
    place = i;
  }
  return is_plain(heading) ? place : draft->schedules.count;
}

void tw_draft_insert_schedule(TwDocument *draft, TwNamedSchedule schedule) {
  int place = find_place(draft, &schedule);
  tw_append(draft->arena, &draft->schedules, schedule);
  TwNamedSchedule *at = &draft->schedules.at[place];
  memmove(at + 1, at, sizeof *at * (draft->schedules.count - 1 - place));
  *at = schedule;
}

/* A file opens at the kernel of its last block. */
static void put_kernel_last(TwDocument *draft) {
  __typeof__(draft->schedules) sorted = {0};
  int count = draft->schedules.count;
  if (count == 0 || g_str_equal(draft->schedules.at[count - 1].kernel, draft->kernel))
    return;
  for (int is_own = 0; is_own <= 1; is_own++)
    for (int i = 0; i < count; i++)
      if (g_str_equal(draft->schedules.at[i].kernel, draft->kernel) == is_own)
        tw_append(draft->arena, &sorted, draft->schedules.at[i]);
  draft->schedules = sorted;
}

void tw_draft_promote_chosen(TwDocument *draft) {
  if (!draft->kernel || draft->schedules.count == 0 || g_str_equal(draft->schedule, TW_NO_SCHEDULE))
    return;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings listed = tw_document_list_schedules(arena, draft, draft->kernel);
  const TwNamedSchedule *chosen = tw_document_find_schedule(draft, draft->kernel, draft->schedule);
  if (!chosen && (listed.count == 0 || chooses_unknown(arena, draft, listed)))
    tw_draft_insert_schedule(draft, (TwNamedSchedule){draft->kernel, .name = draft->schedule});
  else if (is_alternative(arena, listed, draft->schedule))
    tw_draft_insert_schedule(draft, tw_draft_take_schedule(draft, chosen));
  put_kernel_last(draft);
}
