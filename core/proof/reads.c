/* Finding the last write is costly. So each read is first held against every write to its address
 * that could be the last, and only if one of those would be wrong is the last one worked out. */
#include "core/proof/reads.h"

#include "core/proof/tuples.h"

#include <isl/flow.h>

typedef enum { OTHER_ELEMENT, OTHER_RUN, STALE, FLAW_COUNT } Flaw;

typedef struct {
  TwProver *prover;
  const TwAffine *affine;
  TwMember read;
  int depth; /* the read and its last write are in one iteration of this many loops */
} Trace;

/* The points (outer `depth` loops, address) of a write. */
static isl_set *get_written(TwArena *arena, TwAccess *write, int depth) {
  if (!write->written[depth]) {
    TwMember member = tw_member(write, 0);
    isl_set *written = isl_set_project_out(isl_set_copy(write->points), isl_dim_set, member.element,
                                           member.end - member.element);
    written = isl_set_project_out(written, isl_dim_set, depth, member.address - depth);
    write->written[depth] = tw_set_keep(arena, tw_set_tidy(written));
  }
  return isl_set_copy(write->written[depth]);
}

/* Likewise, with what earlier iterations of the innermost of those loops have written. */
static isl_set *get_written_earlier(TwArena *arena, TwAccess *write, int depth) {
  isl_set *written = isl_set_insert_dims(get_written(arena, write, depth), isl_dim_set, depth, 1);
  written = tw_tuples_less(written, depth - 1, depth);
  return tw_set_tidy(isl_set_project_out(written, isl_dim_set, depth - 1, 1));
}

static isl_set *subtract_written(const Trace *trace, isl_set *unwritten, isl_set *written,
                                 int depth) {
  TwMember read = trace->read;
  written = isl_set_insert_dims(written, isl_dim_set, depth, read.address - depth);
  written = isl_set_add_dims(written, isl_dim_set, read.end - read.element);
  return tw_set_prune(isl_set_subtract(unwritten, written));
}

/* An update is never the first to write its address, or its own read fails. */
static bool can_be_first(const TwAccess *write, const TwAccess *read) {
  return write->tensor == read->tensor && write->site->origin.role != TW_ROLE_UPDATE;
}

/* Looks for writes earlier in the text, then for those of earlier iterations, from the inside out.
 * Lowers the depth of the trace to that of the writes which it needs. */
static isl_set *find_unwritten(Trace *trace) {
  TwArena *arena = trace->prover->arena;
  const TwAccess *read = trace->read.access;
  TwAccesses writes = read->buffer->writes;
  isl_set *unwritten = tw_set_prune(isl_set_copy(read->points));
  for (int earlier = 0; earlier < 2; earlier++) {
    for (int depth = read->site->loops.count; depth >= read->buffer->depth + earlier; depth--) {
      for (int i = 0; i < writes.count && !tw_set_is_plainly_empty(unwritten); i++) {
        TwAccess *write = writes.at[i];
        int common = tw_sites_count_common_loops(write->site, read->site);
        bool counts =
            earlier ? common >= depth : common == depth && write->site->order < read->site->order;
        if (!counts || !can_be_first(write, read))
          continue;
        unwritten = subtract_written(trace, unwritten,
                                     earlier ? get_written_earlier(arena, write, depth)
                                             : get_written(arena, write, depth),
                                     depth);
        trace->depth = MIN(trace->depth, depth - earlier);
      }
    }
  }
  return unwritten;
}

static isl_set *keep_none(isl_set *tuples) {
  isl_set *none = isl_set_empty(isl_set_get_space(tuples));
  isl_set_free(tuples);
  return none;
}

/* Of the triples, those in which the update goes to another place than the write. */
static isl_set *keep_elsewhere(isl_set *triples, TwMember write, TwMember update, int depth) {
  const TwBuffer *buffer = write.access->buffer;
  if (update.access->buffer != buffer)
    return triples;
  isl_set *other_allocation = tw_tuples_differ(isl_set_copy(triples), write.loops + depth,
                                               update.loops + depth, buffer->depth - depth);
  return isl_set_union_disjoint(other_allocation, tw_tuples_differ(triples, write.address, update.address,
                                                          write.element - write.address));
}

/* The triples of `pairs` and an update that the read should see, but which comes after the write.
 * One to the same place before the read does not count: it only shows that the write is not last.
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
  triples = tw_tuples_in_order(keep_elsewhere(triples, write, update, depth), write, update, depth);
  return isl_set_union_disjoint(later, tw_tuples_in_order(triples, update, read, trace->depth));
}

/* The tuples that start with one of `pairs`, whose write would be wrong for their read. Stops at
 * the first that it finds. */
static isl_set *find_flawed(const Trace *trace, isl_set *pairs, TwMember write, Flaw flaw) {
  TwMember read = trace->read;
  const TwTensor *tensor = read.access->tensor;
  if (write.access->tensor != tensor || (!tensor && !write.access->is_zero) ||
      (read.access->is_partial && !write.access->is_partial))
    return tw_tuples_in_order(pairs, write, read, trace->depth);
  if (flaw == OTHER_ELEMENT)
    return tw_tuples_in_order(
        tw_tuples_differ(pairs, read.element, write.element, read.end - read.element), write, read,
        trace->depth);
  if (!write.access->is_partial)
    return keep_none(pairs);
  const TwDefinition *definition = tw_prover_find_definition(trace->prover, tensor);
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
    missed = tw_tuples_in_order(missed, write, read, trace->depth);
  }
  isl_set_free(pairs);
  return missed;
}

static bool can_be_last(const Trace *trace, const TwAccess *write) {
  const TwSite *reader = trace->read.access->site;
  int common = tw_sites_count_common_loops(write->site, reader);
  return common > trace->depth || (common == trace->depth && write->site->order < reader->order);
}

static bool is_any_write_flawed(const Trace *trace, const TwAccess *writes) {
  TwMember write = tw_member(writes, trace->read.end);
  g_autoptr(isl_set) pairs = tw_tuples_extend(isl_set_copy(trace->read.access->points), writes);
  pairs = tw_tuples_same_address(pairs, trace->read, write, trace->depth);
  for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++)
    if (!tw_set_is_empty(find_flawed(trace, isl_set_copy(pairs), write, flaw)))
      return true;
  return false;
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
  const TwSite *a = ((TwAccess *)first)->site, *b = ((TwAccess *)second)->site;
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
  isl_ctx_reset_operations(prover->ctx);
  Trace trace = {prover, affine, tw_member(read, 0), read->site->loops.count};
  if (!require_none(&trace, find_unwritten(&trace),
                    read->site == &prover->top ? _("An element of %s is never written.")
                                               : _("The read of %s comes before any write.")))
    return false;
  TwAccesses candidates = {0};
  bool is_in_doubt = false;
  for (int i = 0; i < read->buffer->writes.count; i++) {
    TwAccess *write = read->buffer->writes.at[i];
    if (can_be_last(&trace, write)) {
      tw_append(prover->arena, &candidates, write);
      is_in_doubt = is_in_doubt || is_any_write_flawed(&trace, write);
    }
  }
  return !is_in_doubt || check_last_writes(&trace, candidates);
}

bool tw_check_outputs(TwProver *prover, TwTensors outputs) {
  for (int i = 0; i < outputs.count; i++) {
    const TwTensor *tensor = outputs.at[i];
    const TwStage *stage = tw_prover_find_definition(prover, tensor)->stage;
    TwSite whole = prover->top;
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
