/* Each frame is a group that CSS shows for its turn. What all frames share is written once, and a
 * run of cells is one dashed line. Cairo's own SVG has neither motion nor text. */
#include "canvas/scene/memory-svg.h"

#include "canvas/scene/arrows.h"

#include <math.h>

enum { FRAME_MS = 350, LINE_PITCH = 15 };

static const char *format_color(TwArena *arena, TwColor color) {
  return tw_arena_adopt(arena, tw_color_format(color), g_free);
}

/* To a tenth, whatever the locale. */
static const char *format_number(TwArena *arena, double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  return tw_arena_strdup(arena, g_ascii_formatd(text, sizeof text, "%g", round(10 * value) / 10));
}

/* Runs that look alike share an element. */
static void write_cells(TwArena *arena, const TwMemoryDrawing *frame, bool is_slash,
                        TwStrings *elements) {
  g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
  TwStrings looks = {0};
  for (const TwCellRun *run = frame->cells.at; run < frame->cells.at + frame->cells.count; run++) {
    if (run->is_slash != is_slash)
      continue;
    TwRect cell = run->first;
    const char *color = format_color(arena, run->color);
    const char *look =
        is_slash
            ? tw_arena_printf(arena, "stroke=\"%s\" stroke-width=\"1.5\"", color)
            : tw_arena_printf(arena,
                              "stroke=\"%s\" stroke-width=\"%.0f\" stroke-dasharray=\"%.0f %d\"",
                              color, cell.height, cell.width, TW_CELL_GAP);
    GString *path = g_hash_table_lookup(paths, look);
    if (!path) {
      path = g_string_new(NULL);
      g_hash_table_insert(paths, (void *)look, path);
      tw_append(arena, &looks, look);
    }
    if (!is_slash)
      g_string_append_printf(path, "M%.0f %sh%.0f", cell.x,
                             format_number(arena, cell.y + cell.height / 2),
                             run->count * (cell.width + TW_CELL_GAP) - TW_CELL_GAP);
    for (int i = 0; is_slash && i < run->count; i++)
      g_string_append_printf(path, "M%.0f %.0fl%.0f-%.0f", cell.x + i * (cell.width + TW_CELL_GAP),
                             cell.y + cell.height, cell.width, cell.height);
  }
  for (int i = 0; i < looks.count; i++) {
    g_autoptr(GString) path = g_hash_table_lookup(paths, looks.at[i]);
    tw_append(arena, elements,
              tw_arena_printf(arena, "<path %s d=\"%s\"/>", looks.at[i], path->str));
  }
}

static const char *write_box(TwArena *arena, const TwItem *item) {
  const TwLook *look = &item->look;
  TwRect box = tw_rect_grow(item->box, -look->line_width / 2, -look->line_width / 2);
  const char *paint = look->is_filled
                          ? tw_arena_printf(arena, "fill=\"%s\"", format_color(arena, look->fill))
                          : tw_arena_printf(arena, "stroke=\"%s\" stroke-width=\"%.0f\"%s",
                                            format_color(arena, look->stroke), look->line_width,
                                            look->is_dashed ? " stroke-dasharray=\"6 4\"" : "");
  return tw_arena_printf(
      arena, "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" rx=\"%.0f\" %s/>",
      format_number(arena, box.x), format_number(arena, box.y), format_number(arena, box.width),
      format_number(arena, box.height), look->radius, paint);
}

static const char *format_point(TwArena *arena, TwPoint point) {
  return tw_arena_printf(arena, "%s %s", format_number(arena, point.x),
                         format_number(arena, point.y));
}

static const char *write_edge(TwArena *arena, const TwItem *edge) {
  const TwPoint *at = edge->curve.at;
  const char *color = format_color(arena, edge->look.ink), *path = format_point(arena, at[0]);
  int last = edge->curve.count - 2;
  for (int i = 1; i <= last; i++)
    path = tw_arena_printf(arena, "%s%s%s", path, i == 1 ? "C" : " ", format_point(arena, at[i]));
  TwPoint wings[2];
  tw_edge_find_wings(edge, wings);
  return tw_arena_printf(
      arena,
      "<path stroke=\"%s\" stroke-width=\"1.4\"%s d=\"M%s\"/><path fill=\"%s\" d=\"M%s %s %sz\"/>",
      color, edge->look.is_dashed ? " stroke-dasharray=\"6 4\"" : "", path, color,
      format_point(arena, at[last + 1]), format_point(arena, wings[0]),
      format_point(arena, wings[1]));
}

/* Breaks text at its spaces, where it is too wide. */
static TwStrings list_lines(TwArena *arena, TwTypesetter *typesetter, TwText text) {
  g_auto(GStrv) words = g_strsplit(text.text, " ", -1);
  TwStrings lines = {0};
  for (GStrv word = words; *word; word++) {
    const char **last = lines.count > 0 ? &lines.at[lines.count - 1] : NULL;
    TwText longer = {.text = last ? tw_arena_printf(arena, "%s %s", *last, *word) : NULL,
                     .font = text.font};
    if (last && (!text.wraps || tw_text_measure(typesetter, longer).width <= text.limit))
      *last = longer.text;
    else
      tw_append(arena, &lines, tw_arena_strdup(arena, *word));
  }
  return lines;
}

