/* `pass access_calls [prefix=hw]` turns each load and store of an f32 into a call of
 *
 *   float hw_load(const float *address);
 *   void hw_store(float *address, float value);
 *
 * Here a prelude defines the two as plain accesses. The attribute `c.link` could name a file. */
#include <tilewright.h>

static const TwNode *replace(const TwNode *node, TwPassContext *context, void *prefix) {
  bool is_store = tw_node_is(node, "store");
  if ((!is_store && !tw_node_is(node, "load")) || !g_str_equal(tw_node_get_type(node), "f32"))
    return NULL;
  g_autofree char *name = g_strconcat(prefix, is_store ? "_store" : "_load", NULL);
  const TwNode *arguments[] = {tw_build_address(context, node),
                               tw_node_get_child(node, tw_node_count_children(node) - 1)};
  return is_store ? tw_build_extern(context, NULL, name, arguments, 2)
                  : tw_build_extern(context, "f32", name, arguments, 1);
}

static const TwFunction *access_calls(const TwFunction *function, const TwModule *module,
                                      TwPassContext *context) {
  (void)module;
  const char *option = tw_pass_get_option(context, "prefix");
  const char *prefix = option ? option : "hw";
  const TwNode *old = tw_function_get_body(function);
  const TwNode *body = tw_node_rewrite(context, old, NULL, replace, (void *)prefix);
  if (tw_node_equal(old, body))
    return function;
  function = tw_function_with_body(context, function, body);
  g_autofree char *prelude =
      g_strdup_printf("#define %s_load(address) (*(address))\n"
                      "#define %s_store(address, value) (*(address) = (value))",
                      prefix, prefix);
  return tw_function_with_attr(context, function, "c.prelude", prelude);
}

bool tw_plugin_init(TwRegistry *registry, GError **error) {
  TwPassInfo info = {
      .name = "access_calls",
      .run = access_calls,
      .summary = "Replaces loads and stores of f32 with calls.",
      .after = "select_intrinsics",
      .options = "prefix=hw",
  };
  return tw_register_pass(registry, &info, error);
}
