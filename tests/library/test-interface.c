/* Passes written against the installed header, over a module of two functions. */
#include <string.h>
#include <tilewright.h>

static const char two_functions[] = "kernel add_one(A: f32[n]) -> B {\n"
                                    "  B[i < n] = A[i] + 1\n"
                                    "}\n"
                                    "kernel twice(X: f32[m]) -> Y {\n"
                                    "  attr debug = true\n"
                                    "  Y[j < m] = X[j] * 2\n"
                                    "}\n";

#define NODES(...)                                                                                 \
  (const TwNode *[]) {                                                                             \
    __VA_ARGS__                                                                                    \
  }
#define SEQUENCE(...)                                                                              \
  (const char *[]) {                                                                               \
    __VA_ARGS__, NULL                                                                              \
  }

static TwDriver *load(TwPassInfo pass) {
  g_autoptr(GError) error = NULL;
  TwDriver *driver = tw_driver_new();
  tw_driver_load_text(driver, two_functions, &error);
  g_assert_no_error(error);
  pass.name = "mine";
  g_assert_true(!pass.run || tw_register_pass(tw_driver_get_registry(driver), &pass, NULL));
  return driver;
}

static const TwModule *run(TwDriver *driver, const char *const *sequence) {
  g_autoptr(GError) error = NULL;
  const TwModule *module = tw_driver_run_passes(driver, sequence, &error);
  g_assert_no_error(error);
  return module;
}

static void assert_has_text(const TwModule *module, int index, const char *part) {
  g_autofree char *text = tw_function_to_text(tw_module_get_function(module, index));
  if (!strstr(text, part))
    g_error("“%s” is not in:\n%s", part, text);
}

static const TwFunction *fix_at_64(const TwFunction *function, const TwModule *module,
                                   TwPassContext *context) {
  bool is_wanted = g_str_equal(tw_function_get_name(function), "add_one");
  return is_wanted ? tw_function_specialize(context, function, "n", "64") : function;
}

static void test_specialize(void) {
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = fix_at_64});
  const TwModule *by_callback = run(driver, SEQUENCE("mine"));
  assert_has_text(by_callback, 0, "add_one(A: f32[64]) -> (B: f32[64])");
  assert_has_text(by_callback, 0, "for i < 64");
  assert_has_text(by_callback, 1, "twice(m: size");

  const TwModule *configured = run(driver, SEQUENCE("specialize n=32"));
  assert_has_text(configured, 0, "add_one(A: f32[32]) -> (B: f32[32])");
  assert_has_text(configured, 1, "twice(m: size");
  const TwFunction *at_64 = tw_module_get_function(by_callback, 0);
  g_assert_false(tw_function_equal(at_64, tw_module_get_function(configured, 0)));
  g_assert_true(tw_function_equal(
      at_64, tw_module_get_function(run(driver, SEQUENCE("specialize n=64")), 0)));
}

static const TwFunction *drop_debug(const TwFunction *function, const TwModule *module,
                                    TwPassContext *context) {
  g_assert_cmpint(tw_module_count_functions(module), ==, 2);
  return tw_function_get_attr(function, "debug") ? NULL : function;
}

static void test_removal(void) {
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = drop_debug});
  tw_driver_add_pass(driver, "mine");
  g_assert_cmpint(tw_module_count_functions(run(driver, NULL)), ==, 1);
  g_autofree char *header = NULL;
  g_assert_true(tw_driver_emit_c(driver, "k.h", NULL, &header, NULL));
  g_assert_nonnull(strstr(header, "int add_one(int64_t n,"));
  g_assert_null(strstr(header, "twice"));
}

static const TwFunction *count_calls(const TwFunction *function, const TwModule *module,
                                     TwPassContext *context) {
  g_assert_cmpstr(tw_pass_get_target(context), ==, "neon");
  *(int *)tw_pass_get_data(context) += tw_pass_get_opt_level(context);
  return function;
}

static void test_level(void) {
  int sum = 0;
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = count_calls, .opt_level = 3, .data = &sum});
  tw_driver_set_target(driver, "neon");
  run(driver, SEQUENCE("mine"));
  g_assert_cmpint(sum, ==, 0);
  tw_driver_set_opt_level(driver, 3);
  run(driver, SEQUENCE("mine"));
  g_assert_cmpint(sum, ==, 3 + 3);
  tw_driver_set_opt_level(driver, 1);
  tw_driver_require_pass(driver, "mine");
  run(driver, SEQUENCE("mine"));
  g_assert_cmpint(sum, ==, 3 + 3 + 1 + 1);
}

