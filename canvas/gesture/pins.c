/* Pins are stacked from the top of the view. A box whose header has passed under the stack, and
 * whose end has not, adds its header; its end then pushes the header out. With headers of 30 and
 * the stack at 100, a loop from 40 to 500 is pinned at 100 to 130, and one from 40 to 120 shows
 * only the last 20 of its header. */
#include "canvas/gesture/pins.h"

#include "canvas/scene/shelf.h"

#include <math.h>

static const double GRAPH_SHARE = 0.28, PINNED_SHARE = 0.5;

static void add_pin(TwPins *pins, double top, double height) {
  pins->at[pins->count++] = (TwPin){top, height, pins->bottom - top};
  pins->bottom += height;
}

/* The node of the outermost stage that is at `y` or comes after it; or NULL. */
static const TwItem *find_node_at(const TwScene *scene, const TwItem *root, double y) {
  for (int i = root->end; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    if (item->stage && item->box.y + item->box.height > y)
      return tw_scene_find(scene, TW_ITEM_NODE, item->stage, NULL, NULL);
  }
  return NULL;
}

/* A tall graph scrolls until it has its share of the view. That part then follows the nest. */
static void pin_graph(TwPins *pins, const TwScene *shown, const TwItem *root, double whole,
                      double shelf) {
  double share = floor(MIN(whole, MAX(pins->view.height * GRAPH_SHARE - shelf / 2, 0)));
  double foot = root->box.y - shelf;
  double height = MAX(share, whole - pins->view.y), top = foot - height;
  const TwItem *node = height < whole && height == share
                           ? find_node_at(shown, root, pins->view.y + pins->view.height / 2)
                           : NULL;
  if (node)
    top = CLAMP(round(tw_rect_center(node->box).y - height / 2), foot - whole, top);
  add_pin(pins, top, height);
}

static void pin_headers(TwPins *pins, const TwScene *shown, const TwItem *root) {
  double limit = pins->view.y + pins->view.height * PINNED_SHARE;
  for (int i = root->end; i < shown->items.count && pins->count < TW_MAX_PINS;) {
    const TwItem *item = shown->items.at[i];
    double left = item->box.y + item->box.height - pins->bottom;
    bool is_around = item->box.y < pins->bottom && left > 0;
    double header = tw_item_get_face(item).height;
    if (is_around && header < item->box.height && !item->is_folded) {
      if (pins->bottom + header > limit)
        return;
      add_pin(pins, item->box.y + MAX(header - left, 0), MIN(header, left));
    }
    i = is_around || item->is_rowless ? i + 1 : item->end;
  }
}

TwPins tw_find_pins(const TwScene *scene, const TwScene *shown, TwRect view) {
  TwPins pins = {.view = view, .graph_bottom = view.y, .bottom = view.y};
  const TwItem *settled = scene ? tw_scene_find(scene, TW_ITEM_ROOT, NULL, NULL, NULL) : NULL;
  const TwItem *root = settled ? tw_scene_find(shown, TW_ITEM_ROOT, NULL, NULL, NULL) : NULL;
  if (!root)
    return pins;
  pins.nest_top = root->box.y;
  const TwItem *card = tw_scene_find(scene, TW_ITEM_MEMORY, NULL, NULL, NULL);
  double shelf = card ? settled->box.y - card->box.y + TW_SHELF_MARGIN : 0;
  shelf = shelf <= view.height * GRAPH_SHARE ? shelf : 0; /* a tall one scrolls with the graph */
  if (settled->index > 0)
    pin_graph(&pins, shown, root, settled->box.y - shelf, shelf);
  if (shelf > 0)
    add_pin(&pins, root->box.y - shelf, shelf);
  pins.graph_bottom = pins.bottom;
  pin_headers(&pins, shown, root);
  return pins;
}

TwPoint tw_pins_pick(const TwPins *pins, TwPoint point) {
  for (const TwPin *pin = pins->at; pin < pins->at + pins->count; pin++)
    if (point.y < pin->top + pin->shift + pin->height)
      return (TwPoint){point.x, point.y - pin->shift};
  return point;
}

static const TwPin *find_pin(const TwPins *pins, TwRect rect) {
  double middle = tw_rect_center(rect).y;
  for (const TwPin *pin = pins->at; pin < pins->at + pins->count; pin++)
    if (middle >= pin->top && middle < pin->top + pin->height)
      return pin;
  return NULL;
}

static TwRect crop(TwRect rect, double top, double bottom) {
  top = MAX(top, rect.y);
  return (TwRect){rect.x, top, rect.width, MIN(bottom, rect.y + rect.height) - top};
}

TwRect tw_pins_place(const TwPins *pins, TwRect rect) {
  const TwPin *pin = find_pin(pins, rect);
  if (pin) {
    rect = crop(rect, pin->top, pin->top + pin->height);
    rect.y += pin->shift;
  } else if (pins->count > 0 && rect.y + rect.height > pins->bottom) {
    rect = crop(rect, pins->bottom, INFINITY);
  } else if (pins->count > 0) {
    rect.y -= pins->bottom - pins->view.y + 1;
  }
  return rect;
}

bool tw_pins_show(const TwPins *pins, TwRect rect) {
  return tw_rect_meets(tw_pins_place(pins, rect), pins->view);
}

bool tw_pins_hold(const TwPins *pins, TwRect rect) {
  const TwPin *pin = find_pin(pins, rect);
  return pin && rect.y >= pin->top && rect.y + rect.height <= pin->top + pin->height;
}
