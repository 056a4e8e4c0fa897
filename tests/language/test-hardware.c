/* Targets, setups and queues: what is read of them, and what follows them through a document. */
#include "core/document/consent.h"
#include "core/document/files.h"
#include "core/document/versions.h"
#include "tests/support/support.h"

#define KERNEL "kernel k(A: f32[N]) -> B {\n  B[i < N] = A[i]\n}\n"

static char *write_intrinsic(const char *name, const char *target, const char *items) {
  return g_strdup_printf(
      "intrinsic %s(s: i8[n, m], d_offset: i32) -> d {\n  const rows = 16\n"
      "  d[i < n, j < m] = s[i, j]\n  impl %s {\n    body \"\"\n    %s\n  }\n}\n",
      name, target, items);
}

static void test_setup(void) {
  g_autofree char *text = write_intrinsic(
      "load", "unit",
      "setup window(s_stride0 * rows, d_offset, s_base, 2, 0.5) \"\"\n setup mode() \"\"");
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwImpl *impl = &program->intrinsics.at[0]->impls.at[0];
  g_assert_cmpint(impl->setups.at[1].values.count + impl->setups.at[1].arguments.count, ==, 0);
  const TwStateSetup *setup = &impl->setups.at[0];
  static const TwType types[] = {TW_INDEX, TW_I32, TW_I8, TW_INDEX, TW_F32};
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    g_assert_cmpint(setup->values.at[i]->type, ==, types[i]);
  /* The scalar d_offset hides the offset of d. */
  static const TwArgumentKind kinds[] = {TW_ARGUMENT_VALUE, TW_ARGUMENT_STRIDE, TW_ARGUMENT_BASE};
  g_assert_cmpint(setup->arguments.count, ==, G_N_ELEMENTS(kinds));
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    g_assert_cmpint(setup->arguments.at[i].kind, ==, kinds[i]);
}

static void assert_refused(const char *text, int line, const char *words) {
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_program_parse(text, "test.tw", &error));
  tw_test_assert_error(error, line, words);
}

static void test_refusals(void) {
  static const char *const items[][2] = {
      {"setup x(s_stride2) \"\"", "s_stride2 s_stride1"},
      {"setup x(s + 1) \"\"", "address whole"},
      {"setup x(s[0, 0]) \"\"", "cannot read"},
      {"setup x(sum(i < n, i)) \"\"", "reduction"},
      {"setup x(n) \"set(s_stride0);\"", "s_stride0 values"},
      {"setup x() \"\", setup x(n) \"\"", "twice"},
      {"wait a \"\", wait b \"\"", "one queue"},
      {"wait a capacity 0 \"\"", "capacity"},
      {"wait \"\"", "queue"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
    g_autofree char *text = write_intrinsic("load", "unit", items[i][0]);
    assert_refused(text, 6, items[i][1]);
  }
  assert_refused("target native {}", 1, "native");
  assert_refused("target a {}\ntarget a {}", 2, "already");
  assert_refused("target a { cflags \"'-O3\" }", 1, "quote");
  assert_refused("target a { flags \"\" }", 1, "cflags");
}

static TwProgram *parse_queues(const char *first, const char *target, const char *second,
                               GError **error) {
  g_autofree char *one = write_intrinsic("one", "unit", first);
  g_autofree char *other = write_intrinsic("other", target, second);
  g_autofree char *text = g_strconcat(one, other, NULL);
  return tw_program_parse(text, "test.tw", error);
}

static void test_queues(void) {
  g_autoptr(TwProgram) united =
      parse_queues("wait q serial \"\"", "unit", "wait q capacity 4 \"\"", NULL);
  for (int i = 0; i < 2; i++) {
    const TwQueue *queue = united->intrinsics.at[i]->impls.at[0].queue;
    g_assert_true(queue->is_serial && queue->capacity == 4);
  }
  g_autoptr(TwProgram) apart = parse_queues("wait q serial \"\"", "board", "wait q \"\"", NULL);
  g_assert_false(apart->intrinsics.at[1]->impls.at[0].queue->is_serial);
  g_autoptr(GError) capacities = NULL, orders = NULL;
  g_assert_null(
      parse_queues("wait q capacity 2 \"\"", "unit", "wait q capacity 4 \"\"", &capacities));
  tw_test_assert_error(capacities, 14, "capacity 6");
  g_assert_null(parse_queues("wait q serial \"\"", "generic", "wait q \"\"", &orders));
  tw_test_assert_error(orders, 14, "serial 6");
}

static void test_no_word_is_reserved(void) {
  g_autoptr(TwProgram) program = tw_test_parse(
      "const target = 2\nfn wait(clock) = clock * target\n"
      "kernel device(setup: f32[N]) -> cflags {\n  cflags[serial < N] = wait(setup[serial])\n}\n");
  g_assert_cmpint(program->targets.count, ==, 0);
}

static int count_pending(const char *text, const char *path) {
  g_autoptr(TwDocument) document = tw_document_new(text, path);
  tw_test_assert_no_error(document->source_error);
  g_auto(GStrv) pending = tw_consent_list_pending(document, NULL);
  g_assert_true(tw_consent_give(document, NULL));
  return (int)g_strv_length(pending);
}

static void test_consent(void) {
  g_autofree char *path = tw_test_write("k.tw", "");
  g_free(tw_test_write("unit.c", ""));
  g_free(tw_test_write("include/unit.h", ""));
  static const char *const blocks[] = {"clock \"return 1;\"", "prelude \"int x;\"",
                                       "cflags \"-O3\"", "cflags \"-O1\"", "link \"unit.c\""};
  for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
    g_autofree char *text = g_strdup_printf("target unit { %s }", blocks[i]);
    g_assert_cmpint(count_pending(text, path), ==, 1);
    g_assert_cmpint(count_pending(text, path), ==, 0);
  }
  static const char *const items[] = {"", "setup x() \"a();\"", "setup x() \"b();\"",
                                      "wait q \"c();\""};
  for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
    g_autofree char *text = write_intrinsic("load", "unit", items[i]);
    g_assert_cmpint(count_pending(text, path), ==, 1);
  }
  const char *searching = "target unit { cflags \"-Iinclude\", prelude \"#include <unit.h>\" }";
  g_assert_cmpint(count_pending(searching, path), ==, 2);
  g_free(tw_test_write("include/unit.h", "int changed;"));
  g_assert_cmpint(count_pending(searching, path), ==, 1);
}

