#include "core/proof/float-tests.h"

enum { MOST_CASES = 8 };

static TwFloatCases add_order(TwArena *arena, TwFloatCases cases, TwFloatOrder order) {
  cases = tw_list_copy(arena, cases);
  for (int i = 0; i < cases.count; i++)
    tw_append(arena, &cases.at[i], order);
  if (order.small->op != TW_OP_ABS)
    return cases;
  const TwExpr *x = order.small->args.at[0], *limit = order.large;
  cases = add_order(arena, cases, (TwFloatOrder){x, limit, order.is_strict, order.admits_nan});
  return add_order(
      arena, cases,
      (TwFloatOrder){tw_unary(arena, TW_OP_NEG, limit), x, order.is_strict, order.admits_nan});
}

static TwFloatCases assume_comparison(TwArena *arena, TwFloatCases cases, const TwExpr *test,
                                      bool truth) {
  const TwExpr *const *args = test->args.at;
  if (tw_op_is(test->op, TW_OPS_ORDER)) {
    bool is_less = (test->op == TW_OP_LT || test->op == TW_OP_LE) == truth;
    bool is_strict = (test->op == TW_OP_LT || test->op == TW_OP_GT) == truth;
    return add_order(arena, cases,
                     (TwFloatOrder){args[!is_less], args[is_less], is_strict, !truth});
  }
  for (int i = 0; (test->op == TW_OP_EQ) == truth && i < 2; i++)
    cases = add_order(arena, cases, (TwFloatOrder){.small = args[i], .large = args[!i]});
  return cases;
}

static bool tests_floats(const TwExpr *test) {
  if (tw_op_is(test->op, TW_OPS_LOGIC))
    return tests_floats(test->args.at[0]) ||
           (test->args.count > 1 && tests_floats(test->args.at[1]));
  return tw_op_is_comparison(test->op) && tw_type_is_float(test->args.at[0]->type);
}

TwFloatCases tw_float_cases_assume(TwArena *arena, TwFloatCases cases, const TwExpr *test,
                                   bool truth) {
  const TwExpr *const *args = test->args.at;
  if (!tests_floats(test))
    return cases;
  if (tw_op_is_comparison(test->op))
    return assume_comparison(arena, cases, test, truth);
  if (test->op == TW_OP_NOT)
    return tw_float_cases_assume(arena, cases, args[0], !truth);
  TwFloatCases first = tw_float_cases_assume(arena, cases, args[0], truth);
  if ((test->op == TW_OP_AND) == truth)
    return tw_float_cases_assume(arena, first, args[1], truth);
  TwFloatCases second = tw_float_cases_assume(arena, cases, args[1], truth);
  for (int i = 0; i < second.count; i++)
    tw_append(arena, &first, second.at[i]);
  return first.count <= MOST_CASES ? first : cases;
}
