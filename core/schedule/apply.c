#include "core/schedule/apply.h"

#include "core/schedule/effects.h"

/* With no default, so that a step without an effect does not compile. */
static bool take_effect(TwPlan *plan, const TwStep *step, GError **error) {
  switch (step->kind->id) {
  case TW_STEP_SPLIT: return tw_apply_split(plan, step, error);
  case TW_STEP_TILE: return tw_apply_tile(plan, step, error);
  case TW_STEP_FUSE: return tw_apply_fuse(plan, step, error);
  case TW_STEP_REORDER: return tw_apply_reorder(plan, step, error);
  case TW_STEP_SKEW: return tw_apply_skew(plan, step, error);
  case TW_STEP_VECTORIZE: return tw_apply_mark(plan, step, TW_LOOP_VECTOR, error);
  case TW_STEP_UNROLL: return tw_apply_mark(plan, step, TW_LOOP_UNROLLED, error);
  case TW_STEP_PARALLEL: return tw_apply_mark(plan, step, TW_LOOP_PARALLEL, error);
  case TW_STEP_INLINE: return tw_apply_inline(plan, step, error);
  case TW_STEP_COMPUTE_AT: return tw_apply_compute_at(plan, step, error);
  case TW_STEP_COMPUTE_WITH: return tw_apply_compute_with(plan, step, error);
  case TW_STEP_COMPUTE_AFTER: return tw_apply_compute_after(plan, step, error);
  case TW_STEP_STORE_AT: return tw_apply_store_at(plan, step, error);
  case TW_STEP_CACHE_WRITE: return tw_apply_cache_write(plan, step, error);
  case TW_STEP_CACHE_READ: return tw_apply_cache_read(plan, step, error);
  case TW_STEP_PACK: return tw_apply_pack(plan, step, error);
  case TW_STEP_RFACTOR: return tw_apply_rfactor(plan, step, error);
  case TW_STEP_SCATTER: return tw_apply_scatter(plan, step, error);
  case TW_STEP_EXTRACT: return tw_apply_extract(plan, step, error);
  case TW_STEP_REORDER_STORAGE: return tw_apply_reorder_storage(plan, step, error);
  case TW_STEP_PREFETCH: return tw_apply_prefetch(plan, step, error);
  case TW_STEP_PIPELINE: return tw_apply_pipeline(plan, step, error);
  case TW_STEP_TENSORIZE: return tw_apply_tensorize(plan, step, error);
  case TW_STEP_FILL: return tw_apply_fill(plan, step, error);
  case TW_STEP_RELOAD: return tw_apply_reload(plan, step, error);
  case TW_STEP_REPLACE_LOAD:
  case TW_STEP_REPLACE_STORE: return tw_apply_replacement(plan, step, error);
  case TW_STEP_PASS: return tw_apply_pass(plan, step, error);
  case TW_STEP_KIND_COUNT: break;
  }
  g_assert_not_reached();
}

bool tw_plan_apply(TwPlan *plan, const TwStep *step, GError **error) {
  if (!take_effect(plan, step, error))
    return false;
  tw_plan_find_guests(plan);
  return true;
}
