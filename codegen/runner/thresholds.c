/* Each operation that turns at a value asks for that value of its operand, and the wish is passed
 * down through the inverse of each operation until it reaches an input. In `2 * a[i] + 1 >= 8` the
 * comparison asks for 8, the sum for 7, and the product for a[i] = 3.5. Where both operands vary,
 * each is asked as if the other had no effect. A wrong guess only costs one more value to try. */
#include "codegen/runner/thresholds.h"

#include "core/ir/walk.h"

#include <math.h>

enum { MOST_STEPS_PER_WISH = 64, MOST_THRESHOLDS = 2000 };

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwThresholds found;
  bool is_written;
  int steps;
  TwStages path;   /* those that the wish has gone into */
  TwBindings last; /* the samples, and the last value there of each axis of the stage at hand */
} ThresholdSearch;

static long double to_number(TwType type, TwValue value) {
  return tw_type_is_float(type)     ? (long double)value.f
         : !tw_type_is_signed(type) ? (long double)(uint64_t)value.i
                                    : (long double)value.i;
}

static bool get_constant(const TwExpr *expr, long double *number) {
  if ((expr->op == TW_OP_NEG || expr->op == TW_OP_CAST) && get_constant(expr->args.at[0], number)) {
    *number *= expr->op == TW_OP_NEG ? -1 : 1;
    return true;
  }
  if (expr->op != TW_OP_CONST)
    return false;
  *number = to_number(expr->type, expr->value);
  return true;
}

static long double invert_bitcast(TwType from, TwType to, long double result) {
  TwValue value = tw_value_cast(TW_F64, to, (TwValue){.f = (double)result});
  return to_number(from, tw_value_convert(TW_OP_BITCAST, to, from, value));
}

/* The value of operand number `side` at which `expr` gives `result`. */
static long double invert(const TwExpr *expr, int side, long double result) {
  long double other = 0;
  bool is_known = expr->args.count == 2 && get_constant(expr->args.at[1 - side], &other);
  switch (expr->op) {
  case TW_OP_NEG: return -result;
  case TW_OP_BIT_NOT: return -result - 1;
  case TW_OP_ADD: return result - other;
  case TW_OP_SUB: return side ? other - result : result + other;
  case TW_OP_MUL: return is_known ? result / other : result;
  case TW_OP_DIV: return side ? (is_known ? other : 1) / result : result * (is_known ? other : 1);
  case TW_OP_SHL: return ldexpl(result, -(int)fmodl(other, 64));
  case TW_OP_SHR: return ldexpl(result, (int)fmodl(other, 64));
  case TW_OP_SQRT: return result * result;
  case TW_OP_EXP: return logl(result);
  case TW_OP_LOG: return expl(result);
  case TW_OP_EXP2: return log2l(result);
  case TW_OP_LOG2: return exp2l(result);
  case TW_OP_EXPM1: return log1pl(result);
  case TW_OP_LOG1P: return expm1l(result);
  case TW_OP_BITCAST: return invert_bitcast(expr->args.at[0]->type, expr->type, result);
  default: return result;
  }
}

static void pass_down(ThresholdSearch *search, const TwExpr *expr, long double value) {
  if (!isfinite(value) || expr->type == TW_INDEX || expr->type == TW_BOOL ||
      search->found.count >= MOST_THRESHOLDS || search->steps++ >= MOST_STEPS_PER_WISH)
    return;
  const TwStage *stage =
      expr->op == TW_OP_LOAD ? tw_kernel_find_stage(search->kernel, expr->tensor) : NULL;
  if (stage) {
    /* Going round a recurrence would spend all the steps, and reach no input. */
    for (int i = 0; i < search->path.count; i++)
      if (search->path.at[i] == stage)
        return;
    search->path.at[search->path.count++] = stage;
    pass_down(search, stage->value, value);
    search->path.count--;
  } else if (expr->op == TW_OP_LOAD || expr->op == TW_OP_VAR) {
    tw_append(search->arena, &search->found, (TwThreshold){expr->type, value, search->is_written});
  } else {
    for (int side = 0; side < expr->args.count; side++)
      pass_down(search, expr->args.at[side], invert(expr, side, value));
    if (expr->op == TW_OP_ABS)
      pass_down(search, expr->args.at[0], -value);
  }
}

static void wish(ThresholdSearch *search, const TwExpr *expr, long double value, bool is_written) {
  search->is_written = is_written;
  search->steps = 0;
  pass_down(search, expr, value);
}

