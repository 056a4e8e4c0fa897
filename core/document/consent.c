#include "core/document/consent.h"

#include "core/base/file.h"

#include <glib/gstdio.h>

typedef struct {
  const char *description;
  const char *digest;
  bool is_typed; /* it is in the document itself */
} Item;

typedef struct {
  TwArena *arena;
  const TwDocument *document;
  TW_LIST(Item) items;
} Survey;

static void add_item(Survey *survey, const char *description, const void *content, size_t length,
                     bool is_typed) {
  char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, content, length);
  tw_append(survey->arena, &survey->items,
            (Item){description, tw_arena_adopt(survey->arena, digest, g_free), is_typed});
}

static void add_c_texts(Survey *survey, const char *description, const char *const *texts,
                        int count, const TwLocation *where) {
  g_autoptr(GString) all = g_string_new(NULL);
  for (int i = 0; i < count; i++)
    if (texts[i])
      g_string_append_printf(all, "%d %zu %s", i, strlen(texts[i]), texts[i]);
  if (all->len)
    add_item(survey, description, all->str, all->len,
             g_strcmp0(where->file, survey->document->program->path) == 0);
}

static void add_linked_file(Survey *survey, const char *path) {
  g_autofree char *name = g_filename_display_name(path);
  g_autoptr(GMappedFile) file =
      g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
  bool has_bytes = file && g_mapped_file_get_length(file) > 0;
  add_item(survey, tw_arena_printf(survey->arena, _("The linked file %s"), name),
           has_bytes ? g_mapped_file_get_contents(file) : path,
           has_bytes ? g_mapped_file_get_length(file) : strlen(path), false);
}

static void add_intrinsic(Survey *survey, const TwIntrinsic *intrinsic) {
  for (int i = 0; !intrinsic->is_builtin && i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    const char *texts[] = {impl->prelude, impl->body, impl->update, impl->init};
    add_c_texts(survey,
                tw_arena_printf(survey->arena, _("The C text of the intrinsic %s, for %s"),
                                intrinsic->description->name, impl->target),
                texts, G_N_ELEMENTS(texts), &impl->where);
    for (int j = 0; j < impl->links.count; j++)
      add_linked_file(survey, impl->links.at[j]);
  }
}

static Survey take_survey(TwArena *arena, const TwDocument *document) {
  Survey survey = {arena, .document = document};
  const TwProgram *program = document->program;
  for (int i = 0; program && i < program->intrinsics.count; i++)
    add_intrinsic(&survey, program->intrinsics.at[i]);
  for (int i = 0; program && i < program->memories.count; i++) {
    const TwMemory *memory = program->memories.at[i];
    const char *texts[] = {memory->prelude, memory->alloc, memory->free};
    add_c_texts(&survey, tw_arena_printf(arena, _("The C text of the memory %s"), memory->name),
                texts, G_N_ELEMENTS(texts), &memory->where);
  }
  if (document->compiler) {
    const char *command = tw_arena_printf(arena, "compiler %s", document->compiler);
    add_item(&survey, tw_arena_printf(arena, _("The compiler command %s"), document->compiler),
             command, strlen(command), true);
  }
  return survey;
}

/* Each answer is an empty file, so that windows never overwrite one another's. */
static char *locate_answer(const char *digest) {
  return g_build_filename(g_get_user_state_dir(), "tilewright", "consent", digest, NULL);
}

static bool is_given(const Item *item) {
  g_autofree char *answer = locate_answer(item->digest);
  return g_file_test(answer, G_FILE_TEST_EXISTS);
}

static bool is_trusted(TwArena *arena, const TwDocument *origin) {
  /* Text that does not parse may hide C text, which would appear when the user mends it. */
  if (origin->source_error && strchr(origin->source, '"'))
    return false;
  Survey survey = take_survey(arena, origin);
  for (int i = 0; i < survey.items.count; i++)
    if (!is_given(&survey.items.at[i]))
      return false;
  return true;
}

GStrv tw_consent_list_pending(const TwDocument *document, const TwDocument *origin) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GStrvBuilder) pending = g_strv_builder_new();
  bool trusts_typing = origin && is_trusted(arena, origin);
  Survey survey = take_survey(arena, document);
  for (int i = 0; i < survey.items.count; i++)
    if (!(trusts_typing && survey.items.at[i].is_typed) && !is_given(&survey.items.at[i]))
      g_strv_builder_add(pending, survey.items.at[i].description);
  return g_strv_builder_end(pending);
}

bool tw_consent_give(const TwDocument *document, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Survey survey = take_survey(arena, document);
  for (int i = 0; i < survey.items.count; i++) {
    g_autofree char *answer = locate_answer(survey.items.at[i].digest);
    g_autofree char *folder = g_path_get_dirname(answer);
    g_mkdir_with_parents(folder, 0700);
    if (!is_given(&survey.items.at[i]) && !tw_file_replace(answer, "", 0, error))
      return false;
  }
  return true;
}
