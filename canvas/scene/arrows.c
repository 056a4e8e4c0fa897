#include "canvas/scene/arrows.h"

#include <math.h>

enum { HEAD_LENGTH = 6 };

TwItem *tw_scene_add_curve(TwScene *scene, const TwItem *parent, TwPoints curve, TwLook look) {
  TwPoint low = curve.at[0], high = low;
  for (int i = 1; i < curve.count; i++) {
    low = (TwPoint){MIN(low.x, curve.at[i].x), MIN(low.y, curve.at[i].y)};
    high = (TwPoint){MAX(high.x, curve.at[i].x), MAX(high.y, curve.at[i].y)};
  }
  return tw_scene_add(scene, parent,
                      (TwItem){.kind = TW_ITEM_EDGE,
                               .box = tw_rect_between(low, high),
                               .look = look,
                               .curve = tw_list_copy(scene->arena, curve)});
}

static TwPoint step_towards(TwPoint from, TwPoint to, double distance) {
  double share = distance / MAX(hypot(to.x - from.x, to.y - from.y), 1);
  return (TwPoint){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

TwItem *tw_scene_add_arrow(TwScene *scene, const TwItem *parent, TwPoint from, TwPoint to,
                           double short_of, double bow, TwColor color) {
  double length = MAX(hypot(to.x - from.x, to.y - from.y), 1);
  /* A curve gets three quarters of the way to its two control points. */
  double aside = bow / 0.75 / length;
  TwPoint control = {(from.x + to.x) / 2 + aside * (to.y - from.y),
                     (from.y + to.y) / 2 - aside * (to.x - from.x)};
  TwPoint behind = bow == 0 ? from : control;
  TwPoint base = step_towards(to, behind, short_of + HEAD_LENGTH);
  TwPoint points[] = {from, behind, behind, base, step_towards(to, behind, short_of)};
  return tw_scene_add_curve(scene, parent, (TwPoints){.at = points, .count = G_N_ELEMENTS(points)},
                            (TwLook){.ink = color});
}

TwItem *tw_scene_add_dashes(TwScene *scene, const TwItem *parent, TwPoint from, TwPoint to,
                            TwColor color) {
  TwPoint points[] = {from, from, to, to, to};
  return tw_scene_add_curve(scene, parent, (TwPoints){.at = points, .count = G_N_ELEMENTS(points)},
                            (TwLook){.ink = color, .is_dashed = true});
}

void tw_edge_find_wings(const TwItem *edge, TwPoint wings[2]) {
  TwPoint base = edge->curve.at[edge->curve.count - 2], tip = edge->curve.at[edge->curve.count - 1];
  TwPoint wing = {(base.y - tip.y) / 2, (tip.x - base.x) / 2};
  wings[0] = (TwPoint){base.x + wing.x, base.y + wing.y};
  wings[1] = (TwPoint){base.x - wing.x, base.y - wing.y};
}
