#include "app/cli/destinations.h"

#include "core/base/path.h"
#include "core/document/overwrite.h"

bool tw_job_allows_loss(const TwJob *job, GError *loss, GError **error) {
  g_autoptr(GError) taken = loss;
  return !taken || job->flags.force ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("%s Nothing was written; --force overrules this."),
                 taken->message);
}

static TwStrings list_named_inputs(const TwJob *job) {
  TwStrings paths = {0};
  for (GStrv plugin = job->flags.plugins; *plugin; plugin++)
    tw_append(job->arena, &paths, *plugin);
  for (GStrv assignment = job->flags.inputs; assignment && *assignment; assignment++) {
    const char *name, *value;
    if (tw_split_assignment(job->arena, "--in", *assignment, &name, &value, NULL))
      tw_append(job->arena, &paths, value);
  }
  return paths;
}

bool tw_job_may_write_one(const TwJob *job, const char *path, GError **error) {
  GError *loss = NULL;
  tw_check_overwrite(job->document, list_named_inputs(job), path, &loss);
  return tw_job_allows_loss(job, loss, error);
}

bool tw_job_may_write(const TwJob *job, TwStrings paths, GError **error) {
  for (int i = 0; i < paths.count; i++) {
    for (int j = 0; j < i; j++)
      if (tw_path_is_same_file(paths.at[j], paths.at[i]))
        return tw_fail(error, TW_ERROR_INPUT, NULL, _("two outputs cannot both be saved as %s."),
                       paths.at[i]);
    if (!tw_job_may_write_one(job, paths.at[i], error))
      return false;
  }
  return true;
}
