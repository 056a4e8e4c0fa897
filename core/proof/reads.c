/* Array dataflow analysis: the last write to the address of a read must have claimed the element
 * that the read stands for. With a buffer of two rows,
 *
 *   for y:  p[(y + 1) % 2] = …   claims P[y + 1]
 *           Q[y] = p[y % 2] + …  wants P[y]
 *
 * the last write is that of iteration y - 1, which claimed P[y]; and y = 0 needs a write before
 * the loop.
 *
 * isl can find last writes exactly, but slowly. So there are three steps:
 *
 * 1. Every read has some earlier write of its element at its address (coverage.c). This also
 *    gives the number of loops whose iteration the two share, which narrows the search.
 * 2. If no write that could be the last has a flaw, the read is right (may_be_flawed). A flawed
 *    write claims another element, or is part of another run of a reduction, or is stale: it lacks
 *    an update that the read should see.
 * 3. Otherwise isl finds the last writes, and only those are examined (check_last_writes).
 *
 * A read outside its buffer has no earlier write, so it fails step 1.
 *
 * The end of the function counts as a read of every element of the outputs. */
#include "core/proof/reads.h"

#include "core/proof/coverage.h"

#include <isl/flow.h>

/* Why a write would be the wrong one for a read to see. */
typedef enum {
  OTHER_ELEMENT, /* it claims another element, or none */
  OTHER_RUN,     /* it is a partial result of an earlier run */
  STALE,         /* it lacks an update that the read should see */
  FLAW_COUNT,
} Flaw;

typedef struct {
  TwProver *prover;
  const TwAffine *affine;
  TwMember read;
  int depth; /* the read and its last write are in one iteration of this many loops */
} Trace;

static isl_set *keep_none(isl_set *tuples) {
  isl_set *none = isl_set_empty(isl_set_get_space(tuples));
  isl_set_free(tuples);
  return none;
}

/* The triples of `pairs` and an update that the read should see, but which comes after the write.
 * One to the same address before the read does not count: it only shows that the write is not last.
 */
static isl_set *find_missed(const Trace *trace, isl_set *pairs, TwMember write,
                            const TwAccess *updates, int run_depth) {
  TwMember read = trace->read, update = tw_member(updates, write.end);
  isl_set *triples =
      tw_tuples_same_element(tw_tuples_extend(pairs, updates), write, update, run_depth);
  int shared = MIN(run_depth, trace->depth);
  isl_set *later = read.access->is_partial
                       ? keep_none(isl_set_copy(triples))
                       : tw_tuples_in_order(isl_set_copy(triples), read, update, shared);
  /* An update between the two is in the same iteration of the loops that they share. */
  if (tw_sites_count_common_loops(write.access->site, updates->site) < trace->depth)
    triples = keep_none(triples);
  int depth = MAX(run_depth, trace->depth);
  triples = tw_tuples_equal(triples, write.loops, update.loops, depth);
  if (updates->buffer == write.access->buffer)
    triples =
        tw_tuples_differ(triples, write.address, update.address, write.element - write.address);
  triples = tw_drop_written_back(trace->prover->arena, triples, read, update);
  triples = tw_tuples_in_order(triples, write, update, depth);
  return isl_set_union_disjoint(later, tw_tuples_in_order(triples, update, read, trace->depth));
}

/* The tuples that start with one of `pairs`, whose write would be wrong for their read. Stops at
 * the first that it finds. */
static isl_set *find_flawed(const Trace *trace, isl_set *pairs, TwMember write, Flaw flaw) {
  TwMember read = trace->read;
  const TwTensor *tensor = read.access->tensor;
  if (flaw == OTHER_ELEMENT && tw_write_suits(write.access, read.access))
    pairs = tw_tuples_differ(pairs, read.element, write.element, read.end - read.element);
  if (flaw == OTHER_ELEMENT)
    return tw_tuples_in_order(pairs, write, read, trace->depth);
  if (!write.access->is_partial || !tw_write_suits(write.access, read.access))
    return keep_none(pairs);
  const TwTensorDefinition *definition = tw_prover_find_definition(trace->prover, tensor);
  if (flaw == OTHER_RUN) {
    int count = read.access->is_partial ? definition->run_depth - trace->depth : 0;
    return tw_tuples_in_order(
        tw_tuples_differ(pairs, read.loops + trace->depth, write.loops + trace->depth, count),
        write, read, trace->depth);
  }
  isl_set *missed = keep_none(isl_set_copy(pairs));
  for (int i = 0; i < definition->updates.count && tw_set_is_plainly_empty(missed); i++) {
    isl_set_free(missed);
    missed = find_missed(trace, isl_set_copy(pairs), write, definition->updates.at[i],
                         definition->run_depth);
  }
  isl_set_free(pairs);
  return missed;
}

