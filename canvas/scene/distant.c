#include "canvas/scene/distant.h"

#include "core/advice/equipment.h"

#include <math.h>

enum { LINE_HEIGHT = 10, INDENT = 5, PADDING = 2 }; /* in pixels */

typedef struct {
  cairo_t *cr;
  TwTypesetter *typesetter;
  double scale;
  TwRect visible;
  GArray *taken; /* of TwRect, in pixels */
} Namer;

static bool take(Namer *namer, TwRect box) {
  for (guint i = namer->taken->len; i > 0; i--)
    if (tw_rect_meets(tw_rect_grow(box, 0, -0.1), g_array_index(namer->taken, TwRect, i - 1)))
      return false;
  g_array_append_val(namer->taken, box);
  return true;
}

static TwRect enlarge(TwRect box, double scale) {
  return (TwRect){box.x * scale, box.y * scale, box.width * scale, box.height * scale};
}

static void paint_name(Namer *namer, const TwItem *item) {
  TwRect face = enlarge(tw_item_get_face(item), namer->scale);
  g_autofree char *path =
      item->loop && item->stage ? g_strjoin(".", item->stage, item->loop, NULL) : NULL;
  TwText text = {.font = TW_FONT_TAG,
                 .text = item->text.text                ? item->text.text
                         : path                         ? path
                         : item->loop                   ? item->loop
                         : item->tensor                 ? item->tensor
                         : item->kind == TW_ITEM_MEMORY ? tw_memory_spell(item->memory)
                                                        : item->stage};
  if (!text.text)
    return;
  double width = tw_text_measure(namer->typesetter, text).width;
  TwPoint center = tw_rect_center(face);
  TwRect box = {item->kind == TW_ITEM_NODE ? MAX(center.x - width / 2, 0) : face.x + INDENT,
                round(center.y - LINE_HEIGHT / 2.0), width, LINE_HEIGHT};
  if (!take(namer, box) || !tw_rect_meets(tw_rect_grow(box, 4, 4), namer->visible))
    return;
  TwRect ground = tw_rect_grow(box, item->kind == TW_ITEM_NODE ? 0 : PADDING, 0);
  cairo_rectangle(namer->cr, ground.x, ground.y, ground.width, ground.height);
  cairo_set_source_rgb(namer->cr, item->look.fill.red, item->look.fill.green, item->look.fill.blue);
  cairo_fill(namer->cr);
  tw_text_draw(namer->typesetter, namer->cr, text, box.x, center.y, item->look.ink);
}

/* Of tags and headings, only a trouble and the banner of a pass have a border. */
static bool is_worth_naming(const TwItem *item) {
  return !item->is_rowless && (item->look.line_width > 0 || item->kind == TW_ITEM_TOUCH);
}

void tw_paint_distant_names(cairo_t *cr, TwTypesetter *typesetter, const TwScene *scene,
                            double scale, TwRect visible) {
  static const TwItemKind kinds[] = {TW_ITEM_STAGE,  TW_ITEM_NODE, TW_ITEM_LOOP, TW_ITEM_TOUCH,
                                     TW_ITEM_MEMORY, TW_ITEM_TAG,  TW_ITEM_ROOT};
  g_autoptr(GArray) taken = g_array_new(false, false, sizeof(TwRect));
  Namer namer = {cr, typesetter, scale, enlarge(visible, scale), taken};
  cairo_save(cr);
  cairo_scale(cr, 1 / scale, 1 / scale);
  for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
    for (int i = 0; i < scene->items.count; i++)
      if (scene->items.at[i]->kind == kinds[kind] && is_worth_naming(scene->items.at[i]))
        paint_name(&namer, scene->items.at[i]);
  cairo_restore(cr);
}
