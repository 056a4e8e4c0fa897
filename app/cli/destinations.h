/* What a command may write over, which without --force is nothing of the user's. */
#pragma once

#include "app/cli/job.h"

/* Takes the refusal of a check from core/document/overwrite.h, which may be NULL. It passes under
 * --force, and otherwise goes on with that way forward. */
bool tw_job_allows_loss(const TwJob *job, GError *loss, GError **error);
/* Refuses paths that would lose something, or two that are one file. */
bool tw_job_may_write(const TwJob *job, TwStrings paths, GError **error);
bool tw_job_may_write_one(const TwJob *job, const char *path, GError **error);
