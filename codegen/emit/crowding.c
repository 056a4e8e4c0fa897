/* A tile of 6 by 16 floats takes 15 of AVX2's 16 registers. gcc then often keeps one accumulator in
 * memory, which halves the speed. It has two reasons, and each has its cure.
 *
 * It may pick a form of the fused multiply-add that overwrites a factor, so that the sums wander
 * through the registers and need one more. The helper `add_product` names the other form.
 *
 * It may give a register to a value that only lives across the loop, such as the zero of a ReLU
 * that follows. So the loop is followed by an empty piece of assembly that reads the accumulators
 * and overwrites all other registers. */
#include "codegen/emit/crowding.h"

#include "codegen/emit/helpers.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/tables.h"
#include "codegen/emit/vector.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

enum {
  MOST_SPARE = 6,     /* registers beside the accumulators, in a loop that is crowded */
  LEAST_SPARE = 2,    /* in one that can run without spilling at all */
  MOST_OPERANDS = 30, /* of a piece of assembly, in gcc */
};

typedef struct {
  TwUnit *unit;
  TwExprs accumulators;
  bool is_plain; /* it has no loop or call inside, and its accumulators are of one type */
} CrowdSurvey;

static bool find_accumulators(const TwStmt *stmt, void *data) {
  CrowdSurvey *survey = data;
  TwUnit *unit = survey->unit;
  survey->is_plain &= stmt->kind != TW_STMT_FOR && stmt->kind != TW_STMT_CALL &&
                      stmt->kind != TW_STMT_ALLOC && !tw_stmt_drives_device(stmt);
  if (!survey->is_plain || stmt->kind != TW_STMT_STORE)
    return survey->is_plain;
  const TwTensor *buffer = stmt->store.buffer;
  int lanes = stmt->store.value->lanes;
  if (lanes * tw_type_size(buffer->type) != unit->target->vector_bytes ||
      tw_name_tensor(unit, buffer)->lanes != lanes)
    return true;
  const TwExpr *element = tw_store_get_target(unit->arena, stmt);
  if (tw_exprs_find(survey->accumulators, element) < 0)
    tw_append(unit->arena, &survey->accumulators, element);
  survey->is_plain = survey->accumulators.at[0]->type == element->type;
  return true;
}

static const char *define_eviction(TwUnit *unit, const TwExpr *model, int count) {
  TwArena *arena = unit->arena;
  const char *name = tw_arena_printf(arena, "%s_keep_only_%d_%sx%d", unit->prefix, count,
                                     tw_type_name(model->type), model->lanes);
  if (!tw_unit_should_define(unit, name))
    return name;
  const char *type = tw_unit_type(unit, model->type, model->lanes);
  TwStrings params = {0}, kept = {0}, spare = {0}, unused = {0};
  for (int i = 0; i < count; i++) {
    tw_append(arena, &params, tw_arena_printf(arena, "%s a%d", type, i));
    tw_append(arena, &kept, tw_arena_printf(arena, "\"x\"(a%d)", i));
    tw_append(arena, &unused, tw_arena_printf(arena, "(void)a%d", i));
  }
  int spare_count = unit->target->registers - count;
  for (int i = 0; i < spare_count; i++)
    tw_append(arena, &spare, tw_arena_printf(arena, "\"=&x\"(spare[%d])", i));
  unit->has_vector_helpers = true;
  tw_append(arena, &unit->helper_names, name);
  TwWriter *out = &unit->helpers;
  tw_write_gap(out);
  tw_write(out, "/* Takes all else out of the registers, or gcc might spill one of these. */");
  tw_write_open(out, "TW_INLINE void %s(%s) {", name, tw_join(arena, params, ", "));
  tw_write_directive(out,
                     "#if !defined(TW_PORTABLE) && !defined(__clang__) && defined(__x86_64__)");
  tw_write(out, "%s spare[%d];", type, spare_count);
  tw_write(out, "__asm__ __volatile__(\"\" : %s : %s);", tw_join(arena, spare, ", "),
           tw_join(arena, kept, ", "));
  tw_write_directive(out, "#else");
  tw_write(out, "%s;", tw_join(arena, unused, ", "));
  tw_write_directive(out, "#endif");
  tw_write_close(out);
  return name;
}

TwExprs tw_list_crowded_accumulators(TwUnit *unit, const TwStmt *loop) {
  const TwTarget *target = unit->target;
  if (!loop->loop.is_reduction || !tw_target_has(target, TW_WITH(AVX2) | TW_WITH(FMA)) ||
      target->registers > MOST_OPERANDS || unit->is_unfused)
    return (TwExprs){0};
  CrowdSurvey survey = {unit, .is_plain = true};
  tw_stmt_visit(loop->body, &(TwVisitor){find_accumulators, .data = &survey});
  int spare = target->registers - survey.accumulators.count;
  bool is_crowded = survey.is_plain && spare >= LEAST_SPARE && spare <= MOST_SPARE;
  return is_crowded ? survey.accumulators : (TwExprs){0};
}

const char *tw_c_crowded_sum(TwUnit *unit, TwExprs accumulators, const TwExpr *value) {
  if (value->op != TW_OP_ADD || !tw_type_is_float(value->type) ||
      value->args.at[1]->op != TW_OP_MUL || tw_exprs_find(accumulators, value->args.at[0]) < 0)
    return NULL;
  TwExprs factors = value->args.at[1]->args;
  const char *sum = tw_c_value(unit, value->args.at[0]).text;
  const char *first = tw_c_value(unit, factors.at[0]).text;
  const char *second = tw_c_value(unit, factors.at[1]).text;
  return tw_arena_printf(unit->arena, "%s(%s, %s, %s)",
                         tw_helper(unit, "add_product", value->type, value->lanes), sum, first,
                         second);
}

void tw_write_eviction(TwUnit *unit, TwWriter *out, TwExprs accumulators) {
  if (accumulators.count == 0)
    return;
  const TwExpr *model = accumulators.at[0];
  TwStrings args = {0};
  for (int i = 0; i < accumulators.count; i++)
    tw_append(unit->arena, &args, tw_c_value(unit, accumulators.at[i]).text);
  for (int i = 0; i < unit->target->registers; i++)
    tw_stack_count_value(unit, model->type, model->lanes);
  tw_write(out, "%s(%s);", define_eviction(unit, model, accumulators.count),
           tw_join(unit->arena, args, ", "));
}
