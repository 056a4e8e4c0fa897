#include "app/editor/canvas/viewport.h"

#include "app/editor/widgets/widgets.h"

#include <math.h>

static const double MIN_ZOOM = 0.02, MAX_ZOOM = 4, REVEAL_MARGIN = 24;

typedef struct {
  GtkAdjustment *adjustments[2]; /* by orientation */
  TwScene *scene;
  TwSize content;
  double zoom;
} TwViewportPrivate;

enum { PROP_HADJUSTMENT = 1, PROP_VADJUSTMENT, PROP_HSCROLL_POLICY, PROP_VSCROLL_POLICY };

G_DEFINE_ABSTRACT_TYPE_WITH_CODE(TwViewport, tw_viewport, GTK_TYPE_WIDGET,
                                 G_ADD_PRIVATE(TwViewport)
                                     G_IMPLEMENT_INTERFACE(GTK_TYPE_SCROLLABLE, NULL))

#define PRIVATE(self) ((TwViewportPrivate *)tw_viewport_get_instance_private(TW_VIEWPORT(self)))

static void announce_move(TwViewport *self) {
  g_signal_emit_by_name(self, "moved");
}

/* Whole pixels, so that text stays sharp. */
TwPoint tw_viewport_get_origin(TwViewport *self) {
  TwViewportPrivate *priv = PRIVATE(self);
  double spare = gtk_widget_get_width(GTK_WIDGET(self)) - priv->content.width * priv->zoom;
  return (TwPoint){floor(MAX(spare, 0) / 2) - round(gtk_adjustment_get_value(priv->adjustments[0])),
                   -round(gtk_adjustment_get_value(priv->adjustments[1]))};
}

static void configure(GtkAdjustment *adjustment, double length, double page) {
  double upper = MAX(floor(length), page);
  gtk_adjustment_configure(adjustment, MIN(gtk_adjustment_get_value(adjustment), upper - page), 0,
                           upper, page / 10, page * 0.9, page);
}

static void configure_both(TwViewport *self) {
  TwViewportPrivate *priv = PRIVATE(self);
  configure(priv->adjustments[0], priv->content.width * priv->zoom,
            gtk_widget_get_width(GTK_WIDGET(self)));
  configure(priv->adjustments[1], priv->content.height * priv->zoom,
            gtk_widget_get_height(GTK_WIDGET(self)));
}

void tw_viewport_set_scene(TwViewport *self, const TwScene *scene) {
  TwViewportPrivate *priv = PRIVATE(self);
  g_autoptr(TwScene) old = priv->scene;
  priv->scene = scene ? tw_scene_ref(scene) : NULL;
  priv->content = scene ? scene->size : (TwSize){0};
  configure_both(self);
}

static TwPoint unzoom(TwViewport *self, TwPoint point) {
  TwPoint origin = tw_viewport_get_origin(self);
  double zoom = PRIVATE(self)->zoom;
  return (TwPoint){(point.x - origin.x) / zoom, (point.y - origin.y) / zoom};
}

TwPins tw_viewport_get_pins(TwViewport *self) {
  TwViewportPrivate *priv = PRIVATE(self);
  TwPoint corner = unzoom(self, (TwPoint){0, 0});
  return tw_find_pins(priv->scene, priv->scene,
                      (TwRect){corner.x, corner.y,
                               gtk_widget_get_width(GTK_WIDGET(self)) / priv->zoom,
                               gtk_widget_get_height(GTK_WIDGET(self)) / priv->zoom});
}

TwPoint tw_viewport_to_picture(TwViewport *self, TwPoint point) {
  TwPins pins = tw_viewport_get_pins(self);
  return tw_pins_pick(&pins, unzoom(self, point));
}

TwPoint tw_viewport_to_widget(TwViewport *self, TwPoint point) {
  TwRect placed = tw_viewport_place(self, (TwRect){point.x, point.y, 0, 0});
  return (TwPoint){placed.x, placed.y};
}

TwRect tw_viewport_place(TwViewport *self, TwRect rect) {
  TwPins pins = tw_viewport_get_pins(self);
  TwPoint origin = tw_viewport_get_origin(self);
  double zoom = PRIVATE(self)->zoom;
  rect = tw_pins_place(&pins, rect);
  return (TwRect){origin.x + rect.x * zoom, origin.y + rect.y * zoom, rect.width * zoom,
                  rect.height * zoom};
}

double tw_viewport_get_zoom(TwViewport *self) {
  return PRIVATE(self)->zoom;
}

