/* The sizes of a kernel: whether they are allowed, and which ones the shapes of arrays imply. */
#include "core/interpreter/array.h"
#include "core/ir/print.h"
#include "core/ir/products.h"
#include "core/ir/walk.h"

enum { MOST_CANDIDATES = 4096 };
#define LARGEST_SOUGHT (INT64_C(1) << 38)

typedef struct {
  const TwExpr *extent;
  int64_t length;
} Dimension;

typedef struct {
  const TwKernel *kernel;
  TW_LIST(Dimension) dimensions;
  TwBindings known;     /* with room for every size */
  const TwVar *guessed; /* the first size in a shape that had to take its sample */
} Inference;

/* "M = 3, N = 4", for the sizes in `exprs`. */
static char *describe_sizes(TwBindings sizes, TwExprs exprs) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < sizes.count; i++)
    if (tw_exprs_use_var(exprs, sizes.at[i].var))
      g_string_append_printf(text, "%s%s = %" G_GINT64_FORMAT, text->len ? ", " : "",
                             sizes.at[i].var->name, sizes.at[i].value);
  return g_string_free(text, false);
}

bool tw_kernel_check_products(const TwKernel *kernel, TwBindings sizes, GError **error) {
  const TwExpr *product = tw_kernel_find_overflow(kernel, sizes);
  if (!product)
    return true;
  g_autofree char *text = tw_expr_to_text(product);
  g_autofree char *values = describe_sizes(sizes, TW_EXPRS(product));
  return tw_fail(error, TW_ERROR_LIMIT, &kernel->where,
                 _("with %s, the product %s is beyond the limit of 2^%d."), values, text,
                 TW_PRODUCT_BITS);
}

bool tw_kernel_check_sizes(const TwKernel *kernel, TwBindings sizes, GError **error) {
  for (int i = 0; i < kernel->sizes.count; i++) {
    const TwBinding *size = tw_bindings_find(sizes, kernel->sizes.at[i]);
    if (!size || size->value < 0)
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("the size %s needs a value of 0 or more."),
                     kernel->sizes.at[i]->name);
  }
  if (!tw_kernel_check_products(kernel, sizes, error))
    return false;
  for (int i = 0; i < kernel->assumptions.count; i++) {
    const TwExpr *assumption = kernel->assumptions.at[i];
    int64_t holds = 0;
    if (tw_expr_evaluate(assumption, sizes, &holds) && holds)
      continue;
    g_autofree char *text = tw_expr_to_text(assumption);
    g_autofree char *values = describe_sizes(sizes, TW_EXPRS(assumption));
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s assumes %s, which is false for %s."),
                   kernel->name, text, values);
  }
  return true;
}

/* Whether nothing that can be evaluated yet is contradicted. */
static bool is_consistent(const Inference *inference) {
  int64_t value;
  for (int i = 0; i < inference->dimensions.count; i++)
    if (tw_expr_evaluate(inference->dimensions.at[i].extent, inference->known, &value) &&
        value != inference->dimensions.at[i].length)
      return false;
  for (int i = 0; i < inference->kernel->assumptions.count; i++)
    if (tw_expr_evaluate(inference->kernel->assumptions.at[i], inference->known, &value) && !value)
      return false;
  return true;
}

/* Binds the newest known size to `value`. */
static int64_t try_value(Inference *inference, const TwExpr *extent, int64_t value) {
  inference->known.at[inference->known.count - 1].value = value;
  tw_expr_evaluate(extent, inference->known, &value);
  return value;
}

/* Bisects for the first value that reaches the length. Several may, as for N / 2. */
static void solve(Inference *inference, Dimension dimension, const TwVar *var) {
  inference->known.at[inference->known.count++].var = var;
  int64_t low = 0, high = MAX(LARGEST_SOUGHT, dimension.length);
  for (; high > 0; high /= 2) {
    try_value(inference, dimension.extent, high);
    if (!tw_kernel_find_overflow(inference->kernel, inference->known))
      break;
  }
  int64_t highest = MIN(high, LARGEST_SOUGHT);
  bool rises = try_value(inference, dimension.extent, 0) <= dimension.length;
  while (low < high) {
    int64_t middle = low + (high - low) / 2,
            length = try_value(inference, dimension.extent, middle);
    if (rises ? length >= dimension.length : length <= dimension.length)
      high = middle;
    else
      low = middle + 1;
  }
  for (int64_t i = 0; i < 2 * MOST_CANDIDATES && low <= INT64_MAX - i; i++) {
    try_value(inference, dimension.extent, i < MOST_CANDIDATES ? low + i : i - MOST_CANDIDATES);
    if (is_consistent(inference))
      return;
  }
  try_value(inference, dimension.extent, low < highest ? low : 0);
}

