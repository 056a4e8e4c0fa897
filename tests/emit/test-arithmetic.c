/* Every operation on every type, on all pairs of the values that hurt, against the interpreter.
 * Each type runs as scalars and as vectors; `-m thorough` takes every compiler and target. */
#include "tests/emit/support.h"

#include <math.h>

/* `a` and `b` are elements, `s` is a scalar, and T is their type. */
static const char for_all[] =
    "a < b; a <= b; a == b; a != b; a > s; s >= b; select(a > b, a, s); select(s > b, s < a, a == "
    "b);"
    "a < b and not b < s or a == s; s == s and a < b; (a < b) != (b < s); bool(a); f32(a); f64(a);"
    "i8(a); i16(a); i32(a); i64(a); u8(a); u16(a); u32(a); u64(a); T(i); T(a < b); f64(i >= 37);"
    "select(i % 3 == 1, a, b); select(200 - 2 * i > n / 7, a, b)";
static const char for_numbers[] =
    "a + b; a - b; a * b; a / b; -a; abs(a); s - a; a * s; a / 3; a / 4; 100 / a; a / 0;"
    "min(a, b); max(a, s); clamp(a, 1, 100); a >= 0";
static const char for_integers[] =
    "~T(a < b); a % b; a % 3; a % 8; a % 0; a & b; a | b; a ^ s; ~a; ~a == b; a << b; a >> b; a << "
    "3; a >> 67;"
    "popcount(a); u8(popcount(i64(a))); 1 << a; 100 >> a; (a + b) / 2; (a * b + a * 100) * b - s; "
    "-(a - b) * -b; (a * b) >> 1 < a";
static const char for_signed[] = "a / -1; a % -1; a / -3; a % -4; a * -128; -5 >> a";
static const char for_floats[] =
    "sqrt(a); floor(a); ceil(a); round(a); trunc(a); a + inf; a == nan; log(a)";

static const double floats[] = {
    0,       -0.0,   0.5,    -0.5,    1.5,    2.5, -1,    127.9, -129, 256,      65535.5,   0x1p31,
    -0x1p31, 0x1p32, 0x1p63, -0x1p63, 0x1p64, 3e9, 1e-40, 1e30,  NAN,  INFINITY, -INFINITY, 1e19};
static const int64_t integers[] = {
    0,         1,        -1,   2,   -3,   7,     8,      31,    32,        63,        64,
    100,       127,      -128, 255, -100, 32767, -32768, 65535, INT32_MAX, INT32_MIN, 0x123456789a,
    INT64_MAX, INT64_MIN};
enum { VALUES = G_N_ELEMENTS(floats), PAIRS = VALUES * VALUES };
G_STATIC_ASSERT(G_N_ELEMENTS(integers) == VALUES);

static TwValue pick(TwType type, int index) {
  if (tw_type_is_float(type))
    return tw_value_cast(TW_F64, type, (TwValue){.f = floats[index]});
  return tw_value_cast(TW_I64, type, (TwValue){.i = integers[index]});
}

static char *write_kernel(TwType type, int lanes) {
  bool is_integer = tw_type_is_integer(type);
  g_autofree char *all = g_strjoin(
      ";", for_all, type != TW_BOOL ? for_numbers : "", is_integer ? for_integers : "",
      tw_type_is_signed(type) ? for_signed : "", tw_type_is_float(type) ? for_floats : "", NULL);
  g_auto(GStrv) values = g_strsplit(all, ";", -1);
  g_autoptr(GString) outputs = g_string_new(NULL);
  g_autoptr(GString) stages = g_string_new(NULL);
  g_autoptr(GString) steps = g_string_new(NULL);
  for (int i = 0; values[i]; i++) {
    if (!*values[i])
      continue;
    g_string_append_printf(outputs, "%sR%d", i ? ", " : "", i);
    g_string_append_printf(stages, "R%d[i < n] = %s\n", i, values[i]);
    g_string_append_printf(steps, "split R%d.i %d -> o v\nvectorize R%d.v\n", i, lanes, i);
  }
  g_autoptr(GRegex) element = g_regex_new("\\b[ab]\\b", 0, 0, NULL);
  g_autofree char *body = g_regex_replace(element, stages->str, -1, 0, "\\0[i]", 0, NULL);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "kernel k(a: T[n], b: T[n], s: T) -> %s {\nassume n %% %d == 0\n%s}\n",
                  outputs->str, lanes, body);
  g_string_replace(text, "T", tw_type_name(type), 0);
  if (lanes > 1)
    g_string_append_printf(text, "schedule k {\n%s}\n", steps->str);
  return g_string_free(text, FALSE);
}

static void check_type(TwType type, const char *compiler, const char *target, int lanes) {
  g_autofree char *text = write_kernel(type, lanes);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArray) a = tw_array_new(type, 1, (int64_t[]){PAIRS}, NULL);
  g_autoptr(TwArray) b = tw_array_new(type, 1, (int64_t[]){PAIRS}, NULL);
  g_autoptr(TwArray) s = tw_array_new(type, 0, NULL, NULL);
  for (int i = 0; i < PAIRS; i++) {
    tw_value_store(type, a->data, i, pick(type, i % VALUES));
    tw_value_store(type, b->data, i, pick(type, i / VALUES));
  }
  tw_value_store(type, s->data, 0, pick(type, 4));
  TwBinding size = {tw_schedule_get_kernel(schedule)->sizes.at[0], PAIRS};
  TwCheckRequest request = {.sizes = {.at = &size, .count = 1},
                            .only_sizes = true,
                            .inputs = (const TwArray *[]){a, b, s}};
  TwRunOptions options = tw_strict_options(compiler, target);
  tw_assert_check_passes(schedule, &options, &request);
}

static void test_type(const void *data) {
  static const char *const compilers[] = {"gcc", "clang"};
  static const struct {
    const char *name;
    int lanes;
  } targets[] = {{"native", 16}, {"generic", 4}, {"avx2", 8}, {"native", 64}, {"native", 6}};
  TwType type = GPOINTER_TO_INT(data);
  for (size_t c = 0; c < G_N_ELEMENTS(compilers); c++) {
    if (g_test_thorough() || c == type % 2)
      check_type(type, compilers[c], "c99", 1);
    for (size_t t = 0; t < G_N_ELEMENTS(targets); t++)
      if (g_test_thorough() || (c != type % 2 && t == (type + 2) % 3))
        check_type(type, compilers[c], targets[t].name, targets[t].lanes);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (int type = 0; type < TW_TYPE_COUNT; type++) {
    if (type == TW_INDEX || tw_type_is_half(type)) /* test-halves.py has those */
      continue;
    g_autofree char *path = g_strconcat("/emit/arithmetic/", tw_type_name(type), NULL);
    g_test_add_data_func(path, GINT_TO_POINTER(type), test_type);
  }
  return g_test_run();
}
