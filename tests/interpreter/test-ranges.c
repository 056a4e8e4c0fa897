/* A range holds every result that the language allows, and little else. `-m slow` tries more. */
#include "core/interpreter/interpreter.h"
#include "core/interpreter/reduction.h"
#include "tests/ir/random-rows.h"
#include "tests/support/support.h"

#include <float.h>
#include <math.h>

/* What some right kernel computes, beside the reference for it. */
typedef struct {
  TwValue actual;
  TwReference reference;
} Outcome;

static int pick(GRand *random, int count) {
  return g_rand_int_range(random, 0, count);
}

static TwValue round_to(TwType type, double number) {
  return tw_value_cast(TW_F64, type, (TwValue){.f = number});
}

static Outcome make_leaf(GRand *random, TwType type) {
  static const double special[] = {
      0,       -0.0,    1,     -1,   2,  0.5,  INFINITY, -INFINITY, NAN,    FLT_MAX, FLT_MIN,
      DBL_MAX, DBL_MIN, 1e-44, 88.7, -3, 1e20, 1e-20,    1e200,     1e-200, 0.1,     1 / 3.0};
  double number = pick(random, 3) ? g_rand_double_range(random, -4, 4)
                                  : special[pick(random, G_N_ELEMENTS(special))];
  TwValue value = tw_value_cast(TW_F64, type, (TwValue){.f = number});
  return (Outcome){value, tw_reference_exact(type, value)};
}

static Outcome make_outcome(GRand *random, TwType type, int depth);

static Outcome apply(GRand *random, TwOp op, TwType type, Outcome a, Outcome b) {
  TwValue first = a.actual;
  a.actual = tw_op_apply(op, type, a.actual, b.actual);
  tw_reference_apply(op, type, &a.reference, &b.reference);
  if (!tw_type_is_float(type))
    return a;
  if ((op == TW_OP_MIN || op == TW_OP_MAX) &&
      (isnan(first.f) || isnan(b.actual.f) || first.f == b.actual.f))
    a.actual = pick(random, 2) ? first : b.actual;
  /* The C library is within 2 ulp, which leaves 2. */
  double toward = pick(random, 2) ? INFINITY : -INFINITY;
  for (int i = 0; tw_op_is(op, TW_OPS_APPROXIMATE) && i < 2; i++)
    if (isnormal(tw_type_round(type, a.actual.f)) && fabs(a.actual.f) > FLT_MIN &&
        fabs(a.actual.f) < FLT_MAX)
      a.actual.f = type == TW_F32 ? nextafterf(a.actual.f, toward) : nextafter(a.actual.f, toward);
  return a;
}

static TwValue fuse(TwType type, TwValue a, TwValue b, TwValue c) {
  return (TwValue){.f = type == TW_F32 ? fmaf(a.f, b.f, c.f) : fma(a.f, b.f, c.f)};
}

static Outcome make_fused(GRand *random, TwType type, int depth) {
  Outcome a = make_outcome(random, type, depth), b = make_outcome(random, type, depth);
  Outcome product = apply(random, TW_OP_MUL, type, a, b);
  Outcome c = pick(random, 3) ? make_outcome(random, type, depth)
                              : apply(random, TW_OP_NEG, type, product, product);
  Outcome sum = apply(random, TW_OP_ADD, type, product, c);
  sum.actual = fuse(type, a.actual, b.actual, c.actual);
  return sum;
}

/* Groups the terms at random. */
static Outcome make_reduction(GRand *random, TwType type, int depth) {
  static const TwOp reducers[] = {TW_OP_ADD, TW_OP_ADD, TW_OP_MUL, TW_OP_MAX, TW_OP_MIN};
  TwOp op = reducers[pick(random, G_N_ELEMENTS(reducers))];
  TwReduction reduction = tw_reduction_start(op, type);
  TwValue parts[10] = {tw_reducer_identity(op, type)};
  int count = 1 + pick(random, G_N_ELEMENTS(parts));
  for (int i = 1; i < count; i++) {
    Outcome term = make_outcome(random, type, depth);
    if (op == TW_OP_ADD && tw_type_is_float(type) && pick(random, 2)) {
      Outcome factor = make_leaf(random, type);
      parts[0] = fuse(type, term.actual, factor.actual, parts[0]);
      term = apply(random, TW_OP_MUL, type, term, factor);
      term.actual.f = 0;
    }
    tw_reduction_add(&reduction, &term.reference);
    parts[i] = term.actual;
  }
  for (; count > 1; count--) {
    int other = pick(random, count - 1);
    parts[other] = tw_op_apply(op, type, parts[other], parts[count - 1]);
  }
  return (Outcome){parts[0], tw_reduction_finish(&reduction)};
}

