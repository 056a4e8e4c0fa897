/* An `init` must set its output to the identity at all sizes that the assumptions allow. So each
 * size that the output lacks can take its sample, and the assumptions then say which outputs are
 * allowed. */
#include "core/intrinsics/init.h"

#include "core/intrinsics/description.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/language/c-words.h"

/* `text`, and the definitions in `prelude` of the macros that it leads to. */
static const char *add_macros(TwArena *arena, const char *text, const char *prelude) {
  if (!tw_c_text_mentions(prelude, "define"))
    return text;
  g_autoptr(GRegex) regex =
      g_regex_new("#\\s*define\\s+(\\w+)((?:\\\\\\r?\\n|.)*)", G_REGEX_DEFAULT, 0, NULL);
  TwStrings names = {0}, bodies = {0};
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(regex, prelude, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    tw_append(arena, &names, tw_arena_adopt(arena, g_match_info_fetch(match, 1), g_free));
    tw_append(arena, &bodies, tw_arena_adopt(arena, g_match_info_fetch(match, 2), g_free));
  }
  for (int i = 0; i < names.count; i++) {
    if (!bodies.at[i] || !tw_c_text_mentions(text, names.at[i]))
      continue;
    text = tw_arena_printf(arena, "%s\n%s", text, bodies.at[i]);
    bodies.at[i] = NULL;
    i = -1;
  }
  return text;
}

static TwStrings list_unknown_names(TwArena *arena, const TwIntrinsic *intrinsic) {
  TwStrings names = {0};
  TwVars vars = tw_kernel_list_vars(arena, intrinsic->description);
  for (int i = 0; i < vars.count; i++)
    if (!tw_intrinsic_output_uses(intrinsic, vars.at[i]))
      tw_append(arena, &names, vars.at[i]->name);
  for (int i = 0; i < intrinsic->demands.count - 1; i++) {
    const TwTensor *input = intrinsic->demands.at[i].tensor;
    tw_append(arena, &names, input->name);
    tw_append(arena, &names, tw_arena_printf(arena, "%s_base", input->name));
    tw_append(arena, &names, tw_arena_printf(arena, "%s_offset", input->name));
    for (int d = 0; d < input->shape.count; d++)
      tw_append(arena, &names, tw_arena_printf(arena, "%s_stride%d", input->name, d));
  }
  return names;
}

const char *tw_init_find_unknown(TwArena *arena, const TwIntrinsic *intrinsic, const TwImpl *impl) {
  const char *text = add_macros(arena, impl->init, impl->prelude);
  const TwTargetBlock *block = tw_target_blocks_find(intrinsic->description->targets, impl->target);
  if (block)
    text = add_macros(arena, add_macros(arena, text, block->prelude), impl->prelude);
  TwStrings names = list_unknown_names(arena, intrinsic);
  for (int i = 0; i < names.count; i++)
    if (tw_c_text_mentions(text, names.at[i]))
      return names.at[i];
  return NULL;
}

bool tw_init_stands_alone(const TwIntrinsic *intrinsic, const TwImpl *impl) {
  if (!impl->init)
    return false;
  g_autoptr(TwArena) arena = tw_arena_new();
  return !tw_init_find_unknown(arena, intrinsic, impl);
}

/* For each size of the description: the next of `own` if the output has it, and else its sample. */
static TwExprs complete_sizes(TwArena *arena, const TwIntrinsic *intrinsic, TwExprs own) {
  const TwKernel *description = intrinsic->description;
  TwExprs sizes = {0};
  for (int i = 0, next = 0; i < description->sizes.count; i++)
    tw_append(arena, &sizes,
              tw_intrinsic_output_uses(intrinsic, description->sizes.at[i])
                  ? own.at[next++]
                  : tw_int(arena, description->samples.at[i].value));
  return sizes;
}

static const TwKernel *describe_identity(TwArena *arena, const TwIntrinsic *intrinsic) {
  const TwKernel *whole = intrinsic->description;
  const TwStage *reduction = tw_intrinsic_get_stage(intrinsic);
  TwType type = reduction->tensor->type;
  TwStage stage = {reduction->tensor, reduction->axes,
                   .value = tw_const(arena, type, tw_reducer_identity(reduction->reducer, type))};
  TwKernel kernel = {whole->name, .outputs = whole->outputs, .where = whole->where};
  tw_append(arena, &kernel.stages, tw_clone(arena, TwStage, &stage));
  TwExprs own = {0};
  for (int i = 0; i < whole->sizes.count; i++) {
    if (!tw_intrinsic_output_uses(intrinsic, whole->sizes.at[i]))
      continue;
    tw_append(arena, &kernel.sizes, whole->sizes.at[i]);
    tw_append(arena, &kernel.samples, whole->samples.at[i]);
    tw_append(arena, &own, tw_var(arena, whole->sizes.at[i]));
  }
  TwExprs sizes = complete_sizes(arena, intrinsic, own);
  for (int i = 0; i < whole->assumptions.count; i++)
    if (tw_expr_uses_any(whole->assumptions.at[i], kernel.sizes))
      tw_append(arena, &kernel.assumptions,
                tw_expr_substitute(arena, whole->assumptions.at[i], whole->sizes, sizes));
  return tw_clone(arena, TwKernel, &kernel);
}

const TwIntrinsic *tw_describe_init(TwArena *arena, const TwIntrinsic *intrinsic) {
  bool has_init = false;
  for (int i = 0; i < intrinsic->impls.count; i++)
    has_init |= tw_init_stands_alone(intrinsic, &intrinsic->impls.at[i]);
  if (!has_init || tw_intrinsic_get_stage(intrinsic)->reduction_axes.count == 0)
    return NULL;
  TwIntrinsic init = {.description = describe_identity(arena, intrinsic)};
  tw_append(arena, &init.demands, intrinsic->demands.at[intrinsic->demands.count - 1]);
  return tw_clone(arena, TwIntrinsic, &init);
}

typedef struct {
  TwArena *arena;
  const TwIntrinsic *intrinsic;
} InitRestater;

static const TwStmt *restate_call(const TwStmt *stmt, void *data) {
  const InitRestater *restater = data;
  if (stmt->kind != TW_STMT_CALL)
    return NULL;
  TwCall call = stmt->call;
  call.intrinsic = restater->intrinsic;
  call.mode = TW_CALL_INIT;
  call.sizes = complete_sizes(restater->arena, call.intrinsic, call.sizes);
  return tw_call(restater->arena, stmt->origin, call, stmt->body);
}

const TwStmt *tw_restate_as_init(TwArena *arena, const TwStmt *stmt, const TwIntrinsic *intrinsic) {
  return tw_stmt_rewrite(
      stmt, &(TwRewriter){arena, restate_call, .data = &(InitRestater){arena, intrinsic}});
}
