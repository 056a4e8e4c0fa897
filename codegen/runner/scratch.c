#include "codegen/runner/scratch.h"

#include "codegen/runner/cache.h"
#include "codegen/runner/runner-resources.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <spawn.h>
#include <sys/wait.h>

/* Nothing in this process runs after a SIGKILL, so the group's leader waits for its end instead. */
static const char janitor[] =
    "trap '' TERM; read -r _; kill -TERM 0; command -p rm -rf -- \"$1\"; kill -KILL 0";

int tw_scratch_spawn(const TwScratch *scratch, const char *const *argv, const int fds[3],
                     GPid *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++)
    if (fds[i] >= 0)
      posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    else
      posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);

  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setpgroup(&attributes, scratch->group);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "TMPDIR", scratch->folder, TRUE);
  int failure = posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

static char *make_folder_in(const char *parent) {
  g_autofree char *folder = g_build_filename(parent, "tilewright-XXXXXX", NULL);
  bool is_made = g_mkdir_with_parents(parent, 0700) == 0 && g_mkdtemp(folder);
  return is_made ? g_steal_pointer(&folder) : NULL;
}

/* Beside the cache if that is writable, so that files pass between the two as links. */
static char *make_folder(GError **error) {
  g_autofree char *cache = tw_cache_get_folder();
  char *folder = make_folder_in(cache);
  if (!folder)
    folder = make_folder_in(g_get_tmp_dir());
  if (!folder)
    tw_fail(error, TW_ERROR_COMPILER, NULL,
            _("cannot make a folder to compile in, in %s or %s: %s"), cache, g_get_tmp_dir(),
            g_strerror(errno));
  return folder;
}

static bool start_janitor(TwScratch *scratch, GError **error) {
  int ends[2];
  if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
    return false;
  scratch->lifeline = ends[1];
  const char *argv[] = {"/bin/sh", "-c", janitor, "tilewright-janitor", scratch->folder, NULL};
  GPid pid = 0;
  int failure = tw_scratch_spawn(scratch, argv, (int[]){ends[0], -1, -1}, &pid);
  close(ends[0]);
  if (failure)
    return tw_fail(error, TW_ERROR_COMPILER, NULL, _("cannot start a process: %s"),
                   g_strerror(failure));
  scratch->group = pid;
  return true;
}

TwScratch *tw_scratch_new(GError **error) {
  g_autoptr(TwScratch) scratch = g_new0(TwScratch, 1);
  scratch->lifeline = -1;
  scratch->folder = make_folder(error);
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

void tw_scratch_free(TwScratch *scratch) {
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
  g_free(scratch->folder);
  g_free(scratch);
}

char *tw_scratch_get_path(const TwScratch *scratch, const char *name) {
  return g_build_filename(scratch->folder, name, NULL);
}

bool tw_scratch_write(const TwScratch *scratch, const char *name, const char *text,
                      GError **error) {
  g_autofree char *path = tw_scratch_get_path(scratch, name);
  return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

const char *tw_child_file_get_text(const char *name) {
  g_autofree char *path = g_strconcat("/tilewright/runner/", name, NULL);
  g_autoptr(GBytes) bytes = g_resource_lookup_data(tw_runner_get_resource(), path, 0, NULL);
  return g_bytes_get_data(bytes, NULL);
}

bool tw_scratch_unpack(const TwScratch *scratch, const char *name, GError **error) {
  return tw_scratch_write(scratch, name, tw_child_file_get_text(name), error);
}
