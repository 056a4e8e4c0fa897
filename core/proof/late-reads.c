/* Two members of a recurrence run in the loops that they have in common, and within an iteration of
 * those in the order written. So an element is late for its reader if it is ahead in one of those
 * loops and level in all before it, or if it is level in all and its stage is not the earlier one.
 * Each of these is a set that must be empty. For S[i < n] = select(i < n - 1, S[i + 1], 0) the
 * first is { i : i < n - 1 and i + 1 > i }, whose least point has n = 2 and i = 0.
 *
 * Where data decides, data-bounds.c is asked whether the read can happen at all under those tests.
 * It may then follow loads of the recurrence itself: the first late or stray read of a run comes
 * after only such loads as found their elements finished. */
#include "core/proof/late-reads.h"

#include "core/ir/domain.h"
#include "core/proof/product-reads.h"

enum { OPERATIONS_PER_QUESTION = 400000 };

TwMemberReads tw_list_member_reads(TwArena *arena, TwStages members) {
  TwMemberReads reads = {0};
  for (int reader = 0; reader < members.count; reader++) {
    TwGuardedLoads loads =
        tw_list_guarded_loads(arena, tw_stage_get_term(arena, members.at[reader]));
    for (int i = 0; i < loads.count; i++)
      for (int source = 0; source < members.count; source++)
        if (members.at[source]->tensor == loads.at[i].load->tensor)
          tw_append(arena, &reads, (TwMemberRead){reader, source, loads.at[i]});
  }
  return reads;
}

static int count_common_loops(TwStages members, TwMemberRead read) {
  int common = members.at[read.reader]->axes.count;
  for (int i = MIN(read.reader, read.source) + 1; i <= MAX(read.reader, read.source); i++)
    common = MIN(common, members.at[i]->shared_axes);
  return common;
}

static int find_stage(TwStages stages, const TwTensor *tensor) {
  int position = stages.count - 1;
  while (position >= 0 && stages.at[position]->tensor != tensor)
    position--;
  return position;
}

const TwExpr *tw_test_is_earlier(TwArena *arena, const TwKernel *kernel, const TwExpr *load,
                                 const TwExpr *reader) {
  TwStages stages = kernel->stages;
  TwMemberRead read = {find_stage(stages, reader->tensor),
                       .source = find_stage(stages, load->tensor)};
  if (read.reader < 0 || read.source < 0 || !stages.at[read.reader]->recurrence ||
      stages.at[read.reader]->recurrence != stages.at[read.source]->recurrence)
    return NULL;
  const TwExpr *test = tw_bool(arena, read.source < read.reader);
  for (int i = count_common_loops(stages, read) - 1; i >= 0; i--) {
    const TwExpr *theirs = load->args.at[i], *mine = reader->args.at[i];
    TwOp is_behind = stages.at[read.reader]->axes.at[i].is_reversed ? TW_OP_GT : TW_OP_LT;
    test = tw_binary(arena, TW_OP_OR, tw_binary(arena, is_behind, theirs, mine),
                     tw_and(arena, tw_binary(arena, TW_OP_EQ, theirs, mine), test));
  }
  return test;
}

static const TwExpr *test_outside(TwArena *arena, const TwExpr *load) {
  const TwExpr *outside = tw_bool(arena, false);
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *below = tw_binary(arena, TW_OP_LT, load->args.at[i], tw_int(arena, 0));
    const TwExpr *above = tw_binary(arena, TW_OP_GE, load->args.at[i], load->tensor->shape.at[i]);
    outside = tw_binary(arena, TW_OP_OR, outside, tw_binary(arena, TW_OP_OR, below, above));
  }
  return outside;
}

static TwExprs list_tests(TwArena *arena, const TwStage *reader, const TwLateRead *late) {
  const TwExpr *load = late->read.load.load;
  TwExprs tests = {0};
  if (late->level == TW_OUTSIDE_TENSOR)
    tw_append(arena, &tests, test_outside(arena, load));
  for (int i = 0; i <= late->level && i < late->common; i++) {
    TwAxis axis = reader->axes.at[i];
    TwOp op = i < late->level ? TW_OP_EQ : axis.is_reversed ? TW_OP_LT : TW_OP_GT;
    tw_append(arena, &tests, tw_binary(arena, op, load->args.at[i], tw_var(arena, axis.var)));
  }
  return tests;
}

/* No index is inside an extent of 0, so only a read that never happens stays inside one. */
static bool is_ruled_out_by_data(TwOrderCheck *check, const TwStage *reader, TwGuardedLoad load) {
  const TwExpr *zero = tw_int(check->arena, 0);
  TwDoubtfulRead read = {reader, load, TW_EXPRS(zero), TW_EXPRS(zero)};
  return tw_read_stays_inside(check->data, read) ||
         tw_read_follows_from_own_products(check->kernel, read);
}

/* Fills in the rest of `late`, which names a read and a level. */
static bool may_happen(TwOrderCheck *check, const TwStage *reader, TwLateRead *late) {
  TwArena *arena = check->arena;
  TwGuardedLoad load = late->read.load;
  late->tests = list_tests(arena, reader, late);
  for (int i = 0; i < late->tests.count; i++)
    tw_append(arena, &load.guards, (TwGuard){late->tests.at[i], true});
  isl_ctx_reset_error(check->ctx);
  isl_ctx_reset_operations(check->ctx);
  isl_ctx_set_max_operations(check->ctx, OPERATIONS_PER_QUESTION);
  TwAffine affine = {.ctx = check->ctx,
                     .arena = arena,
                     .sizes = check->kernel->sizes,
                     .assumed = check->kernel->data_assumptions};
  isl_set *points = tw_affine_start(&affine, check->kernel->assumptions);
  points = tw_affine_enter_axes(&affine, points, reader->axes);
  points = tw_affine_enter_axes(&affine, points, reader->reduction_axes);
  g_autoptr(isl_set) bad = tw_narrow_to_load(&affine, points, load);
  if (isl_set_is_empty(bad) == isl_bool_true)
    return false;
  late->is_exact = affine.unknowns.count == 0 && !affine.is_inexact && !tw_load_is_indirect(load);
  if (!late->is_exact && is_ruled_out_by_data(check, reader, load))
    return false;
  isl_ctx_reset_operations(check->ctx);
  late->is_undecided =
      !tw_find_witness(arena, tw_affine_map(&affine, isl_set_copy(bad), load.load->args),
                       affine.sizes, affine.loops, &late->witness);
  return true;
}

static int64_t weigh(const TwLateRead *late) {
  int64_t sum = 0;
  for (int i = 0; i < late->witness.sizes.count; i++)
    sum += late->witness.sizes.at[i].value;
  return late->is_undecided ? INT64_MAX : sum;
}

bool tw_find_late_read(TwOrderCheck *check, TwStages members, TwMemberReads reads,
                       bool counts_outside, TwLateRead *late) {
  bool is_found = false;
  for (int i = 0; i < reads.count && !is_found; i++) {
    TwMemberRead read = reads.at[i];
    int common = count_common_loops(members, read);
    int last = read.source < read.reader ? common - 1 : common;
    for (int level = counts_outside ? TW_OUTSIDE_TENSOR : 0; level <= last; level++) {
      TwLateRead found = {read, level, .common = common};
      if (!may_happen(check, members.at[read.reader], &found) ||
          (is_found && weigh(&found) >= weigh(late)))
        continue;
      *late = found;
      is_found = true;
    }
  }
  return is_found;
}
