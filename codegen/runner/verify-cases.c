#include "codegen/runner/verify-cases.h"

#include "codegen/runner/verify-lengths.h"
#include "core/analysis/counts.h"
#include "core/ir/walk.h"

enum { MOST_PEAKS = 35, SOME_PEAKS = 4, MOST_ROUNDED_TERMS = 64 };
static const double short_budget = 4e4, long_budget = 5e5, sweep_budget = 8e6;

typedef struct {
  TwArena *arena;
  const TwSubject *subject;
  const TwStage *stage; /* of the description */
  bool reduces;
  const TwEdges *edges;
  TwCases cases;
} CasePlanner;

static void add(CasePlanner *planner, TwBindings sizes, TwDataKind kind, int64_t turn,
                double budget) {
  static const TwLayoutStyle styles[] = {TW_LAYOUT_DENSE, TW_LAYOUT_GAPS, TW_LAYOUT_ANY,
                                         TW_LAYOUT_GAPS, TW_LAYOUT_ANY};
  int number = planner->cases.count;
  TwLayoutStyle style = styles[number % G_N_ELEMENTS(styles)];
  /* Elements that share a place could hide the peak. A device's engines need not run backwards. */
  if ((kind == TW_DATA_PEAK || planner->subject->calls_run) && style == TW_LAYOUT_ANY)
    style = TW_LAYOUT_GAPS;
  tw_append(planner->arena, &planner->cases,
            (TwCase){sizes, {kind, 31ULL * number, turn, NULL}, style, budget});
}

static int64_t count_terms(const CasePlanner *planner, TwBindings sizes) {
  return (int64_t)tw_stage_count_terms(planner->stage, sizes);
}

static bool picks_one_term(const CasePlanner *planner) {
  TwOp reducer = planner->stage->reducer;
  return planner->reduces && (reducer == TW_OP_MAX || reducer == TW_OP_MIN);
}

/* Data in which a term or an element that is dropped or misplaced changes the result. */
static void add_telling(CasePlanner *planner, TwBindings sizes, double budget) {
  bool has_many = count_terms(planner, sizes) > MOST_ROUNDED_TERMS;
  if (planner->reduces && planner->stage->reducer == TW_OP_MUL)
    add(planner, sizes, TW_DATA_FACTORS, count_terms(planner, sizes) > 1000, budget);
  else if (has_many && tw_type_is_float(planner->stage->tensor->type) && !picks_one_term(planner))
    add(planner, sizes, TW_DATA_WHOLE, 0, budget);
  else
    add(planner, sizes, TW_DATA_RICH, 0, budget);
}

/* A maximum heeds only one term, so each must be that one in some call. */
static void add_peaks(CasePlanner *planner, TwBindings sizes, double budget) {
  int64_t terms = count_terms(planner, sizes);
  int64_t count = !picks_one_term(planner) ? 0 : terms <= MOST_PEAKS ? terms : SOME_PEAKS;
  for (int64_t i = 0; i < count; i++) {
    /* Else the last, the first, and those on either side of the last power of two. */
    int64_t power = INT64_C(1) << (g_bit_storage(terms - 1) - 1);
    const int64_t some[SOME_PEAKS] = {0, terms - 1, terms - 1 - power, terms - power};
    for (int sign = 0; sign < 2; sign++)
      add(planner, sizes, TW_DATA_PEAK, 2 * (count == terms ? i : some[i]) + sign, budget);
  }
}

static bool sums_integers(const CasePlanner *planner) {
  TwParams inputs = planner->subject->circuit.description->inputs;
  for (int i = 0; planner->reduces && !picks_one_term(planner) && i < inputs.count; i++)
    if (inputs.at[i].tensor && !tw_type_is_float(inputs.at[i].tensor->type))
      return true;
  return false;
}

static bool note_comparison(const TwExpr *expr, void *compares) {
  *(bool *)compares |= tw_op_is_comparison(expr->op);
  return true;
}

