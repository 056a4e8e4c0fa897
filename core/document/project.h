/* The JSON of a `.twproj` project. */
#pragma once

#include "core/document/document.h"

enum { TW_PROJECT_VERSION = 2, TW_MAX_PROJECT_BYTES = 16 << 20, TW_MAX_PROJECT_VALUES = 200000 };

char *tw_document_format_project(const TwDocument *document, bool is_sealed);
/* Fails only if the project is damaged, newer or too large; see `source_error` for its text. */
TwDocument *tw_document_parse_project(const char *json, const char *path, GError **error);
/* Refuses JSON that is beyond the limits above. */
bool tw_project_check_size(const char *json, GError **error);
