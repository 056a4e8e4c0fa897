#include "app/editor/canvas/scene-view.h"

#include "app/editor/canvas/proxies.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/scene/focus.h"
#include "canvas/scene/morph.h"
#include "canvas/scene/paint.h"

#include <math.h>

enum { GLIDE_MS = 140, MAX_ITEMS_TO_GLIDE = 1000, MIN_WIDTH = 320 };
enum { PROXY_DELAY_MS = 150, PAINT_DELAY_MS = 40 };

struct _TwSceneView {
  TwViewport parent_instance;
  TwSceneSource source;
  TwScene *scene;
  int width; /* for which it was laid out */
  int height;
  TwScene *preview;
  TwScene *departure; /* what was shown when the glide began */
  TwScene *frame;     /* what it shows now; NULL if there is no glide */
  AdwAnimation *glide;
  GskRenderNode *picture; /* kept, so that a drag repaints only what follows the pointer */
  guint paint_timer;

  GtkWidget *proxies;
  guint proxy_timer;
  guint announcement;
  const TwItem *focus;
  const TwItem *hovered;
  bool shades_hovered;
  bool shows_focus;
  bool may_show_tip; /* not after a click or a key, which may have opened a menu there */
};

G_DEFINE_FINAL_TYPE(TwSceneView, tw_scene_view, TW_TYPE_VIEWPORT)

static const TwScene *get_goal(TwSceneView *self) {
  return self->preview ? self->preview : self->scene;
}

static const TwScene *get_shown(TwSceneView *self) {
  return self->frame ? self->frame : get_goal(self);
}

