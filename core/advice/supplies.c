/* For each operand the ways of getting it are tried in turn, and the first that leaves nothing to
 * the processor on the device is taken. Those come first that leave it least to do elsewhere. */
#include "core/advice/supplies.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/fusing.h"
#include "core/advice/relays.h"
#include "core/advice/residents.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/schedule/read-numbers.h"

enum { MOST_TRIES = 3 };

typedef struct {
  const TwEquipment *equipment;
  const TwCallPlan *plan;
  int operand;
  TwCargo cargo;
  bool has_wrong_stride;
  bool is_read_twice;        /* so that only a pack can serve this read alone */
  const TwStageInfo *source; /* whose buffer the call would take as it is; NULL for an input */
  TwStmts loops;             /* around the block. A level is a number of these. */
  int least_level;
} Shortage;

static const TwAccessPair *find_pair(const TwMatch *match, int operand) {
  return tw_match_find_pair(match, match->views.at[operand].formal);
}

/* The output comes first, and last a result that may stay on the device if there is room. */
static int find_misplaced(const TwCallPlan *plan, const TwMatch *match) {
  int best = -1, best_urgency = 0;
  for (int i = 0; i < match->views.count; i++) {
    const TwTensor *buffer = match->views.at[i].buffer;
    bool lacks_margin = plan->loops.is_padded && buffer->kind != TW_TENSOR_SCRATCH;
    int urgency = i == match->views.count - 1 ? 3 : tw_tensor_is_given(buffer) ? 2 : 1;
    if ((!plan->only || tw_tensor_held(buffer) == plan->only) &&
        (lacks_margin || tw_match_misplaces(match, plan->region->intrinsic, i)) &&
        urgency > best_urgency) {
      best = i;
      best_urgency = urgency;
    }
  }
  return best;
}

/* Whether the loops of a call read all of a box, each along a dimension of its own. */
static bool reads_box(TwArena *arena, const TwBox *box, const TwAccessPair *pair) {
  for (int d = 0; d < pair->actual->args.count; d++) {
    int loops = 0;
    for (int i = 0; i < box->loops.count; i++) {
      int64_t step;
      const TwExpr *rest;
      if (!tw_linear_isolate(arena, pair->actual->args.at[d], box->loops.at[i].var, &step, &rest) ||
          step < 0 || step > 1)
        return false;
      loops += (int)step;
    }
    if (loops > 1 && pair->indices.count > 1)
      return false;
  }
  return true;
}

static void list_loops(TwArena *arena, const TwStageLoops *site, Shortage *shortage) {
  TwPlace inside = shortage->cargo.is_output ? site->stage->compute_place
                   : shortage->source        ? shortage->source->compute_place
                                             : TW_ROOT;
  TwPlace block = tw_loop(site->stage->name, shortage->plan->loops.block);
  for (int i = 0; i < site->path.count; i++) {
    const TwStmt *stmt = site->path.at[i];
    if (stmt->kind != TW_STMT_FOR || !stmt->origin.loop)
      continue;
    TwPlace place = tw_loop(stmt->origin.stage, stmt->origin.loop);
    if (tw_place_equal(place, block))
      return;
    tw_append(arena, &shortage->loops, stmt);
    if (tw_place_equal(place, inside))
      shortage->least_level = shortage->loops.count;
  }
}

static bool is_repairable(const TwMatch *match) {
  const TwFlaw *flaw = tw_match_get_flaw(match);
  return !flaw || flaw->difference >= TW_DIFFERENCE_EXTENT;
}

