/* The words of hints. */
#pragma once

#include "core/autoschedule/adviser.h"
#include "core/autoschedule/hints.h"

/* The hint, all of which lives in `arena`, for an attempt that has steps and stages. */
TwHint tw_word_hint(TwArena *arena, const TwAdviser *adviser, TwHintKind kind,
                    const TwHintAttempt *attempt);
