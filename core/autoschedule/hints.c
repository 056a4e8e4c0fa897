/* A hint is what the tuner's rules do for one idea, on all the stages that it suits, with each
 * rule's favourite choice. The cost model must expect a gain of it. Since the rules go on from any
 * loops, the hints for the result carry on the same plan, with nothing to remember.
 *
 * Steps are only added, so some ideas must wait for others: a pack is laid out for a tile, and
 * producers are placed in loops that are final. */
#include "core/autoschedule/hints.h"

#include "core/advice/advice.h"
#include "core/autoschedule/cures.h"
#include "core/autoschedule/device-hints.h"
#include "core/autoschedule/rules.h"
#include "core/autoschedule/tiles.h"
#include "core/autoschedule/units.h"
#include "core/autoschedule/wording.h"

#include <math.h>

static const double LEAST_GAIN = 1.03;
/* The model takes an intrinsic's C to be as good as can be, so it must promise this much more. */
static const double INTRINSIC_MARGIN = 1.15;
static const double TALL_TILE_MARGIN = 1.15;
/* Of the time: a stage with less is left scalar, and is offered no intrinsic. */
static const double NEGLIGIBLE_SHARE = 0.002, HOT_SHARE = 0.1;

enum { MOST_INTRINSICS = 3, MOST_GATHERS = 2, TALL_TILE_ROWS = 8 };

typedef struct {
  TwHintKind kind;
  TwHintAttempt attempt;
  double priority;
} Finding;

typedef struct {
  TwArena *arena;
  TwAdviser adviser;
  TW_LIST(TwStageShape) shapes; /* of the kernel's stages that are not inlined */
  GHashTable *cycles;           /* of each stage by its name, as pointers to doubles */
  double total_cycles;
  TwStrings claimed; /* stages that a finding changes, so that finer cures for them must wait */
  TW_LIST(Finding) findings;
} Consultation;

static double get_cycles(const Consultation *search, const char *stage) {
  const double *cycles = g_hash_table_lookup(search->cycles, stage);
  return cycles ? *cycles : 0;
}

static int compare_stages(const void *a, const void *b, void *search) {
  double first = get_cycles(search, *(const char **)a),
         second = get_cycles(search, *(const char **)b);
  return (first < second) - (first > second);
}

static bool enters_device(const TwCandidateDraft *draft) {
  for (int i = 0; i < draft->steps.count; i++)
    for (int j = 0; j < draft->steps.at[i]->words.count; j++) {
      const char *stage = draft->steps.at[i]->words.at[j].place.stage;
      if (stage && tw_strings_contain(draft->spared, stage))
        return true;
    }
  return false;
}

/* Returns whether it gains enough to be a hint. */
static bool add_finding(Consultation *search, TwHintKind kind, TwHintAttempt attempt,
                        double priority) {
  if (attempt.gain < LEAST_GAIN || attempt.stages.count == 0 || enters_device(&attempt.draft))
    return false;
  attempt.stages = tw_list_copy(search->arena, attempt.stages);
  g_qsort_with_data(attempt.stages.at, attempt.stages.count, sizeof(char *), compare_stages,
                    search);
  tw_append(search->arena, &search->findings, (Finding){kind, attempt, priority});
  return true;
}

static void claim_stages(Consultation *search, TwStrings stages) {
  for (int i = 0; i < stages.count; i++)
    tw_names_add(search->arena, &search->claimed, stages.at[i]);
}

/* Those of `among` that a step is for; any, if there are none. */
static TwStrings list_subjects(const Consultation *search, TwSteps steps, TwStrings among) {
  TwStrings subjects = {0};
  for (int i = 0; i < steps.count; i++) {
    const char *name = steps.at[i]->words.at[0].place.stage;
    if (name && (among.count == 0 || tw_strings_contain(among, name)))
      tw_names_add(search->arena, &subjects, name);
  }
  return subjects;
}

static TwCandidateDraft pursue(TwCandidateDraft draft, TwIdea idea, TwStrings stages) {
  draft.idea = idea;
  draft.stages = stages;
  tw_draft_complete(&draft);
  return draft;
}

/* The rules can go on from the loops as they are, or first drop the copies that were made for them.
 * The better start is the one that ends better, once its tiles have their blocks too. */
