#include "canvas/scene/touch-marks.h"

#include "core/ir/attributes.h"
#include "core/ir/walk.h"

enum { MOST_NAMES = 3 };

typedef struct {
  const TwStmt *wanted;
  bool is_found;
} TouchQuery;

/* Touches are those of the function, whose statements may be rewritten copies of the nest's. */
static bool match_touch(const TwStmt *stmt, void *data) {
  TouchQuery *query = data;
  const TwStmt *wanted = query->wanted;
  query->is_found |= stmt->kind == wanted->kind && stmt->origin.role == wanted->origin.role &&
                     g_strcmp0(stmt->origin.stage, wanted->origin.stage) == 0;
  return !query->is_found && stmt->kind != TW_STMT_CALL;
}

TwDeviceTouches tw_touches_inside(TwArena *arena, TwDeviceTouches touches, const TwStmt *stmt) {
  TwDeviceTouches inside = {0};
  for (int i = 0; i < touches.count; i++) {
    TouchQuery query = {.wanted = touches.at[i].stmt};
    tw_stmt_visit(stmt, &(TwVisitor){match_touch, .data = &query});
    if (query.is_found)
      tw_append(arena, &inside, touches.at[i]);
  }
  return inside;
}

TwDeviceTouches tw_touches_of_stage(TwArena *arena, TwDeviceTouches touches, const char *stage) {
  TwDeviceTouches own = {0};
  for (int i = 0; i < touches.count; i++)
    if (g_strcmp0(touches.at[i].stmt->origin.stage, stage) == 0)
      tw_append(arena, &own, touches.at[i]);
  return own;
}

bool tw_touches_have_buffer(TwDeviceTouches touches, const TwTensor *buffer) {
  for (int i = 0; i < touches.count; i++)
    if (g_str_equal(touches.at[i].buffer->name, buffer->name))
      return true;
  return false;
}

const char *tw_explain_touches(TwArena *arena, TwDeviceTouches touches) {
  TwStrings sentences = {0};
  const char *text = NULL;
  for (int i = 0; i < touches.count; i++) {
    const char *sentence = touches.at[i].message;
    if (tw_strings_contain(sentences, sentence))
      continue;
    tw_append(arena, &sentences, sentence);
    text = tw_arena_printf(arena, _("%s%s%s."), text ? text : "", text ? "\n" : "", sentence);
  }
  return text;
}

static const char *name_buffers(TwArena *arena, TwDeviceTouches touches) {
  TwStrings names = {0};
  for (int i = 0; i < touches.count; i++)
    if (!tw_strings_contain(names, touches.at[i].buffer->name))
      tw_append(arena, &names, touches.at[i].buffer->name);
  return tw_arena_adopt(arena, tw_join_names(names, MOST_NAMES), g_free);
}

static TwItem make_button(const TwLayout *layout, TwArena *arena, const char *text,
                          TwDeviceTouches touches, double limit) {
  TwItem tag = tw_layout_tag(layout, text, layout->theme->error, limit);
  tag.kind = TW_ITEM_TOUCH;
  tag.look.fill = layout->theme->error;
  tag.look.ink = layout->theme->surface;
  tag.tip = tw_explain_touches(arena, touches);
  if (!layout->is_static && !layout->is_read_only)
    tag.tip = tw_arena_printf(arena, "%s\n%s", tag.tip, _("Click to hand this to the device."));
  return tag;
}

TwItem tw_layout_touch(const TwLayout *layout, TwArena *arena, TwDeviceTouches touches,
                       double limit) {
  g_assert(touches.count > 0);
  const char *text =
      tw_arena_printf(arena, _("processor touches %s"), name_buffers(arena, touches));
  TwItem tag = make_button(layout, arena, text, touches, limit);
  tag.stage = touches.at[0].stmt->origin.stage;
  tag.name = tw_arena_printf(arena, _("touch in %s"), tag.stage ? tag.stage : _("root"));
  return tag;
}

static TwStrings list_processor_stages(TwArena *arena, const TwInsight *insight) {
  TwStrings stages = {0};
  for (int i = 0; i < insight->stores.count; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    bool is_handed_over = store->call ? tw_call_is_on_device(store->call)
                                      : tw_buffer_is_on_device(store->stmt->store.buffer);
    const char *stage = store->stmt->origin.stage;
    if (!is_handed_over && stage && store->runs > 0 && !tw_strings_contain(stages, stage))
      tw_append(arena, &stages, stage);
  }
  return stages;
}

TwItem tw_layout_device_state(const TwLayout *layout, const TwOverview *overview, TwArena *arena,
                              double limit) {
  TwStrings stages = list_processor_stages(arena, layout->insight);
  g_autofree char *names = tw_join_names(stages, MOST_NAMES);
  TwItem tag;
  if (overview->touches.count > 0) {
    const char *text = tw_arena_printf(arena, _("the processor still touches %s"),
                                       name_buffers(arena, overview->touches));
    tag = make_button(layout, arena, text, overview->touches, limit);
  } else if (stages.count > 0) {
    tag = tw_layout_tag(layout, tw_arena_printf(arena, _("the processor computes %s"), names),
                        layout->theme->muted, limit);
    tag.kind = TW_ITEM_TAG;
    tag.tip = _("The processor touches no device memory, but has work in ordinary memory.");
  } else {
    tag = tw_layout_tag(layout, _("all on the device"), layout->theme->good, limit);
    tag.kind = TW_ITEM_TAG;
    tag.tip = _("The processor only makes the calls.");
  }
  tag.name = _("device state");
  return tag;
}
