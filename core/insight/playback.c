#include "core/insight/playback.h"

#include "core/analysis/linear.h"
#include "core/device/touches.h"
#include "core/insight/touches.h"
#include "core/ir/walk.h"

#include <math.h>

/* An iteration with fewer runs of statements shows little more than single elements, or one
 * term of a tile's sums. */
enum { FEW_RUNS = 32, FEW_RUNS_IN_A_REDUCTION = 2048 };

static int64_t *list_extents(const TwPlayback *self, const TwTensor *tensor, const int *axes) {
  int64_t *extents = tw_new_array(self->arena, int64_t, tensor->shape.count + 1);
  for (int i = 0; i < tensor->shape.count; i++)
    extents[i] = tw_insight_get_extent(self->insight, tensor, axes ? axes[i] : i);
  return extents;
}

static bool is_offset(TwArena *arena, const TwExpr *index, const TwExpr *element, TwStmts loops) {
  const TwExpr *offset = tw_linear_normalize(arena, tw_sub(arena, element, index));
  for (int i = 0; i < loops.count; i++)
    if (tw_expr_uses_var(offset, loops.at[i]->loop.var))
      return false;
  return true;
}

/* Pairs each index of a store to the buffer with the index of the element that it stands for. They
 * differ by what is constant while the buffer lives, except along a ring. */
static void match_axes(const TwPlayback *self, TwPlayedTensor *tensor, const TwStmt *store) {
  TwStmts loops = tw_stmt_list(self->arena, tensor->alloc, TW_STMT_FOR);
  TwExprs indices = store->store.indices, element = store->store.claim->element;
  indices = (TwExprs){.at = indices.at + indices.count - tensor->rank, .count = tensor->rank};
  bool *is_taken = tw_new_array(self->arena, bool, tensor->rank + 1);
  for (int i = 0; i < tensor->rank; i++) {
    tensor->axes[i] = -1;
    for (int j = 0; j < tensor->rank && tensor->axes[i] < 0; j++) {
      int axis = (i + j) % tensor->rank;
      if (!is_taken[axis] && is_offset(self->arena, indices.at[i], element.at[axis], loops)) {
        tensor->axes[i] = axis;
        is_taken[axis] = true;
      }
    }
  }
  for (int i = 0, axis = 0; i < tensor->rank; i++) {
    if (tensor->axes[i] >= 0)
      continue;
    while (is_taken[axis])
      axis++;
    tensor->axes[i] = axis++;
    if (tensor->rank == tensor->buffer->shape.count &&
        tw_expr_is_int(tensor->buffer->shape.at[i], NULL) &&
        tw_expr_has_op(indices.at[i], TW_OPS_DIVISION))
      tensor->ring_dimension = i;
  }
}

static TwPlayedTensor study_buffer(const TwPlayback *self, const TwTensor *buffer) {
  const TwInsight *insight = self->insight;
  TwPlayedTensor tensor = {buffer, .source = -1, .rank = buffer->shape.count, .ring_dimension = -1};
  for (int i = 0; i < insight->buffers.count; i++)
    if (insight->buffers.at[i].buffer == buffer)
      tensor.alloc = insight->buffers.at[i].alloc;
  const TwStageInfo *stage = tw_schedule_find_stage(self->schedule, buffer->name);
  tensor.copy = tensor.alloc && stage && stage->kind != TW_STAGE_COMPUTED ? stage : NULL;
  if (!tensor.copy) /* a buffer of several boxes has one dimension more than what is shown */
    tensor.rank = tw_tensor_held(buffer)->shape.count;
  tensor.axes = tw_new_array(self->arena, int, tensor.rank + 1);
  for (int i = 0; i < tensor.rank; i++)
    tensor.axes[i] = i;
  for (int i = 0; tensor.alloc && !tensor.copy && i < insight->stores.count; i++) {
    const TwStmt *store = insight->stores.at[i].stmt;
    if (store->store.buffer == buffer && store->store.claim) {
      match_axes(self, &tensor, store);
      break;
    }
  }
  tensor.buffer_extents = list_extents(self, buffer, NULL);
  tensor.extents = list_extents(self, tensor.copy ? buffer : tw_tensor_held(buffer), tensor.axes);
  return tensor;
}

