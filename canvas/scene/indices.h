/* Accesses in few characters. */
#pragma once

#include "core/ir/stmt.h"

/* `A[… + ii, k + 1]`. If it is longer than `most` characters, each index gives up the terms of the
 * outer ones among `loops`, which are those around the access from the outermost. */
const char *tw_abridge_access(TwArena *arena, const TwTensor *buffer, TwExprs indices,
                              TwStmts loops, int most);
