#include "core/advice/mapping-words.h"

#include "core/advice/flows.h"
#include "core/intrinsics/description.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/schedule/calls.h"

static const char *list_residents(TwArena *arena, const TwSchedule *schedule, int first_step) {
  const TwProgram *program = tw_schedule_get_program(schedule);
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  const char *text = NULL;
  for (int m = 0; m < program->memories.count; m++) {
    TwStrings names = {0};
    for (int i = 0; i < stages.count; i++)
      if (stages.at[i].memory == program->memories.at[m] && stages.at[i].memory_step >= first_step)
        tw_append(arena, &names, stages.at[i].name);
    if (names.count == 0)
      continue;
    const char *part = tw_arena_printf(arena, _("%s in %s"), tw_join_all(arena, names),
                                       program->memories.at[m]->name);
    text = text ? tw_arena_printf(arena, "%s; %s", text, part) : part;
  }
  return text;
}

const char *tw_describe_mapping(TwArena *arena, const TwSchedule *schedule, TwSteps steps) {
  TwStrings called = {0};
  for (int i = 0; i < steps.count; i++) {
    const TwWord *word = tw_step_get(steps.at[i], TW_WORD_INTRINSIC, 0);
    if (word && !g_str_equal(word->text, TW_NO_INTRINSIC) &&
        !tw_strings_contain(called, word->text))
      tw_append(arena, &called, word->text);
  }
  const char *residents =
      list_residents(arena, schedule, tw_schedule_count_steps(schedule) - steps.count + 1);
  if (residents && called.count > 0)
    return tw_arena_printf(arena, _("Will keep %s; and call %s."), residents,
                           tw_join_all(arena, called));
  if (residents)
    return tw_arena_printf(arena, _("Will keep %s."), residents);
  return called.count > 0 ? tw_arena_printf(arena, _("Will call %s."), tw_join_all(arena, called))
                          : NULL;
}

static const char *name_memory(const TwMemory *memory) {
  return memory ? memory->name : _("ordinary memory");
}

static bool takes_short_tiles(TwArena *arena, const TwIntrinsic *intrinsic) {
  for (int i = 0; i < tw_stage_count_axes(tw_intrinsic_get_stage(intrinsic)); i++)
    if (tw_axis_find_grain(arena, intrinsic, i) > 1)
      return false;
  return true;
}

static const char *describe_copy(TwArena *arena, const TwEquipment *equipment,
                                 const TwStmt *store) {
  const TwTensor *source = store->store.value->tensor, *buffer = store->store.buffer;
  const char *type = tw_type_name(buffer->type);
  const char *from = name_memory(source->memory), *to = name_memory(buffer->memory);
  const TwIntrinsic *nearest = NULL;
  for (int i = 0; i < equipment->intrinsics.count; i++)
    if (tw_intrinsic_moves(equipment->intrinsics.at[i], buffer->type, source->memory,
                           buffer->memory) &&
        (!nearest || !takes_short_tiles(arena, nearest)))
      nearest = equipment->intrinsics.at[i];
  if (!nearest)
    return tw_arena_printf(arena, _("copies %s from %s to %s"), type, from, to);
  return tw_arena_printf(arena,
                         takes_short_tiles(arena, nearest)
                             ? _("copies %s from %s to %s with other strides or alignments than %s")
                             : _("copies %s from %s to %s in shorter tiles than %s"),
                         type, from, to, nearest->description->name);
}

/* What the missing intrinsic would do. */
static const char *describe_gap(TwArena *arena, const TwEquipment *equipment, const TwStmt *stmt) {
  const TwStmt *store = tw_stmt_list(arena, stmt, TW_STMT_STORE).at[0];
  const TwExpr *value = store->store.value;
  const TwTensor *buffer = store->store.buffer;
  if (value->op == TW_OP_LOAD)
    return describe_copy(arena, equipment, store);
  if (value->op == TW_OP_CONST && stmt->kind == TW_STMT_STORE)
    return tw_arena_printf(arena, _("fills a buffer of %s in %s with %s"),
                           tw_type_name(buffer->type), name_memory(buffer->memory),
                           tw_spell(arena, value));
  if (stmt->kind == TW_STMT_CALL)
    return tw_arena_printf(arena, _("does what %s does in shorter tiles"),
                           stmt->call.intrinsic->description->name);
  TwExprs loads = tw_expr_list_loads(arena, value);
  const TwTensor *source = NULL;
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor != buffer && tw_is_device(loads.at[i]->tensor->memory))
      source = loads.at[i]->tensor;
  return tw_arena_printf(arena, _("computes %s, or copies %s from %s to %s"), stmt->origin.stage,
                         tw_type_name((source ? source : buffer)->type),
                         name_memory(source ? source->memory : NULL),
                         name_memory(source ? NULL : buffer->memory));
}

typedef struct {
  const char *work;
  TwStrings stages;
} Gap;

const char *tw_describe_gaps(TwArena *arena, const TwSchedule *schedule,
                             const TwEquipment *equipment, TwStrings stages) {
  TwStmts stmts = tw_list_touching(arena, schedule, NULL);
  TW_LIST(Gap) gaps = {0};
  for (int i = 0; i < stmts.count; i++) {
    const char *stage = stmts.at[i]->origin.stage;
    if (!stage || !tw_strings_contain(stages, stage))
      continue;
    const char *work = describe_gap(arena, equipment, stmts.at[i]);
    int index = 0;
    while (index < gaps.count && !g_str_equal(gaps.at[index].work, work))
      index++;
    if (index == gaps.count)
      tw_append(arena, &gaps, (Gap){.work = work});
    if (!tw_strings_contain(gaps.at[index].stages, stage))
      tw_append(arena, &gaps.at[index].stages, stage);
  }
  const char *text = NULL;
  for (int i = 0; i < gaps.count; i++) {
    const char *sentence =
        tw_arena_printf(arena, _("No intrinsic %s, so the processor still does that for %s."),
                        gaps.at[i].work, tw_join_all(arena, gaps.at[i].stages));
    text = text ? tw_arena_printf(arena, "%s %s", text, sentence) : sentence;
  }
  return text;
}
