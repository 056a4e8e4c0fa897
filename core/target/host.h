/* A machine that runs kernels. Nothing else asks the system about its processor, or starts a
 * program. */
#pragma once

#include "core/target/target.h"

enum { TW_CACHE_LEVELS = 3 };

typedef struct {
  const char *const *argv;
  int fds[3];         /* its standard input, output and error; -1 for none */
  GPid group;         /* that it joins; 0 to lead a new one */
  const char *folder; /* for its temporary files */
  /* Its idle OpenMP threads sleep, unless the environment says otherwise. On a busy machine, one
   * that spins keeps the others from a processor, and each barrier then takes a time slice. */
  bool has_sleepy_threads;
} TwLaunch;

/* Immutable, so any thread may use it. */
typedef struct TwHost TwHost;
struct TwHost {
  const char *name;
  TwArchitecture architecture;
  TwFeatures features;
  int64_t cache_bytes[TW_CACHE_LEVELS]; /* L1 data, L2, L3 */
  int line_bytes;
  int cores; /* that may be used, as `taskset` or a container allows */
  /* Returns 0 or an errno. `pid` is a child of this process, which lasts as long as the program. */
  int (*start)(const TwHost *host, const TwLaunch *launch, GPid *pid);
  /* The share of their time so far that a program's threads were ready but had no processor; 0 if
   * the system does not tell. */
  double (*get_waiting)(const TwHost *host, GPid pid);
};

/* The machine that this process runs on. */
const TwHost *tw_host_get_local(void);

/* As tw_target_find, but NULL and "native" give the best target that the host runs. Of a list
 * (target-list.h) it is the first that the host runs, or else the first. */
TwTarget tw_host_find_target(const TwHost *host, const char *name);
bool tw_host_runs(const TwHost *host, const TwTarget *target);