static void test_save_as(void) {
  g_autofree char *path = tw_test_write(
      "a b/k.tw",
      "target unit {\n  prelude \"\"\"\n    #include \"unit.h\"\n    #include \"stdio.h\"\n"
      "  \"\"\"\n  cflags \"-DX -I inc\", \"-O3\"\n  link \"unit.c\"\n}\n" KERNEL);
  g_free(tw_test_write("a b/unit.h", ""));
  g_autofree char *elsewhere = tw_test_write("c/k.twproj", "");
  g_autoptr(TwDocument) document = tw_document_load(path, NULL);
  g_autoptr(TwDocument) timed = tw_document_with_measurement(
      document, (TwMeasurement){"key", .seconds = 1, .has_ticks = true, INT64_C(1) << 40, true});
  g_autoptr(TwDocument) saved = tw_document_save(timed, elsewhere, NULL);
  g_autoptr(TwDocument) moved = tw_document_load(elsewhere, NULL);
  const TwTargetBlock *before = document->program->targets.at[0],
                      *after = moved->program->targets.at[0];
  g_assert_nonnull(strstr(after->prelude, "#include \"../a b/unit.h\"\n#include \"stdio.h\""));
  g_assert_cmpstr(after->links.at[0], ==, before->links.at[0]);
  g_assert_cmpint(after->cflags.count, ==, 3);
  for (int i = 0; i < 3; i++)
    g_assert_cmpstr(after->cflags.at[i], ==, before->cflags.at[i]);
  const TwMeasurement *time = tw_document_find_measurement(moved, "key");
  g_assert_true(time->has_ticks && time->ticks == INT64_C(1) << 40 && time->has_loops);
}

static void test_default_target(void) {
  g_autoptr(TwDocument) document =
      tw_document_new("target unit {}\ntarget c99 {}\n" KERNEL
                      "schedule k as own for unit {}\nschedule k as plain for c99 {}\n",
                      NULL);
  g_assert_cmpstr(tw_document_get_target(document), ==, "unit");
  g_assert_cmpstr(document->schedule, ==, "own for unit");
  g_autoptr(TwDocument) native = tw_document_with_target(document, "native");
  g_assert_cmpstr(tw_document_get_target(native), !=, "unit");
  g_autoptr(TwDocument) plain = tw_document_visit_schedule(document, "plain for c99");
  g_assert_cmpstr(plain->target, ==, "c99");
  g_autoptr(TwDocument) back = tw_document_visit_schedule(plain, "own for unit");
  g_assert_null(back->target);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/hardware/setup", test_setup);
  g_test_add_func("/hardware/refusals", test_refusals);
  g_test_add_func("/hardware/queues", test_queues);
  g_test_add_func("/hardware/no-word-is-reserved", test_no_word_is_reserved);
  g_test_add_func("/hardware/consent", test_consent);
  g_test_add_func("/hardware/save-as", test_save_as);
  g_test_add_func("/hardware/default-target", test_default_target);
  return g_test_run();
}
