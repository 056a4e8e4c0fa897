/* The labels of calls. */
#pragma once

#include "canvas/scene/layout.h"

/* The TW_ITEM_BAND on the loops of `call`, at the origin. */
TwItem tw_layout_call_tag(const TwLayout *layout, TwArena *arena, const TwStmt *call, double limit);

/* A call of a device is one instruction, so it is drawn as just its statement until it is unfolded.
 * This is that statement, or NULL if its loops are to be drawn. */
const TwStmt *tw_find_folded_call_store(const TwLayout *layout, TwArena *arena, const TwStmt *call);
/* The TW_ITEM_BAND in that statement: "multiply 16×16×16". */
TwItem tw_layout_folded_call_tag(const TwLayout *layout, TwArena *arena, const TwStmt *call,
                                 double limit);
/* Whether a row says all there is to say of the stage: a device does all its work, which is no
 * reduction, and it holds no cache. */
bool tw_stage_only_calls(const TwLayout *layout, const char *stage);
/* Whether it is a test that a call has anything to do, which needs no frame. */
bool tw_only_skips_empty_call(const TwStmt *branch);
