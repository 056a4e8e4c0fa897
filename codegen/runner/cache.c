#include "codegen/runner/cache.h"

#include "core/base/arena.h"

#include <glib/gstdio.h>
#include <utime.h>

/* An entry is the file, and then its digest in hexadecimal, by which damage shows. */
enum { DIGEST_LENGTH = 64 };

typedef struct {
  const char *path;
  int64_t bytes;
  int64_t used_at;
} CacheEntry;

char *tw_cache_get_path(const char *key) {
  return g_build_filename(g_get_user_cache_dir(), "tilewright", "compiled", key, NULL);
}

static char *digest(const char *bytes, gsize length) {
  return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, length);
}

bool tw_cache_fetch(const char *key, const char *path) {
  g_autofree char *entry = tw_cache_get_path(key);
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

static void trim(const char *folder) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(CacheEntry));
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    const char *path = tw_arena_printf(arena, "%s/%s", folder, name);
    GStatBuf status;
    if (g_lstat(path, &status) == 0 && S_ISREG(status.st_mode))
      g_array_append_vals(entries, &(CacheEntry){path, status.st_size, status.st_mtime}, 1);
  }
  g_array_sort(entries, compare_newest_first);
  int64_t bytes = 0;
  for (guint i = 0; i < entries->len; i++) {
    const CacheEntry *entry = &g_array_index(entries, CacheEntry, i);
    bytes += entry->bytes;
    if (bytes > TW_CACHE_MAX_BYTES || i >= TW_CACHE_MAX_FILES)
      g_unlink(entry->path);
  }
}

void tw_cache_store(const char *key, const char *path) {
  g_autofree char *folder = tw_cache_get_path(NULL);
  g_autofree char *entry = tw_cache_get_path(key);
  g_autofree char *bytes = NULL;
  gsize length;
  if (g_mkdir_with_parents(folder, 0700) != 0 || !g_file_get_contents(path, &bytes, &length, NULL))
    return;
  g_autofree char *sum = digest(bytes, length);
  bytes = g_realloc(bytes, length + DIGEST_LENGTH);
  memcpy(bytes + length, sum, DIGEST_LENGTH);
  g_file_set_contents_full(entry, bytes, (gssize)length + DIGEST_LENGTH,
                           G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
  trim(folder);
}
