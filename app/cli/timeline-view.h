/* `show --view timeline`. */
#pragma once

#include "app/cli/job.h"
#include "canvas/scene/export.h"

#include <json-c/json.h>

/* As for TwView. */
bool tw_write_timeline_view(const TwJob *job, GString *text, json_object *root, GError **error);
GBytes *tw_draw_timeline_view(const TwJob *job, const TwSchedule *schedule, TwPictureFormat format,
                              GError **error);
