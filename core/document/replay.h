/* What a list of steps gives: a step that is switched off or no longer applies is skipped, and the
 * later ones go on without it. A replay is a value; any thread may make or read one. */
#pragma once

#include "core/document/document.h"
#include "core/passes/versions.h"

#include <gio/gio.h>

typedef struct {
  const char *text;
  bool is_off;
  const GError *error;        /* why it does not apply, with its fixes; or NULL */
  const TwSchedule *schedule; /* after this step; the same as before it if it was skipped */
} TwReplayedStep;

typedef struct {
  TwArena *arena;
  const TwSchedule *start;       /* of no steps */
  const TwSchedule *schedule;    /* after all of them */
  TW_LIST(TwReplayedStep) steps; /* one for each listed step */
} TwReplay;

/* Of the chosen kernel and schedule. `previous` may be NULL; the steps that start both lists are
 * not applied again. Fails only if there is no kernel, or the kernel itself cannot be scheduled. */
TwReplay *tw_document_replay(const TwDocument *document, const TwReplay *previous, GError **error);
/* The same for at most the first `count` steps. It also fails if it is cancelled. */
TwReplay *tw_document_replay_part(const TwDocument *document, int count, const TwReplay *previous,
                                  GCancellable *cancellable, GError **error);
/* Whether `replay`, which may be NULL, leaves none of the document's steps to be applied. */
bool tw_replay_covers(const TwReplay *replay, const TwDocument *document);
TwReplay *tw_replay_ref(const TwReplay *replay);
void tw_replay_unref(TwReplay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwReplay, tw_replay_unref)

/* How many of `count` listed steps at `index` are neither switched off nor refused. */
int tw_replay_count_applied(const TwReplay *replay, int index, int count);
/* The index in the list of the step whose number in the schedule, from 1, is `number`; or -1. */
int tw_replay_find_step(const TwReplay *replay, int number);

/* Refuses a document whose listed steps, and so its replay, are not the schedule that it chooses.
 */
bool tw_document_check_listed(const TwDocument *document, GError **error);
/* For commands: appends the schedules that tw_document_list_versions names for each of `targets`,
 * failing at the first step that is refused. They live as long as `arena`. */
bool tw_document_build_versions(TwArena *arena, const TwDocument *document, const TwKernel *kernel,
                                const char *name, TwStrings targets, TwVersions *versions,
                                GError **error);
/* Just the last of them for the document's own target, which is the default. */
TwSchedule *tw_document_build_schedule(const TwDocument *document, const TwKernel *kernel,
                                       const char *name, GError **error);
