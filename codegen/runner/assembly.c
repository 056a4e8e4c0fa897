#include "codegen/runner/assembly.h"

#include "codegen/runner/compiler.h"

#define SOURCE "kernel.c"

static bool is_instruction(const char *line) {
  const char *start = line + strspn(line, " \t");
  return start != line && g_ascii_isalpha(*start);
}

static GHashTable *find_used_words(GStrv lines) {
  GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (; *lines; lines++) {
    for (const char *at = *lines; is_instruction(*lines) && (at = strstr(at, ".L"));) {
      size_t length = 1 + strspn(at + 1, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
      /* Constants are data, which is left out. */
      if (at[2] != 'C')
        g_hash_table_add(words, g_strndup(at, length));
      at += length;
    }
  }
  return words;
}

static bool is_wanted_label(const char *line, GHashTable *used) {
  g_autofree char *name = g_strndup(line, strcspn(line, ": \t"));
  return *name && line[strlen(name)] == ':' && (*name != '.' || g_hash_table_contains(used, name));
}

/* `.file 1 "kernel.c"` numbers a file, and `.loc 1 12 3` says where the next instructions are from.
 */
static void read_directive(const char *line, GHashTable *own_files, int *source_line) {
  char *rest = (char *)line + strspn(line, " \t");
  bool is_file = g_str_has_prefix(rest, ".file");
  if (!is_file && !g_str_has_prefix(rest, ".loc"))
    return;
  void *file = GINT_TO_POINTER(strtol(rest + strcspn(rest, " \t"), &rest, 10));
  if (is_file && strstr(rest, SOURCE "\""))
    g_hash_table_add(own_files, file);
  else if (!is_file && g_hash_table_contains(own_files, file))
    *source_line = (int)strtol(rest, NULL, 10) - 1;
}

static TwAssembly *digest(const char *raw) {
  TwArena *arena = tw_arena_new();
  TwAssembly *assembly = tw_new(arena, TwAssembly);
  assembly->arena = arena;
  g_autofree char *valid = g_utf8_make_valid(raw, -1);
  g_auto(GStrv) lines = g_strsplit(valid, "\n", -1);
  g_autoptr(GHashTable) used = find_used_words(lines);
  g_autoptr(GHashTable) own_files = g_hash_table_new(NULL, NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  int source_line = -1;
  for (GStrv line = lines; *line; line++) {
    read_directive(*line, own_files, &source_line);
    if (is_instruction(*line)) {
      const char *operation = g_strstrip(*line);
      int length = (int)strcspn(operation, " \t");
      const char *operands = operation + length + strspn(operation + length, " \t");
      g_string_append_printf(text, "  %-*.*s%s\n", *operands ? MAX(length + 1, 14) : 0, length,
                             operation, operands);
      tw_append(arena, &assembly->lines, source_line);
    } else if (is_wanted_label(*line, used)) {
      g_string_append_printf(text, "%.*s:\n", (int)strcspn(*line, ":"), *line);
      tw_append(arena, &assembly->lines, -1);
    }
  }
  assembly->text = tw_arena_strdup(arena, text->str);
  return assembly;
}

TwAssembly *tw_assemble(const TwCode *code, const TwRunOptions *options, GCancellable *cancellable,
                        GError **error) {
  g_autoptr(TwSandbox) scratch = tw_sandbox_new(options, cancellable, error);
  /* SIMDe's instructions would say nothing of the target's. */
  TwCompile compile = {.output = "kernel.s",
                       .sources = TW_NAMES(SOURCE),
                       .mode = "-S -g1 -fno-verbose-asm",
                       .code = code,
                       .is_portable = tw_run_options_get_venue(options) == TW_RAN_BY_SIMDE};
  if (!scratch ||
      (code->header_name && !tw_sandbox_write(scratch, code->header_name, code->header, error)) ||
      !tw_sandbox_write(scratch, SOURCE, code->source, error) ||
      !tw_compile(scratch, &compile, error))
    return NULL;
  const char *path = tw_sandbox_get_path(scratch, compile.output);
  g_autofree char *raw = NULL;
  return g_file_get_contents(path, &raw, NULL, error) ? digest(raw) : NULL;
}

void tw_assembly_free(TwAssembly *assembly) {
  tw_arena_unref(assembly->arena);
}