static int find_tensor(TwPlayback *self, const TwTensor *buffer) {
  buffer = tw_tensor_get_memory(buffer);
  for (int i = 0; i < self->tensors.count; i++)
    if (self->tensors.at[i].buffer == buffer)
      return i;
  tw_append(self->arena, &self->tensors, study_buffer(self, buffer));
  return self->tensors.count - 1;
}

static void add_probe(TwPlayback *self, TwProbes *probes, TwProbe probe) {
  for (int i = 0; i < probes->count; i++)
    if (probes->at[i].gatherer == probe.gatherer &&
        tw_exprs_equal(probes->at[i].indices, probe.indices))
      return;
  tw_append(self->arena, probes, probe);
}

/* `element` is in the kernel's tensor. */
static void probe_element(TwPlayback *self, TwProbes *probes, int index, TwProbeKind kind,
                          TwExprs element) {
  const TwPlayedTensor *tensor = &self->tensors.at[index];
  TwProbe probe = {tw_list_copy(self->arena, element), tensor->extents,
                   index * TW_PROBE_KINDS + (int)kind};
  if (tensor->copy)
    probe.extents = list_extents(self, tw_tensor_held(tensor->buffer), NULL);
  for (int i = 0; !tensor->copy && i < element.count; i++)
    probe.indices.at[i] = element.at[tensor->axes[i]];
  add_probe(self, probes, probe);
}

static TwExprs keep_loads_of(TwArena *arena, TwExprs loads, const TwTensor *tensor) {
  TwExprs kept = {0};
  for (int i = 0; i < loads.count; i++)
    if (tw_tensor_held(loads.at[i]->tensor) == tensor)
      tw_append(arena, &kept, loads.at[i]);
  return kept;
}

/* The kernel's reads that `buffer` serves. A pack may serve some reads of a tensor and not others,
 * so they are paired with the store's loads in their order, unless inlining has shared some. */
static TwExprs list_served(TwArena *arena, const TwStoreInsight *store, const TwTensor *buffer) {
  const TwTensor *tensor = tw_tensor_held(buffer);
  TwExprs reads = keep_loads_of(arena, store->meaning, tensor);
  TwExprs loads = keep_loads_of(arena, tw_expr_list_loads(arena, store->stmt->store.value), tensor);
  if (loads.count != reads.count)
    return reads;
  TwExprs served = {0};
  for (int i = 0; i < loads.count; i++)
    if (loads.at[i]->tensor == buffer)
      tw_append(arena, &served, reads.at[i]);
  return served;
}

static void probe_access(TwPlayback *self, TwProbes *probes, const TwStoreInsight *store,
                         const TwAccessInsight *access) {
  int index = find_tensor(self, access->buffer);
  const TwPlayedTensor *tensor = &self->tensors.at[index];
  const TwClaim *claim = store->stmt->store.claim;
  TwRole role = store->stmt->origin.role;
  TwProbeKind shown = access->is_write ? TW_PROBE_WRITE : TW_PROBE_READ;
  bool is_shown_whole = tensor->alloc && !tensor->copy;
  add_probe(self, probes,
            (TwProbe){tw_store_get_indices(store, access), tensor->buffer_extents,
                      index * TW_PROBE_KINDS + (int)(is_shown_whole ? TW_PROBE_OTHER : shown)});
  if (!claim)
    return;
  bool is_filled_by_copy = tensor->copy && tensor->copy->kind != TW_STAGE_WRITE_BACK;
  if (access->is_write && (role == TW_ROLE_COMPUTE || role == TW_ROLE_INIT || is_filled_by_copy))
    probe_element(self, probes, index, TW_PROBE_START, claim->element);
  if (!tensor->alloc)
    return;
  TwProbeKind kind = is_shown_whole ? shown : TW_PROBE_OTHER;
  if (claim->tensor == tw_tensor_held(tensor->buffer))
    probe_element(self, probes, index, kind, claim->element);
  TwExprs served = list_served(self->arena, store, tensor->buffer);
  for (int i = 0; i < served.count; i++)
    probe_element(self, probes, index, kind, served.at[i]->args);
}

static bool has_store(const TwLoopInsight *loop, int store) {
  return !loop || (store >= loop->first_store && store < loop->end_store);
}