/* The viewer's fonts are others, so each line is held to the width that it has here. */
static void write_text(TwArena *arena, TwTypesetter *typesetter, const TwItem *item,
                       TwStrings *elements) {
  static const char *const classes[TW_FONT_COUNT] = {
      [TW_FONT_LABEL] = "label", [TW_FONT_CHIP] = "chip", [TW_FONT_NAME] = "name"};
  const char *class = classes[item->text.font];
  TwStrings lines = list_lines(arena, typesetter, item->text);
  double baseline = tw_rect_center(item->box).y + 4 - (lines.count - 1) * LINE_PITCH / 2.0;
  for (int i = 0; i < lines.count; i++) {
    TwText line = {lines.at[i], item->text.font, item->text.limit, false};
    g_autofree char *escaped = g_markup_escape_text(line.text, -1);
    tw_append(arena, elements,
              tw_arena_printf(
                  arena, "<text x=\"%.0f\" y=\"%.0f\" textLength=\"%.0f\" fill=\"%s\"%s>%s</text>",
                  item->box.x + item->look.padding, baseline + i * LINE_PITCH,
                  tw_text_measure(typesetter, line).width, format_color(arena, item->look.ink),
                  class ? tw_arena_printf(arena, " class=\"%s\"", class) : "", escaped));
  }
}

typedef enum {
  LAYER_CELLS,
  LAYER_SLASHES,
  LAYER_BOXES,
  LAYER_EDGES,
  LAYER_TEXT,
  LAYER_COUNT
} SvgLayer;

static TwStrings list_elements(TwArena *arena, const TwMemoryDrawing *frame, SvgLayer layer) {
  TwStrings elements = {0};
  if (layer == LAYER_CELLS || layer == LAYER_SLASHES)
    write_cells(arena, frame, layer == LAYER_SLASHES, &elements);
  for (int i = 0; i < frame->scene->items.count; i++) {
    const TwItem *item = frame->scene->items.at[i];
    if (layer == LAYER_BOXES && (item->look.is_filled || item->look.line_width > 0))
      tw_append(arena, &elements, write_box(arena, item));
    if (layer == LAYER_EDGES && item->kind == TW_ITEM_EDGE)
      tw_append(arena, &elements, write_edge(arena, item));
    if (layer == LAYER_TEXT && item->text.text)
      write_text(arena, frame->typesetter, item, &elements);
  }
  return elements;
}

static void write_layer(GString *svg, const TwMemoryDrawing *frames, int count, SvgLayer layer) {
  g_autoptr(TwArena) arena = tw_arena_new();
  /* For each element, in how many frames it has been from the first on without a break. */
  g_autoptr(GHashTable) streaks = g_hash_table_new(g_str_hash, g_str_equal);
  TwStrings *elements = tw_new_array(arena, TwStrings, count);
  for (int i = 0; i < count; i++) {
    elements[i] = list_elements(arena, &frames[i], layer);
    for (int j = 0; j < elements[i].count; j++)
      if (GPOINTER_TO_INT(g_hash_table_lookup(streaks, elements[i].at[j])) == i)
        g_hash_table_insert(streaks, (void *)elements[i].at[j], GINT_TO_POINTER(i + 1));
  }
  for (int i = 0; i < count; i++) {
    g_autoptr(GString) own = g_string_new(NULL);
    for (int j = 0; j < elements[i].count; j++) {
      if (GPOINTER_TO_INT(g_hash_table_lookup(streaks, elements[i].at[j])) < count)
        g_string_append(own, elements[i].at[j]);
      else if (i == 0)
        g_string_append_printf(svg, "%s\n", elements[i].at[j]);
    }
    if (own->len > 0)
      g_string_append_printf(svg, "<g class=\"frame%s\" style=\"animation-delay:%dms\">%s</g>\n",
                             i == 0 ? " first" : "", (i - count) * FRAME_MS, own->str);
  }
}

char *tw_write_memory_svg(const TwMemoryDrawing *frames, int count, double margin) {
  TwSize size = {frames->scene->size.width + 2 * margin, frames->scene->size.height + 2 * margin};
  g_autofree char *background = tw_color_format(frames->theme->background);
  char turn[G_ASCII_DTOSTR_BUF_SIZE];
  g_ascii_formatd(turn, sizeof turn, "%.4f", 100.0 / count);
  GString *svg = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
  g_string_append_printf(
      svg,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
      "viewBox=\"0 0 %.0f %.0f\" fill=\"none\">\n<style>\n"
      "text{font-family:Cantarell,'DejaVu Sans',Verdana,sans-serif;font-size:12px}\n"
      ".label,.chip,.name{font-weight:bold}\n.chip,.name{font-family:monospace}\n"
      ".name{font-size:14px}\n",
      size.width, size.height, size.width, size.height);
  if (count > 1)
    g_string_append_printf(svg,
                           ".frame{visibility:hidden;animation:turn %dms step-end infinite}\n"
                           ".first{visibility:visible}\n"
                           "@keyframes turn{0%%{visibility:visible}%s%%,100%%{visibility:hidden}}\n"
                           "@media (prefers-reduced-motion){.frame{animation:none}}\n",
                           count * FRAME_MS, turn);
  g_string_append_printf(svg,
                         "</style>\n<rect width=\"100%%\" height=\"100%%\" rx=\"8\" fill=\"%s\"/>\n"
                         "<g transform=\"translate(%.0f %.0f)\">\n",
                         background, margin, margin);
  for (int layer = 0; layer < LAYER_COUNT; layer++)
    write_layer(svg, frames, count, (SvgLayer)layer);
  return g_string_free(g_string_append(svg, "</g>\n</svg>\n"), FALSE);
}
