/* `pass deploy size=n value=64 drop=debug` removes the functions that have the attribute `debug`,
 * and fixes the size `n` at 64 in the others. */
#include <tilewright.h>

static bool has_param(const TwFunction *function, const char *name) {
  for (int i = 0; i < tw_function_count_params(function); i++)
    if (g_str_equal(tw_node_get_name(tw_function_get_param(function, i)), name))
      return true;
  return false;
}

static const TwFunction *deploy(const TwFunction *function, const TwModule *module,
                                TwPassContext *context) {
  (void)module;
  const char *drop = tw_pass_get_option(context, "drop");
  const char *size = tw_pass_get_option(context, "size");
  const char *value = tw_pass_get_option(context, "value");
  if (!size != !value)
    return tw_pass_fail(context, "size and value go together, as in size=n value=64");
  if (drop && tw_function_get_attr(function, drop))
    return NULL;
  if (size && has_param(function, size))
    return tw_function_specialize(context, function, size, value);
  return function;
}

bool tw_plugin_init(TwRegistry *registry, GError **error) {
  TwPassInfo info = {
      .name = "deploy",
      .run = deploy,
      .summary = "Fixes a size, and removes the functions that have an attribute.",
      .options = "size=NAME value=64 drop=ATTRIBUTE",
  };
  return tw_register_pass(registry, &info, error);
}
