#include "codegen/runner/verify.h"

#include "codegen/runner/compare.h"
#include "codegen/runner/sizes.h"
#include "codegen/runner/verify-subject.h"
#include "core/proof/proof.h"

enum { LONGEST_IN_TURN = 67, BUDGET = 40000 };

static const char *const mode_names[] = {"body", "update", "init"};

/* Where a tensor's elements lie in a buffer of other data. */
typedef struct {
  const TwArray *dense;
  int64_t offset;
  int64_t strides[TW_MAX_RANK];
  TwArray *buffer;
} Layout;

typedef struct {
  TwArena *arena;
  const TwRunOptions *options;
  GCancellable *cancellable;
  TwChild *child;
  const TwSubject *subject;
  int function;
  TwVerdict *verdict;
} Verifier;

static int64_t locate(const Layout *layout, int64_t element) {
  int64_t place = layout->offset;
  for (int i = layout->dense->rank - 1; i >= 0; element /= layout->dense->shape[i--])
    place += element % layout->dense->shape[i] * layout->strides[i];
  return place;
}

static void copy_element(const TwArray *to, int64_t to_index, const TwArray *from,
                         int64_t from_index) {
  int size = tw_type_size(to->type);
  memcpy((char *)to->data + to_index * size, (const char *)from->data + from_index * size, size);
}

/* Dense, or with gaps; a strided operand also comes with its dimensions in reverse order. */
static int64_t choose_strides(Layout *layout, TwDemand demand, GRand *random, bool has_gaps) {
  const TwArray *dense = layout->dense;
  int64_t unit = MAX(demand.align / tw_type_size(dense->type), 1);
  bool is_reversed = has_gaps && demand.strided && g_rand_boolean(random);
  int64_t stride = has_gaps && demand.strided ? g_rand_int_range(random, 1, 4) : 1;
  for (int i = 0; i < dense->rank; i++) {
    int dimension = is_reversed ? i : dense->rank - 1 - i;
    layout->strides[dimension] = stride;
    stride = stride * MAX(dense->shape[dimension], 1) + has_gaps * g_rand_int_range(random, 0, 4);
    stride = (stride + unit - 1) / unit * unit;
  }
  layout->offset = has_gaps ? unit * g_rand_int_range(random, 0, 4) : 0;
  return dense->count > 0 ? locate(layout, dense->count - 1) + 1 : layout->offset;
}

static bool lay_out(Layout *layout, TwArena *arena, TwDemand demand, GRand *random, bool has_gaps,
                    GError **error) {
  int64_t length = choose_strides(layout, demand, random, has_gaps);
  layout->buffer = tw_array_new(layout->dense->type, 1, &length, error);
  if (!layout->buffer)
    return false;
  tw_arena_adopt(arena, layout->buffer, (GDestroyNotify)tw_array_free);
  tw_array_fill(layout->buffer, TW_DATA_POSITIVE, g_rand_int(random));
  for (int64_t i = 0; i < layout->dense->count; i++)
    copy_element(layout->buffer, locate(layout, i), layout->dense, i);
  return true;
}

static TwInvocation prepare(const Verifier *verifier, const TwTrial *trial, const Layout *layouts) {
  TwArena *arena = trial->arena;
  const TwSubject *subject = verifier->subject;
  TwInvocation call = {.function = verifier->function, .work = 1};
  for (int i = 0; i < trial->sizes.count; i++)
    tw_append(arena, &call.arguments, tw_argument_for_size(arena, trial->sizes.at[i].value));
  for (int i = 0; i < subject->views.count; i++) {
    tw_append(arena, &call.arguments, tw_argument_for_size(arena, layouts[i].buffer->count));
    tw_append(arena, &call.arguments, tw_argument_for_size(arena, layouts[i].offset));
    for (int d = 0; d < layouts[i].dense->rank; d++)
      tw_append(arena, &call.arguments, tw_argument_for_size(arena, layouts[i].strides[d]));
  }
  for (int i = 0, view = 0; i < trial->kernel->inputs.count; i++) {
    TwParam param = trial->kernel->inputs.at[i];
    int align = param.tensor ? subject->views.at[view].demand.align : 0;
    const TwArray *array = param.tensor ? layouts[view++].buffer : trial->inputs[i];
    bool is_output = i == trial->kernel->inputs.count - 1;
    TwBufferHead head = {TW_BUFFER_READ | (is_output ? TW_BUFFER_WRITTEN : 0),
                         (int64_t)tw_array_count_bytes(array),
                         MAX(align, tw_type_size(array->type)), 0};
    tw_append(arena, &call.arguments,
              (TwArgument){param.tensor ? param.tensor->name : NULL, head, array->data});
  }
  return call;
}

