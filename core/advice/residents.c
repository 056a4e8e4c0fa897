/* Between two layers, A is stored by the first and loaded by the second. It stays on the device if
 * it is computed in the loop over the second layer's rows, for then only those rows are alive:
 *
 *   tensorize A.ii with none
 *   compute_at A Y.io scope=scratchpad
 *   tensorize A.ii with keep
 *
 * Each step must leave a legal schedule, which is why the call first becomes loops. */
#include "core/advice/residents.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/fusing.h"
#include "core/advice/placing.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

typedef TW_LIST(TwPlace) Homes;

/* The copies of a stage, each of which only the next reads; and the stage that reads the last. */
static TwStrings list_copies(TwArena *arena, const TwSchedule *schedule, const char *stage,
                             const TwStageInfo **reader) {
  TwStrings copies = {0};
  while ((*reader = tw_find_sole_reader(arena, schedule, stage)) &&
         tw_stage_info_is_read_copy(*reader))
    tw_append(arena, &copies, stage = (*reader)->name);
  return copies;
}

TwRoute tw_list_destinations(TwArena *arena, const TwSchedule *schedule, const char *stage) {
  const TwStageInfo *reader;
  TwStrings copies = list_copies(arena, schedule, stage, &reader);
  TwRoute memories = {0};
  for (int i = 0; reader && i < copies.count; i++)
    tw_append(arena, &memories, tw_schedule_find_stage(schedule, copies.at[i])->memory);
  return memories;
}

/* Whether different values of an axis of the reader take different elements of `tensor`. They do
 * not in the rows of a convolution, whose windows overlap. */
static bool divides(TwArena *arena, const TwStage *reader, int axis, const TwTensor *tensor) {
  TwExprs loads = tw_expr_list_loads(arena, reader->value);
  const TwExpr *only = NULL;
  for (int i = 0; i < loads.count; i++) {
    if (loads.at[i]->tensor == tensor && only && !tw_expr_equal(only, loads.at[i]))
      return false;
    only = loads.at[i]->tensor == tensor ? loads.at[i] : only;
  }
  return only && tw_exprs_find(only->args, tw_var(arena, reader->axes.at[axis].var)) >= 0;
}

/* The root, and the loops around the reader in which no element would be computed twice. */
static Homes list_homes(TwArena *arena, const TwSchedule *schedule, const TwStageInfo *stage) {
  Homes homes = {0};
  tw_append(arena, &homes, TW_ROOT);
  const TwStageInfo *reader;
  list_copies(arena, schedule, stage->name, &reader);
  const TwStage *definition =
      reader ? tw_kernel_find_stage(tw_schedule_get_kernel(schedule), reader->tensor) : NULL;
  if (!definition)
    return homes;
  const TwStmt *store = NULL;
  TwStmts loops = tw_list_loops_around(arena, schedule, reader->name, &store);
  for (int i = 0; i < loops.count; i++) {
    const TwStmt *loop = loops.at[i];
    if (loop->loop.bound == 1)
      continue;
    TwExprs element = store->store.claim->element;
    bool is_divided = !loop->loop.is_reduction && tw_exprs_use_var(element, loop->loop.var);
    for (int axis = 0; axis < element.count; axis++)
      if (tw_expr_uses_var(element.at[axis], loop->loop.var))
        is_divided &= divides(arena, definition, axis, stage->tensor);
    if (!is_divided)
      break;
    tw_append(arena, &homes, tw_loop(loop->origin.stage, loop->origin.loop));
  }
  return homes;
}

/* An epilogue is stored where the stage that it follows is computed. */
static bool place_in_memory(TwProposal *proposal, const TwStageInfo *stage, TwPlace place,
                            const TwMemory *memory) {
  TwArena *arena = proposal->arena;
  const char *scope = tw_memory_spell(memory);
  if (!stage->is_epilogue)
    return tw_proposal_add_around_packs(
        proposal, tw_step(arena, TW_STEP_COMPUTE_AT, stage->name, place, scope));
  const TwStageInfo *host = tw_schedule_find_stage(proposal->schedule, stage->compute_place.stage);
  return (tw_place_equal(host->compute_place, place) ||
          tw_proposal_add_around_packs(proposal,
                                       tw_step(arena, TW_STEP_COMPUTE_AT, host->name, place))) &&
         tw_proposal_add(proposal, tw_step(arena, TW_STEP_STORE_AT, stage->name, place, scope));
}

