/* Finds where each stage gets each tensor. A read is served by the innermost copy of that tensor
 * around it, or else by the stage that computes the tensor. A copy's own reads are found when it
 * gets its first reader, since a pack serves that reader's read and inherits its index.
 *
 * Two kinds of copy change the values of their readers here, so that later phases need not know:
 * - One of an inlined stage. Inlining has left the loads of that stage. Those that no copy serves
 *   are written out now, and so is the value of the outermost copy, which computes the stage.
 * - A pack of one read among several. In A[i, k] * A[j, k] with read=2, the second load becomes one
 *   of an alias, a tensor that `holds` A. So each tensor still has one source in each stage. */
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/lowering/placer.h"

typedef struct {
  TwStagePlacer *placer;
  TwStageNodes copies;
  const TwTensor **aliases; /* by node: for the reads that a choosy pack serves */
  bool changes_values;
  int growth;
  bool has_failed;
} SourceFinder;

/* A read, and what `reader=` and `read=` call it; a box that is copied has neither. */
typedef struct {
  const TwExpr *load;
  const char *stage;
  int number;
} NamedRead;

/* The walk over the value of one stage. */
typedef struct {
  SourceFinder *finder;
  TwStageNode *node;
  TwExprs seen; /* its different loads so far */
} ValueWalk;

static const TwExpr *connect_value(SourceFinder *finder, TwStageNode *node, const TwExpr *value);

static bool is_choosy(const TwPlanStage *copy) {
  return copy->chosen_read > 0 || copy->chosen_reader;
}

/* Of two copies in one place, the later copies from the earlier. */
static bool serves(const TwStageNode *copy, const TwStageNode *reader, NamedRead read) {
  const TwPlanStage *stage = copy->stage;
  const TwSite *body = tw_stage_node_get_body(reader);
  if (!tw_site_is_within(body, copy->place) || tw_site_is_within(body, copy->sites[0]) ||
      (stage->chosen_read > 0 && stage->chosen_read != read.number) ||
      (stage->chosen_reader && g_strcmp0(stage->chosen_reader, read.stage) != 0))
    return false;
  return !tw_stage_node_is_read_copy(reader) || reader->stage->tensor != stage->tensor ||
         reader->place != copy->place || copy->index < reader->index;
}

/* A copy of a member is of use to its recurrence only inside the loops of that. One of a member
 * that is inlined would hide from closure.c what it reads. */
static bool is_beyond_recurrence(const SourceFinder *finder, const TwStageNode *copy,
                                 const TwStageNode *reader) {
  const TwPlanStage *copied =
      tw_plan_find_producer(finder->placer->lowering->plan, copy->stage->tensor);
  if (!copied || !copied->recurrence)
    return false;
  for (int i = 0; i < finder->placer->nodes.count; i++) {
    const TwStageNode *member = &finder->placer->nodes.at[i];
    if (member->stage->recurrence == copied->recurrence)
      return tw_site_is_in_recurrence(tw_stage_node_get_body(reader), member) &&
             (copied->is_inlined || !tw_site_is_in_recurrence(copy->place, member));
  }
  return false;
}

static const TwStageNode *find_source(const SourceFinder *finder, const TwStageNode *reader,
                                      const TwTensor *tensor, NamedRead name) {
  TwStageRead read = {reader, tensor, g_hash_table_lookup(finder->placer->node_of_tensor, tensor)};
  if (tw_read_find_follower(&read))
    return read.source;
  for (int i = 0, depth = 0; i < finder->copies.count; i++) {
    const TwStageNode *copy = finder->copies.at[i];
    if (copy->stage->tensor == tensor && copy->place->depth >= depth &&
        serves(copy, reader, name) && !is_beyond_recurrence(finder, copy, reader)) {
      read.source = copy;
      depth = copy->place->depth;
    }
  }
  return read.source;
}

static void connect_copy(SourceFinder *finder, TwStageNode *copy, NamedRead served);

