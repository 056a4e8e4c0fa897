/* The longest common subsequence of what lies between the common start and the common end. */
#include "core/passes/diff.h"

/* Beyond this many cells, the middle shows as removed and then added. */
enum { LARGEST_TABLE = 1 << 24 };

typedef struct {
  TwStrings lines;
  TwInts codes; /* equal lines have equal codes */
} Side;

static Side read_side(TwArena *arena, GHashTable *codes, const char *text) {
  Side side = {0};
  for (char *line = (char *)tw_arena_strdup(arena, text); line && *line;) {
    char *end = strchr(line, '\n');
    if (end)
      *end++ = '\0';
    char *bare = line + strspn(line, " \t");
    if (!g_hash_table_contains(codes, bare))
      g_hash_table_insert(codes, bare, GUINT_TO_POINTER(g_hash_table_size(codes)));
    tw_append(arena, &side.lines, line);
    tw_append(arena, &side.codes, GPOINTER_TO_INT(g_hash_table_lookup(codes, bare)));
    line = end;
  }
  return side;
}

/* Cell (i, j) is the length of the longest common subsequence of a[i…] and b[j…]. */
static guint16 *tabulate(const int *a, int rows, const int *b, int columns) {
  int width = columns + 1;
  if ((int64_t)(rows + 1) * width > LARGEST_TABLE)
    return NULL;
  guint16 *table = g_new0(guint16, (size_t)(rows + 1) * width);
  for (int i = rows - 1; i >= 0; i--)
    for (int j = columns - 1; j >= 0; j--)
      table[i * width + j] = a[i] == b[j]
                                 ? table[(i + 1) * width + j + 1] + 1
                                 : MAX(table[(i + 1) * width + j], table[i * width + j + 1]);
  return table;
}

static void add_line(TwArena *arena, TwDiff *diff, TwDiffKind kind, const Side *side, int line) {
  tw_append(arena, diff, (TwDiffLine){kind, line, side->lines.at[line]});
}

TwDiff tw_diff_lines(TwArena *arena, const char *before, const char *after) {
  g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
  Side old = read_side(arena, codes, before);
  Side new = read_side(arena, codes, after);
  TwDiff diff = {0};
  int start = 0;
  int old_end = old.codes.count;
  int new_end = new.codes.count;
  while (start < MIN(old_end, new_end) && old.codes.at[start] == new.codes.at[start])
    add_line(arena, &diff, TW_DIFF_SAME, &new, start++);
  while (start < MIN(old_end, new_end) && old.codes.at[old_end - 1] == new.codes.at[new_end - 1]) {
    old_end--;
    new_end--;
  }

  int rows = old_end - start;
  int columns = new_end - start;
  g_autofree guint16 *table =
      rows && columns ? tabulate(old.codes.at + start, rows, new.codes.at + start, columns) : NULL;
  for (int i = 0, j = 0; i < rows || j < columns;) {
    const guint16 *cell = table && i < rows && j < columns ? &table[i * (columns + 1) + j] : NULL;
    if (cell && old.codes.at[start + i] == new.codes.at[start + j]) {
      add_line(arena, &diff, TW_DIFF_SAME, &new, start + j++);
      i++;
    } else if (cell ? cell[columns + 1] >= cell[1] : i < rows) {
      add_line(arena, &diff, TW_DIFF_REMOVED, &old, start + i++);
    } else {
      add_line(arena, &diff, TW_DIFF_ADDED, &new, start + j++);
    }
  }
  for (int j = new_end; j < new.codes.count; j++)
    add_line(arena, &diff, TW_DIFF_SAME, &new, j);
  return diff;
}
