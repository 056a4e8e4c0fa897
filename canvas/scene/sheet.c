#include "canvas/scene/sheet.h"

#include "canvas/scene/coloring.h"
#include "canvas/scene/graph.h"
#include "canvas/scene/nest.h"
#include "canvas/scene/shelf.h"

#include <math.h>

enum { MARGIN = 12, FOOT = 8, HEADING_HEIGHT = 22, CHEVRON_ROOM = 28 };

/* Returns whether the graph is folded away. */
static bool add_heading(const TwLayout *layout, TwScene *scene, double y) {
  TwItem heading = tw_layout_label(layout, (TwText){.text = _("Dataflow"), .font = TW_FONT_LABEL},
                                   layout->theme->muted, MARGIN + 1, y + HEADING_HEIGHT / 2.0);
  if (!layout->is_static) {
    heading.kind = TW_ITEM_HEADING;
    heading.box.width += CHEVRON_ROOM;
    heading.is_folded = tw_layout_is_folded(layout, &heading, false);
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

static void fill_sheet(const TwLayout *layout, const TwOverview *overview, TwScene *scene,
                       double width) {
  double inner = width - 2 * MARGIN, widest = 0, y = layout->is_static ? 8 : 0;
  TwItem *separator = NULL;
  if (!layout->hide_graph) {
    bool is_folded = add_heading(layout, scene, y);
    y += HEADING_HEIGHT;
    if (!is_folded) {
      TwRect room = {MARGIN, y, layout->hide_nest && layout->is_static ? INFINITY : inner, 0};
      TwSize size = tw_layout_graph(layout, overview, scene, room);
      widest = size.width;
      y += size.height + (layout->hide_nest ? 0 : FOOT);
    }
    separator = layout->hide_nest ? NULL : add_separator(layout, scene, y - 1);
  }
  if (!layout->hide_nest) {
    y += tw_layout_shelf(layout, overview, scene, (TwRect){MARGIN, y, inner, 0});
    double height = layout->height > 0 ? MAX(layout->height - y - FOOT, 1) : 0;
    TwSize size = tw_layout_nest(layout, overview, scene, (TwRect){MARGIN, y, inner, height});
    widest = MAX(widest, size.width);
    y += size.height;
  }
  if (separator)
    separator->box.width = widest;
  scene->size = (TwSize){widest + 2 * MARGIN, y + (layout->is_static ? MARGIN : FOOT)};
}

TwScene *tw_layout_sheet(const TwLayout *layout, double width) {
  TwScene *scene = tw_layout_begin_scene(layout);
  scene->is_sheet = true;
  TwLayout own = *layout;
  own.swatches = tw_choose_swatches(scene->arena, layout->schedule, TW_THEME_TENSOR_COLORS);
  /* The IR after a pass has loops of its own, such as those of short tiles. */
  g_autoptr(TwInsight) insight = layout->func != layout->insight->nest
                                     ? tw_insight_new(layout->func, layout->insight->sizes)
                                     : NULL;
  own.insight = insight ? insight : layout->insight;
  TwOverview overview = tw_layout_get_overview(layout, scene->arena);
  fill_sheet(&own, &overview, scene, width);
  return scene;
}
