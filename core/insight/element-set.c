#include "core/insight/element-set.h"

#include "core/analysis/linear.h"

/* Patches arrive in the order of loops, so one that fits a new patch is among the last few. */
enum { PATCHES_COMPARED = 24 };

static int compare_lows(const void *a, const void *b) {
  int64_t left = ((const TwRange *)a)->low, right = ((const TwRange *)b)->low;
  return (left > right) - (left < right);
}

void tw_ranges_tidy(TwArena *arena, TwRanges *ranges, TwRanges *shared) {
  if (ranges->count < 2)
    return;
  qsort(ranges->at, (size_t)ranges->count, sizeof(TwRange), compare_lows);
  TwRange *last = ranges->at;
  for (const TwRange *next = last + 1; next < ranges->at + ranges->count; next++) {
    if (shared && next->low <= last->high)
      tw_append(arena, shared, (TwRange){next->low, MIN(next->high, last->high)});
    if (next->low <= last->high + 1)
      last->high = MAX(last->high, next->high);
    else
      *++last = *next;
  }
  *ranges = (TwRanges){.at = ranges->at, .count = (int)(last - ranges->at) + 1};
}

/* The first range that ends at `value` or later, or NULL. */
static const TwRange *find_reaching(TwRanges ranges, int64_t value) {
  int low = 0, high = ranges.count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (ranges.at[middle].high < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low < ranges.count ? &ranges.at[low] : NULL;
}

static bool ranges_meet(TwRanges ranges, TwRange range) {
  const TwRange *found = find_reaching(ranges, range.low);
  return found && found->low <= range.high;
}

static bool ranges_hold(TwRanges outer, TwRanges inner) {
  for (int i = 0; i < inner.count; i++) {
    const TwRange *found = find_reaching(outer, inner.at[i].high);
    if (!found || found->low > inner.at[i].low)
      return false;
  }
  return true;
}

static void append_ranges(TwArena *arena, TwRanges *ranges, TwRanges more) {
  for (int i = 0; i < more.count; i++)
    tw_append(arena, ranges, more.at[i]);
}

/* Whether the two make one patch, which then replaces `patch`. */
static bool absorb(TwArena *arena, TwPatch *patch, TwPatch other) {
  bool is_inside = true, is_around = true;
  int differences = 0, different = 0;
  for (int i = 0; i < other.count; i++) {
    bool inside = ranges_hold(other.at[i], patch->at[i]);
    bool around = ranges_hold(patch->at[i], other.at[i]);
    is_inside = is_inside && inside;
    is_around = is_around && around;
    differences += !(inside && around);
    different = inside && around ? different : i;
  }
  if (is_inside || is_around) {
    *patch = is_inside ? other : *patch;
    return true;
  }
  if (differences > 1)
    return false;
  TwRanges both = tw_list_copy(arena, other.at[different]);
  append_ranges(arena, &both, patch->at[different]);
  tw_ranges_tidy(arena, &both, NULL);
  *patch = tw_list_copy(arena, other);
  patch->at[different] = both;
  return true;
}

void tw_elements_add(TwArena *arena, TwElementSet *set, TwPatch patch) {
  int count = set->count;
  for (int i = count - 1; i >= MAX(count - PATCHES_COMPARED, 0); i--) {
    if (absorb(arena, &patch, set->at[i])) {
      set->at[i] = set->at[--count];
      i = count;
    }
  }
  if (count == set->count) {
    tw_append(arena, set, patch);
    return;
  }
  set->at[count] = patch;
  set->count = count + 1;
}

TwElementSet tw_elements_unite(TwArena *arena, TwElementSet a, TwElementSet b) {
  TwElementSet both = tw_list_copy(arena, a);
  for (int i = 0; i < b.count; i++)
    tw_elements_add(arena, &both, b.at[i]);
  return both;
}

static TwRanges intersect_ranges(TwArena *arena, TwRanges a, TwRanges b) {
  TwRanges shared = {0};
  for (int i = 0, j = 0; i < a.count && j < b.count;) {
    TwRange range = {MAX(a.at[i].low, b.at[j].low), MIN(a.at[i].high, b.at[j].high)};
    if (range.low <= range.high)
      tw_append(arena, &shared, range);
    if (a.at[i].high < b.at[j].high)
      i++;
    else
      j++;
  }
  return shared;
}

TwElementSet tw_elements_intersect(TwArena *arena, TwElementSet a, TwElementSet b) {
  TwElementSet shared = {0};
  for (int i = 0; i < a.count; i++) {
    for (int j = 0; j < b.count; j++) {
      TwPatch patch = {0};
      for (int d = 0; d == patch.count && d < a.at[i].count; d++) {
        TwRanges ranges = intersect_ranges(arena, a.at[i].at[d], b.at[j].at[d]);
        if (ranges.count > 0)
          tw_append(arena, &patch, ranges);
      }
      if (patch.count == a.at[i].count)
        tw_elements_add(arena, &shared, patch);
    }
  }
  return shared;
}

bool tw_elements_meets(TwElementSet set, const TwRange *box) {
  for (int i = 0; i < set.count; i++) {
    int met = 0;
    while (met < set.at[i].count && ranges_meet(set.at[i].at[met], box[met]))
      met++;
    if (met == set.at[i].count)
      return true;
  }
  return false;
}

TwRanges tw_elements_get_box(TwArena *arena, TwElementSet set) {
  TwRanges box = {0};
  for (int d = 0; set.count > 0 && d < set.at[0].count; d++) {
    TwRange whole = TW_RANGE_EMPTY;
    for (int i = 0; i < set.count; i++) {
      TwRanges ranges = set.at[i].at[d];
      whole = tw_range_join(whole, (TwRange){ranges.at[0].low, ranges.at[ranges.count - 1].high});
    }
    tw_append(arena, &box, whole);
  }
  return box;
}

/* Counting goes through a set in the order of its addresses, so that a line which two rows share
 * counts once. Along a dimension, each stretch of indices that lie in the same patches repeats
 * itself as soon as a step has come to whole lines: rows of 40 bytes do so after 8. One such period
 * is counted, and multiplied. */
typedef struct {
  guint64 *strides; /* bytes; addresses may wrap, as only their differences matter */
  guint64 line_bytes;
  guint64 next_line; /* the address after the last line counted */
  double lines;
} LineCounter;

/* A set taken apart along one dimension. */
typedef struct Stretch Stretch;
typedef TW_LIST(Stretch) Stretches;
struct Stretch {
  TwRange indices;
  Stretches inside; /* none in the last dimension */
};

static Stretches list_stretches(TwArena *arena, TwElementSet set, int dimension) {
  TwRanges edges = {0};
  Stretches stretches = {0};
  for (int i = 0; i < set.count; i++)
    append_ranges(arena, &edges, set.at[i].at[dimension]);
  if (dimension + 1 == set.at[0].count) {
    tw_ranges_tidy(arena, &edges, NULL);
    for (int i = 0; i < edges.count; i++)
      tw_append(arena, &stretches, (Stretch){.indices = edges.at[i]});
    return stretches;
  }
  for (int i = edges.count - 1; i >= 0; i--)
    tw_append(arena, &edges, (TwRange){.low = edges.at[i].high + 1});
  qsort(edges.at, (size_t)edges.count, sizeof(TwRange), compare_lows);
  Stretches of_all = {0};
  for (int i = 0; i + 1 < edges.count; i++) {
    TwRange indices = {edges.at[i].low, edges.at[i + 1].low - 1};
    TwElementSet present = {0};
    for (int j = 0; indices.low <= indices.high && j < set.count; j++)
      if (ranges_meet(set.at[j].at[dimension], indices))
        tw_append(arena, &present, set.at[j]);
    if (present.count == 0)
      continue;
    bool has_all = present.count == set.count;
    Stretches inside =
        has_all && of_all.count > 0 ? of_all : list_stretches(arena, present, dimension + 1);
    of_all = has_all ? inside : of_all;
    tw_append(arena, &stretches, (Stretch){indices, inside});
  }
  return stretches;
}

static void count_bytes(LineCounter *counter, guint64 address, guint64 bytes) {
  guint64 offset = address % counter->line_bytes, first = address - offset;
  guint64 lines = (offset + bytes - 1) / counter->line_bytes + 1;
  counter->lines += (double)lines - (first + counter->line_bytes == counter->next_line);
  counter->next_line = first + lines * counter->line_bytes;
}

static void count_stretches(LineCounter *counter, Stretches stretches, int dimension,
                            guint64 address) {
  guint64 stride = counter->strides[dimension];
  int64_t line = (int64_t)counter->line_bytes;
  int64_t period = line / tw_int_gcd((int64_t)(stride % counter->line_bytes), line);
  for (const Stretch *stretch = stretches.at; stretch < stretches.at + stretches.count; stretch++) {
    TwRange indices = stretch->indices;
    if (stretch->inside.count == 0) {
      count_bytes(counter, address + (guint64)indices.low * stride,
                  (guint64)(indices.high - indices.low + 1) * stride);
      continue;
    }
    double after_first = 0;
    for (int64_t at = indices.low; at <= indices.high; at++) {
      count_stretches(counter, stretch->inside, dimension + 1, address + (guint64)at * stride);
      after_first = at == indices.low ? counter->lines : after_first;
      if (at == indices.low + period) {
        int64_t repeats = (indices.high - at) / period;
        counter->lines += (double)repeats * (counter->lines - after_first);
        counter->next_line += (guint64)(repeats * period) * stride;
        at += repeats * period;
      }
    }
  }
}

double tw_elements_count_lines(TwElementSet set, const int64_t *extents, int element_bytes,
                               int line_bytes) {
  int rank = set.count > 0 ? set.at[0].count : 0;
  if (rank == 0)
    return set.count > 0;
  g_autoptr(TwArena) arena = tw_arena_new();
  LineCounter counter = {tw_new_array(arena, guint64, rank), .line_bytes = (guint64)line_bytes};
  counter.strides[rank - 1] = (guint64)element_bytes;
  for (int i = rank - 1; i > 0; i--)
    counter.strides[i - 1] = counter.strides[i] * (guint64)extents[i];
  count_stretches(&counter, list_stretches(arena, set, 0), 0, 0);
  return counter.lines;
}

static double count_elements(Stretches stretches) {
  double count = 0;
  for (int i = 0; i < stretches.count; i++)
    count += tw_range_count(stretches.at[i].indices) * count_elements(stretches.at[i].inside);
  return stretches.count > 0 ? count : 1;
}

double tw_elements_count(TwElementSet set) {
  if (set.count == 0 || set.at[0].count == 0)
    return set.count > 0;
  g_autoptr(TwArena) arena = tw_arena_new();
  return count_elements(list_stretches(arena, set, 0));
}
