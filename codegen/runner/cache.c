#include "codegen/runner/cache.h"

#include <glib/gstdio.h>
#include <stdint.h>
#include <unistd.h>
#include <utime.h>

typedef struct {
  char *path;
  int64_t bytes;
  int64_t used_at;
} Entry;

char *tw_cache_get_folder(void) {
  return g_build_filename(g_get_user_cache_dir(), "tilewright", "compiled", NULL);
}

static char *get_entry_path(const char *key) {
  g_autofree char *folder = tw_cache_get_folder();
  return g_build_filename(folder, key, NULL);
}

bool tw_cache_fetch(const char *key, const char *path) {
  g_autofree char *entry = get_entry_path(key);
  if (link(entry, path) != 0)
    return false;
  g_utime(path, NULL);
  return true;
}

static int compare_newest_first(const void *a, const void *b) {
  int64_t first = ((const Entry *)a)->used_at, second = ((const Entry *)b)->used_at;
  return (first < second) - (first > second);
}

static GArray *list_entries(void) {
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  g_autofree char *folder = tw_cache_get_folder();
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;
    if (g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    Entry entry = {g_steal_pointer(&path), status.st_size, status.st_mtime};
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, compare_newest_first);
  return entries;
}

static void trim(void) {
  g_autoptr(GArray) entries = list_entries();
  int64_t bytes = 0;
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = &g_array_index(entries, Entry, i);
    bytes += entry->bytes;
    if (bytes > TW_CACHE_MAX_BYTES || i >= TW_CACHE_MAX_FILES)
      g_unlink(entry->path);
    g_free(entry->path);
  }
}

void tw_cache_store(const char *key, const char *path) {
  g_autofree char *entry = get_entry_path(key);
  if (link(path, entry) == 0)
    trim();
}