void tw_scene_view_repaint(TwSceneView *self) {
  g_clear_pointer(&self->picture, gsk_render_node_unref);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void show_glide(double progress, void *data) {
  TwSceneView *self = data;
  g_clear_pointer(&self->frame, tw_scene_unref);
  if (progress < 1 && self->departure && get_goal(self))
    self->frame = tw_scene_blend(self->departure, get_goal(self), progress,
                                 tw_theme_get(tw_style_is_dark())->background);
  else
    g_clear_pointer(&self->departure, tw_scene_unref);
  tw_scene_view_repaint(self);
}

/* `departure` may be NULL, for a jump. */
static void glide_from(TwSceneView *self, const TwScene *departure) {
  const TwScene *goal = get_goal(self);
  adw_animation_skip(self->glide);
  tw_scene_view_repaint(self);
  if (!departure || !goal || goal->items.count > MAX_ITEMS_TO_GLIDE ||
      !tw_scene_moves(departure, goal))
    return;
  self->departure = tw_scene_ref(departure);
  adw_animation_play(self->glide);
}

static TwScene *hold_shown(TwSceneView *self) {
  return get_shown(self) ? tw_scene_ref(get_shown(self)) : NULL;
}

static bool has_focus(TwSceneView *self) {
  return gtk_widget_get_state_flags(GTK_WIDGET(self)) & GTK_STATE_FLAG_FOCUS_WITHIN;
}

static bool grab_item(TwSceneView *self) {
  GtkWidget *proxy = self->focus ? tw_proxies_find(self->proxies, self->focus) : NULL;
  return proxy ? gtk_widget_grab_focus(proxy)
               : GTK_WIDGET_CLASS(tw_scene_view_parent_class)->grab_focus(GTK_WIDGET(self));
}

static void update_proxies(TwSceneView *self) {
  TwViewport *viewport = TW_VIEWPORT(self);
  g_clear_handle_id(&self->proxy_timer, g_source_remove);
  bool had_focus = has_focus(self);
  if (had_focus) /* the focused widget may go */
    GTK_WIDGET_CLASS(tw_scene_view_parent_class)->grab_focus(GTK_WIDGET(self));
  double zoom = tw_viewport_get_zoom(viewport);
  TwPins pins = tw_viewport_get_pins(viewport);
  pins.view.width *= MIN(zoom * 2, 1); /* far out, everything is on view and nothing can be read */
  pins.view.height *= MIN(zoom * 2, 1);
  tw_proxies_update(self->proxies, self->scene, &pins, zoom);
  if (had_focus)
    grab_item(self);
}

static void on_proxy_delay(void *data) {
  TW_SCENE_VIEW(data)->proxy_timer = 0;
  update_proxies(data);
}

static void lay_out(TwSceneView *self, bool may_glide) {
  g_autoptr(TwScene) departure = may_glide ? hold_shown(self) : NULL;
  g_autoptr(TwScene) old = self->scene;
  self->scene = self->width > 0 ? self->source.lay_out(self->source.owner, self->width) : NULL;
  g_clear_pointer(&self->preview, tw_scene_unref);
  self->focus = self->scene && self->focus ? tw_scene_follow(self->scene, self->focus) : NULL;
  self->hovered = NULL;
  glide_from(self, departure);
}

static void announce_scene(TwSceneView *self) {
  g_clear_handle_id(&self->announcement, g_source_remove);
  g_signal_emit_by_name(self, "laid-out");
  update_proxies(self);
}

static void on_allocated(void *data) {
  TW_SCENE_VIEW(data)->announcement = 0;
  announce_scene(data);
}

void tw_scene_view_refresh(TwSceneView *self) {
  double height = self->scene ? self->scene->size.height : 0;
  lay_out(self, !self->source.is_whole);
  tw_viewport_set_scene(TW_VIEWPORT(self), self->scene);
  announce_scene(self);
  if (self->source.is_whole && (!self->scene || self->scene->size.height != height))
    gtk_widget_queue_resize(GTK_WIDGET(self));
  gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void on_paint_delay(void *data) {
  TW_SCENE_VIEW(data)->paint_timer = 0;
  tw_scene_view_repaint(data);
}

void tw_scene_view_refresh_quietly(TwSceneView *self) {
  GskRenderNode *old = g_steal_pointer(&self->picture);
  tw_scene_view_refresh(self);
  adw_animation_skip(self->glide);
  self->picture = old;
  if (!self->paint_timer)
    self->paint_timer = g_timeout_add_once(PAINT_DELAY_MS, on_paint_delay, self);
}

void tw_scene_view_set_preview(TwSceneView *self, TwScene *preview) {
  if (!preview && !self->preview)
    return;
  g_autoptr(TwScene) departure = hold_shown(self);
  g_clear_pointer(&self->preview, tw_scene_unref);
  self->preview = preview;
  glide_from(self, departure);
}

bool tw_scene_view_has_preview(TwSceneView *self) {
  return self->preview != NULL;
}

const TwScene *tw_scene_view_get_scene(TwSceneView *self) {
  return self->scene;
}

const TwItem *tw_scene_view_pick(TwSceneView *self, TwPoint widget_point) {
  TwPoint point = tw_viewport_to_picture(TW_VIEWPORT(self), widget_point);
  return self->scene ? tw_scene_hit(self->scene, point) : NULL;
}

const TwItem *tw_scene_view_get_focus(TwSceneView *self) {
  return self->focus;
}

void tw_scene_view_set_focus(TwSceneView *self, const TwItem *item, bool by_keys) {
  self->focus = item;
  self->shows_focus = by_keys;
  self->may_show_tip = false;
  if (item && by_keys)
    tw_viewport_reveal(TW_VIEWPORT(self), tw_item_get_face(item));
  if (item && !tw_proxies_find(self->proxies, item))
    update_proxies(self);
  grab_item(self);
  gtk_widget_queue_draw(GTK_WIDGET(self));
}

void tw_scene_view_return_focus(TwSceneView *self) {
  grab_item(self);
}

void tw_scene_view_set_hovered(TwSceneView *self, const TwItem *item, bool is_shaded) {
  if (item != self->hovered || is_shaded != self->shades_hovered)
    gtk_widget_queue_draw(GTK_WIDGET(self));
  self->hovered = item;
  self->shades_hovered = is_shaded;
  self->may_show_tip = true;
}

/* Paints the part of the widget between two heights of the view, with the scene `shift` lower. */
static void paint_strip(TwSceneView *self, const TwBrush *brush, double top, double bottom,
                        double shift) {
  TwPoint origin = tw_viewport_get_origin(TW_VIEWPORT(self));
  double zoom = tw_viewport_get_zoom(TW_VIEWPORT(self));
  cairo_save(brush->cr);
  cairo_rectangle(brush->cr, 0, round(origin.y + top * zoom), self->width,
                  round(origin.y + bottom * zoom) - round(origin.y + top * zoom));
  cairo_clip(brush->cr);
  cairo_translate(brush->cr, origin.x, origin.y + round(shift * zoom));
  cairo_scale(brush->cr, zoom, zoom);
  tw_paint_scene(brush->cr, brush->typesetter, get_shown(self));
  if (self->source.decorate)
    self->source.decorate(self->source.owner, brush, get_shown(self));
  cairo_restore(brush->cr);
}

static void paint_strips(TwSceneView *self, const TwBrush *brush) {
  TwRect view = tw_viewport_get_pins(TW_VIEWPORT(self)).view;
  TwPins pins = tw_find_pins(self->scene, get_shown(self), view);
  for (const TwPin *pin = pins.at; pin < pins.at + pins.count; pin++)
    paint_strip(self, brush, pin->top + pin->shift, pin->top + pin->shift + pin->height,
                pin->shift);
  paint_strip(self, brush, MAX(pins.bottom, pins.nest_top), view.y + view.height, 0);
  if (pins.count == 0 || pins.bottom <= pins.nest_top + 1)
    return;
  double edge = round((pins.bottom - view.y) * tw_viewport_get_zoom(TW_VIEWPORT(self)));
  for (int height = 1; height <= 4; height++) /* a shadow on what passes under them */
    tw_paint_fill(brush->cr, (TwRect){0, edge, self->width, height}, 0, (TwColor){0},
                  brush->theme->is_dark ? 0.12 : 0.04);
}

/* Pixels in a Cairo node: GTK 4.8 would convert a texture afresh for each frame. */
static GskRenderNode *paint_picture(TwSceneView *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  int scale = gtk_widget_get_scale_factor(widget);
  int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
  cairo_surface_t *surface =
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, width * scale, height * scale);
  cairo_surface_set_device_scale(surface, scale, scale);
  TwBrush brush = {cairo_create(surface), self->source.typesetter,
                   tw_theme_get(tw_style_is_dark())};
  tw_paint_set_color(brush.cr, brush.theme->background, 1);
  cairo_paint(brush.cr);
  /* Curves are most of the cost, and coarser ones do not show, least of all in motion. */
  cairo_set_tolerance(brush.cr, self->frame ? 0.5 : 0.2);
  cairo_set_antialias(brush.cr, self->frame ? CAIRO_ANTIALIAS_FAST : CAIRO_ANTIALIAS_DEFAULT);
  paint_strips(self, &brush);
  cairo_destroy(brush.cr);

  GskRenderNode *node = gsk_cairo_node_new(&GRAPHENE_RECT_INIT(0, 0, width, height));
  cairo_t *cr = gsk_cairo_node_get_draw_context(node);
  cairo_set_source_surface(cr, surface, 0, 0);
  cairo_paint(cr);
  cairo_destroy(cr);
  cairo_surface_destroy(surface);
  return node;
}

TwBrush tw_brush_begin(GtkSnapshot *snapshot, TwTypesetter *typesetter, TwRect box) {
  graphene_rect_t bounds =
      GRAPHENE_RECT_INIT(floor(box.x), floor(box.y), ceil(box.width) + 1, ceil(box.height) + 1);
  return (TwBrush){gtk_snapshot_append_cairo(snapshot, &bounds), typesetter,
                   tw_theme_get(tw_style_is_dark())};
}

TwPoint tw_translate_point(void *from, void *to, TwPoint point) {
  gtk_widget_translate_coordinates(from, to, point.x, point.y, &point.x, &point.y);
  return point;
}

/* Statements and folded rows, which have such handles, are never pinned. */
static void snapshot_handles(TwSceneView *self, GtkSnapshot *snapshot, const TwItem *near) {
  TwViewport *viewport = TW_VIEWPORT(self);
  const TwItem *card = tw_item_enclosing(near, TW_ITEM_STATEMENT);
  card = card ? card : tw_item_enclosing(near, TW_ITEM_STAGE);
  if (!card || (card->kind == TW_ITEM_STAGE && !card->is_folded))
    return;
  TwBrush brush =
      tw_brush_begin(snapshot, self->source.typesetter, tw_viewport_place(viewport, card->box));
  TwPoint origin = tw_viewport_get_origin(viewport);
  cairo_translate(brush.cr, origin.x, origin.y);
  cairo_scale(brush.cr, tw_viewport_get_zoom(viewport), tw_viewport_get_zoom(viewport));
  tw_paint_handles(brush.cr, brush.typesetter, brush.theme, self->scene, near);
  cairo_destroy(brush.cr);
}

static void snapshot_mark(TwSceneView *self, GtkSnapshot *snapshot, const TwItem *item,
                          bool is_ring) {
  bool is_row = (item->kind == TW_ITEM_LOOP && !item->is_rowless) || item->kind == TW_ITEM_STAGE;
  double room = is_row ? -2 : is_ring || item->kind == TW_ITEM_RULER ? 3 : 0;
  double zoom = tw_viewport_get_zoom(TW_VIEWPORT(self));
  TwRect box = tw_rect_grow(tw_viewport_place(TW_VIEWPORT(self), tw_item_get_face(item)),
                            room * zoom, room * zoom);
  double radius = (item->look.radius + room) * zoom;
  TwBrush brush = tw_brush_begin(snapshot, self->source.typesetter, box);
  if (is_ring)
    tw_paint_outline(brush.cr, box, radius, brush.theme->text, 1.5, true);
  else
    tw_paint_fill(brush.cr, box, radius, brush.theme->text, is_row ? 0.04 : 0.1);
  cairo_destroy(brush.cr);
}

static void tw_scene_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
  TwSceneView *self = TW_SCENE_VIEW(widget);
  int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget);
  if (!get_shown(self) || width == 0 || height == 0)
    return;
  if (!self->picture)
    self->picture = paint_picture(self);
  gtk_snapshot_append_node(snapshot, self->picture);
  if (get_shown(self) != self->scene)
    return;
  bool shows_focus = self->focus && self->shows_focus && has_focus(self);
  if (self->hovered && self->shades_hovered)
    snapshot_mark(self, snapshot, self->hovered, false);
  snapshot_handles(self, snapshot, self->hovered || !shows_focus ? self->hovered : self->focus);
  if (shows_focus)
    snapshot_mark(self, snapshot, self->focus, true);
}

