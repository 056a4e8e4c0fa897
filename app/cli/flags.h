/* The options of the command line. */
#pragma once

#include "core/base/error.h"

/* Each command takes some groups of options. */
typedef enum {
  TW_FLAGS_SCHEDULE = 1 << 0, /* which schedule, at which sizes; it also takes a FILE */
  TW_FLAGS_PASSES = 1 << 1,
  TW_FLAGS_COMPILER = 1 << 2,
  TW_FLAGS_RUNNER = 1 << 3,
  TW_FLAGS_OUTPUT = 1 << 4,
  TW_FLAGS_INPUTS = 1 << 5,
  TW_FLAGS_SECONDS = 1 << 6,
  TW_FLAGS_EXPORT = 1 << 7,
  TW_FLAGS_SHOW = 1 << 8,
  TW_FLAGS_CHECK = 1 << 9,
  TW_FLAGS_PROVE = 1 << 10,
  TW_FLAGS_RUN = 1 << 11,
  TW_FLAGS_BENCH = 1 << 12,
  TW_FLAGS_TUNE = 1 << 13,
  TW_FLAGS_LIST = 1 << 14,
} TwFlagGroups;

/* NULL, 0 or false where an option is not given. */
typedef struct {
  GStrv words; /* what is not an option */
  gboolean json;
  char *kernel, *schedule, *target, *output, *depfile;
  GStrv steps, sizes, plugins, passes, disabled, required, inputs, outputs, sweeps;
  int opt_level;
  char *compiler, *cflags, *runner;
  int threads, memory_limit, seed;
  double time_limit, seconds;
  char *view, *format, *after, *loop, *at;
  int frames;
  gboolean force, with_main, is_dark, only_sizes, blame, all_intrinsics, all_sizes, profile;
} TwFlags;

/* `argv` starts with the command. `--help` prints `usage`, `summary` and the options, and exits.
 * The strings live in `arena`. */
bool tw_flags_parse(TwFlags *flags, TwArena *arena, TwFlagGroups groups, char **argv,
                    const char *usage, const char *summary, GError **error);

/* Takes apart the NAME=VALUE that was given to `option`. */
bool tw_split_assignment(TwArena *arena, const char *option, const char *text, const char **name,
                         const char **value, GError **error);
/* The index of `name` in `known`, or -1 and "there is no `kind` named…" with the nearest names. */
int tw_find_name(const char *kind, const char *name, TwStrings known, GError **error);
/* The value of --at, as a fraction. */
bool tw_parse_percent(const char *text, double *fraction, GError **error);
