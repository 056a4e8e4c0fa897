#include "codegen/runner/compare.h"

#include <math.h>

enum { MOST_TOLD_READS = 8 };
enum { MIN_SAMPLES = 2, MAX_POISONED = 32, EDGE = 20, FAILURE_BUDGET = 30 * 1000 * 1000 };

typedef struct {
  TwArena *arena;
  TwInterpreter *interpreter;
  const TwTensor *tensor;
  const TwArray *array;
  const TwArray *old; /* of the input that it is stored in, or NULL */
  int64_t work_limit;
  TwCheckFailure found;
  int64_t doubts[TW_DOUBT_COUNT]; /* how many elements had each */
  bool has_given_up;
  GError *error; /* ends the judging */
} Judge;

TwInterpreter *tw_trial_new_interpreter(const TwTrial *trial, GCancellable *cancellable,
                                        GError **error) {
  const void **inputs = tw_new_array(trial->arena, const void *, trial->kernel->inputs.count);
  for (int i = 0; i < trial->kernel->inputs.count; i++)
    inputs[i] = trial->inputs[i]->data;
  return tw_interpreter_new(trial->kernel, trial->sizes, inputs, cancellable, error);
}

static int64_t draw_below(GRand *random, int64_t end) {
  return MIN((int64_t)(g_rand_double(random) * (double)end), end - 1);
}

int64_t tw_array_sample_offset(const TwArray *array, GRand *random, int64_t number) {
  if (number < 2)
    return number * (array->count - 1);
  int64_t offset = 0;
  for (int i = 0; i < array->rank; i++) {
    int64_t extent = array->shape[i];
    int place = number % 2 ? g_rand_int_range(random, 0, 4) : 0;
    int64_t index = draw_below(random, place == 0 ? extent : place == 1 ? 1 : MIN(extent, EDGE));
    offset = offset * extent +
             (place > 0 && g_rand_int_range(random, 0, 3) ? extent - 1 - index : index);
  }
  return offset;
}

/* A bool is read as its byte, so that poison does not pass for `true`. */
static TwValue load_actual(const TwArray *array, int64_t offset) {
  return tw_value_load(array->type == TW_BOOL ? TW_U8 : array->type, array->data, offset);
}

static void judge_element(Judge *judge, int64_t offset) {
  TwReference reference;
  if (judge->error)
    return;
  if (!tw_interpreter_get(judge->interpreter, judge->tensor, offset, &reference, &judge->error)) {
    if (g_error_matches(judge->error, TW_ERROR, TW_ERROR_LIMIT)) {
      g_clear_error(&judge->error);
      judge->has_given_up = true;
    }
    return;
  }
  judge->found.judged++;
  judge->doubts[tw_reference_find_doubt(&reference, judge->array->type)]++;
  if (!tw_reference_allows(&reference, judge->array->type, load_actual(judge->array, offset)))
    tw_append(judge->arena, &judge->found.wrong, offset);
}

static bool has_budget(const Judge *judge) {
  return !judge->error && !judge->has_given_up &&
         tw_interpreter_count_work(judge->interpreter) < judge->work_limit;
}

static bool is_poisoned(const TwArray *array, int64_t offset, int poison) {
  int size = tw_type_size(array->type);
  const uint8_t *bytes = (const uint8_t *)array->data + offset * size;
  for (int i = 0; i < size; i++)
    if (bytes[i] != poison)
      return false;
  return true;
}

/* What a call changes may be too little of the array for a random sample to meet. Of the stretches
 * that have changed, this takes the first few, and ever fewer of the rest. */
