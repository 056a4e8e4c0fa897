#include "canvas/scene/placement.h"

#include <gvc.h>
#include <math.h>

enum {
  MAX_REMEMBERED = 128,
  ROW_GAP = 12,
  ARROW_ROOM = 8,
  MAX_BOXES_IN_COLUMN = 4,
  POINTS_IN_INCH = 72
};

struct TwPlacer {
  GHashTable *answers; /* by the diagram's description */
};

static void free_answer(gpointer answer) {
  tw_arena_unref(((TwPlacement *)answer)->arena);
}

TwPlacer *tw_placer_new(void) {
  TwPlacer *placer = g_new0(TwPlacer, 1);
  placer->answers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_answer);
  return placer;
}

void tw_placer_free(TwPlacer *placer) {
  g_hash_table_unref(placer->answers);
  g_free(placer);
}

static char *describe(const TwDiagram *diagram, int gap) {
  GString *key = g_string_new(NULL);
  g_string_append_printf(key, "%d %d %d;", gap, diagram->row_gap, diagram->max_width);
  for (int i = 0; i < diagram->boxes.count; i++)
    g_string_append_printf(key, "%dx%d;", (int)diagram->boxes.at[i].width,
                           (int)diagram->boxes.at[i].height);
  for (int i = 0; i < diagram->links.count; i++)
    g_string_append_printf(key, "%d%c%d;", diagram->links.at[i].from,
                           diagram->links.at[i].is_returning ? '<' : '>', diagram->links.at[i].to);
  return g_string_free(key, FALSE);
}

typedef struct {
  double width;
  int boxes;
} Column;

/* Each box follows all that link to it. One that nothing links to waits until it is needed. */
static int *assign_columns(const TwDiagram *diagram) {
  int *columns = g_new0(int, diagram->boxes.count);
  for (int round = 0, moved = 1; moved > 0 && round < diagram->boxes.count; round++) {
    moved = 0;
    for (int i = 0; i < diagram->links.count; i++) {
      TwLink link = diagram->links.at[i];
      if (link.is_returning)
        continue;
      moved += columns[link.to] <= columns[link.from];
      columns[link.to] = MAX(columns[link.to], columns[link.from] + 1);
    }
  }
  g_autofree int *needed = g_new0(int, diagram->boxes.count);
  for (int i = 0; i < diagram->links.count; i++) {
    TwLink link = diagram->links.at[i];
    if (!link.is_returning && columns[link.from] == 0 &&
        (needed[link.from] == 0 || columns[link.to] < needed[link.from]))
      needed[link.from] = columns[link.to];
  }
  for (int i = 0; i < diagram->boxes.count; i++)
    columns[i] = needed[i] > 0 ? needed[i] - 1 : columns[i];
  return columns;
}

/* Fills `measured`, which has a place for each box, and returns the width of all. */
static double measure_columns(const TwDiagram *diagram, const int *columns, int gap,
                              Column *measured) {
  double width = -gap;
  for (int i = 0; i < diagram->boxes.count; i++)
    measured[i] = (Column){0};
  for (int i = 0; i < diagram->boxes.count; i++) {
    measured[columns[i]].width = MAX(measured[columns[i]].width, diagram->boxes.at[i].width);
    measured[columns[i]].boxes++;
  }
  for (int i = 0; i < diagram->boxes.count; i++)
    width += measured[i].boxes > 0 ? measured[i].width + gap : 0;
  return width;
}

double tw_diagram_estimate_width(const TwDiagram *diagram, int gap) {
  g_autofree int *columns = assign_columns(diagram);
  g_autofree Column *measured = g_new(Column, diagram->boxes.count);
  return measure_columns(diagram, columns, gap, measured);
}

/* Joins the two neighbouring columns that have the fewest boxes, of those the two that save most,
 * until the whole fits or the columns are full. */
