#include "core/advice/equipment.h"

#include "core/intrinsics/description.h"
#include "core/intrinsics/match.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/target/target.h"

enum { MOST_HOPS = 3, MOST_ROUTES = 3, LONGEST_GRAIN = 1024 };
enum { COST_OF_CALL = 10, COST_OF_ARITHMETIC = 15, COST_OF_LOOPS = 25, COST_WITHOUT_IMPL = 100 };

static void add_targets(TwArena *arena, TwEquipment *equipment, const TwIntrinsic *intrinsic) {
  for (int i = 0; !intrinsic->is_builtin && i < intrinsic->impls.count; i++) {
    const char *target = intrinsic->impls.at[i].target;
    if (!g_str_equal(target, "generic") && !tw_strings_contain(equipment->targets, target))
      tw_append(arena, &equipment->targets, target);
  }
}

static void add_memory(TwArena *arena, TwEquipment *equipment, const TwMemory *memory) {
  for (int i = 0; i < equipment->memories.count; i++)
    if (equipment->memories.at[i] == memory)
      return;
  tw_append(arena, &equipment->memories, memory);
}

TwEquipment tw_survey_equipment(TwArena *arena, const TwSchedule *schedule,
                                const TwIntrinsic *wanted, const char *target) {
  const TwProgram *program = tw_schedule_get_program(schedule);
  TwEquipment equipment = {.keeps_results = true};
  add_memory(arena, &equipment, NULL);
  for (int i = 0; i < program->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = program->intrinsics.at[i];
    if (intrinsic->is_builtin || intrinsic->description->stages.count != 1)
      continue;
    tw_append(arena, &equipment.intrinsics, intrinsic);
    for (int j = 0; j < intrinsic->demands.count; j++)
      add_memory(arena, &equipment, intrinsic->demands.at[j].memory);
  }
  if (target) {
    tw_append(arena, &equipment.targets, target);
    return equipment;
  }
  if (wanted)
    add_targets(arena, &equipment, wanted);
  TwStmts calls = tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    add_targets(arena, &equipment, calls.at[i]->call.intrinsic);
  for (int i = 0; equipment.targets.count == 0 && i < program->targets.count; i++)
    tw_append(arena, &equipment.targets, program->targets.at[i]->name);
  if (equipment.targets.count == 0)
    tw_append(arena, &equipment.targets, "generic");
  return equipment;
}

int tw_equipment_choose(const TwEquipment *equipment, const char *stage, const char *what,
                        TwInts options) {
  TwChooser chooser = equipment->chooser;
  return chooser.choose && options.count > 1 ? chooser.choose(chooser.data, stage, what, options)
                                             : options.at[0];
}

int tw_equipment_rate(const TwEquipment *equipment, const TwIntrinsic *intrinsic) {
  int total = 0;
  for (int i = 0; i < equipment->targets.count; i++) {
    TwTarget target = tw_target_find(equipment->targets.at[i]);
    int best = COST_WITHOUT_IMPL;
    for (int j = 0; j < intrinsic->impls.count; j++) {
      int rank = tw_target_rank(&target, intrinsic->impls.at[j].target);
      best = rank < 0 ? best : MIN(best, rank);
    }
    total += best;
  }
  return total;
}

static bool is_copy(const TwIntrinsic *intrinsic) {
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  return intrinsic->demands.count == 2 && stage->reduction_axes.count == 0 &&
         stage->value->op == TW_OP_LOAD && stage->value->tensor == intrinsic->demands.at[0].tensor;
}

/* One that scales or shifts may copy too, for some values of its scalars. */
static bool may_copy(const TwIntrinsic *intrinsic) {
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  return intrinsic->demands.count == 2 && stage->reduction_axes.count == 0 &&
         intrinsic->demands.at[0].tensor->type == stage->tensor->type &&
         intrinsic->description->inputs.count > 1;
}

static bool is_copied(const TwEquipment *equipment, const TwMemory *memory) {
  for (int i = 0; i < equipment->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = equipment->intrinsics.at[i];
    if (is_copy(intrinsic) &&
        (intrinsic->demands.at[0].memory == memory || intrinsic->demands.at[1].memory == memory))
      return true;
  }
  return false;
}

bool tw_equipment_serves(const TwEquipment *equipment, const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->demands.count; i++) {
    const TwMemory *memory = intrinsic->demands.at[i].memory;
    if (memory && (memory->is_device || is_copied(equipment, memory)))
      return true;
  }
  return false;
}

bool tw_operand_takes(const TwDemand *demand, const TwMemory *memory) {
  return demand->memory == memory ||
         (!demand->memory && !demand->is_global && !tw_is_device(memory));
}

