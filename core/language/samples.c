#include "core/language/samples.h"

#include "core/ir/walk.h"

enum { USUAL_SAMPLE = 64, NEARBY = 4096, MAX_LANDMARKS = 16, MAX_TRIED_NODES = 5000000 };

typedef struct {
  const TwExpr *test;
  int last_size; /* the last size without a sample that it uses, or -1 */
  int cost;
  const TwSyntaxNode *syntax;
} Clause;

typedef struct {
  TwArena *arena;
  TwBindings samples; /* -1 until chosen */
  TwInts unsampled;
  TW_LIST(Clause) clauses;
  TW_LIST(int64_t) landmarks; /* the constants in the assumptions */
  TW_LIST(int64_t) candidates;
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

static void add_clauses(SampleSearch *search, const TwExpr *test, const TwSyntaxNode *syntax) {
  if (test->op == TW_OP_AND) {
    add_clauses(search, test->args.at[0], syntax);
    add_clauses(search, test->args.at[1], syntax);
    return;
  }
  tw_expr_visit(test, &(TwVisitor){.enter_expr = survey, .data = search});
  Clause clause = {test, -1, tw_expr_count_nodes(test, G_MAXINT), syntax};
  for (int i = 0; i < search->unsampled.count; i++)
    if (tw_expr_uses_var(test, search->samples.at[search->unsampled.at[i]].var))
      clause.last_size = i;
  tw_append(search->arena, &search->clauses, clause);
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
    if (!tw_expr_evaluate(clause->test, search->samples, &holds) || !holds)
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
  for (int i = 0; i < search->candidates.count && search->budget > 0; i++) {
    search->samples.at[search->unsampled.at[size]].value = search->candidates.at[i];
    if (find_broken_clause(search, size))
      continue;
    if (choose_from(search, size + 1))
      return true;
    if (!is_used_later(search, size))
      break;
  }
  return false;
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

bool tw_choose_samples(const TwKernelScope *scope) {
  TwKernel *kernel = scope->kernel;
  const TwKernelSyntax *syntax = scope->syntax;
  for (int i = 0; i < kernel->sizes.count; i++)
    tw_append(scope->checker->arena, &kernel->samples, (TwBinding){kernel->sizes.at[i], -1});
  for (int i = 0; i < syntax->samples.count; i++)
    if (!read_sample(scope, syntax->samples.at[i]))
      return false;
  g_autoptr(TwArena) arena = tw_arena_new();
  SampleSearch search = {arena, kernel->samples, .budget = MAX_TRIED_NODES};
  for (int i = 0; i < kernel->samples.count; i++)
    if (kernel->samples.at[i].value < 0)
      tw_append(arena, &search.unsampled, i);
  for (int i = 0; i < kernel->assumptions.count; i++)
    add_clauses(&search, kernel->assumptions.at[i], syntax->assumptions.at[i]);
  const Clause *broken = find_broken_clause(&search, -1);
  if (broken)
    return TW_REFUSE(scope, broken->syntax->token,
                     _("this assumption is false at the sample sizes. Change 'sample'."));
  list_candidates(&search);
  return choose_from(&search, 0) ||
         TW_REFUSE(scope, syntax->assumptions.at[0]->token,
                   _("no sizes were found that meet the assumptions of %s. If there are some, give "
                     "them with 'sample'."),
                   kernel->name);
}