static int *squeeze_columns(const TwDiagram *diagram, int gap) {
  int *columns = assign_columns(diagram);
  g_autofree Column *measured = g_new(Column, diagram->boxes.count);
  while (measure_columns(diagram, columns, gap, measured) > diagram->max_width) {
    int best = -1;
    Column joined = {.boxes = MAX_BOXES_IN_COLUMN};
    for (int i = 0; i + 1 < diagram->boxes.count && measured[i + 1].boxes > 0; i++) {
      Column pair = {MIN(measured[i].width, measured[i + 1].width),
                     measured[i].boxes + measured[i + 1].boxes};
      if (pair.boxes < joined.boxes || (pair.boxes == joined.boxes && pair.width > joined.width)) {
        best = i;
        joined = pair;
      }
    }
    if (best < 0)
      break;
    for (int i = 0; i < diagram->boxes.count; i++)
      columns[i] -= columns[i] > best;
  }
  return columns;
}

/* Graphviz points every link within a column downwards, which makes a chain a staircase. So in
 * every other such column the links are given to it backwards, and the chain winds down and up. */
static bool *choose_rising_columns(const TwDiagram *diagram, const int *columns) {
  bool *rises = g_new0(bool, diagram->boxes.count);
  for (int i = 0; i < diagram->links.count; i++)
    rises[columns[diagram->links.at[i].to]] |=
        !diagram->links.at[i].is_returning &&
        columns[diagram->links.at[i].from] == columns[diagram->links.at[i].to];
  for (int i = 0, stacks = 0; i < diagram->boxes.count; i++)
    rises[i] = rises[i] && stacks++ % 2 == 1;
  return rises;
}

static void add_edges(Agraph_t *graph, const TwDiagram *diagram, int gap, Agnode_t **nodes,
                      Agedge_t **edges) {
  g_autofree int *columns = diagram->max_width > 0 ? squeeze_columns(diagram, gap) : NULL;
  g_autofree bool *rises = columns ? choose_rising_columns(diagram, columns) : NULL;
  for (int i = 0; i < diagram->links.count; i++) {
    TwLink link = diagram->links.at[i];
    int length = columns ? ABS(columns[link.to] - columns[link.from]) : 1;
    bool is_backward = (columns && length == 0 && rises[columns[link.to]]) != link.is_returning;
    edges[i] = agedge(graph, nodes[is_backward ? link.to : link.from],
                      nodes[is_backward ? link.from : link.to], NULL, 1);
    agsafeset(edges[i], "dir", is_backward ? "back" : "forward", "forward");
    if (!columns)
      continue;
    char digits[16];
    g_snprintf(digits, sizeof digits, "%d", length);
    agsafeset(edges[i], "minlen", digits, "1");
    /* Short links are kept straight, so that long ones go round and the whole stays low. */
    agsafeset(edges[i], "weight", length > 1 ? "1" : "24", "1");
  }
}

/* Graphviz reads numbers in the user's locale, so they are written with no decimal mark. */
static void set_length(void *object, char *attribute, double points) {
  char inches[32];
  g_snprintf(inches, sizeof inches, "%lde-4", lround(points * 1e4 / POINTS_IN_INCH));
  agsafeset(object, attribute, inches, "");
}

static TwPoint flip(pointf place, boxf bounds) {
  return (TwPoint){place.x - bounds.LL.x, bounds.UR.y - place.y};
}

static TwPoints read_curve(TwArena *arena, Agedge_t *edge, boxf bounds) {
  TwPoints curve = {0};
  if (!ED_spl(edge))
    return curve;
  const bezier *spline = ED_spl(edge)->list;
  bool is_backward = spline->sflag && !spline->eflag;
  for (int i = 0, count = (int)spline->size; i < count; i++)
    tw_append(arena, &curve, flip(spline->list[is_backward ? count - 1 - i : i], bounds));
  tw_append(arena, &curve, flip(is_backward ? spline->sp : spline->ep, bounds));
  return curve;
}

