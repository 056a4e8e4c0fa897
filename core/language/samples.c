#include "core/language/samples.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/proof/allowed.h"

enum { USUAL_SAMPLE = 64, NEARBY = 4096, MAX_LANDMARKS = 16, MAX_TRIED_NODES = 5000000 };
enum { LARGEST_FAVOURITE = 1 << 20, LARGEST_SMALL = 16, NODES_TO_FIND_DATA = 1000 };

typedef struct {
  const TwExpr *test;
  const TwKernel *of_data; /* NULL, or it holds if some data meets what this assumes */
  int last_size;           /* the last size without a sample that it uses, or -1 */
  int cost;
  const TwLocation *where;
} Clause;

typedef TW_LIST(int64_t) Values;

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwBindings samples; /* -1 until chosen */
  TwInts unsampled;
  TW_LIST(Clause) clauses;
  Values landmarks; /* the constants in the assumptions */
  Values candidates;
  Values *favourites; /* NULL, or for each unsampled size those to try in place of `candidates` */
  int budget;
} SampleSearch;

static bool survey(const TwExpr *expr, void *data) {
  SampleSearch *search = data;
  int64_t value;
  if (tw_expr_is_int(expr, &value) && value > 1 && value < INT64_C(1) << 60 &&
      search->landmarks.count < MAX_LANDMARKS)
    tw_append(search->arena, &search->landmarks, value);
  return true;
}

static void add_clause(SampleSearch *search, Clause clause) {
  tw_expr_visit(clause.test, &(TwVisitor){.enter_expr = survey, .data = search});
  clause.last_size = -1;
  for (int i = 0; i < search->unsampled.count; i++)
    if (tw_expr_uses_var(clause.test, search->samples.at[search->unsampled.at[i]].var))
      clause.last_size = i;
  tw_append(search->arena, &search->clauses, clause);
}

static void add_data_clause(SampleSearch *search, TwDataAssumptions assumptions) {
  TwKernel *part = tw_clone(search->arena, TwKernel, search->kernel);
  part->data_assumptions = assumptions;
  const TwExpr *test = NULL;
  for (int i = 0; i < assumptions.count; i++)
    test = tw_and(search->arena, test, assumptions.at[i].test);
  if (test)
    add_clause(search,
               (Clause){test, part, .cost = NODES_TO_FIND_DATA, .where = &assumptions.at[0].where});
}

/* `places` may be empty. */
static void add_clauses(SampleSearch *search, TwTokens places) {
  const TwKernel *kernel = search->kernel;
  for (int i = 0; i < kernel->assumptions.count; i++) {
    TwExprs parts = tw_operands(search->arena, kernel->assumptions.at[i], TW_OP_AND);
    for (int j = 0; j < parts.count; j++)
      add_clause(search, (Clause){parts.at[j], .cost = tw_expr_count_nodes(parts.at[j], G_MAXINT),
                                  .where = i < places.count ? &places.at[i]->where : NULL});
  }
  /* Each tensor by itself first, which spares the search the sizes of the others. */
  for (int i = 0; i < kernel->data_assumptions.count; i++)
    if (kernel->data_assumptions.at[i].tensor)
      add_data_clause(search,
                      (TwDataAssumptions){.at = &kernel->data_assumptions.at[i], .count = 1});
  add_data_clause(search, tw_list_scalar_assumptions(search->arena, kernel->data_assumptions));
  add_data_clause(search, kernel->data_assumptions);
}

/* Every value nearby, nearest first; then those around the assumptions' constants and their
 * multiples. */
static void list_candidates(SampleSearch *search) {
  for (int distance = 0; distance <= NEARBY; distance++) {
    tw_append(search->arena, &search->candidates, USUAL_SAMPLE + distance);
    if (distance > 0 && distance < USUAL_SAMPLE)
      tw_append(search->arena, &search->candidates, USUAL_SAMPLE - distance);
  }
  for (int i = 0; i < search->landmarks.count; i++) {
    int64_t landmark = search->landmarks.at[i];
    if (landmark <= NEARBY)
      continue;
    tw_append(search->arena, &search->candidates, landmark);
    tw_append(search->arena, &search->candidates, landmark + 1);
    for (int j = 0; j < search->landmarks.count; j++) {
      int64_t step = search->landmarks.at[j];
      tw_append(search->arena, &search->candidates, (landmark / step + 1) * step);
    }
  }
  tw_append(search->arena, &search->candidates, 0);
}

static const Clause *find_broken_clause(SampleSearch *search, int last_size) {
  search->budget -= search->clauses.count;
  for (int i = 0; i < search->clauses.count; i++) {
    const Clause *clause = &search->clauses.at[i];
    int64_t holds = 0;
    if (clause->last_size != last_size)
      continue;
    search->budget -= clause->cost;
    if (clause->of_data ? !tw_kernel_has_data(clause->of_data, search->samples)
                        : !tw_expr_evaluate(clause->test, search->samples, &holds) || !holds)
      return clause;
  }
  return NULL;
}

static bool is_used_later(const SampleSearch *search, int size) {
  const TwVar *var = search->samples.at[search->unsampled.at[size]].var;
  for (int i = 0; i < search->clauses.count; i++)
    if (search->clauses.at[i].last_size > size && tw_expr_uses_var(search->clauses.at[i].test, var))
      return true;
  return false;
}

