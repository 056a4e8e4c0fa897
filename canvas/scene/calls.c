#include "canvas/scene/calls.h"

#include "core/advice/advice.h"
#include "core/insight/device-work.h"
#include "core/ir/walk.h"

static const char *describe_call(TwArena *arena, const TwStmt *call, const char *brief) {
  TwFit fit = tw_call_get_fit(call);
  return fit == TW_FIT_EXACT ? brief
                             : tw_arena_printf(arena, "%s · %s", brief, tw_fit_describe(fit));
}

static const char *name_call(TwArena *arena, const TwStmt *call) {
  return tw_arena_printf(arena, _("tensorized: %s"), call->call.intrinsic->description->name);
}

static TwItem make_tag(const TwLayout *layout, TwArena *arena, const TwStmt *call, const char *text,
                       const char *brief, double limit) {
  TwItem tag = tw_layout_pill(layout, text, TW_FONT_TAG, layout->theme->intrinsic, G_MAXINT16);
  if (tag.box.width > limit)
    tag = tw_layout_pill(layout, brief, TW_FONT_TAG, layout->theme->intrinsic, limit);
  tag.kind = TW_ITEM_BAND;
  tag.stage = call->origin.stage;
  tag.loop = call->origin.loop;
  tag.step = call->origin.step;
  tag.name = tw_arena_printf(arena, _("call %s"), call->call.intrinsic->description->name);
  tag.tip = describe_call(arena, call, name_call(arena, call));
  return tag;
}

TwItem tw_layout_call_tag(const TwLayout *layout, TwArena *arena, const TwStmt *call,
                          double limit) {
  const char *brief = name_call(arena, call);
  return make_tag(layout, arena, call, describe_call(arena, call, brief), brief, limit);
}

/* It is its outermost loop that is folded. */
const TwStmt *tw_find_folded_call_store(const TwLayout *layout, TwArena *arena,
                                        const TwStmt *call) {
  TwItem outermost = {.stage = call->origin.stage, .loop = call->origin.loop};
  if (!call->body || !outermost.loop || !tw_call_is_on_device(call) ||
      !tw_layout_is_folded(layout, &outermost, !layout->opens_all && !layout->is_explicit))
    return NULL;
  TwStmts stores = tw_stmt_list(arena, call->body, TW_STMT_STORE);
  const TwStmt *work = NULL;
  for (int i = 0; i < stores.count; i++)
    if (stores.at[i]->origin.role != TW_ROLE_INIT && stores.at[i]->origin.role != TW_ROLE_FILL)
      work = stores.at[i];
  return work;
}

TwItem tw_layout_folded_call_tag(const TwLayout *layout, TwArena *arena, const TwStmt *call,
                                 double limit) {
  const char *name = call->call.intrinsic->description->name, *text = name;
  const TwStoreInsight *store =
      tw_insight_get_store(layout->insight, tw_find_folded_call_store(layout, arena, call));
  for (int i = store ? store->outside_call : 0; store && i < store->loops.count; i++) {
    int64_t trips = tw_insight_get_loop(layout->insight, store->loops.at[i])->trips;
    if (trips != 1)
      text =
          tw_arena_printf(arena, "%s%s%lld", text, text == name ? "\u2002" : "×", (long long)trips);
  }
  TwItem tag = make_tag(layout, arena, call, text, name, limit);
  tag.is_folded = true;
  return tag;
}

bool tw_stage_only_calls(const TwLayout *layout, const char *stage) {
  if (layout->func != tw_schedule_get_nest(layout->schedule)) /* a row would hide its waits */
    return false;
  TwStageInfos stages = tw_schedule_get_stages(layout->schedule);
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i].kind != TW_STAGE_COMPUTED &&
        g_strcmp0(stages.at[i].compute_place.stage, stage) == 0)
      return false;
  for (int i = 0; i < layout->insight->stores.count; i++) {
    const TwStoreInsight *store = &layout->insight->stores.at[i];
    TwOrigin origin = store->stmt->origin;
    if (g_strcmp0(origin.stage, stage) == 0 &&
        (origin.role == TW_ROLE_UPDATE || !store->call || !tw_call_is_on_device(store->call)))
      return false;
  }
  return true;
}

bool tw_only_skips_empty_call(const TwStmt *branch) {
  const TwStmt *call = branch->body;
  return call && call->kind == TW_STMT_CALL && !call->call.impl && tw_call_is_on_device(call) &&
         call->origin.step == branch->origin.step && tw_stmt_is_empty(branch->branch.otherwise);
}
