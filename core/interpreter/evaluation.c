/* Evaluates the definition of one element, and in turn those of the elements that it reads. A value
 * comes with the range that other roundings could give it. Where that leaves a test or an index in
 * doubt, as in A[i64(0.1 * x)] near a whole number, each outcome is followed and they are united.
 *
 * Every read within a recurrence is tested against its written order, so the result is that of
 * running it in order. */
#include "core/interpreter/evaluation.h"

#include "core/interpreter/reduction.h"
#include "core/interpreter/remembering.h"

enum {
  MOST_NESTED_LEVELS = 1500, /* of expressions, across stages, on the C stack */
  MOST_TRIED_ELEMENTS = 64,  /* for an uncertain index */
  WORK_BETWEEN_POLLS = 1 << 20,
};

static TwValue evaluate_plain(const TwBoundExpr *node);

static inline int64_t evaluate_index(const TwBoundExpr *node) {
  return node->axis ? *node->axis : evaluate_plain(node).i;
}

static TwValue evaluate_plain(const TwBoundExpr *node) {
  if (node->count == 0)
    return node->axis ? (TwValue){.i = *node->axis} : node->value;
  TwValue a = {.i = evaluate_index(&node->args[0])};
  if (node->op == TW_OP_SELECT)
    return evaluate_plain(&node->args[a.i ? 1 : 2]);
  if (tw_op_is(node->op, TW_OPS_CONVERSION))
    return tw_value_convert(node->op, node->args[0].type, node->type, a);
  TwValue b = {.i = node->count > 1 ? evaluate_index(&node->args[1]) : 0};
  if (node->op == TW_OP_ADD && node->type == TW_INDEX)
    return (TwValue){.i = (int64_t)((uint64_t)a.i + (uint64_t)b.i)};
  return tw_op_apply(node->op, node->args[0].type, a, b);
}

static void evaluate(TwInterpreter *interpreter, const TwBoundExpr *node, TwReference *result);

static bool advance(int64_t *position, const int64_t *shape, int rank) {
  for (int i = rank - 1; i >= 0; i--) {
    if (++position[i] < shape[i])
      return true;
    position[i] = 0;
  }
  return false;
}

static void spend(TwInterpreter *interpreter, int work) {
  interpreter->work += work;
  if (interpreter->work < interpreter->next_poll || interpreter->is_stopped)
    return;
  interpreter->is_stopped =
      g_cancellable_set_error_if_cancelled(interpreter->cancellable, &interpreter->error);
  interpreter->next_poll = interpreter->is_stopped ? 0 : interpreter->work + WORK_BETWEEN_POLLS;
}

/* False if a bound comes from floats, and may have several values. */
static bool find_end(TwInterpreter *interpreter, const TwBoundExpr *bound, int64_t *end) {
  if (!bound)
    return true;
  TwReference value;
  evaluate(interpreter, bound, &value);
  *end = value.value.i;
  return tw_reference_is_exact(&value);
}

/* Adds the term to each bin that the keys from `key` on may name. False if its position is in
 * doubt. */
static bool take_term(TwInterpreter *interpreter, TwBoundTensor *source, int key, TwReduction *bins,
                      TwReference *term) {
  bool is_sure = true;
  if (key < source->keys.count) {
    const TwBoundKey *own = &source->keys.at[key];
    interpreter->doubts++;
    evaluate(interpreter, &own->index, term);
    interpreter->doubts--;
    spend(interpreter, 1);
    int64_t last = MIN(term->high.i, source->shape[own->axis] - 1);
    for (int64_t i = MAX(term->low.i, 0); i <= last && !interpreter->is_stopped; i++) {
      source->position[own->axis] = i;
      is_sure &= take_term(interpreter, source, key + 1, bins + i * own->stride, term);
    }
    return is_sure;
  }
  if (source->value.op == TW_OP_CANDIDATE) {
    int64_t position = 0;
    is_sure = find_end(interpreter, &source->value.args[1], &position);
    evaluate(interpreter, &source->value.args[0], term);
    tw_ranking_add(&bins->ranking, *term, position);
  } else {
    evaluate(interpreter, &source->value, term);
    tw_reduction_add(bins, term);
  }
  spend(interpreter, source->nodes);
  return is_sure;
}

