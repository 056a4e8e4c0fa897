#include "codegen/runner/verify-lengths.h"

#include <math.h>

enum {
  LONGEST_SHORT = 130,
  FEWEST_SHORT = 8, /* where assumptions leave few lengths, the short ones reach further */
  FARTHEST_SEARCH = 4096,
  LONGEST = (1 << 20) + 37,
  MOST_COMBINATIONS = 8192, /* of bounded sizes */
  USUAL_COMBINATIONS = 1000,
  MOST_DEEP_COMBINATIONS = 512,
  DEEP = 259,
  MIXTURES = 48,
};
static const double typical_points = 1024, most_long_points = 3e5;

/* The values that one size may take, as far as the assumptions about it alone say. */
typedef struct {
  TwInts shorts; /* ascending, from 1 */
  TwInts longs;
  int top; /* the largest that was found */
} Choices;

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwExprs conditions;
  Choices *choices;
  GRand *random;
  double effort;
} LengthLister;

static int pick(const LengthLister *lister, int count) {
  return g_rand_int_range(lister->random, 0, count);
}

/* A condition that names other sizes too cannot be evaluated, and waits until all are chosen. */
static bool is_allowed(const LengthLister *lister, int size, int value) {
  TwBinding binding = {lister->kernel->samples.at[size].var, value};
  for (int i = 0; i < lister->conditions.count; i++) {
    int64_t holds;
    if (tw_expr_evaluate(lister->conditions.at[i], (TwBindings){&binding, 1, NULL}, &holds) &&
        !holds)
      return false;
  }
  return true;
}

static void add_long(const LengthLister *lister, int size, int wanted) {
  Choices *choices = &lister->choices[size];
  int last_short = choices->shorts.count ? choices->shorts.at[choices->shorts.count - 1] : 0;
  for (int step = 0; step < 2 * FARTHEST_SEARCH; step++) {
    /* Upwards first, so that a multiple of 8 near 257 is still beyond 256. */
    int value = step < 256 ? wanted + step : wanted + 255 - step;
    if (step >= 256 && value <= last_short)
      return;
    if (value <= last_short || !is_allowed(lister, size, value))
      continue;
    for (int i = 0; i < choices->longs.count; i++)
      if (choices->longs.at[i] == value)
        return;
    tw_append(lister->arena, &choices->longs, value);
    choices->top = MAX(choices->top, value);
    return;
  }
}

