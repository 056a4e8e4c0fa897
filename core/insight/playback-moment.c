/* The run has three parts: before the iteration, the iteration, and after it. Going out from the
 * loop, each block adds its earlier statements to the first part and its later ones to the last,
 * and each loop its earlier and later trips. On passing a buffer's allocation, the two parts are
 * just the past and the future of that buffer, and what they share is what it keeps. */
#include "core/insight/playback-moment.h"

#include "core/insight/touches.h"
#include "core/ir/walk.h"

enum { MOST_THREADS = 256 };

typedef struct {
  TwArena *arena;
  const TwPlayback *playback;
  TwMoment moment;
  TwTouches *before, *now, *after;
} Player;

static TwTouches *get_touches(TwTouches *all, int tensor) {
  return all + (ptrdiff_t)tensor * TW_PROBE_KINDS;
}

/* Those of the kinds up to `last`. */
static TwTouches *new_gatherers(const Player *player, TwProbeKind last) {
  int count = player->playback->tensors.count * TW_PROBE_KINDS;
  TwTouches *all = tw_new_array(player->arena, TwTouches, count + 1);
  for (int i = 0; i < count; i++)
    all[i].is_ignored = i % TW_PROBE_KINDS > (int)last;
  return all;
}

static TwElementSet unite_accesses(TwArena *arena, const TwTouches *touches) {
  return tw_elements_unite(arena, touches[TW_PROBE_READ].elements,
                           touches[TW_PROBE_WRITE].elements);
}

static void gather(const Player *player, const TwStmt *stmt, TwVarRanges vars, TwTouches *into) {
  tw_gather_touches(player->arena, stmt, vars, player->playback->probes, into);
}

static void gather_trips(const Player *player, const TwStmt *loop, TwVarRanges vars, TwRange trips,
                         TwTouches *into) {
  tw_append(player->arena, &vars, (TwVarRange){loop->loop.var, trips});
  if (trips.low <= trips.high)
    gather(player, loop->body, vars, into);
}

static TwRange get_trips(const TwStmt *loop, TwVarRanges vars) {
  return tw_scope_get_values(&(TwScope){.stmt = loop}, vars);
}

/* A ring holds the newest of what has been written. Any other buffer that is smaller than what goes
 * through it starts afresh at each visit, so it holds only the present. */
static TwRanges find_held(const Player *player, int index, TwElementSet past) {
  TwArena *arena = player->arena;
  const TwTensorMoment *moment = &player->moment.tensors.at[index];
  const TwPlayedTensor *tensor = moment->tensor;
  if (tensor->rank < tensor->buffer->shape.count) /* several boxes, which no one frame shows */
    return (TwRanges){0};
  TwElementSet so_far = tw_elements_unite(arena, past, moment->touched);
  TwElementSet future = unite_accesses(arena, get_touches(player->after, index));
  TwRanges held = tw_elements_get_box(arena, tw_elements_unite(arena, so_far, future));
  int ring = tensor->ring_dimension;
  if (ring >= 0 && so_far.count > 0) {
    int64_t length = tensor->buffer_extents[ring];
    int64_t low =
        MAX(held.at[ring].low, tw_elements_get_box(arena, so_far).at[ring].high - length + 1);
    held.at[ring] = (TwRange){low, MIN(low + length, tensor->extents[ring]) - 1};
  }
  for (int i = 0; i < held.count; i++) {
    double room = (double)tensor->buffer_extents[i];
    if (tw_range_count(held.at[i]) <= room)
      continue;
    if (moment->box.count == 0 || tw_range_count(moment->box.at[i]) > room)
      return (TwRanges){0};
    held.at[i] = moment->box.at[i];
  }
  for (int i = 0; i < held.count; i++)
    if (tw_range_count(held.at[i]) < (double)tensor->extents[i])
      return held;
  return (TwRanges){0};
}

/* The past and the future of its buffer are complete. */
static void end_life(Player *player, int index) {
  TwArena *arena = player->arena;
  TwTensorMoment *moment = &player->moment.tensors.at[index];
  TwTouches *before = get_touches(player->before, index);
  TwTouches *after = get_touches(player->after, index);
  TwElementSet past = unite_accesses(arena, before), later = after[TW_PROBE_READ].elements;
  moment->states[TW_ELEMENT_KEPT] = tw_elements_intersect(arena, past, later);
  moment->read_later = tw_elements_count(tw_elements_intersect(arena, moment->touched, later));
  moment->read_before = tw_elements_count(tw_elements_intersect(
      arena, moment->states[TW_ELEMENT_READ], before[TW_PROBE_READ].elements));
  if (moment->tensor->alloc && !moment->tensor->copy)
    moment->held = find_held(player, index, past);
  for (int kind = TW_PROBE_READ; kind <= TW_PROBE_WRITE; kind++) {
    after[kind].is_ignored = true;
    before[kind].is_ignored = moment->tensor->copy != NULL;
  }
}

