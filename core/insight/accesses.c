/* The nest has an access for each element, but its C has fewer. So the loops that become straight
 * code (vectorized, unrolled, or the tile of an intrinsic) are pushed down to each access, which
 * takes only those that move it; and an access that a serial loop does not move is lifted out of
 * it, if registers can hold it. With vectors of 8,
 *
 *   for k: unrolled i < 2: vectorized j < 16: C[i, j] += A[i, k] * B[k, j]
 *
 * becomes 4 loads of C; for k: 2 loads of A and 2 of B; and 4 stores of C. */
#include "core/insight/accesses.h"

#include "core/analysis/linear.h"
#include "core/insight/addresses.h"
#include "core/insight/register-tiles.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

/* A flat loop becomes a list of offsets if it has no more trips, and its tiles are this full. */
enum { MOST_LISTED_TRIPS = 256 };
static const double NEARLY_FULL = 0.95;

typedef struct {
  TwArena *arena;
  const TwInsight *insight;
  const TwMachine *machine;
  TwAddresses addresses;
  TwVariables variables;
} Tracer;

/* A loop or a test that waits to be put around each access. */
typedef struct {
  const TwStmt *loop; /* NULL for a test */
  const TwExpr *first;
  const TwExpr *end;
  double trips; /* on average */
  int64_t most_trips;
  bool has_lanes;
} Deferred;

typedef struct {
  TwVars vars; /* the sizes and the lets, with their values */
  TwExprs values;
  TW_LIST(Deferred) deferred;
  TwVars deferred_vars;
  const TwStmt *call;
  const TwStmt *stripped; /* the loop that is taken in strips, or NULL */
  const TwVar *strip;
  int64_t strip_width;
} Surroundings;

static const TwExpr *resolve(Tracer *tracer, Surroundings around, const TwExpr *expr) {
  return tw_expr_substitute(tracer->arena, expr, around.vars, around.values);
}

double tw_count_accesses(TwAccessNodes nodes) {
  double count = 0;
  for (int i = 0; i < nodes.count; i++)
    count += nodes.at[i]->accesses;
  return count;
}

static bool is_moved_by(const TwAccessNode *node, const TwVar *var) {
  for (int i = 0; i < node->body.count; i++)
    if (is_moved_by(node->body.at[i], var))
      return true;
  return tw_expr_uses_var(node->first_expr, var) ||
         (node->end_expr && tw_expr_uses_var(node->end_expr, var));
}

static int compare_offsets(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

static void drop_repeats(TwAccessNode *access) {
  int64_t *offsets = access->offsets.at;
  qsort(offsets, access->offsets.count, sizeof *offsets, compare_offsets);
  int count = 1;
  for (int i = 1; i < access->offsets.count; i++)
    if (offsets[i] != offsets[count - 1])
      offsets[count++] = offsets[i];
  access->offsets.count = count;
  access->accesses = count;
}

/* An access joins an earlier one that is a constant distance away, so that they share loads. */
static void add_node(Tracer *tracer, TwAccessNodes *nodes, TwAccessNode *node) {
  for (int i = 0; node->kind == TW_ACCESSES_ONE && i < nodes->count; i++) {
    TwAccessNode *known = nodes->at[i];
    int64_t distance;
    if (known->kind != TW_ACCESSES_ONE || known->buffer != node->buffer ||
        known->is_write != node->is_write || known->bytes != node->bytes ||
        !tw_linear_difference(tracer->arena, node->first_expr, known->first_expr, &distance))
      continue;
    for (int j = 0; j < node->offsets.count; j++)
      tw_append(tracer->arena, &known->offsets, node->offsets.at[j] + distance);
    drop_repeats(known);
    return;
  }
  tw_append(tracer->arena, nodes, node);
}

static void add_nodes(Tracer *tracer, TwAccessNodes *nodes, TwAccessNodes more) {
  for (int i = 0; i < more.count; i++)
    add_node(tracer, nodes, more.at[i]);
}

static TwAccessNode *enclose(Tracer *tracer, Deferred outer, int64_t step, TwAccessNodes body) {
  TwAccessNode node = {outer.loop ? TW_ACCESSES_LOOP : TW_ACCESSES_TEST,
                       .step = step,
                       .body = body,
                       .accesses = ceil(outer.trips / (double)step) * tw_count_accesses(body),
                       .var = outer.loop ? outer.loop->loop.var : NULL,
                       .first_expr = outer.first,
                       .end_expr = outer.end};
  return tw_clone(tracer->arena, TwAccessNode, &node);
}

static int count_lanes(const Tracer *tracer, const TwStoreInsight *store) {
  return tracer->machine->vector_bytes / store->lane_bytes;
}

/* In bytes from the start of memory. An index that comes from data falls anywhere in its range. */
static const TwExpr *make_address(Tracer *tracer, Surroundings around, const TwTensor *buffer,
                                  TwExprs indices) {
  TwArena *arena = tracer->arena;
  const TwExpr *offset = tw_int(arena, 0);
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *index = resolve(tracer, around, indices.at[i]);
    int64_t extent = tw_insight_get_extent(tracer->insight, buffer, i);
    TwExprs loads = tw_expr_list_loads(arena, index);
    if (loads.count > 0)
      index = tw_binary(arena, TW_OP_MOD,
                        tw_extern(arena, TW_INDEX, "random", loads.at[loads.count - 1]->args),
                        tw_int(arena, extent));
    offset = tw_add(arena, tw_scale(arena, offset, extent), index);
  }
  const int64_t *start = g_hash_table_lookup(tracer->addresses.starts, buffer);
  return tw_linear_normalize(
      arena, tw_offset(arena, tw_scale(arena, offset, tw_type_size(buffer->type)), *start));
}

