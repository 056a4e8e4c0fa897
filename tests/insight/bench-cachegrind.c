/* The share of reads that each cache serves, by the model and by cachegrind. Cachegrind has two
 * levels, so it runs once with L2 as its last and once with L3. Its counts are those of two calls
 * less those of one, which leaves a call with warm caches. Arguments choose rows by name. */
#include "codegen/runner/bench.h"
#include "core/insight/caches.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>

typedef struct {
  const char *name;
  const char *file;
  const char *schedule; /* the name of one in the file, or NULL */
  const char *steps;    /* otherwise, with a line for each */
  int64_t sizes[4];     /* in the kernel's order; 0 for the sample */
} CacheSubject;

#define MATMUL "data/examples/matmul.tw"
#define HARRIS "data/examples/harris.tw"

static const CacheSubject subjects[] = {
    {"naive-matmul", MATMUL, .sizes = {200, 512, 512}},
    {"reordered-matmul", MATMUL, .steps = "reorder C i k j", .sizes = {200, 500, 500}},
    {"packed-matmul", MATMUL, .schedule = "default"},
    {"harris-at-root", HARRIS, .sizes = {1280, 1536}},
    {"harris-sliding", HARRIS, .schedule = "default"},
    {"naive-transpose", "data/examples/transpose.tw", .schedule = NULL},
    {"tiled-transpose", "data/examples/transpose.tw", .schedule = "default"},
    /* The model was not developed with these. */
    {"heat", "tests/insight/kernels/heat.tw", .schedule = "default"},
    {"lookup", "tests/insight/kernels/lookup.tw", .schedule = "default"},
};

static TwSchedule *make_schedule(const CacheSubject *subject) {
  g_autofree char *path = tw_test_path(subject->file);
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(TwProgram) program = tw_test_parse(text);
  TwStepLines steps = {0};
  for (int i = 0; i < program->scripts.count; i++)
    if (g_strcmp0(program->scripts.at[i]->name, subject->schedule) == 0)
      steps = program->scripts.at[i]->steps;
  if (subject->steps)
    tw_append(program->arena, &steps, (TwStepLine){.text = subject->steps});
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_test_apply_lines(program, program->kernels.at[0], steps, &error);
  tw_test_assert_no_error(error);
  return schedule;
}