static GtkSizeRequestMode tw_scene_view_get_request_mode(GtkWidget *widget) {
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void tw_scene_view_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                  int *minimum, int *natural, int *minimum_baseline,
                                  int *natural_baseline) {
  TwSceneSource *source = &TW_SCENE_VIEW(widget)->source;
  if (!source->is_whole)
    return;
  bool is_height = orientation == GTK_ORIENTATION_VERTICAL;
  g_autoptr(TwScene) scene =
      is_height ? source->lay_out(source->owner, for_size < 0 ? G_MAXINT : for_size) : NULL;
  *minimum = *natural = scene ? (int)scene->size.height : is_height ? 0 : MIN_WIDTH;
}

static void place_proxies(TwSceneView *self) {
  TwPoint origin = tw_viewport_get_origin(TW_VIEWPORT(self));
  gtk_widget_measure(self->proxies, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
  gtk_widget_size_allocate(self->proxies, &(GtkAllocation){origin.x, origin.y, 1, 1}, -1);
}

static void tw_scene_view_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  TwSceneView *self = TW_SCENE_VIEW(widget);
  if (width != self->width) {
    self->width = width;
    lay_out(self, false);
    /* Widgets must not change while they are being allocated. */
    if (!self->announcement)
      self->announcement = g_timeout_add_once(0, on_allocated, self);
  }
  if (height != self->height)
    g_clear_pointer(&self->picture, gsk_render_node_unref);
  self->height = height;
  tw_viewport_set_scene(TW_VIEWPORT(self), self->scene);
  place_proxies(self);
}

