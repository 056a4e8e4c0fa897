/* What each kind of step does to a plan. They refuse only what cannot be stated in a plan; whether
 * the result is legal is for lowering to say. */
#pragma once

#include "core/schedule/words.h"

/* loops.c */
bool tw_apply_split(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_tile(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_fuse(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_reorder(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_vectorize(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_unroll(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_parallel(TwPlan *plan, const TwStep *step, GError **error);

/* places.c */
bool tw_apply_inline(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_at(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_with(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_after(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_store_at(TwPlan *plan, const TwStep *step, GError **error);

/* memory.c */
bool tw_place_write_cache(TwPlan *plan, TwPlanStage *cache, const TwVar *place, GError **error);
bool tw_apply_cache_write(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_cache_read(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_pack(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_reorder_storage(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_prefetch(TwPlan *plan, const TwStep *step, GError **error);

/* rfactor.c */
bool tw_apply_rfactor(TwPlan *plan, const TwStep *step, GError **error);

/* calls.c */
bool tw_apply_tensorize(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_replace_load(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_replace_store(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_pass(TwPlan *plan, const TwStep *step, GError **error);
