/* A test case as parts of text that can be dropped one at a time. */
#pragma once

#include "core/base/arena.h"
#include "core/ir/type.h"

typedef struct {
  const char *name;
  const char *head; /* "S1[i < n] = sum(k < 3, " */
  TwStrings terms;
  const char *joint; /* " + " */
  const char *tail;
  bool is_output;   /* even if another stage reads it */
  const char *home; /* the input that it is stored in, or NULL */
} TwDraftStage;

typedef struct {
  const char *name;
  const char *prelude; /* what precedes the kernel, such as intrinsics; or NULL */
  TwStrings params;
  TwStrings lines; /* samples, assumptions and constants */
  TW_LIST(TwDraftStage) stages;
  TwStrings steps;
  const char *condition; /* NULL, or the steps are a version for these sizes, beside no steps */
  TwType usual_type;     /* of most tensors */
} TwDraft;

/* A whole `.tw` file. */
char *tw_draft_to_text(const TwDraft *draft);
/* Drops parts for as long as `still_fails` holds. */
TwDraft tw_draft_shrink(TwArena *arena, TwDraft draft,
                        bool (*still_fails)(const TwDraft *draft, void *data), void *data);
