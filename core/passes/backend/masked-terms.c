#include "core/passes/backend/masked-terms.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/ir/fixed.h"
#include "core/ir/walk.h"

enum { MOST_TAPS = 16, MOST_STAGES_BACK = 4 };

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  TwVars long_axes; /* of the reduction */
  TwValue identity;
} Masker;

static TwVars list_axis_vars(TwArena *arena, const TwStage *stage) {
  TwVars vars = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &vars, stage->axes.at[i].var);
  for (int i = 0; i < stage->reduction_axes.count; i++)
    tw_append(arena, &vars, stage->reduction_axes.at[i].var);
  return vars;
}

/* A stencil that reads a padded stage has no use for its tests, which is why it is a stage. */
static bool is_swept(const Masker *masker, const TwExpr *load) {
  for (int i = 0; i < load->args.count; i++) {
    TwLinear index = tw_linear_from_expr(masker->arena, load->args.at[i]);
    for (int j = 0; j < index.terms.count; j++) {
      bool is_tile = index.terms.count == 1 || index.terms.at[j].factor > 1;
      if (is_tile && tw_expr_uses_any(index.terms.at[j].atom, masker->long_axes))
        return true;
    }
  }
  return false;
}

static bool is_identity(const Masker *masker, const TwExpr *expr) {
  return expr->op == TW_OP_CONST && expr->value.i == masker->identity.i;
}

/* A condition outside which `value` is the identity; NULL if none is known. */
static const TwExpr *find_mask(const Masker *masker, const TwExpr *value, int stages_back) {
  TwArena *arena = masker->arena;
  const TwExpr *const *args = value->args.at;
  bool is_zero = masker->identity.i == 0;
  if (value->op == TW_OP_SELECT && stages_back > 0 && tw_is_about_indices(args[0]))
    return is_identity(masker, args[2])   ? args[0]
           : is_identity(masker, args[1]) ? tw_negate(arena, args[0])
                                          : NULL;
  if (value->op == TW_OP_CAST && is_zero)
    return find_mask(masker, args[0], stages_back);
  if (value->op == TW_OP_MUL && is_zero) {
    const TwExpr *a = find_mask(masker, args[0], stages_back);
    const TwExpr *b = find_mask(masker, args[1], stages_back);
    /* A float needs both factors to be 0, since the other could be infinite or a NaN. */
    return tw_expr_equal(a, b) ? a : tw_type_is_float(value->type) ? NULL : tw_and(arena, a, b);
  }
  if (value->op != TW_OP_LOAD || stages_back == MOST_STAGES_BACK ||
      (stages_back == 0 && !is_swept(masker, value)))
    return NULL;
  const TwStage *stage = tw_kernel_find_stage(masker->func->kernel, value->tensor);
  if (!stage || stage->reduction_axes.count > 0)
    return NULL;
  return tw_expr_substitute(arena, find_mask(masker, stage->value, stages_back + 1),
                            list_axis_vars(arena, stage), value->args);
}

static const TwStage *find_reduction(const TwFunc *func, const TwTensor *tensor) {
  for (int i = func->factorings.count - 1; i >= 0; i--) {
    const TwFactoring *factoring = &func->factorings.at[i];
    if (factoring->merge->tensor == tensor)
      return NULL;
    if (factoring->partial->tensor == tensor)
      return factoring->partial;
  }
  return tw_kernel_find_stage(func->kernel, tensor);
}

static const TwStmt *mask_update(const TwStmt *stmt, void *data) {
  Masker masker = *(const Masker *)data;
  TwArena *arena = masker.arena;
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  if (stmt->kind != TW_STMT_STORE || stmt->origin.role != TW_ROLE_UPDATE || !stmt->store.claim)
    return NULL;
  const TwClaim *claim = stmt->store.claim;
  const TwExpr *value = stmt->store.value;
  const TwStage *stage = find_reduction(masker.func, claim->tensor);
  if (!stage || value->op != stage->reducer || claim->point.count != stage->reduction_axes.count)
    return stmt;
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    int64_t extent = 0;
    if (!tw_expr_is_int(stage->reduction_axes.at[i].extent, &extent) || extent > MOST_TAPS)
      tw_append(arena, &masker.long_axes, stage->reduction_axes.at[i].var);
  }
  masker.identity = tw_reducer_identity(stage->reducer, value->type);
  const TwExpr *mask = find_mask(&masker, stage->value, 0);
  if (!mask || !tw_is_about_indices(mask) || !tw_expr_uses_any(mask, masker.long_axes))
    return stmt;
  mask = tw_func_put_fixed(arena, masker.func, mask);
  TwExprs point = claim->element;
  for (int i = 0; i < claim->point.count; i++)
    tw_append(arena, &point, claim->point.at[i]);
  const TwExpr *term =
      tw_select(arena, tw_expr_substitute(arena, mask, list_axis_vars(arena, stage), point),
                value->args.at[1], tw_const(arena, value->type, masker.identity));
  return tw_store(arena, stmt->origin, stmt->store.buffer, stmt->store.indices,
                  tw_binary(arena, value->op, value->args.at[0], term), claim);
}

const TwFunc *tw_mask_terms(TwArena *arena, const TwFunc *func) {
  bool has_select = false;
  for (int i = 0; func->kernel && i < func->kernel->stages.count; i++)
    has_select |= func->kernel->stages.at[i]->value->op == TW_OP_SELECT;
  if (!has_select)
    return func;
  Masker masker = {.arena = arena, .func = func};
  return tw_func_with_body(
      arena, func, tw_stmt_rewrite(func->body, &(TwRewriter){arena, mask_update, .data = &masker}));
}
