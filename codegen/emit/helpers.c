#include "codegen/emit/helpers.h"

#include "codegen/emit/fragment.h"
#include "codegen/emit/machine-code.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/templates.h"

#include <string.h>

typedef struct {
  TwUnit *unit;
  TwType from;
  TwType type;
  int lanes;
  const TwExpr *call; /* a TW_OP_INSTRUCTION, which has operands of its own; or NULL */
} Instance;

static TwHelperShape get_shape(const Instance *instance, const char *name) {
  const TwExpr *call = instance->call;
  TwHelperShape shape = {name, .result = {instance->type, call ? call->lanes : instance->lanes}};
  for (int i = 0; i < (int)G_N_ELEMENTS(shape.operands); i++)
    shape.operands[i] = call && i < call->args.count
                            ? (TwVectorType){call->args.at[i]->type, call->args.at[i]->lanes}
                            : (TwVectorType){instance->from, instance->lanes};
  return shape;
}

static TwType twice_as_wide(TwType type) {
  return tw_integer_type(2 * tw_type_size(type), tw_type_is_signed(type));
}

static bool suits(const TwTemplate *template, const Instance *instance) {
  const TwTarget *target = instance->unit->target;
  TwType type = instance->type;
  int use = template->use, bytes = instance->lanes * tw_type_size(type);
  TwFeatures needs = use & TW_ON_AVX512 ? TW_WITH(AVX512VL) : use & TW_ON_AVX2 ? TW_WITH(AVX2) : 0;
  if (needs && !(tw_target_has(target, needs) && bytes >= 16 && bytes <= target->vector_bytes))
    return false;
  if (use & (TW_FOR_F32 | TW_FOR_F64))
    return type == (use & TW_FOR_F32 ? TW_F32 : TW_F64);
  return tw_type_is(type, use) &&
         (!(use & TW_ON_NEON) || target->architecture == TW_ARCHITECTURE_ARM);
}

static const TwTemplate *search(const TwTemplate *list, const char *name,
                                const Instance *instance) {
  for (; list->name; list++)
    if (g_str_equal(list->name, name) && suits(list, instance))
      return list;
  return NULL;
}

static const TwTemplate *find_template(const char *name, const Instance *instance) {
  static const TwTemplate *const scalars[] = {tw_scalar_templates, tw_scalar_bits_templates, NULL};
  static const TwTemplate *const vectors[] = {tw_vector_templates,      tw_integer_templates,
                                              tw_vector_math_templates, tw_vector_angle_templates,
                                              tw_vector_bits_templates, NULL};
  const TwTemplate *found = NULL;
  for (const TwTemplate *const *list = instance->lanes == 1 ? scalars : vectors; *list && !found;
       list++)
    found = search(*list, name, instance);
  return found;
}

static const char *spell_limit(const Instance *instance, TwType as, bool is_highest) {
  TwType type = instance->type;
  TwValue limit = is_highest ? tw_type_highest(type) : tw_type_lowest(type);
  return tw_c_literal(instance->unit, as, tw_value_cast(type, as, limit)).text;
}

static const char *repeat_x(TwArena *arena, int lanes) {
  g_autoptr(GString) text = g_string_new("x");
  for (int i = 1; i < lanes; i++)
    g_string_append(text, i % 16 ? ", x" : ",\n      x");
  return tw_arena_strdup(arena, text->str);
}

/* Lanes of less than 4 bytes are exchanged in words, and then by shifts. */
static TwType get_exchanged_type(const Instance *instance) {
  return tw_type_size(instance->type) < 4 ? TW_U32 : instance->type;
}

static const char *spell_exchange(const Instance *instance, int distance) {
  TwUnit *unit = instance->unit;
  TwType type = get_exchanged_type(instance);
  int bytes = tw_type_size(type);
  int lanes = instance->lanes * tw_type_size(instance->type) / bytes;
  const char *words = tw_unit_type(unit, type, lanes);
  if (distance < bytes)
    return tw_arena_printf(unit->arena, "($T)((%s)a >> %d)", words, 8 * distance);
  bool is_own = type == instance->type;
  const char *source = is_own ? "a" : tw_arena_printf(unit->arena, "((%s)a)", words);
  g_autoptr(GString) text = g_string_new(is_own ? "" : "($T)");
  g_string_append_printf(text, "(%s){", words);
  for (int i = 0; i < lanes; i++)
    g_string_append_printf(text, "%s%s[%d]",
                           i == 0                 ? ""
                           : i % (is_own ? 8 : 4) ? ", "
                                                  : ",\n      ",
                           source, i ^ (distance / bytes));
  return tw_arena_printf(unit->arena, "%s}", text->str);
}

