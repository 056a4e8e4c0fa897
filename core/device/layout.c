#include "core/device/layout.h"

#include "core/analysis/facts.h"
#include "core/device/first-fit.h"
#include "core/ir/walk.h"

static int64_t find_align(const TwTensor *buffer) {
  return MAX(MAX(buffer->align, buffer->memory->align), tw_type_size(buffer->type));
}

/* The most bytes that it can take, padding included; -1 if there is no such number. */
static int64_t measure(TwArena *arena, const TwFunc *func, const TwTensor *buffer) {
  g_autoptr(TwFacts) facts = NULL;
  int64_t bytes = tw_type_size(buffer->type);
  for (int d = 0; d < buffer->shape.count; d++) {
    int64_t extent = 0;
    if (!tw_expr_is_int(buffer->shape.at[d], &extent)) {
      facts = facts ? facts : tw_facts_new_for_func(arena, func);
      if (!tw_facts_upper_bound(facts, buffer->shape.at[d], &extent))
        return -1;
    }
    if (__builtin_mul_overflow(bytes, MAX(extent, 0), &bytes) || bytes > INT64_MAX / 8192)
      return -1;
  }
  int64_t align = find_align(buffer);
  return (bytes + align - 1) / align * align;
}

static TwOccupancies group_by_memory(TwArena *arena, TwLives lives) {
  TwOccupancies all = {0};
  for (int i = 0; i < lives.count; i++) {
    const TwMemory *memory = lives.at[i].alloc->alloc.buffer->memory;
    int index = 0;
    while (index < all.count && all.at[index].memory != memory)
      index++;
    if (memory && index == all.count)
      tw_append(arena, &all, (TwOccupancy){.memory = memory});
    if (memory)
      tw_append(arena, &all.at[index].buffers, lives.at[i]);
  }
  return all;
}

static bool is_alive(const TwLife *life, int time) {
  return life->first <= time && time <= life->last;
}

/* Sets the peak and the end, and returns a time of the peak. */
static int find_peak(TwOccupancy *occupancy) {
  TwLives lives = occupancy->buffers;
  int time = 0;
  for (int i = 0; i < lives.count; i++) {
    const TwStmt *alloc = lives.at[i].alloc;
    if (alloc->alloc.bytes < 0) {
      occupancy->peak = -1;
      return lives.at[i].first;
    }
    if (occupancy->memory->capacity > 0)
      occupancy->end = MAX(occupancy->end, alloc->alloc.offset + alloc->alloc.bytes);
    int64_t total = 0;
    for (int j = 0; j < lives.count; j++)
      total += is_alive(&lives.at[j], lives.at[i].first) ? lives.at[j].alloc->alloc.bytes : 0;
    if (total > occupancy->peak) {
      occupancy->peak = total;
      time = lives.at[i].first;
    }
  }
  return time;
}

static bool has_declared_memory(const TwStmt *stmt, void *found) {
  *(bool *)found |= stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer->memory;
  return !*(bool *)found;
}

static TwLives list_lives_if_needed(TwArena *arena, const TwFunc *func) {
  bool is_needed = false;
  tw_stmt_visit(func->body, &(TwVisitor){has_declared_memory, .data = &is_needed});
  return is_needed ? tw_list_lives(arena, func->body, TW_USE_THROUGHOUT) : (TwLives){0};
}

/* The prologue of a pipeline allocates copies of its loop's buffers, which get the same addresses.
 */
static bool is_next_life(const TwTenant *tenant, const TwLife *life) {
  const TwLife *last = &tenant->lives.at[tenant->lives.count - 1];
  const TwTensor *buffer = life->alloc->alloc.buffer;
  return g_str_equal(last->alloc->alloc.buffer->name, buffer->name) && last->last < life->first &&
         tenant->bytes == life->alloc->alloc.bytes && tenant->align == find_align(buffer);
}

static TwTenants list_tenants(TwArena *arena, TwLives lives) {
  TwTenants tenants = {0};
  for (int i = 0; i < lives.count; i++) {
    const TwStmt *alloc = lives.at[i].alloc;
    int index = 0;
    while (index < tenants.count && !is_next_life(tenants.at[index], &lives.at[i]))
      index++;
    TwTenant tenant = {.bytes = alloc->alloc.bytes, .align = find_align(alloc->alloc.buffer)};
    if (index == tenants.count)
      tw_append(arena, &tenants, tw_clone(arena, TwTenant, &tenant));
    tw_append(arena, &tenants.at[index]->lives, lives.at[i]);
  }
  return tenants;
}

TwOccupancies tw_list_occupancies(TwArena *arena, const TwFunc *func) {
  TwOccupancies all = group_by_memory(arena, list_lives_if_needed(arena, func));
  for (TwOccupancy *occupancy = all.at; occupancy < all.at + all.count; occupancy++) {
    find_peak(occupancy);
    TwTenants tenants = list_tenants(arena, occupancy->buffers);
    occupancy->buffers = (TwLives){0};
    for (int i = 0; i < tenants.count; i++)
      tw_append(arena, &occupancy->buffers,
                tenants.at[i]->lives.at[tenants.at[i]->lives.count - 1]);
  }
  return all;
}