static Agraph_t *open_graph(int gap, int row_gap) {
  Agraph_t *graph = agopen("g", Agdirected, NULL);
  agattr(graph, AGRAPH, "rankdir", "LR");
  set_length(graph, "ranksep", gap);
  set_length(graph, "nodesep", row_gap > 0 ? row_gap : ROW_GAP);
  agattr(graph, AGNODE, "shape", "box");
  agattr(graph, AGNODE, "label", "");
  agattr(graph, AGNODE, "fixedsize", "true");
  agattr(graph, AGEDGE, "arrowsize", row_gap > 0 ? "4e-1" : "7e-1");
  return graph;
}

static void run_graphviz(GVC_t *context, const TwDiagram *diagram, int gap,
                         TwPlacement *placement) {
  /* A link within a column needs room for its arrow. */
  bool is_squeezed =
      diagram->max_width > 0 && tw_diagram_estimate_width(diagram, gap) > diagram->max_width;
  Agraph_t *graph = open_graph(gap, MAX(diagram->row_gap, is_squeezed ? ARROW_ROOM : 0));
  g_autofree Agnode_t **nodes = g_new(Agnode_t *, diagram->boxes.count);
  g_autofree Agedge_t **edges = g_new(Agedge_t *, diagram->links.count);
  for (int i = 0; i < diagram->boxes.count; i++) {
    char name[16];
    g_snprintf(name, sizeof name, "n%d", i);
    nodes[i] = agnode(graph, name, 1);
    set_length(nodes[i], "width", diagram->boxes.at[i].width);
    set_length(nodes[i], "height", diagram->boxes.at[i].height);
  }
  add_edges(graph, diagram, gap, nodes, edges);
  if (gvLayout(context, graph, "dot") == 0) {
    boxf bounds = GD_bb(graph);
    placement->size = (TwSize){ceil(bounds.UR.x - bounds.LL.x), ceil(bounds.UR.y - bounds.LL.y)};
    for (int i = 0; i < diagram->boxes.count; i++) {
      TwSize size = diagram->boxes.at[i];
      TwPoint center = flip(ND_coord(nodes[i]), bounds);
      placement->boxes[i] = (TwRect){round(center.x - size.width / 2),
                                     round(center.y - size.height / 2), size.width, size.height};
    }
    for (int i = 0; i < diagram->links.count; i++)
      placement->curves[i] = read_curve(placement->arena, edges[i], bounds);
    gvFreeLayout(context, graph);
  }
  agclose(graph);
}

static TwPlacement *compute_answer(const TwDiagram *diagram, int gap) {
  TwArena *arena = tw_arena_new();
  TwPlacement *answer = tw_new(arena, TwPlacement);
  answer->arena = arena;
  answer->boxes = tw_new_array(arena, TwRect, diagram->boxes.count);
  answer->curves = tw_new_array(arena, TwPoints, diagram->links.count);

  /* Graphviz keeps its state in globals: a process has one context, used by a thread at a time. */
  static GMutex lock;
  static GVC_t *context;
  g_mutex_lock(&lock);
  if (!context)
    context = gvContext();
  run_graphviz(context, diagram, gap, answer);
  g_mutex_unlock(&lock);
  return answer;
}

const TwPlacement *tw_placer_place(TwPlacer *placer, TwArena *keeper, const TwDiagram *diagram,
                                   int gap) {
  g_autofree char *key = describe(diagram, gap);
  TwPlacement *answer = g_hash_table_lookup(placer->answers, key);
  if (!answer) {
    if (g_hash_table_size(placer->answers) >= MAX_REMEMBERED)
      g_hash_table_remove_all(placer->answers);
    answer = compute_answer(diagram, gap);
    g_hash_table_insert(placer->answers, (char *)tw_arena_strdup(answer->arena, key), answer);
  }
  tw_arena_keep(keeper, answer->arena);
  return answer;
}
