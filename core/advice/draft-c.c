/* Writes a description as plain ISO C, for the user to start from. It must stand alone in a `.tw`
 * file, so what C's operators lack of the language's meaning goes in helpers of its own. */
#include "core/advice/draft.h"

#include "core/intrinsics/description.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

#include <math.h>

typedef struct {
  TwArena *arena;
  const TwIntrinsic *intrinsic;
  TwStrings prelude; /* its lines */
} Writer;

#define TEXT(...) tw_arena_printf(writer->arena, __VA_ARGS__)

static const char *spell(Writer *writer, const TwExpr *expr);

static void need(Writer *writer, const char *line) {
  for (int i = 0; i < writer->prelude.count; i++)
    if (g_str_equal(writer->prelude.at[i], line))
      return;
  tw_append(writer->arena, &writer->prelude, line);
}

static const char *spell_type(Writer *writer, TwType type) {
  if (!tw_type_is_integer(type))
    return type == TW_BOOL ? "_Bool" : type == TW_F32 ? "float" : "double";
  return TEXT("%sint%d_t", tw_type_is_signed(type) ? "" : "u", 8 * tw_type_size(type));
}

static const char *spell_constant(Writer *writer, TwType type, TwValue value) {
  if (tw_type_is_float(type) && !isfinite(value.f)) {
    need(writer, "#include <math.h>");
    return isnan(value.f) ? "NAN" : value.f > 0 ? "INFINITY" : "-INFINITY";
  }
  if (type == TW_BOOL)
    return value.i ? "1" : "0";
  if (tw_type_is_integer(type) && tw_type_is_signed(type) && value.i == INT64_MIN)
    return "INT64_MIN";
  g_autofree char *digits = tw_value_format(type, value);
  return TEXT("%s%s", digits,
              type == TW_F32   ? "f"
              : type == TW_U32 ? "u"
              : type == TW_U64 ? "ull"
                               : "");
}

static bool is_bare(const TwExpr *expr) {
  if (expr->op == TW_OP_CONST)
    return tw_type_is_float(expr->type) ? !signbit(expr->value.f) : expr->value.i >= 0;
  return expr->op == TW_OP_VAR || expr->op == TW_OP_LOAD || expr->op == TW_OP_CAST ||
         expr->op > TW_OP_SELECT;
}

static const char *spell_operand(Writer *writer, const TwExpr *expr) {
  const char *text = spell(writer, expr);
  return is_bare(expr) ? text : TEXT("(%s)", text);
}

static const char *spell_load(Writer *writer, const TwExpr *load) {
  bool is_strided = false;
  for (int i = 0; i < writer->intrinsic->demands.count; i++)
    if (writer->intrinsic->demands.at[i].tensor == load->tensor)
      is_strided = writer->intrinsic->demands.at[i].strided;
  const char *name = load->tensor->name;
  const char *offset = "0";
  for (int d = 0; d < load->args.count; d++) {
    const char *term =
        d == load->args.count - 1 && !is_strided
            ? spell(writer, load->args.at[d])
            : TEXT("%s * %s_stride%d", spell_operand(writer, load->args.at[d]), name, d);
    if (d > 0 && d == load->args.count - 1 && !is_strided && load->args.at[d]->op > TW_OP_MUL)
      term = spell_operand(writer, load->args.at[d]);
    offset = d == 0 ? term : TEXT("%s + %s", offset, term);
  }
  return TEXT("%s[%s]", name, offset);
}

/* Calls a function of the prelude, which gives `result` in terms of its arguments x and y. */
static const char *call_helper(Writer *writer, const TwExpr *expr, const char *verb,
                               const char *result) {
  TwType from = expr->args.at[0]->type;
  const char *name =
      TEXT("%s_%s_%s", writer->intrinsic->description->name, verb, tw_type_name(from));
  const char *type = spell_type(writer, from);
  bool is_binary = expr->args.count == 2;
  need(writer, TEXT("static inline %s %s(%s x%s) {\n        return %s;\n      }",
                    spell_type(writer, expr->type), name, type,
                    is_binary ? TEXT(", %s y", type) : "", result));
  const char *x = spell(writer, expr->args.at[0]);
  return is_binary ? TEXT("%s(%s, %s)", name, x, spell(writer, expr->args.at[1]))
                   : TEXT("%s(%s)", name, x);
}

