/* Where a line of C stands in the function that it was written from. */
#pragma once

#include "core/ir/stmt.h"

/* One writing of a statement. Statements are shared, so one may be written in several places. */
typedef struct TwPassage TwPassage;
struct TwPassage {
  const TwStmt *stmt;
  const TwPassage *outer; /* or NULL */
  bool is_else;           /* it is the `otherwise` of the test outside it */
};
