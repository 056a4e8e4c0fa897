/* The effect of each kind of step, as apply.h describes them. The words of a step are in the order
 * of its row in core/language/step-kinds.c. */
#pragma once

#include "core/schedule/words.h"

/* loops.c */
bool tw_apply_split(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_tile(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_fuse(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_reorder(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_skew(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_mark(TwPlan *plan, const TwStep *step, TwLoopMark mark, GError **error);
bool tw_apply_pipeline(TwPlan *plan, const TwStep *step, GError **error);

/* places.c */
bool tw_apply_inline(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_at(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_with(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_compute_after(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_store_at(TwPlan *plan, const TwStep *step, GError **error);

/* memory.c */
/* Puts the stage in the memory that the step's `scope=` names, if it has one. */
bool tw_apply_scope(TwPlan *plan, TwPlanStage *stage, const TwStep *step, GError **error);
bool tw_place_write_cache(TwPlan *plan, TwPlanStage *cache, const TwVar *place, GError **error);
bool tw_apply_cache_write(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_cache_read(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_reorder_storage(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_prefetch(TwPlan *plan, const TwStep *step, GError **error);

/* packs.c */
bool tw_apply_pack(TwPlan *plan, const TwStep *step, GError **error);
/* For a pack that `step` has moved. The steps on those of its loops that remain still hold. */
bool tw_lay_out_again(TwPlan *plan, TwPlanStage *pack, const TwStep *step, GError **error);

/* rfactor.c */
bool tw_apply_rfactor(TwPlan *plan, const TwStep *step, GError **error);

/* scatter.c */
bool tw_apply_scatter(TwPlan *plan, const TwStep *step, GError **error);
/* Gives a scattered partial stage a layout, if it has none, in which threads share no line. */
void tw_keep_copies_apart(const TwPlan *plan, TwPlanStage *stage);

/* extract.c */
bool tw_apply_extract(TwPlan *plan, const TwStep *step, GError **error);

/* calls.c */
bool tw_apply_tensorize(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_fill(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_reload(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_replacement(TwPlan *plan, const TwStep *step, GError **error);
bool tw_apply_pass(TwPlan *plan, const TwStep *step, GError **error);
