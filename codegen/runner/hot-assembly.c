/* A jump back to a label closes a loop. Each instruction counts for the shortest loop around it, if
 * it comes from the work's lines of the C or from a function that those call. The loop wins that
 * has many such instructions and few others, which rules out a compiler's prologues and tails. */
#include "codegen/runner/hot-assembly.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

typedef enum { FROM_ELSEWHERE, FROM_CALLEE, FROM_WORK } LineSource;

typedef struct {
  int first, last;
  int counts[FROM_WORK + 1];
  int edge_cases; /* jumps, calls and masked instructions inside it */
} AssemblyLoop;
typedef TW_LIST(AssemblyLoop) AssemblyLoops;

/* Adds each name that a bracket follows. */
static void list_calls(TwArena *arena, const char *line, TwStrings *names) {
  for (const char *at = line; *at;) {
    size_t length = strspn(at, NAME_CHARACTERS);
    if (length > 0 && at[length] == '(' && !g_str_has_prefix(at, "__"))
      tw_append(arena, names, tw_arena_printf(arena, "%.*s", (int)length, at));
    at += MAX(length, 1);
  }
}

/* A function starts at the margin with its name, and ends at a brace there. */
static GHashTable *find_functions(TwArena *arena, GStrv lines) {
  GHashTable *starts = g_hash_table_new(g_str_hash, g_str_equal);
  for (int i = 0; lines[i]; i++) {
    TwStrings names = {0};
    if (g_ascii_isalpha(lines[i][0]) && !g_str_has_suffix(lines[i], ";"))
      list_calls(arena, lines[i], &names);
    for (int j = 0; j < names.count; j++)
      g_hash_table_insert(starts, (void *)names.at[j], GINT_TO_POINTER(i));
  }
  return starts;
}

/* For each line of the C. */
static LineSource *find_sources(TwArena *arena, const TwCode *code, TwInts own) {
  g_auto(GStrv) lines = g_strsplit(code->source, "\n", -1);
  g_autoptr(GHashTable) functions = find_functions(arena, lines);
  LineSource *sources = tw_new_array(arena, LineSource, g_strv_length(lines));
  TwStrings called = {0};
  for (int i = 0; i < own.count; i++) {
    sources[own.at[i]] = FROM_WORK;
    list_calls(arena, lines[own.at[i]], &called);
  }
  for (int i = 0; i < called.count; i++) {
    void *start;
    if (!g_hash_table_steal_extended(functions, called.at[i], NULL, &start))
      continue;
    for (int line = GPOINTER_TO_INT(start);
         line < code->passages.count && !code->passages.at[line] && lines[line][0] != '}'; line++) {
      sources[line] = FROM_CALLEE;
      list_calls(arena, lines[line], &called);
    }
  }
  return sources;
}

static bool is_operation(const char *line, const char *name) {
  line += strspn(line, " ");
  return g_str_has_prefix(line, name) && (line[strlen(name)] == ' ' || !line[strlen(name)]);
}

/* For each line, that of the label to which it jumps, or -1. */
static int *find_targets(TwArena *arena, GStrv lines, int count) {
  g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (int i = 0; i < count; i++)
    if (lines[i][0] == '.')
      g_hash_table_insert(labels, g_strndup(lines[i], strlen(lines[i]) - 1),
                          GINT_TO_POINTER(i + 1));
  int *targets = tw_new_array(arena, int, count);
  for (int i = 0; i < count; i++) {
    const char *operand = strrchr(lines[i], ' ');
    targets[i] = operand ? GPOINTER_TO_INT(g_hash_table_lookup(labels, operand + 1)) - 1 : -1;
  }
  return targets;
}

