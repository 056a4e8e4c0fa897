/* A stage may read any other, so the stages are a graph. Tarjan's search finds its strongly
 * connected components, each after those that it reads. One that has a cycle is a recurrence.
 *
 *   A[…] = … B[…]     B[…] = … A[…] … C[…]     C[…] = …        gives C, then the recurrence A, B
 *
 * The search starts from each stage in turn, so stages that read only those above them keep their
 * order. Names come into force in the order written, whatever the order of building. */
#include "core/language/definitions.h"

#include "core/language/assumptions.h"
#include "core/language/constants.h"
#include "core/language/recurrences.h"
#include "core/language/stages.h"

typedef struct {
  TwInts reads;    /* the positions of the stages that it reads */
  TwSymbol symbol; /* once it is declared */
  TwDeclaredStage stage;
  int found_at; /* in the search, from 1 */
  int lowest;   /* the earliest `found_at` on the stack that it reaches */
  bool is_on_stack;
} Vertex;

typedef struct {
  TwKernelScope *scope;
  TwDefinitions definitions;
  TwTokens outputs;
  GHashTable *named; /* from the name of a stage to its vertex */
  Vertex *vertices;  /* one for each definition */
  TwInts stack;
  int found;
  int declared; /* how many definitions are in the scope */
  int recurrences;
} StageGraph;

static bool contains(TwInts list, int wanted) {
  for (int i = 0; i < list.count; i++)
    if (list.at[i] == wanted)
      return true;
  return false;
}

/* A stage hides a table of the file only from those below it. */
static void note_read(StageGraph *graph, int reader, const char *name) {
  const Vertex *source = g_hash_table_lookup(graph->named, name);
  if (!source)
    return;
  int position = (int)(source - graph->vertices);
  const TwSymbol *outer = tw_kernel_scope_find(graph->scope, name);
  TwInts *reads = &graph->vertices[reader].reads;
  if ((position < reader || !outer || !outer->tensor) && !contains(*reads, position))
    tw_append(graph->scope->checker->scratch, reads, position);
}

static void note_reads(StageGraph *graph, int reader) {
  TwStrings names = {0};
  tw_list_loaded_names(graph->scope->checker->scratch, graph->definitions.at[reader], &names);
  for (int i = 0; i < names.count; i++)
    note_read(graph, reader, names.at[i]);
}

static bool is_output(const StageGraph *graph, const TwToken *name) {
  for (int i = 0; i < graph->outputs.count; i++)
    if (tw_token_is(graph->outputs.at[i], name->text))
      return true;
  return false;
}

/* Brings the next definition's name into force. A stage gets its type and shape later. */
static bool declare_next(StageGraph *graph) {
  const TwDefinition *definition = graph->definitions.at[graph->declared];
  Vertex *vertex = &graph->vertices[graph->declared++];
  if (definition->is_constant)
    return tw_define_constant(graph->scope, definition);
  const TwToken *name = definition->declared.name;
  vertex->symbol = tw_declare_stage(graph->scope, definition,
                                    is_output(graph, name) ? TW_TENSOR_OUTPUT : TW_TENSOR_SCRATCH,
                                    &vertex->stage);
  return tw_kernel_scope_add(graph->scope, vertex->symbol);
}

static bool declare_through(StageGraph *graph, int last) {
  while (graph->declared <= last)
    if (!declare_next(graph))
      return false;
  return true;
}

/* Adds to a stage's scope those that it reads and that are not above it. */
static bool look_ahead(StageGraph *graph, int reader) {
  Vertex *vertex = &graph->vertices[reader];
  for (int i = 0; i < vertex->reads.count; i++)
    if (vertex->reads.at[i] >= reader &&
        !tw_kernel_scope_add(&vertex->stage.scope, graph->vertices[vertex->reads.at[i]].symbol))
      return false;
  return true;
}

static int compare_ints(const void *a, const void *b) {
  return *(const int *)a - *(const int *)b;
}

static bool build_component(StageGraph *graph, TwInts component) {
  qsort(component.at, (size_t)component.count, sizeof *component.at, compare_ints);
  int first = component.at[0];
  if (!declare_through(graph, component.at[component.count - 1]))
    return false;
  if (graph->definitions.at[first]->is_constant)
    return true;
  if (graph->scope->kernel->stages.count == 0)
    tw_foresee_assumptions(graph->scope);
  TwDeclaredStages members = {0};
  for (int i = 0; i < component.count; i++) {
    if (!look_ahead(graph, component.at[i]))
      return false;
    tw_append(graph->scope->checker->scratch, &members, &graph->vertices[component.at[i]].stage);
  }
  if (component.count == 1 && !contains(graph->vertices[first].reads, first))
    return tw_build_stage(members.at[0], NULL);
  return tw_build_recurrence(members, ++graph->recurrences);
}

static bool search(StageGraph *graph, int position) {
  Vertex *vertex = &graph->vertices[position];
  int base = graph->stack.count;
  vertex->found_at = vertex->lowest = ++graph->found;
  vertex->is_on_stack = true;
  graph->stack.at[graph->stack.count++] = position;
  for (int i = 0; i < vertex->reads.count; i++) {
    const Vertex *source = &graph->vertices[vertex->reads.at[i]];
    if (!source->found_at && !search(graph, vertex->reads.at[i]))
      return false;
    if (source->is_on_stack)
      vertex->lowest = MIN(vertex->lowest, source->lowest);
  }
  if (vertex->lowest < vertex->found_at)
    return true;
  TwInts component = {.at = graph->stack.at + base, .count = graph->stack.count - base};
  graph->stack.count = base;
  for (int i = 0; i < component.count; i++)
    graph->vertices[component.at[i]].is_on_stack = false;
  return build_component(graph, component);
}

bool tw_add_definitions(TwKernelScope *scope, TwDefinitions definitions, TwTokens outputs) {
  TwArena *scratch = scope->checker->scratch;
  g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
  StageGraph graph = {scope,
                      definitions,
                      outputs,
                      named,
                      tw_new_array(scratch, Vertex, definitions.count),
                      .stack.at = tw_new_array(scratch, int, definitions.count)};
  for (int i = definitions.count - 1; i >= 0; i--)
    if (!definitions.at[i]->is_constant)
      g_hash_table_insert(named, (char *)definitions.at[i]->declared.name->text,
                          &graph.vertices[i]);
  for (int i = 0; i < definitions.count; i++)
    if (!definitions.at[i]->is_constant)
      note_reads(&graph, i);
  for (int i = 0; i < definitions.count; i++)
    if (!graph.vertices[i].found_at && !search(&graph, i))
      return false;
  return true;
}
