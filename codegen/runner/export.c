#include "codegen/runner/export.h"

#include "codegen/runner/export-main.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

enum { MAX_FILES = 3 };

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

static bool fail_to_write(const char *path, int number, GError **error) {
  return tw_fail(error, TW_ERROR_INPUT, NULL, _("Cannot write %s: %s."), path, g_strerror(number));
}

/* Writes `text` to a new file, whose name it makes from the template `draft`. */
static bool write_draft(const char *path, char *draft, const char *text, GError **error) {
  GStatBuf status;
  bool exists = g_stat(path, &status) == 0;
  if (exists && (S_ISDIR(status.st_mode) || g_access(path, W_OK) != 0))
    return fail_to_write(path, S_ISDIR(status.st_mode) ? EISDIR : EACCES, error);
  int descriptor =
      g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, exists ? status.st_mode & 0777 : 0666);
  if (descriptor < 0)
    return fail_to_write(path, errno, error);
  FILE *file = fdopen(descriptor, "w");
  bool is_written = fputs(text, file) >= 0 && fflush(file) == 0 && fsync(descriptor) == 0;
  int number = errno;
  fclose(file);
  if (!is_written)
    g_unlink(draft);
  return is_written || fail_to_write(path, number, error);
}

static bool write_all(TwArena *arena, TwStrings paths, const char *const *texts, GError **error) {
  const char *targets[MAX_FILES];
  char *drafts[MAX_FILES];
  int written = 0;
  for (; written < paths.count; written++) {
    char *resolved = realpath(paths.at[written], NULL); /* a symbolic link stays one */
    targets[written] = resolved ? tw_arena_adopt(arena, resolved, free) : paths.at[written];
    drafts[written] = (char *)tw_arena_printf(arena, "%s.XXXXXX", targets[written]);
    if (!write_draft(targets[written], drafts[written], texts[written], error))
      break;
  }
  bool is_whole = written == paths.count;
  for (int i = 0; i < written; i++) {
    if (is_whole && g_rename(drafts[i], targets[i]) != 0)
      is_whole = fail_to_write(targets[i], errno, error);
    if (!is_whole)
      g_unlink(drafts[i]);
  }
  return is_whole;
}

TwExported *tw_export(TwSchedules schedules, const TwPassConfig *config,
                      const TwExportRequest *request, GError **error) {
  if (!g_str_has_suffix(request->path, ".c")) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("The name of exported C ends in .c, and %s does not."),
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
  const char *texts[MAX_FILES] = {code->source, code->header, program};
  return spares_links(exported, error) && write_all(arena, exported->paths, texts, error)
             ? g_steal_pointer(&exported)
             : NULL;
}

void tw_exported_free(TwExported *exported) {
  tw_arena_unref(exported->arena);
}
