#include "core/document/files.h"

#include "core/base/file.h"
#include "core/base/seal.h"
#include "core/document/blocks.h"
#include "core/document/draft.h"
#include "core/document/project.h"
#include "core/document/source.h"
#include "core/document/versions.h"
#include "core/language/limits.h"
#include "core/language/text.h"

static bool has_ending(const char *path, const char *ending) {
  const char *dot = strrchr(path, '.');
  return dot && g_ascii_strcasecmp(dot, ending) == 0;
}

static char *load_text(const char *path, GError **error) {
  return tw_text_load(path, has_ending(path, ".tw") ? TW_MAX_SOURCE_BYTES : TW_MAX_PROJECT_BYTES,
                      error);
}

static bool is_project(const char *path, const char *text) {
  return has_ending(path, ".twproj") ||
         (!has_ending(path, ".tw") && text[strspn(text, " \t\n")] == '{');
}

static char *make_digest(const char *text) {
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static TwDocument *read_document(const char *path, bool must_parse, GError **error) {
  g_autofree char *text = load_text(path, error);
  if (!text)
    return NULL;
  g_autofree char *digest = make_digest(text);
  tw_seal_remove(text);
  g_autoptr(TwDocument) document = is_project(path, text)
                                       ? tw_document_parse_project(text, path, error)
                                   : must_parse ? tw_document_new_in_place(text, path)
                                                : tw_document_new(text, path);
  if (!document)
    return NULL;
  if (must_parse && document->source_error) {
    g_propagate_error(error, g_error_copy(document->source_error));
    return NULL;
  }
  tw_draft_set_file_digest(document, digest);
  return g_steal_pointer(&document);
}

TwDocument *tw_document_load(const char *path, GError **error) {
  return read_document(path, true, error);
}

TwDocument *tw_document_open(const char *path, GError **error) {
  return read_document(path, false, error);
}

/* A file with some other ending stays the kind that it is. */
static bool saves_as_text(const TwDocument *document, const char *path) {
  if (has_ending(path, ".tw") || has_ending(path, ".twproj"))
    return has_ending(path, ".tw");
  g_autofree char *old = g_strcmp0(document->path, path) == 0 ? load_text(path, NULL) : NULL;
  return old && !is_project(path, old);
}

/* What could not be opened again is not saved. */
static bool check_text_size(const char *text, GError **error) {
  return strlen(text) <= TW_MAX_SOURCE_BYTES ||
         tw_fail(error, TW_ERROR_LIMIT, NULL,
                 _("the text is larger than the limit of %d MiB. Save it as a project."),
                 TW_MAX_SOURCE_BYTES >> 20);
}

char *tw_document_format(const TwDocument *document, const char *path) {
  return saves_as_text(document, path) ? tw_document_format_text(document)
                                       : tw_document_format_project(document, false);
}

static char *format_sealed_text(const TwDocument *document) {
  g_autofree char *text = tw_document_format_text(document);
  return tw_seal_append(text, TW_COMMENT_HASH);
}

static TwDocument *save(const TwDocument *document, const char *path, bool is_sealed,
                        GError **error) {
  /* Work that went down a pipe would count as saved, and could not be opened again. */
  if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: %s."), path,
            _("it is not a regular file"));
    return NULL;
  }
  g_autoptr(TwDocument) moved = tw_document_with_path(document, path);
  bool is_text = saves_as_text(document, path);
  g_autofree char *text = !is_text    ? tw_document_format_project(moved, is_sealed)
                          : is_sealed ? format_sealed_text(moved)
                                      : tw_document_format_text(moved);
  if (!(is_text ? check_text_size(text, error) : tw_project_check_size(text, error)) ||
      !tw_file_replace(path, text, strlen(text), error))
    return NULL;
  g_autofree char *as_read = tw_text_clean(text), *digest = make_digest(as_read);
  TwDocument *saved = tw_draft_copy(moved);
  tw_draft_set_file_digest(saved, digest);
  return saved;
}

TwDocument *tw_document_save(const TwDocument *document, const char *path, GError **error) {
  return save(document, path, false, error);
}

TwDocument *tw_document_save_sealed(const TwDocument *document, const char *path, GError **error) {
  return save(document, path, true, error);
}

bool tw_document_changed_on_disk(const TwDocument *saved) {
  if (!saved->path)
    return false;
  g_autofree char *text =
      g_file_test(saved->path, G_FILE_TEST_IS_REGULAR) ? load_text(saved->path, NULL) : NULL;
  g_autofree char *digest = text ? make_digest(text) : NULL;
  return !digest || g_strcmp0(digest, tw_as_draft(saved)->file_digest) != 0;
}

/* The schedule of a kernel that is gone is kept as a comment, so that the file still parses. */
static void append_block(GString *text, const TwDocument *document,
                         const TwNamedSchedule *schedule) {
  bool is_orphan = !document->source_error && document->program &&
                   !tw_program_find_kernel(document->program, schedule->kernel, NULL);
  if (is_orphan && schedule->steps.count == 0)
    return;
  if (text->len && text->str[text->len - 1] != '\n')
    g_string_append_c(text, '\n');
  if (text->len)
    g_string_append_c(text, '\n');
  tw_print_block(text, schedule, is_orphan ? "# " : "");
}

char *tw_document_format_text(const TwDocument *document) {
  GString *text = g_string_new(document->source);
  g_autoptr(TwDocument) ordered = tw_draft_copy(document);
  tw_draft_promote_chosen(ordered);
  for (int i = 0; i < ordered->schedules.count; i++)
    append_block(text, ordered, &ordered->schedules.at[i]);
  return g_string_free(text, false);
}

char *tw_named_schedule_format(const TwNamedSchedule *schedule) {
  GString *text = g_string_new(NULL);
  tw_print_block(text, schedule, "");
  return g_string_free(text, false);
}