/* False if the loops do not match at all. The `operand` is -1 if none is short of anything. */
static bool find_shortage(const TwProposal *proposal, Shortage *shortage) {
  TwArena *arena = proposal->arena;
  const TwCallPlan *plan = shortage->plan;
  TwStageLoops site;
  TwBox box;
  TwMatch match;
  if (!tw_stage_loops_find(arena, proposal->schedule, plan->stage, plan->loops.call, &site) ||
      !tw_stage_loops_match(&site, site.region, plan->region, &box, &match) ||
      !is_repairable(&match))
    return false;
  int operand = shortage->operand = find_misplaced(plan, &match);
  if (operand < 0)
    return true;
  const TwAccessPair *pair = find_pair(&match, operand);
  const TwDemand *demand = &plan->region->intrinsic->demands.at[operand];
  TwCargo *cargo = &shortage->cargo;
  *cargo = (TwCargo){plan->stage, box.store, pair->actual, operand == match.views.count - 1,
                     .memory = demand->memory};
  for (int i = 0; !demand->strided && pair->indices.count > 0 && i < box.loops.count; i++)
    if (tw_expr_uses_var(pair->indices.at[pair->indices.count - 1], box.loops.at[i].var))
      cargo->along = box.loops.at[i].name;
  for (int i = 0; i < match.flaws.count; i++)
    shortage->has_wrong_stride |= match.flaws.at[i].formal == pair->formal &&
                                  match.flaws.at[i].difference == TW_DIFFERENCE_STRIDE;
  shortage->is_read_twice =
      !cargo->is_output && tw_number_read(arena, box.store->store.value, pair->actual) > 0;
  cargo->packs = !cargo->is_output && (shortage->is_read_twice || !reads_box(arena, &box, pair));
  shortage->source = tw_schedule_find_stage(proposal->schedule, pair->actual->tensor->name);
  list_loops(arena, &site, shortage);
  return true;
}

static TwPlace get_place(const Shortage *shortage, int level) {
  const TwStmt *loop = level > 0 ? shortage->loops.at[level - 1] : NULL;
  return loop ? tw_loop(loop->origin.stage, loop->origin.loop) : TW_ROOT;
}

static bool is_unit(const Shortage *shortage, int index) {
  return shortage->loops.at[index]->loop.bound == 1;
}

/* Whether each of its iterations takes the same elements. */
static bool repeats(const Shortage *shortage, int index) {
  return !tw_expr_uses_var(shortage->cargo.access, shortage->loops.at[index]->loop.var);
}

/* The parts of a block take turns, so that one is stored while the next is summed. */
static bool is_inside_output(const Shortage *shortage, const TwStmt *loop) {
  return loop->loop.is_reduction || (g_str_equal(loop->origin.stage, shortage->plan->stage) &&
                                     g_strcmp0(loop->origin.loop, shortage->plan->loops.turn) == 0);
}

/* An output is held outside the whole reduction. An input is copied as late as it can be without
 * being copied twice in a row, unless the chooser wants it further out. */
static int choose_level(TwArena *arena, const Shortage *shortage) {
  int count = shortage->loops.count, level = count;
  if (shortage->cargo.is_output) {
    level = shortage->least_level;
    while (level < count && !is_inside_output(shortage, shortage->loops.at[level]))
      level++;
    return level;
  }
  for (int i = count - 1;
       i >= shortage->least_level && (is_unit(shortage, i) || repeats(shortage, i)); i--)
    level = is_unit(shortage, i) ? level : i;
  TwInts options = {0};
  tw_append(arena, &options, 0);
  for (int i = level - 1; i >= shortage->least_level; i--)
    if (i == shortage->least_level || !repeats(shortage, i - 1))
      tw_append(arena, &options, level - i);
  const char *formal =
      shortage->plan->region->intrinsic->demands.at[shortage->operand].tensor->name;
  return level - tw_equipment_choose(shortage->equipment, shortage->plan->stage,
                                     tw_arena_printf(arena, "hoist %s", formal), options);
}

/* The processor lays an input out once: outside every loop that would make it do so again. */
static int choose_staging_level(const Shortage *shortage, int level) {
  for (int i = shortage->least_level; !shortage->cargo.is_output && i < level; i++)
    if (!is_unit(shortage, i) && repeats(shortage, i))
      return i;
  return level;
}

static bool may_change_source(const Shortage *shortage) {
  return shortage->source && g_strcmp0(shortage->equipment->pinned, shortage->source->name) != 0;
}

static bool is_cache(const Shortage *shortage) {
  return may_change_source(shortage) && shortage->source->kind != TW_STAGE_COMPUTED;
}

/* An intermediate that only this stage reads. */
static bool is_private(const TwProposal *proposal, const Shortage *shortage) {
  return may_change_source(shortage) && !shortage->cargo.is_output &&
         tw_stage_info_is_intermediate(shortage->source) &&
         tw_find_sole_reader(proposal->arena, proposal->schedule, shortage->source->name);
}

