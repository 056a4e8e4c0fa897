/* Checks a function that may have several versions: each by itself, and then the choice of one. */
#pragma once

#include "codegen/runner/check.h"

typedef struct {
  const TwVersion *version; /* NULL for the function as a whole */
  TwRunOptions options;     /* with the version's target */
  TwCheckRequest request;   /* with sizes that meet its condition */
} TwCheckPart;
typedef TW_LIST(TwCheckPart) TwCheckParts;

/* For lowered `versions` of one kernel. A version whose condition the requested sizes do not meet
 * is checked at its own samples, or left out if only those sizes are wanted. A runner has one
 * processor, so with several targets it checks just the whole function. */
TwCheckParts tw_list_check_parts(TwArena *arena, TwVersions versions, const TwRunOptions *options,
                                 const TwCheckRequest *request);
/* As tw_check. Among several parts, its summary starts by saying which it is about. */
TwCheck *tw_check_part(TwVersions versions, const TwCheckPart *part, GCancellable *cancellable,
                       GError **error);
