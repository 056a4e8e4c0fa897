#include "core/document/c-text.h"

#include "core/base/path.h"
#include "core/language/c-words.h"
#include "core/language/limits.h"
#include "core/language/text.h"
#include "core/passes/module.h"

enum { MOST_FILES = 2000 }; /* headers that include each other through a link never end */

static void add_text(TwArena *arena, TwCTexts *texts, const char *description, TwStrings parts,
                     const TwLocation *where) {
  g_autoptr(GString) all = g_string_new(NULL);
  for (int i = 0; i < parts.count; i++)
    if (parts.at[i])
      g_string_append_printf(all, "%d %zu %s", i, strlen(parts.at[i]), parts.at[i]);
  if (all->len)
    tw_append(arena, texts,
              (TwCText){description, tw_arena_strdup(arena, all->str), .file = where->file});
}

static void add_target(TwArena *arena, TwCTexts *texts, const TwTargetBlock *target) {
  TwStrings parts = {0};
  tw_append(arena, &parts, target->prelude);
  tw_append(arena, &parts, target->clock);
  for (int i = 0; i < target->cflags.count; i++)
    tw_append(arena, &parts, target->cflags.at[i]);
  bool has_flags = target->cflags.count > 0;
  add_text(arena, texts,
           tw_arena_printf(arena,
                           has_flags ? _("The C text and the compiler flags of the target %s")
                                     : _("The C text of the target %s"),
                           target->name),
           parts, &target->where);
  if (has_flags)
    texts->at[texts->count - 1].has_flags = true;
}

TwCTexts tw_list_c_texts(TwArena *arena, const TwProgram *program) {
  TwCTexts texts = {0};
  for (int i = 0; i < program->targets.count; i++)
    add_target(arena, &texts, program->targets.at[i]);
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    for (int j = 0; !intrinsic->is_builtin && j < intrinsic->impls.count; j++) {
      const TwImpl *impl = &intrinsic->impls.at[j];
      add_text(arena, &texts,
               tw_arena_printf(arena, _("The C text of the intrinsic %s, for %s"),
                               intrinsic->description->name, impl->target),
               tw_impl_list_texts(arena, impl), &impl->where);
    }
  }
  for (int i = 0; i < program->memories.count; i++) {
    const TwMemory *memory = program->memories.at[i];
    const char *parts[] = {memory->prelude, memory->alloc, memory->free};
    add_text(arena, &texts, tw_arena_printf(arena, _("The C text of the memory %s"), memory->name),
             (TwStrings){.at = parts, .count = G_N_ELEMENTS(parts)}, &memory->where);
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

static void add_links(HeaderSearch *search, TwStrings links) {
  for (int i = 0; i < links.count; i++)
    if (tw_dependencies_add(search->dependencies, links.at[i], TW_DEPENDENCY_LINKED))
      add_folder_of(search, links.at[i]);
}

static void add_flags(HeaderSearch *search, TwStrings flags) {
  for (int i = 0; i < flags.count; i++) {
    const char *path = tw_c_flag_find_path(flags.at[i]);
    if (path && g_file_test(path, G_FILE_TEST_IS_DIR))
      tw_append(search->arena, &search->folders, path);
    else if (path && *path)
      tw_dependencies_add(search->dependencies, path, TW_DEPENDENCY_INCLUDED);
  }
}

void tw_add_c_dependencies(TwDependencies *dependencies, const TwProgram *program) {
  g_autoptr(TwArena) arena = tw_arena_new();
  HeaderSearch search = {arena, .dependencies = dependencies};
  int first = dependencies->files.count;
  for (int i = 0; i < program->kernels.count; i++)
    add_folder_of(&search, program->kernels.at[i]->where.file);
  for (int i = 0; i < program->intrinsics.count; i++)
    for (int j = 0; j < program->intrinsics.at[i]->impls.count; j++)
      add_links(&search, program->intrinsics.at[i]->impls.at[j].links);
  for (int i = 0; i < program->targets.count; i++) {
    add_links(&search, program->targets.at[i]->links);
    add_flags(&search, program->targets.at[i]->cflags);
  }
  TwCTexts texts = tw_list_c_texts(arena, program);
  for (int i = 0; i < texts.count; i++)
    add_folder_of(&search, texts.at[i].file);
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