static void write_data(const TwBench *bench, const char *path) {
  TwInvocation call = tw_trial_prepare(bench->trial, bench->func, TW_PLACE_FOR_SPEED);
  g_autoptr(GString) data = g_string_new(NULL);
  for (int i = 0; i < call.arguments.count; i++) {
    const TwArgument *argument = &call.arguments.at[i];
    g_string_append_len(data, (const char *)&argument->head.bytes, sizeof argument->head.bytes);
    g_string_append_len(data, argument->data, argument->head.bytes);
  }
  g_assert_true(g_file_set_contents_full(path, data->str, (gssize)data->len,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void compile_counted(const TwChild *child) {
  g_autofree char *main_path = tw_test_path("tests/insight/cachegrind-main.c");
  g_autofree char *top = tw_test_path(".");
  TwStrings argv = {0};
  TwArena *arena = child->scratch->arena;
  tw_add_words(arena, &argv, "cc -O2 -ffp-contract=fast -mavx2 -mfma", NULL);
  const char *words[] = {"-I",
                         top,
                         "-o",
                         tw_sandbox_get_path(child->scratch, "counted"),
                         main_path,
                         tw_sandbox_get_path(child->scratch, TW_CHILD_SOURCE),
                         tw_sandbox_get_path(child->scratch, "entry.c"),
                         "-lm"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    tw_append(arena, &argv, words[i]);
  g_autoptr(GError) error = NULL;
  tw_run_tool(child->scratch, argv, "the C compiler", &error);
  tw_test_assert_no_error(error);
}

/* In the order of the summary of cachegrind's file. */
enum { READS = 3, L1_MISSES, LAST_MISSES, EVENTS };

static void add_counts(const TwSandbox *scratch, const TwMachine *machine, int last_level,
                       int calls, double sign, double counts[EVENTS]) {
  TwArena *arena = scratch->arena;
  const char *output = tw_sandbox_get_path(scratch, "counts");
  TwStrings argv = {0};
  tw_add_words(arena, &argv, "valgrind -q --tool=cachegrind --cache-sim=yes", NULL);
  for (int level = 0; level <= last_level; level += last_level)
    tw_append(arena, &argv,
              tw_arena_printf(arena, "--%s=%lld,%d,%d", level == 0 ? "D1" : "LL",
                              (long long)machine->cache_bytes[level],
                              tw_count_cache_ways(machine, level), machine->line_bytes));
  tw_append(arena, &argv, tw_arena_printf(arena, "--cachegrind-out-file=%s", output));
  tw_append(arena, &argv, tw_sandbox_get_path(scratch, "counted"));
  tw_append(arena, &argv, tw_sandbox_get_path(scratch, "data"));
  tw_append(arena, &argv, tw_arena_printf(arena, "%d", calls));
  g_autoptr(GError) error = NULL;
  tw_run_tool(scratch, argv, "valgrind", &error);
  tw_test_assert_no_error(error);
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(output, &text, NULL, NULL));
  char *rest = strstr(text, "\nsummary:");
  g_assert_nonnull(rest);
  rest = strchr(rest, ':') + 1;
  for (int event = 0; event < EVENTS; event++)
    counts[event] += sign * g_ascii_strtod(rest, &rest);
}

static TwCacheUse ask_cachegrind(const TwBench *bench, const TwMachine *machine) {
  const TwSandbox *scratch = bench->child->scratch;
  write_data(bench, tw_sandbox_get_path(scratch, "data"));
  compile_counted(bench->child);
  double counts[TW_CACHE_LEVELS][EVENTS] = {0};
  for (int level = 1; level < TW_CACHE_LEVELS; level++) {
    add_counts(scratch, machine, level, 2, 1, counts[level]);
    add_counts(scratch, machine, level, 1, -1, counts[level]);
  }
  double reaching[] = {counts[1][READS], counts[1][L1_MISSES], counts[1][LAST_MISSES],
                       counts[2][LAST_MISSES], 0};
  TwCacheUse use = {.reads = reaching[0]};
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    use.shares[level] = fmax(reaching[level] - reaching[level + 1], 0) / use.reads;
  return use;
}

static void print_use(const TwCacheUse *use) {
  printf(" | %.3g M:", use->reads * 1e-6);
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    printf("%s %.1f", level > 0 ? "," : "", 100 * use->shares[level]);
}

static void compare(const CacheSubject *subject) {
  g_autoptr(TwSchedule) schedule = make_schedule(subject);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings sizes = tw_list_copy(arena, tw_schedule_get_kernel(schedule)->samples);
  for (int i = 0; i < sizes.count && i < (int)G_N_ELEMENTS(subject->sizes); i++)
    sizes.at[i].value = subject->sizes[i] > 0 ? subject->sizes[i] : sizes.at[i].value;
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "avx2";
  TwMachine machine = tw_machine_from_host(tw_host_get_local(), options.passes.target);

  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), sizes);
  TwCacheUse model;
  gint64 start = g_get_monotonic_time();
  tw_simulate_caches(insight, &machine, NULL, &model);
  double milliseconds = (double)(g_get_monotonic_time() - start) / 1e3;

  g_autoptr(GError) error = NULL;
  g_autoptr(TwBench) bench = tw_bench_new(schedule, &options, sizes, NULL, &error);
  tw_test_assert_no_error(error);
  TwCacheUse counted = ask_cachegrind(bench, &machine);
  double gap = 0;
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    gap = fmax(gap, fabs(model.shares[level] - counted.shares[level]));
  printf("| %s", subject->name);
  print_use(&model);
  print_use(&counted);
  double misses = model.reads * (1 - model.shares[0]) / (counted.reads * (1 - counted.shares[0]));
  printf(" | %.1f | %.2f | %.0f |\n", 100 * gap, misses, milliseconds);
  fflush(stdout);
}

int main(int argc, char **argv) {
  g_autofree char *valgrind = g_find_program_in_path("valgrind");
  TwTarget avx2 = tw_target_find("avx2");
  if (!valgrind || !tw_host_runs(tw_host_get_local(), &avx2)) {
    puts("This needs valgrind, and a processor with AVX2.");
    return 77;
  }
  puts("Reads, then the percentage of them from L1, L2, L3 and memory.\n\n"
       "| Schedule | The model | Cachegrind | Largest gap, points | Misses of L1, as a ratio "
       "| The model's time, ms |\n"
       "| --- | --- | --- | --- | --- | --- |");
  for (size_t i = 0; i < G_N_ELEMENTS(subjects); i++)
    if (argc < 2 || g_strv_contains((const char *const *)argv + 1, subjects[i].name))
      compare(&subjects[i]);
  return 0;
}
