/* What `show` can show, as text and as JSON. */
#pragma once

#include "app/cli/job.h"

#include <json-c/json.h>

typedef struct {
  const char *name;
  /* Appends the text to `text`, and adds the same facts to `root`. */
  bool (*write)(const TwJob *job, GString *text, json_object *root, GError **error);
  bool has_picture;
  bool shows_ir; /* so that `--after` applies */
} TwView;

/* That of `--view`, or the default. */
const TwView *tw_find_view(const TwJob *job, GError **error);
/* The functions of a view that shows the IR. */
bool tw_view_list_funcs(const TwJob *job, TwFuncs *funcs, GError **error);