static TwHintAttempt attempt_products(const Consultation *search, TwIdea idea, TwStrings stages) {
  const TwAdviser *adviser = &search->adviser;
  TwCandidateDraft starts[] = {adviser->start, adviser->start};
  for (int i = 0; i < stages.count; i++)
    tw_undo_copies(&starts[1], stages.at[i]);
  TwHintAttempt best = {.draft = adviser->start}, best_end = best;
  for (int i = 0; i < (starts[1].steps.count > 0 ? 2 : 1); i++) {
    TwHintAttempt attempt = tw_adviser_weigh(adviser, pursue(starts[i], idea, stages)),
                  end = attempt;
    if (attempt.draft.steps.count == starts[i].steps.count || (i > 0 && attempt.gain < LEAST_GAIN))
      continue;
    if (idea == TW_IDEA_TILES && (starts[1].steps.count > 0 || attempt.gain < LEAST_GAIN))
      tw_adviser_consider(adviser, pursue(attempt.draft, TW_IDEA_BLOCKS, stages), &end);
    if (end.gain > best_end.gain) {
      best_end = end;
      best = attempt.gain < LEAST_GAIN ? end : attempt;
    }
  }
  if (idea == TW_IDEA_TILES || best.gain >= LEAST_GAIN)
    return best;
  /* The user's loops may not take blocks of the depth well, and still gain from a pack. */
  for (int i = 0; i < stages.count; i++)
    tw_draft_wish(&starts[0], stages.at[i], "depth", 0);
  return tw_adviser_weigh(adviser, pursue(starts[0], idea, stages));
}

static void advise_on_products(Consultation *search, TwHintKind kind, TwIdea idea) {
  TwStrings stages = {0};
  for (const TwStageShape *shape = search->shapes.at;
       shape < search->shapes.at + search->shapes.count; shape++) {
    bool has_tile = shape->is_called || shape->is_vectorized;
    if (tw_shape_is_contraction(shape) && !tw_strings_contain(search->claimed, shape->name) &&
        (idea == TW_IDEA_TILES ? !shape->is_called : has_tile))
      tw_append(search->arena, &stages, shape->name);
  }
  if (stages.count == 0)
    return;
  TwHintAttempt attempt = attempt_products(search, idea, stages);
  attempt.stages = list_subjects(search, attempt.draft.steps, stages);
  attempt.stages = attempt.stages.count > 0 ? attempt.stages : stages;
  if (add_finding(search, kind, attempt, attempt.gain))
    claim_stages(search, attempt.stages);
}

/* The stages that do not take longer after the draft's steps, with what those add for them. */
static TwStrings list_gainers(const Consultation *search, TwCandidateDraft *draft,
                              TwStrings stages) {
  const TwInsight *after = tw_draft_survey(draft, NULL);
  TwStrings gainers = {0};
  for (int i = 0; i < stages.count; i++) {
    double cycles = tw_adviser_count_cycles(&search->adviser, after, stages.at[i]);
    for (int j = 0; j < draft->steps.count; j++) {
      const TwStep *step = draft->steps.at[j];
      if ((step->kind->id == TW_STEP_RFACTOR || step->kind->id == TW_STEP_CACHE_WRITE) &&
          g_str_equal(step->words.at[0].place.stage, stages.at[i]))
        cycles += tw_adviser_count_cycles(&search->adviser, after, step->names.at[0].text);
    }
    bool strides = tw_adviser_find_trouble(&search->adviser, stages.at[i], TW_TROUBLE_GATHER);
    if (cycles < (strides ? 1.5 : 1) * get_cycles(search, stages.at[i]))
      tw_append(search->arena, &gainers, stages.at[i]);
  }
  return gainers;
}

static TwStrings list_badly_vectorized(const Consultation *search) {
  const TwAdviser *adviser = &search->adviser;
  TwStrings stages = {0};
  for (const TwStageShape *shape = search->shapes.at;
       shape < search->shapes.at + search->shapes.count; shape++) {
    bool is_faulty = !shape->is_vectorized ||
                     tw_adviser_find_trouble(adviser, shape->name, TW_TROUBLE_GATHER) ||
                     tw_adviser_find_trouble(adviser, shape->name, TW_TROUBLE_SPILL);
    if (is_faulty && !shape->is_called && !shape->is_factored && !tw_shape_is_contraction(shape) &&
        get_cycles(search, shape->name) >= NEGLIGIBLE_SHARE * search->total_cycles)
      tw_append(search->arena, &stages, shape->name);
  }
  return stages;
}