void tw_viewport_set_zoom(TwViewport *self, double zoom, const TwPoint *anchor) {
  TwViewportPrivate *priv = PRIVATE(self);
  TwPoint fixed = anchor ? *anchor : (TwPoint){0, 0};
  TwPoint held = unzoom(self, fixed);
  priv->zoom = fabs(zoom - 1) < 0.01 ? 1 : CLAMP(zoom, MIN_ZOOM, MAX_ZOOM);
  configure_both(self);
  gtk_adjustment_set_value(priv->adjustments[0], held.x * priv->zoom - fixed.x);
  gtk_adjustment_set_value(priv->adjustments[1], held.y * priv->zoom - fixed.y);
  announce_move(self);
}

double tw_viewport_find_fitting_zoom(TwViewport *self) {
  TwSize content = PRIVATE(self)->content;
  return MIN(gtk_widget_get_width(GTK_WIDGET(self)) / MAX(content.width, 1),
             gtk_widget_get_height(GTK_WIDGET(self)) / MAX(content.height, 1));
}

bool tw_viewport_scroll_by(TwViewport *self, double dx, double dy) {
  bool has_moved = false;
  for (int i = 0; i < 2; i++) {
    GtkAdjustment *adjustment = PRIVATE(self)->adjustments[i];
    double before = gtk_adjustment_get_value(adjustment);
    gtk_adjustment_set_value(adjustment, before + (i == 0 ? dx : dy));
    has_moved |= gtk_adjustment_get_value(adjustment) != before;
  }
  return has_moved;
}

/* The start wins if it does not fit. */
static double measure_overhang(double start, double length, double page) {
  if (start >= 0 && start + length <= page)
    return 0;
  return MIN(start - REVEAL_MARGIN, MAX(start + length + REVEAL_MARGIN - page, 0));
}

/* Scrolling changes the pins, so it may take a few tries. */
void tw_viewport_reveal(TwViewport *self, TwRect rect) {
  double zoom = PRIVATE(self)->zoom;
  for (int tries = 0; tries < TW_MAX_PINS; tries++) {
    TwPins pins = tw_viewport_get_pins(self);
    TwRect view = pins.view;
    double dx = measure_overhang((rect.x - view.x) * zoom, rect.width * zoom, view.width * zoom);
    double dy = measure_overhang((rect.y - pins.bottom) * zoom, rect.height * zoom,
                                 (view.y + view.height - pins.bottom) * zoom);
    if (!tw_viewport_scroll_by(self, dx, tw_pins_hold(&pins, rect) ? 0 : dy))
      return;
  }
}

static void set_adjustment(TwViewport *self, int orientation, GtkAdjustment *adjustment) {
  GtkAdjustment **slot = &PRIVATE(self)->adjustments[orientation];
  if (*slot) {
    g_signal_handlers_disconnect_by_data(*slot, self);
    g_object_unref(*slot);
  }
  *slot = g_object_ref_sink(adjustment ? adjustment : gtk_adjustment_new(0, 0, 0, 0, 0, 0));
  tw_listen(*slot, "value-changed", announce_move, self);
}

static void tw_viewport_set_property(GObject *object, guint id, const GValue *value,
                                     GParamSpec *spec) {
  if (id <= PROP_VADJUSTMENT)
    set_adjustment(TW_VIEWPORT(object), id == PROP_VADJUSTMENT, g_value_get_object(value));
}

static void tw_viewport_get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  if (id <= PROP_VADJUSTMENT)
    g_value_set_object(value, PRIVATE(object)->adjustments[id == PROP_VADJUSTMENT]);
  else
    g_value_set_enum(value, GTK_SCROLL_MINIMUM);
}

static void tw_viewport_finalize(GObject *object) {
  g_clear_pointer(&PRIVATE(object)->scene, tw_scene_unref);
  for (int i = 0; i < 2; i++)
    g_object_unref(PRIVATE(object)->adjustments[i]);
  G_OBJECT_CLASS(tw_viewport_parent_class)->finalize(object);
}

static void tw_viewport_class_init(TwViewportClass *class) {
  GObjectClass *object_class = G_OBJECT_CLASS(class);
  object_class->set_property = tw_viewport_set_property;
  object_class->get_property = tw_viewport_get_property;
  object_class->finalize = tw_viewport_finalize;
  g_object_class_override_property(object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property(object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property(object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property(object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  g_signal_new("moved", TW_TYPE_VIEWPORT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void tw_viewport_init(TwViewport *self) {
  PRIVATE(self)->zoom = 1;
  set_adjustment(self, 0, NULL);
  set_adjustment(self, 1, NULL);
  gtk_widget_set_overflow(GTK_WIDGET(self), GTK_OVERFLOW_HIDDEN);
}
