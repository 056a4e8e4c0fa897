/* `schedule` blocks as text, with their comments. */
#pragma once

#include "core/document/document.h"

typedef TW_LIST(TwNamedSchedule) TwNamedSchedules;

/* Returns `text` without its whole blocks, which are added to `schedules`. The text need not parse.
 * With a `program`, blocks for kernels that it lacks stay where they are. */
const char *tw_cut_blocks(TwArena *arena, const char *text, const char *file,
                          const TwProgram *program, TwNamedSchedules *schedules);

/* Reads the inside of a block into the steps and the end note of `schedule`. `where` is the place
 * of the first character; if its line is 0, so are those of the steps. */
void tw_read_step_lines(TwArena *arena, const char *lines, TwLocation where,
                        TwNamedSchedule *schedule);
/* The reverse, without indentation. With `marks_entries`, each lies between two comments. */
TwStrings tw_list_step_lines(TwArena *arena, const TwNamedSchedule *schedule, bool marks_entries);
/* A whole block, each of its lines after `prefix`. */
void tw_print_block(GString *out, const TwNamedSchedule *schedule, const char *prefix);