static Outcome make_cast(GRand *random, TwType type, int depth) {
  TwType from = tw_draw_type(random, pick(random, 2) ? TW_CLASS_FLOAT : TW_CLASSES_NATIVE);
  Outcome outcome = make_outcome(random, from, depth);
  if (!pick(random, 4)) {
    TwType half = tw_draw_type(random, TW_CLASS_HALF);
    tw_reference_convert(TW_OP_CAST, from, half, &outcome.reference);
    outcome.actual = tw_value_cast(from, half, outcome.actual);
    from = half;
  }
  tw_reference_convert(TW_OP_CAST, from, type, &outcome.reference);
  outcome.actual = tw_value_cast(from, type, outcome.actual);
  return outcome;
}

/* A NaN that was computed may have any sign and payload. */
static Outcome make_bitcast(GRand *random, TwType type, int depth) {
  TwType from = !tw_type_is_float(type) ? (tw_type_size(type) == 4 ? TW_F32 : TW_F64)
                                        : tw_integer_type(tw_type_size(type), pick(random, 2));
  Outcome outcome = make_outcome(random, from, depth);
  if (tw_type_is_float(from) && isnan(outcome.actual.f) && !outcome.reference.has_own_bits)
    outcome.actual.f =
        tw_float_from_bits(from, tw_float_to_bits(from, pick(random, 2) ? INFINITY : -INFINITY) +
                                     1 + pick(random, 1 << 22));
  tw_reference_convert(TW_OP_BITCAST, from, type, &outcome.reference);
  outcome.actual = tw_value_convert(TW_OP_BITCAST, from, type, outcome.actual);
  return outcome;
}

static Outcome make_operation(GRand *random, TwType type, int depth) {
  TwOpGroup groups = type == TW_BOOL ? TW_OPS_COMPARISON : (TwOpGroup)TW_OPS_ON_NUMBERS;
  if (type == TW_BOOL)
    type = tw_draw_type(random, TW_CLASSES_INTEGER | TW_CLASS_FLOAT);
  TwOp op = tw_draw_op(random, groups, type);
  Outcome a = make_outcome(random, type, depth);
  Outcome b = tw_ops[op].arity == 1 ? a : make_outcome(random, type, depth);
  if (tw_op_is_comparison(op)) {
    tw_reference_apply(op, type, &a.reference, &b.reference);
    return (Outcome){tw_op_apply(op, type, a.actual, b.actual), a.reference};
  }
  Outcome result = apply(random, op, type, a, b);
  if (!tw_reference_allows(&result.reference, type, result.actual))
    g_test_message("%s of %a in [%a, %a] and %a in [%a, %a]", tw_op_name(op), a.actual.f,
                   a.reference.low.f, a.reference.high.f, b.actual.f, b.reference.low.f,
                   b.reference.high.f);
  return result;
}

static Outcome make_outcome(GRand *random, TwType type, int depth) {
  int kind = depth == 0 ? 0 : pick(random, 12);
  Outcome outcome = kind == 0                             ? make_leaf(random, type)
                    : kind == 1 && type != TW_BOOL        ? make_reduction(random, type, depth - 1)
                    : kind == 2 && tw_type_is_float(type) ? make_fused(random, type, depth - 1)
                    : kind >= 10 && tw_type_size(type) >= 4 ? make_bitcast(random, type, depth - 1)
                    : kind <= 3                             ? make_cast(random, type, depth - 1)
                                : make_operation(random, type, depth - 1);
  const TwReference *reference = &outcome.reference;
  if (!tw_reference_allows(reference, type, outcome.actual) ||
      !tw_reference_allows(reference, type, reference->value))
    g_error("kind %d of %s: %a or %a is outside [%a, %a], NaN %d", kind, tw_type_name(type),
            outcome.actual.f, reference->value.f, reference->low.f, reference->high.f,
            reference->may_be_nan);
  return outcome;
}

