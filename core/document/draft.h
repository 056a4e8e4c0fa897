/* How edits are made: copy a document, change the copy, and give it out. */
#pragma once

#include "core/document/document.h"

/* A document never keeps the one that it was made from. It copies what is small, and shares the
 * two parts that can be large, each in an arena of its own. */
typedef struct {
  TwDocument document;
  TwArena *source_arena; /* the source, its program, its error and its dependencies */
  TwArena *measurements_arena;
  const char *file_digest;    /* of the text that was last read or written, or NULL */
  const char *missing_kernel; /* that the project chose and its source lacks; an edit forgets it */
} TwDraft;

static inline const TwDraft *tw_as_draft(const TwDocument *document) {
  return (const TwDraft *)document;
}

/* With no source. */
TwDocument *tw_draft_new(const char *path);
TwDocument *tw_draft_copy(const TwDocument *document);

/* If the source does not parse, the old program stays, and `source_error` says why. */
void tw_draft_parse_source(TwDocument *draft, const char *source);
/* For a source that means what the one did that this very draft has parsed. */
void tw_draft_set_source(TwDocument *draft, const char *source);
/* Empties the measurements, and returns the arena for new ones. */
TwArena *tw_draft_reset_measurements(TwDocument *draft);
void tw_draft_set_file_digest(TwDocument *draft, const char *digest);

TwListedSteps tw_listed_steps_copy(TwArena *arena, TwListedSteps steps);
/* Removes one of the draft's schedules from the list, and returns it. */
TwNamedSchedule tw_draft_take_schedule(TwDocument *draft, const TwNamedSchedule *schedule);