/* The template, with a copy of the line of $Y for each distance. */
static const char *repeat_exchanges(const Instance *instance, const char *text) {
  const char *mark = strstr(text, "$Y");
  if (!mark)
    return text;
  const char *start = g_strrstr_len(text, mark - text, "\n");
  const char *end = strchr(mark, '\n');
  int bytes = tw_type_size(instance->type);
  g_autoptr(GString) all = g_string_new_len(text, start - text);
  for (int distance = bytes * instance->lanes / 2; distance >= bytes; distance /= 2)
    g_string_append_printf(all, "%.*s%s%.*s", (int)(mark - start), start,
                           spell_exchange(instance, distance), (int)(end - mark - 2), mark + 2);
  return tw_arena_printf(instance->unit->arena, "%s%s", all->str, end);
}

static const char *spell(const Instance *instance, char letter) {
  TwUnit *unit = instance->unit;
  TwArena *arena = unit->arena;
  TwType type = instance->type;
  int bytes = tw_type_size(type);
  int lanes = instance->lanes;
  TwFloatFormat format = tw_types[type].format;
  TwHelperShape shape = get_shape(instance, NULL);
  int from_bytes = shape.operands[0].lanes * tw_type_size(shape.operands[0].type);
  switch (letter) {
  case 'T': return tw_unit_type(unit, type, lanes);
  case 'E': return tw_unit_type(unit, type, 1);
  case 'N': return tw_arena_printf(arena, "%d", lanes);
  case 'B': return tw_arena_printf(arena, "%d", 8 * bytes);
  case 'P': return tw_arena_printf(arena, "%d", format.precision - 1);
  case 'I':
  case 'J': return tw_arena_printf(arena, "%d", (format.max_exponent - 1) << (letter == 'J'));
  case 'M': return tw_unit_type(unit, tw_integer_type(bytes, true), lanes);
  case 'U': return tw_unit_type(unit, tw_integer_type(bytes, false), lanes);
  case 'W': return tw_unit_type(unit, bytes < 4 ? TW_I32 : type, lanes);
  case 'F': return tw_unit_type(unit, instance->from, shape.operands[0].lanes);
  case 'K': return tw_unit_type(unit, shape.operands[1].type, shape.operands[1].lanes);
  case 'D': return tw_unit_type(unit, twice_as_wide(type), lanes / 2);
  case 'Q': return tw_unit_type(unit, tw_integer_type(2 * bytes, false), lanes / 2);
  case 'w': return tw_unit_type(unit, tw_integer_type(from_bytes, false), 1);
  case 'v':
    return tw_unit_type(unit, tw_integer_type(from_bytes, false), bytes * lanes / from_bytes);
  case 'y':
    return bytes >= 4 ? "a[0]"
                      : tw_arena_printf(arena, "(%s)((%s)a)[0]", tw_unit_type(unit, type, 1),
                                        tw_unit_type(unit, TW_U32, bytes * lanes / 4));
  case 'G': return tw_unit_type(unit, tw_integer_type(tw_type_size(instance->from), true), lanes);
  case 'f': return tw_c_suffixes(type).suffix;
  case 'l':
  case 'h': return spell_limit(instance, type, letter == 'h');
  case 'L':
  case 'H': return spell_limit(instance, instance->from, letter == 'H');
  case 'S': return tw_c_suffixes(type).x86;
  /* With a wider -march, "v" would allow registers that only AVX-512 can name. */
  case 'r': return tw_target_has(unit->target, TW_WITH(AVX512VL)) ? "v" : "x";
  case 'X': return repeat_x(arena, lanes);
  default: return "$";
  }
}

/* Reads what follows an `@`, and returns the name that it stands for. */
static const char *refer(const Instance *instance, const char *own_name, const char **text) {
  char scope = **text;
  *text += scope == '.' || scope == '<' || scope == '>';
  size_t length = strspn(*text, G_CSET_a_2_z G_CSET_DIGITS "_");
  g_autofree char *name = g_strndup(*text, length);
  *text += length;
  if (length == 0)
    return own_name;
  if (scope == '>')
    return tw_helper(instance->unit, name, twice_as_wide(instance->type), instance->lanes / 2);
  return tw_helper(instance->unit, name, scope == '<' ? instance->from : instance->type,
                   scope == '.' ? 1 : instance->lanes);
}

/* See tw_write_guarded. */
static void guard_body(GString *code) {
  g_string_insert(code, strstr(code->str, "{\n") - code->str + 2, "  TW_BEGIN\n");
  g_string_insert(code, (gssize)code->len - 1, "  TW_END\n");
}

/* Leaves the template's own body for the processors that lack the instruction. */
static void add_machine_code(const Instance *instance, const TwTemplate *template, GString *code) {
  TwHelperShape shape = get_shape(instance, template->name);
  const char *branches = tw_write_machine_code(instance->unit, &shape);
  if (!branches)
    return;
  g_string_insert(code, (gssize)code->len - 1, "#endif\n");
  g_string_insert(code, strstr(code->str, "{\n") - code->str + 2,
                  tw_arena_printf(instance->unit->arena, "%s#else\n", branches));
  if (strchr(strchr(template->text, '@') + 1, '@'))
    instance->unit->quiet |= TW_QUIET_UNUSED;
}

