/* Concrete points that satisfy the facts. Most false claims fail at one of them. */
#include "core/analysis/facts-private.h"

#include "core/ir/walk.h"

enum { FRESH_POINTS = 100 };

static guint32 scramble(int example, int depth) {
  guint32 bits = (guint32)(example * 7919 + depth * 104729 + 17) * 2654435761U;
  return (bits ^ bits >> 15) * 2246822519U >> 8;
}

static int64_t choose_size(int example, int depth) {
  static const int64_t round = (int64_t)3 * 5 * 7 * 1024;
  static const int64_t mixed[] = {0, 1, 2, 5, 13, 35, 131, 1024, 1031, 4099, round, round + 1};
  switch (example) {
  case 0: return 0;
  case 1:
  case 2: return example;
  case 3:
  case 4: return round * (depth + 1);
  case 5:
  case 6: return round * (depth + 1) + 1;
  case 7:
  case 8: return round * (depth + 1) - 1;
  case 9: return round << 14;
  default: return mixed[scramble(example, depth) % G_N_ELEMENTS(mixed)];
  }
}

static int64_t choose_iteration(int example, int depth, int64_t count) {
  if (example < 10)
    return example % 2 == 0 || example == 5 ? count - 1 : 0;
  switch (scramble(example, depth) % 5) {
  case 0:
  case 1: return 0;
  case 2: return count / 2;
  default: return count - 1;
  }
}

static TwBindings list_bindings(const TwFacts *facts, int example, int count) {
  return (TwBindings){.at = (TwBinding *)(void *)facts->examples[example]->data, .count = count};
}

/* Whether a point can go on past the fact. If that binds a variable, gives its range there. */
static bool admits(const TwFact *fact, TwBindings point, int64_t *begin, int64_t *end) {
  if (!fact->var)
    return tw_expr_evaluate(fact->condition, point, end) && *end;
  return tw_expr_evaluate(fact->begin, point, begin) &&
         (!fact->end || (tw_expr_evaluate(fact->end, point, end) && *end > *begin));
}

/* Takes an example point past one more fact; false if it cannot satisfy it. */
static bool extend(TwFacts *facts, int example, int depth) {
  const TwFact *fact = tw_fact_at(facts, depth);
  TwBindings known = list_bindings(facts, example, fact->binding_count - !!fact->var);
  int64_t begin = 0;
  int64_t end = 0;
  bool is_admitted = admits(fact, known, &begin, &end);
  /* A window that has slid to the edge has nothing left to do, so its last iteration was a visit
   * earlier. That stands in here, since an example can only leave a claim unproved. */
  if (!is_admitted && fact->floor && begin == end && end > 0)
    begin--;
  else if (!is_admitted)
    return false;
  if (!fact->var)
    return true;
  int64_t value = fact->end ? begin + choose_iteration(example, depth, end - begin)
                            : choose_size(example, depth);
  g_array_set_size(facts->examples[example], fact->binding_count);
  g_array_index(facts->examples[example], TwBinding, known.count) = (TwBinding){fact->var, value};
  return true;
}

static guint32 live_examples(const TwFacts *facts, int depth) {
  return depth ? tw_fact_at(facts, depth - 1)->examples : (1U << TW_EXAMPLE_COUNT) - 1;
}

bool tw_examples_find_least(TwFacts *facts, const TwExpr *expr, int64_t *least) {
  int depth = tw_fact_count(facts);
  for (; facts->explored_depth < depth; facts->explored_depth++) {
    guint32 live = live_examples(facts, facts->explored_depth);
    for (int example = 0; example < TW_EXAMPLE_COUNT; example++)
      if (live >> example & 1 && !extend(facts, example, facts->explored_depth))
        live &= ~(1U << example);
    tw_fact_at(facts, facts->explored_depth)->examples = live;
  }
  int count = depth ? tw_fact_at(facts, depth - 1)->binding_count : 0;
  bool found = false;
  for (int example = 0; example < TW_EXAMPLE_COUNT; example++) {
    int64_t value = 0;
    if (!(live_examples(facts, depth) >> example & 1) ||
        !tw_expr_evaluate(expr, list_bindings(facts, example, count), &value))
      continue;
    *least = found ? MIN(*least, value) : value;
    found = true;
    if (expr->type == TW_BOOL && !value)
      break;
  }
  return found;
}

static void add_vars(TwArena *arena, TwVars *vars, const TwExpr *expr) {
  if (expr && expr->op == TW_OP_VAR && !tw_expr_uses_any(expr, *vars))
    tw_append(arena, vars, expr->var);
  for (int i = 0; expr && i < expr->args.count; i++)
    add_vars(arena, vars, expr->args.at[i]);
}

const bool *tw_facts_find_linked(TwFacts *facts, const TwExpr *subject) {
  TwArena *arena = facts->workings;
  bool *is_linked = tw_new_array(arena, bool, tw_fact_count(facts));
  TwVars vars = {0};
  add_vars(arena, &vars, subject);
  for (int known = -1; known < vars.count;) {
    known = vars.count;
    for (int i = tw_fact_count(facts) - 1; i >= 0; i--) {
      const TwFact *fact = tw_fact_at(facts, i);
      if (is_linked[i])
        continue;
      const TwExpr *parts[] = {fact->var ? tw_var(arena, fact->var) : fact->condition, fact->begin,
                               fact->end};
      for (size_t j = 0; j < G_N_ELEMENTS(parts); j++)
        is_linked[i] |= parts[j] && tw_expr_uses_any(parts[j], vars);
      for (size_t j = 0; is_linked[i] && j < G_N_ELEMENTS(parts); j++)
        add_vars(arena, &vars, parts[j]);
    }
  }
  return is_linked;
}

static int64_t draw(guint32 *state, int64_t count) {
  *state = *state * 1664525 + 1013904223;
  return (*state >> 8) % count;
}

/* Short tiles are at the ends of loops, so those are chosen most. */
static bool draw_point(const TwFacts *facts, const bool *is_linked, guint32 *state,
                       TwBindings *point) {
  static const int64_t size_ranges[] = {4, 40, 300, 3000};
  for (int depth = 0; depth < tw_fact_count(facts); depth++) {
    const TwFact *fact = tw_fact_at(facts, depth);
    int64_t begin = 0;
    int64_t end = 0;
    if (!is_linked[depth])
      continue;
    if (!admits(fact, *point, &begin, &end))
      return false;
    if (!fact->var)
      continue;
    int64_t value = begin + draw(state, size_ranges[draw(state, G_N_ELEMENTS(size_ranges))]);
    if (fact->end)
      value = draw(state, 4) ? end - 1 : draw(state, 2) ? begin : begin + draw(state, end - begin);
    point->at[point->count++] = (TwBinding){fact->var, value};
  }
  return true;
}

bool tw_examples_refute(TwFacts *facts, const TwExpr *condition) {
  const bool *is_linked = tw_facts_find_linked(facts, condition);
  g_autofree TwBinding *values = g_new(TwBinding, tw_fact_count(facts));
  guint32 state = 1;
  for (int i = 0; i < FRESH_POINTS; i++) {
    TwBindings point = {.at = values};
    int64_t holds = 0;
    if (draw_point(facts, is_linked, &state, &point) &&
        tw_expr_evaluate(condition, point, &holds) && !holds)
      return true;
  }
  return false;
}