/* Turns the loop into more offsets of `node`, if it moves the access evenly. */
static bool list_trips(Tracer *tracer, Deferred outer, int64_t step, TwAccessNode *node) {
  TwArena *arena = tracer->arena;
  const TwVar *var = outer.loop->loop.var;
  int64_t stride;
  if (node->kind != TW_ACCESSES_ONE || outer.trips < NEARLY_FULL * (double)outer.most_trips ||
      outer.most_trips / step * node->offsets.count > MOST_LISTED_TRIPS ||
      !tw_linear_isolate(arena, node->first_expr, var, &stride, NULL))
    return false;
  int count = node->offsets.count;
  node->offsets = tw_list_copy(arena, node->offsets);
  for (int64_t trip = step; trip < outer.most_trips; trip += step)
    for (int i = 0; i < count; i++)
      tw_append(arena, &node->offsets, node->offsets.at[i] + trip * stride);
  drop_repeats(node);
  node->first_expr =
      tw_linear_normalize(arena, tw_expr_replace(arena, node->first_expr, var, outer.first));
  return true;
}

/* Widens `leaf` to a vector if the loop's elements lie together. Returns the trips that it serves.
 */
static int64_t widen(Tracer *tracer, const TwStoreInsight *store, const TwAccessInsight *access,
                     Deferred outer, TwAccessNode *leaf) {
  int size = tw_type_size(access->buffer->type);
  int64_t lanes = MIN(count_lanes(tracer, store), outer.most_trips), stride;
  if (!outer.has_lanes || lanes < 2 || leaf->bytes > size ||
      !tw_linear_isolate(tracer->arena, leaf->first_expr, outer.loop->loop.var, &stride, NULL) ||
      !(stride == size || (access->load && (stride == -size || stride == 2 * size))))
    return 1;
  leaf->bytes = (int)lanes * size;
  if (stride < 0)
    leaf->first_expr = tw_offset(tracer->arena, leaf->first_expr, size - leaf->bytes);
  return lanes * size / ABS(stride);
}

