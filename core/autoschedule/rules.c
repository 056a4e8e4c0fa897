#include "core/autoschedule/rules.h"

#include "core/autoschedule/fronts.h"
#include "core/autoschedule/threads.h"
#include "core/autoschedule/tiling.h"

typedef enum { AT_ROOT, AT_STRIP, SLIDING, AT_ROW, AT_TILE } Placement;
enum { TALL_TILE_ROWS = 4 };
/* Each placement for a hint looks at the whole nest, so a long pipeline takes several hints. */
enum { MOST_PLACING_STEPS = 64 };
/* Of a stage that is placed without being measured. */
static const double MOST_RECOMPUTATION = 1.35;

/* How the other stages read one. */
typedef struct {
  TwInts readers;
  int loads;
  bool is_pointwise; /* each reader takes each element once */
  bool is_stencil;   /* a reader takes elements from several rows */
  bool feeds_contraction;
} StageUse;

typedef struct {
  TwCandidateDraft *draft;
  const TwKernel *kernel;
  bool *is_untouched; /* by the user's steps; like the rest, for each stage */
  bool *is_placed;    /* by those steps */
  bool *is_contraction;
  bool *is_done;
  int *roots; /* the stage in whose nest it is computed */
  TwPlaces *places;
} Planner;

static const char *get_name(const Planner *planner, int index) {
  return planner->kernel->stages.at[index]->tensor->name;
}

static const TwStageInfo *get_info(const Planner *planner, int index) {
  return tw_schedule_find_stage(planner->draft->schedule, get_name(planner, index));
}

static int find_index(const Planner *planner, const char *stage) {
  int index = planner->kernel->stages.count - 1;
  while (index >= 0 && g_strcmp0(get_name(planner, index), stage) != 0)
    index--;
  return index;
}

static void note_step(const Planner *planner, const TwStep *step) {
  TwStepId id = step->kind->id;
  bool places = id == TW_STEP_COMPUTE_AT || id == TW_STEP_STORE_AT || id == TW_STEP_INLINE ||
                id == TW_STEP_COMPUTE_AFTER;
  for (int i = 0; i < step->words.count; i++) {
    int index = find_index(planner, step->words.at[i].place.stage);
    if (index < 0)
      continue;
    planner->is_untouched[index] = false;
    /* A hint may have sent it to the root, only to end its recomputation. */
    bool is_parked = planner->draft->idea == TW_IDEA_STRIPS && id == TW_STEP_COMPUTE_AT &&
                     !step->words.at[1].place.loop;
    if ((places && i == 0) || id == TW_STEP_COMPUTE_WITH)
      planner->is_placed[index] = !is_parked;
  }
}

static bool spans_rows(const TwExpr *load, const TwExpr *first) {
  for (int i = 0; i < load->args.count - 1; i++)
    if (!tw_expr_equal(load->args.at[i], first->args.at[i]) ||
        (load->args.at[i]->op == TW_OP_ADD && !tw_expr_is_int(load->args.at[i]->args.at[1], NULL)))
      return true;
  return false;
}

static StageUse find_use(const Planner *planner, int index) {
  TwStages stages = planner->kernel->stages;
  StageUse use = {.is_pointwise = true};
  bool has_sliding_reader = false;
  for (int reader = index + 1; reader < stages.count; reader++) {
    if (get_info(planner, reader)->is_inlined)
      continue;
    TwExprs loads = tw_draft_list_loads(planner->draft, stages.at[reader]);
    const TwExpr *first = NULL;
    for (int i = 0; i < loads.count; i++) {
      if (loads.at[i]->tensor != stages.at[index]->tensor)
        continue;
      use.is_pointwise &= !first && tw_load_is_pointwise(loads.at[i], stages.at[reader]);
      first = first ? first : loads.at[i];
      use.is_stencil |= spans_rows(loads.at[i], first);
      use.loads++;
    }
    if (!first)
      continue;
    tw_append(planner->draft->arena, &use.readers, reader);
    use.feeds_contraction |= planner->is_contraction[reader];
    const TwStageInfo *info = get_info(planner, reader);
    has_sliding_reader |= !tw_place_equal(info->compute_place, info->store_place);
  }
  /* A reader that slides is some rows ahead of the others. */
  use.is_stencil |= has_sliding_reader && use.readers.count > 1;
  return use;
}