static const TwVar *find_only_unknown(const Inference *inference, const TwExpr *extent) {
  const TwVar *found = NULL;
  for (int i = 0; i < inference->kernel->sizes.count; i++) {
    const TwVar *var = inference->kernel->sizes.at[i];
    if (tw_bindings_find(inference->known, var) || !tw_expr_uses_var(extent, var))
      continue;
    if (found)
      return NULL;
    found = var;
  }
  return found;
}

static void learn_one_size(Inference *inference) {
  for (int i = 0; i < inference->dimensions.count; i++) {
    Dimension dimension = inference->dimensions.at[i];
    const TwVar *var = find_only_unknown(inference, dimension.extent);
    if (var) {
      solve(inference, dimension, var);
      return;
    }
  }
  for (int i = 0; i < inference->kernel->samples.count; i++) {
    TwBinding sample = inference->kernel->samples.at[i];
    if (!tw_bindings_find(inference->known, sample.var)) {
      inference->known.at[inference->known.count++] = sample;
      for (int d = 0; d < inference->dimensions.count; d++)
        if (!inference->guessed && tw_expr_uses_var(inference->dimensions.at[d].extent, sample.var))
          inference->guessed = sample.var;
      return;
    }
  }
}

static bool refuse_array(const TwParam *param, const TwArray *array, const char *sizes,
                         GError **error) {
  const char *name = param->tensor ? param->tensor->name : param->var->name;
  g_autofree char *found = tw_array_describe(array);
  g_autofree char *wanted = param->tensor ? tw_tensor_type_to_text(param->tensor)
                                          : g_strdup(tw_type_name(param->var->type));
  if (*sizes)
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s must be %s with %s, but its array is %s."),
                   name, wanted, sizes, found);
  return tw_fail(error, TW_ERROR_INPUT, NULL, _("%s must be %s, but its array is %s."), name,
                 wanted, found);
}

static bool check_shape(const TwParam *param, const TwArray *array, TwBindings sizes,
                        GError **error) {
  for (int i = 0; i < array->rank; i++) {
    int64_t length = -1;
    tw_expr_evaluate(param->tensor->shape.at[i], sizes, &length);
    if (length != array->shape[i]) {
      g_autofree char *values = describe_sizes(sizes, param->tensor->shape);
      return refuse_array(param, array, values, error);
    }
  }
  return true;
}

bool tw_kernel_infer_sizes(TwArena *arena, const TwKernel *kernel, const TwArray *const *inputs,
                           TwBindings given, TwBindings *sizes, GError **error) {
  Inference inference = {kernel, .known.at = tw_new_array(arena, TwBinding, kernel->sizes.count)};
  for (int i = 0; i < kernel->sizes.count; i++)
    if (tw_bindings_find(given, kernel->sizes.at[i]))
      inference.known.at[inference.known.count++] = *tw_bindings_find(given, kernel->sizes.at[i]);
  for (int i = 0; i < kernel->inputs.count; i++) {
    const TwParam *param = &kernel->inputs.at[i];
    TwExprs shape = param->tensor ? param->tensor->shape : (TwExprs){0};
    TwType type = param->tensor ? param->tensor->type : param->var->type;
    if (inputs[i] && (inputs[i]->type != type || inputs[i]->rank != shape.count))
      return refuse_array(param, inputs[i], "", error);
    for (int j = 0; inputs[i] && j < shape.count; j++) {
      tw_append(arena, &inference.dimensions, (Dimension){shape.at[j], inputs[i]->shape[j]});
      if (shape.at[j]->op == TW_OP_VAR && !tw_bindings_find(inference.known, shape.at[j]->var))
        inference.known.at[inference.known.count++] =
            (TwBinding){shape.at[j]->var, inputs[i]->shape[j]};
    }
  }
  while (inference.known.count < kernel->sizes.count)
    learn_one_size(&inference);
  *sizes = tw_kernel_complete_sizes(arena, kernel, inference.known);
  for (int i = 0; i < kernel->inputs.count; i++)
    if (inputs[i] && !check_shape(&kernel->inputs.at[i], inputs[i], *sizes, error)) {
      if (inference.guessed)
        g_prefix_error(error, _("no shape decides %s, so give its value. With its sample, "),
                       inference.guessed->name);
      return false;
    }
  return tw_kernel_check_sizes(kernel, *sizes, error);
}
