/* The commands. Each returns false if it fails: with an error, or without one if it has printed a
 * verdict against the kernel, which is exit status 1. */
#pragma once

#include "app/cli/job.h"

bool tw_command_export(const TwJob *job, GError **error);
bool tw_command_show(const TwJob *job, GError **error);
bool tw_command_check(const TwJob *job, GError **error);
bool tw_command_prove(const TwJob *job, GError **error);
bool tw_command_run(const TwJob *job, GError **error);
bool tw_command_bench(const TwJob *job, GError **error);
bool tw_command_tune(const TwJob *job, GError **error);
bool tw_command_list(const TwJob *job, GError **error);