static void log_module(const char *pass, const TwModule *module, void *log) {
  g_string_append_printf(log, "%s:%d ", pass, tw_module_count_functions(module));
}

static void test_hooks(void) {
  g_autoptr(GString) log = g_string_new(NULL);
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = drop_debug});
  tw_driver_set_hooks(driver, log_module, log_module, log);
  tw_driver_disable_pass(driver, "unroll");
  run(driver, SEQUENCE("simplify", "unroll", "mine"));
  g_assert_cmpstr(log->str, ==, "simplify:2 simplify:2 mine:2 mine:1 ");
}

static void log_kind(const TwNode *node, void *log) {
  g_string_append_printf(log, "%s ", tw_node_get_kind(node));
}

static void test_visit(void) {
  g_autoptr(GString) log = g_string_new(NULL);
  g_autoptr(TwDriver) driver = load((TwPassInfo){0});
  const TwFunction *function = tw_module_get_function(run(driver, SEQUENCE("simplify")), 0);
  const TwNode *loop = tw_function_get_body(function);
  tw_node_visit(loop, log_kind, log);
  g_assert_cmpstr(log->str, ==, "const var var var load const + store for ");
  g_assert_true(tw_node_get_child(loop, 2) == tw_function_get_param(function, 0));
  const TwNode *store = tw_node_get_child(loop, 3);
  g_assert_cmpstr(tw_node_get_stage(store), ==, "B");
  g_assert_true(tw_node_get_tensor(store) == tw_function_get_param(function, 2));
  double one = 0;
  g_assert_true(tw_node_get_float(tw_node_get_child(tw_node_get_child(store, 1), 1), &one));
  g_assert_cmpfloat(one, ==, 1);
  g_autofree char *json = tw_function_to_json(function);
  g_assert_nonnull(strstr(json, "\"text\":\"B[i] = A[i] + 1.0\""));
}

/* Runs each loop backwards, and passes each value through a let and a buffer of one element. */
static const TwNode *reverse(const TwNode *loop, TwPassContext *context, void *data) {
  if (!tw_node_is(loop, "for"))
    return NULL;
  const TwNode *var = tw_node_get_child(loop, 0);
  const TwNode *end = tw_node_get_child(loop, 2);
  const TwNode *zero = tw_build_int(context, "index", 0);
  const TwNode *one = tw_build_int(context, "index", 1);
  const TwNode *back = tw_build_var(context, "back", "index");
  const TwNode *last = tw_build_op(context, "-", NODES(end, one), 2);
  const TwNode *store = tw_node_substitute(context, tw_node_get_child(loop, 3), var,
                                           tw_build_op(context, "-", NODES(last, back), 2));
  const TwNode *cell = tw_build_tensor(context, "cell", "f32", NODES(one), 1);
  const TwNode *slot = tw_build_load(context, cell, NODES(zero), 1);
  const TwNode *value = tw_build_var(context, "value", "f32");
  const TwNode *both = tw_build_block(
      context, NODES(tw_build_store(context, slot, value), tw_build_store(context, store, slot)),
      2);
  const TwNode *body = tw_build_let(context, value, tw_node_get_child(store, 1), both);
  body = tw_build_if(context, tw_build_op(context, "<", NODES(back, end), 2), body, NULL);
  return tw_build_for(context, back, zero, end, tw_build_alloc(context, cell, body));
}

static const TwFunction *rewrite_loops(const TwFunction *function, const TwModule *module,
                                       TwPassContext *context) {
  const TwNode *old = tw_function_get_body(function);
  g_assert_true(tw_node_equal(old, tw_node_rewrite(context, old, NULL, NULL, NULL)));
  const TwNode *body = tw_node_rewrite(context, old, reverse, NULL, NULL);
  g_assert_false(tw_node_equal(old, body));
  return tw_function_with_attr(context, tw_function_with_body(context, function, body), "order",
                               "back");
}

static void test_build(void) {
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = rewrite_loops});
  const TwModule *module = run(driver, SEQUENCE("mine"));
  assert_has_text(module, 0, "B[n - 1 - back] = cell[0]");
  assert_has_text(module, 0, "attr(order = \"back\")");
  g_autoptr(GError) error = NULL;
  tw_driver_add_pass(driver, "mine");
  tw_driver_check(driver, "add_one", &error);
  g_assert_no_error(error);
}