/* Whether it has a margin of zeros that no call could fill. */
static bool lacks_fill(const Shortage *shortage) {
  const TwCargo *cargo = &shortage->cargo;
  return shortage->plan->loops.needs_zeros && !cargo->is_output && tw_is_device(cargo->memory) &&
         !tw_equipment_fills(shortage->equipment, cargo->access->type, cargo->memory);
}

/* The ways. Each may leave steps in the proposal when it fails. */

static bool hand_to_follower(TwProposal *proposal, Shortage *shortage) {
  if (!shortage->cargo.is_output || !shortage->plan->follower)
    return false;
  if (!is_cache(shortage))
    return tw_relay_by_loops(proposal, &shortage->cargo);
  return tw_settle_stage(proposal, shortage->source->name, shortage->cargo.memory, NULL) &&
         tw_turn_cache(proposal, &shortage->cargo, shortage->source->name);
}

static bool keep_result(TwProposal *proposal, Shortage *shortage) {
  if (!is_private(proposal, shortage) || shortage->has_wrong_stride)
    return false;
  TwRoutes routes = tw_list_routes(proposal->arena, shortage->equipment,
                                   shortage->cargo.access->type, NULL, shortage->cargo.memory);
  TwRoute memories =
      routes.count > 0 ? routes.at[0] : (TwRoute){&shortage->cargo.memory, .count = 1};
  return tw_keep_result(proposal, shortage->equipment, shortage->source->name, memories);
}

/* A cache that the user made goes to the memory, in its place. */
static bool adopt_cache(TwProposal *proposal, Shortage *shortage) {
  if (!is_cache(shortage) || shortage->is_read_twice ||
      tw_find_call(proposal->arena, proposal->schedule, shortage->source->name))
    return false;
  const char *name = shortage->source->name;
  return (shortage->cargo.access->tensor->memory == shortage->cargo.memory ||
          tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, name, shortage->source->compute_place,
                          tw_memory_spell(shortage->cargo.memory))) &&
         tw_turn_cache(proposal, &shortage->cargo, name) &&
         tw_cover_stage(proposal, shortage->equipment, name, false);
}

static bool relay(TwProposal *proposal, Shortage *shortage) {
  TwCargo other = shortage->cargo;
  other.packs = !other.packs;
  bool may_do = other.packs || (!shortage->is_read_twice && !shortage->has_wrong_stride);
  return tw_relay(proposal, shortage->equipment, &shortage->cargo) ||
         (!other.is_output && may_do && tw_relay(proposal, shortage->equipment, &other));
}

/* A stage that only pads, transposes or scales may be what a load does. */
static bool compute_in_load(TwProposal *proposal, Shortage *shortage) {
  if (!is_private(proposal, shortage) || tw_stage_info_reduces(shortage->source) ||
      !shortage->cargo.memory || shortage->cargo.access->tensor->memory ||
      !tw_proposal_try(proposal, TW_STEP_INLINE, shortage->source->name))
    return false;
  int first = tw_schedule_get_stages(proposal->schedule).count;
  /* If the processor would compute it anyway, it should do so just once. */
  return relay(proposal, shortage) &&
         tw_find_call(proposal->arena, proposal->schedule,
                      tw_schedule_get_stages(proposal->schedule).at[first].name);
}

static TwPlace find_staging_place(const Shortage *shortage) {
  int level = shortage->loops.count;
  while (level > 0 && !tw_place_equal(get_place(shortage, level), shortage->cargo.place))
    level--;
  return get_place(shortage, choose_staging_level(shortage, level));
}

static bool relay_staged(TwProposal *proposal, Shortage *shortage) {
  return shortage->cargo.memory && tw_relay_staged(proposal, shortage->equipment, &shortage->cargo,
                                                   find_staging_place(shortage));
}

/* An operand that is wanted in ordinary memory needs only the staging. */
static bool lay_out(TwProposal *proposal, Shortage *shortage) {
  TwCargo cargo = shortage->cargo;
  cargo.place = find_staging_place(shortage);
  return !cargo.memory && !tw_is_device(cargo.access->tensor->memory) &&
         shortage->has_wrong_stride && tw_relay_by_loops(proposal, &cargo);
}

