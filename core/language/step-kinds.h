/* The grammar of steps: a row for each kind, which declares its arguments. Parsing, printing, help,
 * completion, renaming and sweeps all follow from the row. */
#pragma once

#include "core/ir/stmt.h"

typedef enum {
  TW_STEP_SPLIT,
  TW_STEP_TILE,
  TW_STEP_FUSE,
  TW_STEP_REORDER,
  TW_STEP_SKEW,
  TW_STEP_VECTORIZE,
  TW_STEP_UNROLL,
  TW_STEP_PARALLEL,
  TW_STEP_INLINE,
  TW_STEP_COMPUTE_AT,
  TW_STEP_COMPUTE_WITH,
  TW_STEP_COMPUTE_AFTER,
  TW_STEP_STORE_AT,
  TW_STEP_CACHE_WRITE,
  TW_STEP_CACHE_READ,
  TW_STEP_PACK,
  TW_STEP_RFACTOR,
  TW_STEP_SCATTER,
  TW_STEP_EXTRACT,
  TW_STEP_REORDER_STORAGE,
  TW_STEP_PREFETCH,
  TW_STEP_PIPELINE,
  TW_STEP_TENSORIZE,
  TW_STEP_FILL,
  TW_STEP_RELOAD,
  TW_STEP_REPLACE_LOAD,
  TW_STEP_REPLACE_STORE,
  TW_STEP_PASS,
  TW_STEP_KIND_COUNT,
} TwStepId;

/* What a word of a step stands for. */
typedef enum {
  TW_WORD_KEYWORD, /* its own label: `at`, or the `->` before the names that a step gives */
  TW_WORD_STAGE,
  TW_WORD_TENSOR,   /* an input, a constant or a stage */
  TW_WORD_LOOP,     /* `Stage.loop` */
  TW_WORD_PLACE,    /* that, or `root` */
  TW_WORD_OWN_LOOP, /* `loop`, of the stage that the first word names */
  TW_WORD_AXIS,     /* a dimension of that stage */
  TW_WORD_COUNT,
  TW_WORD_SLOPE, /* a whole number of either sign */
  TW_WORD_NEW_LOOP,
  TW_WORD_NEW_STAGE,
  TW_WORD_INTRINSIC,
  TW_WORD_MEMORY,
  TW_WORD_CHOICE,
  TW_WORD_TEXT, /* the effect or a pass gives it a meaning */
} TwWordKind;

typedef struct {
  TwWordKind kind;
  const char *label;          /* in the help: "FACTOR" */
  const char *key;            /* an option is written `key=value`, and may be left out */
  const char *const *choices; /* end with NULL; the first is the default */
  const char *other_key;      /* an option that may stand instead of this word: "parts" */
  bool repeats;               /* the last word once or more; an option with any keys at all */
  bool is_own;                /* a loop of the first word's stage, which need not be named again */
  int preset;                 /* what an option that is a count is where it is left out, or 0 */
} TwStepParameter;

enum { TW_MAX_PARAMETERS = 11 };

typedef struct {
  TwStepId id;
  const char *name;  /* "cache_write" */
  const char *title; /* "Cache write"; translate with _() */
  const char *help;  /* one sentence; translate with _() */
  /* Words, then options, then at least one with no label. */
  TwStepParameter parameters[TW_MAX_PARAMETERS + 1];
  const char *syntax; /* derived: "cache_write STAGE at PLACE -> NAME [scope=MEMORY]" */
} TwStepKind;

const TwStepKind *tw_step_kinds(int *count);
const TwStepKind *tw_step_kind(TwStepId id);
/* These return NULL if there is none. */
const TwStepKind *tw_step_kind_find(const char *name);
const TwStepParameter *tw_step_kind_find_option(const TwStepKind *kind, const char *key);

bool tw_parameter_is_new_name(const TwStepParameter *parameter);
/* The step that gives a loop this mark, which is not TW_LOOP_SERIAL. */
TwStepId tw_step_for_mark(TwLoopMark mark);