/* Whether the label leads on to the jump. Code that was moved out of line jumps back too. */
static bool follow_loop(AssemblyLoop *loop, GStrv lines, const int *targets) {
  g_autofree bool *is_reached = g_new0(bool, loop->last - loop->first + 1);
  is_reached[0] = true;
  for (int i = loop->first; i < loop->last; i++) {
    if (!is_reached[i - loop->first])
      continue;
    if (targets[i] > i && targets[i] <= loop->last)
      is_reached[targets[i] - loop->first] = true;
    is_reached[i + 1 - loop->first] |=
        !is_operation(lines[i], "jmp") && !is_operation(lines[i], "b") &&
        !is_operation(lines[i], "ret") && !is_operation(lines[i], "retq");
    loop->edge_cases += targets[i] >= 0 || strstr(lines[i], " call") || strstr(lines[i], "mask") ||
                        strstr(lines[i], "{%k");
  }
  return is_reached[loop->last - loop->first];
}

static AssemblyLoops find_loops(TwArena *arena, const TwAssembly *assembly) {
  g_auto(GStrv) lines = g_strsplit(assembly->text, "\n", -1);
  const int *targets = find_targets(arena, lines, assembly->lines.count);
  AssemblyLoops loops = {0};
  for (int i = 0; i < assembly->lines.count; i++) {
    AssemblyLoop loop = {targets[i], .last = i};
    if (loop.first >= 0 && loop.first < i && follow_loop(&loop, lines, targets))
      tw_append(arena, &loops, loop);
  }
  return loops;
}

static AssemblyLoop *find_shortest_around(AssemblyLoops loops, int line) {
  AssemblyLoop *shortest = NULL;
  for (int i = 0; i < loops.count; i++) {
    AssemblyLoop *loop = &loops.at[i];
    if (loop->first <= line && line <= loop->last &&
        (!shortest || loop->last - loop->first < shortest->last - shortest->first))
      shortest = loop;
  }
  return shortest;
}

/* Helpers serve every stage, so a loop needs some of the work's own instructions. An intrinsic's
 * loop has none, and is nearer to its own call than to another's; of its loops, that for full tiles
 * has no edge cases. */
static double score(const AssemblyLoop *loop, const TwLoopWork *work, TwInts own) {
  int distance = G_MAXINT;
  for (int i = 0; i < own.count; i++)
    distance = MIN(distance, ABS(own.at[i] - loop->first));
  if (!work->calls && loop->counts[FROM_WORK] == 0)
    return 0;
  double count = loop->counts[FROM_CALLEE] + loop->counts[FROM_WORK];
  double points = count * count / (loop->last - loop->first + 1);
  return work->calls ? points * (1 + 10.0 / (100.0 + distance)) / (1 + loop->edge_cases) : points;
}

TwInts tw_assembly_list_hot_lines(TwArena *arena, const TwAssembly *assembly, const TwHeat *heat,
                                  const TwLoopWork *work) {
  const LineSource *sources =
      find_sources(arena, heat->code, tw_heat_list_lines(arena, heat, work));
  AssemblyLoops loops = find_loops(arena, assembly);
  TwInts own = {0};
  for (int i = 0; i < assembly->lines.count; i++) {
    int line = assembly->lines.at[i];
    LineSource source =
        line >= 0 && line < heat->code->passages.count ? sources[line] : FROM_ELSEWHERE;
    AssemblyLoop *loop = source != FROM_ELSEWHERE ? find_shortest_around(loops, i) : NULL;
    if (loop)
      loop->counts[source]++;
    if (source == FROM_WORK)
      tw_append(arena, &own, i);
  }
  const AssemblyLoop *best = NULL;
  double most = 0;
  for (int i = 0; i < loops.count; i++) {
    double points = score(&loops.at[i], work, own);
    best = points > most ? &loops.at[i] : best;
    most = MAX(most, points);
  }
  if (!best)
    return own;
  TwInts lines = {0};
  bool is_shared =
      2 * (best->counts[FROM_CALLEE] + best->counts[FROM_WORK]) < best->last - best->first;
  for (int i = 0; is_shared && i < own.count; i++)
    if (find_shortest_around(loops, own.at[i]) == best)
      tw_append(arena, &lines, own.at[i]);
  bool is_whole = lines.count == 0;
  for (int i = best->first; is_whole && i <= best->last; i++)
    tw_append(arena, &lines, i);
  return lines;
}
