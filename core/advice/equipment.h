/* What an accelerator can do, as far as the descriptions of the user's intrinsics tell. A memory
 * that is NULL is the ordinary one. */
#pragma once

#include "core/schedule/schedule.h"

/* Decides what a mapping leaves open. `options` has the default first, and it returns one of them.
 * It may be asked the same again, and about a stage that is only being tried. */
typedef struct {
  int (*choose)(void *data, const char *stage, const char *what, TwInts options);
  void *data;
} TwChooser;

typedef struct {
  TW_LIST(const TwIntrinsic *) intrinsics;
  TW_LIST(const TwMemory *) memories; /* the ordinary one, and those that the intrinsics name */
  TwStrings targets;                  /* for which the calls should have C */
  TwChooser chooser;                  /* without one, each choice takes its default */
  const TwBindings *sizes; /* NULL, or those for which the chooser is offered larger blocks */
  const char *pinned;      /* NULL, or a buffer that must stay as it is */
  bool keeps_results;      /* whether a result may stay on the device for its reader */
} TwEquipment;

/* With a NULL `target`, the targets are those for which `wanted`, which may be NULL, and the
 * schedule's calls have C. */
TwEquipment tw_survey_equipment(TwArena *arena, const TwSchedule *schedule,
                                const TwIntrinsic *wanted, const char *target);
int tw_equipment_choose(const TwEquipment *equipment, const char *stage, const char *what,
                        TwInts options);
/* How far it is from having C of its own for each of the targets; 0 if it has. */
int tw_equipment_rate(const TwEquipment *equipment, const TwIntrinsic *intrinsic);
/* Whether an operand is in a device, or in a memory to or from which an intrinsic copies. */
bool tw_equipment_serves(const TwEquipment *equipment, const TwIntrinsic *intrinsic);

/* Whether an operand is given a buffer in `memory`. That of a device goes only to an operand that
 * names it, since other C text is likely to dereference its pointer. */
bool tw_operand_takes(const TwDemand *demand, const TwMemory *memory);
/* The value of `scope=` for it. */
const char *tw_memory_spell(const TwMemory *memory);

const TwDemand *tw_intrinsic_get_output(const TwIntrinsic *intrinsic);
/* Whether it copies elements of that type, in any order, between those memories. */
bool tw_intrinsic_moves(const TwIntrinsic *intrinsic, TwType type, const TwMemory *from,
                        const TwMemory *to);
/* Whether it reads no tensor, and writes elements of that type to that memory. */
bool tw_intrinsic_fills(const TwIntrinsic *intrinsic, TwType type, const TwMemory *memory);
bool tw_equipment_fills(const TwEquipment *equipment, TwType type, const TwMemory *memory);
/* The shortest extent that an axis may have: 1 if it takes short tiles. */
int64_t tw_axis_find_grain(TwArena *arena, const TwIntrinsic *intrinsic, int axis);

/* The memories through which elements pass, with both ends. */
typedef TW_LIST(const TwMemory *) TwRoute;
typedef TW_LIST(TwRoute) TwRoutes;

/* The shortest first. Each hop is made by an intrinsic, or else by the processor if it may. */
TwRoutes tw_list_routes(TwArena *arena, const TwEquipment *equipment, TwType type,
                        const TwMemory *from, const TwMemory *to);
