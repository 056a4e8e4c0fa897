/* Draws a roofline: speed against operations for each byte, both on logarithmic scales. */
#pragma once

#include "canvas/scene/scene.h"
#include "codegen/runner/roofline.h"

typedef struct {
  int steps;        /* how many listed steps give it */
  const char *step; /* the last of them, or NULL */
  const char *key;  /* of its measurement */
  double seconds;
  double gflops;
  TwLoad load;
} TwRooflinePoint;
typedef TW_LIST(TwRooflinePoint) TwRooflinePoints;

typedef struct {
  int level;               /* of memory: intensities count the bytes from it */
  double bandwidth;        /* of that level, in GB/s */
  double peak;             /* the most GFLOP/s for the kernel's mix of operations */
  int cores;               /* that both are for */
  TwRooflinePoints points; /* in the order of their steps; there is at least one */
  int viewed;              /* the `steps` of the point to stress */
  TwSize size;
} TwRooflinePlot;

/* The limits are those of the point on view, or else of the last. So its distance below them is its
 * share of the limit that binds. */
TwRooflinePlot tw_roofline_plot_make(const TwRoofline *roofline, TwRooflinePoints points,
                                     int viewed, TwSize size);
void tw_roofline_plot_draw(const TwRooflinePlot *plot, cairo_t *cr, TwTypesetter *typesetter,
                           const TwTheme *theme);
/* The point at or near `place`, or NULL. */
const TwRooflinePoint *tw_roofline_plot_hit(const TwRooflinePlot *plot, TwPoint place);
