/* The result of `tune`: the file with one more schedule, which is its default. */
#pragma once

#include "app/cli/job.h"

/* A minute's search should not end in a file that cannot be written. */
bool tw_can_save_tuned(const TwJob *job, GError **error);
/* Adds the schedule under a new name, and saves the document if there is an -o. If that fails, the
 * error has the steps as a fix, so that the search is not lost. */
TwDocument *tw_save_tuned(const TwJob *job, const TwSchedule *schedule, GError **error);
