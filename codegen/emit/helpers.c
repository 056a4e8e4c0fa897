#include "codegen/emit/helpers.h"

#include "codegen/emit/fragment.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/templates.h"

#include <string.h>

typedef struct {
  TwUnit *unit;
  TwType from;
  TwType type;
  int lanes;
} Instance;

static bool suits(const TwTemplate *template, const Instance *instance) {
  const TwTarget *target = instance->unit->target;
  TwType type = instance->type;
  int use = template->use, bytes = instance->lanes * tw_type_size(type);
  TwFeatures needs = use & TW_ON_AVX512 ? TW_WITH(AVX512VL) : use & TW_ON_AVX2 ? TW_WITH(AVX2) : 0;
  if (needs && !(tw_target_has(target, needs) && bytes >= 16 && bytes <= target->vector_bytes))
    return false;
  if (use & (TW_FOR_F32 | TW_FOR_F64))
    return type == (use & TW_FOR_F32 ? TW_F32 : TW_F64);
  return tw_type_is(type, use) && !(use & TW_BELOW_64_BITS && tw_type_size(type) == 8);
}

static const TwTemplate *search(const TwTemplate *list, const char *name,
                                const Instance *instance) {
  for (; list->name; list++)
    if (g_str_equal(list->name, name) && suits(list, instance))
      return list;
  return NULL;
}

static const TwTemplate *find_template(const char *name, const Instance *instance) {
  if (instance->lanes == 1)
    return search(tw_scalar_templates, name, instance);
  const TwTemplate *found = search(tw_vector_templates, name, instance);
  return found ? found : search(tw_vector_math_templates, name, instance);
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

static const char *spell(const Instance *instance, char letter) {
  TwUnit *unit = instance->unit;
  TwArena *arena = unit->arena;
  TwType type = instance->type;
  int bytes = tw_type_size(type);
  int lanes = instance->lanes;
  TwFloatFormat format = tw_types[type].format;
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
  case 'F': return tw_unit_type(unit, instance->from, lanes);
  case 'G': return tw_unit_type(unit, tw_integer_type(tw_type_size(instance->from), true), lanes);
  case 'f': return tw_c_suffixes(type).suffix;
  case 'l':
  case 'h': return spell_limit(instance, type, letter == 'h');
  case 'L':
  case 'H': return spell_limit(instance, instance->from, letter == 'H');
  case 'S': return tw_c_suffixes(type).x86;
  case 'Z':
    return tw_arena_printf(arena, "%cx%c%c", tw_type_is_signed(instance->from) ? 's' : 'z',
                           tw_c_suffixes(instance->from).x86[1], tw_c_suffixes(type).x86[1]);
  /* With a wider -march, "v" would allow registers that only AVX-512 can name. */
  case 'r': return tw_target_has(unit->target, TW_WITH(AVX512VL)) ? "v" : "x";
  case 'X': return repeat_x(arena, lanes);
  default: return "$";
  }
}

/* Reads what follows an `@`, and returns the name that it stands for. */
static const char *refer(const Instance *instance, const char *own_name, const char **text) {
  char scope = **text;
  *text += scope == '.' || scope == '<';
  size_t length = strspn(*text, G_CSET_a_2_z G_CSET_DIGITS "_");
  g_autofree char *name = g_strndup(*text, length);
  *text += length;
  if (length == 0)
    return own_name;
  return tw_helper(instance->unit, name, scope == '<' ? instance->from : instance->type,
                   scope == '.' ? 1 : instance->lanes);
}

/* See tw_write_guarded. */
static void guard_body(GString *code) {
  g_string_insert(code, strstr(code->str, "{\n") - code->str + 2, "  TW_BEGIN\n");
  g_string_insert(code, (gssize)code->len - 1, "  TW_END\n");
}

static void write_definition(const Instance *instance, const TwTemplate *template,
                             const char *name) {
  TwUnit *unit = instance->unit;
  tw_unit_include(unit, template->header);
  unit->has_vector_helpers |= instance->lanes > 1;
  g_autoptr(GString) code = g_string_new(instance->lanes > 1 ? "TW_INLINE " : "static inline ");
  if (instance->lanes == 1)
    g_string_append(code, tw_unit_plain_prefix(unit));
  for (const char *text = template->text; *text;) {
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
  tw_append(unit->arena, &unit->helper_names, name);
  tw_write_gap(&unit->helpers);
  tw_write_verbatim(&unit->helpers, code->str);
}

static const char *define(const Instance *instance, const char *template_name, const char *name) {
  TwUnit *unit = instance->unit;
  TwStackCount *stack = &unit->stack;
  unit->has_target_code |= instance->lanes > 1;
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
  tw_stack_count_text(unit, template->text, narrows ? instance->from : instance->type,
                      instance->lanes);
  g_hash_table_insert(stack->helpers, (char *)name, GINT_TO_POINTER(stack->bytes - before));
  return name;
}

static const char *name_type(TwUnit *unit, TwType type, int lanes) {
  return lanes > 1 ? tw_arena_printf(unit->arena, "%sx%d", tw_type_name(type), lanes)
                   : tw_type_name(type);
}

bool tw_has_helper(TwUnit *unit, const char *name, TwType type, int lanes) {
  return find_template(name, &(Instance){unit, type, type, lanes}) != NULL;
}

const char *tw_helper(TwUnit *unit, const char *name, TwType type, int lanes) {
  if (type == TW_INDEX && lanes == 1)
    return tw_plain_helper(unit, name);
  type = type == TW_INDEX ? TW_I64 : type;
  return define(
      &(Instance){unit, type, type, lanes}, name,
      tw_arena_printf(unit->arena, "%s_%s_%s", unit->prefix, name, name_type(unit, type, lanes)));
}

const char *tw_conversion_helper(TwUnit *unit, const char *name, TwType from, TwType type,
                                 int lanes) {
  return define(&(Instance){unit, from, type, lanes}, name,
                tw_arena_printf(unit->arena, "%s_%s_%s_to_%s", unit->prefix, name,
                                tw_type_name(from), name_type(unit, type, lanes)));
}

const char *tw_plain_helper(TwUnit *unit, const char *name) {
  return define(&(Instance){unit, TW_INDEX, TW_INDEX, 1}, name,
                tw_arena_printf(unit->arena, "%s_%s", unit->prefix, name));
}
