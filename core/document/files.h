/* Documents as `.tw` text and as `.twproj` projects. */
#pragma once

#include "core/document/document.h"

/* For commands: fails if the source does not parse, and places are those of the file itself. */
TwDocument *tw_document_load(const char *path, GError **error);
/* For the editor: as tw_document_new, so it fails only if the file cannot be read, is not text, or
 * is a damaged or newer project. */
TwDocument *tw_document_open(const char *path, GError **error);
/* Replaces the file atomically: with `.tw` text if the path ends so, else with a project. Returns
 * the document with its new path. */
TwDocument *tw_document_save(const TwDocument *document, const char *path, GError **error);
/* The same with a seal, for a result that the next run may replace. Opening drops the seal. */
TwDocument *tw_document_save_sealed(const TwDocument *document, const char *path, GError **error);
/* Whether the file at the document's path now holds something else than `saved`, which is what
 * tw_document_open, tw_document_save or tw_recovery_claim gave; also if it is gone or unreadable.
 */
bool tw_document_changed_on_disk(const TwDocument *saved);

/* As text or as a project, whichever saving at `path` would write. */
char *tw_document_format(const TwDocument *document, const char *path);
/* The source, then a block for each schedule, the chosen one after those that it is an alternative
 * to. A step that is switched off is the comment `# off: STEP`, and reads back so. The other
 * choices are not in it. */
char *tw_document_format_text(const TwDocument *document);
/* One `schedule` block. */
char *tw_named_schedule_format(const TwNamedSchedule *schedule);