static const char *spell_cast(Writer *writer, const TwExpr *expr) {
  const TwExpr *value = expr->args.at[0];
  TwType type = expr->type;
  if (tw_type_is_integer(type) && tw_type_is_float(value->type)) {
    const char *low = spell_constant(writer, type, tw_type_lowest(type));
    const char *high = spell_constant(writer, type, tw_type_highest(type));
    const char *from = spell_type(writer, value->type);
    return call_helper(writer, expr, TEXT("%s_from", tw_type_name(type)),
                       TEXT("x != x ? 0 : x <= (%s)%s ? %s : x >= (%s)%s ? %s : (%s)x", from, low,
                            low, from, high, high, spell_type(writer, type)));
  }
  if (g_str_equal(tw_type_name(type), tw_type_name(value->type)))
    return spell_operand(writer, value);
  return TEXT("(%s)%s", spell_type(writer, type), spell_operand(writer, value));
}

static const char *spell_infix(Writer *writer, const TwExpr *expr) {
  const char *symbol = expr->op == TW_OP_AND   ? "&&"
                       : expr->op == TW_OP_OR  ? "||"
                       : expr->op == TW_OP_NOT ? "!"
                                               : tw_expr_get_operation(expr);
  const char *first = spell_operand(writer, expr->args.at[0]);
  return expr->args.count == 1
             ? TEXT("%s%s", expr->op == TW_OP_NEG ? "-" : symbol, first)
             : TEXT("%s %s %s", first, symbol, spell_operand(writer, expr->args.at[1]));
}

static const char *spell_float(Writer *writer, const TwExpr *expr) {
  if (expr->op < TW_OP_MIN)
    return spell_infix(writer, expr);
  need(writer, "#include <math.h>");
  const char *name = expr->op == TW_OP_ROUND
                         ? "nearbyint"
                         : TEXT("%s%s", expr->op <= TW_OP_ABS ? "f" : "", tw_op_name(expr->op));
  return TEXT("%s%s(%s%s)", name, expr->type == TW_F32 ? "f" : "", spell(writer, expr->args.at[0]),
              expr->args.count == 2 ? TEXT(", %s", spell(writer, expr->args.at[1])) : "");
}

/* Integers wrap, so their arithmetic is done unsigned. */
static const char *spell_integer(Writer *writer, const TwExpr *expr) {
  int bits = 8 * tw_type_size(expr->type);
  bool is_signed = tw_type_is_signed(expr->type);
  const char *type = spell_type(writer, expr->type);
  const char *x = bits == 64 ? "(uint64_t)x" : "(uint32_t)x";
  bool is_division = expr->op >= TW_OP_DIV && expr->op <= TW_OP_REM;
  int64_t divisor;
  if (is_division && !is_signed && tw_expr_is_int(expr->args.at[1], &divisor) && divisor != 0)
    return spell_infix(writer, expr);
  const char *minus_x = TEXT("(%s)(0 - %s)", type, x);
  switch (expr->op) {
  case TW_OP_MIN: return call_helper(writer, expr, "min", "x < y ? x : y");
  case TW_OP_MAX: return call_helper(writer, expr, "max", "x > y ? x : y");
  case TW_OP_ABS:
    return call_helper(writer, expr, "abs", is_signed ? TEXT("x < 0 ? %s : x", minus_x) : "x");
  case TW_OP_NEG: return call_helper(writer, expr, "neg", minus_x);
  case TW_OP_BIT_NOT: return TEXT("(%s)~%s", type, spell_operand(writer, expr->args.at[0]));
  case TW_OP_SHL:
    return call_helper(writer, expr, "shl", TEXT("(%s)(%s << (y & %d))", type, x, bits - 1));
  case TW_OP_SHR: return call_helper(writer, expr, "shr", TEXT("x >> (y & %d)", bits - 1));
  case TW_OP_DIV:
  case TW_OP_QUOT:
    return call_helper(
        writer, expr, "div",
        is_signed ? TEXT("y == 0 ? 0 : y == -1 ? %s : x / y - (x %% y != 0 && (x < 0) != (y < 0))",
                         minus_x)
                  : "y == 0 ? 0 : x / y");
  case TW_OP_MOD:
  case TW_OP_REM:
    return call_helper(
        writer, expr, "mod",
        is_signed ? "y == 0 || y == -1 ? 0 : x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0)"
                  : "y == 0 ? 0 : x % y");
  case TW_OP_ADD:
  case TW_OP_SUB:
  case TW_OP_MUL:
    if (expr->type == TW_INDEX || (!is_signed && bits >= 32))
      return spell_infix(writer, expr);
    if (bits < 32 && (expr->op != TW_OP_MUL || expr->type != TW_U16))
      return TEXT("(%s)(%s)", type, spell_infix(writer, expr));
    return TEXT("(%s)((uint%d_t)%s %s (uint%d_t)%s)", type, MAX(bits, 32),
                spell_operand(writer, expr->args.at[0]), tw_op_name(expr->op), MAX(bits, 32),
                spell_operand(writer, expr->args.at[1]));
  default: return spell_infix(writer, expr);
  }
}