static const TwFunction *misbehave(const TwFunction *function, const TwModule *module,
                                   TwPassContext *context) {
  const char *how = tw_pass_get_option(context, "how");
  const TwNode *loop = tw_function_get_body(function);
  if (g_str_equal(how, "fail"))
    return tw_pass_fail(context, "no room for %d", 3);
  if (g_str_equal(how, "misuse"))
    return tw_function_with_body(context, function,
                                 tw_build_op(context, "+", NODES(loop, loop), 2));
  return tw_function_with_body(context, function, tw_node_get_child(loop, 3));
}

static void assert_fails(const char *pass, const char *message) {
  g_autoptr(TwDriver) driver = load((TwPassInfo){.run = misbehave, .options = "how=WORD"});
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_driver_run_passes(driver, SEQUENCE(pass), &error));
  g_assert_cmpstr(error->message, ==, message);
}

static void test_failure(void) {
  assert_fails("mine how=fail", "pass mine: no room for 3");
  assert_fails("mine how=misuse", "pass mine: it gives for where an expression is needed");
  assert_fails("mine how=break", "the pass mine broke the IR of add_one: i is used where it is not "
                                 "defined, in stage B");
}

static void test_steps(void) {
  g_autoptr(TwDriver) driver = load((TwPassInfo){0});
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_driver_apply_steps(driver, NULL, "split B.i 8 -> io ii", NULL));
  g_assert_false(
      tw_driver_apply_steps(driver, "add_one", "split B.i 8 -> io ii\nunroll B.x", &error));
  g_autofree char *description = tw_describe_error(error);
  g_assert_nonnull(strstr(description, "error: "));
  g_assert_true(tw_driver_apply_steps(driver, "add_one", "split B.i 8 -> io ii", NULL));
  assert_has_text(run(driver, NULL), 0, "for io");
  g_assert_true(tw_driver_choose_schedule(driver, "add_one", "none", NULL));
  assert_has_text(run(driver, NULL), 0, "for i < n");
}

static void test_versions(void) {
  g_autoptr(TwDriver) driver = tw_driver_new();
  g_assert_true(tw_driver_load_text(driver,
                                    "kernel k(A: f32[n]) -> B { B[i < n] = A[i] }\n"
                                    "schedule k for neon { split B.i 4 -> quad lane }\n"
                                    "schedule k as few when n < 3 { unroll B.i }\n",
                                    NULL));
  tw_driver_set_target(driver, "neon");
  assert_has_text(run(driver, NULL), 0, "for quad");
  tw_driver_set_target(driver, "avx2,generic");
  g_autofree char *source = NULL;
  g_assert_true(tw_driver_emit_c(driver, NULL, &source, NULL, NULL));
  g_assert_nonnull(strstr(source, "return tw_k_as_few_for_avx2("));
  g_assert_nonnull(strstr(source, "return tw_k_for_generic("));
  g_assert_null(strstr(source, "quad"));
}

static void test_view_in_place(void) {
  g_autoptr(TwDriver) driver = tw_driver_new();
  g_assert_true(tw_driver_load_text(
      driver, "kernel k(x: f32[4, 8]) -> y in x {\n view x\n y[i < 4, j < 8] = x[i, j] + 1\n}\n",
      NULL));
  const TwModule *module = run(driver, SEQUENCE("simplify"));
  const TwFunction *function = tw_module_get_function(module, 0);
  g_assert_cmpint(tw_function_count_params(function), ==, 1);
  const TwNode *view = tw_function_get_param(function, 0);
  g_assert_cmpstr(tw_node_get_name(tw_node_get_stride(view, 0)), ==, "x_stride0");
  g_assert_null(tw_node_get_stride(view, 1));
  assert_has_text(module, 0, "x[i, j] += 1");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/interface/specialize", test_specialize);
  g_test_add_func("/interface/removal", test_removal);
  g_test_add_func("/interface/level", test_level);
  g_test_add_func("/interface/hooks", test_hooks);
  g_test_add_func("/interface/visit", test_visit);
  g_test_add_func("/interface/view-in-place", test_view_in_place);
  g_test_add_func("/interface/build", test_build);
  g_test_add_func("/interface/failure", test_failure);
  g_test_add_func("/interface/steps", test_steps);
  g_test_add_func("/interface/versions", test_versions);
  return g_test_run();
}