static void judge_changes(Judge *judge, GHashTable *seen) {
  enum { STRETCH = 61, FIRST_FEW = 16 };
  const char *old = judge->old->data, *new = judge->array->data;
  int64_t size = tw_type_size(judge->array->type), count = judge->array->count;
  for (int64_t at = 0, changed = 0, next = 0; at < count; at += STRETCH) {
    if (!memcmp(old + at * size, new + at *size, (size_t)(MIN(STRETCH, count - at) * size)) ||
        changed++ < next)
      continue;
    next = changed < FIRST_FEW ? changed : 2 * changed;
    int64_t offset = at;
    while (!memcmp(old + offset * size, new + offset *size, (size_t)size))
      offset++;
    g_hash_table_add(seen, GSIZE_TO_POINTER(offset));
    judge_element(judge, offset);
  }
}

static void judge_sample(Judge *judge, int poison) {
  const TwArray *array = judge->array;
  g_autoptr(GRand) random = g_rand_new_with_seed((guint32)array->count);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  if (judge->old)
    judge_changes(judge, seen);
  for (int64_t i = 0; !judge->old && i < array->count && !judge->error && !judge->has_given_up &&
                      judge->found.judged < MAX_POISONED;
       i++)
    if (is_poisoned(array, i, poison) && g_hash_table_add(seen, GSIZE_TO_POINTER(i)))
      judge_element(judge, i);
  /* Each draw counts as work too, or cheap elements would take far longer than their budget. */
  for (int64_t i = 0; i < MIN_SAMPLES || (i < 2 * array->count && has_budget(judge)); i++) {
    judge->work_limit -= 20;
    int64_t offset = tw_array_sample_offset(array, random, i);
    if (g_hash_table_add(seen, GSIZE_TO_POINTER(offset)))
      judge_element(judge, offset);
  }
}

