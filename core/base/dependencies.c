#include "core/base/dependencies.h"

#include <glib/gstdio.h>

static int64_t count_nanoseconds(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

TwFileStamp tw_file_stamp(const char *path) {
  GStatBuf status;
  if (g_stat(path, &status) != 0)
    return (TwFileStamp){0};
  return (TwFileStamp){status.st_size, count_nanoseconds(status.st_mtim),
                       count_nanoseconds(status.st_ctim), (int64_t)status.st_ino};
}

bool tw_file_stamp_equal(TwFileStamp a, TwFileStamp b) {
  return memcmp(&a, &b, sizeof a) == 0;
}

bool tw_dependencies_add(TwDependencies *dependencies, const char *path, TwDependencyKind kind) {
  if (!dependencies)
    return false;
  for (int i = 0; i < dependencies->files.count; i++)
    if (dependencies->files.at[i].kind == kind && g_str_equal(dependencies->files.at[i].path, path))
      return false;
  tw_append(dependencies->arena, &dependencies->files,
            (TwDependency){tw_arena_strdup(dependencies->arena, path), kind, tw_file_stamp(path)});
  return true;
}

bool tw_dependencies_have_changed(const TwDependencies *dependencies) {
  for (int i = 0; i < dependencies->files.count; i++) {
    const TwDependency *file = &dependencies->files.at[i];
    if (!tw_file_stamp_equal(file->stamp, tw_file_stamp(file->path)))
      return true;
  }
  return false;
}
