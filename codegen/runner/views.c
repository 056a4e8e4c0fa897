/* The gaps hold NaNs or a large number, so a read of one that is used gives a wrong result, and a
 * write changes it. A read whose value is dropped, or a write of what was there, shows only in the
 * layout that puts a guard page after or before each row. */
#include "codegen/runner/views.h"

#include "codegen/runner/entry.h"
#include "codegen/runner/layout.h"

typedef struct {
  const char *name;
  TwOperandLayout layout;
  const TwArray *output; /* or NULL */
  const void *before;    /* the buffer of an output, before the call */
} PlacedView;

typedef struct {
  const TwTrial *trial;
  TwLayoutStyle style;
  GRand *random;
  TW_LIST(PlacedView) views;
  TwStrings strides;
} ViewPlacer;

/* `numbers` are the view's own: its offset, and then its strides. */
static bool place_view(ViewPlacer *placer, TwParam param, TwArgument *argument, int64_t *numbers,
                       GError **error) {
  TwArena *arena = placer->trial->arena;
  const TwTensor *tensor = param.tensor;
  const TwArray *array = tw_trial_find_array(placer->trial, param);
  bool is_output = argument->head.use & TW_BUFFER_WRITTEN;
  if (!(argument->head.use & TW_BUFFER_READ))
    memset(array->data, (int)argument->head.poison, tw_array_count_bytes(array));
  /* Elements that overlap are made equal, which would change the user's own data. */
  TwLayoutStyle style =
      placer->style == TW_LAYOUT_ANY && (is_output || placer->trial->has_given_data)
          ? TW_LAYOUT_REVERSED
          : placer->style;
  PlacedView view = {tensor->name, .output = is_output ? array : NULL};
  TwDemand demand = {tensor, .strided = tensor->strides.count == tensor->shape.count};
  if (!tw_lay_out(&view.layout, arena, array, demand, style, placer->random, error))
    return false;
  size_t bytes = tw_array_count_bytes(view.layout.buffer);
  if (is_output)
    view.before = bytes ? tw_arena_copy(arena, view.layout.buffer->data, bytes) : "";
  argument->data = view.layout.buffer->data;
  argument->head.use |= TW_BUFFER_READ;
  argument->head.bytes = (int64_t)bytes;
  argument->head.row_bytes = view.layout.row_bytes;
  argument->head.row_period = view.layout.row_period;
  numbers[0] = view.layout.offset;
  for (int i = 0; i < tensor->strides.count; i++) {
    numbers[1 + i] = view.layout.strides[i];
    tw_append(arena, &placer->strides,
              tw_arena_printf(arena, "%s = %" G_GINT64_FORMAT, tensor->strides.at[i]->name,
                              view.layout.strides[i]));
  }
  tw_append(arena, &placer->views, view);
  return true;
}

static bool place_views(ViewPlacer *placer, const TwFunc *func, TwInvocation *invocation,
                        GError **error) {
  TwCParams params = tw_list_c_params(placer->trial->arena, func);
  TwArgument *argument = invocation->arguments.at;
  int64_t *number = argument->data;
  for (int i = 0; i < params.count; i++) {
    const TwCParam *param = params.at[i];
    if (tw_c_param_is_number(param))
      number++;
    else
      argument++;
    if (tw_c_param_is_view(param) && !place_view(placer, param->param, argument, number++, error))
      return false;
  }
  return true;
}

/* Without room for gaps, large views get those of a crop, which are few. */
static TwLayoutStyle choose_style(const TwInvocation *invocation, guint32 seed) {
  enum { MOST_SPREAD_BYTES = 1 << 20 };
  static const TwLayoutStyle styles[] = {TW_LAYOUT_CROP,   TW_LAYOUT_FENCED, TW_LAYOUT_ANY,
                                         TW_LAYOUT_FENCED, TW_LAYOUT_GAPS,   TW_LAYOUT_FENCED_CROP,
                                         TW_LAYOUT_DENSE};
  for (int i = 0; i < invocation->arguments.count; i++)
    if (invocation->arguments.at[i].head.bytes > MOST_SPREAD_BYTES)
      return TW_LAYOUT_CROP;
  return styles[seed % G_N_ELEMENTS(styles)];
}

bool tw_call_with_gaps(TwChild *child, const TwTrial *trial, const TwFunc *func,
                       TwInvocation invocation, guint32 seed, const char **strides,
                       GError **error) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  ViewPlacer placer = {trial, choose_style(&invocation, seed), .random = random};
  *strides = NULL;
  if (!place_views(&placer, func, &invocation, error))
    return false;
  if (placer.strides.count > 0)
    *strides = tw_join_all(trial->arena, placer.strides);
  if (!tw_child_call(child, &invocation, error))
    return false;
  for (int i = 0; i < placer.views.count; i++) {
    const PlacedView *view = &placer.views.at[i];
    if (view->output && !tw_layout_take_output(&view->layout, view->before, view->output))
      return tw_fail(error, TW_ERROR_RUN, NULL, _("The kernel wrote between the elements of %s."),
                     view->name);
  }
  return true;
}
