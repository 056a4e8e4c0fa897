/* A new row among the targets, the types or the operations fails here until it is whole. */
#include "codegen/emit/helpers.h"
#include "tests/emit/support.h"

static const char kernel[] =
    "kernel k(x: f32[n], b: u8[n]) -> y, z {\n"
    "  y[i < n] = max(exp(x[i]), floor(x[i])) + f32(b[i])\n"
    "  z[i < n] = min(i32(b[i]) * 3, 200)\n}\n"
    "schedule k {\n  split y.i 16 -> o v\n  vectorize y.v\n  split z.i 16 -> o v\n"
    "  vectorize z.v\n}\n";

static void assert_includes_are_whole(const TwTarget *target) {
  if (tw_target_rank(target, "generic") < 0)
    g_error("%s must include generic", target->name);
  for (const char *const *name = target->includes; *name; name++) {
    TwTarget included = tw_target_find(*name);
    if (!included.is_builtin)
      g_error("%s includes %s, which has no row", target->name, *name);
    if (!tw_target_runs_on(&included, target->architecture, target->features))
      g_error("%s includes %s, but lacks its instructions", target->name, *name);
    for (const char *const *further = included.includes; *further; further++)
      if (tw_target_rank(target, *further) < 0)
        g_error("%s includes %s, so it must include %s", target->name, *name, *further);
  }
}

static void assert_users_hear_of(const char *target) {
  static const char *const files[] = {"app/cli/flags.c", "data/shell/_tilewright",
                                      "data/shell/tilewright.1", "docs/command-line.md",
                                      "docs/exported-c.md"};
  g_autofree char *pattern = g_strdup_printf("\\b%s\\b", target);
  g_autoptr(GString) lacking = g_string_new(NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
    g_autofree char *path = tw_test_path(files[i]);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    if (tw_count_matches(text, pattern) == 0)
      g_string_append_printf(lacking, " %s", files[i]);
  }
  if (lacking->len)
    g_error("name the target %s in%s", target, lacking->str);
}

static void test_target(const void *name) {
  TwTarget target = tw_target_find(name);
  assert_includes_are_whole(&target);
  if (target.features && target.architecture != TW_ARCHITECTURE_X86)
    g_error("%s has features, but core/target can spell and probe only those of x86", target.name);
  const char *best = tw_target_find_best(target.architecture, target.features).name;
  if (target.architecture != TW_ARCHITECTURE_ANY && !g_str_equal(best, target.name))
    g_error("a processor with just what %s needs gets %s: put the better row later", target.name,
            best);
  TwTarget last = tw_target_find_best(target.architecture, ~(TwFeatures)0);
  if (last.vector_bytes < target.vector_bytes)
    g_error("a processor with every feature gets %s, not %s: put the better row later", last.name,
            target.name);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(kernel);
  TwRunOptions options = tw_strict_options("gcc", name);
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.only_sizes = true});
  assert_users_hear_of(name);
}

/* On the generic target, no template for a particular processor can stand in. */
static void test_vector_functions(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTarget target = tw_target_find("generic");
  TwUnit *unit = tw_unit_new(arena, &target);
  for (int op = 0; op < TW_OP_COUNT; op++) {
    for (int type = 0; type < TW_TYPE_COUNT && tw_op_is(op, TW_OPS_FUNCTION); type++) {
      bool is_identity = op == TW_OP_ABS && tw_type_is(type, TW_CLASS_UNSIGNED);
      if (tw_op_takes(op, type) && type != TW_BOOL && !is_identity &&
          !tw_has_helper(unit, tw_op_name(op), type, 4))
        g_error("templates-vector.c lacks %s for %s", tw_op_name(op), tw_type_name(type));
    }
  }
}

static int started;

static int count_start(const TwHost *host, const TwLaunch *launch, GPid *pid) {
  started++;
  return tw_host_get_local()->start(host, launch, pid);
}

static void test_other_host(void) {
  TwHost host = *tw_host_get_local();
  host.architecture = TW_ARCHITECTURE_ANY;
  host.features = 0;
  host.cores = 77;
  host.start = count_start;
  TwRunOptions options = tw_strict_options("gcc", "avx2");
  options.host = &host;
  options.threads = 0;
  g_assert_cmpint(tw_run_options_get_threads(&options), ==, 77);
  g_assert_cmpint(tw_run_options_get_venue(&options), ==, TW_RAN_BY_SIMDE);

  options.passes.target = "native";
  g_assert_cmpstr(tw_run_options_get_target(&options).name, ==, "generic");
  g_autoptr(TwSchedule) schedule = tw_test_schedule(kernel);
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.only_sizes = true});
  g_assert_cmpint(started, ==, 1); /* the kernel, and not the compiler */
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (const char *const *name = tw_target_names() + 1; *name; name++) {
    g_autofree char *path = g_strconcat("/emit/tables/target/", *name, NULL);
    g_test_add_data_func(path, *name, test_target);
  }
  g_test_add_func("/emit/tables/vector-functions", test_vector_functions);
  g_test_add_func("/emit/tables/other-host", test_other_host);
  return g_test_run();
}
