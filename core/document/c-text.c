#include "core/document/c-text.h"

#include "core/base/path.h"
#include "core/language/limits.h"
#include "core/language/text.h"
#include "core/passes/module.h"

enum { MOST_FILES = 2000 }; /* headers that include each other through a link never end */

static void add_text(TwArena *arena, TwCTexts *texts, const char *description,
                     const char *const *parts, int count, const TwLocation *where) {
  g_autoptr(GString) all = g_string_new(NULL);
  for (int i = 0; i < count; i++)
    if (parts[i])
      g_string_append_printf(all, "%d %zu %s", i, strlen(parts[i]), parts[i]);
  if (all->len)
    tw_append(arena, texts, (TwCText){description, tw_arena_strdup(arena, all->str), where->file});
}

TwCTexts tw_list_c_texts(TwArena *arena, const TwProgram *program) {
  TwCTexts texts = {0};
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    for (int j = 0; !intrinsic->is_builtin && j < intrinsic->impls.count; j++) {
      const TwImpl *impl = &intrinsic->impls.at[j];
      const char *parts[] = {impl->prelude, impl->body, impl->update, impl->init};
      add_text(arena, &texts,
               tw_arena_printf(arena, _("The C text of the intrinsic %s, for %s"),
                               intrinsic->description->name, impl->target),
               parts, G_N_ELEMENTS(parts), &impl->where);
    }
  }
  for (int i = 0; i < program->memories.count; i++) {
    const TwMemory *memory = program->memories.at[i];
    const char *parts[] = {memory->prelude, memory->alloc, memory->free};
    add_text(arena, &texts, tw_arena_printf(arena, _("The C text of the memory %s"), memory->name),
             parts, G_N_ELEMENTS(parts), &memory->where);
  }
  return texts;
}

typedef struct {
  TwArena *arena;
  TwDependencies *dependencies;
  TwStrings folders; /* that the compiler is told to search */
} HeaderSearch;

static void add_folder_of(HeaderSearch *search, const char *file) {
  const char *folder = tw_arena_adopt(search->arena, tw_path_resolve(file, "."), g_free);
  if (!tw_strings_contain(search->folders, folder))
    tw_append(search->arena, &search->folders, folder);
}

/* Conditions are not followed, so this finds more than the compiler reads. */
static void add_includes(HeaderSearch *search, const char *text, const char *file) {
  g_autoptr(GRegex) include = g_regex_new(
      "#\\s*(?:include|include_next|import)\\s*[\"<]([^\">\\n]+)", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(include, text, 0, &match);
       g_match_info_matches(match) && search->dependencies->files.count < MOST_FILES;
       g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    for (int i = -1; i < search->folders.count; i++) {
      g_autofree char *inside = i < 0 ? NULL : g_build_filename(search->folders.at[i], ".", NULL);
      g_autofree char *path = tw_path_resolve(i < 0 ? file : inside, name);
      tw_dependencies_add(search->dependencies, path, TW_DEPENDENCY_INCLUDED);
    }
  }
}

static void add_links(HeaderSearch *search, const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    TwStrings links = intrinsic->impls.at[i].links;
    for (int j = 0; j < links.count; j++)
      if (tw_dependencies_add(search->dependencies, links.at[j], TW_DEPENDENCY_LINKED))
        add_folder_of(search, links.at[j]);
  }
}

void tw_add_c_dependencies(TwDependencies *dependencies, const TwProgram *program) {
  g_autoptr(TwArena) arena = tw_arena_new();
  HeaderSearch search = {arena, .dependencies = dependencies};
  int first = dependencies->files.count;
  for (int i = 0; i < program->kernels.count; i++)
    add_folder_of(&search, program->kernels.at[i]->where.file);
  for (int i = 0; i < program->intrinsics.count; i++)
    add_links(&search, program->intrinsics.at[i]);
  TwCTexts texts = tw_list_c_texts(arena, program);
  for (int i = 0; i < texts.count; i++)
    add_includes(&search, texts.at[i].text, texts.at[i].file);
  /* The list grows as it is read. Objects and libraries are not text, and so are passed over. */
  for (int i = first; i < dependencies->files.count; i++) {
    const char *path = dependencies->files.at[i].path;
    g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                ? tw_text_load(path, TW_MAX_SOURCE_BYTES, NULL)
                                : NULL;
    if (text)
      add_includes(&search, text, path);
  }
}
