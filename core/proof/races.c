/* Bernstein's conditions, for each pair of a write and another access to its buffer, and each
 * concurrent loop around both: no two instances have one address, the same iteration of the
 * loops outside, and different iterations of this loop. So `parallel for i: B[i / 2] = …` fails
 * at i = 0 and 1. Loops around the allocation need no check, since each of their iterations has
 * its own buffer. */
#include "core/proof/races.h"

#include "core/proof/tuples.h"

static bool check_loop(TwProver *prover, const TwAccess *writes, const TwAccess *others, int level,
                       bool are_writes) {
  const TwLoop *loop = writes->site->loops.at[level];
  const TwTensor *tensor = writes->buffer->tensor;
  g_assert(writes->buffer == others->buffer && others->site->loops.at[level] == loop);
  TwMember write = tw_member(writes, 0), other = tw_member(others, write.end);
  isl_ctx_reset_operations(prover->ctx);
  isl_set *pairs = tw_tuples_extend(isl_set_copy(writes->points), others);
  pairs = tw_tuples_same_address(pairs, write, other, level);
  pairs = writes == others ? tw_tuples_less(pairs, level, other.loops + level)
                           : tw_tuples_differ(pairs, level, other.loops + level, 1);
  if (tw_require_none(prover, NULL, (TwFault){.site = writes->site, pairs, tensor, write.address},
                      are_writes ? _("Two iterations of %s.%s write the same element of %s.")
                                 : _("One iteration of %s.%s writes an element of %s that another "
                                     "reads."),
                      loop->origin.stage, loop->origin.loop, tensor->name))
    return true;
  if (others->is_approximate)
    prover->fault =
        (TwFault){.text = tw_arena_printf(
                      prover->arena, _("A read of %s that is not affine may race with a write."),
                      tensor->name)};
  return false;
}

static bool check_pair(TwProver *prover, const TwAccess *writes, const TwAccess *others,
                       bool are_writes) {
  int common = tw_sites_count_common_loops(writes->site, others->site);
  for (int level = writes->buffer->depth; level < common; level++) {
    if (tw_loop_marks[writes->site->loops.at[level]->mark].is_concurrent &&
        !check_loop(prover, writes, others, level, are_writes))
      return false;
  }
  return true;
}

bool tw_check_races(TwProver *prover, const TwProvedBuffer *buffer) {
  for (int i = 0; i < buffer->writes.count; i++) {
    for (int j = i; j < buffer->writes.count; j++)
      if (!check_pair(prover, buffer->writes.at[i], buffer->writes.at[j], true))
        return false;
    for (int j = 0; j < buffer->shared_reads.count; j++)
      if (!check_pair(prover, buffer->writes.at[i], buffer->shared_reads.at[j], false))
        return false;
  }
  return true;
}
