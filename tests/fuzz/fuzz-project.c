/* A project is refused, or else saves and opens again as the same document. */
#include "core/document/files.h"
#include "core/document/project.h"
#include "tests/fuzz/harness.h"

#define PATH "/nowhere/fuzz.twproj"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *json = g_utf8_make_valid((const char *)data, (gssize)size);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwDocument) document = tw_document_parse_project(json, PATH, &error);
  if (!document) {
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    return 0;
  }
  g_free(tw_document_format_text(document));
  g_autofree char *saved = tw_document_format_project(document, false);
  g_autoptr(TwDocument) again = tw_document_parse_project(saved, PATH, NULL);
  g_assert_true(again && tw_document_equal(document, again));
  return 0;
}
