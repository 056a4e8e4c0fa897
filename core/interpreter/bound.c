#include "core/interpreter/bound.h"

#include "core/analysis/bins.h"
#include "core/analysis/counts.h"

enum { MOST_BINS = 1 << 16, FEWEST_BINNED_TERMS = 256, WORK_FOR_A_BIN = 4 };

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwBindings sizes;
  const void *const *inputs;
  TwBoundKernel *bound;
  GError *error; /* the first */
} Binder;

static void resolve_variable(const Binder *binder, TwBoundTensor *source, const TwVar *var,
                             TwBoundExpr *node) {
  const TwStage *stage = source->stage;
  for (int i = 0; i < stage->axes.count; i++)
    if (stage->axes.at[i].var == var)
      node->axis = &source->position[i];
  for (int i = 0; i < stage->reduction_axes.count; i++)
    if (stage->reduction_axes.at[i].var == var)
      node->axis = &source->reduction_position[i];
  if (node->axis)
    return;
  node->op = TW_OP_CONST;
  if (tw_bindings_find(binder->sizes, var))
    node->value.i = tw_bindings_find(binder->sizes, var)->value;
  for (int i = 0; i < binder->kernel->inputs.count; i++)
    if (binder->kernel->inputs.at[i].var == var)
      node->value = tw_value_load(var->type, binder->inputs[i], 0);
}

static TwBoundTensor *add_source(Binder *binder, const TwTensor *tensor, const void *data) {
  TwBoundTensor *source = tw_new(binder->arena, TwBoundTensor);
  source->tensor = tensor;
  source->data = data;
  source->count = tw_tensor_measure(tensor, binder->sizes, source->shape,
                                    binder->error ? NULL : &binder->error);
  g_hash_table_insert(binder->bound->tensors, (void *)tensor, source);
  return source;
}

static void link_members(const Binder *binder, const TwBoundTensor *reader, TwBoundExpr *load) {
  const TwBoundTensor *source = load->source;
  if (!source->stage || !source->stage->recurrence ||
      source->stage->recurrence != reader->stage->recurrence)
    return;
  load->reader = reader;
  load->common_axes = reader->stage->axes.count;
  for (int i = MAX(reader->order, source->order); i > MIN(reader->order, source->order); i--)
    load->common_axes = MIN(load->common_axes, binder->kernel->stages.at[i]->shared_axes);
}

bool tw_is_computed_for(const TwBoundExpr *load, const int64_t *indices) {
  const TwBoundTensor *reader = load->reader;
  for (int i = 0; i < load->common_axes; i++)
    if (indices[i] != reader->position[i])
      return (indices[i] < reader->position[i]) != reader->stage->axes.at[i].is_reversed;
  return load->source->order < reader->order;
}

static TwBoundExpr resolve(Binder *binder, TwBoundTensor *source, const TwExpr *expr, int level) {
  TwBoundExpr node = {expr->op, expr->type, expr->op != TW_OP_LOAD && !tw_type_is_float(expr->type),
                      expr->args.count, .where = expr->where};
  source->nodes++;
  source->levels = MAX(source->levels, level);
  node.args = tw_new_array(binder->arena, TwBoundExpr, node.count);
  for (int i = 0; i < node.count; i++) {
    node.args[i] = resolve(binder, source, expr->args.at[i], level + 1);
    node.is_plain &= node.args[i].is_plain;
  }
  if (expr->op == TW_OP_CONST)
    node.value = expr->value;
  if (expr->op == TW_OP_VAR)
    resolve_variable(binder, source, expr->var, &node);
  if (expr->op == TW_OP_LOAD) {
    node.source = g_hash_table_lookup(binder->bound->tensors, expr->tensor);
    if (!node.source)
      node.source = add_source(binder, expr->tensor, expr->tensor->data);
    node.source->is_read = true;
    link_members(binder, source, &node);
  }
  return node;
}

static const TwBoundExpr *resolve_end(Binder *binder, TwBoundTensor *source, const TwExpr *end) {
  if (!end)
    return NULL;
  TwBoundExpr node = resolve(binder, source, end, 1);
  return tw_clone(binder->arena, TwBoundExpr, &node);
}

static void add_keys(Binder *binder, TwBoundTensor *source) {
  source->bins = 1;
  if (source->points < FEWEST_BINNED_TERMS || source->count <= 0)
    return;
  double most = MIN(MOST_BINS, source->points * source->nodes / WORK_FOR_A_BIN);
  TwBinKeys keys = tw_find_bin_keys(binder->arena, source->stage, source->shape);
  for (int i = 0; i < keys.count; i++) {
    int64_t bins = source->bins * source->shape[keys.at[i].axis];
    if ((double)bins > most)
      continue;
    TwBoundKey key = {keys.at[i].axis, resolve(binder, source, keys.at[i].index, 1), source->bins};
    tw_append(binder->arena, &source->keys, key);
    source->bins = bins;
  }
}

static void add_stage(Binder *binder, const TwStage *stage) {
  TwBoundTensor *source = g_hash_table_lookup(binder->bound->tensors, stage->tensor);
  source->points = tw_stage_count_terms(stage, binder->sizes);
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    tw_expr_evaluate(stage->reduction_axes.at[i].extent, binder->sizes,
                     &source->reduction_shape[i]);
    source->lows[i] = resolve_end(binder, source, stage->reduction_axes.at[i].low);
    source->highs[i] = resolve_end(binder, source, stage->reduction_axes.at[i].high);
  }
  source->value = resolve(binder, source, stage->value, 1);
  add_keys(binder, source);
  tw_append(binder->arena, &binder->bound->stages, source);
}

bool tw_bind_kernel(TwArena *arena, const TwKernel *kernel, TwBindings sizes,
                    const void *const *inputs, TwBoundKernel *bound, GError **error) {
  Binder binder = {arena, kernel, sizes, inputs, .bound = bound};
  bound->tensors =
      tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor)
      add_source(&binder, kernel->inputs.at[i].tensor, inputs[i]);
  for (int i = 0; i < kernel->stages.count; i++) {
    TwBoundTensor *source = add_source(&binder, kernel->stages.at[i]->tensor, NULL);
    source->stage = kernel->stages.at[i];
    source->order = i;
  }
  for (int i = 0; i < kernel->stages.count; i++)
    add_stage(&binder, kernel->stages.at[i]);
  if (!binder.error)
    return true;
  g_propagate_error(error, binder.error);
  return false;
}
