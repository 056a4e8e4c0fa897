#include "canvas/scene/sheet.h"

#include "canvas/scene/graph.h"
#include "canvas/scene/nest.h"

#include <math.h>

enum { MARGIN = 16, HEADING_HEIGHT = 24, GRAPH_INDENT = 8, CHEVRON_ROOM = 28 };

/* Returns whether the graph is folded away. */
static bool add_heading(const TwLayout *layout, TwScene *scene, double y) {
  TwItem heading = tw_layout_label(layout, (TwText){.text = _("Dataflow"), .font = TW_FONT_LABEL},
                                   layout->theme->muted, MARGIN + 1, y + HEADING_HEIGHT / 2.0);
  if (!layout->is_static) {
    heading.kind = TW_ITEM_HEADING;
    heading.box.width += CHEVRON_ROOM;
    heading.is_folded = tw_layout_is_folded(layout, &heading);
    heading.name = _("dataflow graph");
    heading.tip = heading.is_folded ? _("Unfold") : _("Fold");
  }
  return tw_scene_add(scene, NULL, heading)->is_folded;
}

static TwItem *add_separator(const TwLayout *layout, TwScene *scene, double y) {
  TwColor color = tw_color_mix(layout->theme->background, layout->theme->line, 0.6);
  return tw_scene_add(
      scene, NULL, (TwItem){.box = {MARGIN, y, 0, 1}, .look = {.is_filled = true, .fill = color}});
}

TwScene *tw_layout_sheet(const TwLayout *layout, double width) {
  TwScene *scene = tw_layout_begin_scene(layout);
  double inner = width - 2 * MARGIN, widest = 0, y = layout->is_static ? 8 : 0;
  TwItem *separator = NULL;
  if (!layout->hide_graph) {
    bool is_folded = add_heading(layout, scene, y);
    y += HEADING_HEIGHT + 4;
    if (!is_folded) {
      TwRect room = {MARGIN + GRAPH_INDENT, y, layout->hide_nest ? INFINITY : inner - GRAPH_INDENT,
                     0};
      TwSize size = tw_layout_graph(layout, scene, room);
      widest = size.width + GRAPH_INDENT;
      y += size.height + (layout->hide_nest ? 0 : 14);
    }
    separator = layout->hide_nest ? NULL : add_separator(layout, scene, y);
  }
  if (!layout->hide_nest) {
    TwSize size = tw_layout_nest(layout, scene, (TwRect){MARGIN, y + 3, inner, 0});
    widest = MAX(widest, size.width);
    y += size.height + 3;
  }
  if (separator)
    separator->box.width = widest;
  scene->size = (TwSize){widest + 2 * MARGIN, y + MARGIN};
  return scene;
}