const char *tw_memory_spell(const TwMemory *memory) {
  return memory ? memory->name : "global";
}

const TwDemand *tw_intrinsic_get_output(const TwIntrinsic *intrinsic) {
  return &intrinsic->demands.at[intrinsic->demands.count - 1];
}

static bool writes(const TwIntrinsic *intrinsic, TwType type, const TwMemory *memory) {
  const TwDemand *output = tw_intrinsic_get_output(intrinsic);
  return output->tensor->type == type && tw_operand_takes(output, memory);
}

static bool links(const TwIntrinsic *intrinsic, TwType type, const TwMemory *from,
                  const TwMemory *to) {
  return writes(intrinsic, type, to) && tw_operand_takes(intrinsic->demands.at, from);
}

bool tw_intrinsic_moves(const TwIntrinsic *intrinsic, TwType type, const TwMemory *from,
                        const TwMemory *to) {
  return is_copy(intrinsic) && links(intrinsic, type, from, to);
}

bool tw_intrinsic_fills(const TwIntrinsic *intrinsic, TwType type, const TwMemory *memory) {
  return intrinsic->demands.count == 1 && writes(intrinsic, type, memory);
}

bool tw_equipment_fills(const TwEquipment *equipment, TwType type, const TwMemory *memory) {
  for (int i = 0; i < equipment->intrinsics.count; i++)
    if (tw_intrinsic_fills(equipment->intrinsics.at[i], type, memory))
      return true;
  return false;
}

int64_t tw_axis_find_grain(TwArena *arena, const TwIntrinsic *intrinsic, int axis) {
  int64_t longest = tw_axis_find_length(arena, intrinsic, axis, LONGEST_GRAIN);
  for (int64_t length = 1; length < longest; length++)
    if (longest % length == 0 && tw_axis_find_length(arena, intrinsic, axis, length) == length)
      return length;
  return MAX(longest, 1);
}

typedef struct {
  TwRoute route;
  int cost;
} CostedRoute;

typedef struct {
  TwArena *arena;
  const TwEquipment *equipment;
  TwType type;
  const TwMemory *goal;
  TW_LIST(CostedRoute) found;
} RouteSearch;

/* 0 if nothing can make the hop. */
static int cost_hop(const RouteSearch *search, const TwMemory *from, const TwMemory *to) {
  int best = tw_is_device(from) || tw_is_device(to) ? G_MAXINT : COST_OF_LOOPS;
  for (int i = 0; i < search->equipment->intrinsics.count; i++) {
    const TwIntrinsic *intrinsic = search->equipment->intrinsics.at[i];
    if ((is_copy(intrinsic) || may_copy(intrinsic)) && links(intrinsic, search->type, from, to))
      best = MIN(best, (is_copy(intrinsic) ? COST_OF_CALL : COST_OF_ARITHMETIC) +
                           tw_equipment_rate(search->equipment, intrinsic));
  }
  return best == G_MAXINT ? 0 : best;
}

static void extend_route(RouteSearch *search, CostedRoute start) {
  TwRoute route = start.route;
  for (int i = 0; route.count <= MOST_HOPS && i < search->equipment->memories.count; i++) {
    const TwMemory *next = search->equipment->memories.at[i];
    /* A trip to a device and back changes no layout that the processor could not. */
    bool is_detour =
        next != search->goal && route.at[0] == search->goal && !tw_is_device(search->goal);
    for (int j = 0; next != search->goal && j < route.count; j++)
      is_detour |= route.at[j] == next;
    int cost = is_detour ? 0 : cost_hop(search, route.at[route.count - 1], next);
    if (cost == 0)
      continue;
    CostedRoute longer = {route, start.cost + cost};
    tw_append(search->arena, &longer.route, next);
    if (next == search->goal)
      tw_append(search->arena, &search->found, longer);
    else
      extend_route(search, longer);
  }
}

static int compare_routes(const void *a, const void *b, void *data) {
  return ((const CostedRoute *)a)->cost - ((const CostedRoute *)b)->cost;
}

TwRoutes tw_list_routes(TwArena *arena, const TwEquipment *equipment, TwType type,
                        const TwMemory *from, const TwMemory *to) {
  RouteSearch search = {arena, equipment, type, .goal = to};
  CostedRoute start = {0};
  tw_append(arena, &start.route, from);
  extend_route(&search, start);
  g_qsort_with_data(search.found.at, search.found.count, sizeof start, compare_routes, NULL);
  TwRoutes routes = {0};
  for (int i = 0; i < MIN(search.found.count, MOST_ROUTES); i++)
    tw_append(arena, &routes, search.found.at[i].route);
  return routes;
}