static bool is_on_path(const TwPlayback *playback, const TwStmt *stmt) {
  for (int i = 0; i < playback->path.count; i++)
    if (playback->path.at[i] == stmt)
      return true;
  return false;
}

static void gather_around(Player *player) {
  const TwPlayback *playback = player->playback;
  TwVarRanges vars = player->moment.iteration.position.vars;
  for (int i = 0; i < playback->tensors.count; i++) {
    const TwStmt *alloc = playback->tensors.at[i].alloc;
    if (alloc && !is_on_path(playback, alloc)) {
      end_life(player, i);
      player->moment.tensors.at[i].held = (TwRanges){0};
    }
  }
  for (int depth = playback->path.count - 1; depth >= 0; depth--) {
    const TwStmt *stmt = playback->path.at[depth];
    if (stmt->kind == TW_STMT_FOR || stmt->kind == TW_STMT_IF || stmt->kind == TW_STMT_LET)
      vars.count--;
    if (stmt->kind == TW_STMT_FOR) {
      TwRange trips = get_trips(stmt, vars);
      int64_t trip = vars.at[vars.count].range.low;
      gather_trips(player, stmt, vars, (TwRange){trips.low, trip - 1}, player->before);
      gather_trips(player, stmt, vars, (TwRange){trip + 1, trips.high}, player->after);
    }
    TwTouches *era = player->before;
    for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++) {
      if (stmt->block.at[i] == playback->path.at[depth + 1])
        era = player->after;
      else
        gather(player, stmt->block.at[i], vars, era);
    }
    for (int i = 0; i < playback->tensors.count; i++)
      if (playback->tensors.at[i].alloc == stmt)
        end_life(player, i);
  }
  for (int i = 0; i < playback->tensors.count; i++)
    if (!playback->tensors.at[i].alloc)
      end_life(player, i);
}

static TwTensorMoment describe_present(const Player *player, int index) {
  const TwPlayedTensor *tensor = &player->playback->tensors.at[index];
  const TwTouches *now = get_touches(player->now, index);
  TwTensorMoment moment = {tensor,
                           {now[TW_PROBE_WRITE].elements, now[TW_PROBE_READ].elements},
                           .touched = unite_accesses(player->arena, now),
                           .reads = now[TW_PROBE_READ].accesses};
  moment.box = tw_elements_get_box(player->arena, moment.touched);
  moment.elements = tw_elements_count(moment.touched);
  TwElementSet rows = tw_list_copy(player->arena, moment.touched);
  for (int i = 0; tensor->rank > 0 && i < rows.count; i++)
    rows.at[i].count--;
  moment.rows = tw_elements_count(rows);
  TwElementSet stored =
      tensor->alloc && !tensor->copy ? now[TW_PROBE_OTHER].elements : moment.touched;
  moment.buffer_elements = tw_elements_count(stored);
  moment.lines =
      tw_elements_count_lines(stored, tensor->buffer_extents, tw_type_size(tensor->buffer->type),
                              player->playback->machine.line_bytes);
  for (int kind = 0; kind < TW_PROBE_KINDS; kind++)
    moment.is_rough |= now[kind].is_rough;
  return moment;
}

static void add_past(Player *player, int index) {
  TwArena *arena = player->arena;
  TwTensorMoment *moment = &player->moment.tensors.at[index];
  const TwTouches *before = get_touches(player->before, index);
  const TwTouches *started = &get_touches(player->now, index)[TW_PROBE_START];
  moment->states[TW_ELEMENT_DONE] = unite_accesses(arena, before);
  moment->computed = tw_elements_count(started->elements);
  moment->computations = started->is_rough ? moment->computed : started->accesses;
  /* Sets that hold too much would accuse a schedule falsely. */
  if (started->is_rough || before[TW_PROBE_START].is_rough)
    return;
  TwElementSet again = tw_elements_unite(
      arena, started->repeats,
      tw_elements_intersect(arena, started->elements, before[TW_PROBE_START].elements));
  moment->computed_again = tw_elements_count(again);
  if (!moment->tensor->copy)
    moment->again = again;
  else if (again.count > 0 && moment->computed_again == moment->computed)
    moment->again = moment->states[TW_ELEMENT_WRITTEN];
}

static void mark_source(Player *player, int index) {
  const TwPlayedTensor *copy = &player->playback->tensors.at[index];
  TwRanges box =
      tw_elements_get_box(player->arena, get_touches(player->now, index)[TW_PROBE_OTHER].elements);
  if (copy->source < 0 || box.count == 0)
    return;
  /* One frame around distant boxes would claim that all between them is copied too. */
  if (copy->copy->kind != TW_STAGE_PACK && copy->rank > box.count)
    return;
  TwTensorMoment *source = &player->moment.tensors.at[copy->source];
  TwRanges copied = {0};
  for (int i = 0; i < box.count; i++)
    tw_append(player->arena, &copied,
              tw_range_join(box.at[source->tensor->axes[i]],
                            source->copied.count > 0 ? source->copied.at[i] : TW_RANGE_EMPTY));
  source->copied = copied;
}