static int compare_offsets(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

/* Once a sample has failed, goes through the elements in order, to find the first wrong one and
 * the pattern of the rest. What the sample found beyond where this gets is kept. */
static void judge_in_order(Judge *judge) {
  TwCheckFailure sample = judge->found;
  judge->found = (TwCheckFailure){0};
  int64_t end = 0;
  for (; end < judge->array->count && has_budget(judge); end++)
    judge_element(judge, end);
  if (sample.wrong.count > 0)
    qsort(sample.wrong.at, sample.wrong.count, sizeof(int64_t), compare_offsets);
  for (int i = 0; i < sample.wrong.count; i++) {
    if (sample.wrong.at[i] < end)
      continue;
    tw_append(judge->arena, &judge->found.wrong, sample.wrong.at[i]);
    judge->found.judged++;
  }
}

static const char *spell(TwArena *arena, TwType type, TwValue value) {
  bool is_junk = type == TW_BOOL && value.i > 1;
  return tw_arena_adopt(arena, tw_value_format(is_junk ? TW_U8 : type, value), g_free);
}

/* A fault that shows only for special values is hard to find without them. */
static const char *describe_reads(const Judge *judge, const TwTrial *trial, int64_t offset) {
  g_autoptr(GArray) reads =
      tw_interpreter_list_reads(judge->interpreter, judge->tensor, offset, MOST_TOLD_READS);
  TwStrings told = {0};
  for (int input = 0; reads && input < trial->kernel->inputs.count; input++) {
    TwParam param = trial->kernel->inputs.at[input];
    const TwArray *array = trial->inputs[input];
    for (guint i = 0; i < (param.var ? 1 : reads->len); i++) {
      TwRead read = param.var ? (TwRead){0} : g_array_index(reads, TwRead, i);
      if (read.tensor != param.tensor)
        continue;
      const char *name =
          param.var ? param.var->name
                    : tw_array_name_element(judge->arena, param.tensor->name, array, read.offset);
      const char *value = spell(judge->arena, array->type, load_actual(array, read.offset));
      tw_append(judge->arena, &told, tw_arena_printf(judge->arena, "%s = %s", name, value));
    }
  }
  return told.count > 0 ? tw_join_all(judge->arena, told) : NULL;
}

const char *tw_check_failure_describe(TwArena *arena, const TwCheckFailure *failure) {
  const char *text = tw_arena_printf(
      arena,
      failure->is_unwritten ? _("%s is %s and seems never to be written, but should be %s.")
                            : _("%s is %s, but should be %s."),
      failure->element, failure->actual, failure->expected);
  return failure->reads && !failure->is_unwritten
             ? tw_arena_printf(arena, _("%s It comes from %s."), text, failure->reads)
             : text;
}

static void describe_failure(Judge *judge, const TwTrial *trial, int poison) {
  TwCheckFailure *found = &judge->found;
  int64_t first = found->wrong.at[0];
  TwReference reference;
  tw_interpreter_limit_recurrences(judge->interpreter, INFINITY);
  if (!tw_interpreter_get(judge->interpreter, judge->tensor, first, &reference, &judge->error))
    return;
  tw_arena_keep(judge->arena, trial->arena);
  found->sizes = trial->sizes;
  found->tensor = judge->tensor;
  found->output = judge->array;
  found->element = tw_array_name_element(judge->arena, judge->tensor->name, judge->array, first);
  found->reads = describe_reads(judge, trial, first);
  found->actual = spell(judge->arena, judge->array->type, load_actual(judge->array, first));
  found->expected = spell(judge->arena, judge->array->type, reference.value);
  found->is_unwritten =
      tw_type_size(judge->array->type) > 2 && is_poisoned(judge->array, first, poison);
}

static void judge_output(Judge *judge, const TwJudging *judging, double budget) {
  if (tw_interpreter_estimate_work(judge->interpreter) > judging->budget) {
    judge->work_limit = tw_interpreter_count_work(judge->interpreter) + (int64_t)budget;
    if (judge->array->count > 0)
      judge_sample(judge, judging->poison);
    if (judge->found.wrong.count == 0)
      return;
    judge->work_limit = tw_interpreter_count_work(judge->interpreter) + FAILURE_BUDGET;
    judge->has_given_up = false;
    tw_interpreter_limit_recurrences(judge->interpreter, FAILURE_BUDGET);
  }
  judge_in_order(judge);
}

/* A sample starts with the first element and the last, one of which is the end of any scan. */
static TwDoubt weigh(Judge *judge) {
  judge->doubts[TW_DOUBT_WORK] = judge->has_given_up && judge->found.judged < MIN_SAMPLES;
  return tw_weigh_doubts(judge->doubts);
}

bool tw_trial_judge(TwArena *arena, const TwTrial *trial, const TwJudging *judging,
                    TwJudgement *judgement, GError **error) {
  *judgement = (TwJudgement){0};
  g_autoptr(TwInterpreter) interpreter =
      tw_trial_new_interpreter(trial, judging->cancellable, error);
  if (!interpreter)
    return false;
  TwTensors outputs = trial->kernel->outputs;
  for (int i = 0; i < outputs.count; i++)
    tw_interpreter_trust(interpreter, outputs.at[i], trial->outputs[i]->data);
  if (judging->is_unfused)
    tw_interpreter_forbid_fusing(interpreter);
  for (int i = 0; i < outputs.count && !judgement->failure.tensor; i++) {
    tw_interpreter_limit_recurrences(interpreter,
                                     MAX(judging->patience / outputs.count, 2 * judging->budget));
    Judge judge = {arena, interpreter, outputs.at[i], trial->outputs[i], .work_limit = INT64_MAX};
    if (judge.tensor->home)
      judge.old = tw_trial_find_array(trial, (TwParam){.tensor = judge.tensor->home});
    judge_output(&judge, judging, judging->budget / outputs.count);
    if (!judge.error && judge.found.wrong.count > 0)
      describe_failure(&judge, trial, judging->poison);
    if (judge.error) {
      g_propagate_error(error, judge.error);
      return false;
    }
    judgement->elements += judge.found.judged;
    judgement->is_sampled |= judge.found.judged < judge.array->count;
    judgement->failure = judge.found;
    if (!judgement->doubt && tw_kernel_has_recurrence(trial->kernel))
      judgement->doubt = weigh(&judge);
  }
  judgement->work = (double)tw_interpreter_count_work(interpreter);
  return true;
}
