/* What tells a kernel's schedules apart: a name, and the targets and sizes that one is for. As one
 * text, such as "thin for avx2, neon when M <= 4", that is the schedule's full name. */
#pragma once

#include "core/language/syntax.h"

#define TW_DEFAULT_SCHEDULE "default" /* the name of a block with no `as` */

typedef struct {
  const char *name;
  TwStrings targets;     /* empty for any target */
  const char *condition; /* NULL for any sizes */
} TwHeading;

/* Its text lives in the cursor's arena. */
struct TwHeadingSyntax {
  TwHeading heading;
  TwTokens targets;
  TwSyntaxNode *condition;
};

/* Reads what may stand between `schedule KERNEL` and the brace. */
bool tw_parse_heading(TwCursor *cursor, TwHeadingSyntax *syntax);
/* Reads a full name. Only its grammar is judged. */
bool tw_heading_parse(TwArena *arena, const char *text, TwHeading *heading, GError **error);
/* The same for one that is known to be well formed. */
TwHeading tw_heading_read(TwArena *arena, const char *full_name);
const char *tw_heading_format(TwArena *arena, TwHeading heading);
/* The whole of `text` as the expression of a condition. */
TwSyntaxNode *tw_parse_condition(TwArena *arena, const char *text, GError **error);

/* A `for` means just the targets that it lists, and not those that include their instructions. */
bool tw_heading_suits(TwHeading heading, const char *target);

/* The schedules that one function has for `target`, as positions in `full_names`, in the order in
 * which it tries them: those with a condition from the last to the first, and then the last that
 * has none, if there is one. With a `name`, only those of that name take part. */
TwInts tw_list_suiting(TwArena *arena, TwStrings full_names, const char *name, const char *target);