static TwHintAttempt attempt_vectors(const Consultation *search) {
  const TwAdviser *adviser = &search->adviser;
  TwStrings stages = list_badly_vectorized(search);
  TwCandidateDraft draft = adviser->start;
  if (stages.count > 0) {
    draft = pursue(adviser->start, TW_IDEA_VECTORS, stages);
    TwStrings gainers = list_gainers(search, &draft, stages);
    if (gainers.count < stages.count)
      draft = gainers.count > 0 ? pursue(adviser->start, TW_IDEA_VECTORS, gainers) : adviser->start;
    stages = gainers;
  }
  /* The rules know the kernel's stages, but not those that the user's steps made. */
  for (int i = 0; i < adviser->troubles.count; i++) {
    const TwTrouble *trouble = &adviser->troubles.at[i];
    /* The draft's steps may have made the copy of an input needless. */
    const TwStageInfo *stage = trouble->kind == TW_TROUBLE_SCALAR
                                   ? tw_schedule_find_stage(draft.schedule, trouble->stage)
                                   : NULL;
    if (stage && (stage->step > 0 || stage->kind != TW_STAGE_COMPUTED) &&
        !tw_strings_contain(search->claimed, trouble->stage) &&
        !tw_strings_contain(draft.spared, trouble->stage) &&
        tw_draft_follow_recipe(&draft, TW_STEP_VECTORIZE, trouble->stage, TW_ROOT))
      tw_append(search->arena, &stages, trouble->stage);
  }
  TwHintAttempt attempt = tw_adviser_weigh(adviser, draft);
  attempt.stages = list_subjects(search, draft.steps, stages);
  return attempt;
}

/* Inlining goes first, since it would undo the work of vectorizing those stages. */
static void advise_on_elements(Consultation *search) {
  TwHintAttempt vectors = attempt_vectors(search);
  TwHintAttempt inlining = tw_adviser_weigh(
      &search->adviser, pursue(search->adviser.start, TW_IDEA_INLINE, (TwStrings){0}));
  inlining.stages = list_subjects(search, inlining.draft.steps, (TwStrings){0});
  add_finding(search, TW_HINT_READ_ONCE, inlining, fmax(inlining.gain, vectors.gain));
  if (add_finding(search, TW_HINT_SCALAR, vectors, vectors.gain))
    claim_stages(search, vectors.stages);
}

static void advise_on_gathers(Consultation *search) {
  TwTroubles troubles = search->adviser.troubles;
  for (int i = 0, tries = 0; i < troubles.count && tries < MOST_GATHERS; i++) {
    if (troubles.at[i].kind != TW_TROUBLE_GATHER ||
        tw_strings_contain(search->claimed, troubles.at[i].stage))
      continue;
    TwHintAttempt attempt = tw_cure_gather(&search->adviser, &troubles.at[i]);
    add_finding(search, TW_HINT_STRIDED, attempt, attempt.gain);
    tries++;
  }
}

/* A lone stencil can stay in registers, in tiles so tall that little of it is computed twice. Its
 * loads then overlap with its reader's stores, which the model does not see. */
static TwHintAttempt attempt_tall_tiles(const Consultation *search, TwStrings involved,
                                        const char *host) {
  TwCandidateDraft draft = search->adviser.start;
  tw_draft_wish(&draft, host, "height", TALL_TILE_ROWS);
  tw_draft_wish(&draft, host, "rows", 0);
  tw_draft_wish(&draft, host, "parallel", -1);
  return tw_adviser_weigh(&search->adviser, pursue(draft, TW_IDEA_ALL, involved));
}

/* A second pass leaves out the stages that neither moved nor took another in. */
static void advise_on_strips(Consultation *search) {
  TwCandidateDraft draft = pursue(search->adviser.start, TW_IDEA_STRIPS, (TwStrings){0});
  TwStrings involved = {0}, producers = {0};
  for (int i = 0; i < draft.steps.count; i++) {
    const TwStep *step = draft.steps.at[i];
    bool follows = step->kind->id == TW_STEP_COMPUTE_AFTER;
    if (!follows && step->kind->id != TW_STEP_COMPUTE_AT)
      continue;
    const char *guest = step->words.at[0].place.stage, *host = step->words.at[1].place.stage;
    if (tw_schedule_find_stage(draft.schedule, guest)->step > 0)
      continue;
    tw_names_add(search->arena, &involved, guest);
    tw_names_add(search->arena, &involved, host);
    tw_names_add(search->arena, &producers, follows ? host : guest);
  }
  if (producers.count == 0)
    return;
  TwHintAttempt attempt =
      tw_adviser_weigh(&search->adviser, pursue(search->adviser.start, TW_IDEA_STRIPS, involved));
  const TwStageInfo *first = tw_schedule_find_stage(attempt.draft.schedule, producers.at[0]);
  if (producers.count == 1 && first->compute_place.loop &&
      !tw_place_equal(first->compute_place, first->store_place)) {
    TwHintAttempt tall = attempt_tall_tiles(search, involved, first->compute_place.stage);
    attempt = tall.gain >= fmax(LEAST_GAIN, attempt.gain / TALL_TILE_MARGIN) ? tall : attempt;
  }
  attempt.stages = producers;
  add_finding(search, TW_HINT_FAR_FROM_READER, attempt, attempt.gain);
}

