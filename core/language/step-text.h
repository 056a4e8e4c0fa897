/* The one parser and the one printer of steps. */
#pragma once

#include "core/language/step.h"

/* Checks the line against the row of its kind, but not what it names. `where` may be NULL. */
TwStep *tw_step_parse(TwArena *arena, const char *line, const TwLocation *where, GError **error);
/* A `pass` step from what follows its first word, as a flag gives it: "NAME KEY=VALUE…". */
TwStep *tw_step_parse_pass(TwArena *arena, const char *text, GError **error);

/* The line in its usual spelling. */
char *tw_step_format(const TwStep *step);
/* Only its `KEY=VALUE` words. */
char *tw_step_format_options(const TwStep *step);
/* A step on each line, and no end to the last. */
const char *tw_steps_format(TwArena *arena, TwSteps steps);

/* Adds a fix to `*error`, if there is one. An error outlives arenas, so it keeps printed steps. */
void tw_error_offer(GError **error, const char *label, TwSteps steps);

/* What may come at the end of a line that is being typed. */
typedef struct {
  int start;              /* of the unfinished word, in bytes */
  TwStrings words;        /* before it. If there are none, the name of a kind is expected */
  const TwStepKind *kind; /* that the first of them names, or NULL */
  TW_LIST(const TwStepParameter *) parameters; /* one word, or else the kind's options */
} TwExpectation;

TwExpectation tw_step_expect(TwArena *arena, const char *typed);
