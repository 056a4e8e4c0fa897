/* The steps about buffers: caches, layout and prefetching. */
#include "core/base/limits.h"
#include "core/lowering/naming.h"
#include "core/schedule/effects.h"

/* Offers a cache where the stage is computed, and one that holds a single run of a reduction. */
static bool refuse_output(TwPlan *plan, const TwPlanStage *stage, const TwStep *step,
                          const TwWord *scope, GError **error) {
  TwArena *arena = plan->arena;
  const char *name = tw_plan_name_stage(arena, plan, stage->name, "_local");
  int outside = MIN(tw_plan_stage_find_reduction(stage), stage->loops.count) - 1;
  int call = tw_plan_stage_find_level(stage, stage->tensorization.loop);
  outside = call >= 0 ? MIN(outside, call - 1) : outside;
  const TwVar *places[] = {stage->place, outside >= 0 ? stage->loops.at[outside].var : NULL};
  tw_fail(error, TW_ERROR_REFUSED, &scope->where,
          _("%s is an output, whose memory belongs to the caller; `cache_write %s at PLACE -> %s "
            "scope=%s` computes it in %s and writes it back"),
          stage->name, stage->name, name, scope->text, scope->text);
  for (int i = 0; i < 1 + (outside >= 0); i++) {
    TwPlace place = tw_plan_name_place(plan, places[i]);
    tw_error_offer(
        error, tw_arena_printf(arena, _("Cache its writes at %s"), tw_place_format(arena, place)),
        TW_STEPS(tw_step(arena, TW_STEP_CACHE_WRITE, stage->name, place, name, scope->text)));
  }
  return false;
}

bool tw_apply_scope(TwPlan *plan, TwPlanStage *stage, const TwStep *step, GError **error) {
  const TwWord *scope = tw_step_find_option(step, "scope");
  if (!scope)
    return true;
  const TwMemory *memory = NULL;
  if (!g_str_equal(scope->text, "global") &&
      !(memory = tw_program_find_memory(step->program, scope->text, error))) {
    tw_error_locate(error, &scope->where);
    return false;
  }
  if (memory && stage->definition && stage->tensor->kind == TW_TENSOR_OUTPUT)
    return refuse_output(plan, stage, step, scope, error);
  if (memory != stage->memory)
    stage->memory_step = step->number;
  stage->memory = memory;
  plan->has_limited_memory |= memory && (memory->capacity > 0 || memory->is_device);
  return true;
}

/* Reads `X at PLACE -> NAME [scope=]` into a stage that has no loops yet. */
static bool read_cache(TwPlan *plan, const TwStep *step, TwPlanStage *cache, GError **error) {
  if (!(cache->tensor = tw_word_find_tensor(plan, &step->words.at[0], error)) ||
      !tw_word_find_place(plan, &step->words.at[1], &cache->place, error) ||
      !tw_word_check_new_stage(plan, &step->names.at[0], error))
    return false;
  cache->name = step->names.at[0].text;
  cache->step = step->number;
  return tw_apply_scope(plan, cache, step, error);
}

bool tw_place_write_cache(TwPlan *plan, TwPlanStage *cache, const TwVar *place, GError **error) {
  const TwPlanStage *host = tw_plan_find_producer(plan, cache->tensor);
  cache->place = place == host->place ? NULL : place;
  if (place == host->place || tw_plan_stage_find_level(host, place) >= 0)
    return true;
  g_autofree char *loops =
      tw_join_names(tw_plan_stage_list_loops(plan->arena, host), TW_MAX_LOOPS_PER_STAGE);
  return tw_fail(error, TW_ERROR_REFUSED, NULL,
                 _("the write cache of %s goes where %s is computed, which is %s, or in one of its "
                   "own loops: %s"),
                 host->name, host->name,
                 tw_place_format(plan->arena, tw_plan_name_place(plan, host->place)), loops);
}

