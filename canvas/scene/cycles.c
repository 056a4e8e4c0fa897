#include "canvas/scene/cycles.h"

typedef enum { UNSEEN, ON_PATH, FINISHED } BoxVisit;

/* A search in depth, against the links. One that starts at a box on the path closes a cycle. */
static void visit(TwDiagram *diagram, BoxVisit *visits, int box) {
  visits[box] = ON_PATH;
  for (TwLink *link = diagram->links.at; link < diagram->links.at + diagram->links.count; link++) {
    if (link->to != box)
      continue;
    link->is_returning = visits[link->from] == ON_PATH;
    if (visits[link->from] == UNSEEN)
      visit(diagram, visits, link->from);
  }
  visits[box] = FINISHED;
}

void tw_diagram_break_cycles(TwDiagram *diagram, TwInts ends) {
  int count = 0;
  for (int i = 0; i < diagram->links.count; i++)
    count = MAX(count, MAX(diagram->links.at[i].from, diagram->links.at[i].to) + 1);
  g_autofree BoxVisit *visits = g_new0(BoxVisit, count);
  for (int i = 0; i < ends.count; i++)
    if (ends.at[i] < count && visits[ends.at[i]] == UNSEEN)
      visit(diagram, visits, ends.at[i]);
}
