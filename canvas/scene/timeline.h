/* The picture of a timeline: the whole run, a close-up of a part of it, and the totals. */
#pragma once

#include "canvas/scene/picture-file.h"
#include "canvas/scene/scene.h"
#include "codegen/runner/timeline.h"

/* A stretch of a run, in the timeline's units. */
typedef struct {
  double begin;
  double length;
} TwStretch;

/* One that is short enough to tell its events apart, `fraction` of the way through those kept. */
TwStretch tw_choose_close_up(const TwDeviceTimeline *timeline, double fraction);
/* The nearest that lies among the events kept, and is not too short. */
TwStretch tw_confine_close_up(const TwDeviceTimeline *timeline, TwStretch stretch);

/* The lanes of the whole run are a TW_ITEM_ROOT, whose width stands for `kept_length`, and those of
 * the close-up a TW_ITEM_NODE. Events and totals have tips. */
TwScene *tw_layout_timeline(TwTypesetter *typesetter, const TwTheme *theme,
                            const TwDeviceTimeline *timeline, TwStretch close_up, double width);
/* For any format but TW_PICTURE_DOT. */
GBytes *tw_timeline_render(const TwDeviceTimeline *timeline, const TwTheme *theme,
                           TwStretch close_up, TwPictureFormat format, GError **error);

/* "multiply: 512 times on processor, 8192 ticks, 79.2% of the run" */
const char *tw_describe_timeline_total(TwArena *arena, const TwDeviceTimeline *timeline,
                                       const TwTimelineTotal *total);