/* Returns the tensor that the reader must load. */
static const TwTensor *add_read(SourceFinder *finder, TwStageNode *reader, const TwTensor *tensor,
                                const TwStageNode *source, NamedRead name) {
  TwArena *arena = finder->placer->lowering->arena;
  if (source && is_choosy(source->stage)) {
    TwTensor alias = *tensor;
    alias.holds = tensor;
    if (!finder->aliases[source->index])
      finder->aliases[source->index] = tw_clone(arena, TwTensor, &alias);
    tensor = finder->aliases[source->index];
  }
  if (tw_stage_node_find_read(reader, tensor))
    return tensor;
  TwStageRead read = {reader, tensor, source};
  tw_append(arena, &reader->reads, read);
  TwStageNode *own = source ? &finder->placer->nodes.at[source->index] : NULL;
  if (own)
    tw_append(arena, &own->readers, read);
  if (own && own->readers.count == 1 && tw_stage_node_is_read_copy(own))
    connect_copy(finder, own, own->stage->kind == TW_STAGE_PACK ? name : (NamedRead){0});
  return tensor;
}

/* The value of an element of a stage that is both inlined and copied; NULL for any other. */
static const TwExpr *write_out(SourceFinder *finder, const TwTensor *tensor, TwExprs element) {
  TwLowering *lowering = finder->placer->lowering;
  const TwExpr *value = g_hash_table_lookup(finder->placer->copied_values, tensor);
  if (!value || finder->has_failed)
    return NULL;
  const TwStage *definition = tw_plan_find_producer(lowering->plan, tensor)->definition;
  TwVars axes = {0};
  for (int i = 0; i < definition->axes.count; i++)
    tw_append(lowering->arena, &axes, definition->axes.at[i].var);
  value = tw_expr_substitute(lowering->arena, value, axes, element);
  finder->growth += tw_expr_count_nodes(value, TW_MAX_INLINED_NODES);
  if (finder->growth <= TW_MAX_INLINED_NODES)
    return value;
  finder->has_failed = true;
  tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
          _("inlining %s outside its copies takes more than the limit of %d operations"),
          tensor->name, TW_MAX_INLINED_NODES);
  return NULL;
}

static void refuse_copy(SourceFinder *finder, const char *format, const TwStageNode *copy,
                        const char *other) G_GNUC_PRINTF(2, 0);
static void refuse_copy(SourceFinder *finder, const char *format, const TwStageNode *copy,
                        const char *other) {
  if (!finder->has_failed)
    tw_refuse(finder->placer->lowering, format, copy->stage->name, other);
  finder->has_failed = true;
}

/* A pack of gathered elements reads what their index reads. */
static void connect_index(SourceFinder *finder, TwStageNode *pack, const TwExpr *gather) {
  TwExprs loads = tw_expr_list_loads(finder->placer->lowering->arena, gather);
  for (int i = 0; i < loads.count - 1; i++) {
    const TwTensor *tensor = loads.at[i]->tensor;
    NamedRead name = {.load = loads.at[i]};
    const TwStageNode *source = find_source(finder, pack, tensor, name);
    if (!source && g_hash_table_contains(finder->placer->copied_values, tensor))
      refuse_copy(finder, _("%s takes its index from %s, which is copied only further in"), pack,
                  tensor->name);
    add_read(finder, pack, tensor, source, name);
  }
}

static void connect_copy(SourceFinder *finder, TwStageNode *copy, NamedRead served) {
  TwArena *arena = finder->placer->lowering->arena;
  const TwPlanStage *stage = copy->stage;
  TwExprs element = {0};
  for (int i = 0; i < stage->tensor->shape.count; i++) {
    tw_append(arena, &copy->element_vars, tw_var_new(arena, "element", TW_INDEX));
    tw_append(arena, &element, tw_var(arena, copy->element_vars.at[i]));
  }
  const TwStageNode *source = find_source(finder, copy, stage->tensor, served);
  if (stage->copied_pack && (!source || !g_str_equal(source->stage->name, stage->copied_pack) ||
                             tw_site_is_within(source->place, copy->sites[0])))
    refuse_copy(finder,
                _("%s copies %s, so it must be inside that one's place, with no other copy "
                  "between the two"),
                copy, stage->copied_pack);
  const TwExpr *value = source ? NULL : write_out(finder, stage->tensor, element);
  copy->element_value =
      value ? connect_value(finder, copy, value)
            : tw_load(arena, add_read(finder, copy, stage->tensor, source, served), element);
  if (served.load)
    connect_index(finder, copy, served.load);
}

