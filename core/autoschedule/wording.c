#include "core/autoschedule/wording.h"

#include "core/insight/cost.h"

typedef struct {
  TwArena *arena;
  const TwAdviser *adviser;
  const TwHintAttempt *attempt;
  TwHint *hint;
  bool is_one;          /* of the attempt's stages */
  const char *subjects; /* "C", "G and U" or "7 stages" */
} Wording;

#define format(...) tw_arena_printf(wording->arena, __VA_ARGS__)
/* For one stage or for several; either text has one %s for them. */
#define about(one, several)                                                                        \
  (wording->is_one ? format(one, wording->subjects) : format(several, wording->subjects))

/* The first step of that kind that is for `stage`, or for any if that is NULL; or NULL. */
static const TwStep *find_step(const Wording *wording, TwStepId id, const char *stage) {
  TwSteps steps = wording->attempt->draft.steps;
  for (int i = 0; i < steps.count; i++)
    if (steps.at[i]->kind->id == id &&
        (!stage || g_strcmp0(steps.at[i]->words.at[0].place.stage, stage) == 0))
      return steps.at[i];
  return NULL;
}

/* What the word with that index names, in the steps of that kind. */
static TwStrings list_named(const Wording *wording, TwStepId id, int index) {
  TwStrings names = {0};
  TwSteps steps = wording->attempt->draft.steps;
  for (int i = 0; i < steps.count; i++) {
    const TwWord *word = steps.at[i]->kind->id == id ? &steps.at[i]->words.at[index] : NULL;
    if (word)
      tw_names_add(wording->arena, &names, word->place.stage ? word->place.stage : word->text);
  }
  return names;
}

/* The stage's statement that runs most often. */
static const TwStoreInsight *find_store(const TwInsight *insight, const char *stage) {
  const TwStoreInsight *found = NULL;
  for (const TwStoreInsight *store = insight->stores.at;
       store < insight->stores.at + insight->stores.count; store++)
    if (g_strcmp0(store->stmt->origin.stage, stage) == 0 && (!found || store->runs >= found->runs))
      found = store;
  return found;
}

static bool is_scalar(const Wording *wording) {
  const TwStoreInsight *store = find_store(wording->adviser->insight, wording->hint->stage);
  return store && !tw_store_find_vector_loop(store);
}

static void add_detail(const Wording *wording, const char *sentence) {
  const char *detail = wording->hint->detail;
  wording->hint->detail = detail ? format("%s %s", detail, sentence) : format("%s", sentence);
}

static void word_scalars(const Wording *wording) {
  wording->hint->title =
      about(_("%s is computed one element at a time"), _("%s are computed one element at a time"));
}

/* For loops that are vectorized, but badly. Returns whether the first stage's are. */
static bool word_fault(const Wording *wording) {
  const char *stage = wording->hint->stage;
  const TwTrouble *spill = tw_adviser_find_trouble(wording->adviser, stage, TW_TROUBLE_SPILL);
  const TwTrouble *gather = tw_adviser_find_trouble(wording->adviser, stage, TW_TROUBLE_GATHER);
  if (spill)
    wording->hint->title = format(_("The tile of %s spills registers"), stage);
  else if (gather)
    wording->hint->title = format(_("%s strides through %s"), stage, gather->access->buffer->name);
  if (spill || gather)
    add_detail(wording, (spill ? spill : gather)->cause);
  return spill || gather;
}

/* "6 × 16": the trips of the spatial loops inside the stage's innermost reduction loop. */
static const char *measure_tile(const Wording *wording) {
  const TwInsight *insight = wording->attempt->draft.insight;
  const TwStoreInsight *store = find_store(insight, wording->hint->stage);
  const char *size = NULL;
  for (int i = store ? store->loops.count - 1 : -1; i >= 0; i--) {
    if (store->loops.at[i]->loop.is_reduction)
      break;
    long long trips = tw_insight_get_loop(insight, store->loops.at[i])->trips;
    size = size ? format("%lld × %s", trips, size) : format("%lld", trips);
  }
  return size ? size : "1";
}

