/* Each refusal has its place and says what to write. In the cases, § stands before the place. */
#include "tests/support/support.h"

static void assert_refused(const char *marked, const char *words) {
  const char *mark = strstr(marked, "§"), *line_start = marked;
  int line = 1;
  for (const char *at = marked; at < mark; at++)
    if (*at == '\n') {
      line++;
      line_start = at + 1;
    }
  g_autoptr(GString) text = g_string_new(marked);
  g_string_replace(text, "§", "", 1);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_parse(text->str, "test.tw", &error);
  if (program)
    g_error("this was accepted:\n%s", marked);
  g_test_message("%s", error->message);
  tw_test_assert_error(error, line, words);
  g_assert_cmpstr(tw_error_get_location(error)->file, ==, "test.tw");
  g_assert_cmpint(tw_error_get_location(error)->column, ==,
                  g_utf8_pointer_to_offset(line_start, mark) + 1);
}

static void assert_statements_refused(const char *const (*cases)[2], size_t count) {
  for (size_t i = 0; i < count; i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(input: f32[n], I: i32[n], U: u8[n], P: bool[n], alpha: f32) -> B {\n  %s\n}",
        cases[i][0]);
    assert_refused(text, cases[i][1]);
  }
}

static void test_types(void) {
  static const char *const cases[][2] = {
      {"B[i < n] = input[i] §+ I[i]", "f32 i32 f32(…)"},
      {"B[i < n] = select(U[i] < §256, 1, 0)", "256 u8 255"},
      {"B[i < n] = U[i] + -§1", "-1 u8"},
      {"B[i < n] = §2147483648", "i32"},
      {"B[i < n] = input[i] * §1e39", "f32 inf"},
      {"B[i < n] = I[i] §* 0.5", "i32 float"},
      {"B[i < n] = input[i] §* i", "f32 i64"},
      {"B[i < n] = P[i] §+ P[i]", "bool i32(…)"},
      {"B[i < n] = P[i] §& P[i]", "bool and"},
      {"B[] = §sum(i < n, P[i])", "bool"},
      {"B[] = §argmax(i < n, P[i])", "bool"},
      {"B[] = argmin(i < n, §r < 3, input[i])", "one axis"},
      {"B[] = §arg_max(i < n, input[i])", "sum, reduce_min, argmin"},
      {"B[] = §candidate(alpha, 1)", "no function"},
      {"B[i < n] = input[i] §* f16(alpha)", "f16 storage f32(…)"},
      {"B[i < n] = §-bf16(alpha)", "bf16 f32(…)"},
      {"B[i < n] = f16(alpha) §== 0", "f16 f32(…)"},
      {"B[] = §reduce_max(i < n, f16(input[i]))", "f16 f32(…)"},
      {"B[] = f16(§65520)", "65520 f16 inf"},
      {"B[] = §bitcast(f16, alpha)", "f32 32 f16 16"},
      {"B[i < n] = §bitcast(u8, P[i])", "bool u8(…)"},
      {"B[] = §bitcast(alpha, u32)", "type value"},
      {"B[] = §popcount(alpha)", "f32 bitcast(u32,"},
      {"B[i < n] = §atan2(I[i], 1)", "float f32(…)"},
      {"B[i < n] = §exp(I[i])", "float f32(…)"},
      {"B[i < n] = input[i] §% 2", "floor"},
      {"B[i < n] = input[i] * (7 §/ 2)", "7.0"},
      {"B[i < n] = select(§I[i], 1, 0)", "bool !="},
      {"B[i < n] = input[§alpha]", "integer"},
      {"B[i < n] = §input[i, 0]", "rank"},
      {"B[i < n] = §input", "tensor"},
      {"B[i < n] = §alpha[i]", "not a tensor"},
      {"B[i < n] = §min(1)", "2 arguments"},
      {"B[] = §max(j < n, input[j])", "reduce_max"},
      {"B[] = 1 + §min(j < n, r < 3, input[j])", "reduce_min"},
      {"B[] = §reduce_sum(j < n, input[j])", "reductions sum, prod"},
      {"B[i < n] = §selct(i < 3, 1, 0)", "select"},
  };
  assert_statements_refused(cases, G_N_ELEMENTS(cases));
}

