/* A pass that leaves the IR well formed and the result wrong. */
#include <tilewright.h>

static const TwNode *add_one(const TwNode *node, TwPassContext *context, void *data) {
  if (!tw_node_is(node, "load"))
    return NULL;
  const TwNode *operands[] = {node, tw_build_int(context, tw_node_get_type(node), 1)};
  return tw_build_op(context, "+", operands, 2);
}

static const TwFunction *run(const TwFunction *function, const TwModule *module,
                             TwPassContext *context) {
  const TwNode *body =
      tw_node_rewrite(context, tw_function_get_body(function), NULL, add_one, NULL);
  return tw_function_with_body(context, function, body);
}

bool tw_plugin_init(TwRegistry *registry, GError **error) {
  return tw_register_pass(registry, &(TwPassInfo){.name = "off_by_one", .run = run}, error);
}