static void word_tiles(const Wording *wording) {
  TwHint *hint = wording->hint;
  const char *size = measure_tile(wording);
  const TwStep *call = find_step(wording, TW_STEP_TENSORIZE, hint->stage);
  if (is_scalar(wording))
    word_scalars(wording);
  else if (!word_fault(wording))
    hint->title = about(_("The tile of %s does not suit the registers"),
                        _("The tiles of %s do not suit the registers"));
  add_detail(wording, format(_("A tile of %s sums can stay in vector registers, where each value "
                               "that is loaded serves a whole row or column of them."),
                             size));
  if (call)
    add_detail(wording,
               format(_("Tensorize hands each tile to the intrinsic %s."), call->words.at[1].text));
  const TwStep *pack = find_step(wording, TW_STEP_PACK, NULL);
  if (pack)
    add_detail(wording, format(_("%s is packed, so that it can be loaded in vectors."),
                               pack->words.at[0].text));
  hint->action = call ? _("Tile and tensorize") : _("Tile and vectorize");
  if (!wording->is_one)
    hint->entry = format(_("Compute %s in register tiles"), wording->subjects);
  else if (call)
    hint->entry =
        format(_("Compute %s in tiles of %s with %s"), hint->stage, size, call->words.at[1].text);
  else
    hint->entry = format(_("Compute %s in tiles of %s"), hint->stage, size);
}

static void word_blocks(const Wording *wording) {
  TwHint *hint = wording->hint;
  TwStrings packed = list_named(wording, TW_STEP_PACK, 0);
  bool cuts = find_step(wording, TW_STEP_SPLIT, NULL) || packed.count == 0;
  const char *operands = packed.count > 2   ? _("their operands")
                         : packed.count > 0 ? tw_name_stages(wording->arena, packed)
                                            : NULL;
  hint->title =
      cuts ? about(_("%s reads more than the cache keeps"), _("%s read more than the cache keeps"))
           : about(_("%s reads from scattered rows"), _("%s read from scattered rows"));
  if (cuts)
    add_detail(wording, _("Every row of tiles reads the same operand again. Taken a block at a "
                          "time, it is still in the cache when it is next needed."));
  if (operands)
    add_detail(wording, format(_("A pack copies %s once into the order in which the tiles read it, "
                                 "so that each cache line follows the last."),
                               packed.at[0]));
  hint->action = !operands ? _("Cut into blocks")
                 : cuts    ? _("Block and pack")
                           : _("Pack the operand");
  hint->entry = !operands          ? format(_("Block %s for the cache"), wording->subjects)
                : cuts             ? format(_("Block %s and pack %s"), wording->subjects, operands)
                : packed.count > 2 ? format(_("Pack the operands of %s"), wording->subjects)
                                   : format(_("Pack %s"), operands);
}

static void word_inlining(const Wording *wording) {
  TwHint *hint = wording->hint;
  hint->title =
      about(_("%s is stored, but read only once"), _("%s are stored, but read only once"));
  hint->detail = _("Each value goes to memory and comes back for a single use. Inlined, it is "
                   "computed where it is read, and never leaves a register.");
  hint->action = wording->is_one ? _("Inline it") : _("Inline them");
  hint->entry = format(_("Inline %s"), wording->subjects);
}

static void word_vectors(const Wording *wording) {
  TwHint *hint = wording->hint;
  const TwSchedule *schedule = wording->adviser->start.schedule;
  int lanes = wording->adviser->start.machine.vector_bytes /
              tw_type_size(tw_schedule_find_stage(schedule, hint->stage)->tensor->type);
  if (is_scalar(wording) || !word_fault(wording))
    word_scalars(wording);
  add_detail(wording, format(_("One vector instruction works on %d neighbouring elements in the "
                               "time that it takes for one."),
                             lanes));
  const TwStep *factoring = find_step(wording, TW_STEP_RFACTOR, NULL);
  if (factoring)
    add_detail(wording, format(_("For the reduction in %s, rfactor keeps a partial result in each "
                                 "lane."),
                               factoring->words.at[0].place.stage));
  hint->action = wording->is_one ? _("Vectorize it") : _("Vectorize them");
  hint->entry = format(_("Vectorize %s"), wording->subjects);
}

