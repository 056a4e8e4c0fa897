/* Shows a scene, glides to the next one, and has the keyboard focus on one of its items.
 *
 * Signal: laid-out, once the scene is a new one. Items of the old one are then gone. */
#pragma once

#include "app/editor/canvas/viewport.h"
#include "canvas/gesture/feedback.h"

#define TW_TYPE_SCENE_VIEW tw_scene_view_get_type()
G_DECLARE_FINAL_TYPE(TwSceneView, tw_scene_view, TW, SCENE_VIEW, TwViewport)

typedef struct {
  TwScene *(*lay_out)(void *owner, double width); /* may give NULL */
  /* Paints over what is shown, in the scene's points. It may be NULL. */
  void (*decorate)(void *owner, const TwBrush *brush, const TwScene *shown);
  void *owner;
  TwTypesetter *typesetter;
  bool is_whole; /* it asks for the height of its scene, and so never scrolls */
} TwSceneSource;

TwSceneView *tw_scene_view_new(TwSceneSource source, const char *accessible_name);

/* Lays the scene out again, and ends any preview. */
void tw_scene_view_refresh(TwSceneView *self);
/* Likewise, so as not to hold up keys: with no glide, and painted in a frame of its own. */
void tw_scene_view_refresh_quietly(TwSceneView *self);
/* Decorates it again. */
void tw_scene_view_repaint(TwSceneView *self);
/* Shows `preview`, which it takes over, in place of the scene; NULL goes back. */
void tw_scene_view_set_preview(TwSceneView *self, TwScene *preview);
bool tw_scene_view_has_preview(TwSceneView *self);

/* These are of the scene, never of a preview, and may be NULL. */
const TwScene *tw_scene_view_get_scene(TwSceneView *self);
const TwItem *tw_scene_view_pick(TwSceneView *self, TwPoint widget_point);
const TwItem *tw_scene_view_get_focus(TwSceneView *self);
/* Takes the focus. If that is `by_keys`, the item is scrolled to and gets a ring. */
void tw_scene_view_set_focus(TwSceneView *self, const TwItem *item, bool by_keys);
/* Shows the handles around the item under the pointer, which may be NULL, and may shade it. */
void tw_scene_view_set_hovered(TwSceneView *self, const TwItem *item, bool is_shaded);
/* Takes the focus back from a popover, to the item that had it. */
void tw_scene_view_return_focus(TwSceneView *self);

/* A brush for `box` of a snapshot, in the present style. The caller destroys its context. */
TwBrush tw_brush_begin(GtkSnapshot *snapshot, TwTypesetter *typesetter, TwRect box);
/* From one widget's points to another's. */
TwPoint tw_translate_point(void *from, void *to, TwPoint point);
