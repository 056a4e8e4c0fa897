/* For the readers of files: the parts of tw_document_new. */
#pragma once

#include "core/document/document.h"

/* Like tw_document_new, for clean text, which is parsed with its blocks so that places are those of
 * the file. */
TwDocument *tw_document_new_in_place(const char *text, const char *path);
/* Keeps the chosen kernel if the program has it, and otherwise chooses the first. */
void tw_draft_settle_kernel(TwDocument *draft);