/* Takes the terms along `axis` and those after it. False if it is in doubt which they are. */
static bool take_terms(TwInterpreter *interpreter, TwBoundTensor *source, int axis,
                       TwReduction *reduction, TwReference *term) {
  int64_t first = 0, end = source->reduction_shape[axis];
  bool is_sure = find_end(interpreter, source->lows[axis], &first);
  is_sure &= find_end(interpreter, source->highs[axis], &end);
  first = MAX(first, 0);
  end = MIN(end, source->reduction_shape[axis]);
  for (int64_t i = first; i < end && !interpreter->is_stopped; i++) {
    source->reduction_position[axis] = i;
    if (axis + 1 < source->stage->reduction_axes.count) {
      is_sure &= take_terms(interpreter, source, axis + 1, reduction, term);
      spend(interpreter, 1);
      continue;
    }
    is_sure &= take_term(interpreter, source, 0, reduction, term);
  }
  return is_sure;
}

static TwReduction start_reduction(const TwInterpreter *interpreter, const TwBoundTensor *source) {
  TwOp reducer = source->stage->reducer;
  TwReduction reduction = tw_reduction_start(reducer, source->tensor->type);
  if (source->value.op == TW_OP_CANDIDATE)
    reduction.ranking = tw_ranking_start(interpreter->arena, reducer, source->value.args[0].type);
  return reduction;
}

static void reduce(TwInterpreter *interpreter, TwBoundTensor *source, TwReference *result) {
  const TwStage *stage = source->stage;
  TwReduction reduction = start_reduction(interpreter, source);
  bool is_empty = false;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    is_empty |= source->reduction_shape[i] <= 0;
  bool is_sure = is_empty || take_terms(interpreter, source, 0, &reduction, result);
  *result = tw_reduction_finish(&reduction);
  if (!is_sure)
    tw_reference_allow_all(stage->tensor->type, result);
}

/* -1 if it is out of bounds. */
static int64_t locate(const TwBoundTensor *source, const int64_t *indices, int rank) {
  int64_t offset = 0;
  for (int i = 0; i < rank; i++) {
    if (indices[i] < 0 || indices[i] >= source->shape[i])
      return -1;
    offset = offset * source->shape[i] + indices[i];
  }
  return offset;
}

/* Computes and remembers all the bins that the element is one of. */
static G_GNUC_NO_INLINE void reduce_bins(TwInterpreter *interpreter, TwBoundElement element,
                                         TwReference *result) {
  TwBoundTensor *source = element.source;
  g_autofree TwReduction *bins = g_new(TwReduction, source->bins);
  for (int64_t i = 0; i < source->bins; i++)
    bins[i] = start_reduction(interpreter, source);
  bool is_sure = take_terms(interpreter, source, 0, bins, result);
  for (int64_t i = 0; i < source->bins && !interpreter->is_stopped; i++) {
    for (int j = 0; j < source->keys.count; j++) {
      const TwBoundKey *key = &source->keys.at[j];
      source->position[key->axis] = i / key->stride % source->shape[key->axis];
    }
    TwBoundElement bin = {source, locate(source, source->position, source->stage->axes.count)};
    TwReference value = tw_reduction_finish(&bins[i]);
    if (!is_sure)
      tw_reference_allow_all(source->tensor->type, &value);
    tw_remember(interpreter, bin, &value);
    if (bin.offset == element.offset)
      *result = value;
  }
}

static void compute_element(TwInterpreter *interpreter, TwBoundElement element,
                            TwReference *result) {
  TwBoundTensor *source = element.source;
  if (interpreter->levels > MOST_NESTED_LEVELS) {
    g_array_append_val(interpreter->postponed, element);
    interpreter->is_stopped = true;
    return;
  }
  int64_t rest = element.offset;
  for (int i = source->tensor->shape.count - 1; i > 0; i--) {
    source->position[i] = rest % source->shape[i];
    rest /= source->shape[i];
  }
  source->position[0] = rest;
  int doubts = interpreter->doubts;
  interpreter->doubts = 0;
  interpreter->levels += source->levels + 1;
  if (source->keys.count > 0)
    reduce_bins(interpreter, element, result);
  else if (source->stage->reduction_axes.count)
    reduce(interpreter, source, result);
  else
    evaluate(interpreter, &source->value, result);
  interpreter->levels -= source->levels + 1;
  interpreter->doubts = doubts;
  spend(interpreter, source->nodes);
  if (source->is_read && !interpreter->is_stopped)
    tw_remember(interpreter, element, result);
}