static TwStrings name_largest_first(TwArena *arena, TwStmts allocs) {
  TwStrings names = {0};
  for (allocs = tw_list_copy(arena, allocs); allocs.count > 0;) {
    int largest = 0;
    for (int i = 1; i < allocs.count; i++)
      if (allocs.at[i]->alloc.bytes > allocs.at[largest]->alloc.bytes)
        largest = i;
    tw_append(arena, &names, allocs.at[largest]->alloc.buffer->name);
    allocs.at[largest] = allocs.at[--allocs.count];
  }
  return names;
}

static bool refuse(TwArena *arena, const TwOccupancy *occupancy, int time, GError **error) {
  const TwMemory *memory = occupancy->memory;
  TwStmts crowd = {0};
  TwStrings parts = {0};
  for (int i = 0; i < occupancy->buffers.count; i++) {
    const TwStmt *alloc = occupancy->buffers.at[i].alloc;
    if (occupancy->peak < 0 ? alloc->alloc.bytes >= 0 : !is_alive(&occupancy->buffers.at[i], time))
      continue;
    tw_append(arena, &crowd, alloc);
    tw_append(arena, &parts,
              tw_arena_printf(arena, "%s: %lld", alloc->alloc.buffer->name,
                              (long long)alloc->alloc.bytes));
  }
  if (occupancy->peak < 0)
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            _("%s grows with the sizes, but the memory %s has a capacity of %lld bytes; "
              "place it inside the outer loop of a split, or bound the sizes with "
              "`assume`"),
            crowd.at[0]->alloc.buffer->name, memory->name, (long long)memory->capacity);
  else
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            occupancy->peak > memory->capacity
                ? _("the memory %s has a capacity of %lld bytes, but %lld are needed at once (%s); "
                    "use smaller tiles, or place a buffer further in")
                : _("the memory %s has a capacity of %lld bytes, which is too little for the %lld "
                    "that are needed at once (%s) and the gaps that alignment and other buffers "
                    "leave; use smaller tiles, or place a buffer further in"),
            memory->name, (long long)memory->capacity, (long long)occupancy->peak,
            tw_join_all(arena, parts));
  TwStrings names = name_largest_first(arena, crowd);
  tw_error_set_detail(error, TW_CROWDED_BUFFERS, tw_clone(arena, TwStrings, &names), arena);
  return false;
}

/* The `alloc` of each life is a writable draft. */
static bool give_offsets(TwArena *arena, TwOccupancy *occupancy, GError **error) {
  int time = find_peak(occupancy);
  TwTenants tenants = list_tenants(arena, occupancy->buffers);
  int64_t capacity = occupancy->memory->capacity;
  if (occupancy->peak < 0 || occupancy->peak > capacity ||
      !tw_house_tenants(arena, tenants, capacity))
    return refuse(arena, occupancy, time, error);
  for (int i = 0; i < tenants.count; i++)
    for (int j = 0; j < tenants.at[i]->lives.count; j++)
      ((TwStmt *)tenants.at[i]->lives.at[j].alloc)->alloc.offset = tenants.at[i]->offset;
  return true;
}

typedef struct {
  TwArena *arena;
  const TwLife *next;
} Drafts;

/* Meets the allocations in the order of their lives. */
static const TwStmt *take_draft(const TwStmt *stmt, void *data) {
  Drafts *drafts = data;
  if (stmt->kind != TW_STMT_ALLOC)
    return NULL;
  const TwStmt *draft = drafts->next++->alloc;
  g_assert(draft->alloc.buffer == stmt->alloc.buffer);
  TwRewriter rewriter = {drafts->arena, take_draft, .data = drafts};
  return tw_stmt_with_body(drafts->arena, draft, tw_stmt_rewrite(stmt->body, &rewriter));
}

const TwFunc *tw_lay_out_memories(TwArena *arena, const TwFunc *func, GError **error) {
  TwLives lives = list_lives_if_needed(arena, func);
  if (lives.count == 0)
    return func;
  for (TwLife *life = lives.at; life < lives.at + lives.count; life++) {
    if (!life->alloc->alloc.buffer->memory)
      continue;
    TwStmt *draft = tw_clone(arena, TwStmt, life->alloc);
    draft->alloc.bytes = measure(arena, func, draft->alloc.buffer);
    life->alloc = draft;
  }
  TwOccupancies all = group_by_memory(arena, lives);
  for (int i = 0; i < all.count; i++)
    if (all.at[i].memory->capacity > 0 && !give_offsets(arena, &all.at[i], error))
      return NULL;
  TwRewriter rewriter = {arena, take_draft, .data = &(Drafts){arena, lives.at}};
  return tw_func_with_body(arena, func, tw_stmt_rewrite(func->body, &rewriter));
}

static bool share_bytes(const TwStmt *a, const TwStmt *b) {
  return a->alloc.buffer->memory == b->alloc.buffer->memory &&
         MAX(a->alloc.offset, b->alloc.offset) <
             MIN(a->alloc.offset + a->alloc.bytes, b->alloc.offset + b->alloc.bytes);
}

bool tw_layout_holds(TwArena *arena, const TwFunc *func, TwLives lives) {
  for (const TwLife *life = lives.at; life < lives.at + lives.count; life++) {
    const TwTensor *buffer = life->alloc->alloc.buffer;
    if (!tw_buffer_has_offset(buffer))
      continue;
    int64_t bytes = measure(arena, func, buffer);
    if (bytes < 0 || bytes > life->alloc->alloc.bytes)
      return false;
    for (const TwLife *other = lives.at; other < life; other++)
      if (tw_lives_overlap(life, other) && share_bytes(life->alloc, other->alloc))
        return false;
  }
  return true;
}