static bool are_all_equal(const TwRanges *boxes, int count) {
  for (int i = 1; i < count; i++)
    if (boxes[i].count != boxes[0].count ||
        (boxes[0].count > 0 &&
         memcmp(boxes[i].at, boxes[0].at, sizeof(TwRange) * (size_t)boxes[0].count) != 0))
      return false;
  return true;
}

/* OpenMP gives each thread one run of trips, and the first threads one trip more. */
static void share_among_threads(Player *player) {
  TwArena *arena = player->arena;
  TwMoment *moment = &player->moment;
  const TwLoopInsight *parallel = player->playback->parallel;
  TwPosition position = moment->iteration.position;
  bool is_around = is_on_path(player->playback, parallel->stmt);
  if (!is_around)
    position = tw_position_go_to(arena, position, parallel->scope, 0);
  TwVarRanges vars = position.vars;
  vars.count = player->playback->insight->start.vars.count + parallel->scope->depth - 1;
  TwRange trips = get_trips(parallel->stmt, vars);
  int64_t count = (int64_t)tw_range_count(trips), own = vars.at[vars.count].range.low;
  moment->threads = (int)MIN(MIN(player->playback->machine.cores, MOST_THREADS), count);
  TwRange part = {.high = trips.low - 1};
  for (int thread = 0; thread < moment->threads; thread++) {
    int64_t length = count / moment->threads + (thread < count % moment->threads);
    part = (TwRange){part.high + 1, part.high + length};
    moment->thread = is_around && own >= part.low ? thread + 1 : moment->thread;
    TwTouches *touches = new_gatherers(player, TW_PROBE_WRITE);
    gather_trips(player, parallel->stmt, vars, part, touches);
    for (int i = 0; i < moment->tensors.count; i++)
      tw_append(arena, &moment->tensors.at[i].threads,
                tw_elements_get_box(arena, unite_accesses(arena, get_touches(touches, i))));
  }
  TwStmts allocs = tw_stmt_list(arena, parallel->stmt, TW_STMT_ALLOC);
  for (int i = 0; i < moment->tensors.count; i++) {
    TwTensorMoment *tensor = &moment->tensors.at[i];
    for (int j = 0; j < allocs.count; j++)
      tensor->is_private |= allocs.at[j] == tensor->tensor->alloc;
    if (tensor->is_private || are_all_equal(tensor->threads.at, tensor->threads.count))
      tensor->threads.count = 0;
  }
}

TwMoment *tw_moment_new(const TwPlayback *playback, double fraction) {
  TwArena *arena = tw_arena_new();
  Player player = {arena, playback, .moment = {arena, .playback = playback}};
  TwMoment *moment = &player.moment;
  tw_arena_keep(arena, playback->arena);
  moment->iteration = tw_playback_seek(arena, playback, fraction);
  player.before = new_gatherers(&player, TW_PROBE_START);
  player.now = new_gatherers(&player, TW_PROBE_OTHER);
  player.after = new_gatherers(&player, TW_PROBE_WRITE);
  for (int i = 0; i < playback->tensors.count; i++)
    get_touches(player.now, i)[TW_PROBE_START].finds_repeats = true;
  TwPosition position = moment->iteration.position;
  if (!position.is_skipped)
    gather(&player, playback->loop ? playback->loop->stmt->body : playback->insight->nest->body,
           position.vars, player.now);
  for (int i = 0; i < playback->tensors.count; i++) {
    tw_append(arena, &moment->tensors, describe_present(&player, i));
    moment->lines += moment->tensors.at[i].lines;
    moment->is_rough |= moment->tensors.at[i].is_rough;
  }
  if (position.is_skipped)
    return tw_clone(arena, TwMoment, moment);
  gather_around(&player);
  for (int i = 0; i < playback->tensors.count; i++) {
    add_past(&player, i);
    mark_source(&player, i);
  }
  if (playback->parallel)
    share_among_threads(&player);
  return tw_clone(arena, TwMoment, moment);
}

TwMoment *tw_moment_ref(const TwMoment *moment) {
  tw_arena_ref(moment->arena);
  return (TwMoment *)moment;
}

void tw_moment_unref(TwMoment *moment) {
  tw_arena_unref(moment->arena);
}

TwElementState tw_moment_get_state(const TwTensorMoment *moment, const TwRange *box) {
  int state = 0;
  while (state < TW_ELEMENT_UNTOUCHED && !tw_elements_meets(moment->states[state], box))
    state++;
  return (TwElementState)state;
}