static void test_names(void) {
  static const char *const cases[][2] = {
      {"B[i < n] = §inptu[i]", "Did input?"},
      {"B[i < n] = §sqr(alpha)", "Did sqrt?"},
      {"B[i < §N] = 1", "Did n?"},
      {"§sampel n = 3", "Did sample?"},
      {"B[] = 1\n sample §m = 3", "no size n"},
      {"B[] = §C\n C[] = 1", "stage C[]"},
      {"B[] = §c\n const c = 1", "later 3"},
      {"B[] = 1\n§B[] = 2", "already"},
      {"B[i < n, §i < n] = 1", "already"},
      {"B[§root < n] = 1", "reserved"},
      {"B[i < n, j < §i] = 1", "axis select"},
      {"B[i < n §& n] = 1", "arithmetic"},
      {"B[] = 1\n assume §B > 0", "sizes inputs"},
      {"B[] = 1\n sample n = 3\n assume n §> 3", "false sample"},
      {"B[] = 1\n assume n §< 0", "no sizes"},
      {"const t[i < 2] = §alpha", "compile time"},
      {"const t: f32[3] = §[1, 2]", "3 2"},
      {"B[i < n] = §input[i + 1]", "out of bounds n = 1"},
      {"B[i < n] = §input[I[i]]", "out of bounds clamp"},
  };
  assert_statements_refused(cases, G_N_ELEMENTS(cases));
}

static void test_pasted_and_foreign(void) {
  static const char *const cases[][2] = {
      {"B[] = alpha §× 2", "Write *"},
      {"B[] = alpha §− 2", "Write -"},
      {"B[] = alpha §≤ 2", "Write <="},
      {"B[] =§\u00A0alpha", "no-break ordinary"},
      {"§\u00A0\u00A0B[] = alpha", "no-break ordinary"},
      {"B[] = al§\u200Bpha", "U+200B"},
      {"attr note = §“x”", "Write \""},
      {"B[] = §α", "comments"},
      {"B[] = §float32(1)", "Write f32"},
      {"B[] = §1.0f", "Write 1.0"},
      {"B[] = 1§;", "semicolon"},
      {"B[] = 1 +§\n2", "next line parentheses"},
      {"B[] = 1\n§+ 2", "next line parentheses"},
      {"B[] = true §&& false", "'and'"},
      {"B[] = alpha §** 2", "pow"},
      {"B[] = true §? 1 : 0", "select"},
      {"B[i < n] §+= 1", "sum"},
      {"§B = 1", "axes"},
      {"B[§i] = 1", "'i < N'"},
      {"B[i < n, j §<= i] = 1", "'i < N' reduction bounds"},
      {"§// comment", "#"},
      {"B[] = 1 +§\n 2", "end of the line"},
  };
  assert_statements_refused(cases, G_N_ELEMENTS(cases));
}

static void test_blocks(void) {
  static const char *const cases[][2] = {
      {"kernel k(A: §float32[4]) -> B { B[] = 1 }", "Write f32"},
      {"kernel k(A: §f8[4]) -> B { B[] = 1 }", "type"},
      {"kernel k(A: §bfloat16[4]) -> B { B[] = 1 }", "bf16"},
      {"kernel k() §{ B[] = 1 }", "'->'"},
      {"kernel k() -> §Outt { Out[] = 1 }", "Did Out?"},
      {"kernel k() -> B §{\n B[] = 1\n", "never closed"},
      {"§kernal k() -> B { B[] = 1 }", "Did kernel?"},
      {"kernel k() -> B { B[] = 1 }\nkernel §k() -> B { B[] = 1 }", "already line 1"},
      {"kernel blur() -> B { B[] = 1 }\nschedule §blurr {}", "Did blur?"},
      {"kernel k() -> B { B[] = 1 }\nschedule k {\n split B.i 4 §→ a b\n}", "Write ->"},
      {"import §“lib.tw”", "Write \""},
      {"import §\"missing.tw\"", "no file missing.tw"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n impl generic { body §\"\"\" }}", "never ends"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n impl §generic {} }", "needs a body"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n impl §x { update \"\" } }", "reductions"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n align a §3 }", "power of two"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n strided §b }", "operand a, c"},
      {"intrinsic f(a: f32[4]) -> c {\n c[] = a[0]\n scope a §sram }", "no memory"},
      {"const a = b\nconst b = §a", "'a'"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_refused(cases[i][0], cases[i][1]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/language/errors/types", test_types);
  g_test_add_func("/language/errors/names", test_names);
  g_test_add_func("/language/errors/pasted-and-foreign", test_pasted_and_foreign);
  g_test_add_func("/language/errors/blocks", test_blocks);
  return g_test_run();
}
