/* How edits are made: copy a document, change the copy, and give it out. */
#pragma once

#include "core/document/document.h"

/* A document never keeps the one that it was made from. It copies what is small, and shares the
 * two parts that can be large, each in an arena of its own. */
typedef struct {
  TwDocument document;
  TwArena *source_arena; /* the source, its program and its error */
  TwArena *measurements_arena;
  const char *file_digest; /* of the text that was last read or written, or NULL */
} TwDraft;

static inline const TwDraft *tw_as_draft(const TwDocument *document) {
  return (const TwDraft *)document;
}

/* With no source. */
TwDocument *tw_draft_new(const char *path);
TwDocument *tw_draft_copy(const TwDocument *document);

/* `program` is that of `source`; if it is NULL, the old one stays, and `error` says why. */
void tw_draft_set_source(TwDocument *draft, const char *source, const TwProgram *program,
                         const GError *error);
void tw_draft_parse_source(TwDocument *draft, const char *source);
/* Empties the measurements, and returns the arena for new ones. */
TwArena *tw_draft_reset_measurements(TwDocument *draft);
void tw_draft_share_measurements(TwDocument *draft, const TwDocument *other);
void tw_draft_set_file_text(TwDocument *draft, const char *text);

TwListedSteps tw_listed_steps_copy(TwArena *arena, TwListedSteps steps);
