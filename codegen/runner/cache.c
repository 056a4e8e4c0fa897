#include "codegen/runner/cache.h"

#include <glib/gstdio.h>
#include <stdint.h>
#include <utime.h>

/* An entry is the file, and then its digest in hexadecimal, by which damage shows. */
enum { DIGEST_LENGTH = 64 };

typedef struct {
  char *path;
  int64_t bytes;
  int64_t used_at;
} CacheEntry;

char *tw_cache_get_folder(void) {
  return g_build_filename(g_get_user_cache_dir(), "tilewright", "compiled", NULL);
}

static char *get_entry_path(const char *key) {
  g_autofree char *folder = tw_cache_get_folder();
  return g_build_filename(folder, key, NULL);
}

static char *digest(const char *bytes, gsize length) {
  return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length);
}

bool tw_cache_fetch(const char *key, const char *path) {
  g_autofree char *entry = get_entry_path(key);
  g_autofree char *bytes = NULL;
  gsize length;
  if (!g_file_get_contents(entry, &bytes, &length, NULL) || length < DIGEST_LENGTH)
    return false;
  length -= DIGEST_LENGTH;
  g_autofree char *expected = digest(bytes, length);
  if (!g_str_equal(expected, bytes + length))
    return false;
  g_utime(entry, NULL);
  return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0700,
                                  NULL);
}

static int compare_newest_first(const void *a, const void *b) {
  int64_t first = ((const CacheEntry *)a)->used_at, second = ((const CacheEntry *)b)->used_at;
  return (first < second) - (first > second);
}

static GArray *list_entries(void) {
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(CacheEntry));
  g_autofree char *folder = tw_cache_get_folder();
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    GStatBuf status;
    if (g_lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
      continue;
    CacheEntry entry = {g_steal_pointer(&path), status.st_size, status.st_mtime};
    g_array_append_val(entries, entry);
  }
  g_array_sort(entries, compare_newest_first);
  return entries;
}

static void trim(void) {
  g_autoptr(GArray) entries = list_entries();
  int64_t bytes = 0;
  for (guint i = 0; i < entries->len; i++) {
    CacheEntry *entry = &g_array_index(entries, CacheEntry, i);
    bytes += entry->bytes;
    if (bytes > TW_CACHE_MAX_BYTES || i >= TW_CACHE_MAX_FILES)
      g_unlink(entry->path);
    g_free(entry->path);
  }
}

void tw_cache_store(const char *key, const char *path) {
  g_autofree char *folder = tw_cache_get_folder();
  g_autofree char *entry = get_entry_path(key);
  g_autofree char *bytes = NULL;
  gsize length;
  if (g_mkdir_with_parents(folder, 0700) != 0 || !g_file_get_contents(path, &bytes, &length, NULL))
    return;
  g_autofree char *sum = digest(bytes, length);
  bytes = g_realloc(bytes, length + DIGEST_LENGTH);
  memcpy(bytes + length, sum, DIGEST_LENGTH);
  g_file_set_contents_full(entry, bytes, (gssize)length + DIGEST_LENGTH,
                           G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
  trim();
}
