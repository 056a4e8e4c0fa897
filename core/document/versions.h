/* Which of a document's schedules run, for a target and at some sizes.
 *
 * The last block that suits a target is its default, so the order of blocks has a meaning, and
 * edits keep it: a schedule for any target never goes after one that is for some.
 *
 * The chosen schedule is often just the one that the user is looking at. It changes what runs only
 * if it is an alternative, which is one without `when` that is the default of no target. Then the
 * schedules of its name are the defaults wherever they suit. */
#pragma once

#include "core/document/document.h"

#define TW_NO_SCHEDULE "none"

/* The full names of the schedules that the kernel's function has for `target`, in the order in
 * which it tries them. TW_NO_SCHEDULE stands for a default that is missing. `name` is NULL, or a
 * name to which they are limited, or the full name of one, which is then taken whatever the target.
 */
bool tw_document_list_versions(TwArena *arena, const TwDocument *document, const char *kernel,
                               const char *name, const char *target, TwStrings *names,
                               GError **error);
/* A note for the user, if the kernel has defaults but none for `target`; or NULL. */
const char *tw_document_describe_gap(TwArena *arena, const TwDocument *document, const char *kernel,
                                     const char *target);
/* The target that runs on this machine, of those that the document chooses. */
const char *tw_document_get_target(const TwDocument *document);
/* The full name of the chosen kernel's schedule that runs for that target, at `sizes`. */
const char *tw_document_find_running(TwArena *arena, const TwDocument *document, TwBindings sizes);
/* Chooses a schedule; and, if it does not suit that target, one of its own. */
TwDocument *tw_document_visit_schedule(const TwDocument *document, const char *name);

/* A free full name for what tuning made of the schedule `start`. It keeps the condition. If any of
 * the kernel's schedules is for some targets, so is this one: for `target` alone. */
const char *tw_document_name_tuned(TwArena *arena, const TwDocument *document, const char *kernel,
                                   const char *start, const char *target);

/* Chooses the chosen kernel's default for that target. */
void tw_draft_choose_default(TwDocument *draft);
/* After a change of target: chooses the counterpart of the chosen schedule that suits it. */
void tw_draft_choose_suiting(TwDocument *draft);
/* Lists `schedule` where it wins over those for the same targets and sizes, and over no others. */
void tw_draft_insert_schedule(TwDocument *draft, TwNamedSchedule schedule);
/* Puts the chosen schedule where a `.tw` file, which has no choices, comes closest to the same. */
void tw_draft_promote_chosen(TwDocument *draft);
