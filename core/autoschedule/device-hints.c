/* Nothing says how long a device's calls take, so these hints promise no gain in numbers. */
#include "core/autoschedule/device-hints.h"

#include "core/advice/flows.h"
#include "core/advice/mapping-words.h"
#include "core/autoschedule/offload.h"
#include "core/autoschedule/overlap.h"
#include "core/autoschedule/units.h"
#include "core/insight/trouble.h"

static TwHint start_hint(TwArena *arena, TwHintKind kind, const TwCandidateDraft *draft,
                         const char *stage) {
  TwHint hint = {kind, .stage = tw_arena_strdup(arena, stage),
                 .steps = tw_steps_format(arena, draft->steps)};
  for (int i = 0; i < draft->steps.count; i++)
    tw_append(arena, &hint.cure, tw_step_copy(arena, draft->steps.at[i]));
  return hint;
}

static const char *explain(TwArena *arena, const char *reason, const TwCandidateDraft *draft) {
  const char *summary = tw_describe_mapping(draft->arena, draft->schedule, draft->steps);
  return summary ? tw_arena_printf(arena, "%s %s", reason, summary) : reason;
}

static bool advise_on_mapping(TwArena *arena, TwCandidateDraft draft, TwHint *hint) {
  TwCandidateDraft modest = draft;
  TwStrings stages = tw_draft_offload(&draft);
  if (stages.count == 0)
    return false;
  tw_draft_wish_single_tiles(&modest);
  TwStrings others = tw_draft_offload(&modest);
  double excess = tw_draft_count_leftover(&draft) - tw_draft_count_leftover(&modest);
  if (excess > 0 ||
      (excess == 0 && tw_draft_estimate_calls(&draft) > tw_draft_estimate_calls(&modest))) {
    draft = modest;
    stages = others;
  }
  const char *subjects = tw_name_stages(arena, stages);
  *hint = start_hint(arena, TW_HINT_OFF_DEVICE, &draft, stages.at[0]);
  hint->title = tw_arena_printf(arena,
                                stages.count == 1 ? _("%s is computed by the processor")
                                                  : _("%s are computed by the processor"),
                                subjects);
  hint->detail = explain(arena, _("The device can do this work, a tile at a time."), &draft);
  hint->action = _("Use the device");
  hint->entry = tw_arena_printf(arena, _("Compute %s on the device"), subjects);
  hint->outcome = _("frees the processor");
  return true;
}

static bool advise_on_touches(TwArena *arena, TwCandidateDraft draft, TwStrings stages,
                              TwHint *hint) {
  tw_draft_finish_device(&draft);
  if (draft.steps.count == 0)
    return false;
  const char *subjects = tw_name_stages(arena, stages);
  *hint = start_hint(arena, TW_HINT_TOUCHED, &draft, stages.at[0]);
  hint->title = tw_arena_printf(arena, _("The processor touches the device in %s"), subjects);
  hint->detail = explain(
      arena, _("Only intrinsics can reach its memories, so the schedule cannot run yet."), &draft);
  hint->action = _("Finish the mapping");
  hint->entry = tw_arena_printf(arena, _("Finish the mapping of %s"), subjects);
  if (draft.gaps)
    hint->detail = tw_arena_printf(arena, "%s %s", hint->detail, draft.gaps);
  hint->outcome =
      tw_draft_list_touching(&draft).count == 0 ? _("lets it run") : _("leaves less to do");
  return true;
}

static bool advise_on_pipelines(TwArena *arena, TwCandidateDraft draft, TwHint *hint) {
  tw_draft_pipeline(&draft);
  TwStrings stages = {0};
  for (int i = 0; i < draft.steps.count; i++)
    tw_names_add(draft.arena, &stages, draft.steps.at[i]->words.at[0].place.stage);
  if (stages.count == 0)
    return false;
  const char *subjects = tw_name_stages(arena, stages);
  *hint = start_hint(arena, TW_HINT_UNPIPELINED, &draft, stages.at[0]);
  hint->title = tw_arena_printf(
      arena, stages.count == 1 ? _("%s waits for its loads") : _("%s wait for their loads"),
      subjects);
  hint->detail = _("With a second buffer, the next tiles are loaded while these are in use.");
  hint->action = _("Pipeline them");
  hint->entry = tw_arena_printf(arena, _("Pipeline the loads of %s"), subjects);
  hint->outcome = _("hides the loads");
  return true;
}

bool tw_find_device_hint(TwArena *arena, const TwAdviser *adviser, TwHint *hint) {
  if (advise_on_mapping(arena, adviser->start, hint))
    return true;
  TwStrings touching = tw_draft_list_touching(&adviser->start);
  return touching.count > 0 ? advise_on_touches(arena, adviser->start, touching, hint)
                            : advise_on_pipelines(arena, adviser->start, hint);
}