/* Another element of the stage may be under way. */
static G_GNUC_NO_INLINE void compute_member(TwInterpreter *interpreter, TwBoundElement element,
                                            TwReference *result) {
  TwBoundTensor *source = element.source;
  if ((double)interpreter->work > interpreter->recurrence_limit) {
    tw_fail(&interpreter->error, TW_ERROR_LIMIT, &source->stage->where,
            _("interpreting %s takes more than the limit on its work."), source->tensor->name);
    interpreter->is_stopped = true;
    return;
  }
  int64_t position[TW_MAX_RANK], reduction_position[TW_MAX_RANK];
  size_t bytes = sizeof *position * (size_t)source->stage->axes.count;
  size_t reduction_bytes = sizeof *position * (size_t)source->stage->reduction_axes.count;
  memcpy(position, source->position, bytes);
  memcpy(reduction_position, source->reduction_position, reduction_bytes);
  compute_element(interpreter, element, result);
  memcpy(source->position, position, bytes);
  memcpy(source->reduction_position, reduction_position, reduction_bytes);
}

static G_GNUC_NO_INLINE void note_read(TwInterpreter *interpreter, TwRead read) {
  GArray *reads = interpreter->reads;
  for (guint i = 0; i < reads->len; i++)
    if (memcmp(&g_array_index(reads, TwRead, i), &read, sizeof read) == 0)
      return;
  if (read.tensor->kind == TW_TENSOR_INPUT && reads->len <= interpreter->most_reads)
    g_array_append_val(reads, read);
}

void tw_evaluate_element(TwInterpreter *interpreter, TwBoundTensor *source, int64_t offset,
                         TwReference *result) {
  TwType type = source->tensor->type;
  if (!source->stage) {
    if (interpreter->reads)
      note_read(interpreter, (TwRead){source->tensor, offset});
    *result = tw_reference_exact(type, tw_value_load(type, source->data, offset));
    result->has_own_bits = source->tensor->kind == TW_TENSOR_INPUT;
    return;
  }
  const TwReference *known = tw_memo_find(&source->memo, offset);
  *result = known ? *known : (TwReference){0};
  if (!known && !interpreter->is_stopped)
    (source->stage->recurrence ? compute_member : compute_element)(
        interpreter, (TwBoundElement){source, offset}, result);
}

static void refuse_read(TwInterpreter *interpreter, const TwBoundExpr *load,
                        const int64_t *indices) {
  const TwBoundTensor *source = load->source;
  g_autoptr(GString) place = g_string_new(NULL);
  TwArray shape = {.type = load->type, .rank = load->count};
  for (int i = 0; i < load->count; i++) {
    g_string_append_printf(place, "%s%" G_GINT64_FORMAT, i ? ", " : "", indices[i]);
    shape.shape[i] = source->shape[i];
  }
  g_autofree char *described = tw_array_describe(&shape);
  if (locate(source, indices, load->count) >= 0)
    tw_fail(&interpreter->error, TW_ERROR_REFUSED, load->where,
            _("%s[%s] is read before it is computed."), source->tensor->name, place->str);
  else
    tw_fail(&interpreter->error, TW_ERROR_REFUSED, load->where,
            _("%s[%s] is out of bounds: %s is %s."), source->tensor->name, place->str,
            source->tensor->name, described);
  interpreter->is_stopped = true;
}

/* Its inputs are not all that such an element comes from, so they are not listed. */
static void read_trusted(TwInterpreter *interpreter, const TwBoundTensor *source, int64_t offset,
                         TwReference *result) {
  TwType type = source->tensor->type;
  TwValue value = tw_value_load(type == TW_BOOL ? TW_U8 : type, source->data, offset);
  *result = tw_reference_exact(type, type == TW_BOOL ? (TwValue){.i = value.i != 0} : value);
  if (interpreter->reads)
    g_array_set_size(interpreter->reads, interpreter->most_reads + 1);
}

static void read_checked(TwInterpreter *interpreter, const TwBoundExpr *load,
                         const int64_t *indices, TwReference *result) {
  int64_t offset = locate(load->source, indices, load->count);
  if (offset >= 0 && (!load->reader || tw_is_computed_for(load, indices))) {
    if (load->reader && load->source->data)
      read_trusted(interpreter, load->source, offset, result);
    else
      tw_evaluate_element(interpreter, load->source, offset, result);
    return;
  }
  *result = (TwReference){0};
  tw_reference_allow_all(load->type, result);
  /* A trusted element that is wrong may be an index. It fails when it is judged itself. */
  if (interpreter->doubts == 0 && !interpreter->is_trusting && !interpreter->is_stopped)
    refuse_read(interpreter, load, indices);
}

