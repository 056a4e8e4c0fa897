#include "core/device/touch-words.h"

#include "core/intrinsics/description.h"
#include "core/ir/print.h"

#define SAY(field, ...) (touch->field = tw_arena_printf(arena, __VA_ARGS__))

static void word_loops(TwArena *arena, TwDeviceTouch *touch, const char *stage) {
  const char *buffer = touch->buffer->name;
  TwRole role = touch->stmt->origin.role;
  if (touch->writes && role == TW_ROLE_INIT) {
    SAY(why, _("the processor clears %s"), buffer);
    SAY(remedy,
        _("tensorize %s with an intrinsic that has an `init`, or add `fill %s with INTRINSIC`"),
        stage, stage);
  } else if (role == TW_ROLE_FILL) {
    SAY(why, _("the processor fills the padding of %s"), buffer);
    SAY(remedy, _("add `fill %s with INTRINSIC`, or do not pad"), buffer);
  } else if (role == TW_ROLE_RELOAD) {
    SAY(why, _("the processor reloads partial results, and so touches %s"), buffer);
    SAY(remedy, _("place %s outside the reduction's loops, or add `reload %s with INTRINSIC`"),
        stage, stage);
  } else {
    SAY(why, touch->writes ? _("the loops of %s write %s") : _("the loops of %s read %s"), stage,
        buffer);
    SAY(remedy, _("tensorize %s with an intrinsic that does so"), stage);
  }
}

static void word_missing_impl(TwArena *arena, TwDeviceTouch *touch, const TwTarget *target) {
  const TwIntrinsic *intrinsic = touch->stmt->call.intrinsic;
  const char *name = intrinsic->description->name;
  TwStrings others = {0};
  for (int i = 0; i < intrinsic->impls.count; i++)
    tw_append(arena, &others, intrinsic->impls.at[i].target);
  if (target)
    SAY(why, _("%s has no impl for the target %s, so the processor's loops touch %s"), name,
        target->name, touch->buffer->name);
  else
    SAY(why, _("%s has no impl, so the processor's loops touch %s"), name, touch->buffer->name);
  if (others.count > 0)
    SAY(remedy, _("choose a target for which it has one: %s"), tw_join_all(arena, others));
  else
    SAY(remedy, _("give %s an impl"), name);
}

static void word_short_tile(TwArena *arena, TwDeviceTouch *touch, const char *name) {
  g_autofree char *condition = tw_expr_to_text(touch->stmt->call.when);
  SAY(why, _("%s is called only where %s, so in the other tiles the processor's loops touch %s"),
      name, condition, touch->buffer->name);
  SAY(remedy,
      _("let %s take shorter tiles, split with tail=pad, or `assume` that the tiles are full"),
      name);
  const TwCall *call = &touch->stmt->call;
  if (call->mode == TW_CALL_BODY && tw_intrinsic_get_stage(call->intrinsic)->reduction_axes.count)
    SAY(remedy, _("%s and that the reduction has terms"), touch->remedy);
}

void tw_word_touch(TwArena *arena, TwDeviceTouch *touch, const TwTarget *target) {
  const TwStmt *stmt = touch->stmt;
  const char *buffer = touch->buffer->name;
  const char *stage = stmt->origin.stage ? stmt->origin.stage : buffer;
  const char *name = stmt->kind == TW_STMT_CALL ? stmt->call.intrinsic->description->name : NULL;
  switch (touch->cause) {
  case TW_CAUSE_LOOPS: word_loops(arena, touch, stage); break;
  case TW_CAUSE_VALUE:
    SAY(why, _("the processor computes a scalar, an index or a bound of %s from %s"), stage,
        buffer);
    SAY(remedy, _("take %s off the device with scope=global"), buffer);
    break;
  case TW_CAUSE_PREFETCH:
    SAY(why, _("the processor prefetches %s"), buffer);
    SAY(remedy, "%s", _("remove the prefetch"));
    break;
  case TW_CAUSE_SHORT_TILE: word_short_tile(arena, touch, name); break;
  case TW_CAUSE_BUILTIN:
    SAY(why, _("the built-in intrinsic %s runs on the processor, and touches %s"), name, buffer);
    SAY(remedy, _("tensorize %s with an intrinsic of the device"), stage);
    break;
  case TW_CAUSE_NO_IMPL: word_missing_impl(arena, touch, target); break;
  case TW_CAUSE_NO_INIT:
    SAY(why, _("%s has no `init`, so the processor clears %s"), name, buffer);
    SAY(remedy, _("give the impl of %s an `init`"), name);
    break;
  case TW_CAUSE_NO_UPDATE:
    SAY(why, _("%s has no `update`, so the processor's loops touch %s"), name, buffer);
    SAY(remedy, _("give the impl of %s an `update`"), name);
    break;
  }
  SAY(message, _("%s, which is in the device memory %s; %s"), touch->why,
      touch->buffer->memory->name, touch->remedy);
}