/* For an idea that needs no other. Returns whether it gives a hint. */
static bool advise_on_idea(Consultation *search, TwHintKind kind, TwIdea idea) {
  TwHintAttempt attempt =
      tw_adviser_weigh(&search->adviser, pursue(search->adviser.start, idea, (TwStrings){0}));
  attempt.stages = list_subjects(search, attempt.draft.steps, (TwStrings){0});
  return add_finding(search, kind, attempt, attempt.gain);
}

/* It comes after the others, which change the loops that it would choose from. */
static void advise_on_threads(Consultation *search) {
  TwHintAttempt attempt = tw_adviser_weigh(
      &search->adviser, pursue(search->adviser.start, TW_IDEA_THREADS, (TwStrings){0}));
  for (int i = 0; i < attempt.draft.steps.count; i++)
    if (attempt.draft.steps.at[i]->kind->id == TW_STEP_PARALLEL)
      tw_append(search->arena, &attempt.stages, attempt.draft.steps.at[i]->words.at[0].place.stage);
  add_finding(search, TW_HINT_IDLE_CORES, attempt, 1);
}

static bool is_offered(const Consultation *search, const TwStageShape *shape,
                       const TwIntrinsic *intrinsic) {
  for (int i = 0; i < search->findings.count; i++) {
    TwSteps steps = search->findings.at[i].attempt.draft.steps;
    for (int j = 0; j < steps.count; j++)
      if (steps.at[j]->kind->id == TW_STEP_TENSORIZE &&
          g_str_equal(steps.at[j]->words.at[0].place.stage, shape->name) &&
          (intrinsic->is_builtin ||
           g_str_equal(steps.at[j]->words.at[1].text, intrinsic->description->name)))
        return true;
  }
  return false;
}

/* Of C that was not written for these vectors nothing is known, so it is mentioned only for a stage
 * that has none, and last. */
static bool advise_on_intrinsic(Consultation *search, const TwStageShape *shape,
                                const TwIntrinsic *intrinsic) {
  TwCandidateDraft draft = search->adviser.start;
  bool suits = tw_intrinsic_suits(intrinsic, &draft.machine);
  /* Products have the library's tiles from the rules, and its other intrinsics would be a dead end
   * for them. Those tiles also fit other stages, a row at a time, where they are of no use. */
  const TwStage *own = tw_intrinsic_get_stage(intrinsic);
  bool is_wasted =
      intrinsic->is_builtin &&
      (tw_shape_is_contraction(shape) || (own->axes.count > 1 && own->reduction_axes.count > 0));
  if (is_wasted || (own->axes.count > 0 && tw_shape_is_slanted(shape)) ||
      !tw_intrinsic_resembles(intrinsic, shape) || is_offered(search, shape, intrinsic) ||
      (!suits && shape->is_vectorized) || g_cancellable_is_cancelled(draft.cancellable))
    return false;
  tw_draft_add_all(&draft,
                   tw_make_offer(search->arena, draft.schedule, shape->name, NULL, intrinsic).cure);
  TwHintAttempt attempt = tw_adviser_weigh(&search->adviser, draft);
  tw_append(search->arena, &attempt.stages, shape->name);
  /* The rule for tiles has weighed it already, and its tile leaves room for blocks. */
  bool may_lead = suits && !(tw_shape_is_contraction(shape) &&
                             tw_strings_contain(search->claimed, shape->name));
  return attempt.gain >= INTRINSIC_MARGIN &&
         add_finding(search, TW_HINT_INTRINSIC, attempt,
                     may_lead ? attempt.gain / INTRINSIC_MARGIN : 0);
}

