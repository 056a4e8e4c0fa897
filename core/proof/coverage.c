/* Shows that reads are preceded by writes without ordering their instances, which is what costs
 * time. A write is projected onto the loops that it shares with the read: "in iteration io,
 * these addresses get these elements". If it is earlier in the text, all that has happened
 * before the read, and is subtracted from the read's points. What is left may come from earlier
 * iterations of a shared loop, as with a sliding window. What is left after that is read before
 * it is written. */
#include "core/proof/coverage.h"

#include <isl/local_space.h>

bool tw_write_suits(const TwAccess *write, const TwAccess *read) {
  return write->tensor == read->tensor && (read->tensor || write->is_zero) &&
         (write->is_partial || !read->is_partial);
}

bool tw_write_supplies(const TwAccess *write, const TwAccess *read) {
  return tw_write_suits(write, read) && write->site->origin.role != TW_ROLE_UPDATE;
}

/* The points (outer `depth` loops, address, element) of a write. */
static isl_set *get_written(TwArena *arena, TwAccess *write, int depth) {
  g_assert(depth >= 0 && depth <= write->site->loops.count);
  if (!write->written[depth]) {
    isl_set *written = isl_set_project_out(isl_set_copy(write->points), isl_dim_set, depth,
                                           write->site->loops.count - depth);
    write->written[depth] = tw_set_keep(arena, tw_set_tidy(written));
  }
  return isl_set_copy(write->written[depth]);
}

TwAccess *tw_access_coarsen(TwArena *arena, TwAccess *access, int depth) {
  TwAccessSite *site = tw_clone(arena, TwAccessSite, access->site);
  TwAccess *coarse = tw_clone(arena, TwAccess, access);
  site->loops.count = depth;
  coarse->site = site;
  coarse->points = tw_set_keep(arena, get_written(arena, access, depth));
  return coarse;
}

/* Like get_written, with what earlier iterations of the innermost of the loops have written. */
static isl_set *get_written_earlier(TwArena *arena, TwAccess *write, int depth) {
  isl_set *written = isl_set_insert_dims(get_written(arena, write, depth), isl_dim_set, depth, 1);
  written = tw_tuples_less(written, depth - 1, depth);
  return tw_set_tidy(isl_set_project_out(written, isl_dim_set, depth - 1, 1));
}

/* Drops the tuples whose `depth` loops from `loops`, with the place of `read`, are in `written`. */
static isl_set *subtract_written(isl_set *tuples, isl_set *written, int loops, int depth,
                                 TwMember read) {
  written = isl_set_align_params(written, isl_set_get_space(tuples));
  tuples = isl_set_align_params(tuples, isl_set_get_space(written));
  isl_space *space = isl_set_get_space(tuples);
  isl_multi_aff *pick = isl_multi_aff_zero(
      isl_space_map_from_domain_and_range(isl_space_copy(space), isl_set_get_space(written)));
  for (int i = 0; i < depth + read.end - read.address; i++)
    pick = isl_multi_aff_set_at(
        pick, i,
        isl_aff_var_on_domain(isl_local_space_from_space(isl_space_copy(space)), isl_dim_set,
                              i < depth ? loops + i : read.address + i - depth));
  isl_space_free(space);
  return tw_set_prune(isl_set_subtract(tuples, isl_set_preimage_multi_aff(written, pick)));
}

/* Looks for writes earlier in the text, then for those of earlier iterations, from the inside out.
 */
isl_set *tw_find_unwritten(TwArena *arena, const TwAccess *read, int *depth) {
  TwAccesses writes = read->buffer->writes;
  isl_set *unwritten = tw_set_prune(isl_set_copy(read->points));
  *depth = read->site->loops.count;
  for (int earlier = 0; earlier < 2; earlier++) {
    for (int level = read->site->loops.count; level >= read->buffer->depth + earlier; level--) {
      for (int i = 0; i < writes.count && !tw_set_is_plainly_empty(unwritten); i++) {
        TwAccess *write = writes.at[i];
        int common = tw_sites_count_common_loops(write->site, read->site);
        bool counts =
            earlier ? common >= level : common == level && write->site->order < read->site->order;
        if (!counts || !tw_write_supplies(write, read))
          continue;
        isl_set *written = (earlier ? get_written_earlier : get_written)(arena, write, level);
        unwritten = subtract_written(unwritten, written, 0, level, tw_member(read, 0));
        *depth = MIN(*depth, level - earlier);
      }
    }
  }
  return unwritten;
}

/* Whether `site` never runs between the other two, in one iteration of their `depth` loops. */
static bool is_outside(const TwAccessSite *site, const TwAccessSite *first,
                       const TwAccessSite *last, int depth) {
  return (site->order < first->order && tw_sites_count_common_loops(site, first) <= depth) ||
         (site->order > last->order && tw_sites_count_common_loops(site, last) <= depth);
}

isl_set *tw_drop_written_back(TwArena *arena, isl_set *tuples, TwMember read, TwMember update) {
  const TwProvedBuffer *buffer = read.access->buffer;
  const TwAccessSite *updater = update.access->site;
  for (int i = 0; i < buffer->writes.count && !tw_set_is_plainly_empty(tuples); i++) {
    TwAccess *write = buffer->writes.at[i];
    int depth = tw_sites_count_common_loops(write->site, updater);
    if (tw_write_supplies(write, read.access) && write->site->order > updater->order &&
        depth >= buffer->depth && is_outside(read.access->site, updater, write->site, depth))
      tuples =
          subtract_written(tuples, get_written(arena, write, depth), update.loops, depth, read);
  }
  return tuples;
}
