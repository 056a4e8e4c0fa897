/* A child process, to which every read and write has a deadline and can be cancelled. Texts that
 * come from it live in the arena of its sandbox. */
#pragma once

#include "codegen/runner/sandbox.h"

typedef struct TwProcess TwProcess;

/* Fails with G_SPAWN_ERROR. `scratch` must outlive it. */
TwProcess *tw_process_new(const TwHost *host, const TwSandbox *scratch, TwStrings argv,
                          bool has_sleepy_threads, GError **error);
/* Kills it if it still runs. */
void tw_process_free(TwProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwProcess, tw_process_free)

/* From now on, what takes longer fails with G_IO_ERROR_TIMED_OUT. */
void tw_process_allow(TwProcess *process, double seconds);
/* Both fail with G_IO_ERROR_CLOSED if the process has gone. */
bool tw_process_write(TwProcess *process, const void *data, size_t size, GError **error);
bool tw_process_read(TwProcess *process, void *data, size_t size, GError **error);

/* Ends its input and waits, adding what it prints to `output`, which may be NULL. An unclean exit
 * is G_SPAWN_ERROR_FAILED, with a message like "exit status 1" or "Segmentation fault". */
bool tw_process_finish(TwProcess *process, GString *output, GError **error);
/* See TwHost. */
double tw_process_get_waiting(const TwProcess *process);
/* The start of what it wrote to standard error, after a newline; or "". */
const char *tw_process_get_remarks(const TwProcess *process);

/* Runs a tool on this machine, and returns what it printed. `role` names it in a TW_ERROR_COMPILER.
 */
const char *tw_run_tool(const TwSandbox *scratch, TwStrings argv, const char *role, GError **error);

/* Splits a command as a shell would, and adds its words. NULL and blank text add none. */
bool tw_add_words(TwArena *arena, TwStrings *argv, const char *command, GError **error);