static bool can_be_last(const Trace *trace, const TwAccess *write) {
  const TwAccessSite *reader = trace->read.access->site;
  int common = tw_sites_count_common_loops(write->site, reader);
  return common > trace->depth || (common == trace->depth && write->site->order < reader->order);
}

static TwAccess *coarsen(const Trace *trace, TwAccess *write) {
  int depth = tw_sites_count_common_loops(write->site, trace->read.access->site);
  return tw_access_coarsen(trace->prover->arena, write, depth);
}

static isl_set *pair_up(const Trace *trace, TwMember write) {
  isl_set *pairs = tw_tuples_extend(isl_set_copy(trace->read.access->points), write.access);
  return tw_tuples_same_address(pairs, trace->read, write, trace->depth);
}

/* Whether a write of something else may come after a write of the element. Where the loops that
 * they share with the read do not tell, it is taken to. */
static bool may_overwrite(const Trace *trace, TwAccess *writes) {
  TwMember read = trace->read, write = tw_member(coarsen(trace, writes), read.end);
  g_autoptr(isl_set) others = find_flawed(trace, pair_up(trace, write), write, OTHER_ELEMENT);
  TwAccesses all = read.access->buffer->writes;
  for (int i = 0; i < all.count && !tw_set_is_plainly_empty(others); i++) {
    if (!tw_write_supplies(all.at[i], read.access) || !can_be_last(trace, all.at[i]))
      continue;
    TwMember right = tw_member(coarsen(trace, all.at[i]), write.end);
    isl_set *triples = tw_tuples_extend(isl_set_copy(others), right.access);
    triples = tw_tuples_same_address(triples, read, right, trace->depth);
    triples = tw_set_prune(tw_tuples_same_element(triples, read, right, 0));
    int told = tw_sites_count_common_loops(right.access->site, write.access->site);
    bool wins_ties = all.at[i]->site->order > writes->site->order &&
                     tw_sites_count_common_loops(all.at[i]->site, writes->site) == told;
    if (!tw_set_is_empty(tw_tuples_ascend(triples, right.loops + trace->depth,
                                          write.loops + trace->depth, told - trace->depth,
                                          !wins_ties)))
      return true;
  }
  return false;
}

static bool may_be_flawed(const Trace *trace, TwAccess *writes) {
  TwMember read = trace->read, write = tw_member(writes, read.end);
  if (may_overwrite(trace, writes))
    return true;
  if (!writes->is_partial || !tw_write_suits(writes, read.access))
    return false;
  g_autoptr(isl_set) pairs = tw_tuples_same_element(pair_up(trace, write), read, write, 0);
  return !tw_set_is_empty(find_flawed(trace, isl_set_copy(pairs), write, OTHER_RUN)) ||
         !tw_set_is_empty(find_flawed(trace, isl_set_copy(pairs), write, STALE));
}

static bool require_none(const Trace *trace, isl_set *tuples, const char *format) {
  const TwAccess *read = trace->read.access;
  TwFault fault = {.site = read->site, tuples, read->tensor, trace->read.element};
  return tw_require_none(trace->prover, trace->affine, fault, format, read->buffer->tensor->name);
}

