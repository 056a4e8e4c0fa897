/* Values of one form are equal if their operands are, so 2 * S[i] and 2 * S[j] can differ only
 * where i != j. Other integers are left to isl, and other floats are taken to differ.
 *
 * That is enough for a proof. A counterexample also needs data at which they do differ, which a
 * trial with arbitrary data mostly finds. */
#include "core/proof/differences.h"

#include "core/proof/canonical.h"
#include "core/proof/unknowns.h"

enum { TRIALS = 4 };

static bool names_element(const TwExpr *expr) {
  return expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS;
}

static TwValue make_up(const char *name, TwType type, int seed) {
  return tw_value_cast(TW_I64, type, (TwValue){.i = (g_str_hash(name) + 7 * seed) % 53 + 1});
}

/* With all the elements of a tensor alike. False if an index is more than the place of a load. */
static bool try_data(const TwExpr *expr, int scalar_seed, int load_seed, TwValue *value) {
  TwValue operands[3] = {0};
  if (expr->op == TW_OP_CONST || expr->op == TW_OP_VAR || expr->op == TW_OP_LOAD) {
    *value = expr->op == TW_OP_CONST ? expr->value
             : expr->op == TW_OP_VAR ? make_up(expr->var->name, expr->type, scalar_seed)
                                     : make_up(expr->tensor->name, expr->type, load_seed);
    return expr->op != TW_OP_VAR || expr->type != TW_INDEX;
  }
  if (tw_op_is(expr->op, TW_OPS_OPAQUE))
    return false;
  for (int i = 0; i < expr->args.count; i++)
    if (!try_data(expr->args.at[i], scalar_seed, load_seed, &operands[i]))
      return false;
  TwType type = expr->args.at[0]->type;
  *value = expr->op == TW_OP_SELECT ? operands[operands[0].i ? 1 : 2]
           : tw_op_is(expr->op, TW_OPS_CONVERSION)
               ? tw_value_convert(expr->op, type, expr->type, operands[0])
               : tw_op_apply(expr->op, type, operands[0], operands[1]);
  return true;
}

static bool differ_in_trial(const TwExpr *a, const TwExpr *b, bool has_other_elements) {
  TwValue first, second;
  for (int seed = 0; seed < TRIALS; seed++)
    if (try_data(a, seed, seed, &first) && try_data(b, seed, seed + has_other_elements, &second) &&
        first.i != second.i)
      return true;
  return false;
}

static TwDisagreement compare(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  TwDisagreement always = {.condition = tw_bool(arena, true)};
  if (a->type != b->type)
    return always;
  if (tw_same_canonical(arena, a, b) || tw_same_multiplied_out(arena, a, b))
    return (TwDisagreement){0};
  if (a->op == b->op && names_element(a))
    return a->tensor == b->tensor ? tw_find_difference(arena, a->args, b->args) : always;
  if (a->op == TW_OP_ADDRESS || b->op == TW_OP_ADDRESS || differ_in_trial(a, b, false))
    return always;
  const TwExpr *unequal = tw_type_is_float(a->type) ? NULL : tw_binary(arena, TW_OP_NE, a, b);
  if (!tw_expr_needs_data(a) && !tw_expr_needs_data(b))
    return (TwDisagreement){.condition = unequal};
  if (a->op != b->op || a->args.count == 0)
    return (TwDisagreement){unequal ? unequal : always.condition, .is_loose = !unequal};
  TwDisagreement operands = tw_find_difference(arena, a->args, b->args);
  if (!operands.condition || differ_in_trial(a, b, true))
    return operands;
  return (TwDisagreement){tw_and(arena, operands.condition, unequal),
                          operands.is_loose || (!unequal && !tw_op_is(a->op, TW_OPS_CONVERSION))};
}

TwDisagreement tw_find_difference(TwArena *arena, TwExprs a, TwExprs b) {
  if (a.count != b.count)
    return (TwDisagreement){.condition = tw_bool(arena, true)};
  TwDisagreement any = {0};
  for (int i = 0; i < a.count; i++) {
    TwDisagreement one = compare(arena, a.at[i], b.at[i]);
    if (one.condition)
      any.condition =
          any.condition ? tw_binary(arena, TW_OP_OR, any.condition, one.condition) : one.condition;
    any.is_loose |= one.is_loose;
  }
  return any;
}