static void advise_on_intrinsics(Consultation *search) {
  const TwProgram *program = tw_schedule_get_program(search->adviser.start.schedule);
  for (int is_builtin = 0, found = 0; is_builtin < 2; is_builtin++) {
    for (int i = 0; i < search->shapes.count; i++) {
      const TwStageShape *shape = &search->shapes.at[i];
      if (shape->is_called || shape->is_factored ||
          get_cycles(search, shape->name) < HOT_SHARE * search->total_cycles)
        continue;
      for (int j = 0; j < program->intrinsics.count && found < MOST_INTRINSICS; j++)
        if (program->intrinsics.at[j]->is_builtin == is_builtin)
          found += advise_on_intrinsic(search, shape, program->intrinsics.at[j]);
    }
  }
}

static void advise_on_loops(Consultation *search) {
  TwHintAttempt keeping = tw_cure_recomputation(&search->adviser);
  if (add_finding(search, TW_HINT_RECOMPUTED, keeping, keeping.gain))
    claim_stages(search, keeping.stages);
  advise_on_products(search, TW_HINT_UNTILED, TW_IDEA_TILES);
  advise_on_products(search, TW_HINT_UNBLOCKED, TW_IDEA_BLOCKS);
  advise_on_elements(search);
  advise_on_gathers(search);
  if (search->findings.count == 0)
    advise_on_idea(search, TW_HINT_UNTILED_IN_TIME, TW_IDEA_TIME);
  if (search->findings.count == 0)
    advise_on_strips(search);
  advise_on_threads(search);
  advise_on_intrinsics(search);
}

static void survey_stages(Consultation *search) {
  TwAdviser *adviser = &search->adviser;
  TwStageInfos stages = tw_schedule_get_stages(adviser->start.schedule);
  const TwKernel *kernel = tw_schedule_get_kernel(adviser->start.schedule);
  for (int i = 0; i < stages.count; i++) {
    double *cycles = tw_new(search->arena, double);
    *cycles = tw_adviser_count_cycles(adviser, adviser->insight, stages.at[i].name);
    g_hash_table_insert(search->cycles, (char *)stages.at[i].name, cycles);
    search->total_cycles += tw_draft_covers(&adviser->start, stages.at[i].name) ? *cycles : 0;
    if (i < kernel->stages.count && !stages.at[i].is_inlined &&
        tw_draft_covers(&adviser->start, stages.at[i].name))
      tw_append(search->arena, &search->shapes,
                tw_find_shape(&adviser->start, kernel->stages.at[i]));
  }
}

static int compare_findings(const void *a, const void *b, void *unused) {
  double first = ((const Finding *)a)->priority, second = ((const Finding *)b)->priority;
  return (first < second) - (first > second);
}

TwHints tw_find_hints(TwArena *arena, const TwSchedule *schedule, TwBindings sizes,
                      const TwMachine *machine, const char *target, GCancellable *cancellable) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GHashTable) cycles = g_hash_table_new(g_str_hash, g_str_equal);
  Consultation search = {scratch, tw_adviser_start(scratch, schedule, sizes, machine, cancellable),
                         .cycles = cycles};
  search.adviser.start.target = target;
  search.adviser.start.sizes = search.adviser.insight->sizes;
  TwHints hints = {0};
  TwHint hint;
  if (tw_find_device_hint(arena, &search.adviser, &hint) &&
      !g_cancellable_is_cancelled(cancellable))
    tw_append(arena, &hints, hint);
  /* Until the device has all that it can take, the processor's share is not known. */
  if (hints.count > 0 && hint.kind != TW_HINT_UNPIPELINED)
    return hints;
  tw_adviser_spare(&search.adviser, tw_draft_list_device_stages(&search.adviser.start));
  survey_stages(&search);
  /* Any other cure would be for the loop that scatter takes away. */
  if (!advise_on_idea(&search, TW_HINT_UNSCATTERED, TW_IDEA_SCATTER))
    advise_on_loops(&search);

  g_qsort_with_data(search.findings.at, search.findings.count, sizeof(Finding), compare_findings,
                    NULL);
  for (int i = 0; i < search.findings.count && !g_cancellable_is_cancelled(cancellable); i++)
    tw_append(arena, &hints,
              tw_word_hint(arena, &search.adviser, search.findings.at[i].kind,
                           &search.findings.at[i].attempt));
  return hints;
}