/* Over a large scene, the widgets follow once it has come to rest. */
static void on_moved(TwSceneView *self) {
  tw_scene_view_repaint(self);
  place_proxies(self);
  g_clear_handle_id(&self->proxy_timer, g_source_remove);
  bool is_small = self->scene && tw_proxies_cover(self->scene);
  self->proxy_timer = g_timeout_add_once(is_small ? 0 : PROXY_DELAY_MS, on_proxy_delay, self);
}

static gboolean tw_scene_view_grab_focus(GtkWidget *widget) {
  TwSceneView *self = TW_SCENE_VIEW(widget);
  if (!self->scene)
    return false;
  const TwItem *first = tw_scene_find(self->scene, TW_ITEM_LOOP, NULL, NULL, NULL);
  first = first ? first : tw_scene_find(self->scene, TW_ITEM_STAGE, NULL, NULL, NULL);
  tw_scene_view_set_focus(self,
                          self->focus ? self->focus
                          : first     ? first
                                      : tw_scene_step(self->scene, NULL, 1, true),
                          true);
  return true;
}

/* It is one stop for the Tab key; the arrow keys move inside. */
static gboolean tw_scene_view_focus(GtkWidget *widget, GtkDirectionType direction) {
  return !has_focus(TW_SCENE_VIEW(widget)) && gtk_widget_grab_focus(widget);
}