static bool is_movable(const Planner *planner, int index) {
  return !planner->is_placed[index] && tw_draft_covers(planner->draft, get_name(planner, index)) &&
         planner->kernel->stages.at[index]->tensor->kind != TW_TENSOR_OUTPUT;
}

/* find_use looks only at later stages. */
static bool is_read_in_next_step(const Planner *planner, int index) {
  TwStages stages = planner->kernel->stages;
  for (int i = 0; stages.at[index]->recurrence && i < index; i++) {
    TwExprs loads = tw_draft_list_loads(planner->draft, stages.at[i]);
    for (int j = 0; j < loads.count; j++)
      if (loads.at[j]->tensor == stages.at[index]->tensor)
        return true;
  }
  return false;
}

static void inline_stages(const Planner *planner) {
  for (int i = planner->kernel->stages.count - 1; i >= 0; i--) {
    if (!is_movable(planner, i) || planner->kernel->stages.at[i]->reduction_axes.count > 0 ||
        is_read_in_next_step(planner, i))
      continue;
    StageUse use = find_use(planner, i);
    if (!use.feeds_contraction && tw_draft_decide(planner->draft, get_name(planner, i), "inline",
                                                  use.is_pointwise && use.loads == 1))
      tw_draft_try(planner->draft, TW_STEP_INLINE, get_name(planner, i));
  }
}

static bool reads_in_place(const Planner *planner, int reader, int index) {
  const TwStage *stage = planner->kernel->stages.at[reader];
  TwExprs loads = tw_draft_list_loads(planner->draft, stage);
  bool is_in_place = stage->reduction_axes.count == 0;
  for (int i = 0; i < loads.count; i++) {
    TwExprs indices = loads.at[i]->args;
    if (loads.at[i]->tensor != planner->kernel->stages.at[index]->tensor)
      continue;
    is_in_place &= indices.count == stage->axes.count;
    for (int j = 0; is_in_place && j < indices.count; j++)
      is_in_place = indices.at[j]->op == TW_OP_VAR && indices.at[j]->var == stage->axes.at[j].var;
  }
  return is_in_place;
}

/* The contraction of which the stage is the only reader, element by element; or -1. */
static int find_contraction_before(const Planner *planner, int reader) {
  for (int i = reader - 1; !planner->is_placed[reader] && i >= 0; i--) {
    if (!planner->is_contraction[i] || !is_movable(planner, i))
      continue;
    StageUse use = find_use(planner, i);
    if (use.readers.count == 1 && use.readers.at[0] == reader && reads_in_place(planner, reader, i))
      return i;
  }
  return -1;
}

static bool recomputes_more(const TwInsight *before, const TwInsight *after) {
  for (int i = 0; i < after->stages.count; i++) {
    const TwStageInsight *old = tw_insight_find_stage(before, after->stages.at[i].name);
    if (old && after->stages.at[i].recomputation > MOST_RECOMPUTATION * old->recomputation)
      return true;
  }
  return false;
}

static bool try_placement(const Planner *planner, int index, TwPlaces places, Placement placement) {
  TwCandidateDraft *draft = planner->draft;
  const char *name = get_name(planner, index);
  TwPlace place =
      (TwPlace[]){TW_ROOT, places.strip, places.row, places.row, places.tile}[placement];
  if (!place.loop)
    return false;
  const TwInsight *before = draft->idea == TW_IDEA_ALL ? NULL : tw_draft_survey(draft, NULL);
  TwCandidateDraft earlier = *draft;
  if (!tw_draft_try(draft, TW_STEP_COMPUTE_AT, name, place))
    return false;
  if (placement == SLIDING &&
      !(places.strip.loop && tw_draft_try(draft, TW_STEP_STORE_AT, name, places.strip)))
    tw_draft_try(draft, TW_STEP_STORE_AT, name, TW_ROOT);
  if (!before || !recomputes_more(before, tw_draft_survey(draft, NULL)))
    return true;
  tw_draft_rewind(draft, &earlier);
  return false;
}

