/* The description becomes loops over the pointers and strides that an impl is given, and the
 * emitter writes those. Its helpers go in the prelude, named after the intrinsic, so that they
 * cannot meet those of the file that the impl is later exported in. */
#include "codegen/emit/new-intrinsic.h"

#include "codegen/emit/stmt.h"
#include "core/advice/draft.h"
#include "core/ir/walk.h"

typedef struct {
  TwUnit *unit;
  const TwIntrinsic *intrinsic;
  GHashTable *strides; /* of each operand's tensor, as an array of expressions */
} ImplDraft;

static void name_given(TwUnit *unit, const void *key, const char *name, const char *format,
                       TwType type) {
  const char *declared = tw_arena_printf(unit->arena, format, tw_unit_type(unit, type, 1));
  const TwName *given = tw_names_add_local(unit->names, key, name, NULL, declared);
  g_assert(g_str_equal(given->name, name));
}

static void name_operand(const ImplDraft *draft, TwDemand demand) {
  TwArena *arena = draft->unit->arena;
  const TwTensor *tensor = demand.tensor;
  name_given(draft->unit, tensor, tensor->name, "const %s *", tensor->type);
  const TwExpr **strides = tw_new_array(arena, const TwExpr *, tensor->shape.count);
  for (int d = 0; d < tensor->shape.count; d++) {
    const TwVar *var =
        tw_var_new(arena, tw_arena_printf(arena, "%s_stride%d", tensor->name, d), TW_INDEX);
    name_given(draft->unit, var, var->name, "%s ", TW_INDEX);
    bool is_dense = d == tensor->shape.count - 1 && !demand.strided;
    strides[d] = is_dense ? tw_int(arena, 1) : tw_var(arena, var);
  }
  g_hash_table_insert(draft->strides, (void *)tensor, strides);
}

static void name_params(const ImplDraft *draft) {
  const TwKernel *description = draft->intrinsic->description;
  TwVars vars = description->sizes;
  for (int i = 0; i < description->inputs.count; i++)
    if (description->inputs.at[i].var)
      tw_append(draft->unit->arena, &vars, description->inputs.at[i].var);
  for (int i = 0; i < vars.count; i++)
    name_given(draft->unit, vars.at[i], vars.at[i]->name, "%s ", vars.at[i]->type);
  for (int i = 0; i < draft->intrinsic->demands.count; i++)
    name_operand(draft, draft->intrinsic->demands.at[i]);
}

static const TwExpr *flatten_load(const TwExpr *expr, void *data) {
  const ImplDraft *draft = data;
  TwArena *arena = draft->unit->arena;
  if (expr->op != TW_OP_LOAD)
    return expr;
  const TwExpr **strides = g_hash_table_lookup(draft->strides, expr->tensor);
  const TwExpr *offset = tw_int(arena, 0);
  for (int d = 0; d < expr->args.count; d++)
    offset = tw_add(arena, offset, tw_mul(arena, expr->args.at[d], strides[d]));
  return tw_load(arena, expr->tensor, TW_EXPRS(offset));
}

static const TwStmt *build_loops(ImplDraft *draft, const TwStage *stage) {
  TwArena *arena = draft->unit->arena;
  TwRewriter flattener = {arena, .after_expr = flatten_load, .data = draft};
  TwExprs element = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &element, tw_var(arena, stage->axes.at[i].var));
  const TwExpr *place = flatten_load(tw_load(arena, stage->tensor, element), draft);
  const TwExpr *value = tw_expr_rewrite(stage->value, &flattener);
  if (stage->reduction_axes.count > 0)
    value = tw_binary(arena, stage->reducer, place, value);
  const TwStmt *nest = tw_store(arena, (TwOrigin){0}, stage->tensor, place->args, value, NULL);
  for (int i = tw_stage_count_axes(stage) - 1; i >= 0; i--) {
    TwAxis axis = tw_stage_get_axis(stage, i);
    TwFor loop = {.var = axis.var, .begin = tw_int(arena, 0), .end = axis.extent};
    nest = tw_for(arena, (TwOrigin){0}, loop, nest);
  }
  return nest;
}

static void write_text(TwWriter *out, const char *keyword, const TwWriter *text) {
  if (text->lines.count == 0)
    return;
  tw_write_open(out, "%s \"\"\"", keyword);
  tw_write_verbatim(out, tw_writer_get_text(text, out->arena));
  out->depth--;
  tw_write(out, "\"\"\"");
}

static const char *write_impl(TwArena *arena, const TwIntrinsic *intrinsic) {
  g_autoptr(GHashTable) strides = g_hash_table_new(NULL, NULL);
  TwTarget target = tw_target_find("c99");
  TwUnit *unit = tw_unit_new(arena, &target);
  unit->prefix = intrinsic->description->name;
  unit->symbol = "body";
  ImplDraft draft = {unit, intrinsic, strides};
  name_params(&draft);
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  TwWriter loops = {.arena = arena, .depth = 3};
  tw_write_body((TwBody){.unit = unit, .out = &loops, .passages = arena},
                build_loops(&draft, stage));

  TwWriter prelude = {.arena = arena};
  for (int i = 0; i < unit->headers.count; i++)
    tw_write(&prelude, "#include <%s>", unit->headers.at[i]);
  tw_write_part(&prelude, &unit->helpers);
  tw_write_part(&prelude, &unit->parts);
  TwWriter impl = {.arena = arena, .depth = 1};
  tw_write_open(&impl, "impl generic {");
  write_text(&impl, "prelude", &prelude);
  write_text(&impl, stage->reduction_axes.count > 0 ? "update" : "body", &loops);
  tw_write_close(&impl);
  return tw_writer_get_text(&impl, arena);
}

bool tw_draft_intrinsic(TwArena *arena, const TwSchedule *schedule, const char *stage,
                        const char *loop, TwNewIntrinsic *draft, GError **error) {
  return tw_draft_from_region(arena, schedule, stage, loop, write_impl, draft, error);
}