static void test_allows_what_is_right(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int i = 0; i < (g_test_slow() ? 5000000 : 50000); i++)
    make_outcome(random, tw_draw_type(random, TW_CLASSES_NATIVE), 1 + i % 4);
}

static TwReference get_reference(const char *value, const float *data, int count) {
  g_autofree char *text = g_strdup_printf("kernel k(A: f32[%d]) -> R {\n const n = %d\n R[] = %s }",
                                          count, count, value);
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwKernel *kernel = program->kernels.at[0];
  const void *input = data;
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, kernel->samples, &input, NULL, NULL);
  TwReference reference;
  g_assert_true(tw_interpreter_get(interpreter, kernel->outputs.at[0], 0, &reference, NULL));
  return reference;
}

static void test_dropped_term(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  enum { LONGEST = 1000000 };
  g_autofree float *data = g_new(float, LONGEST);
  for (int i = 0; i < 1024; i++)
    data[i] = g_rand_double_range(random, 0.25, 1) * (pick(random, 2) ? 1 : -1);
  TwReference dot = get_reference("sum(k < n, A[k] * A[n - 1 - k])", data, 1024);
  for (int i = 0; i < 1024; i++)
    g_assert_false(tw_reference_allows(&dot, TW_F32,
                                       round_to(TW_F32, dot.value.f - data[i] * data[1023 - i])));

  for (int i = 0; i < LONGEST; i++)
    data[i] = (float)(pick(random, 7) - 3);
  dot = get_reference("sum(k < n, A[k] * A[k])", data, LONGEST);
  g_assert_true(tw_reference_is_exact(&dot));
}

static void test_exact_where_the_language_is(void) {
  static const char *const values[] = {"A[0] * A[1]",     "A[0] / A[1] + A[2]",
                                       "sqrt(A[0])",      "i32(A[0] * A[1])",
                                       "max(A[0], A[1])", "sum(k < 1, A[k])"};
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
    TwReference reference = get_reference(values[i], (float[]){0.1F, 0.7F, 0.3F}, 3);
    g_assert_true(tw_reference_is_exact(&reference));
  }
  TwReference reference = get_reference("exp(A[0])", (float[]){1}, 1);
  g_assert_cmpfloat(reference.high.f - reference.low.f, ==, 8 * 0x1p-22);
}

/* Each is what gcc gives, by fusing a product that the text does not spell as one. */
static void test_hidden_products(void) {
  const float data[] = {FLT_MAX, 0.1F, -0.1F * 0.1F};
  const struct {
    const char *text;
    float fused;
  } cases[] = {{"A[0] + A[0] - A[0]", FLT_MAX},
               {"A[0] / 0.5 - A[0]", FLT_MAX},
               {"pow(A[0], 2) - inf", -INFINITY},
               {"abs(A[1] * A[1]) + A[2]", fmaf(data[1], data[1], data[2])},
               {"A[1] * A[1] * 1 + A[2]", fmaf(data[1], data[1], data[2])},
               {"A[1] * A[1] - 0 + A[2]", fmaf(data[1], data[1], data[2])}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    TwReference reference = get_reference(cases[i].text, data, 3);
    g_assert_true(tw_reference_allows(&reference, TW_F32, (TwValue){.f = cases[i].fused}));
  }
  TwReference third = get_reference("A[0] / 0.75 - A[0]", data, 3);
  g_assert_true(tw_reference_is_exact(&third) && third.value.f == INFINITY);
}

static void test_uncertain_choices(void) {
  const float data[] = {0, 10, 20};
  TwReference chosen = get_reference("select(exp(A[0]) < 1, A[1], A[2])", data, 3);
  g_assert_true(chosen.value.f == 20 && chosen.low.f == 10 && chosen.high.f == 20);
  TwReference gathered = get_reference("A[clamp(i32(exp(A[0])), 0, 2)]", data, 3);
  g_assert_true(gathered.value.f == 10 && gathered.low.f == 0 && gathered.high.f == 10);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/interpreter/ranges/allows-what-is-right", test_allows_what_is_right);
  g_test_add_func("/interpreter/ranges/dropped-term", test_dropped_term);
  g_test_add_func("/interpreter/ranges/exact", test_exact_where_the_language_is);
  g_test_add_func("/interpreter/ranges/hidden-products", test_hidden_products);
  g_test_add_func("/interpreter/ranges/uncertain-choices", test_uncertain_choices);
  return g_test_run();
}