static const TwExpr *connect_load(const TwExpr *expr, void *data) {
  ValueWalk *walk = data;
  SourceFinder *finder = walk->finder;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  TwArena *arena = finder->placer->lowering->arena;
  if (tw_exprs_find(walk->seen, expr) < 0)
    tw_append(arena, &walk->seen, expr);
  NamedRead name = {expr, walk->node->stage->name, .number = 0};
  for (int i = tw_exprs_find(walk->seen, expr); i >= 0; i--)
    name.number += walk->seen.at[i]->tensor == expr->tensor;
  const TwStageNode *source = find_source(finder, walk->node, expr->tensor, name);
  TwRewriter rewriter = {arena, .before_expr = connect_load, .data = walk};
  const TwExpr *value = source ? NULL : write_out(finder, expr->tensor, expr->args);
  if (value)
    return tw_expr_rewrite(value, &rewriter);
  TwExprs indices = tw_exprs_rewrite(expr->args, &rewriter);
  name.load = tw_expr_drop_aliases(arena, tw_expr_with_args(arena, expr, indices));
  return tw_load(arena, add_read(finder, walk->node, expr->tensor, source, name), indices);
}

static const TwExpr *connect_value(SourceFinder *finder, TwStageNode *node, const TwExpr *value) {
  TwArena *arena = finder->placer->lowering->arena;
  if (finder->changes_values) {
    ValueWalk walk = {finder, .node = node};
    return tw_expr_rewrite(value, &(TwRewriter){arena, .before_expr = connect_load, .data = &walk});
  }
  TwExprs loads = tw_expr_list_loads(arena, value);
  for (int i = 0; i < loads.count; i++) {
    NamedRead name = {.load = loads.at[i]};
    const TwTensor *tensor = name.load->tensor;
    if (!tw_stage_node_find_read(node, tensor))
      add_read(finder, node, tensor, find_source(finder, node, tensor, name), name);
  }
  return value;
}

/* A bound is loaded outside the loops by which a pack is laid out, and before a follower's part. */
static void connect_data_end(SourceFinder *finder, TwStageNode *node, TwDataEnd *end) {
  end->value = connect_value(finder, node, end->value);
  TwExprs loads = tw_expr_list_loads(finder->placer->lowering->arena, end->value);
  for (int i = 0; i < loads.count; i++) {
    const TwStageRead *read = tw_stage_node_find_read(node, loads.at[i]->tensor);
    if (read->source && read->source->stage->kind == TW_STAGE_PACK)
      refuse_copy(finder, _("%s is a pack, so it cannot serve the bounds of %s; use cache_read"),
                  read->source, node->stage->name);
    else if (tw_read_find_follower(read))
      refuse_copy(finder,
                  _("%s takes its bounds from %s, so compute_after cannot place it in the loops of "
                    "that stage"),
                  node, read->tensor->name);
  }
}

bool tw_find_sources(TwStagePlacer *placer) {
  TwArena *arena = placer->lowering->arena;
  SourceFinder finder = {placer,
                         .aliases = tw_new_array(arena, const TwTensor *, placer->nodes.count),
                         .changes_values = g_hash_table_size(placer->copied_values) > 0};
  for (int i = 0; i < placer->nodes.count; i++) {
    if (!tw_stage_node_is_read_copy(&placer->nodes.at[i]))
      continue;
    tw_append(arena, &finder.copies, &placer->nodes.at[i]);
    finder.changes_values |= is_choosy(placer->nodes.at[i].stage);
  }
  for (int i = 0; i < placer->nodes.count; i++) {
    TwStageNode *node = &placer->nodes.at[i];
    finder.growth = 0;
    if (node->value)
      node->value = connect_value(&finder, node, node->value);
    for (int j = 0; j < node->data_ends.count; j++)
      connect_data_end(&finder, node, &node->data_ends.at[j]);
  }
  return !finder.has_failed;
}
