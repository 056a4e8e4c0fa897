#include "core/base/path.h"

#include <glib/gstdio.h>
#include <stdlib.h>

enum {
  MOST_CLIMBED = 2, /* folders, by a relative path */
  MOST_LINKS = 40,  /* in a row, as in Linux */
};

static char *get_real_path(const char *path) {
  char *real = realpath(path, NULL);
  char *copy = g_strdup(real ? real : path);
  free(real);
  return copy;
}

/* `link/..` is the parent of the link's target, and `missing/..` is nothing. Other links keep their
 * names, by which the user knows the file. */
static void climb(GString *folder) {
  if (folder->len > 0 && !g_file_test(folder->str, G_FILE_TEST_IS_DIR)) {
    g_string_append(folder, "/..");
    return;
  }
  if (g_file_test(folder->str, G_FILE_TEST_IS_SYMLINK)) {
    g_autofree char *real = get_real_path(folder->str);
    g_string_assign(folder, real);
  }
  const char *slash = strrchr(folder->str, '/');
  g_string_truncate(folder, slash ? (gsize)(slash - folder->str) : 0);
}

char *tw_path_resolve(const char *from, const char *relative) {
  g_autofree char *folder = from ? g_path_get_dirname(from) : g_strdup(".");
  g_autofree char *current = g_path_is_absolute(folder) ? g_strdup("") : g_get_current_dir();
  g_autofree char *whole = g_path_is_absolute(relative)
                               ? g_strdup(relative)
                               : g_strjoin("/", current, folder, relative, NULL);
  GString *path = g_string_new(NULL);
  for (char *rest = whole, *name; (name = strsep(&rest, "/"));) {
    if (g_str_equal(name, ".."))
      climb(path);
    else if (*name && !g_str_equal(name, "."))
      g_string_append_printf(path, "/%s", name);
  }
  if (path->len == 0)
    g_string_append_c(path, '/');
  return g_string_free(path, false);
}

static char *resolve_folder_of(const char *path) {
  g_autofree char *folder = tw_path_resolve(path, "."), *name = g_path_get_basename(path);
  g_autofree char *real = get_real_path(folder);
  return g_build_filename(real, name, NULL);
}

/* NULL if it is too far. */
static char *find_way(const char *folder, const char *absolute, int most_climbed) {
  g_auto(GStrv) here = g_strsplit(folder + 1, "/", -1);
  g_auto(GStrv) there = g_strsplit(absolute + 1, "/", -1);
  int shared = 0;
  while (here[shared] && there[shared] && g_str_equal(here[shared], there[shared]))
    shared++;
  int climbed = (int)g_strv_length(here) - shared;
  if (climbed > most_climbed || (climbed > 0 && shared == 0))
    return NULL;
  GString *path = g_string_new(NULL);
  for (int i = shared; here[i]; i++)
    g_string_append(path, "../");
  g_autofree char *rest = g_strjoinv("/", there + shared);
  g_string_append(path, rest);
  return g_string_free(path, false);
}

char *tw_path_make_relative(const char *from, const char *absolute) {
  g_autofree char *folder = tw_path_resolve(from, ".");
  char *way = find_way(folder, absolute, 0);
  if (way)
    return way;
  /* A way up starts where the folder really is. */
  g_autofree char *real_folder = get_real_path(folder), *real = resolve_folder_of(absolute);
  way = find_way(real_folder, absolute, MOST_CLIMBED);
  way = way ? way : find_way(real_folder, real, MOST_CLIMBED);
  return way ? way : g_strdup(absolute);
}

char *tw_path_follow_links(const char *path) {
  g_autofree char *reached = g_strdup(path);
  for (int i = 0; i < MOST_LINKS; i++) {
    g_autofree char *target = g_file_read_link(reached, NULL);
    if (!target)
      break;
    g_autofree char *link = reached;
    reached = tw_path_resolve(link, target);
  }
  return resolve_folder_of(reached);
}

bool tw_path_is_same_file(const char *a, const char *b) {
  GStatBuf first, second;
  if (g_stat(a, &first) == 0 && g_stat(b, &second) == 0)
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
  g_autofree char *one = tw_path_follow_links(a), *other = tw_path_follow_links(b);
  return g_str_equal(one, other);
}
