/* The passes between intrinsic selection and C, in the order in which they run.
 *
 * Each that takes a function builds in `arena`, and returns one that lives there or is `func`
 * itself, never a new reference; or NULL with an error. C can be emitted without any of them but
 * tw_flatten_buffers and tw_plan_storage. */
#pragma once

#include "core/analysis/facts.h"
#include "core/target/target.h"

enum {
  TW_STACK_BUDGET = 64 * 1024, /* bytes of scratch in all the frames of one thread */
  TW_SCRATCH_ALIGN = 64,       /* of every buffer in a workspace, at least */
  TW_MAX_UNROLLED_NODES = 2000000,
};

/* Replaces each unrolled loop of constant extent with copies of its body. */
const TwFunc *tw_unroll_loops(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error);

/* Replaces each vector loop of constant extent with statements on vectors that the target has.
 * What stays scalar gets a note. In the result:
 * - all arguments of a vector operation have its lanes, but for those of RAMP and BROADCAST;
 * - a vector load or store has a vector for each index, which is evaluated lane by lane;
 * - a vector SELECT whose test is a BROADCAST is lazy. All operands of any other vector SELECT, AND
 *   or OR are safe to evaluate in every lane. */
const TwFunc *tw_vectorize_loops(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                 GError **error);
/* The note that the pass would give if it left `store` scalar even in full tiles; or NULL. `nest`
 * has had no passes, and `loop` is its outermost vector loop around the store. */
const char *tw_explain_scalar_store(TwArena *arena, const TwFunc *nest, const TwStmt *loop,
                                    const TwStmt *store, int vector_bytes);

/* Where a loop only chooses between its earlier and its later iterations, such as full tiles and
 * the short one, or a border and the interior, runs them as loops of their own with no test. */
const TwStmt *tw_partition_loops(TwFacts *facts, const TwStmt *body);

/* Holds the elements that a loop updates in every iteration in a small buffer with constant
 * offsets, which a C compiler keeps in registers. Where they outnumber the target's registers, the
 * loop is run once for each group that fits. What a recurrence passes from one iteration to the
 * next is held likewise. */
const TwFunc *tw_promote_accumulators(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                      GError **error);

/* Gives each access one offset, and each operand of a call one offset and its strides. Tensors keep
 * their shapes, but that rows of scratch may grow to whole vectors. DIV and MOD of indices become
 * QUOT and REM where the signs are proved. */
const TwFunc *tw_flatten_buffers(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                 GError **error);

/* Replaces vector accesses whose lanes are not consecutive with ones whose lanes are, and shuffles.
 * What still goes lane by lane gets a note. */
const TwFunc *tw_shuffle_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target,
                               GError **error);

/* Names common subexpressions and loop invariants with LETs, never outside their guards. */
const TwFunc *tw_introduce_lets(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                GError **error);

/* Puts each buffer on the stack, or in a numbered slot of a pool. Buffers whose lives do not
 * overlap share a slot. Inside a parallel loop, each thread has its own copy of the slot. A
 * parallel loop inside another becomes serial, with a note. */
const TwFunc *tw_plan_storage(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error);

/* The memory whose `alloc` or `address` gives the buffer's pool; NULL for the stack or the
 * workspace. */
const TwMemory *tw_buffer_get_pool(const TwTensor *buffer);
/* The bytes to which its type, its memory or an intrinsic needs it aligned. */
int tw_buffer_get_align(const TwTensor *buffer);

/* Removes scratch that nothing reads, with its stores; unused LETs; and empty loops and tests. */
const TwFunc *tw_remove_dead_code(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                  GError **error);
