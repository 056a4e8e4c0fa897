/* Ties a window's document to the disk: opening and saving, the copy that outlives a crash, and
 * noticing what other programs do to the file and its dependencies. It is the banner that tells of
 * the last two. */
#pragma once

#include "app/editor/widgets/pane.h"
#include "core/document/recovery.h"

G_DECLARE_FINAL_TYPE(TwDocumentFile, tw_document_file, TW, DOCUMENT_FILE, TwPane)

/* Those that replace the document, or close the window, first ask about unsaved changes. With no
 * path, it opens a new kernel. */
void tw_document_file_open(TwDocumentFile *self, const char *path);
void tw_document_file_choose(TwDocumentFile *self);
void tw_document_file_close(TwDocumentFile *self);
/* Takes over `slot`. */
void tw_document_file_recover(TwDocumentFile *self, TwRecovery *slot, const TwDocument *document);

void tw_document_file_save(TwDocumentFile *self);
void tw_document_file_save_as(TwDocumentFile *self);

/* Where Save writes; NULL for a new document or an example, which need a place. */
const char *tw_document_get_own_path(const TwDocument *document);
/* The name of its file, for the user. */
char *tw_document_get_title(const TwDocument *document);
