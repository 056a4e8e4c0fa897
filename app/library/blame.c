#include "app/library/blame.h"

#include "core/passes/pipeline.h"
#include "core/schedule/device.h"

typedef struct {
  TwArena *arena;
  TwRunOptions options;
  TwCheckRequest request;
  GCancellable *cancellable;
  GError *error; /* ends the search */
} Bisection;

/* The check of `schedule` without the passes `off`, if it fails; else NULL. */
static const TwCheck *find_failure(Bisection *search, const TwSchedule *schedule, TwStrings off) {
  if (search->error)
    return NULL;
  TwRunOptions options = search->options;
  options.passes.required = (TwStrings){0};
  for (int i = 0; i < search->options.passes.required.count; i++)
    if (!tw_strings_contain(off, search->options.passes.required.at[i]))
      tw_append(search->arena, &options.passes.required, search->options.passes.required.at[i]);
  for (int i = 0; i < off.count; i++)
    tw_append(search->arena, &options.passes.disabled, off.at[i]);
  g_autoptr(TwCheck) check =
      tw_check(schedule, &options, &search->request, search->cancellable, &search->error);
  if (!check || check->passed)
    return NULL;
  return tw_arena_adopt(search->arena, g_steal_pointer(&check), (GDestroyNotify)tw_check_free);
}

/* A part of a schedule may not compile by itself, as when one pass defines what another calls. */
static const TwCheck *try_part(Bisection *search, const TwSchedule *schedule, TwStrings off) {
  const TwCheck *check = find_failure(search, schedule, off);
  if (search->error && search->error->domain == TW_ERROR)
    g_clear_error(&search->error);
  return check;
}

/* Keeps to the sizes that failed, if they fail by themselves too. */
static void narrow(Bisection *search, const TwSchedule *schedule, const TwCheck *failed) {
  TwCheckRequest whole = search->request;
  if (whole.inputs || failed->failure.suspects.count > 0)
    return;
  search->request.sizes = failed->failure.sizes;
  search->request.only_sizes = true;
  search->request.skip_intrinsics = true;
  if (!try_part(search, schedule, (TwStrings){0}))
    search->request = whole;
}

static const TwSchedule *find_first_wrong(Bisection *search, const TwSchedule *schedule,
                                          const TwCheck **failed) {
  int count = tw_schedule_count_steps(schedule);
  for (int length = 0; length < count; length++) {
    const TwSchedule *start = schedule;
    for (int i = count; i > length; i--)
      start = tw_schedule_get_parent(start);
    const TwCheck *check = try_part(search, start, (TwStrings){0});
    if (check) {
      *failed = check;
      return start;
    }
  }
  return schedule;
}

/* The optional passes that change the function, in order. */
static TwStrings list_suspects(Bisection *search, const TwSchedule *schedule) {
  g_autoptr(TwTrace) trace =
      tw_pipeline_trace((TwSchedules){.at = &schedule, .count = 1}, &search->options.passes);
  TwStrings suspects = {0};
  for (int i = 0; i < trace->runs.count; i++) {
    const TwPassRun *run = &trace->runs.at[i];
    if (run->has_changed && !run->pass.is_essential &&
        !tw_strings_contain(suspects, run->pass.name))
      tw_append(search->arena, &suspects, tw_arena_strdup(search->arena, run->pass.name));
  }
  return suspects;
}

/* NULL if the result is wrong without any of them. */
static const char *find_wrong_pass(Bisection *search, const TwSchedule *schedule) {
  TwStrings suspects = list_suspects(search, schedule);
  for (int on = 0; on < suspects.count; on++)
    if (try_part(search, schedule,
                 (TwStrings){.at = suspects.at + on, .count = suspects.count - on}))
      return on == 0 ? NULL : suspects.at[on - 1];
  return suspects.count ? suspects.at[suspects.count - 1] : NULL;
}

static const char *summarize(const TwBlame *blame, const TwSchedule *schedule,
                             const TwCheck *failed) {
  TwArena *arena = blame->arena;
  if (blame->step == 0 && blame->pass)
    return tw_arena_printf(arena, _("The result is first wrong after the pass %s."), blame->pass);
  if (blame->step == 0)
    return _("The result is wrong with no steps and no optional passes, so suspect the C compiler, "
             "its flags, or Tilewright itself.");
  const TwStep *last = tw_schedule_get_step(schedule, blame->step - 1);
  if (last->kind->id == TW_STEP_PASS && g_strcmp0(last->words.at[0].text, blame->pass) == 0)
    return tw_arena_printf(arena, _("The result is first wrong after the pass %s, of step %d."),
                           blame->pass, blame->step);
  g_autofree char *step = tw_step_format(last);
  if (blame->pass)
    return tw_arena_printf(arena,
                           _("The result is first wrong after the pass %s, from step %d on: %s"),
                           blame->pass, blame->step, step);
  if (!tw_schedule_check_touches(tw_schedule_get_parent(schedule), NULL, NULL))
    return tw_arena_printf(arena,
                           _("The result is wrong from step %d on, but the cause may be earlier: "
                             "before it, loops touch the device, so the kernel cannot run."),
                           blame->step);
  if (failed->failure.intrinsic)
    return tw_arena_printf(arena, _("The result is first wrong after step %d, in the C of %s: %s"),
                           blame->step, failed->failure.intrinsic, step);
  return tw_arena_printf(arena, _("The result is first wrong after step %d: %s"), blame->step,
                         step);
}

TwBlame *tw_blame(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwCheckRequest *request, GCancellable *cancellable, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Bisection search = {arena, *options, .cancellable = cancellable};
  if (request)
    search.request = *request;
  TwBlame *blame = tw_new(arena, TwBlame);
  *blame = (TwBlame){.arena = arena, .summary = _("The check passes: there is nothing to blame.")};
  const TwCheck *failed = find_failure(&search, schedule, (TwStrings){0});
  if (failed) {
    blame->is_wrong = true;
    narrow(&search, schedule, failed);
    const TwSchedule *first = find_first_wrong(&search, schedule, &failed);
    blame->step = tw_schedule_count_steps(first);
    blame->pass = failed->failure.suspects.count > 0 ? NULL : find_wrong_pass(&search, first);
    blame->summary = summarize(blame, first, failed);
  }
  if (search.error) {
    g_propagate_error(error, search.error);
    return NULL;
  }
  tw_arena_ref(arena);
  return blame;
}

void tw_blame_free(TwBlame *blame) {
  tw_arena_unref(blame->arena);
}
