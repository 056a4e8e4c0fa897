/* The text, explicit and JSON forms. */
#include "core/ir/explicit.h"
#include "core/ir/json.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "tests/support/support.h"

static char *reprint(const char *value) {
  g_autofree char *text = g_strdup_printf(
      "kernel k(A: f32[n], I: i32[n], U: u8[n], a: i32, b: i32, c: i32, p: bool, q: bool) -> B {\n"
      "  B[i < n] = %s\n}\n",
      value);
  g_autoptr(TwProgram) program = tw_test_parse(text);
  return tw_expr_to_text(program->kernels.at[0]->stages.at[0]->value);
}

static void test_expressions_read_back(void) {
  static const char *const values[] = {
      "a - (b - c)",
      "a - b - c",
      "a * (b + c)",
      "a / (b * c)",
      "-(a + b)",
      "~a & b | c",
      "a & (b | c)",
      "a << b + c",
      "(a << b) + c",
      "(a < b) == p",
      "not (p and q) or p",
      "(p or q) and p",
      "A[i] + (A[i] + 1.5)",
      "select(i > 0, A[i - 1], 0.0)",
      "f32(U[i] + 1) * 0.1",
      "f64(A[i]) * 0.1",
      "max(I[i], -3)",
      "pow(A[i], 2.0)",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autofree char *text = reprint(values[i]);
    g_assert_cmpstr(text, ==, values[i]);
  }
  g_autofree char *bare = reprint("((a * b)) + (c)");
  g_assert_cmpstr(bare, ==, "a * b + c");
}

static const char scaled_sum[] = "kernel total(A: f32[m, n], alpha: f32) -> S {\n"
                                 "  attr layer = 3\n"
                                 "  attr note = \"two words\"\n"
                                 "  assume n % 4 == 0\n"
                                 "  S[i < m] = sum(j < n, alpha * A[i, j])\n"
                                 "}\n";

static void test_function(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(scaled_sum);
  g_autoptr(TwListing) listing = tw_listing_new(tw_schedule_get_nest(schedule), TW_LISTING_LOOPS);
  g_assert_cmpstr(listing->text, ==,
                  "func total(m: size, n: size, A: f32[m, n], alpha: f32) -> (S: f32[m]) "
                  "attr(layer = 3, note = \"two words\") {\n"
                  "  assume n % 4 == 0\n"
                  "  for i < m {\n"
                  "    S[i] = 0.0\n"
                  "    for j < n {\n"
                  "      S[i] += alpha * A[i, j]\n"
                  "    }\n"
                  "  }\n"
                  "}\n");
  g_assert_cmpint(listing->lines.count, ==, 9);
  g_assert_null(listing->lines.at[1].stmt);
  g_assert_cmpstr(listing->lines.at[4].origin.loop, ==, "j");
  g_assert_cmpstr(listing->lines.at[5].origin.stage, ==, "S");
  g_assert_null(listing->lines.at[5].origin.loop);
}

static void assert_instructions(const char *kernel, const char *expected) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = tw_test_schedule(kernel);
  TwStmts stores = tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_STORE);
  TwInstructions instructions = tw_store_list_instructions(arena, stores.at[0]);
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < instructions.count; i++)
    g_string_append_printf(text, "%s\n", instructions.at[i].text);
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_explicit(void) {
  assert_instructions("kernel k(A: f32[n], B: f32[n]) -> C {\n C[i < n] = A[i] + B[i]\n}",
                      "t0 = read(A, i)\nt1 = read(B, i)\nt2 = t0 + t1\nwrite(C, i, t2)\n");
  assert_instructions("kernel k(T: f32[256], I: u8[n]) -> C {\n C[i < n] = T[I[i]]\n}",
                      "t0 = read(I, i)\nt1 = read(T, i64(t0))\nwrite(C, i, t1)\n");
}

static void test_explicit_keeps_guards(void) {
  assert_instructions(
      "kernel k(A: f32[n]) -> C {\n C[i < n] = select(i > 0, A[i - 1], 0)\n}",
      "t0 = read(A, i - 1) if i > 0\nt1 = select(i > 0, t0, 0.0)\nwrite(C, i, t1)\n");
}

static void assert_json(json_object *root, const char *pointer, const char *expected) {
  json_object *found = NULL;
  g_assert_cmpint(json_pointer_get(root, pointer, &found), ==, 0);
  g_assert_cmpstr(json_object_to_json_string_ext(found, JSON_C_TO_STRING_PLAIN), ==, expected);
}

static void test_json(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(scaled_sum);
  json_object *json = tw_func_to_json(tw_schedule_get_nest(schedule), true);
  assert_json(json, "/params/0", "{\"kind\":\"size\",\"name\":\"m\",\"type\":\"i64\"}");
  assert_json(json, "/params/3", "{\"kind\":\"scalar\",\"name\":\"alpha\",\"type\":\"f32\"}");
  assert_json(json, "/params/4/kind", "\"output\"");
  assert_json(json, "/attrs", "{\"layer\":\"3\",\"note\":\"two words\"}");
  assert_json(json, "/body/0/end", "{\"op\":\"var\",\"type\":\"i64\",\"name\":\"m\"}");
  assert_json(json, "/body/0/body/0/value", "{\"op\":\"const\",\"type\":\"f32\",\"value\":0.0}");
  assert_json(json, "/body/0/body/1/reduction", "true");
  assert_json(json, "/body/0/body/1/body/0/origin/role", "\"update\"");
  assert_json(json, "/body/0/body/1/body/0/value/args/1/args/1/name", "\"A\"");
  assert_json(json, "/body/0/body/1/body/0/instructions/3/inputs", "[0,2]");
  json_object_put(json);
}

static void test_json_has_no_bare_infinity(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  json_object *json = tw_expr_to_json(tw_const(arena, TW_F32, tw_type_lowest(TW_F32)));
  assert_json(json, "/value", "\"-inf\"");
  json_object_put(json);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/print/expressions-read-back", test_expressions_read_back);
  g_test_add_func("/print/function", test_function);
  g_test_add_func("/print/explicit", test_explicit);
  g_test_add_func("/print/explicit-keeps-guards", test_explicit_keeps_guards);
  g_test_add_func("/print/json", test_json);
  g_test_add_func("/print/json-has-no-bare-infinity", test_json_has_no_bare_infinity);
  return g_test_run();
}