/* Whether the tile is a whole number of the stage's vectors, if it has any yet. */
static bool fits_tile(const Planner *planner, int index, TwPlaces places) {
  if (planner->is_untouched[index])
    return true;
  TwShapeLoops loops = tw_find_shape(planner->draft, planner->kernel->stages.at[index]).loops;
  for (int i = 0; i < loops.count; i++)
    if (loops.at[i].is_called ||
        (loops.at[i].mark == TW_LOOP_UNROLLED && !loops.at[i].is_reduction) ||
        (loops.at[i].mark == TW_LOOP_VECTOR && places.tile_columns % loops.at[i].trips != 0))
      return false;
  return true;
}

/* Computes a stage inside the nest that holds all its readers, as near to them as is legal. */
static void place_stage(const Planner *planner, int index) {
  StageUse use = find_use(planner, index);
  if (use.readers.count == 0)
    return;
  int root = planner->roots[use.readers.at[0]];
  for (int i = 1; i < use.readers.count; i++)
    if (planner->roots[use.readers.at[i]] != root)
      return;
  TwInts options = TW_INTS(AT_ROW, AT_STRIP, AT_ROOT);
  TwInts pointwise = TW_INTS(AT_TILE, AT_ROW, AT_ROOT),
         stencil = TW_INTS(SLIDING, AT_STRIP, AT_TILE, AT_ROOT);
  TwInts operand = TW_INTS(AT_ROOT, AT_STRIP, AT_ROW);
  if (use.feeds_contraction || planner->is_contraction[index])
    options = operand;
  else if (use.is_stencil)
    options = stencil;
  else if (use.is_pointwise && use.readers.count == 1)
    options = pointwise;
  TwPlaces places = planner->places[root];
  if (options.at == pointwise.at) {
    TwPlaces reader = planner->places[use.readers.at[0]];
    places.tile = fits_tile(planner, index, reader) || !places.row.loop ? reader.tile : TW_ROOT;
  }
  /* In a tall tile a stencil recomputes little. It is decided apart from the usual places. */
  bool is_tall = options.at == stencil.at && places.tile_rows >= TALL_TILE_ROWS;
  int placement =
      is_tall && tw_draft_decide(planner->draft, get_name(planner, index), "in tile", true)
          ? AT_TILE
          : tw_draft_choose(planner->draft, get_name(planner, index), "place", options);
  while (placement != AT_ROOT && !try_placement(planner, index, places, placement))
    placement -= placement == AT_ROW && !use.is_stencil ? 2 : 1;
  if (placement != AT_ROOT)
    planner->roots[index] = root;
}

static bool has_stencil_before(const Planner *planner, int index) {
  for (int i = 0; i < index; i++)
    if (!get_info(planner, i)->is_inlined && find_use(planner, i).is_stencil)
      return true;
  return false;
}

/* Two stages in one place that read the same data load it once if they share their loops. */
static void join_sibling(const Planner *planner, int index) {
  int other = index + 1;
  while (other < planner->kernel->stages.count && get_info(planner, other)->is_inlined)
    other++;
  StageUse use = find_use(planner, index);
  if (use.readers.count == 0 || use.readers.at[0] == other || !planner->is_untouched[index] ||
      !planner->is_untouched[other] || !planner->places[index].tile.loop ||
      !planner->places[other].tile.loop ||
      !tw_place_equal(get_info(planner, index)->compute_place,
                      get_info(planner, other)->compute_place))
    return;
  if (tw_draft_decide(planner->draft, get_name(planner, index), "join", true))
    tw_draft_try(planner->draft, TW_STEP_COMPUTE_WITH, planner->places[index].tile,
                 planner->places[other].tile);
}

