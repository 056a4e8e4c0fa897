#include "codegen/runner/profile.h"

/* About a thousand samples, which give a share to within two or three points. */
static const double usual_seconds = 0.15;
static const double most_waiting = 0.1;
enum { FEWEST_WORKING = 200 };

/* For each address, a line of its own, then a `file:line` for each inlined call, innermost first.
 */
static const char *find_lines(const TwSandbox *scratch, GArray *stacks, GError **error) {
  TwArena *arena = scratch->arena;
  TwStrings argv = {0};
  tw_add_words(arena, &argv, "addr2line -a -i -s -e", NULL);
  tw_append(arena, &argv, tw_sandbox_get_path(scratch, TW_CHILD_PROGRAM));
  tw_append(arena, &argv, "0");
  g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (guint i = 0; i < stacks->len * TW_STACK_DEPTH; i++) {
    int64_t *address =
        &g_array_index(stacks, TwCallStack, i / TW_STACK_DEPTH).addresses[i % TW_STACK_DEPTH];
    if (g_hash_table_add(seen, address))
      tw_append(arena, &argv, tw_arena_printf(arena, "%" G_GINT64_MODIFIER "x", *address));
  }
  return tw_run_tool(scratch, argv, _("the tool"), error);
}

static void add_share(TwArena *arena, TwShares *shares, const char *stage, double share) {
  for (int i = 0; i < shares->count; i++) {
    if (g_strcmp0(shares->at[i].stage, stage) == 0) {
      shares->at[i].share += share;
      return;
    }
  }
  tw_append(arena, shares, (TwShare){stage ? tw_arena_strdup(arena, stage) : NULL, share});
}

static int compare_shares(const void *a, const void *b) {
  double first = ((const TwShare *)a)->share, second = ((const TwShare *)b)->share;
  return (first < second) - (first > second);
}

/* From each address in the kernel's C to the passage of a stage that it is in, or to NULL. */
static GHashTable *map_passages(const TwCode *code, const char *text) {
  static const char prefix[] = TW_CHILD_SOURCE ":";
  GHashTable *passages = g_hash_table_new(NULL, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (GStrv line = lines; *line;) {
    void *address = GSIZE_TO_POINTER(g_ascii_strtoull(*line++, NULL, 16));
    for (; *line && !g_str_has_prefix(*line, "0x"); line++) {
      if (!g_str_has_prefix(*line, prefix) || g_hash_table_lookup(passages, address))
        continue;
      int64_t at = g_ascii_strtoll(*line + strlen(prefix), NULL, 10) - 1;
      if (at >= code->first_entry_line)
        continue;
      bool has_stage = at >= 0 && at < code->origins.count && code->origins.at[at].stage;
      g_hash_table_insert(passages, address, has_stage ? (void *)code->passages.at[at] : NULL);
    }
  }
  return passages;
}

typedef struct {
  const char *stage;
  const TwPassage *parallel_loop; /* in whose body it is, or NULL */
  /* The address in the kernel's own function. In a parallel loop, that is the call which starts the
   * threads, whose line the compiler does not give truly. */
  void *site;
} ProfileSample;

/* Time in an intrinsic, a linked file or the C library is that of the stage which called it. */
static ProfileSample read_sample(GHashTable *passages, const TwCallStack *stack) {
  ProfileSample sample = {0};
  const TwPassage *passage = NULL;
  for (int depth = 0; depth < TW_STACK_DEPTH; depth++) {
    void *address = GSIZE_TO_POINTER(stack->addresses[depth]);
    passage = passage ? passage : g_hash_table_lookup(passages, address);
    sample.site = g_hash_table_contains(passages, address) ? address : sample.site;
  }
  sample.stage = passage ? passage->stmt->origin.stage : NULL;
  for (const TwPassage *at = passage ? passage->outer : NULL; at; at = at->outer)
    if (!at->is_else && tw_stmt_is_loop(at->stmt, TW_LOOP_PARALLEL))
      sample.parallel_loop = at;
  return sample;
}

static int add_count(GHashTable *counts, void *key, int more) {
  int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + more;
  g_hash_table_insert(counts, key, GINT_TO_POINTER(count));
  return count;
}

/* A sample in a parallel loop but outside its body is of a wait for other threads, which are at
 * work on the stages inside it. So those stages share the waits, in proportion to their own
 * samples. */
static TwShares sum_shares(TwArena *arena, const ProfileSample *samples, int count) {
  g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < count; i++) {
    add_count(all, samples[i].site, 1);
    add_count(working, samples[i].site, samples[i].parallel_loop != NULL);
  }
  TwShares shares = {0};
  for (int i = 0; i < count; i++) {
    double worked = add_count(working, samples[i].site, 0);
    if (worked == 0)
      add_share(arena, &shares, samples[i].stage, 1.0 / count);
    else if (samples[i].parallel_loop)
      add_share(arena, &shares, samples[i].stage,
                add_count(all, samples[i].site, 0) / worked / count);
  }
  if (shares.count > 0)
    qsort(shares.at, shares.count, sizeof *shares.at, compare_shares);
  return shares;
}

