/* The vector math functions stay within 4 ulp, with and without fused multiplies and adds. */
#include "codegen/runner/run.h"
#include "tests/emit/support.h"

#include <math.h>

static const struct {
  const char *name;
  long double (*exact)(long double); /* NULL for atan2 */
} functions[] = {{"exp", expl},   {"tanh", tanhl}, {"log", logl},     {"erf", erfl},
                 {"exp2", exp2l}, {"log2", log2l}, {"log1p", log1pl}, {"expm1", expm1l},
                 {"tan", tanl},   {"asin", asinl}, {"acos", acosl},   {"atan", atanl},
                 {"atan2", NULL}};

/* The second argument of atan2. It pairs the edges with each other and with all else. */
#define PARTNER(i, count) ((i) / 32 % 2 ? (count)-1 - (i) : (i) / 64)

static double choose_argument(GRand *random, TwType type, int64_t index) {
  static const double edges[] = {0,      -0.0,   NAN,   INFINITY, -INFINITY, 88.72,  88.73, -87.4,
                                 -103.9, -104.1, 709.7, 709.8,    -708.5,    -745.1, 1e-42, 1e-310,
                                 1e30,   -1e30,  9.5,   19.5,     1,         -1};
  if (index < 2048 && index % 32 < (int64_t)G_N_ELEMENTS(edges))
    return edges[index % 32];
  double unit = g_rand_double_range(random, -1, 1);
  switch (index % 5) {
  case 0: return unit * 0.74 * (tw_types[type].format.max_exponent + 14);
  case 1: return ldexp(unit, g_rand_int_range(random, -140, 128));
  case 2: return unit * 6;
  case 3: return round(unit * 3000) * G_PI_2;
  default: return unit * 1.5;
  }
}

static double count_ulps(TwType type, double actual, long double exact) {
  double rounded = tw_type_round(type, (double)exact);
  if (isnan(rounded) || isnan(actual))
    return isnan(rounded) && isnan(actual) ? 0 : INFINITY;
  if (isinf(rounded) || exact == 0)
    return actual == rounded && !signbit(actual) == !signbit(rounded) ? 0 : INFINITY;
  int exponent = MAX(ilogbl(exact) + 1, tw_types[type].format.min_exponent);
  return (double)ldexpl(fabsl(actual - exact), tw_types[type].format.precision - exponent);
}

static char *write_kernel(TwType type) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "kernel k(x: %s[n]) -> ", tw_type_name(type));
  for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
    g_string_append_printf(text, "%sR%zu", i ? ", " : "", i);
  g_string_append(text, " {\nassume n % 16 == 0\n");
  for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
    g_string_append_printf(text, "R%zu[i < n] = %s(x[i]%s)\n", i, functions[i].name,
                           functions[i].exact ? ""
                                              : ", x[select(i / 32 % 2 == 1, n - 1 - i, i / 64)]");
  g_string_append(text, "}\nschedule k {\n");
  for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
    g_string_append_printf(text, "split R%zu.i 16 -> o v\nvectorize R%zu.v\n", i, i);
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

static void check_functions(TwType type, const char *compiler, const char *target) {
  int64_t count = g_test_thorough() ? 1 << 21 : 1 << 15;
  g_autofree char *text = write_kernel(type);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(TwArray) x = tw_array_new(type, 1, &count, NULL);
  for (int64_t i = 0; i < count; i++)
    tw_value_store(type, x->data, i, (TwValue){.f = choose_argument(random, type, i)});
  TwRunOptions options = tw_strict_options(compiler, target);
  options.flags = "-std=c11 -Wall -Wextra -Werror";
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) outputs =
      tw_run(schedule, &options, (const TwArray *[]){x}, (TwBindings){0}, NULL, &error);
  tw_test_assert_no_error(error);
  for (size_t f = 0; f < G_N_ELEMENTS(functions); f++) {
    const TwArray *y = outputs->pdata[f];
    double worst = 0;
    for (int64_t i = 0; i < count; i++) {
      double argument = tw_value_load(type, x->data, i).f;
      double actual = tw_value_load(type, y->data, i).f;
      double second = tw_value_load(type, x->data, PARTNER(i, count)).f;
      double ulps =
          count_ulps(type, actual,
                     functions[f].exact ? functions[f].exact(argument) : atan2l(argument, second));
      if (ulps > 4)
        g_error("%s(%a) is %a for %s: %g ulp", functions[f].name, argument, actual, target, ulps);
      worst = MAX(worst, ulps);
    }
    g_test_message("%s, %s, %s: %.2f ulp", functions[f].name, compiler, target, worst);
  }
}

static void test_type(const void *data) {
  check_functions(GPOINTER_TO_INT(data), "gcc", "native");
  check_functions(GPOINTER_TO_INT(data), "gcc", "generic");
  check_functions(GPOINTER_TO_INT(data), "clang", "avx2");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (int type = 0; type < TW_TYPE_COUNT; type++) {
    g_autofree char *path = g_strconcat("/emit/math/", tw_type_name(type), NULL);
    if (tw_op_takes(TW_OP_EXP, type))
      g_test_add_data_func(path, GINT_TO_POINTER(type), test_type);
  }
  return g_test_run();
}
