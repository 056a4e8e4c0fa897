/* For the readers of files: the parts of tw_document_new. */
#pragma once

#include "core/document/document.h"

/* Like tw_document_new, for clean text whose program, with its blocks, is already parsed. */
TwDocument *tw_document_new_parsed(const char *text, const TwProgram *program);
/* Keeps the chosen kernel if the program has it, and otherwise chooses the first. */
void tw_draft_settle_kernel(TwDocument *draft);
