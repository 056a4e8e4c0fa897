/* The guided first schedule: what to do, and how far a schedule has come. It has no widgets. */
#pragma once

#include "core/schedule/schedule.h"
#include "core/target/machine.h"

typedef struct {
  const char *reason;
  const char *gesture;
  const char *from, *to; /* the accessible names of what to drag, and where; either may be NULL */
  const char *nest;      /* as text, before it is done */
} TwLesson;
typedef TW_LIST(TwLesson) TwLessons;

/* For the unscheduled matrix product of a new document. The last asks for no step. */
TwLessons tw_list_lessons(TwArena *arena, const TwSchedule *start, const TwMachine *machine);
/* The one to do next, by whatever steps the user has come to this nest; -1 if it is off the path.
 */
int tw_lessons_find_next(TwLessons lessons, const TwSchedule *schedule);
