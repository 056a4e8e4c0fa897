/* Each kind of data keeps its purpose. An edge of the type that is not allowed becomes an edge of
 * what is. Other values that are not allowed move into the range. Integers that should look like
 * real data, such as the columns of a sparse matrix, spread over all of it. */
#include "codegen/runner/assumed-data.h"

#include "codegen/runner/bound-data.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/allowed.h"
#include "core/proof/proof.h"

#include <math.h>

enum { MOST_REDRAWS = 8 };

typedef struct {
  const TwAllowed *allowed;
  TwDataKind kind;
  TwValue low, high;
  bool is_float;
  bool is_narrow; /* a value from anywhere between the ends is an ordinary one */
} Redrawer;

static bool is_below(const Redrawer *redrawer, TwValue a, TwValue b) {
  return tw_op_apply(TW_OP_LT, redrawer->allowed->type, a, b).i;
}

static TwValue draw_between(const Redrawer *redrawer, uint64_t bits) {
  TwValue low = redrawer->low, high = redrawer->high;
  if (redrawer->kind == TW_DATA_RICH && bits >> 62 == 0)
    return bits & 1 ? high : low;
  if (!redrawer->is_float)
    return (TwValue){.i = low.i + (int64_t)(bits % (uint64_t)(high.i - low.i + 1))};
  /* Eighths, so that sums stay exact where the ends are round. */
  double part =
      redrawer->kind == TW_DATA_WHOLE ? (double)(bits % 7 + 1) / 8 : (double)(bits >> 11) * 0x1p-53;
  return tw_value_cast(TW_F64, redrawer->allowed->type,
                       (TwValue){.f = low.f + (high.f - low.f) * part});
}

/* As far inside the nearer end as it was outside, and `further` more. */
static TwValue reflect(const Redrawer *redrawer, TwValue value, int further) {
  TwType type = redrawer->allowed->type;
  bool is_high = is_below(redrawer, redrawer->high, value);
  TwValue end = is_high ? redrawer->high : redrawer->low;
  if (is_high || is_below(redrawer, value, end))
    value = redrawer->is_float ? (TwValue){.f = 2 * end.f - value.f}
                               : (TwValue){.i = (int64_t)(2 * (uint64_t)end.i - (uint64_t)value.i)};
  further = is_high ? -further : further;
  return redrawer->is_float
             ? tw_value_cast(TW_F64, type, (TwValue){.f = value.f + further})
             : tw_value_cast(TW_I64, type, (TwValue){.i = (int64_t)((uint64_t)value.i + further)});
}

static TwValue redraw(const Redrawer *redrawer, TwValue value, uint64_t seed, int64_t index) {
  const TwAllowed *allowed = redrawer->allowed;
  TwDataKind kind = redrawer->kind;
  bool spreads = redrawer->is_narrow && !redrawer->is_float &&
                 (kind == TW_DATA_RICH || kind == TW_DATA_POSITIVE);
  if (!spreads && tw_settled_test_holds(allowed->test, value))
    return value;
  TwValue nearest = is_below(redrawer, redrawer->low, value) ? redrawer->high : redrawer->low;
  if (kind == TW_DATA_EXTREMES || kind == TW_DATA_PEAK || kind == TW_DATA_LONE)
    return nearest;
  if (kind == TW_DATA_MIXED || kind == TW_DATA_UNIFORM) {
    uint64_t bits = tw_draw_bits(seed, kind == TW_DATA_MIXED ? index : 0);
    return bits >> 63 ? nearest : allowed->edges.at[bits % allowed->edges.count];
  }
  for (int i = 0; i < MOST_REDRAWS; i++) {
    TwValue other = redrawer->is_narrow
                        ? draw_between(redrawer, tw_draw_bits(seed, index * MOST_REDRAWS + i))
                        : reflect(redrawer, value, i);
    if (tw_settled_test_holds(allowed->test, other))
      return other;
  }
  return allowed->edges.at[tw_draw_bits(seed, index) % allowed->edges.count];
}

static void redraw_array(TwArray *array, const TwAllowed *allowed, const TwData *data, int input) {
  if (!allowed->test || allowed->edges.count == 0)
    return;
  Redrawer redrawer = {allowed, data->kind, allowed->edges.at[0],
                       allowed->edges.at[allowed->edges.count - 1],
                       .is_float = tw_type_is_float(array->type)};
  redrawer.is_narrow = redrawer.is_float
                           ? redrawer.high.f - redrawer.low.f < 0x1p30
                           : (uint64_t)redrawer.high.i - (uint64_t)redrawer.low.i < 1 << 30;
  for (int64_t i = 0; i < array->count; i++)
    tw_value_store(
        array->type, array->data, i,
        redraw(&redrawer, tw_value_load(array->type, array->data, i), ~data->seed - input, i));
}

