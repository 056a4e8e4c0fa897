#include "codegen/runner/export.h"

#include "codegen/runner/export-main.h"
#include "core/base/file.h"

#include <glib/gstdio.h>

static bool is_same_file(const char *a, const char *b) {
  GStatBuf first, second;
  return g_stat(a, &first) == 0 && g_stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static bool spares_links(const TwExported *exported, GError **error) {
  TwStrings links = exported->code->links;
  for (int i = 0; i < exported->paths.count; i++)
    for (int j = 0; j < links.count; j++)
      if (is_same_file(exported->paths.at[i], links.at[j]))
        return tw_fail(
            error, TW_ERROR_INPUT, NULL,
            _("%s is linked by an intrinsic, and would be lost. Export to another name."),
            exported->paths.at[i]);
  return true;
}

TwExported *tw_export(TwSchedules schedules, const TwPassConfig *config,
                      const TwExportRequest *request, GError **error) {
  if (!g_str_has_suffix(request->path, ".c")) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("the name of exported C ends in .c, and %s does not."),
            request->path);
    return NULL;
  }
  TwArena *arena = tw_arena_new();
  g_autoptr(TwExported) exported = tw_new(arena, TwExported);
  exported->arena = arena;
  int stem = (int)strlen(request->path) - 2;
  tw_append(arena, &exported->paths, tw_arena_strdup(arena, request->path));
  tw_append(arena, &exported->paths, tw_arena_printf(arena, "%.*s.h", stem, request->path));
  g_autofree char *header_name = g_path_get_basename(exported->paths.at[1]);
  if (strpbrk(header_name, "\"\\\n")) {
    tw_fail(error, TW_ERROR_INPUT, NULL,
            _("C cannot include a file whose name has a quote, a backslash or a line break."));
    return NULL;
  }
  TwCode *code = tw_generate_all(schedules, config, header_name, error);
  if (!code)
    return NULL;
  exported->code = tw_arena_adopt(arena, code, (GDestroyNotify)tw_code_unref);

  g_autofree char *program = NULL;
  if (request->with_main) {
    tw_append(arena, &exported->paths, tw_arena_printf(arena, "%.*s_main.c", stem, request->path));
    program = tw_write_main(code, header_name, request->sizes, error);
    if (!program)
      return NULL;
  }
  const char *texts[] = {code->source, code->header, program};
  TwFileContents files[G_N_ELEMENTS(texts)];
  for (int i = 0; i < exported->paths.count; i++)
    files[i] = (TwFileContents){exported->paths.at[i], texts[i], strlen(texts[i])};
  return spares_links(exported, error) && tw_files_replace(files, exported->paths.count, error)
             ? g_steal_pointer(&exported)
             : NULL;
}

void tw_exported_free(TwExported *exported) {
  tw_arena_unref(exported->arena);
}