/* Whether one loop's body is run from two places, as when a compiler has merged it with its twin.
 */
static bool shows_merged_loops(const ProfileSample *samples, int count) {
  g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < count; i++) {
    void *known = g_hash_table_lookup(sites, samples[i].parallel_loop);
    if (samples[i].parallel_loop && known && known != samples[i].site)
      return true;
    g_hash_table_insert(sites, (void *)samples[i].parallel_loop, samples[i].site);
  }
  return false;
}

static int count_working(const ProfileSample *samples, int count) {
  int working = 0;
  for (int i = 0; i < count; i++)
    working += samples[i].parallel_loop != NULL;
  return working;
}

typedef struct {
  TwShares shares;
  bool has_merged_loops;
  bool is_starved; /* its threads waited for a processor, and were seldom found at work */
} Profile;

/* Leaves `profile` as it is if it fails. */
static bool take_profile(TwArena *arena, const TwSchedule *schedule, const TwRunOptions *options,
                         TwBenchRequest request, GCancellable *cancellable, Profile *profile,
                         GError **error) {
  g_autoptr(TwBench) bench = tw_bench_new(schedule, options, request.sizes, cancellable, error);
  g_autoptr(GArray) stacks =
      bench ? tw_bench_sample(bench, TW_COMMAND_PROFILE, request.seconds, error) : NULL;
  const char *lines = stacks ? find_lines(bench->child->scratch, stacks, error) : NULL;
  if (!lines)
    return false;
  g_autoptr(GHashTable) passages = map_passages(bench->child->code, lines);
  int count = (int)stacks->len;
  g_autofree ProfileSample *samples = g_new(ProfileSample, count);
  for (int i = 0; i < count; i++)
    samples[i] = read_sample(passages, &g_array_index(stacks, TwCallStack, i));
  bool has_threads =
      bench->child->code->exports.at[0].is_parallel && tw_run_options_get_threads(options) > 1;
  *profile = (Profile){sum_shares(arena, samples, count), shows_merged_loops(samples, count),
                       has_threads && bench->least_waiting > most_waiting &&
                           count_working(samples, count) < FEWEST_WORKING};
  return true;
}

bool tw_profile(TwArena *arena, const TwSchedule *schedule, const TwRunOptions *options,
                const TwBenchRequest *request, GCancellable *cancellable, TwShares *shares,
                GError **error) {
  if (tw_find_clock(tw_schedule_get_kernel(schedule), options))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("a profile samples the processor, and the target %s counts ticks of its own. "
                     "See where they go with `show --view timeline`."),
                   tw_run_options_get_target(options).name);
  TwBenchRequest asked = request ? *request : (TwBenchRequest){0};
  asked.seconds = asked.seconds > 0 ? asked.seconds : usual_seconds;
  Profile profile;
  if (!take_profile(arena, schedule, options, asked, cancellable, &profile, error))
    return false;
  TwRunOptions again = *options;
  if (profile.is_starved) {
    again.threads = 1;
    take_profile(arena, schedule, &again, asked, cancellable, &profile, NULL);
  }
  /* gcc merges functions that are alike, and so gives one stage the time of another. A compiler
   * that refuses the flag does not merge, and then the earlier shares stand. */
  g_autofree char *flags = g_strjoin(" ", "-fno-ipa-icf", options->flags, NULL);
  again.flags = flags;
  if (profile.has_merged_loops)
    take_profile(arena, schedule, &again, asked, cancellable, &profile, NULL);
  *shares = profile.shares;
  return !g_cancellable_set_error_if_cancelled(cancellable, error);
}