static bool is_tip_in_view(TwSceneView *self, const TwItem *item) {
  for (int i = item->index; i < item->end; i++) {
    TwText text = self->scene->items.at[i]->text;
    if (text.text == item->tip)
      return tw_text_measure(self->source.typesetter,
                             (TwText){.text = text.text, .font = text.font})
                 .width <= text.limit;
  }
  return false;
}

static gboolean tw_scene_view_query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keys,
                                            GtkTooltip *tooltip) {
  TwSceneView *self = TW_SCENE_VIEW(widget);
  TwPoint point = tw_viewport_to_picture(TW_VIEWPORT(self), (TwPoint){x, y});
  const TwItem *item = self->scene ? tw_scene_hit_tag(self->scene, point) : NULL;
  if (by_keys || !self->may_show_tip || !item || !item->tip || is_tip_in_view(self, item))
    return false;
  TwRect box = tw_viewport_place(TW_VIEWPORT(widget), tw_item_get_face(item));
  if (!tw_rect_contains(box, (TwPoint){x, y}))
    return false;
  gtk_tooltip_set_text(tooltip, item->tip);
  gtk_tooltip_set_tip_area(tooltip, &(GdkRectangle){box.x, box.y, box.width, box.height});
  return true;
}

static void tw_scene_view_dispose(GObject *object) {
  TwSceneView *self = TW_SCENE_VIEW(object);
  g_signal_handlers_disconnect_by_func(self, on_moved, NULL);
  g_clear_handle_id(&self->proxy_timer, g_source_remove);
  g_clear_handle_id(&self->paint_timer, g_source_remove);
  g_clear_handle_id(&self->announcement, g_source_remove);
  g_clear_object(&self->glide);
  g_clear_pointer(&self->proxies, gtk_widget_unparent);
  g_clear_pointer(&self->scene, tw_scene_unref);
  g_clear_pointer(&self->preview, tw_scene_unref);
  g_clear_pointer(&self->departure, tw_scene_unref);
  g_clear_pointer(&self->frame, tw_scene_unref);
  g_clear_pointer(&self->picture, gsk_render_node_unref);
  G_OBJECT_CLASS(tw_scene_view_parent_class)->dispose(object);
}

static void tw_scene_view_class_init(TwSceneViewClass *class) {
  G_OBJECT_CLASS(class)->dispose = tw_scene_view_dispose;
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  widget_class->snapshot = tw_scene_view_snapshot;
  widget_class->get_request_mode = tw_scene_view_get_request_mode;
  widget_class->measure = tw_scene_view_measure;
  widget_class->size_allocate = tw_scene_view_size_allocate;
  widget_class->grab_focus = tw_scene_view_grab_focus;
  widget_class->focus = tw_scene_view_focus;
  widget_class->query_tooltip = tw_scene_view_query_tooltip;
  gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  g_signal_new("laid-out", TW_TYPE_SCENE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
}

static void tw_scene_view_init(TwSceneView *self) {
  GtkWidget *widget = GTK_WIDGET(self);
  gtk_widget_set_focusable(widget, true);
  gtk_widget_set_has_tooltip(widget, true);
  self->proxies = tw_proxies_new();
  gtk_widget_set_parent(self->proxies, widget);
  self->glide = adw_timed_animation_new(widget, 0, 1, GLIDE_MS,
                                        adw_callback_animation_target_new(show_glide, self, NULL));
  g_signal_connect(self, "moved", G_CALLBACK(on_moved), NULL);
  g_signal_connect(self, "notify::scale-factor", G_CALLBACK(tw_scene_view_repaint), NULL);
  g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
}

TwSceneView *tw_scene_view_new(TwSceneSource source, const char *accessible_name) {
  TwSceneView *self = g_object_new(TW_TYPE_SCENE_VIEW, NULL);
  self->source = source;
  tw_widget_set_name(self, accessible_name);
  return self;
}
