#include "canvas/scene/dot.h"

#include "canvas/scene/graph.h"

static void append_quoted(GString *out, const char *text) {
  g_string_append_c(out, '"');
  for (; *text; text++) {
    if (strchr("\"\\\n", *text))
      g_string_append_c(out, '\\');
    g_string_append_c(out, *text == '\n' ? 'n' : *text);
  }
  g_string_append_c(out, '"');
}

static void append_attributes(GString *out, const char *label, TwColor color) {
  g_autofree char *hex = tw_color_format(color);
  g_string_append(out, "label=");
  append_quoted(out, label);
  g_string_append_printf(out, " color=\"%s\"", hex);
}

static void write_graph(GString *out, const TwSchedule *schedule, const TwScene *graph) {
  for (int i = 0; i < graph->items.count; i++) {
    const TwItem *node = graph->items.at[i];
    if (node->kind != TW_ITEM_NODE)
      continue;
    g_string_append(out, "  ");
    append_quoted(out, node->tensor);
    g_string_append(out, " [");
    append_attributes(out, node->tip, node->look.stroke);
    g_string_append(out, "];\n");
    if (!node->stage)
      continue;
    TwStrings sources = tw_graph_list_sources(graph->arena, schedule,
                                              tw_schedule_find_stage(schedule, node->stage));
    for (int j = 0; j < sources.count; j++) {
      g_string_append(out, "  ");
      append_quoted(out, sources.at[j]);
      g_string_append(out, " -> ");
      append_quoted(out, node->tensor);
      g_string_append(out, ";\n");
    }
  }
}

static char *join_texts(const TwScene *scene, const TwItem *item) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (int i = item->index; i < item->end; i++)
    if (scene->items.at[i]->text.text)
      g_strv_builder_add(builder, scene->items.at[i]->text.text);
  g_auto(GStrv) texts = g_strv_builder_end(builder);
  return g_strjoinv(" ", texts);
}

/* Loops become clusters, and what they hold becomes nodes. */
static void write_nest(GString *out, const TwScene *nest, int begin, int end, int indent) {
  for (int i = begin; i < end; i = nest->items.at[i]->end) {
    const TwItem *item = nest->items.at[i];
    if (item->kind == TW_ITEM_LOOP) {
      g_autofree char *label = g_strdup_printf("%s: %s", item->name, item->tip);
      g_string_append_printf(out, "%*ssubgraph cluster%d {\n%*s", indent, "", i, indent + 2, "");
      append_attributes(out, label, item->look.ink);
      g_string_append(out, ";\n");
      write_nest(out, nest, i + 1, item->end, indent + 2);
      g_string_append_printf(out, "%*s}\n", indent, "");
    } else if (item->kind == TW_ITEM_DECOR) {
      write_nest(out, nest, i + 1, item->end, indent);
    } else if (item->kind == TW_ITEM_STATEMENT || item->kind == TW_ITEM_BUFFER ||
               item->kind == TW_ITEM_BAND || item->kind == TW_ITEM_NOTE ||
               item->kind == TW_ITEM_MARK) {
      g_autofree char *label = join_texts(nest, item);
      g_string_append_printf(out, "%*s%d [label=", indent, "", i);
      append_quoted(out, label);
      g_string_append(out, "];\n");
    }
  }
}

char *tw_write_dot(const TwSchedule *schedule, const TwScene *sheet) {
  GString *out = g_string_new("digraph ");
  append_quoted(out, tw_schedule_get_kernel(schedule)->name);
  g_string_append(out, " {\n  rankdir=LR;\n  node [shape=box style=rounded];\n");
  write_graph(out, schedule, sheet);
  write_nest(out, sheet, 0, sheet->items.count, 2);
  return g_string_free(g_string_append(out, "}\n"), FALSE);
}