static TwAccessNode *trace_access(Tracer *tracer, Surroundings around, const TwStoreInsight *store,
                                  const TwAccessInsight *access) {
  TwAccessNode *leaf = tw_new(tracer->arena, TwAccessNode), *node = leaf;
  *leaf = (TwAccessNode){TW_ACCESSES_ONE,
                         .bytes = tw_type_size(access->buffer->type),
                         .is_write = access->is_write,
                         .accesses = 1,
                         .buffer = access->buffer,
                         .first_expr = make_address(tracer, around, access->buffer,
                                                    tw_store_get_indices(store, access)),
                         .is_flat = true};
  tw_append(tracer->arena, &leaf->offsets, 0);
  for (int i = around.deferred.count - 1; i >= 0; i--) {
    Deferred outer = around.deferred.at[i];
    if (outer.loop && !is_moved_by(node, outer.loop->loop.var))
      continue;
    int64_t step = outer.loop ? widen(tracer, store, access, outer, leaf) : 1;
    if (outer.loop && list_trips(tracer, outer, step, node))
      continue;
    TwAccessNodes body = {0};
    tw_append(tracer->arena, &body, node);
    node = enclose(tracer, outer, step, body);
    node->is_flat = true;
    node->buffer = access->buffer;
    node->is_write = access->is_write;
  }
  return node;
}

static bool moves_writes(TwAccessNodes nodes, const TwTensor *buffer, const TwVar *var) {
  for (int i = 0; i < nodes.count; i++) {
    const TwAccessNode *node = nodes.at[i];
    if (!node->is_flat
            ? moves_writes(node->body, buffer, NULL)
            : node->is_write && node->buffer == buffer && (!var || is_moved_by(node, var)))
      return true;
  }
  return false;
}

static TwAccessNodes make_serial(Tracer *tracer, Surroundings around, Deferred loop,
                                 TwAccessNodes body) {
  const TwVar *var = loop.loop->loop.var;
  TwAccessNodes before = {0}, inside = {0}, after = {0};
  for (int i = 0; i < body.count; i++) {
    TwAccessNode *node = body.at[i];
    bool fits =
        around.call || around.stripped || node->accesses <= tracer->machine->vector_registers;
    bool is_held =
        node->is_flat && fits && !is_moved_by(node, var) && !moves_writes(body, node->buffer, var);
    tw_append(tracer->arena, !is_held ? &inside : node->is_write ? &after : &before, node);
  }
  if (inside.count > 0)
    tw_append(tracer->arena, &before, enclose(tracer, loop, 1, inside));
  add_nodes(tracer, &before, after);
  return before;
}

/* Whether it has a loop of several trips that is serial, or else one that is no reduction. */
static bool has_loop(const Tracer *tracer, const TwStmt *stmt, bool serial) {
  TwStmts loops = tw_stmt_list(tracer->arena, stmt, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++) {
    const TwFor *loop = &loops.at[i]->loop;
    if ((serial ? !tw_loop_marks[loop->mark].is_expanded : !loop->is_reduction) &&
        tw_insight_get_loop(tracer->insight, loops.at[i])->trips > 1)
      return true;
  }
  return false;
}

static TwAccessNodes trace_stmt(Tracer *tracer, Surroundings around, const TwStmt *stmt);

static TwAccessNodes trace_loop(Tracer *tracer, Surroundings around, const TwStmt *stmt) {
  TwArena *arena = tracer->arena;
  const TwFor *loop = &stmt->loop;
  const TwLoopInsight *counts = tw_insight_get_loop(tracer->insight, stmt);
  if (counts->iterations <= 0)
    return (TwAccessNodes){0};
  bool is_tile =
      around.call && (!loop->is_reduction || !has_loop(tracer, around.call->body, false));
  Deferred outer = {stmt,
                    resolve(tracer, around, loop->begin),
                    resolve(tracer, around, loop->end),
                    counts->iterations / fmax(counts->starts, 1),
                    counts->trips,
                    is_tile || loop->mark == TW_LOOP_VECTOR};
  if (stmt == around.stripped) {
    outer.first = tw_add(arena, outer.first,
                         tw_scale(arena, tw_var(arena, around.strip), around.strip_width));
    outer.end = tw_min(arena, outer.end, tw_offset(arena, outer.first, around.strip_width));
    outer.trips /= ceil((double)outer.most_trips / (double)around.strip_width);
    outer.most_trips = around.strip_width;
  }
  bool is_flat = outer.has_lanes || (counts->trips == 1 && outer.trips >= NEARLY_FULL) ||
                 (loop->mark == TW_LOOP_UNROLLED && !has_loop(tracer, stmt->body, true)) ||
                 tw_expr_uses_any(outer.first, around.deferred_vars) ||
                 tw_expr_uses_any(outer.end, around.deferred_vars);
  if (!is_flat)
    return make_serial(tracer, around, outer, trace_stmt(tracer, around, stmt->body));
  if (counts->trips == 1) {
    tw_append(arena, &around.vars, loop->var);
    tw_append(arena, &around.values, outer.first);
  } else {
    tw_append(arena, &around.deferred, outer);
    tw_append(arena, &around.deferred_vars, loop->var);
  }
  return trace_stmt(tracer, around, stmt->body);
}

