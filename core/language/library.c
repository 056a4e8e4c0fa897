#include "core/language/library.h"

#include "data/intrinsics/resources.h"

#include <stdlib.h>

#define FOLDER "/tilewright/intrinsics/"

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void *open_resource(void *unused) {
  tw_intrinsics_register_resource();
  return tw_intrinsics_get_resource();
}

TwBuiltinFiles tw_builtin_intrinsic_files(TwArena *arena) {
  static GOnce once = G_ONCE_INIT;
  GResource *resource = g_once(&once, open_resource, NULL);
  GStrv names = g_resource_enumerate_children(resource, FOLDER, 0, NULL);
  tw_arena_adopt(arena, names, (GDestroyNotify)g_strfreev);
  qsort(names, g_strv_length(names), sizeof *names, compare_names);

  TwBuiltinFiles files = {0};
  for (int i = 0; names[i]; i++) {
    g_autofree char *path = g_strconcat(FOLDER, names[i], NULL);
    GBytes *text = g_resource_lookup_data(resource, path, 0, NULL);
    tw_arena_adopt(arena, text, (GDestroyNotify)g_bytes_unref);
    tw_append(arena, &files, (TwBuiltinFile){names[i], g_bytes_get_data(text, NULL)});
  }
  return files;
}
