/* Each question is one about meetings of reads and writes:
 *
 *   a plan is legal           if no read meets a write of its element that is not before it;
 *   x may hold y              if no write of y meets a read of x that is not before it;
 *   a dimension folds by n    if no write meets a later use of an element that is n or more behind.
 *
 * The last counts other writes among the uses, so an element is also never written late, over one
 * that is n ahead. */
#include "core/lowering/order.h"

#include "core/lowering/meetings.h"
#include "core/lowering/visits.h"

const char *tw_instance_name_element(TwArena *arena, const TwInstance *instance, const char *name) {
  return tw_name_indexed(arena, name, instance->element.at, instance->element.count);
}

const char *tw_instance_name_loops(TwArena *arena, const TwInstance *instance) {
  TwStrings parts = {0};
  for (int i = 0; i < instance->loops.count; i++) {
    TwPlace loop = instance->loops.at[i];
    int namesakes = 0;
    for (int j = 0; j < instance->loops.count; j++)
      namesakes += g_str_equal(instance->loops.at[j].loop, loop.loop);
    tw_append(arena, &parts,
              tw_arena_printf(arena, "%s = %" G_GINT64_FORMAT,
                              namesakes > 1 ? tw_place_format(arena, loop) : loop.loop,
                              instance->values.at[i]));
  }
  return tw_join_all(arena, parts);
}

static const char *name_cause(TwArena *arena, const TwConflict *conflict) {
  const char *loop = tw_place_format(arena, conflict->loop);
  if (conflict->is_race)
    return tw_arena_printf(arena,
                           _("the iterations of %s would run at once, but one needs what another "
                             "computes of %s"),
                           loop, conflict->tensor);
  if (!g_str_equal(conflict->write.stage, conflict->tensor))
    return tw_arena_printf(arena,
                           _("%s would read an element of %s before it is written back from %s, "
                             "which serves only reads that always stay in its tile"),
                           conflict->read.stage, conflict->tensor, conflict->write.stage);
  return tw_arena_printf(arena, _("%s would read an element of %s before it is computed"),
                         conflict->read.stage, conflict->tensor);
}

static bool refuse_conflict(TwLowering *lowering, const TwConflict *conflict) {
  TwArena *arena = lowering->arena;
  const char *cause = name_cause(arena, conflict);
  if (conflict->has_example)
    tw_refuse(lowering,
              conflict->rests_on_data
                  ? _("%s: for some data, %s at (%s) may read %s, which is written at (%s)%s")
                  : _("%s: %s at (%s) reads %s, which is written at (%s)%s"),
              cause, tw_instance_name_element(arena, &conflict->read, conflict->read.stage),
              tw_instance_name_loops(arena, &conflict->read),
              tw_instance_name_element(arena, &conflict->write, conflict->tensor),
              tw_instance_name_loops(arena, &conflict->write),
              tw_name_sizes(lowering, conflict->sizes));
  else
    tw_refuse(lowering, _("%s, as far as can be shown of indices that are not affine"), cause);
  tw_error_set_detail(lowering->error, TW_DETAIL_CONFLICT, conflict, arena);
  return false;
}

/* Any other source has finished its visit before its reader starts: reads.c and epilogues.c see to
 * that. */
static bool is_interleaved(const TwStageRead *read) {
  const TwStageNode *source = read->source;
  if (!source || !source->stage->definition)
    return false;
  if (tw_read_find_follower(read))
    return tw_stage_node_keeps_its_past(source);
  return source->stage->definition->recurrence ||
         tw_site_is_within(tw_stage_node_get_body(read->reader), source->sites[0]);
}

/* The questions about each read that runs among the writes of its source, with the read first. */
typedef TW_LIST(TwOrderQuestion) OrderQuestions;

static OrderQuestions list_flows(TwLowering *lowering) {
  OrderQuestions questions = {0};
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    TwReads reads = lowering->placement->nodes.at[i]->reads;
    for (const TwStageRead *read = reads.at; read < reads.at + reads.count; read++) {
      if (!is_interleaved(read))
        continue;
      TwInstances loads = tw_list_reading_instances(lowering, read->reader, read->tensor);
      TwInstanceSets writes =
          tw_list_writing_instances(lowering, tw_get_holder(lowering, read), NULL);
      const TwSite *visit = tw_site_find_common(tw_stage_node_get_leader(read->source)->place,
                                                tw_instances_get_site(&loads));
      for (int j = 0; j < writes.count; j++)
        tw_append(lowering->arena, &questions,
                  (TwOrderQuestion){loads, writes.at[j], visit, .is_flow = true});
    }
  }
  return questions;
}

