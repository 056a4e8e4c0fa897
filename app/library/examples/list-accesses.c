/* `pass list_accesses` notes every read and write of a function, in the order in which they run. */
#include <tilewright.h>

static void list(const TwNode *node, void *data) {
  bool is_write = tw_node_is(node, "store");
  if (!is_write && !tw_node_is(node, "load"))
    return;
  GString *line = g_string_new(NULL);
  g_string_printf(line, "%s %s[", is_write ? "write" : "read", tw_node_get_name(node));
  int indices = tw_node_count_children(node) - is_write; /* a store's last child is its value */
  for (int i = 0; i < indices; i++) {
    g_autofree char *index = tw_node_to_text(tw_node_get_child(node, i));
    g_string_append_printf(line, "%s%s", i ? ", " : "", index);
  }
  g_ptr_array_add(data, g_string_free(g_string_append_c(line, ']'), FALSE));
}

static const TwFunction *list_accesses(const TwFunction *function, const TwModule *module,
                                       TwPassContext *context) {
  (void)module;
  g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
  tw_node_visit(tw_function_get_body(function), list, lines);
  for (guint i = 0; i < lines->len; i++) {
    g_autofree char *note = g_strdup_printf("%u: %s", i + 1, (const char *)lines->pdata[i]);
    function = tw_function_with_note(context, function, note);
  }
  return function;
}

bool tw_plugin_init(TwRegistry *registry, GError **error) {
  TwPassInfo info = {
      .name = "list_accesses",
      .run = list_accesses,
      .summary = "Notes every read and write.",
  };
  return tw_register_pass(registry, &info, error);
}