static const char *spell(Writer *writer, const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_CONST: return spell_constant(writer, expr->type, expr->value);
  case TW_OP_VAR: return expr->var->name;
  case TW_OP_LOAD: return spell_load(writer, expr);
  case TW_OP_CAST: return spell_cast(writer, expr);
  case TW_OP_SELECT:
    return TEXT("%s ? %s : %s", spell_operand(writer, expr->args.at[0]),
                spell_operand(writer, expr->args.at[1]), spell_operand(writer, expr->args.at[2]));
  default:
    return expr->type == TW_BOOL          ? spell_infix(writer, expr)
           : tw_type_is_float(expr->type) ? spell_float(writer, expr)
                                          : spell_integer(writer, expr);
  }
}

static const char *spell_loops(Writer *writer, const TwStage *stage) {
  TwArena *arena = writer->arena;
  const char *text = "";
  TwExprs element = {0};
  int count = tw_stage_count_axes(stage);
  for (int i = 0; i < count; i++) {
    TwAxis axis = tw_stage_get_axis(stage, i);
    const char *name = axis.var->name;
    text = TEXT("%s%*sfor (int64_t %s = 0; %s < %s; %s++)\n", text, 6 + 2 * i, "", name, name,
                spell(writer, axis.extent), name);
    if (i < stage->axes.count)
      tw_append(arena, &element, tw_var(arena, axis.var));
  }
  const TwExpr *target = tw_load(arena, stage->tensor, element);
  const TwExpr *value = stage->value;
  const char *assignment = "=";
  if (stage->reduction_axes.count > 0 && stage->reducer == TW_OP_ADD &&
      tw_type_is_float(target->type))
    assignment = "+=";
  else if (stage->reduction_axes.count > 0)
    value = tw_binary(arena, stage->reducer, target, value);
  return TEXT("%s%*s%s %s %s;\n", text, 6 + 2 * count, "", spell(writer, target), assignment,
              spell(writer, value));
}

void tw_draft_append_impl(GString *out, const TwIntrinsic *intrinsic) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Writer writer = {.arena = arena, .intrinsic = intrinsic};
  const TwStage *stage = tw_intrinsic_get_stage(intrinsic);
  const char *loops = spell_loops(&writer, stage);
  g_string_append(out, "  impl generic {\n");
  for (int i = 0; i < writer.prelude.count; i++)
    g_string_append_printf(out, "%s      %s\n%s", i == 0 ? "    prelude \"\"\"\n" : "",
                           writer.prelude.at[i],
                           i == writer.prelude.count - 1 ? "    \"\"\"\n" : "");
  g_string_append_printf(out, "    %s \"\"\"\n%s    \"\"\"\n  }\n",
                         stage->reduction_axes.count > 0 ? "update" : "body", loops);
}