static isl_stat check_last_write(isl_map *flow, int is_certain, void *writes, void *data) {
  const Trace *trace = data;
  const TwAccess *read = trace->read.access;
  bool is_output = read->site == &trace->prover->top;
  const char *formats[FLAW_COUNT] = {
      [OTHER_ELEMENT] = is_output
                            ? _("%s ends with another value in place of an element.")
                            : _("The read of %s finds another value in place of its element."),
      [OTHER_RUN] = _("The read of %s finds the partial result of an earlier iteration."),
      [STALE] = is_output ? _("%s ends with an unfinished reduction.")
                          : _("The read of %s misses terms of its reduction."),
  };
  g_autoptr(isl_set) pairs = isl_set_flatten(isl_map_wrap(isl_map_reverse(flow)));
  TwMember write = tw_member(writes, trace->read.end);
  for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
    if (!require_none(trace, find_flawed(trace, isl_set_copy(pairs), write, flaw), formats[flaw]))
      return isl_stat_error;
  return isl_stat_ok;
}

static int compare_accesses(void *first, void *second) {
  const TwAccessSite *a = ((TwAccess *)first)->site, *b = ((TwAccess *)second)->site;
  return 2 * tw_sites_count_common_loops(a, b) + (a->order < b->order);
}

/* From each point of an access to its outer `depth` loops and its address. */
static isl_map *map_to_place(const TwAccess *access, int depth) {
  TwMember member = tw_member(access, 0);
  isl_map *place = isl_set_identity(isl_set_copy(access->points));
  place = isl_map_project_out(place, isl_dim_out, member.element, member.end - member.element);
  return isl_map_project_out(place, isl_dim_out, depth, member.address - depth);
}

static bool check_last_writes(Trace *trace, TwAccesses writes) {
  const TwAccess *read = trace->read.access;
  isl_access_info *accesses = isl_access_info_alloc(map_to_place(read, trace->depth), (void *)read,
                                                    compare_accesses, writes.count);
  for (int i = 0; i < writes.count; i++)
    accesses = isl_access_info_add_source(accesses, map_to_place(writes.at[i], trace->depth), true,
                                          writes.at[i]);
  isl_flow *flow = isl_access_info_compute_flow(accesses);
  bool is_right = isl_flow_foreach(flow, check_last_write, trace) == isl_stat_ok;
  isl_flow_free(flow);
  return is_right;
}

bool tw_check_read(TwProver *prover, const TwAffine *affine, const TwAccess *read) {
  if (!tw_prover_checks(prover, tw_tensor_held(read->buffer->tensor)))
    return true;
  isl_ctx_reset_operations(prover->ctx);
  Trace trace = {prover, affine, tw_member(read, 0), .depth = 0};
  if (!require_none(&trace, tw_find_unwritten(prover->arena, read, &trace.depth),
                    read->site == &prover->top
                        ? _("An element of %s is never written.")
                        : _("The read of %s finds no earlier write of its element.")))
    return false;
  g_assert(trace.depth >= read->buffer->depth); /* no value outlives its allocation */
  TwAccesses candidates = {0};
  bool is_in_doubt = false;
  for (int i = 0; i < read->buffer->writes.count; i++) {
    TwAccess *write = read->buffer->writes.at[i];
    if (can_be_last(&trace, write)) {
      tw_append(prover->arena, &candidates, write);
      is_in_doubt = is_in_doubt || may_be_flawed(&trace, write);
    }
  }
  return !is_in_doubt || check_last_writes(&trace, candidates);
}

bool tw_check_outputs(TwProver *prover, TwTensors outputs) {
  for (int i = 0; i < outputs.count; i++) {
    const TwTensor *tensor = outputs.at[i];
    const TwStage *stage = tw_prover_find_definition(prover, tensor)->stage;
    TwAccessSite whole = prover->top;
    tw_site_enter_axes(prover, &whole, stage, stage->axes);
    isl_set *points = isl_set_flatten(isl_map_wrap(isl_set_identity(isl_set_copy(whole.domain))));
    prover->top.origin.stage = tensor->name;
    TwAccess read = {.site = &prover->top,
                     tw_site_find_buffer(&whole, tensor),
                     tensor,
                     tw_set_keep(prover->arena, points)};
    if (!tw_require_affine(prover, &whole.affine) || !tw_check_read(prover, NULL, &read))
      return false;
  }
  return true;
}
