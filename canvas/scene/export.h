/* Pictures of a schedule, with no display. Any thread may draw one. */
#pragma once

#include "canvas/scene/picture-file.h"

/* Zero is a good default for every field but `schedule`. */
typedef struct {
  const TwSchedule *schedule;
  const TwFunc *func; /* the IR to draw as the nest; NULL for tw_schedule_get_nest() */
  TwBindings sizes;   /* for trip counts and buffer sizes; empty for the kernel's samples */
  const char *target; /* by name; NULL for what holds on every target */
  bool hide_graph;    /* which also opens the stages of a large kernel */
  bool hide_nest;
  bool is_explicit; /* each read, computation and write is a node of its own */
  bool is_dark;
  GHashTable *folded; /* as in TwLayout, like the shares */
  GHashTable *shares;
} TwPicture;

/* "svg", "png", "pdf" or "dot". */
bool tw_picture_format_from_name(const char *name, TwPictureFormat *format);

/* The bytes of a file. */
GBytes *tw_picture_render(const TwPicture *picture, TwPictureFormat format, GError **error);

/* Draws it centred in a rectangle at the origin, shrunk to fit, on no background: a thumbnail. */
void tw_picture_draw(const TwPicture *picture, cairo_t *cr, double width, double height);
