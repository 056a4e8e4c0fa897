/* The values that any element of a stage can have. data-bounds.c says what they are for. */
#pragma once

#include "core/proof/data-question.h"

/* Of every stage that the read's indices and guards depend on. */
void tw_summarize_sources(TwDataBounds *bounds, TwDoubtfulRead read);
