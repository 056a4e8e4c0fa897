#include "app/editor/canvas/viewport.h"

#include "app/editor/widgets/widgets.h"

#include <math.h>

static const double MIN_ZOOM = 0.02, MAX_ZOOM = 4, REVEAL_MARGIN = 24;

typedef struct {
  GtkAdjustment *adjustments[2]; /* by orientation */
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
static TwPoint get_origin(TwViewport *self) {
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

void tw_viewport_set_content(TwViewport *self, TwSize size) {
  TwViewportPrivate *priv = PRIVATE(self);
  priv->content = size;
  configure(priv->adjustments[0], size.width * priv->zoom, gtk_widget_get_width(GTK_WIDGET(self)));
  configure(priv->adjustments[1], size.height * priv->zoom,
            gtk_widget_get_height(GTK_WIDGET(self)));
}

TwPoint tw_viewport_to_picture(TwViewport *self, TwPoint point) {
  TwPoint origin = get_origin(self);
  double zoom = PRIVATE(self)->zoom;
  return (TwPoint){(point.x - origin.x) / zoom, (point.y - origin.y) / zoom};
}

TwPoint tw_viewport_to_widget(TwViewport *self, TwPoint point) {
  TwPoint origin = get_origin(self);
  double zoom = PRIVATE(self)->zoom;
  return (TwPoint){origin.x + point.x * zoom, origin.y + point.y * zoom};
}

TwRect tw_viewport_place(TwViewport *self, TwRect rect) {
  TwPoint corner = tw_viewport_to_widget(self, (TwPoint){rect.x, rect.y});
  double zoom = PRIVATE(self)->zoom;
  return (TwRect){corner.x, corner.y, rect.width * zoom, rect.height * zoom};
}

TwRect tw_viewport_get_visible(TwViewport *self) {
  TwPoint corner = tw_viewport_to_picture(self, (TwPoint){0, 0});
  double zoom = PRIVATE(self)->zoom;
  return (TwRect){corner.x, corner.y, gtk_widget_get_width(GTK_WIDGET(self)) / zoom,
                  gtk_widget_get_height(GTK_WIDGET(self)) / zoom};
}

double tw_viewport_get_zoom(TwViewport *self) {
  return PRIVATE(self)->zoom;
}

void tw_viewport_set_zoom(TwViewport *self, double zoom, const TwPoint *anchor) {
  TwViewportPrivate *priv = PRIVATE(self);
  TwPoint fixed = anchor ? *anchor : (TwPoint){0, 0};
  TwPoint held = tw_viewport_to_picture(self, fixed);
  priv->zoom = fabs(zoom - 1) < 0.01 ? 1 : CLAMP(zoom, MIN_ZOOM, MAX_ZOOM);
  tw_viewport_set_content(self, priv->content);
  gtk_adjustment_set_value(priv->adjustments[0], held.x * priv->zoom - fixed.x);
  gtk_adjustment_set_value(priv->adjustments[1], held.y * priv->zoom - fixed.y);
  announce_move(self);
}

void tw_viewport_fit(TwViewport *self) {
  TwSize content = PRIVATE(self)->content;
  if (content.width > 0 && content.height > 0)
    tw_viewport_set_zoom(self,
                         MIN(1, MIN(gtk_widget_get_width(GTK_WIDGET(self)) / content.width,
                                    gtk_widget_get_height(GTK_WIDGET(self)) / content.height)),
                         NULL);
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

void tw_viewport_reveal(TwViewport *self, TwRect rect) {
  TwRect box = tw_viewport_place(self, rect);
  tw_viewport_scroll_by(
      self, measure_overhang(box.x, box.width, gtk_widget_get_width(GTK_WIDGET(self))),
      measure_overhang(box.y, box.height, gtk_widget_get_height(GTK_WIDGET(self))));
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