/* What a stage reads comes before it, although a reduction first sets its own element. */
static void order_tensors(TwPlayback *self) {
  for (int i = 0; i < self->insight->stores.count; i++) {
    const TwStoreInsight *store = &self->insight->stores.at[i];
    for (int j = 0; store->stmt->origin.role != TW_ROLE_INIT && j < store->accesses.count; j++) {
      const TwAccessInsight *access = &store->accesses.at[j];
      if (access->is_write || access->buffer != store->stmt->store.buffer)
        find_tensor(self, access->buffer);
    }
  }
}

static void list_tensors(TwPlayback *self) {
  order_tensors(self);
  for (int i = 0; i < self->insight->stores.count; i++) {
    const TwStoreInsight *store = &self->insight->stores.at[i];
    TwProbes *probes = tw_new(self->arena, TwProbes);
    for (int j = 0; j < store->accesses.count; j++) {
      probe_access(self, probes, store, &store->accesses.at[j]);
      int index = find_tensor(self, store->accesses.at[j].buffer);
      self->tensors.at[index].is_in_loop |= has_store(self->loop, i);
    }
    g_hash_table_insert(self->probes, (void *)store->stmt, probes);
  }
  TwPlayedTensor *all = self->tensors.at;
  for (TwPlayedTensor *copy = all; copy < all + self->tensors.count; copy++) {
    for (int i = 0; copy->copy && i < self->tensors.count; i++) {
      if (!all[i].copy && tw_tensor_get_memory(tw_tensor_held(all[i].buffer)) ==
                              tw_tensor_get_memory(tw_tensor_held(copy->buffer))) {
        copy->source = i;
        all[i].is_in_loop |= copy->is_in_loop;
      }
    }
  }
}

/* The more stages take turns in a loop, and the more of the work it holds, the more it explains.
 * Half of the work and a few stages are as good as all, so that the rows of a strip are preferred
 * to the strip. It is 0 for a loop that lacks `wanted`. */
static double rate_loop(const TwInsight *insight, const TwLoopInsight *loop, const char *wanted) {
  enum { ENOUGH_STAGES = 4 };
  g_autoptr(GHashTable) stages = g_hash_table_new(g_str_hash, g_str_equal);
  double runs = 0, all_runs = 1;
  bool has_wanted = !wanted;
  for (int i = 0; i < insight->stores.count; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    TwOrigin origin = store->stmt->origin;
    all_runs += store->runs;
    if (!has_store(loop, i) || !origin.stage)
      continue;
    runs += store->runs;
    has_wanted = has_wanted || g_str_equal(origin.stage, wanted);
    if (origin.role == TW_ROLE_COMPUTE || origin.role == TW_ROLE_UPDATE)
      g_hash_table_add(stages, (void *)origin.stage);
  }

  double least_runs = FEW_RUNS;
  for (const TwScope *scope = loop->scope; scope; scope = scope->outer)
    if (scope->stmt->kind == TW_STMT_FOR && scope->stmt->loop.is_reduction)
      least_runs = FEW_RUNS_IN_A_REDUCTION;
  bool is_telling =
      runs >= least_runs * loop->iterations && !tw_loop_marks[loop->stmt->loop.mark].is_expanded;
  if (!has_wanted || loop->trips < 2)
    return 0;
  double weight = MIN(round(20 * runs / all_runs) / 10, 1);
  return is_telling ? 2 + weight * (1 + MIN(g_hash_table_size(stages), ENOUGH_STAGES))
                    : 1 + 1.0 / (1 + loop->scope->depth);
}

/* Of equals, the innermost and last. */
static const TwLoopInsight *choose_loop(const TwInsight *insight, const char *stage) {
  const TwLoopInsight *best = NULL;
  double best_rating = 1;
  for (int i = 0; i < insight->loops.count; i++) {
    const TwLoopInsight *loop = &insight->loops.at[i];
    TwOrigin origin = loop->stmt->origin;
    double rating = rate_loop(insight, loop, stage);
    if (rating >= best_rating && tw_insight_find_loop(insight, origin.stage, origin.loop) == loop) {
      best = loop;
      best_rating = rating;
    }
  }
  return best || !stage ? best : choose_loop(insight, NULL);
}

