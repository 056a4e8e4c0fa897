/* How kernels are compiled and run.
 *
 * Every function of the runner blocks, may be called from any thread, and takes a GCancellable that
 * may be NULL. A missing or failed compiler is TW_ERROR_COMPILER, a crash or a hang TW_ERROR_RUN,
 * and a cancel G_IO_ERROR_CANCELLED. No process or temporary file outlives a call or its caller. */
#pragma once

#include "core/passes/pass.h"
#include "core/target/host.h"

enum {
  TW_DEFAULT_TIME_LIMIT = 60,     /* seconds for one call of a kernel */
  TW_COMPILE_TIME_LIMIT = 300,    /* seconds */
  TW_DEFAULT_MEMORY_LIMIT = 8192, /* MiB for a kernel's tensors and scratch */
};

/* The detail of an error for a call that took too long: the limit in seconds, as a double. */
#define TW_DETAIL_TIME_LIMIT "time limit"

/* It borrows all that it points to. Start from TW_RUN_OPTIONS_INIT. Commands are split into words
 * as a shell would split them, but no shell sees them. */
typedef struct {
  TwPassConfig passes;  /* the target, the level, the registry; its cancellable is ignored */
  const TwHost *host;   /* that runs the kernels; NULL for this machine */
  const char *compiler; /* NULL for $CC, or else cc */
  const char *flags;    /* after the runner's own, so that they win; or NULL */
  const char *runner;   /* a command that is given the program's path, as qemu-aarch64; or NULL */
  int threads;          /* for parallel loops; 0 for one on each processor that may be used */
  double time_limit;    /* seconds; 0 for the default */
  int64_t memory_limit; /* MiB; 0 for the default */
} TwRunOptions;
#define TW_RUN_OPTIONS_INIT ((TwRunOptions){.passes = TW_PASS_CONFIG_INIT})

/* Where a result comes from. Only TW_RAN_HERE is known to be hardware. */
typedef enum { TW_RAN_HERE, TW_RAN_BY_RUNNER, TW_RAN_BY_SIMDE } TwVenue;

const TwHost *tw_run_options_get_host(const TwRunOptions *options);
/* "native" is the best that the host runs. */
TwTarget tw_run_options_get_target(const TwRunOptions *options);
int tw_run_options_get_threads(const TwRunOptions *options);
int64_t tw_run_options_get_memory_limit(const TwRunOptions *options); /* bytes */
/* SIMDe stands in where there is no runner and the host lacks the target's instructions. */
TwVenue tw_run_options_get_venue(const TwRunOptions *options);
/* "on this processor", "through qemu-aarch64", "through SIMDe, not on neon hardware" */
char *tw_run_options_describe_venue(const TwRunOptions *options);
