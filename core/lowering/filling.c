/* The elements at which some test fails are taken in pieces that do not overlap, so that no call
 * need wait for another. With the tests i < 5 and j < 3, in a tile of 8 × 8:
 *
 *   for i in 5..8, j < 8          where the first fails
 *   for i < 5, j in 3..8          where the first holds and the second fails
 *
 * An intrinsic of a fixed size cannot make such pieces. It fills the whole tile instead, if any
 * test fails there, before the other elements are written. */
#include "core/lowering/filling.h"

#include "core/analysis/linear.h"
#include "core/intrinsics/init.h"
#include "core/ir/walk.h"
#include "core/lowering/cutting.h"
#include "core/lowering/ranges.h"

const TwStmt *tw_lower_chore_calls(TwLowering *lowering, TwFiller filler, TwFlatNest nest) {
  TwRegion region = {filler.chosen.intrinsic, filler.chosen.choices, .origin = nest.store->origin,
                     .kernel = lowering->plan->kernel};
  region.origin.step = filler.chosen.step;
  nest.loops = tw_list_copy(lowering->arena, nest.loops);
  for (int i = 0; i < nest.loops.count; i++) {
    TwOrigin origin = nest.loops.at[i]->origin;
    origin.role = region.origin.role;
    nest.loops.at[i] = tw_for(lowering->arena, origin, nest.loops.at[i]->loop, NULL);
  }
  const TwStmt *calls =
      tw_cut_into_calls(lowering->facts, nest, region, filler.may_fail ? NULL : lowering->error);
  return calls && filler.init_of ? tw_restate_as_init(lowering->arena, calls, filler.init_of)
                                 : calls;
}

/* Its store writes `value`, and stands for an element only where `live` holds too. */
static TwFlatNest restate_store(TwArena *arena, TwFlatNest nest, const TwExpr *value,
                                const TwExpr *live) {
  const TwStmt *store = nest.store;
  TwClaim *claim = store->store.claim ? tw_clone(arena, TwClaim, store->store.claim) : NULL;
  if (claim)
    claim->live = tw_and(arena, claim->live, live);
  nest.store =
      tw_store(arena, store->origin, store->store.buffer, store->store.indices, value, claim);
  return nest;
}

static const TwStmt *fill_pieces(TwLowering *lowering, TwFill fill) {
  TwArena *arena = lowering->arena;
  const TwStmt *all = tw_block(arena, (TwStmts){0});
  for (int i = 0; i < fill.fringes.count; i++) {
    TwFringe fringe = fill.fringes.at[i];
    TwFlatNest piece = tw_flat_nest_narrow(arena, fill.nest, tw_negate(arena, fringe.test));
    const TwStmt *calls = tw_lower_chore_calls(lowering, fill.filler,
                                               restate_store(arena, piece, fringe.value, NULL));
    if (!calls)
      return NULL;
    all = tw_sequence(arena, all, calls);
    fill.nest = tw_flat_nest_narrow(arena, fill.nest, fringe.test);
  }
  return all;
}

static bool stays_in_buffer(TwFacts *facts, TwFlatNest nest) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs indices = nest.store->store.indices;
  int depth = tw_flat_nest_enter(facts, nest);
  bool is_inside = true;
  for (int d = 0; is_inside && d < indices.count; d++)
    is_inside = tw_facts_prove_le(facts, tw_int(arena, 0), indices.at[d]) &&
                tw_facts_prove_le(facts, tw_offset(arena, indices.at[d], 1),
                                  nest.store->store.buffer->shape.at[d]);
  tw_facts_drop_to(facts, depth);
  return is_inside;
}

/* Runs each loop to its bound, where the buffer has room for that. */
static TwFlatNest round_up(TwFacts *facts, TwFlatNest nest) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int level = nest.loops.count - 1; level >= 0; level--) {
    TwFor loop = nest.loops.at[level]->loop;
    const TwExpr *is_real = tw_binary(arena, TW_OP_LT, tw_var(arena, loop.var), loop.end);
    if (tw_expr_is_int(loop.end, NULL) || !tw_expr_equals_int(loop.begin, 0) ||
        !tw_find_loop_bound(facts, &loop, false))
      continue;
    loop.end = tw_int(arena, loop.bound);
    TwFlatNest longer = tw_flat_nest_with_loop(arena, nest, level, loop);
    if (stays_in_buffer(facts, longer))
      nest = restate_store(arena, longer, nest.store->store.value, is_real);
  }
  return nest;
}

/* A condition outside the nest that holds if `test` fails anywhere in it. */
static const TwExpr *may_fail(TwFacts *facts, TwFlatNest nest, const TwExpr *test) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *failure = tw_negate(arena, test);
  for (int level = nest.loops.count - 1; failure && level >= 0; level--) {
    const TwFor *loop = &nest.loops.at[level]->loop;
    TwFlatNest around = {.loops = {.at = nest.loops.at, .count = level}};
    int depth = tw_flat_nest_enter(facts, around);
    failure = tw_weaken_over(facts, failure, loop->var,
                             (TwInterval){loop->begin, tw_offset(arena, loop->end, -1)});
    tw_facts_drop_to(facts, depth);
  }
  return failure ? failure : tw_bool(arena, true);
}

static const TwStmt *fill_whole(TwLowering *lowering, TwFill fill) {
  TwArena *arena = lowering->arena;
  TwExprs failures = {0}, possible = {0};
  for (int i = 0; i < fill.fringes.count; i++) {
    tw_append(arena, &failures, tw_negate(arena, fill.fringes.at[i].test));
    tw_append(arena, &possible, may_fail(lowering->facts, fill.nest, fill.fringes.at[i].test));
  }
  const TwExpr *live = tw_join_operands(arena, failures, TW_OP_OR);
  TwFlatNest nest = restate_store(arena, fill.nest, fill.fringes.at[0].value,
                                  tw_expr_equals_int(live, 1) ? NULL : live);
  if (fill.owns_buffer)
    nest = round_up(lowering->facts, nest);
  tw_append(arena, &nest.tests, tw_join_operands(arena, possible, TW_OP_OR));
  return tw_lower_chore_calls(lowering, fill.filler, nest);
}

const TwStmt *tw_lower_fill(TwLowering *lowering, TwFill fill) {
  bool is_uniform = fill.fringes.count > 0;
  for (int i = 1; i < fill.fringes.count; i++)
    is_uniform &= tw_expr_equal(fill.fringes.at[i].value, fill.fringes.at[0].value);
  return is_uniform && fill.comes_first &&
                 !tw_intrinsic_takes_any_tile(lowering->arena, fill.filler.chosen.intrinsic)
             ? fill_whole(lowering, fill)
             : fill_pieces(lowering, fill);
}