static void word_gather(const Wording *wording) {
  TwHint *hint = wording->hint;
  const TwStep *pack = find_step(wording, TW_STEP_PACK, NULL);
  word_fault(wording);
  add_detail(wording,
             pack ? _("A pack copies the elements into the order in which they are read.")
                  : _("With another loop innermost, neighbours are read one after another."));
  hint->action = pack ? _("Pack it") : _("Reorder the loops");
  hint->entry =
      pack ? format(_("Pack %s"), pack->words.at[0].text) : format(_("Reorder %s"), hint->stage);
}

static void word_strips(const Wording *wording) {
  TwHint *hint = wording->hint;
  TwStrings places = list_named(wording, TW_STEP_COMPUTE_AT, 1), hosts = {0};
  for (int i = 0; i < places.count; i++)
    if (!tw_strings_contain(wording->attempt->stages, places.at[i]))
      tw_append(wording->arena, &hosts, places.at[i]);
  const TwStep *epilogue = find_step(wording, TW_STEP_COMPUTE_AFTER, NULL);
  hint->title = about(_("%s is stored whole before it is read"),
                      _("%s are stored whole before they are read"));
  add_detail(wording,
             _("By then the first values have left the nearest caches. Computed a piece at "
               "a time inside the reader's loops, they are used while they are still there."));
  if (find_step(wording, TW_STEP_STORE_AT, NULL))
    add_detail(wording, _("Rows that are needed again are kept in a ring."));
  hint->action = _("Share the loops");
  if (epilogue && wording->is_one)
    hint->entry = format(_("Compute %s after each part of %s"), epilogue->words.at[0].text,
                         epilogue->words.at[1].place.stage);
  else if (hosts.count == 1 && !epilogue)
    hint->entry = format(_("Compute %s in the loops of %s"), wording->subjects, hosts.at[0]);
  else
    hint->entry = format(_("Compute %s in the loops of their readers"), wording->subjects);
}

static void word_recomputation(const Wording *wording) {
  TwHint *hint = wording->hint;
  const TwTrouble *trouble =
      tw_adviser_find_trouble(wording->adviser, hint->stage, TW_TROUBLE_RECOMPUTED);
  const TwStep *move = find_step(wording, TW_STEP_COMPUTE_AT, hint->stage);
  /* Translators: "blur is computed 3 times", or "K_packed is copied 43 times". */
  hint->title = trouble && wording->is_one
                    ? format(_("%s is %s"), hint->stage, trouble->label)
                    : about(_("%s is computed several times"), _("%s are computed several times"));
  add_detail(wording, trouble ? trouble->cause
                              : _("Values are thrown away before all their readers have run."));
  add_detail(wording, move
                          ? _("Outside those loops, the work is done once.")
                          : _("Stored further out, what one trip computed is there for the next."));
  hint->action = move ? _("Move it out") : _("Keep the values");
  hint->entry = move && wording->is_one
                    ? format(_("Compute %s at %s"), hint->stage, move->words.at[1].text)
                    : format(_("Keep the values of %s"), wording->subjects);
}

static void word_threads(const Wording *wording) {
  TwHint *hint = wording->hint;
  int threads = wording->adviser->start.machine.cores;
  hint->title = wording->is_one
                    ? format(_("%s runs on one of %d threads"), hint->stage, threads)
                    : format(_("%s run on one of %d threads"), wording->subjects, threads);
  hint->detail =
      find_step(wording, TW_STEP_SKEW, NULL)
          ? _("Its loops carry the recurrence, but the tiles along a diagonal need nothing of each "
              "other. A skew makes a loop of those tiles, which the threads can share.")
          : _("The trips of an outer loop write different elements, so each thread can take "
              "its share of them.");
  hint->action = format(_("Use %d threads"), threads);
  hint->entry = format(_("Run %s on %d threads"), wording->subjects, threads);
}

