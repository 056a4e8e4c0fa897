/* The pass interface, which built-in passes and plugins share. */
#pragma once

#include "core/ir/verify.h"
#include "core/passes/module.h"
#include "core/target/host.h"

#include <gio/gio.h>

typedef struct TwContext TwContext;
typedef struct TwRegistry TwRegistry;

/* Returns `func`, or a new function built in the context's arena. NULL removes the function from
 * the module, unless `*error` is set, which is failure. `error` is never NULL. */
typedef const TwFunc *(*TwPassFunc)(const TwFunc *func, const TwModule *module, TwContext *context,
                                    GError **error);

typedef struct {
  const char *name;
  const char *value;
} TwPassOption;
typedef TW_LIST(TwPassOption) TwPassOptions;

/* A pass is a value. An instance of it is a copy with other `options`. */
typedef struct TwPass {
  const char *name;
  const char *summary; /* one sentence; translate with _() */
  TwPassFunc run;
  void *data;        /* state of its own; passes may run on several threads at once */
  int opt_level;     /* it runs at this level and above */
  bool is_essential; /* correctness needs it, so it cannot be disabled */
  /* The pass that it runs before, or after, when a step adds it. With neither, it runs as early
   * as any may, which is after `synchronize`. */
  const char *before;
  const char *after;
  bool is_pinned;     /* it works only in its own place, so a step cannot move it */
  TwForm establishes; /* what holds from this pass on */
  const char *usage;  /* its options, as "limit=8 prefix=TEXT"; "*" for any; NULL for none */
  TwPassOptions options;
} TwPass;
typedef TW_LIST(TwPass) TwPasses;

/* `module` is what the pass is about to see, or what it has left. */
typedef void (*TwPassHook)(const char *pass, const TwModule *module, void *data);

enum { TW_DEFAULT_OPT_LEVEL = 2, TW_MAX_OPT_LEVEL = 3 };

/* How to run passes. It borrows all that it points to. Start from TW_PASS_CONFIG_INIT. */
typedef struct {
  int opt_level;
  const char *target;         /* a name; NULL is "native" */
  const TwRegistry *registry; /* NULL for the built-in passes alone */
  TwStrings required;         /* these run whatever the level */
  TwStrings disabled;
  TwStrings added;        /* "NAME key=value…": like a `pass` step, but for every function */
  bool only_added;        /* run just those, in their order, in place of the pipeline */
  const char *stop_after; /* a pass's name, or NULL */
  bool is_only_shown;     /* no C is made of the result, so its loops may touch a device */
  TwPassHook before_pass;
  TwPassHook after_pass;
  void *hook_data;
  GCancellable *cancellable;
} TwPassConfig;
#define TW_PASS_CONFIG_INIT ((TwPassConfig){.opt_level = TW_DEFAULT_OPT_LEVEL})

/* What one run of one pass is given. */
struct TwContext {
  TwArena *arena; /* for what it builds; it keeps the module's functions */
  const TwPassConfig *config;
  const TwPass *pass;
  bool is_for_one; /* a step added it for one function, and not for the whole module */
};

TwTarget tw_context_get_target(const TwContext *context);
/* An option of the running instance, or NULL. */
const char *tw_context_get_option(const TwContext *context, const char *name);
/* Leaves `*value` alone if the option is absent; fails if it is not an integer in the range. */
bool tw_context_get_int_option(const TwContext *context, const char *name, int64_t lowest,
                               int64_t highest, int64_t *value, GError **error);