bool tw_check_order(TwLowering *lowering) {
  OrderQuestions flows = list_flows(lowering);
  for (int i = 0; i < flows.count; i++) {
    const TwConflict *conflict = tw_find_conflict(lowering, &flows.at[i]);
    if (conflict)
      return refuse_conflict(lowering, conflict);
  }
  return true;
}

TwDependences tw_list_dependences(TwLowering *lowering) {
  OrderQuestions flows = list_flows(lowering);
  TwDependences dependences = {0};
  for (const TwOrderQuestion *flow = flows.at; flow < flows.at + flows.count; flow++) {
    if (flow->second.initialized)
      continue;
    TwOrderQuestion question = {flow->second, flow->first, lowering->placement->root,
                                .is_flow = true};
    TwDependences own = tw_find_flows(lowering, &question, flow->within);
    for (int i = 0; i < own.count; i++)
      tw_append(lowering->arena, &dependences, own.at[i]);
  }
  return dependences;
}

/* The questions about each write to the node's buffer and each later use of that buffer. */
static OrderQuestions list_lifetimes(TwLowering *lowering, const TwStageNode *node,
                                     const TwSite *within) {
  TwInstanceSets writes = tw_list_writing_instances(lowering, node, NULL);
  TwInstanceSets uses = writes;
  for (int i = 0; i < node->readers.count; i++)
    tw_append(lowering->arena, &uses,
              tw_list_reading_instances(lowering, node->readers.at[i].reader,
                                        node->readers.at[i].tensor));
  OrderQuestions questions = {0};
  for (int i = 0; i < writes.count * uses.count; i++)
    tw_append(
        lowering->arena, &questions,
        (TwOrderQuestion){writes.at[i / uses.count], uses.at[i % uses.count], .within = within});
  return questions;
}

int64_t tw_find_least_fold(TwLowering *lowering, const TwStageNode *node, int dimension,
                           const TwSite *store) {
  OrderQuestions questions = list_lifetimes(lowering, node, store);
  TwDistance reach = {0}; /* from a write to a later use */
  for (int i = 0; i < questions.count; i++)
    tw_widen_reach(lowering, &questions.at[i], dimension, &reach);
  int64_t nearer = MIN(-reach.low, reach.high);
  return nearer < TW_FAR ? nearer + 1 : 0;
}

const TwSite *tw_find_innermost_store(TwLowering *lowering, const TwStageNode *node) {
  OrderQuestions questions = list_lifetimes(lowering, node, node->store);
  const TwSite *site = tw_stage_node_get_body(node)->parent;
  for (int i = 0; i < node->readers.count; i++)
    site = tw_site_find_common(site, tw_stage_node_get_body(node->readers.at[i].reader));
  for (int i = 0; i < questions.count && site != node->store; i++) {
    const TwSite *place = tw_find_meeting_place(lowering, &questions.at[i]);
    site = place ? tw_site_find_common(site, place) : site;
  }
  return site;
}

const TwConflict *tw_find_overwritten_read(TwLowering *lowering, const TwStageNode *output,
                                           const TwTensor *input, const TwExpr *is_written) {
  TwInstanceSets writes = tw_list_writing_instances(lowering, output, is_written);
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *node = lowering->placement->nodes.at[i];
    TwReads reads = node->reads;
    TwReads borrowed = tw_get_region(lowering, node)->borrowed;
    for (int j = 0; j < borrowed.count; j++)
      tw_append(lowering->arena, &reads, borrowed.at[j]);
    for (const TwStageRead *read = reads.at; read < reads.at + reads.count; read++) {
      for (int j = 0; !read->source && tw_tensor_held(read->tensor) == input && j < writes.count;
           j++) {
        TwOrderQuestion question = {writes.at[j],
                                    tw_list_reading_instances(lowering, node, read->tensor),
                                    .within = lowering->placement->root};
        const TwConflict *conflict = tw_find_conflict(lowering, &question);
        if (conflict)
          return conflict;
      }
    }
  }
  return NULL;
}
