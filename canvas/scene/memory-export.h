/* The memory view as a file. Any thread may make one. */
#pragma once

#include "canvas/scene/export.h"
#include "canvas/scene/memory.h"

enum { TW_USUAL_FRAMES = 24 };

/* The iteration at `fraction`, as SVG, PNG or PDF. An SVG plays up to `frames` iterations from that
 * one on. The page's size is left to this. */
GBytes *tw_memory_render(TwMemoryPage page, double fraction, int frames, TwPictureFormat format,
                         GError **error);
