/* Errors are GErrors of the domain TW_ERROR, which also carry a place and ways forward. */
#pragma once

#include "core/base/arena.h"

#include <glib/gi18n-lib.h>

typedef enum {
  TW_ERROR_INPUT,    /* bad text, file or option: exit status 2 */
  TW_ERROR_REFUSED,  /* an illegal step or an unsafe kernel: exit status 2 */
  TW_ERROR_LIMIT,    /* beyond a stated limit: exit status 2 */
  TW_ERROR_COMPILER, /* the C compiler is missing or failed: exit status 3 */
  TW_ERROR_RUN,      /* a kernel crashed, hung or gave a wrong result: exit status 1 */
  TW_ERROR_PASS,     /* a pass failed or broke the IR: exit status 2 */
} TwErrorCode;

#define TW_ERROR tw_error_quark()
GQuark tw_error_quark(void);

/* A place in a user's text. Lines and columns count from 1, columns in characters; 0 is unknown. */
typedef struct {
  const char *file;
  const char *line_text; /* the whole line, without its end */
  int line;
  int column;
  int length; /* characters to underline */
} TwLocation;

/* A way forward from a refusal: steps to apply in place of the refused one. */
typedef struct {
  char *label;
  GStrv steps;
} TwFix;

/* Sets `*error`; `where` may be NULL and is copied. Returns false, for `return tw_fail(...)`. */
bool tw_fail(GError **error, TwErrorCode code, const TwLocation *where, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Gives `*error` a place unless it has one. Like those below, does nothing if there is no error. */
void tw_error_locate(GError **error, const TwLocation *where);
/* `steps` has a step on each line. */
void tw_error_add_fix(GError **error, const char *label, const char *steps);
void tw_error_remove_fix(GError **error, int index);
/* Attaches structured detail, such as an intrinsic's mismatch, which lives in `arena`. */
void tw_error_set_detail(GError **error, const char *kind, const void *detail, TwArena *arena);

/* These take errors of any domain, and return NULL or 0 for what is absent. */
const TwLocation *tw_error_get_location(const GError *error);
int tw_error_count_fixes(const GError *error);
const TwFix *tw_error_get_fix(const GError *error, int index);
const void *tw_error_get_detail(const GError *error, const char *kind);

/* `file:line:column: error: message`, the line, a caret, then the fixes. Ends in a newline. */
char *tw_error_format(const GError *error);

/* For an unknown name: " Did you mean a or b?" if some are close to `name`, else " There are: a, b,
 * c." or "" if there are none. */
char *tw_suggest_names(const char *name, TwStrings known);
/* "a, b, c", with an ellipsis after the first `most`. */
char *tw_join_names(TwStrings names, int most);
/* The same with all of them, in an arena. */
const char *tw_join_all(TwArena *arena, TwStrings names);
/* "A[1, 2]" */
const char *tw_name_indexed(TwArena *arena, const char *name, const int64_t *indices, int count);
/* "a", "a and b" or "3 stages". */
const char *tw_name_stages(TwArena *arena, TwStrings names);
