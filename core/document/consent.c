#include "core/document/consent.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/document/c-text.h"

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
} CodeSurvey;

/* Text that names other files means something else in another folder, so the answer is for the
 * `folder`, unless that is NULL. */
static void add_item(CodeSurvey *survey, const char *description, const void *content,
                     size_t length, const char *folder, bool is_typed) {
  g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
  if (folder)
    g_checksum_update(digest, (const guchar *)folder, (gssize)strlen(folder) + 1);
  g_checksum_update(digest, content, (gssize)length);
  tw_append(
      survey->arena, &survey->items,
      (Item){description, tw_arena_strdup(survey->arena, g_checksum_get_string(digest)), is_typed});
}

static const char *find_folder(CodeSurvey *survey, const char *file) {
  return tw_arena_adopt(survey->arena, tw_path_resolve(file, "."), g_free);
}

static void add_c_text(CodeSurvey *survey, const TwCText *c) {
  bool names_files =
      c->has_flags || g_regex_match_simple("include|import|incbin|embed", c->text, G_REGEX_RAW, 0);
  add_item(survey, c->description, c->text, strlen(c->text),
           names_files ? find_folder(survey, survey->document->path) : NULL,
           g_strcmp0(c->file, survey->document->program->path) == 0);
}

static void add_c_file(CodeSurvey *survey, const TwDependency *file) {
  bool is_there = g_file_test(file->path, G_FILE_TEST_IS_REGULAR);
  bool is_linked = file->kind == TW_DEPENDENCY_LINKED;
  if (!is_linked && !(file->kind == TW_DEPENDENCY_INCLUDED && is_there))
    return;
  g_autofree char *name = g_filename_display_name(file->path);
  g_autoptr(GMappedFile) mapped = is_there ? g_mapped_file_new(file->path, false, NULL) : NULL;
  size_t length = mapped ? g_mapped_file_get_length(mapped) : 0;
  add_item(survey,
           tw_arena_printf(survey->arena,
                           is_linked ? _("The linked file %s") : _("The included file %s"), name),
           length > 0 ? g_mapped_file_get_contents(mapped) : "", length, file->path, false);
}

static void add_compiler(CodeSurvey *survey, const char *compiler) {
  const char *command = tw_arena_printf(survey->arena, "compiler %s", compiler);
  const char *folders = tw_arena_printf(survey->arena, "%s\n%s", find_folder(survey, NULL),
                                        find_folder(survey, survey->document->path));
  bool names_files = g_regex_match_simple("\\s|^[^/]+/", compiler, G_REGEX_RAW, 0);
  add_item(survey, tw_arena_printf(survey->arena, _("The compiler command %s"), compiler), command,
           strlen(command), names_files ? folders : NULL, true);
}

static CodeSurvey take_survey(TwArena *arena, const TwDocument *document) {
  CodeSurvey survey = {arena, .document = document};
  TwCTexts texts = document->program ? tw_list_c_texts(arena, document->program) : (TwCTexts){0};
  for (int i = 0; i < texts.count; i++)
    add_c_text(&survey, &texts.at[i]);
  for (int i = 0; i < document->dependencies.files.count; i++)
    add_c_file(&survey, &document->dependencies.files.at[i]);
  if (document->compiler)
    add_compiler(&survey, document->compiler);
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
  CodeSurvey survey = take_survey(arena, origin);
  for (int i = 0; i < survey.items.count; i++)
    if (!is_given(&survey.items.at[i]))
      return false;
  return true;
}

GStrv tw_consent_list_pending(const TwDocument *document, const TwDocument *origin) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GStrvBuilder) pending = g_strv_builder_new();
  bool trusts_typing = origin && is_trusted(arena, origin);
  CodeSurvey survey = take_survey(arena, document);
  for (int i = 0; i < survey.items.count; i++)
    if (!(trusts_typing && survey.items.at[i].is_typed) && !is_given(&survey.items.at[i]))
      g_strv_builder_add(pending, survey.items.at[i].description);
  return g_strv_builder_end(pending);
}

static bool give(const TwDocument *document, bool is_for_files, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  CodeSurvey survey = take_survey(arena, document);
  for (int i = 0; i < survey.items.count; i++) {
    if (!is_for_files && !survey.items.at[i].is_typed)
      continue;
    g_autofree char *answer = locate_answer(survey.items.at[i].digest);
    g_autofree char *folder = g_path_get_dirname(answer);
    g_mkdir_with_parents(folder, 0700);
    if (!is_given(&survey.items.at[i]) && !tw_file_replace(answer, "", 0, error))
      return false;
  }
  return true;
}

bool tw_consent_give(const TwDocument *document, GError **error) {
  return give(document, true, error);
}

void tw_consent_keep_typing(const TwDocument *document) {
  give(document, false, NULL);
}
