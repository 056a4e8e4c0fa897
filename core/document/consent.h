/* What the user has agreed to run: C text, the flags of targets, linked and included files,
 * and a compiler that a project names. Answers are kept by content in the user's state folder,
 * never in a document, so changed text is asked about again. */
#pragma once

#include "core/document/document.h"

/* A line for each thing in `document` that still needs consent; empty if it may run.
 *
 * `origin` is the document as it was opened, or NULL. If that needs no consent, the C text in the
 * source and the compiler are the user's own typing, and need none; other files still do. */
GStrv tw_consent_list_pending(const TwDocument *document, const TwDocument *origin);
/* Remembers all that `document` holds. Call it when the user agrees. */
bool tw_consent_give(const TwDocument *document, GError **error);
/* Remembers only what is in the document itself. Call it on saving one that had nothing pending, so
 * that the user's own text is not asked about later. */
void tw_consent_keep_typing(const TwDocument *document);