static void blame(const Verifier *verifier, const TwTrial *trial, const Layout *layouts,
                  const char *fault) {
  g_autofree char *sizes = tw_proof_format_sizes(trial->sizes);
  g_autoptr(GString) setting = g_string_new(sizes);
  for (int i = 0; i < verifier->subject->views.count; i++) {
    TwDemand demand = verifier->subject->views.at[i].demand;
    for (int d = 0; d < layouts[i].dense->rank - !demand.strided; d++)
      g_string_append_printf(setting, "%s%s_stride%d = %" G_GINT64_FORMAT, setting->len ? ", " : "",
                             demand.tensor->name, d, layouts[i].strides[d]);
  }
  const TwVerdict *verdict = verifier->verdict;
  const char *blamed = tw_arena_printf(
      verifier->arena, _("The intrinsic %s does not do what it describes, in its `%s` for %s."),
      verdict->intrinsic->description->name, mode_names[verifier->subject->mode],
      verdict->impl->target);
  verifier->verdict->failure =
      setting->len
          ? tw_arena_printf(verifier->arena, _("%s With %s: %s"), blamed, setting->str, fault)
          : tw_arena_printf(verifier->arena, "%s %s", blamed, fault);
}

/* Moves the view's elements to `output`, and tells whether the rest is as it was `before`. */
static bool take_output(const Layout *layout, const void *before, const TwArray *output) {
  for (int64_t i = 0; i < output->count; i++) {
    copy_element(output, i, layout->buffer, locate(layout, i));
    copy_element(layout->buffer, locate(layout, i), layout->dense, i);
  }
  return memcmp(before, layout->buffer->data, tw_array_count_bytes(layout->buffer)) == 0;
}

static bool call_and_judge(const Verifier *verifier, const TwTrial *trial, const Layout *layouts,
                           int placement, GError **error) {
  const Layout *output = &layouts[verifier->subject->views.count - 1];
  g_autofree void *before = g_memdup2(output->buffer->data, tw_array_count_bytes(output->buffer));
  TwInvocation invocation = prepare(verifier, trial, layouts);
  invocation.placement = placement;
  g_autoptr(GError) cause = NULL;
  if (!tw_child_call(verifier->child, &invocation, &cause)) {
    if (g_error_matches(cause, TW_ERROR, TW_ERROR_RUN))
      blame(verifier, trial, layouts, cause->message);
    else if (!g_error_matches(cause, TW_ERROR, TW_ERROR_LIMIT)) /* too large for its memory */
      g_propagate_error(error, g_steal_pointer(&cause));
    return cause != NULL;
  }
  verifier->verdict->cases++;
  bool is_tidy = take_output(output, before ? before : "", trial->outputs[0]);
  TwJudging judging = {BUDGET, -1, verifier->cancellable};
  TwJudgement judgement;
  if (!tw_trial_judge(verifier->arena, trial, &judging, &judgement, error))
    return false;
  const TwCheckFailure *wrong = &judgement.failure;
  if (wrong->tensor)
    blame(verifier, trial, layouts,
          tw_arena_printf(verifier->arena, _("%s is %s, but should be %s."), wrong->element,
                          wrong->actual, wrong->expected));
  else if (!is_tidy)
    blame(verifier, trial, layouts,
          tw_arena_printf(verifier->arena, _("It wrote outside the elements of %s."),
                          trial->kernel->outputs.at[0]->name));
  return true;
}

