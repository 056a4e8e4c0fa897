/* "New intrinsic from this region". */
#pragma once

#include "app/editor/model/model.h"

/* Adds an intrinsic for that loop and all inside it to the kernel text, and the step that uses it,
 * as one undo. Otherwise it tells the user why not. */
void tw_create_intrinsic(TwModel *model, const char *stage, const char *loop);