/* A pack cannot be copied with its margin, but the box around what is read can. */
static bool relay_padded(TwProposal *proposal, Shortage *shortage) {
  TwCargo cargo = shortage->cargo;
  cargo.packs &= shortage->is_read_twice || shortage->has_wrong_stride;
  return tw_is_device(cargo.memory) && !cargo.packs &&
         tw_relay_padded(proposal, shortage->equipment, &cargo);
}

static bool bring_margin(TwProposal *proposal, Shortage *shortage) {
  return lacks_fill(shortage) && relay_padded(proposal, shortage);
}

/* A cache on the device that cannot serve makes way for one that can. */
static bool drop_cache(TwProposal *proposal, Shortage *shortage) {
  return is_cache(shortage) && tw_is_device(shortage->cargo.access->tensor->memory) &&
         tw_proposal_release(proposal, shortage->source->name) &&
         tw_proposal_try(proposal, TW_STEP_INLINE, shortage->source->name);
}

/* What nothing loads may be computed there, as sums are in an accumulator. */
static bool compute_in_memory(TwProposal *proposal, Shortage *shortage) {
  if (!is_private(proposal, shortage) ||
      shortage->cargo.access->tensor->memory == shortage->cargo.memory)
    return false;
  const char *name = shortage->source->name;
  TwFittings fittings =
      tw_list_fittings(proposal->arena, proposal->schedule, shortage->equipment, name);
  for (int i = 0; i < fittings.count; i++)
    if (tw_intrinsic_get_output(fittings.at[i].intrinsic)->memory == shortage->cargo.memory)
      return tw_settle_stage(proposal, name, shortage->cargo.memory, &shortage->cargo.place);
  return false;
}

/* So may a pointwise stage that nothing would make it compute twice, as on a vector unit. */
static bool compute_beside(TwProposal *proposal, Shortage *shortage) {
  const TwStageInfo *source = shortage->source;
  return source && !tw_stage_info_reduces(source) && tw_is_device(shortage->cargo.memory) &&
         shortage->equipment->keeps_results &&
         !tw_find_product_before(proposal->arena, proposal->schedule, source->name) &&
         tw_place_equal(find_staging_place(shortage), shortage->cargo.place) &&
         compute_in_memory(proposal, shortage);
}

static bool leave_to_loops(TwProposal *proposal, Shortage *shortage) {
  return tw_relay_by_loops(proposal, &shortage->cargo);
}

static bool supply(TwProposal *proposal, Shortage *shortage) {
  static bool (*const WAYS[])(TwProposal *, Shortage *) = {
      hand_to_follower, bring_margin,      keep_result,   adopt_cache, compute_in_load,
      compute_beside,   lay_out,           relay,         drop_cache,  relay_staged,
      relay_padded,     compute_in_memory, leave_to_loops};
  /* A place that is further in takes less room. */
  for (int level = choose_level(proposal->arena, shortage); level <= shortage->loops.count; level++)
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
      TwProposal trial = *proposal;
      shortage->cargo.place = get_place(shortage, level);
      if (WAYS[i](&trial, shortage)) {
        *proposal = trial;
        return true;
      }
    }
  return false;
}

/* The follower runs where the write cache is, and then nothing else reads the sums. */
static void attach_follower(TwProposal *proposal, const TwCallPlan *plan) {
  const TwSchedule *schedule = proposal->schedule;
  const TwStageInfo *writer =
      tw_find_writer(proposal->arena, schedule, tw_schedule_find_stage(schedule, plan->stage));
  if (writer->kind == TW_STAGE_WRITE_BACK && writer->compute_place.loop &&
      !tw_schedule_find_stage(schedule, plan->follower)->is_epilogue)
    tw_proposal_try(proposal, TW_STEP_COMPUTE_AFTER, plan->follower, writer->compute_place);
}

bool tw_supply_operands(TwProposal *proposal, const TwEquipment *equipment,
                        const TwCallPlan *plan) {
  int *tries = tw_new_array(proposal->arena, int, plan->region->intrinsic->demands.count);
  Shortage shortage;
  do {
    shortage = (Shortage){equipment, .plan = plan};
    if (!find_shortage(proposal, &shortage))
      return false;
  } while (shortage.operand >= 0 && tries[shortage.operand]++ < MOST_TRIES &&
           supply(proposal, &shortage));
  if (shortage.operand < 0 && plan->follower)
    attach_follower(proposal, plan);
  return shortage.operand < 0;
}