static bool try_case(const Verifier *verifier, TwBindings sizes, int number, GError **error) {
  const TwSubject *subject = verifier->subject;
  TwTrialRequest request = {.sizes = sizes, .kind = number % TW_DATA_KINDS, .seed = 16 * number};
  g_autoptr(TwTrial) trial = tw_trial_new(subject->kernel, &request, verifier->options, error);
  if (!trial)
    return false;
  g_autoptr(GRand) random = g_rand_new_with_seed(number);
  Layout *layouts = tw_new_array(trial->arena, Layout, subject->views.count);
  for (int i = 0, view = 0; i < subject->kernel->inputs.count; i++) {
    if (!subject->kernel->inputs.at[i].tensor)
      continue;
    layouts[view].dense = trial->inputs[i];
    if (!lay_out(&layouts[view], trial->arena, subject->views.at[view].demand, random, number % 2,
                 error))
      return false;
    view++;
  }
  return call_and_judge(verifier, trial, layouts,
                        number % 8 < 6 ? TW_PLACE_AT_END : TW_PLACE_AT_START, error);
}

/* Every short length, since masks and remainders go wrong at any; then a mixture. */
static TwSizeSets list_lengths(TwArena *arena, const TwKernel *description) {
  TwSizeSets sets = {0};
  for (int length = 1; description->sizes.count > 0 && length <= LONGEST_IN_TURN; length++) {
    TwBindings wanted = tw_list_copy(arena, description->samples), sizes;
    for (int i = 0; i < wanted.count; i++)
      wanted.at[i].value = length;
    if (tw_choose_sizes(arena, description, NULL, wanted, &sizes, NULL))
      tw_append(arena, &sets, sizes);
  }
  TwSizeSets mixed = tw_list_awkward_sizes(arena, description, NULL, NULL, 1, 0);
  for (int i = 0; i < mixed.count; i++)
    tw_append(arena, &sets, mixed.at[i]);
  for (int i = 0; i < 2 * TW_DATA_KINDS; i++)
    tw_append(arena, &sets, description->samples);
  return sets;
}

static bool verify_subject(const Verifier *verifier, GError **error) {
  TwSizeSets sets = list_lengths(verifier->arena, verifier->subject->intrinsic->description);
  for (int i = 0; i < 2 * sets.count && !verifier->verdict->failure; i++)
    if (!try_case(verifier, sets.at[i / 2], i, error))
      return false;
  return true;
}

static const TwImpl *pick_impl(const TwIntrinsic *intrinsic, const TwTarget *target) {
  const TwImpl *best = NULL;
  for (int i = 0; i < intrinsic->impls.count; i++) {
    int rank = tw_target_rank(target, intrinsic->impls.at[i].target);
    if (rank >= 0 && (!best || rank < tw_target_rank(target, best->target)))
      best = &intrinsic->impls.at[i];
  }
  return best;
}

bool tw_verify_intrinsics(TwArena *arena, TwIntrinsicList intrinsics, const TwRunOptions *options,
                          GCancellable *cancellable, TwVerdicts *verdicts, GError **error) {
  g_autoptr(TwArena) own = tw_arena_new();
  TwTarget target = tw_target_from_name(options->passes.target);
  TW_LIST(TwSubject) subjects = {0};
  TW_LIST(const TwFunc *) funcs = {0};
  TwInts owners = {0};
  *verdicts = (TwVerdicts){0};
  for (int i = 0; i < intrinsics.count; i++) {
    const TwImpl *impl = pick_impl(intrinsics.at[i], &target);
    tw_append(arena, verdicts, (TwVerdict){intrinsics.at[i], impl, 0, NULL});
    for (int mode = TW_CALL_BODY; impl && mode <= TW_CALL_INIT; mode++) {
      TwSubject subject;
      if (!(const char *[]){impl->body, impl->update, impl->init}[mode])
        continue;
      if (!tw_subject_init(&subject, own, intrinsics.at[i], impl, mode, target.name, error))
        return false;
      tw_append(own, &subjects, subject);
      tw_append(own, &funcs, subject.func);
      tw_append(own, &owners, i);
    }
  }
  if (subjects.count == 0)
    return true;

  g_autoptr(TwCode) code = tw_emit_c(funcs.at, funcs.count, &target, NULL, error);
  g_autoptr(TwChild) child = code ? tw_child_new(code, options, cancellable, error) : NULL;
  for (int i = 0; child && i < subjects.count; i++) {
    Verifier verifier = {
        arena, options, cancellable, child, &subjects.at[i], i, &verdicts->at[owners.at[i]]};
    if (!verify_subject(&verifier, error))
      return false;
  }
  return child != NULL;
}