/* A count is often kept in narrow lanes, which overflow only when nearly every term passes. */
static void add_counts(CasePlanner *planner, TwBindings sizes) {
  bool compares = false;
  tw_expr_visit(planner->stage->value,
                &(TwVisitor){.enter_expr = note_comparison, .data = &compares});
  const TwEdgeSet *corners = &planner->edges->corners;
  for (int turn = 0; compares && turn < corners->period; turn++)
    tw_append(planner->arena, &planner->cases,
              (TwCase){sizes, {TW_DATA_UNIFORM, 0, turn, corners}, TW_LAYOUT_DENSE, short_budget});
}

static void add_long(CasePlanner *planner, TwBindings sizes) {
  add_telling(planner, sizes, long_budget);
  int64_t terms = count_terms(planner, sizes);
  if (terms > 100000) {
    if (sums_integers(planner) || picks_one_term(planner))
      add(planner, sizes, picks_one_term(planner) ? TW_DATA_PEAK : TW_DATA_EXTREMES,
          planner->stage->reducer == TW_OP_MIN, short_budget);
    return;
  }
  add_peaks(planner, sizes, short_budget);
  for (int turn = 0; sums_integers(planner) && terms % 2 && turn < 4; turn++)
    add(planner, sizes, TW_DATA_EXTREMES, turn, short_budget);
  if (sums_integers(planner) && terms > G_MAXUINT16 && terms % 2)
    add_counts(planner, sizes);
  /* Signs are all that a very long product can show, and half of the time they hide a factor. */
  for (int i = 0; planner->reduces && planner->stage->reducer == TW_OP_MUL && i < 4; i++)
    add_telling(planner, sizes, short_budget);
}

static void add_sweep(CasePlanner *planner, TwBindings sizes, TwValueSweep sweep, double budget) {
  double work = tw_kernel_count_work(planner->subject->circuit.description, sizes);
  work = MIN(work, short_budget) + TW_WORK_PER_CALL;
  for (int i = 0; i < sweep.count && i * work < budget; i++)
    tw_append(planner->arena, &planner->cases,
              (TwCase){sizes, sweep.at[i], i % 3 ? TW_LAYOUT_GAPS : TW_LAYOUT_DENSE, short_budget});
}

TwCases tw_list_cases(TwArena *arena, const TwSubject *subject, double effort) {
  const TwCircuit *circuit = &subject->circuit;
  const TwKernel *description = circuit->description;
  const TwStage *stage = circuit->stage;
  bool is_init = circuit->subject.mode == TW_CALL_INIT;
  TwLiterals literals = tw_find_literals(arena, circuit->subject.part.impl);
  CasePlanner planner = {arena, subject, stage, stage->reduction_axes.count > 0 && !is_init,
                         .edges = tw_edges_new(arena, description, literals)};
  TwLengths lengths = tw_list_lengths(arena, description, literals, effort);
  for (int i = 0; i < lengths.each.count; i++) {
    add(&planner, lengths.each.at[i], TW_DATA_WHOLE, 0, short_budget);
    add_telling(&planner, lengths.each.at[i], short_budget);
    add_peaks(&planner, lengths.each.at[i], short_budget);
  }
  /* Where sizes are few or fixed, the layouts need calls of their own. */
  for (int i = 0; i < 160 * effort; i++)
    add_telling(&planner, lengths.typical.at[i % lengths.typical.count], short_budget);
  for (int i = 0; effort >= 1 && i < 2 * lengths.typical.count; i++)
    tw_append(arena, &planner.cases,
              (TwCase){lengths.typical.at[i / 2], {.seed = i}, TW_LAYOUT_FAR, short_budget});
  /* Only `update` reads the earlier output. */
  const TwKernel *reader = circuit->subject.mode == TW_CALL_UPDATE ? circuit->kernel : description;
  TwValueSweep sweep = is_init ? (TwValueSweep){0} : tw_list_sweep(arena, reader, literals, 0);
  for (int i = 0; i < lengths.typical.count; i++)
    add_sweep(&planner, lengths.typical.at[i], sweep, effort * effort * sweep_budget);
  for (int i = 0; i < lengths.combined.count; i++)
    add_telling(&planner, lengths.combined.at[i], short_budget);
  for (int i = 0; i < lengths.longer.count; i++)
    add_long(&planner, lengths.longer.at[i]);
  return planner.cases;
}
