#include "codegen/runner/profile.h"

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

static const char *find_stage(const TwCode *code, const char *place) {
  static const char prefix[] = TW_CHILD_SOURCE ":";
  int64_t line =
      g_str_has_prefix(place, prefix) ? g_ascii_strtoll(place + strlen(prefix), NULL, 10) : 0;
  return line > 0 && line <= code->origins.count ? code->origins.at[line - 1].stage : NULL;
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

/* From each address to its stage, where it has one. */
static GHashTable *map_stages(const TwCode *code, const char *text) {
  GHashTable *stages = g_hash_table_new(NULL, NULL);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (GStrv line = lines; *line;) {
    void *address = GSIZE_TO_POINTER(g_ascii_strtoull(*line++, NULL, 16));
    const char *stage = NULL;
    for (; *line && !g_str_has_prefix(*line, "0x"); line++)
      stage = stage ? stage : find_stage(code, *line);
    g_hash_table_insert(stages, address, (void *)stage);
  }
  return stages;
}

/* Time in an intrinsic, a linked file or the C library is that of the stage which called it. */
static TwShares sum_shares(TwArena *arena, GHashTable *stages, GArray *stacks) {
  TwShares shares = {0};
  for (guint i = 0; i < stacks->len; i++) {
    const int64_t *addresses = g_array_index(stacks, TwCallStack, i).addresses;
    const char *stage = NULL;
    for (int depth = 0; depth < TW_STACK_DEPTH && !stage; depth++)
      stage = g_hash_table_lookup(stages, GSIZE_TO_POINTER(addresses[depth]));
    add_share(arena, &shares, stage, 1);
  }
  for (int i = 0; i < shares.count; i++)
    shares.at[i].share /= stacks->len;
  if (shares.count > 0)
    qsort(shares.at, shares.count, sizeof *shares.at, compare_shares);
  return shares;
}

bool tw_profile(TwArena *arena, const TwSchedule *schedule, const TwRunOptions *options,
                const TwBenchRequest *request, GCancellable *cancellable, TwShares *shares,
                GError **error) {
  TwBenchRequest asked = request ? *request : (TwBenchRequest){0};
  double seconds = asked.seconds > 0 ? asked.seconds : 0.5;
  g_autofree char *flags = g_strjoin(" ", "-gdwarf-4 -no-pie", options->flags, NULL);
  TwRunOptions traced = *options;
  traced.flags = flags;
  g_autoptr(TwBench) bench = tw_bench_new(schedule, &traced, asked.sizes, cancellable, error);
  g_autoptr(GArray) stacks =
      bench ? tw_bench_sample(bench, TW_COMMAND_PROFILE, seconds, error) : NULL;
  const char *lines = stacks ? find_lines(bench->child->scratch, stacks, error) : NULL;
  if (!lines)
    return false;
  g_autoptr(GHashTable) stages = map_stages(bench->child->code, lines);
  *shares = sum_shares(arena, stages, stacks);
  return true;
}