static bool find_path(TwPlayback *self, const TwStmt *stmt, TwStmts path) {
  if (!stmt)
    return false;
  tw_append(self->arena, &path, stmt);
  if (stmt == self->loop->stmt) {
    self->path = path;
    return true;
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    if (find_path(self, stmt->block.at[i], path))
      return true;
  return find_path(self, stmt->body, path) ||
         (stmt->kind == TW_STMT_IF && find_path(self, stmt->branch.otherwise, path));
}

static bool is_within(const TwScope *inner, const TwScope *outer) {
  while (inner && inner != outer)
    inner = inner->outer;
  return inner == outer;
}

static const TwLoopInsight *find_parallel(const TwPlayback *self) {
  const TwScope *played = self->loop ? self->loop->scope : NULL;
  for (int i = 0; self->machine.cores > 1 && i < self->insight->loops.count; i++) {
    const TwLoopInsight *loop = &self->insight->loops.at[i];
    if (loop->stmt->loop.mark == TW_LOOP_PARALLEL &&
        (is_within(played, loop->scope) || is_within(loop->scope, played)))
      return loop;
  }
  return NULL;
}

TwPlayback *tw_playback_new(const TwSchedule *schedule, TwBindings sizes, const TwMachine *machine,
                            const char *stage, const char *loop) {
  TwArena *arena = tw_arena_new();
  TwPlayback *self = tw_new(arena, TwPlayback);
  *self = (TwPlayback){
      arena, tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref),
      tw_arena_adopt(arena, tw_insight_new(tw_schedule_get_nest(schedule), sizes),
                     (GDestroyNotify)tw_insight_unref),
      .machine = *machine, .uses_device = tw_func_uses_device(tw_schedule_get_nest(schedule))};
  self->probes =
      tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
  self->loop = tw_insight_find_loop(self->insight, stage, loop);
  self->loop = self->loop ? self->loop : choose_loop(self->insight, stage);
  if (self->loop)
    find_path(self, self->insight->nest->body, (TwStmts){0});
  self->parallel = find_parallel(self);
  list_tensors(self);
  return self;
}

void tw_playback_unref(TwPlayback *playback) {
  tw_arena_unref(playback->arena);
}

typedef double (*TripChooser)(double trips, double place);

/* `choose` gets the place of `fraction` in each loop, in trips. */
static TwIteration seek_scope(TwArena *arena, const TwInsight *insight, const TwScope *scope,
                              double fraction, TripChooser choose) {
  if (!scope)
    return (TwIteration){insight->start, 0, 1};
  TwIteration outer = seek_scope(arena, insight, scope->outer, fraction, choose);
  TwRange values = tw_scope_get_values(scope, outer.position.vars);
  if (scope->stmt->kind != TW_STMT_FOR || values.low > values.high)
    return (TwIteration){tw_position_go_to(arena, outer.position, scope, 0), outer.from, outer.to};
  double trips = tw_range_count(values);
  double part = (outer.to - outer.from) / trips;
  double trip = fmax(0, fmin(floor(choose(trips, (fraction - outer.from) / part)), trips - 1));
  return (TwIteration){tw_position_enter(arena, outer.position, scope, values.low + (int64_t)trip),
                       outer.from + trip * part, outer.from + (trip + 1) * part};
}

static double choose_at_place(double trips, double place) {
  return place;
}

static double choose_typical(double trips, double place) {
  return fmin(0.4 * trips + 0.1, 11);
}

TwIteration tw_playback_seek(TwArena *arena, const TwPlayback *playback, double fraction) {
  return seek_scope(arena, playback->insight, playback->loop ? playback->loop->scope : NULL,
                    fraction, choose_at_place);
}

double tw_playback_find_typical(const TwPlayback *playback) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwIteration typical = seek_scope(
      arena, playback->insight, playback->loop ? playback->loop->scope : NULL, 0, choose_typical);
  return (typical.from + typical.to) / 2;
}

bool tw_playback_step(const TwPlayback *playback, int direction, double *fraction) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwIteration now = tw_playback_seek(arena, playback, *fraction);
  double nudge = fmax((now.to - now.from) / 0x1p20, 0x1p-51);
  double beyond = direction > 0 ? now.to + nudge : now.from - nudge;
  if (beyond <= 0 || beyond >= 1)
    return false;
  TwIteration next = tw_playback_seek(arena, playback, beyond);
  *fraction = (next.from + next.to) / 2;
  return true;
}
