/* Whether writing a file would lose something of the user's. Each refusal is a whole sentence that
 * names the loss; a command adds how to overrule it, and the editor asks. */
#pragma once

#include "core/document/document.h"

/* Whether its name is that of a kernel, a project, a program, a build file or a manual. */
bool tw_is_source_name(const char *path);

/* Refuses the document's own file, one that it imports, loads, links or takes data from, and each
 * of `other_inputs`. */
bool tw_check_not_input(const TwDocument *document, TwStrings other_inputs, const char *path,
                        GError **error);
/* Refuses those too, and source that is not just as Tilewright wrote it. Other files are taken for
 * the results of earlier runs. */
bool tw_check_overwrite(const TwDocument *document, TwStrings other_inputs, const char *path,
                        GError **error);

/* Bytes that are not UTF-8 pass through unchanged, except into a project or through the editor's
 * text view, where they become U+FFFD. These refuse to save, or to export as C, what has met that
 * fate while the document's file still has the bytes. */
bool tw_check_bytes_saved(const TwDocument *document, const char *path, GError **error);
bool tw_check_bytes_exported(const TwDocument *document, GError **error);