static void write_definition(const Instance *instance, const TwTemplate *template,
                             const char *name) {
  TwUnit *unit = instance->unit;
  tw_unit_include(unit, template->header);
  unit->has_vector_helpers |= instance->lanes > 1;
  g_autoptr(GString) code = g_string_new(instance->lanes > 1 ? "TW_INLINE " : "static inline ");
  if (instance->lanes == 1)
    g_string_append(code, tw_unit_plain_prefix(unit));
  for (const char *text = repeat_exchanges(instance, template->text); *text;) {
    char next = *text++;
    if (next == '$')
      g_string_append(code, spell(instance, *text++));
    else if (next == '@')
      g_string_append(code, refer(instance, name, &text));
    else
      g_string_append_c(code, next);
  }
  if (unit->has_floats && tw_type_is_float(instance->from) && !(template->use & TW_MOVES_BITS))
    guard_body(code);
  add_machine_code(instance, template, code);
  tw_append(unit->arena, &unit->helper_names, name);
  tw_write_gap(&unit->helpers);
  tw_write_verbatim(&unit->helpers, code->str);
}

static const char *define(const Instance *instance, const char *template_name, const char *name) {
  TwUnit *unit = instance->unit;
  TwStackCount *stack = &unit->stack;
  TwHelperShape shape = get_shape(instance, template_name);
  unit->has_target_code |= instance->lanes > 1 || tw_has_machine_code(unit->target, &shape);
  if (!tw_unit_should_define(unit, name)) {
    stack->bytes += GPOINTER_TO_INT(g_hash_table_lookup(stack->helpers, name));
    return name;
  }
  const TwTemplate *template = find_template(template_name, instance);
  if (!template) /* test-tables.c asks for each that the language can need */
    g_error("The helper %s has no template for %d lanes of %s.", template_name, instance->lanes,
            tw_type_name(instance->type));
  int64_t before = stack->bytes;
  write_definition(instance, template, name);
  bool narrows = tw_type_size(instance->from) > tw_type_size(instance->type);
  tw_stack_count_text(unit, repeat_exchanges(instance, template->text),
                      narrows ? instance->from : instance->type, instance->lanes);
  g_hash_table_insert(stack->helpers, (char *)name, GINT_TO_POINTER(stack->bytes - before));
  return name;
}

static const char *name_type(TwUnit *unit, TwType type, int lanes) {
  return lanes > 1 ? tw_arena_printf(unit->arena, "%sx%d", tw_type_name(type), lanes)
                   : tw_type_name(type);
}

bool tw_has_helper(TwUnit *unit, const char *name, TwType type, int lanes) {
  return find_template(name, &(Instance){unit, type, type, .lanes = lanes}) != NULL;
}

const char *tw_helper(TwUnit *unit, const char *name, TwType type, int lanes) {
  if (type == TW_INDEX && lanes == 1)
    return tw_plain_helper(unit, name);
  type = type == TW_INDEX ? TW_I64 : type;
  return define(
      &(Instance){unit, type, type, .lanes = lanes}, name,
      tw_arena_printf(unit->arena, "%s_%s_%s", unit->prefix, name, name_type(unit, type, lanes)));
}

const char *tw_conversion_helper(TwUnit *unit, const char *name, TwType from, TwType type,
                                 int lanes) {
  return define(&(Instance){unit, from, type, .lanes = lanes}, name,
                tw_arena_printf(unit->arena, "%s_%s_%s_to_%s", unit->prefix, name,
                                tw_type_name(from), name_type(unit, type, lanes)));
}

const char *tw_instruction_helper(TwUnit *unit, const TwExpr *instruction) {
  const TwExpr *first = instruction->args.at[0];
  int lanes = instruction->lanes > 1 ? instruction->lanes : first->lanes;
  const char *types = name_type(unit, instruction->type, lanes);
  if (first->type != instruction->type || first->lanes != lanes)
    types =
        tw_arena_printf(unit->arena, "%s_to_%s", name_type(unit, first->type, first->lanes), types);
  return define(&(Instance){unit, first->type, instruction->type, lanes, instruction},
                instruction->callee,
                tw_arena_printf(unit->arena, "%s_%s_%s", unit->prefix, instruction->callee, types));
}

const char *tw_resize_helper(TwUnit *unit, TwType from, TwType type, int lanes) {
  const char *name = tw_type_size(type) > tw_type_size(from) ? "widen" : "truncate";
  TwHelperShape shape = {name, {type, lanes}, {{from, lanes}}};
  return tw_has_machine_code(unit->target, &shape)
             ? tw_conversion_helper(unit, name, from, type, lanes)
             : NULL;
}

const char *tw_plain_helper(TwUnit *unit, const char *name) {
  return define(&(Instance){unit, TW_INDEX, TW_INDEX, .lanes = 1}, name,
                tw_arena_printf(unit->arena, "%s_%s", unit->prefix, name));
}
