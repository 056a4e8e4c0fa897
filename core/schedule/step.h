/* The table of steps, and one parsed step. */
#pragma once

#include "core/ir/kernel.h"

typedef struct TwStep TwStep;
typedef struct TwPlan TwPlan;

typedef struct {
  const char *name;   /* "cache_write" */
  const char *title;  /* "Cache write"; translate with _() */
  const char *syntax; /* "cache_write STAGE at PLACE -> NAME [scope=MEMORY]" */
  const char *help;   /* one sentence; translate with _() */
  bool (*apply)(TwPlan *plan, const TwStep *step, GError **error);
} TwStepKind;

const TwStepKind *tw_step_kinds(int *count);

typedef struct {
  const char *text; /* "C.io", "16", "at" */
  TwLocation where;
} TwWord;
typedef TW_LIST(TwWord) TwWords;

typedef struct {
  TwWord key;
  TwWord value; /* without its quotes, if it had any */
} TwOption;
typedef TW_LIST(TwOption) TwOptions;

/* KIND words… [-> names…] [key=value…] */
struct TwStep {
  const TwStepKind *kind;
  TwWords words;
  TwWords names;
  TwOptions options;
  const TwProgram *program; /* set once it is applied */
  int number;               /* its place in the schedule, from 1, once it is applied */
  TwLocation where;
};

/* Checks the kind's name and the shape of the line, but not what it names. `where` may be NULL. */
TwStep *tw_step_parse(TwArena *arena, const char *line, const TwLocation *where, GError **error);
/* The line in its usual spelling. To edit a step, parse it, change a word and format it. */
char *tw_step_format(const TwStep *step);
/* The value of an option, or NULL. */
const char *tw_step_get_option(const TwStep *step, const char *key);
