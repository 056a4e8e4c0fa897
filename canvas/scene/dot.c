#include "canvas/scene/dot.h"

#include "canvas/scene/graph.h"

static const char *quote(TwArena *arena, const char *text) {
  g_autoptr(GString) escaped = g_string_new(text);
  g_string_replace(escaped, "\\", "\\\\", 0);
  g_string_replace(escaped, "\"", "\\\"", 0);
  g_string_replace(escaped, "\n", "\\n", 0);
  return tw_arena_printf(arena, "\"%s\"", escaped->str);
}

static const char *format_attributes(TwArena *arena, const char *label, TwColor color) {
  g_autofree char *hex = tw_color_format(color);
  return tw_arena_printf(arena, "label=%s color=\"%s\"", quote(arena, label), hex);
}

static void write_graph(GString *out, const TwSchedule *schedule, const TwScene *graph) {
  for (int i = 0; i < graph->items.count; i++) {
    const TwItem *node = graph->items.at[i];
    if (node->kind != TW_ITEM_NODE)
      continue;
    const char *name = quote(graph->arena, node->tensor);
    g_string_append_printf(out, "  %s [%s];\n", name,
                           format_attributes(graph->arena, node->tip, node->look.stroke));
    if (!node->stage)
      continue;
    TwStrings sources = tw_graph_list_sources(graph->arena, schedule,
                                              tw_schedule_find_stage(schedule, node->stage));
    for (int j = 0; j < sources.count; j++)
      g_string_append_printf(out, "  %s -> %s;\n", quote(graph->arena, sources.at[j]), name);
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
      g_string_append_printf(out, "%*ssubgraph cluster%d {\n%*s%s;\n", indent, "", i, indent + 2,
                             "", format_attributes(nest->arena, label, item->look.ink));
      write_nest(out, nest, i + 1, item->end, indent + 2);
      g_string_append_printf(out, "%*s}\n", indent, "");
    } else if (item->kind == TW_ITEM_DECOR || item->kind == TW_ITEM_STAGE) {
      write_nest(out, nest, i + 1, item->end, indent);
    } else if (item->kind == TW_ITEM_STATEMENT || item->kind == TW_ITEM_BUFFER ||
               item->kind == TW_ITEM_BAND || item->kind == TW_ITEM_NOTE ||
               item->kind == TW_ITEM_MARK) {
      g_autofree char *label = join_texts(nest, item);
      g_string_append_printf(out, "%*s%d [label=%s];\n", indent, "", i, quote(nest->arena, label));
    }
  }
}

char *tw_write_dot(const TwSchedule *schedule, const TwScene *sheet) {
  GString *out = g_string_new(NULL);
  g_string_printf(out, "digraph %s {\n  rankdir=LR;\n  node [shape=box style=rounded];\n",
                  quote(sheet->arena, tw_schedule_get_kernel(schedule)->name));
  write_graph(out, schedule, sheet);
  write_nest(out, sheet, 0, sheet->items.count, 2);
  return g_string_free(g_string_append(out, "}\n"), FALSE);
}