bool tw_apply_cache_write(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage cache = {.kind = TW_STAGE_WRITE_BACK};
  const TwPlanStage *host = NULL;
  if (!read_cache(plan, step, &cache, error) ||
      !(host = tw_word_find_stage(plan, &step->words.at[0], error)))
    return false;
  if (!host->definition)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is already a copy; a write cache is for a stage that computes"),
                   host->name);
  if (host->is_inlined)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s is inlined, so it writes nothing"),
                   host->name);
  if (!tw_place_write_cache(plan, &cache, cache.place, error))
    return false;
  for (int i = 0; i < host->spatial_count; i++)
    tw_plan_add_root(plan->arena, &cache, host->roots.at[i]->name, false);
  tw_plan_put(plan, plan->stages.count, cache);
  return true;
}

bool tw_apply_cache_read(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage cache = {.kind = TW_STAGE_CACHE_READ};
  if (!read_cache(plan, step, &cache, error))
    return false;
  const TwPlanStage *source = tw_plan_find_stage(plan, step->words.at[0].text);
  if (source && source->kind == TW_STAGE_WRITE_BACK)
    return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[0].where,
                   _("%s is a write cache, which only %s and its epilogues read"), source->name,
                   source->tensor->name);
  int rank = cache.tensor->shape.count;
  if (source && source->kind == TW_STAGE_PACK) {
    cache.kind = TW_STAGE_PACK;
    cache.copied_pack = source->name;
    cache.layout_step = source->layout_step;
    cache.chosen_reader = source->chosen_reader;
    cache.chosen_read = source->chosen_read;
    rank = source->roots.count;
  }
  for (int i = 0; i < rank; i++)
    tw_plan_add_root(plan->arena, &cache, tw_arena_printf(plan->arena, "d%d", i), false);
  tw_plan_put(plan, plan->stages.count, cache);
  return true;
}

static int find_axis(const TwPlan *plan, const TwPlanStage *stage, const TwWord *word,
                     GError **error) {
  TwStrings names = {0};
  for (int i = 0; i < stage->spatial_count; i++) {
    if (g_str_equal(stage->roots.at[i]->name, word->text))
      return i;
    tw_append(plan->arena, &names, stage->roots.at[i]->name);
  }
  g_autofree char *hint = tw_suggest_names(word->text, names);
  tw_fail(error, TW_ERROR_REFUSED, &word->where, _("%s has no dimension %s.%s"), stage->name,
          word->text, hint);
  return -1;
}

bool tw_apply_reorder_storage(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  if (!stage)
    return false;
  if (stage->is_inlined)
    return tw_refuse_unstored(plan, stage, error);
  if (stage->definition && stage->tensor->kind == TW_TENSOR_OUTPUT)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s is an output, whose layout belongs to the caller"), stage->name);
  TwInts named = {0};
  bool *is_named = tw_new_array(plan->arena, bool, stage->spatial_count);
  for (int i = 1; i < step->words.count; i++) {
    int axis = find_axis(plan, stage, &step->words.at[i], error);
    if (axis < 0)
      return false;
    if (is_named[axis])
      return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[i].where, _("%s is named twice"),
                     step->words.at[i].text);
    is_named[axis] = true;
    tw_append(plan->arena, &named, axis);
  }
  TwInts order = {0};
  for (int i = 0, next = 0; i < stage->spatial_count; i++) {
    int axis = stage->storage_order.count ? stage->storage_order.at[i] : i;
    tw_append(plan->arena, &order, is_named[axis] ? named.at[next++] : axis);
  }
  stage->storage_order = order;
  return true;
}

bool tw_apply_prefetch(TwPlan *plan, const TwStep *step, GError **error) {
  const TwWord *distance = tw_step_find_option(step, "distance");
  TwPrefetch prefetch = {.distance = distance ? distance->number : 1, .step = step->number};
  TwNamedLoop loop;
  if (!tw_word_find_tensor(plan, &step->words.at[0], error) ||
      !tw_word_find_loop(plan, &step->words.at[1], &loop, error) ||
      (distance && distance->number != 0 &&
       !tw_word_read_count(distance, &prefetch.distance, error)))
    return false;
  prefetch.buffer = step->words.at[0].text;
  prefetch.place = loop.var;
  tw_append(plan->arena, &plan->prefetches, prefetch);
  return true;
}
