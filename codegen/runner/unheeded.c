#include "codegen/runner/unheeded.h"

#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/language/c-words.h"

static bool is_given(const TwCircuitCall *call, const char *name) {
  const TwImpl *impl = call->part.impl;
  for (int i = 0; i < impl->setups.count; i++)
    for (int j = 0; j < impl->setups.at[i].arguments.count; j++)
      if (g_str_equal(impl->setups.at[i].arguments.at[j].var->name, name))
        return true;
  return tw_c_text_mentions(tw_impl_get_text(impl, call->mode), name);
}

/* Its macros could name anything. */
static bool has_macros(const TwCircuitCall *call) {
  TwTargetBlocks targets = call->part.intrinsic->description->targets;
  bool has = tw_c_text_mentions(call->part.impl->prelude, "define");
  for (int i = 0; i < targets.count; i++)
    has |= tw_c_text_mentions(targets.at[i]->prelude, "define");
  return has;
}

static bool can_exceed_one(const TwKernel *description, const TwExpr *extent) {
  int64_t value = 0;
  return tw_expr_evaluate(extent, description->samples, &value) && value > 1;
}

static const char *find_stride(TwArena *arena, const TwCircuitCall *call, bool is_on_device) {
  const TwIntrinsic *intrinsic = call->part.intrinsic;
  int count = intrinsic->demands.count;
  for (int i = call->mode == TW_CALL_INIT ? count - 1 : 0; i < count && !has_macros(call); i++) {
    const TwTensor *formal = intrinsic->demands.at[i].tensor;
    for (int d = 0; (call->part.memories[i] != NULL) == is_on_device && d < formal->shape.count - 1;
         d++) {
      const char *name = tw_arena_printf(arena, "%s_stride%d", formal->name, d);
      bool is_fixed = intrinsic->demands.at[i].pitch && d == formal->shape.count - 2;
      if (!is_fixed && can_exceed_one(intrinsic->description, formal->shape.at[d]) &&
          !is_given(call, name))
        return name;
    }
  }
  return NULL;
}

const char *tw_find_unheeded(TwArena *arena, const TwCircuitCall *call) {
  const TwIntrinsic *intrinsic = call->part.intrinsic;
  TwParams inputs = intrinsic->description->inputs;
  for (int i = 0; call->mode != TW_CALL_INIT && !has_macros(call) && i < inputs.count; i++) {
    const TwVar *scalar = inputs.at[i].var;
    if (scalar && tw_expr_uses_var(tw_intrinsic_get_stage(intrinsic)->value, scalar) &&
        !is_given(call, scalar->name))
      return scalar->name;
  }
  return find_stride(arena, call, false);
}

const char *tw_describe_fixed_pitch(TwArena *arena, const TwCircuitCall *call) {
  const char *stride = find_stride(arena, call, true);
  return stride ? tw_arena_printf(arena,
                                  _("%s does not use %s, so it can be right only in a buffer that "
                                    "is one tile wide. Say so with `pitch`."),
                                  call->part.intrinsic->description->name, stride)
                : NULL;
}
