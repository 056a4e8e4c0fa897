#include "codegen/runner/sandbox.h"

#include "codegen/runner/cache.h"
#include "codegen/runner/runner-resources.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

enum { LEAST_FREE_BYTES = 16 << 20 };

/* Nothing in this process runs after a SIGKILL, so the group's leader waits for its end instead. */
static const char janitor[] =
    "trap '' TERM; read -r _; kill -TERM 0; command -p rm -rf -- \"$1\"; kill -KILL 0";

static bool can_hold_programs(const char *folder) {
  struct statvfs system;
  return statvfs(folder, &system) == 0 && !(system.f_flag & ST_NOEXEC) &&
         (system.f_blocks == 0 || (uint64_t)system.f_bavail * system.f_frsize >= LEAST_FREE_BYTES);
}

static const char *make_folder(TwArena *arena, GError **error) {
  g_autofree char *cache = tw_cache_get_path(NULL);
  g_mkdir_with_parents(cache, 0700);
  const char *parents[] = {g_get_tmp_dir(), cache, "/var/tmp"};
  for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
    g_autofree char *folder = g_build_filename(parents[i], "tilewright-XXXXXX", NULL);
    if (can_hold_programs(parents[i]) && g_mkdtemp(folder))
      return tw_arena_strdup(arena, folder);
  }
  tw_fail(error, TW_ERROR_COMPILER, NULL,
          _("there is no folder to compile in: each of %s, %s and %s is full, cannot be written, "
            "or forbids programs. Set TMPDIR to another."),
          parents[0], parents[1], parents[2]);
  return NULL;
}

static bool start_janitor(TwSandbox *scratch, GError **error) {
  int ends[2];
  if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
    return false;
  scratch->lifeline = ends[1];
  const char *argv[] = {"/bin/sh", "-c", janitor, "tilewright-janitor", scratch->folder, NULL};
  GPid pid = 0;
  const TwHost *here = tw_host_get_local();
  int failure =
      here->start(here, &(TwLaunch){argv, {ends[0], -1, -1}, 0, .folder = scratch->folder}, &pid);
  close(ends[0]);
  if (failure)
    return tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot start a process: %s"),
                   g_strerror(failure));
  scratch->group = pid;
  return true;
}

TwSandbox *tw_sandbox_new(const TwRunOptions *options, GCancellable *cancellable, GError **error) {
  TwArena *arena = tw_arena_new();
  g_autoptr(TwSandbox) scratch = tw_new(arena, TwSandbox);
  *scratch = (TwSandbox){arena, options, cancellable, make_folder(arena, error), .lifeline = -1};
  return scratch->folder && start_janitor(scratch, error) ? g_steal_pointer(&scratch) : NULL;
}

static void remove_tree(const char *path) {
  if (g_remove(path) == 0)
    return;
  g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *inside = g_build_filename(path, name, NULL);
    remove_tree(inside);
  }
  g_rmdir(path);
}

void tw_sandbox_free(TwSandbox *scratch) {
  /* The janitor outlives SIGTERM, so it still stands guard while the folder is removed. */
  if (scratch->group > 0)
    kill(-scratch->group, SIGTERM);
  if (scratch->folder)
    remove_tree(scratch->folder);
  if (scratch->group > 0) {
    kill(-scratch->group, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(scratch->group, NULL, 0));
    remove_tree(scratch->folder);
  }
  if (scratch->lifeline >= 0)
    close(scratch->lifeline);
  tw_arena_unref(scratch->arena);
}

const char *tw_sandbox_get_path(const TwSandbox *scratch, const char *name) {
  return tw_arena_printf(scratch->arena, "%s/%s", scratch->folder, name);
}

bool tw_sandbox_write(const TwSandbox *scratch, const char *name, const char *text,
                      GError **error) {
  const char *path = tw_sandbox_get_path(scratch, name);
  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

bool tw_sandbox_unpack(const TwSandbox *scratch, const char *name, GError **error) {
  g_autofree char *path = g_strconcat("/tilewright/runner/", name, NULL);
  g_autoptr(GBytes) bytes = g_resource_lookup_data(tw_runner_get_resource(), path, 0, NULL);
  return tw_sandbox_write(scratch, name, g_bytes_get_data(bytes, NULL), error);
}
