#include "codegen/emit/includes.h"

#include "core/base/path.h"
#include "core/language/c-words.h"

TwIncludes *tw_includes_new(TwArena *arena, const char *own_header) {
  TwIncludes includes = {arena, own_header,
                         .changed = tw_arena_adopt(arena, g_hash_table_new(NULL, NULL),
                                                   (GDestroyNotify)g_hash_table_unref)};
  return tw_clone(arena, TwIncludes, &includes);
}

typedef struct {
  TwIncludes *includes;
  const char *file;
} Includer;

static const char *locate(const char *name, void *data) {
  const Includer *includer = data;
  TwIncludes *includes = includer->includes;
  TwArena *arena = includes->arena;
  const char *wanted = tw_arena_adopt(arena, tw_path_resolve(includer->file, name), g_free);
  if (g_path_is_absolute(name) || !g_file_test(wanted, G_FILE_TEST_IS_REGULAR))
    return NULL;
  if (g_strcmp0(name, includes->own_header) == 0)
    return wanted;
  for (int i = 0; i < includes->folders.count; i++) {
    g_autofree char *found = g_build_filename(includes->folders.at[i], name, NULL);
    if (g_file_test(found, G_FILE_TEST_IS_REGULAR))
      return tw_path_is_same_file(found, wanted) ? NULL : wanted;
  }
  tw_append(arena, &includes->folders,
            tw_arena_adopt(arena, tw_path_resolve(includer->file, "."), g_free));
  return NULL;
}

void tw_includes_add_text(TwIncludes *includes, const char *text, const char *file) {
  const char *located =
      tw_c_text_map_includes(includes->arena, text, locate, &(Includer){includes, file});
  if (located != text)
    g_hash_table_insert(includes->changed, (char *)text, (char *)located);
}

const char *tw_includes_get_text(const TwIncludes *includes, const char *text) {
  const char *located = g_hash_table_lookup(includes->changed, text);
  return located ? located : text;
}