static void word_intrinsic(const Wording *wording) {
  TwHint *hint = wording->hint;
  const char *name = find_step(wording, TW_STEP_TENSORIZE, NULL)->words.at[1].text;
  hint->title = format(_("%s does not use %s, which fits it"), hint->stage, name);
  hint->detail =
      format(_("Tensorize replaces the inner loops by the C of the intrinsic %s. How fast "
               "that is, only a run can tell."),
             name);
  hint->action = _("Tensorize it");
  hint->entry = format(_("Compute %s with %s"), hint->stage, name);
}

static void word_scatter(const Wording *wording) {
  TwHint *hint = wording->hint;
  hint->title =
      about(_("%s tests every term for every element"), _("%s test every term for every element"));
  hint->detail = _("Each term belongs to one element, which its index names. Scattered, the terms "
                   "are read once, and each goes straight there.");
  hint->action = wording->is_one ? _("Scatter it") : _("Scatter them");
  hint->entry = format(_("Scatter %s"), wording->subjects);
}

static void word_time_tiles(const Wording *wording) {
  TwHint *hint = wording->hint;
  hint->title = about(_("Each step of %s reads more than the cache keeps"),
                      _("The steps of %s read more than the cache keeps"));
  add_detail(wording,
             _("A tile in time takes one piece through several steps while it is in the cache."));
  bool skews = find_step(wording, TW_STEP_SKEW, NULL);
  if (skews)
    add_detail(wording, _("A skew slants the tiles, so that each finds its neighbours computed."));
  hint->action = skews ? _("Skew and tile") : _("Tile in time");
  hint->entry = format(_("Tile %s in time"), wording->subjects);
}

TwHint tw_word_hint(TwArena *arena, const TwAdviser *adviser, TwHintKind kind,
                    const TwHintAttempt *attempt) {
  TwHint hint = {kind, .stage = tw_arena_strdup(arena, attempt->stages.at[0]),
                 .steps = tw_steps_format(arena, attempt->draft.steps), .gain = attempt->gain};
  for (int i = 0; i < attempt->draft.steps.count; i++)
    tw_append(arena, &hint.cure, tw_step_copy(arena, attempt->draft.steps.at[i]));
  const TwStoreInsight *store = find_store(adviser->insight, hint.stage);
  if (store && store->innermost && g_strcmp0(store->innermost->origin.stage, hint.stage) == 0 &&
      store->innermost->origin.loop && (kind == TW_HINT_SCALAR || kind == TW_HINT_STRIDED))
    hint.loop = tw_arena_strdup(arena, store->innermost->origin.loop);
  Wording wording = {arena,
                     adviser,
                     attempt,
                     &hint,
                     attempt->stages.count == 1,
                     tw_name_stages(arena, attempt->stages)};
  switch (kind) {
  case TW_HINT_RECOMPUTED: word_recomputation(&wording); break;
  case TW_HINT_UNTILED: word_tiles(&wording); break;
  case TW_HINT_UNBLOCKED: word_blocks(&wording); break;
  case TW_HINT_READ_ONCE: word_inlining(&wording); break;
  case TW_HINT_SCALAR: word_vectors(&wording); break;
  case TW_HINT_STRIDED: word_gather(&wording); break;
  case TW_HINT_FAR_FROM_READER: word_strips(&wording); break;
  case TW_HINT_IDLE_CORES: word_threads(&wording); break;
  case TW_HINT_INTRINSIC: word_intrinsic(&wording); break;
  case TW_HINT_UNSCATTERED: word_scatter(&wording); break;
  case TW_HINT_UNTILED_IN_TIME: word_time_tiles(&wording); break;
  case TW_HINT_OFF_DEVICE:
  case TW_HINT_TOUCHED:
  case TW_HINT_UNPIPELINED: g_assert_not_reached();
  }
  return hint;
}
