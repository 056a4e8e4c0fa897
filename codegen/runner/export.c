#include "codegen/runner/export.h"

#include "codegen/runner/export-main.h"
#include "core/base/file.h"
#include "core/base/seal.h"

bool tw_export_list_paths(TwArena *arena, const TwExportRequest *request, TwStrings *paths,
                          GError **error) {
  if (!g_str_has_suffix(request->path, ".c"))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("the name of exported C ends in .c, and %s does not."), request->path);
  int stem = (int)strlen(request->path) - 2;
  tw_append(arena, paths, tw_arena_strdup(arena, request->path));
  tw_append(arena, paths, tw_arena_printf(arena, "%.*s.h", stem, request->path));
  if (request->with_main)
    tw_append(arena, paths, tw_arena_printf(arena, "%.*s_main.c", stem, request->path));
  if (request->depfile)
    tw_append(arena, paths, tw_arena_strdup(arena, request->depfile));
  return true;
}

static void append_for_make(GString *rule, const char *before, const char *path) {
  g_string_append(rule, before);
  for (; *path; path++) {
    if (strchr(" \t#:$", *path))
      g_string_append_c(rule, *path == '$' ? '$' : '\\');
    g_string_append_c(rule, *path);
  }
}

/* Each source but the first has an empty rule, so that Make goes on when one has been removed. */
static const char *write_depfile(TwArena *arena, TwStrings targets, TwStrings sources) {
  g_autoptr(GString) rule = g_string_new(NULL);
  for (int i = 0; i < targets.count; i++)
    append_for_make(rule, i > 0 ? " " : "", targets.at[i]);
  g_string_append_c(rule, ':');
  for (int i = 0; i < sources.count; i++)
    append_for_make(rule, " \\\n  ", sources.at[i]);
  g_string_append_c(rule, '\n');
  for (int i = 1; i < sources.count; i++) {
    append_for_make(rule, "\n", sources.at[i]);
    g_string_append(rule, ":\n");
  }
  return tw_arena_strdup(arena, rule->str);
}

static const char *seal(TwArena *arena, const char *text) {
  return tw_arena_adopt(arena, tw_seal_append(text, TW_COMMENT_C), g_free);
}

TwExported *tw_export(TwVersions versions, const TwPassConfig *config,
                      const TwExportRequest *request, GError **error) {
  TwArena *arena = tw_arena_new();
  g_autoptr(TwExported) exported = tw_new(arena, TwExported);
  exported->arena = arena;
  if (!tw_export_list_paths(arena, request, &exported->paths, error))
    return NULL;
  g_autofree char *header_name = g_path_get_basename(exported->paths.at[1]);
  TwCode *code = tw_generate_all(versions, config, header_name, error);
  if (!code)
    return NULL;
  exported->code = tw_arena_adopt(arena, code, (GDestroyNotify)tw_code_unref);

  TwStrings texts = {0};
  tw_append(arena, &texts, seal(arena, code->source));
  tw_append(arena, &texts, seal(arena, code->header));
  if (request->with_main) {
    g_autofree char *program = tw_write_main(code, request->sizes, error);
    if (!program)
      return NULL;
    tw_append(arena, &texts, seal(arena, program));
  }
  TwStrings targets = {.at = exported->paths.at, .count = texts.count};
  if (request->depfile)
    tw_append(arena, &texts, write_depfile(arena, targets, request->sources));

  TwFileContents *files = tw_new_array(arena, TwFileContents, texts.count);
  for (int i = 0; i < texts.count; i++)
    files[i] = (TwFileContents){exported->paths.at[i], texts.at[i], strlen(texts.at[i])};
  return tw_files_replace(files, texts.count, error) ? g_steal_pointer(&exported) : NULL;
}

void tw_exported_free(TwExported *exported) {
  tw_arena_unref(exported->arena);
}