/* Each goes if the calls that read it can read the stage itself. */
static void drop_copies(TwProposal *proposal, const TwStageInfo *stage, const TwMemory *memory) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *reader;
  TwStrings copies = list_copies(arena, proposal->schedule, stage->name, &reader);
  int count = copies.count;
  while (count > 0 &&
         tw_schedule_find_stage(proposal->schedule, copies.at[count - 1])->memory != memory)
    count--;
  TwProposal trial = *proposal;
  bool is_dropped = true;
  for (int i = 0; i < count; i++)
    is_dropped = is_dropped && tw_proposal_release(&trial, copies.at[i]);
  for (int i = 0; i < count; i++)
    is_dropped = is_dropped && tw_proposal_try(&trial, TW_STEP_INLINE, copies.at[i]);
  if (is_dropped)
    *proposal = trial;
  const TwStageInfo *writer = tw_find_writer(arena, proposal->schedule, stage);
  trial = *proposal;
  if (writer->kind == TW_STAGE_WRITE_BACK && !g_str_equal(writer->name, stage->name) &&
      writer->memory == memory && tw_proposal_release(&trial, writer->name) &&
      tw_proposal_try(&trial, TW_STEP_INLINE, writer->name))
    *proposal = trial;
}

bool tw_settle_stage(TwProposal *proposal, const char *name, const TwMemory *memory,
                     const TwPlace *place) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  /* The last is tried first. */
  Homes homes = {0};
  if (!place && stage->kind == TW_STAGE_COMPUTED && memory)
    homes = list_homes(proposal->arena, proposal->schedule, stage);
  TwPlace present = stage->is_epilogue ? stage->store_place : stage->compute_place;
  if (place || present.loop || homes.count == 0)
    tw_append(proposal->arena, &homes, place ? *place : present);
  TwProposal released = *proposal;
  if (!tw_proposal_release_buffer(&released, name, memory))
    return false;
  for (int i = homes.count - 1; i >= 0; i--) {
    TwProposal trial = released;
    if (place_in_memory(&trial, stage, homes.at[i], memory)) {
      if (memory)
        drop_copies(&trial, stage, memory);
      *proposal = trial;
      return true;
    }
    if (i == homes.count - 1)
      proposal->refusal = trial.refusal;
  }
  return false;
}

/* Whether its values are made on a device, for which it may have to join its product there. */
static bool make_on_device(TwProposal *proposal, const TwEquipment *equipment,
                           const TwStageInfo *stage) {
  TwArena *arena = proposal->arena;
  const TwSchedule *schedule = proposal->schedule;
  const TwStmt *call = tw_find_call(arena, schedule, tw_find_writer(arena, schedule, stage)->name);
  bool is_made = call && tw_equipment_serves(equipment, call->call.intrinsic);
  const char *product = tw_find_product_before(arena, schedule, stage->name);
  /* An epilogue can have no margin, which padded tiles of its reader would need. */
  return (is_made && !stage->is_epilogue) ||
         (product && tw_fuse_mapped(proposal, product, stage->name));
}

/* Whether an intrinsic would write the stage where it is, once its other operands are loaded. */
static bool is_written_with_operands(const TwProposal *proposal, const TwEquipment *equipment,
                                     const char *name) {
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  TwFittings fittings = tw_list_fittings(proposal->arena, proposal->schedule, equipment, name);
  for (int i = 0; stage->kind == TW_STAGE_COMPUTED && i < fittings.count; i++)
    if (tw_intrinsic_get_output(fittings.at[i].intrinsic)->memory == stage->memory)
      return true;
  return false;
}

bool tw_keep_result(TwProposal *proposal, const TwEquipment *equipment, const char *name,
                    TwRoute memories) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, name);
  TwProposal made = *proposal;
  if (!equipment->keeps_results || memories.count == 0 || !tw_stage_info_is_intermediate(stage) ||
      stage->memory || g_strcmp0(equipment->pinned, name) == 0 ||
      !tw_find_sole_reader(arena, proposal->schedule, name) ||
      !make_on_device(&made, equipment, stage))
    return false;
  for (int i = memories.count - 1; i >= 0; i--) {
    TwProposal trial = made;
    if (!memories.at[i] || !tw_settle_stage(&trial, name, memories.at[i], NULL))
      continue;
    const char *writer = tw_find_writer(arena, trial.schedule, stage)->name;
    if (tw_find_call(arena, trial.schedule, writer) ||
        tw_cover_stage(&trial, equipment, writer, false) ||
        is_written_with_operands(&trial, equipment, writer)) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}
