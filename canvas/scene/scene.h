/* A scene is a laid-out picture: boxes that know how they look and what they stand for. */
#pragma once

#include "canvas/scene/text.h"

typedef struct {
  double x, y;
} TwPoint;
typedef TW_LIST(TwPoint) TwPoints;

typedef struct {
  double x, y, width, height;
} TwRect;

typedef enum {
  TW_ITEM_DECOR, /* only seen */
  TW_ITEM_EDGE,
  TW_ITEM_HEADING, /* of the graph; that of the nest is TW_ITEM_ROOT */
  TW_ITEM_ROOT,
  TW_ITEM_NODE,
  TW_ITEM_MEMORY, /* a card on the shelf, with a TW_ITEM_BUFFER for each buffer in it */
  /* The row of a stage, and when it is open the box round its loops and its caches. A folded one
   * has no loops and no statement: its parts are a TW_ITEM_READ for each tensor that it reads, and
   * a TW_ITEM_BUFFER for each cache inside it. Loops that hold other stages lie outside it. */
  TW_ITEM_STAGE,
  TW_ITEM_TAG,   /* on a stage's row: a trouble, a share or a way of running, with a tooltip */
  TW_ITEM_TOUCH, /* likewise, where the processor touches a device's memory; a click mends it */
  TW_ITEM_LOOP,
  TW_ITEM_GRIP,  /* from here to the fold, the parts of a loop's header */
  TW_ITEM_NAME,  /* of a loop */
  TW_ITEM_MARK,  /* vectorized, unrolled or parallel */
  TW_ITEM_DEPTH, /* of its pipeline */
  TW_ITEM_RULER,
  TW_ITEM_CUT,
  TW_ITEM_FOLD, /* of a loop, a stage or a call */
  TW_ITEM_STATEMENT,
  TW_ITEM_WRITE,
  TW_ITEM_READ,
  TW_ITEM_BUFFER,
  /* The tag on the loops of a call. A folded one has no loops, and lies in the statement. */
  TW_ITEM_BAND,
  TW_ITEM_NOTE, /* a quiet line */
  TW_ITEM_TOOL,
  TW_ITEM_INTRINSIC,
  TW_ITEM_MORE, /* opens the rest of the palette */
} TwItemKind;

typedef struct {
  bool is_filled;
  bool is_dashed;
  bool has_grip;
  TwColor fill;
  TwColor stroke;
  TwColor ink;       /* of the text or the icon */
  double line_width; /* 0 for no border */
  double radius;
  double padding; /* before the text */
} TwLook;

TwLook tw_look_bordered(TwColor fill, TwColor stroke, double line_width, double radius);

/* What a ruler measures, at the sizes shown. */
typedef struct {
  int64_t trips;
  int64_t later_trips; /* of a sliding window, once it is full; else 0 */
  bool is_bounded;     /* by a constant, whatever the sizes */
  int64_t tile; /* on the outer loop of a split: it covers `covered` in tiles of this; else 0 */
  int64_t covered;
  int depth;           /* of its pipeline, which is 1 if it has none */
  double scale_width;  /* see ruler.h */
  bool grows;          /* it is far shorter at first, as along a row of a triangle */
  bool follows_bounds; /* of a reduction's axis, which depend on other axes or on data */
} TwRuler;

typedef struct TwItem TwItem;
struct TwItem {
  TwItemKind kind;
  TwRect box;
  TwLook look;
  TwText text;
  const TwItem *parent;
  int index; /* in the scene */
  int end;   /* the index after the last item inside it */

  /* A loop's parts carry its stage and loop, and a statement's parts its stage. */
  const char *stage;
  const char *loop;
  const char *tensor;     /* the buffer or node; for a chip of the palette, its intrinsic */
  const TwMemory *memory; /* TW_ITEM_MEMORY: NULL for ordinary memory */
  int read;      /* TW_ITEM_READ: its number, if its statement has several reads of that tensor */
  TwStepId tool; /* TW_ITEM_TOOL: the step that it makes */
  int step;      /* the one that made it, or 0 */
  const char *name; /* accessible; NULL if it takes no focus */
  const char *tip;  /* tooltip and accessible description */
  int lead;         /* TW_ITEM_STAGE: the iterations by which a pipeline runs it ahead */
  bool is_folded;
  /* A loop of one trip that takes no row. Its box is a tag on the row above, with no parts, and
   * what it holds lies outside that box. It counts as folded, and opening it gives it a row. */
  bool is_rowless;
  double face_height; /* of a loop's header or a stage's row */
  TwRuler ruler;      /* a loop, its ruler and its cut */
  TwPoints curve; /* an edge: a start, three points for each Bézier piece, then the arrow's tip */
};
typedef TW_LIST(TwItem *) TwItems;

typedef struct {
  TwArena *arena;
  TwItems items;     /* in the order of painting: each before those inside it */
  GHashTable *named; /* from an accessible name to the first item that has it */
  TwSize size;
  bool is_sheet; /* a graph and a nest */
} TwScene;

enum { TW_HEADER_HEIGHT = 30 }; /* of a loop, unless a large kernel is short of room */

TwScene *tw_scene_new(void);
TwScene *tw_scene_ref(const TwScene *scene);
void tw_scene_unref(TwScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwScene, tw_scene_unref)

/* Adds an item inside `parent`, which may be NULL. Items go in in the order of painting. */
TwItem *tw_scene_add(TwScene *scene, const TwItem *parent, TwItem item);
/* For an item that was added without a name. */
void tw_scene_name(TwScene *scene, TwItem *item, const char *name);

/* The innermost item under the point that stands for something, or NULL. A tag gives its stage. */
const TwItem *tw_scene_hit(const TwScene *scene, TwPoint point);
/* Likewise, but a tag gives itself: for tooltips. */
const TwItem *tw_scene_hit_tag(const TwScene *scene, TwPoint point);
/* The first item of a kind with this stage, loop and tensor. NULL matches anything. */
const TwItem *tw_scene_find(const TwScene *scene, TwItemKind kind, const char *stage,
                            const char *loop, const char *tensor);
const TwItem *tw_scene_find_named(const TwScene *scene, const char *name);

/* Moves one item of a scene that is still being made. */
void tw_item_shift(TwScene *scene, TwItem *item, TwPoint offset);
/* The item itself, or the nearest around it, of a kind; or NULL. */
const TwItem *tw_item_enclosing(const TwItem *item, TwItemKind kind);
/* The loop or the stage for a part of its header or a tag, else the item itself. */
const TwItem *tw_item_get_whole(const TwItem *item);
bool tw_item_contains(const TwItem *outer, const TwItem *inner);
/* A loop's header or a stage's row; the box of anything else. */
TwRect tw_item_get_face(const TwItem *item);

/* The rectangle that has the two points as opposite corners. */
TwRect tw_rect_between(TwPoint a, TwPoint b);
bool tw_rect_contains(TwRect rect, TwPoint point);
bool tw_rect_meets(TwRect a, TwRect b);
TwRect tw_rect_grow(TwRect rect, double dx, double dy);
TwPoint tw_rect_center(TwRect rect);
