/* The scale of rulers. Their cells, their ticks and their cuts are all drawn by it, and it is the
 * same for every loop, so a cut appears where the pointer chose its factor. */
#pragma once

#include "canvas/scene/scene.h"

/* Where the cut for tiles of `factor` iterations lies on a TW_ITEM_RULER, as an x of its scene. It
 * rises with the factor, and small factors have most of the room. */
double tw_ruler_locate(const TwItem *ruler, double factor);
/* The reverse, not rounded: 0 left of the ruler, and any number right of it. */
double tw_ruler_read(const TwItem *ruler, double x);

/* The iterations that it shows: on the outer loop of a split, those of the loop that was split. */
int64_t tw_ruler_get_extent(TwRuler ruler);