/* "N = 9, limit = 2.5", for the sizes and the other scalars in the test. */
static const char *describe_setting(TwArena *arena, TwCallSetting setting,
                                    const TwDataAssumption *assumption) {
  TwVars vars = tw_kernel_list_vars(arena, setting.kernel);
  const char *text = "";
  for (int i = 0; i < vars.count; i++) {
    if (vars.at[i] == assumption->element || !tw_expr_uses_var(assumption->test, vars.at[i]))
      continue;
    const TwExpr *value =
        tw_settle_test(arena, setting, &(TwDataAssumption){.test = tw_var(arena, vars.at[i])});
    g_autofree char *number = tw_value_format(value->type, value->value);
    text = tw_arena_printf(arena, "%s%s%s = %s", text, *text ? ", " : "", vars.at[i]->name, number);
  }
  return text;
}

static bool check_array(TwArena *arena, TwCallSetting setting, const TwDataAssumption *assumption,
                        const TwArray *array, GError **error) {
  const TwExpr *test = tw_settle_test(arena, setting, assumption);
  int64_t at = 0;
  while (at < array->count &&
         tw_settled_test_holds(test, tw_value_load(array->type, array->data, at)))
    at++;
  if (at == array->count)
    return true;
  g_autofree char *value =
      tw_value_format(array->type, tw_value_load(array->type, array->data, at));
  g_autofree char *text = tw_expr_to_text(assumption->test);
  const char *element = assumption->element->name;
  if (assumption->tensor)
    element = tw_array_name_element(arena, element, array, at);
  const char *fact = array->file
                         ? tw_arena_printf(arena, _("%s is %s in %s"), element, value, array->file)
                         : tw_arena_printf(arena, _("%s is %s"), element, value);
  const char *others = describe_setting(arena, setting, assumption);
  if (*others)
    return tw_fail(error, TW_ERROR_INPUT, &assumption->where,
                   _("%s, which breaks the assumption `%s` with %s."), fact, text, others);
  return tw_fail(error, TW_ERROR_INPUT, &assumption->where,
                 _("%s, which breaks the assumption `%s`."), fact, text);
}

static bool check_given(TwArena *arena, TwCallSetting setting, const TwArray *const *inputs,
                        TwArray *const *drawn, GError **error) {
  const TwKernel *kernel = setting.kernel;
  for (int i = 0; i < kernel->inputs.count; i++)
    for (int j = 0; !drawn[i] && j < kernel->data_assumptions.count; j++)
      if (tw_assumption_is_about(&kernel->data_assumptions.at[j], kernel->inputs.at[i]) &&
          !check_array(arena, setting, &kernel->data_assumptions.at[j], inputs[i], error))
        return false;
  return true;
}

static void redraw_input(TwArena *arena, TwCallSetting setting, TwArray *array, const TwData *data,
                         int input) {
  TwAllowed allowed = tw_find_allowed(arena, setting, input);
  redraw_array(array, &allowed, data, input);
  if (tw_kernel_has_data_ends(setting.kernel))
    tw_draw_bounds(setting, input, &allowed, data, array);
}

bool tw_meet_assumptions(const TwKernel *kernel, TwBindings sizes, const TwArray *const *inputs,
                         TwArray *const *drawn, const TwData *data, GError **error) {
  if (kernel->data_assumptions.count == 0 && !tw_kernel_has_data_ends(kernel))
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwCallSetting setting = {kernel, sizes, tw_new_array(arena, TwValue, kernel->inputs.count)};
  bool *is_given = tw_new_array(arena, bool, kernel->inputs.count);
  for (int i = 0; i < kernel->inputs.count; i++) {
    is_given[i] = !drawn[i];
    if (kernel->inputs.at[i].tensor)
      continue;
    if (drawn[i])
      redraw_input(arena, setting, drawn[i], data, i);
    setting.scalars[i] = tw_value_load(inputs[i]->type, inputs[i]->data, 0);
  }
  bool is_settled = tw_settle_scalars(setting, is_given);
  if (!check_given(arena, setting, inputs, drawn, error))
    return false;
  if (!is_settled) {
    g_autofree char *values = tw_proof_format_sizes(sizes);
    return tw_fail(error, TW_ERROR_INPUT, &kernel->data_assumptions.at[0].where,
                   _("no data was found that meets the assumptions of %s at the sizes %s."),
                   kernel->name, values);
  }
  for (int i = 0; i < kernel->inputs.count; i++)
    if (drawn[i] && kernel->inputs.at[i].tensor)
      redraw_input(arena, setting, drawn[i], data, i);
    else if (drawn[i])
      tw_value_store(drawn[i]->type, drawn[i]->data, 0, setting.scalars[i]);
  return true;
}