static void find_choices(const LengthLister *lister, int size, TwLiterals literals) {
  static const int lengths[] = {191,  192,  255,   256,   257,   383,   511,    512,
                                513,  1000, 1023,  1024,  1025,  2111,  4096,   4097,
                                4351, 8255, 16447, 32831, 65536, 70001, LONGEST};
  Choices *choices = &lister->choices[size];
  for (int value = 1;
       value <= LONGEST_SHORT || (choices->shorts.count < FEWEST_SHORT && value <= FARTHEST_SEARCH);
       value++) {
    if (is_allowed(lister, size, value)) {
      tw_append(lister->arena, &choices->shorts, value);
      choices->top = value;
    }
  }
  if (choices->shorts.count == 0) {
    choices->top = (int)MIN(lister->kernel->samples.at[size].value, G_MAXINT / 4);
    tw_append(lister->arena, &choices->shorts, choices->top);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
    if (lengths[i] <= LONGEST * pow(lister->effort, 2) || lengths[i] <= 1025)
      add_long(lister, size, lengths[i]);
  for (int i = 0; i < literals.count; i++) {
    if (literals.at[i] > LONGEST * lister->effort || literals.at[i] != floorl(literals.at[i]))
      continue;
    int number = (int)literals.at[i];
    const int around[] = {number - 1, number, number + 1, MIN(2 * number + 1, LONGEST)};
    for (size_t j = 0; j < G_N_ELEMENTS(around); j++)
      if (around[j] > LONGEST_SHORT)
        add_long(lister, size, around[j]);
  }
}

static bool is_bounded(const Choices *choices) {
  return choices->longs.count == 0;
}

/* The longest of the short ones that is at most `most`, or else the shortest. */
static int find_up_to(const Choices *choices, int most) {
  int i = choices->shorts.count - 1;
  while (i > 0 && choices->shorts.at[i] > most)
    i--;
  return choices->shorts.at[i];
}

/* Bounded sizes are as often full, or one short of it, as anything else. The rest are small. */
static TwBindings draw(const LengthLister *lister) {
  TwBindings sizes = tw_list_copy(lister->arena, lister->kernel->samples);
  for (int i = 0; i < sizes.count; i++) {
    const Choices *choices = &lister->choices[i];
    int count = choices->shorts.count;
    if (is_bounded(choices) && pick(lister, 2))
      sizes.at[i].value = find_up_to(choices, choices->top - pick(lister, 2));
    else
      sizes.at[i].value =
          choices->shorts.at[pick(lister, is_bounded(choices) ? count : MIN(count, 9))];
  }
  return sizes;
}

static void offer(const LengthLister *lister, TwSizeSets *sets, TwBindings sizes, int kept,
                  double most_points) {
  if (tw_fit_sizes(lister->kernel, NULL, sizes, kept, most_points))
    tw_append(lister->arena, sets, sizes);
}

static void offer_with(const LengthLister *lister, TwSizeSets *sets, int size, int value) {
  TwBindings sizes = draw(lister);
  sizes.at[size].value = value;
  offer(lister, sets, sizes, size, most_long_points);
}

static void list_each(const LengthLister *lister, TwSizeSets *sets) {
  int count = lister->kernel->sizes.count;
  tw_append(lister->arena, sets, lister->kernel->samples);
  for (int size = 0; size < count; size++) {
    TwInts shorts = lister->choices[size].shorts;
    for (int i = 0; is_allowed(lister, size, 0) && i < count; i++)
      offer_with(lister, sets, size, 0);
    for (int i = 0; i < shorts.count; i++)
      if (i < 17 || g_rand_double(lister->random) < 2 * lister->effort)
        offer_with(lister, sets, size, shorts.at[i]);
  }
}

/* Unbounded sizes take their first `breadth` lengths; with a breadth of 1, any small one. */
static int count_values(const Choices *choices, int breadth) {
  return is_bounded(choices) ? choices->shorts.count : MIN(choices->shorts.count, breadth);
}

static double count_combinations(const LengthLister *lister, int breadth) {
  double count = 1;
  for (int i = 0; i < lister->kernel->sizes.count; i++)
    count *= count_values(&lister->choices[i], breadth);
  return count;
}

/* If there are more than `most`, takes that many at random. Size number `deep`, if any, is long. */
static void combine(const LengthLister *lister, TwSizeSets *sets, int breadth, double most,
                    int deep) {
  double all = count_combinations(lister, breadth);
  for (int number = 0; number < MIN(all, most); number++) {
    TwBindings sizes = draw(lister);
    for (int i = 0, rest = number; i < sizes.count; i++) {
      const Choices *choices = &lister->choices[i];
      int count = count_values(choices, breadth);
      if (count > 1)
        sizes.at[i].value = choices->shorts.at[all > most ? pick(lister, count) : rest % count];
      rest /= count;
    }
    if (deep >= 0)
      sizes.at[deep].value = DEEP + pick(lister, 16);
    offer(lister, sets, sizes, -1, INFINITY);
  }
}

static void list_combined(const LengthLister *lister, TwSizeSets *sets) {
  int count = lister->kernel->sizes.count, breadth = 1;
  if (count < 2)
    return;
  double thinning = MIN(lister->effort, 1) * lister->effort;
  while (breadth < LONGEST_SHORT &&
         count_combinations(lister, breadth + 1) <= USUAL_COMBINATIONS * lister->effort)
    breadth++;
  combine(lister, sets, breadth, MOST_COMBINATIONS * thinning, -1);
  for (int size = 0; size < count && count_combinations(lister, 1) > 1; size++)
    if (lister->choices[size].top > DEEP)
      combine(lister, sets, 1, MOST_DEEP_COMBINATIONS * thinning, size);
  /* Code that takes two dimensions in blocks needs both to be long. */
  for (int i = 0; i < MIXTURES * lister->effort; i++) {
    TwBindings sizes = draw(lister);
    int common = 1 + pick(lister, LONGEST_SHORT);
    for (int size = 0; size < count; size++) {
      const Choices *choices = &lister->choices[size];
      sizes.at[size].value =
          i % 16 == 15 && choices->top > DEEP
              ? DEEP + pick(lister, 64)
              : find_up_to(choices, i % 4 ? 1 + pick(lister, LONGEST_SHORT) : common);
    }
    offer(lister, sets, sizes, -1, i % 16 == 15 ? INFINITY : most_long_points);
  }
}

static void list_longer(const LengthLister *lister, TwSizeSets *sets) {
  for (int size = 0; size < lister->kernel->sizes.count; size++)
    for (int i = 0; i < lister->choices[size].longs.count; i++)
      offer_with(lister, sets, size, lister->choices[size].longs.at[i]);
  /* Only a whole tile takes the fast path, and only a long run overflows its accumulators. */
  for (int size = 0; size < lister->kernel->sizes.count && count_combinations(lister, 1) > 1;
       size++) {
    const Choices *own = &lister->choices[size];
    for (int i = 0; i < own->longs.count; i++) {
      int length = own->longs.at[i];
      if (length % 2 == 0 || (length > 4351 && length != 70001))
        continue;
      TwBindings sizes = draw(lister);
      for (int other = 0; other < sizes.count; other++)
        if (is_bounded(&lister->choices[other]))
          sizes.at[other].value = lister->choices[other].top;
      sizes.at[size].value = length;
      offer(lister, sets, sizes, size, INFINITY);
    }
  }
}

/* A length of all ones in binary, as 127, runs the loop of every width and then the tail. */
static void list_typical(const LengthLister *lister, TwSizeSets *sets) {
  enum { WITH_TAILS, WHOLE_TILES, TINY, SHAPES };
  for (int shape = 0; shape < SHAPES; shape++) {
    TwBindings sizes = draw(lister);
    for (int most = shape == TINY ? 3 : 127; most >= 3; most /= 2) {
      for (int i = 0; i < sizes.count; i++) {
        const Choices *choices = &lister->choices[i];
        bool is_tile = is_bounded(choices) && shape != TINY;
        sizes.at[i].value =
            find_up_to(choices, is_tile ? choices->top - (shape == WITH_TAILS) : most);
      }
      if (tw_kernel_count_points(lister->kernel, sizes) <= typical_points)
        break;
    }
    if (tw_fit_sizes(lister->kernel, NULL, sizes, -1, INFINITY))
      tw_size_sets_add(lister->arena, sets, sizes);
  }
  if (sets->count == 0)
    tw_append(lister->arena, sets, lister->kernel->samples);
}

TwLengths tw_list_lengths(TwArena *arena, const TwKernel *description, TwLiterals literals,
                          double effort) {
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  LengthLister lister = {arena,
                         description,
                         tw_kernel_list_conditions(arena, description),
                         tw_new_array(arena, Choices, description->sizes.count),
                         random,
                         effort};
  for (int size = 0; size < description->sizes.count; size++)
    find_choices(&lister, size, literals);
  TwLengths lengths = {0};
  list_each(&lister, &lengths.each);
  list_combined(&lister, &lengths.combined);
  list_longer(&lister, &lengths.longer);
  list_typical(&lister, &lengths.typical);
  return lengths;
}