static void schedule_stage(const Planner *planner, int index) {
  TwCandidateDraft *draft = planner->draft;
  TwStages stages = planner->kernel->stages;
  bool places = tw_draft_pursues(draft, TW_IDEA_STRIPS);
  int host = find_index(planner, get_info(planner, index)->compute_place.stage);
  planner->roots[index] = host > index ? planner->roots[host] : index;
  if (!tw_draft_covers(draft, get_name(planner, index)) ||
      (draft->idea == TW_IDEA_STRIPS && draft->steps.count >= MOST_PLACING_STEPS))
    return;
  if (places && is_movable(planner, index))
    place_stage(planner, index);
  TwPlace place = get_info(planner, index)->compute_place;
  TwSetting setting = {.is_root = !place.loop};
  for (int i = index + 1; place.loop && i < stages.count; i++)
    setting.is_in_tile |= tw_place_equal(place, planner->places[i].tile);
  int tiled = places && setting.is_root ? find_contraction_before(planner, index) : -1;
  if (tiled >= 0 && tw_draft_decide(draft, get_name(planner, index), "epilogue", true)) {
    setting.epilogue = stages.at[index];
    setting.may_enter_epilogue = planner->is_untouched[index] && planner->is_untouched[tiled];
    planner->roots[tiled] = index;
    planner->is_done[tiled] = true;
  } else {
    tiled = index;
  }
  setting.has_stencils = places && has_stencil_before(planner, tiled);
  planner->places[index] = tw_schedule_loops(draft, stages.at[tiled], setting);
  if (places && is_movable(planner, index))
    join_sibling(planner, index);
}

static void schedule_stages(TwCandidateDraft *draft) {
  const TwKernel *kernel = tw_schedule_get_kernel(draft->schedule);
  int count = kernel->stages.count;
  Planner planner = {draft,
                     kernel,
                     tw_new_array(draft->arena, bool, count),
                     tw_new_array(draft->arena, bool, count),
                     tw_new_array(draft->arena, bool, count),
                     tw_new_array(draft->arena, bool, count),
                     tw_new_array(draft->arena, int, count),
                     tw_new_array(draft->arena, TwPlaces, count)};
  for (int i = 0; i < count; i++) {
    planner.is_untouched[i] = true;
    if (kernel->stages.at[i]->reduction_axes.count > 0) {
      TwStageShape shape = tw_find_shape(draft, kernel->stages.at[i]);
      planner.is_contraction[i] = tw_shape_is_contraction(&shape);
    }
  }
  for (int i = 0; i < tw_schedule_count_steps(draft->schedule); i++)
    note_step(&planner, tw_schedule_get_step(draft->schedule, i));
  if (tw_draft_pursues(draft, TW_IDEA_INLINE))
    inline_stages(&planner);
  for (int i = count - 1; i >= 0 && draft->idea != TW_IDEA_INLINE; i--)
    if (!planner.is_done[i] && !get_info(&planner, i)->is_inlined &&
        !g_cancellable_is_cancelled(draft->cancellable))
      schedule_stage(&planner, i);
}

static void scatter_stage(TwCandidateDraft *draft, const char *name) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, name);
  for (int i = info->loops.count - 1; i >= 0; i--) {
    TwCandidateDraft earlier = *draft;
    if (!info->loops.at[i].is_reduction &&
        tw_draft_try(draft, TW_STEP_SCATTER, tw_loop(name, info->loops.at[i].name)) &&
        !tw_draft_decide(draft, name, "scatter", true))
      tw_draft_rewind(draft, &earlier);
  }
}

static void scatter_stages(TwCandidateDraft *draft) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i]->reduction_axes.count > 0 &&
        tw_draft_covers(draft, stages.at[i]->tensor->name))
      scatter_stage(draft, stages.at[i]->tensor->name);
}

void tw_draft_complete(TwCandidateDraft *draft) {
  if (tw_draft_pursues(draft, TW_IDEA_SCATTER))
    scatter_stages(draft);
  if (draft->idea != TW_IDEA_THREADS && draft->idea != TW_IDEA_SCATTER &&
      draft->idea != TW_IDEA_TIME)
    schedule_stages(draft);
  if (tw_draft_pursues(draft, TW_IDEA_TIME))
    tw_draft_tile_in_time(draft);
  if (tw_draft_pursues(draft, TW_IDEA_THREADS))
    tw_draft_share_among_threads(draft);
}
