/* Draws a roofline: speed against operations for each byte, both on logarithmic scales. */
#pragma once

#include "canvas/scene/scene.h"
#include "codegen/runner/roofline.h"

typedef struct {
  int steps;        /* how many listed steps give it */
  const char *step; /* the last of them, or NULL */
  double intensity;
  double gflops;
} TwRooflinePoint;
typedef TW_LIST(TwRooflinePoint) TwRooflinePoints;

typedef struct {
  TwRoofline limits;
  int threads;
  TwRooflinePoints points; /* in the order of their steps; there is at least one */
  int viewed;              /* the `steps` of the point to stress */
  TwSize size;
} TwRooflinePlot;

void tw_roofline_plot_draw(const TwRooflinePlot *plot, cairo_t *cr, TwTypesetter *typesetter,
                           const TwTheme *theme);
/* The point at or near `place`, or NULL. */
const TwRooflinePoint *tw_roofline_plot_hit(const TwRooflinePlot *plot, TwPoint place);