/* An index that comes from floats may have several values; any element that they name is right. */
static G_GNUC_NO_INLINE void gather(TwInterpreter *interpreter, const TwBoundExpr *load,
                                    TwReference *result) {
  int64_t indices[TW_MAX_RANK] = {0}, first[TW_MAX_RANK], box[TW_MAX_RANK], step[TW_MAX_RANK] = {0};
  double choices = 1;
  for (int i = 0; i < load->count; i++) {
    evaluate(interpreter, &load->args[i], result);
    indices[i] = result->value.i;
    first[i] = MAX(result->low.i, 0);
    int64_t last = MIN(result->high.i, load->source->shape[i] - 1);
    box[i] = last < first[i] ? 0 : last - first[i] + 1;
    choices *= (double)box[i];
  }
  read_checked(interpreter, load, indices, result);
  if (choices > MOST_TRIED_ELEMENTS)
    tw_reference_allow_all(load->type, result);
  if (choices <= 1 || choices > MOST_TRIED_ELEMENTS)
    return;
  do {
    for (int i = 0; i < load->count; i++)
      indices[i] = first[i] + step[i];
    TwReference other;
    interpreter->doubts++;
    read_checked(interpreter, load, indices, &other);
    interpreter->doubts--;
    tw_reference_unite(load->type, result, &other);
  } while (advance(step, box, load->count));
}

static G_GNUC_NO_INLINE void load(TwInterpreter *interpreter, const TwBoundExpr *node,
                                  TwReference *result) {
  int64_t indices[TW_MAX_RANK];
  indices[0] = 0;
  for (int i = 0; i < node->count; i++) {
    if (!node->args[i].is_plain) {
      gather(interpreter, node, result);
      return;
    }
    indices[i] = evaluate_index(&node->args[i]);
  }
  read_checked(interpreter, node, indices, result);
}

/* `and` and `or` are selects of which one branch is the test's own value. */
static void take_branch(TwInterpreter *interpreter, const TwBoundExpr *node, bool test,
                        TwReference *result) {
  if (node->op == TW_OP_SELECT)
    evaluate(interpreter, &node->args[test ? 1 : 2], result);
  else if (test == (node->op == TW_OP_AND))
    evaluate(interpreter, &node->args[1], result);
  else
    *result = tw_reference_exact(TW_BOOL, (TwValue){.i = test});
}

static void choose(TwInterpreter *interpreter, const TwBoundExpr *node, TwReference *result) {
  TwReference test, other;
  evaluate(interpreter, &node->args[0], &test);
  take_branch(interpreter, node, test.value.i, result);
  if (tw_reference_is_exact(&test))
    return;
  interpreter->doubts++;
  take_branch(interpreter, node, !test.value.i, &other);
  interpreter->doubts--;
  tw_reference_unite(node->type, result, &other);
}

static bool has_one_rounding(TwOp op, const TwReference *a, const TwReference *b) {
  return (tw_op_is(op, TW_OPS_ARITHMETIC) || op == TW_OP_DIV) && tw_reference_is_exact(a) &&
         tw_reference_is_exact(b);
}

static void evaluate(TwInterpreter *interpreter, const TwBoundExpr *node, TwReference *result) {
  if (node->is_plain || node->op == TW_OP_CONST) {
    *result = tw_reference_exact(node->type, evaluate_plain(node));
    return;
  }
  if (node->op == TW_OP_LOAD) {
    load(interpreter, node, result);
  } else if (tw_op_is(node->op, TW_OPS_LAZY)) {
    choose(interpreter, node, result);
  } else if (tw_op_is(node->op, TW_OPS_CONVERSION)) {
    evaluate(interpreter, &node->args[0], result);
    tw_reference_convert(node->op, node->args[0].type, node->type, result);
  } else {
    TwType type = node->args[0].type;
    TwReference second;
    evaluate(interpreter, &node->args[0], result);
    if (node->count > 1)
      evaluate(interpreter, &node->args[1], &second);
    else
      second = *result;
    if (interpreter->skips_ranges ||
        (interpreter->is_unfused && has_one_rounding(node->op, result, &second)))
      *result =
          tw_reference_exact(node->type, tw_op_apply(node->op, type, result->value, second.value));
    else
      tw_reference_apply(node->op, type, result, &second);
  }
}
