/* Each tenant in turn takes the lowest offset at which it meets none that it must keep apart from.
 * Some order of turns gives the best layout, so orders are searched, up to a budget. The first is
 * that of the statements, which never takes more than a stack would.
 *
 * Reusing a byte means waiting for the calls that still use it, so once the tenants fit, more pairs
 * are kept apart for as long as they still do. Those in the most common loops come first, since
 * they would wait most often. With room for 3, and with A and B, then C and D, alive together:
 *
 *   must:  A 0, B 1, C 0, D 1        and with A kept from C and D:  A 0, B 1, C 1, D 2 */
#include "core/device/first-fit.h"

#include <stdlib.h>

enum { MOST_TURNS = 4000, MOST_TENANTS_KEPT_APART = 32 };

typedef struct {
  TwTenants tenants;
  int64_t capacity;
  bool *is_apart;   /* count × count */
  int *orders[2];   /* of the statements, and by falling alignment and size */
  int64_t *offsets; /* -1 until it has had its turn */
  int turns_left;
} Housing;

typedef struct {
  int a, b;
  int common_loops;
  int gap; /* between their lives */
} Neighbours;

static void keep_apart(Housing *housing, int a, int b, bool is_apart) {
  int count = housing->tenants.count;
  housing->is_apart[a * count + b] = housing->is_apart[b * count + a] = is_apart;
}

static int64_t find_lowest_offset(const Housing *housing, int index) {
  TwTenants tenants = housing->tenants;
  const TwTenant *tenant = tenants.at[index];
  int64_t offset = 0;
  for (int i = 0; i < tenants.count; i++) {
    int64_t start = housing->offsets[i], end = start + tenants.at[i]->bytes;
    if (start < 0 || !housing->is_apart[index * tenants.count + i] ||
        MAX(start, offset) >= MIN(end, offset + tenant->bytes))
      continue;
    offset = (end + tenant->align - 1) / tenant->align * tenant->align;
    i = -1;
  }
  return offset;
}

static bool take_turns(Housing *housing, const int *order, int housed) {
  TwTenants tenants = housing->tenants;
  for (int i = 0; i < tenants.count; i++) {
    int index = order[i];
    if (housing->offsets[index] >= 0)
      continue;
    int64_t offset = find_lowest_offset(housing, index);
    /* One that finds no room now would find none later. */
    if (housing->turns_left-- <= 0 || offset > housing->capacity - tenants.at[index]->bytes)
      return false;
    housing->offsets[index] = offset;
    if (take_turns(housing, order, housed + 1))
      return true;
    housing->offsets[index] = -1;
  }
  return housed == tenants.count;
}

/* Leaves the tenants alone if it fails. */
static bool house(Housing *housing, int spare_turns) {
  TwTenants tenants = housing->tenants;
  for (size_t i = 0; i < G_N_ELEMENTS(housing->orders); i++) {
    for (int j = 0; j < tenants.count; j++)
      housing->offsets[j] = -1;
    housing->turns_left = tenants.count + spare_turns;
    if (!take_turns(housing, housing->orders[i], 0))
      continue;
    for (int j = 0; j < tenants.count; j++)
      tenants.at[j]->offset = housing->offsets[j];
    return true;
  }
  return false;
}

static bool is_bulkier(const TwTenant *a, const TwTenant *b) {
  return a->align != b->align ? a->align > b->align : a->bytes > b->bytes;
}

static int compare_neighbours(const void *first, const void *second) {
  const Neighbours *a = first, *b = second;
  if (a->common_loops != b->common_loops)
    return b->common_loops - a->common_loops;
  return a->gap != b->gap ? a->gap - b->gap : a->a != b->a ? a->a - b->a : a->b - b->b;
}

static bool must_keep_apart(const TwTenant *a, const TwTenant *b) {
  for (int i = 0; i < a->lives.count * b->lives.count; i++)
    if (tw_lives_overlap(&a->lives.at[i / b->lives.count], &b->lives.at[i % b->lives.count]))
      return true;
  return false;
}

static const TwLife *get_last_life(const TwTenant *tenant) {
  return &tenant->lives.at[tenant->lives.count - 1];
}

static Neighbours compare_lives(TwTenants tenants, int a, int b) {
  const TwLife *one = get_last_life(tenants.at[a]), *other = get_last_life(tenants.at[b]);
  Neighbours pair = {a, b, .gap = MAX(one->first - other->last, other->first - one->last)};
  while (pair.common_loops < MIN(one->loops.count, other->loops.count) &&
         one->loops.at[pair.common_loops] == other->loops.at[pair.common_loops])
    pair.common_loops++;
  return pair;
}

static void spread_out(TwArena *arena, Housing *housing) {
  TwTenants tenants = housing->tenants;
  TW_LIST(Neighbours) pairs = {0};
  for (int a = 0; a < tenants.count; a++)
    for (int b = 0; b < a; b++)
      if (!housing->is_apart[a * tenants.count + b])
        tw_append(arena, &pairs, compare_lives(tenants, a, b));
  if (pairs.count > 0)
    qsort(pairs.at, pairs.count, sizeof *pairs.at, compare_neighbours);
  for (int i = 0; i < pairs.count; i++) {
    keep_apart(housing, pairs.at[i].a, pairs.at[i].b, true);
    if (!house(housing, 0))
      keep_apart(housing, pairs.at[i].a, pairs.at[i].b, false);
  }
}

bool tw_house_tenants(TwArena *arena, TwTenants tenants, int64_t capacity) {
  int count = tenants.count;
  Housing housing = {tenants,
                     capacity,
                     tw_new_array(arena, bool, count *count),
                     {tw_new_array(arena, int, count), tw_new_array(arena, int, count)},
                     .offsets = tw_new_array(arena, int64_t, count)};
  for (int i = 0; i < count; i++) {
    int *by_bulk = housing.orders[1], rank = i;
    for (; rank > 0 && is_bulkier(tenants.at[i], tenants.at[by_bulk[rank - 1]]); rank--)
      by_bulk[rank] = by_bulk[rank - 1];
    housing.orders[0][i] = by_bulk[rank] = i;
    for (int j = 0; j < i; j++)
      keep_apart(&housing, i, j, true);
  }
  if (house(&housing, 0))
    return true;
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++)
      keep_apart(&housing, i, j, must_keep_apart(tenants.at[i], tenants.at[j]));
  if (!house(&housing, MOST_TURNS))
    return false;
  if (count <= MOST_TENANTS_KEPT_APART)
    spread_out(arena, &housing);
  return true;
}