static void wish_for_ends(ThresholdSearch *search, const TwExpr *expr, TwType type) {
  long double count = ldexpl(1, 8 * tw_type_size(type));
  long double lowest = tw_type_is_signed(type) ? -count / 2 : 0;
  for (int beyond = 0; beyond < 2; beyond++) {
    wish(search, expr, lowest - beyond, false);
    wish(search, expr, lowest + count - 1 + beyond, false);
  }
}

/* Ties that round down and up: around 0, the least normal number, infinity, 1, and the powers at
 * which integers have one bit too many for the half float, for f32 and for f64. */
static void wish_for_ties(ThresholdSearch *search, const TwExpr *expr, TwType half) {
  TwFloatFormat format = tw_types[half].format;
  const double starts[] = {
      0,     format.least_normal - format.least, format.greatest, 1, 2 / format.epsilon, 0x1p30,
      0x1p62};
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
    long double step = fmax(format.least, ldexp(format.epsilon, ilogb(starts[i] + format.least)));
    for (int odd = 1; odd <= 3 && starts[i] <= format.greatest; odd += 2) {
      wish(search, expr, starts[i] + odd * step / 2, false);
      wish(search, expr, -starts[i] - odd * step / 2, false);
    }
  }
}

/* Beside the bits of an infinity are those of the greatest number and of a signalling NaN. */
static void wish_for_infinities(ThresholdSearch *search, const TwExpr *bits, TwType type) {
  wish(search, bits, invert_bitcast(bits->type, type, INFINITY), false);
  wish(search, bits, invert_bitcast(bits->type, type, -INFINITY), false);
}

/* Where data chooses an element, as it does a bin: the last one, and the first beyond. */
static void wish_for_last(ThresholdSearch *search, const TwExpr *data, const TwExpr *position) {
  int64_t last = 0;
  if (position->op != TW_OP_CAST || position->args.at[0]->type != TW_INDEX ||
      !tw_expr_evaluate(position->args.at[0], search->last, &last))
    return;
  wish(search, data, last, true);
  wish(search, data, last + 1.0L, true);
}

static bool visit(const TwExpr *expr, void *data) {
  ThresholdSearch *search = data;
  const TwExpr *const *args = expr->args.at;
  long double constant;
  bool compares = tw_op_is(expr->op, TW_OPS_COMPARISON | TW_OPS_EXTREME);
  for (int side = 0; compares && side < 2; side++)
    if (get_constant(args[1 - side], &constant))
      wish(search, args[side], constant, true);
  for (int side = 0; expr->op == TW_OP_EQ && side < 2; side++)
    wish_for_last(search, args[side], args[1 - side]);
  if (expr->op == TW_OP_DIV || expr->op == TW_OP_MOD) {
    wish(search, args[1], 0, false);
    for (int sign = -1; sign <= 1 && get_constant(args[1], &constant); sign += 2)
      wish(search, args[0], sign * constant, false);
  }
  if (expr->op == TW_OP_SQRT || expr->op == TW_OP_LOG || expr->op == TW_OP_LOG2 ||
      expr->op == TW_OP_ABS)
    wish(search, args[0], 0, false);
  if (expr->op == TW_OP_CAST && tw_type_is_half(expr->type))
    wish_for_ties(search, args[0], expr->type);
  if (expr->op == TW_OP_BITCAST && tw_type_is_float(expr->type))
    wish_for_infinities(search, args[0], expr->type);
  for (int halves = -5; tw_op_is(expr->op, TW_OPS_ROUNDING) && halves <= 5; halves++)
    wish(search, args[0], 0.5L * halves, false);
  if (expr->op == TW_OP_CAST && tw_type_is_integer(expr->type) &&
      (tw_type_is_float(args[0]->type) || tw_type_size(args[0]->type) > tw_type_size(expr->type)))
    wish_for_ends(search, args[0], expr->type);
  return true;
}

TwThresholds tw_find_thresholds(TwArena *arena, const TwKernel *kernel) {
  ThresholdSearch search = {.arena = arena,
                            .kernel = kernel,
                            .path.at = tw_new_array(arena, const TwStage *, kernel->stages.count)};
  for (int i = 0; i < kernel->stages.count; i++) {
    const TwStage *stage = kernel->stages.at[i];
    search.last = tw_list_copy(arena, kernel->samples);
    for (int j = 0; j < stage->axes.count; j++) {
      int64_t extent = 0;
      if (tw_expr_evaluate(stage->axes.at[j].extent, kernel->samples, &extent))
        tw_append(arena, &search.last, (TwBinding){stage->axes.at[j].var, extent - 1});
    }
    tw_expr_visit(stage->value, &(TwVisitor){.enter_expr = visit, .data = &search});
  }
  return search.found;
}