static TwAccessNodes trace_branch(Tracer *tracer, Surroundings around, const TwExpr *test,
                                  const TwStmt *body) {
  Deferred outer = {.first = resolve(tracer, around, test), .trips = 1};
  bool is_deferred = tw_expr_uses_any(outer.first, around.deferred_vars);
  if (is_deferred)
    tw_append(tracer->arena, &around.deferred, outer);
  TwAccessNodes inside = trace_stmt(tracer, around, body), nodes = {0};
  if (is_deferred || inside.count == 0)
    return inside;
  tw_append(tracer->arena, &nodes, enclose(tracer, outer, 1, inside));
  return nodes;
}

/* The update that is all the work of `stmt`, a call or a reduction loop, if the loops that move it
 * there become straight code. */
static const TwStoreInsight *find_tile(Tracer *tracer, const TwStmt *stmt) {
  TwStmts stores = tw_stmt_list(tracer->arena, stmt->body, TW_STMT_STORE);
  const TwStoreInsight *store =
      stores.count > 0 ? tw_insight_get_store(tracer->insight, stores.at[stores.count - 1]) : NULL;
  if (!store || store->stmt->origin.role != TW_ROLE_UPDATE)
    return NULL;
  TwStmts loops = tw_stmt_list(tracer->arena, stmt->body, TW_STMT_FOR);
  for (int i = 0; !store->call && i < loops.count; i++)
    if (!loops.at[i]->loop.is_reduction && !tw_loop_marks[loops.at[i]->loop.mark].is_expanded)
      return NULL;
  return store->call || stores.count == 1 ? store : NULL;
}

/* A tile with too many sums for the registers goes through its reduction once for each strip of
 * columns that they hold. The accumulators pass does so, and an intrinsic is taken to. */
static TwAccessNodes trace_in_strips(Tracer *tracer, Surroundings around, const TwStmt *stmt) {
  TwArena *arena = tracer->arena;
  const TwStoreInsight *store = find_tile(tracer, stmt);
  TwStmts loops = tw_stmt_list(arena, store ? stmt->body : NULL, TW_STMT_FOR);
  const TwLoopInsight *columns = NULL;
  double rows = 1;
  for (int i = 0; i < loops.count; i++) {
    const TwLoopInsight *loop = tw_insight_get_loop(tracer->insight, loops.at[i]);
    int64_t stride = 0;
    if (&tracer->insight->stores.at[loop->end_store - 1] == store)
      tw_insight_find_stride(tracer->insight, store, &store->accesses.at[store->accesses.count - 1],
                             loop->stmt, &stride);
    bool has_lanes = store->call || loop->stmt->loop.mark == TW_LOOP_VECTOR;
    columns = stride == 1 && has_lanes ? loop : columns;
    rows *= stride > 1 ? (double)loop->trips : 1;
  }
  int registers = tracer->machine->vector_registers, lanes = store ? count_lanes(tracer, store) : 1;
  double sums = columns ? rows * ceil((double)columns->trips / lanes) : 0;
  if (columns && sums > registers - TW_LEAST_SPARE_REGISTERS &&
      (store->call || sums <= TW_MOST_ACCUMULATORS)) {
    around.stripped = columns->stmt;
    around.strip = tw_var_new(arena, "strip", TW_INDEX);
    around.strip_width = (int64_t)fmax(tw_count_accumulators_in_part(registers) / rows, 1) * lanes;
  }
  TwAccessNodes inside = stmt->kind == TW_STMT_CALL ? trace_stmt(tracer, around, stmt->body)
                                                    : trace_loop(tracer, around, stmt);
  if (!columns || around.stripped != columns->stmt)
    return inside;
  int64_t count = (columns->trips + around.strip_width - 1) / around.strip_width;
  Deferred strips = {tw_for(arena, stmt->origin, (TwFor){.var = around.strip}, stmt->body),
                     tw_int(arena, 0), tw_int(arena, count), .trips = (double)count};
  TwAccessNodes nodes = {0};
  tw_append(arena, &nodes, enclose(tracer, strips, 1, inside));
  return nodes;
}

