/* What the layouts of the graph, the nest and the palette share. */
#pragma once

#include "canvas/scene/placement.h"
#include "core/insight/insight.h"

typedef struct {
  const TwTheme *theme;
  TwTypesetter *typesetter;
  TwPlacer *placer;
  const TwSchedule *schedule;
  const TwFunc *func;       /* drawn as the nest */
  const TwInsight *insight; /* of the schedule's own nest */
  const TwMachine *machine;
  const TwTarget *target; /* NULL for what holds on every target */
  bool hide_graph;
  bool hide_nest;
  bool is_explicit;
  bool is_static;       /* a picture, with no handles */
  bool is_read_only;    /* no handles but those that fold */
  int settled_steps;    /* what later steps made is drawn as a preview */
  bool opens_all;       /* stages are open unless `folded` says otherwise, even in a large kernel */
  double height;        /* of the room for the sheet, which sets how dense rows are; 0 for any */
  GHashTable *folded;   /* what the user folded or opened: see tw_folds_set. May be NULL. */
  GHashTable *shares;   /* from a stage's name to its share of the time, a double; may be NULL */
  GHashTable *swatches; /* from tw_choose_swatches; NULL to choose again for each colour */
} TwLayout;

/* Fills rows from left to right. */
typedef struct {
  double left, right;
  double row_height;
  TwPoint next;
} TwFlow;

TwFlow tw_flow_begin(double left, double right, double top, double row_height);
/* Starts a new row unless `width` fits on this one. */
void tw_flow_reserve(TwFlow *flow, double width);
double tw_flow_get_bottom(const TwFlow *flow);

/* A new scene that keeps what the layout's items point into. */
TwScene *tw_layout_begin_scene(const TwLayout *layout);
/* Records that the user folded or opened a loop; with no `loop`, a stage; and with no `stage`
 * either, the graph. `folded` is a table of strings that frees its keys. */
void tw_folds_set(GHashTable *folded, const char *stage, const char *loop, bool is_folded);
/* What the user chose for the item, or else `by_default`. */
bool tw_layout_is_folded(const TwLayout *layout, const TwItem *item, bool by_default);
/* Whether its stages start folded. It depends on the kernel alone, so no step changes it. */
bool tw_layout_is_large(const TwLayout *layout);
/* Whether its room is that of a small window. */
bool tw_layout_is_low(const TwLayout *layout);
/* Moves a string from g_malloc to the scene. */
const char *tw_scene_take(TwScene *scene, char *text);

/* Text that starts at `x`, and is centred on `middle`. */
TwItem tw_layout_label(const TwLayout *layout, TwText text, TwColor ink, double x, double middle);
/* A solid capsule round its text, at the origin. It is no wider than `limit`. */
TwItem tw_layout_pill(const TwLayout *layout, const char *text, TwFont font, TwColor color,
                      double limit);
enum { TW_TAG_HEIGHT = 18 };
/* A small capsule in a tint of `color`, at the origin. `limit` may be 0. */
TwItem tw_layout_tag(const TwLayout *layout, const char *text, TwColor color, double limit);
/* Turns a pill into a pale one with a border. */
void tw_layout_soften(const TwLayout *layout, TwItem *pill);
/* Adds `item` at the flow's next place, centred in its row. */
TwItem *tw_flow_add(TwFlow *flow, TwScene *scene, const TwItem *parent, TwItem item, double gap);

TwColor tw_layout_color(const TwLayout *layout, const TwTensor *tensor);
/* By the name of a tensor or a stage, which may be NULL. */
TwColor tw_layout_color_name(const TwLayout *layout, const char *name);
/* Of the buffer of that name; or of its write cache, for an intermediate that has no other. NULL is
 * ordinary memory. */
const TwMemory *tw_layout_find_memory(const TwLayout *layout, const char *name);
/* In a file that declares memories, the ground of a thing says where it lives. In others it is
 * `plain`. */
TwColor tw_layout_ground(const TwLayout *layout, const TwMemory *memory, TwColor plain);
/* `color` as the background of an area: 0 is none of it. */
TwColor tw_layout_tint(const TwLayout *layout, TwColor color, double amount);

/* The last step of a kind whose first word is `subject`, such as "C" or "C.io"; or NULL. */
const TwStep *tw_find_last_step(const TwSchedule *schedule, TwStepId id, const char *subject);