static bool choose_from(SampleSearch *search, int size) {
  if (size == search->unsampled.count)
    return true;
  Values candidates = search->favourites ? search->favourites[size] : search->candidates;
  for (int i = 0; i < candidates.count && search->budget > 0; i++) {
    search->samples.at[search->unsampled.at[size]].value = candidates.at[i];
    if (find_broken_clause(search, size))
      continue;
    if (choose_from(search, size + 1))
      return true;
    if (!is_used_later(search, size))
      break;
  }
  return false;
}

/* Products of the usual sizes can be so far from an assumption that the budget is spent on them. */
static bool choose_small(SampleSearch *search) {
  search->candidates = (Values){0};
  for (int value = LARGEST_SMALL; value >= 0; value--)
    tw_append(search->arena, &search->candidates, value);
  search->budget = MAX_TRIED_NODES;
  return choose_from(search, 0);
}

static bool read_sample(const TwKernelScope *scope, TwSample sample) {
  TwBindings samples = scope->kernel->samples;
  TwStrings known = {0};
  for (int i = 0; i < samples.count; i++) {
    tw_append(scope->checker->scratch, &known, samples.at[i].var->name);
    if (!g_str_equal(known.at[i], sample.name->text))
      continue;
    if (samples.at[i].value >= 0)
      return TW_REFUSE(scope, sample.name, _("'%s' is given twice."), sample.name->text);
    samples.at[i].value = sample.value;
    return true;
  }
  g_autofree char *nearest = tw_suggest_names(sample.name->text, known);
  return TW_REFUSE(scope, sample.name, _("%s has no size '%s'.%s"), scope->kernel->name,
                   sample.name->text, nearest);
}

bool tw_choose_samples(const TwKernelScope *scope, TwTokens places) {
  TwKernel *kernel = scope->kernel;
  const TwKernelSyntax *syntax = scope->syntax;
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(scope->checker->arena, &kernel->samples, (TwBinding){kernel->sizes.at[i], -1});
  for (int i = 0; i < syntax->samples.count; i++)
    if (!read_sample(scope, syntax->samples.at[i]))
      return false;
  g_autoptr(TwArena) arena = tw_arena_new();
  SampleSearch search = {arena, kernel, kernel->samples, .budget = MAX_TRIED_NODES};
  for (int i = 0; i < kernel->samples.count; i++)
    if (kernel->samples.at[i].value < 0)
      tw_append(arena, &search.unsampled, i);
  add_clauses(&search, places);
  const Clause *broken = find_broken_clause(&search, -1);
  if (broken)
    return tw_fail(scope->checker->error, TW_ERROR_INPUT, broken->where,
                   broken->of_data
                       ? _("no data was found that meets the assumptions at the sample sizes.")
                       : _("this assumption is false at the sample sizes. Change 'sample'."));
  list_candidates(&search);
  return choose_from(&search, 0) || choose_small(&search) ||
         TW_REFUSE(scope, syntax->assumptions.at[0]->token,
                   _("no sizes were found that meet the assumptions of %s. If there are some, give "
                     "them with 'sample'."),
                   kernel->name);
}

static double measure_ratio(int64_t value, int64_t wanted) {
  return (double)MAX(value, wanted) / (double)MAX(MIN(value, wanted), 1);
}

static void insert_by_ratio(TwArena *arena, Values *values, int64_t value, int64_t wanted) {
  tw_append(arena, values, value);
  int at = values->count - 1;
  for (; at > 1 && measure_ratio(values->at[at - 1], wanted) > measure_ratio(value, wanted); at--)
    values->at[at] = values->at[at - 1];
  values->at[at] = value;
}

/* The sample itself; then small values, powers of two and those around the constants, nearest
 * first. */
static Values list_favourites(const SampleSearch *search, int64_t sample) {
  Values values = {0};
  tw_append(search->arena, &values, sample);
  for (int64_t value = 1; value <= LARGEST_FAVOURITE; value += value < LARGEST_SMALL ? 1 : value)
    insert_by_ratio(search->arena, &values, value, sample);
  for (int i = 0; i < search->landmarks.count; i++)
    for (int side = -1; side <= 1; side++)
      insert_by_ratio(search->arena, &values, search->landmarks.at[i] + side, sample);
  return values;
}

bool tw_move_samples(TwBindings samples, const TwKernel *kernel) {
  g_autoptr(TwArena) arena = tw_arena_new();
  SampleSearch search = {arena, kernel, samples, .budget = MAX_TRIED_NODES};
  for (int i = 0; i < samples.count; i++)
    tw_append(arena, &search.unsampled, i);
  add_clauses(&search, (TwTokens){0});
  if (find_broken_clause(&search, -1))
    return false;
  search.favourites = tw_new_array(arena, Values, samples.count + 1);
  for (int i = 0; i < samples.count; i++)
    search.favourites[i] = list_favourites(&search, samples.at[i].value);
  if (choose_from(&search, 0))
    return true;
  list_candidates(&search);
  for (int i = 0; i < samples.count; i++) {
    search.favourites[i] = (Values){.at = search.favourites[i].at, .count = 1};
    for (int j = 0; j < search.candidates.count; j++)
      tw_append(arena, &search.favourites[i], search.candidates.at[j]);
  }
  search.budget = MAX_TRIED_NODES;
  return choose_from(&search, 0);
}