static TwAccessNodes trace_stmt(Tracer *tracer, Surroundings around, const TwStmt *stmt) {
  TwAccessNodes nodes = {0};
  if (!stmt)
    return nodes;
  const TwStoreInsight *store = tw_insight_get_store(tracer->insight, stmt);
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      add_nodes(tracer, &nodes, trace_stmt(tracer, around, stmt->block.at[i]));
    break;
  case TW_STMT_FOR:
    if (stmt->loop.is_reduction && stmt->loop.mark == TW_LOOP_SERIAL && !around.call &&
        !around.stripped)
      return trace_in_strips(tracer, around, stmt);
    return trace_loop(tracer, around, stmt);
  case TW_STMT_CALL: around.call = stmt; return trace_in_strips(tracer, around, stmt);
  case TW_STMT_IF:
    nodes = trace_branch(tracer, around, stmt->branch.test, stmt->body);
    add_nodes(tracer, &nodes,
              trace_branch(tracer, around, tw_negate(tracer->arena, stmt->branch.test),
                           stmt->branch.otherwise));
    break;
  case TW_STMT_LET:
    tw_append(tracer->arena, &around.values,
              resolve(tracer, around, tw_let_guess_value(tracer->arena, stmt)));
    tw_append(tracer->arena, &around.vars, stmt->let.var);
    return trace_stmt(tracer, around, stmt->body);
  case TW_STMT_ALLOC: return trace_stmt(tracer, around, stmt->body);
  case TW_STMT_STORE:
    for (int i = 0; store->runs > 0 && i < store->accesses.count; i++)
      add_node(tracer, &nodes, trace_access(tracer, around, store, &store->accesses.at[i]));
    break;
  case TW_STMT_PREFETCH:
  case TW_STMT_SETUP:
  case TW_STMT_WAIT:
  case TW_STMT_EVAL: break;
  }
  return nodes;
}

static int64_t find_period(Tracer *tracer, const TwAccessNode *loop, TwAccessNodes nodes) {
  int64_t period = 1, stride;
  for (int i = 0; i < nodes.count; i++) {
    const TwAccessNode *node = nodes.at[i];
    int64_t own = find_period(tracer, loop, node->body);
    if (node->kind == TW_ACCESSES_ONE &&
        tw_linear_isolate(tracer->arena, node->first_expr, loop->var, &stride, NULL) && stride != 0)
      own = tracer->machine->line_bytes / ABS(stride) / loop->step;
    period = MAX(period, own);
  }
  return period;
}

static void make_formulas(Tracer *tracer, TwAccessNodes nodes) {
  for (int i = 0; i < nodes.count; i++) {
    TwAccessNode *node = nodes.at[i];
    node->first = tw_formula_new(tracer->variables, node->first_expr);
    if (node->kind == TW_ACCESSES_LOOP) {
      node->end = tw_formula_new(tracer->variables, node->end_expr);
      node->cell = tw_variables_get_cell(tracer->variables, node->var);
      node->period = find_period(tracer, node, node->body);
    }
    make_formulas(tracer, node->body);
  }
}

TwAccessProgram tw_access_program_new(TwArena *arena, const TwInsight *insight,
                                      const TwMachine *machine) {
  Tracer tracer = {arena, insight, machine,
                   tw_assign_addresses(arena, insight, machine->line_bytes),
                   tw_variables_new(arena)};
  Surroundings around = {0};
  for (int i = 0; i < insight->sizes.count; i++) {
    tw_append(arena, &around.vars, insight->sizes.at[i].var);
    tw_append(arena, &around.values, tw_int(arena, insight->sizes.at[i].value));
  }
  TwAccessProgram program = {trace_stmt(&tracer, around, insight->nest->body),
                             tracer.addresses.bytes};
  make_formulas(&tracer, program.nodes);
  return program;
}
