#include "codegen/emit/user-text.h"

#include "codegen/emit/reserved.h"
#include "core/ir/attributes.h"

#define INCLUDE "#\\s*include\\s*"
/* The names of their functions show the types. */
#define VECTOR_HEADER "<(\\w+intrin|arm_\\w+)\\.h>"
/* Any other that is not of ISO C may hold anything. */
#define FOREIGN_HEADER                                                                             \
  INCLUDE "(?!\\s|" VECTOR_HEADER                                                                  \
          "|<(std\\w+|assert|complex|float|inttypes|limits|math|string)\\.h>)"
#define FRACTION "(?<![\\w.])(\\d+\\.\\d*(e[-+]?\\d+)?|\\.\\d+|\\d+e[-+]?\\d+|0x[\\w.]+p[-+]?\\d+)"

static const char may_hold_floats[] =
    FOREIGN_HEADER "|float(?!64)|_Float32|f32|_[ps]s\\b|\\w\\wf\\s*\\(|" FRACTION "f";
static const char may_hold_doubles[] =
    FOREIGN_HEADER "|double|[fF]loat64|f64|_[ps]d\\b|\\bM_[A-Z0-9]|" FRACTION "(?![\\w.])";

static bool has(const char *text, const char *pattern) {
  return text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Adds the first group of each match, unless `found` has it. */
static void find_all(TwArena *arena, const char *text, const char *pattern, TwStrings *found) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(regex, text ? text : "", 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL))
    tw_strings_add_once(arena, found, tw_arena_adopt(arena, g_match_info_fetch(match, 1), g_free));
}

/* False if there is nothing new in it. */
static bool record(TwUnit *unit, const char *text) {
  int count = unit->names->user_text.count;
  tw_strings_add_once(unit->arena, &unit->names->user_text, text);
  return unit->names->user_text.count > count;
}

static bool calls_double_math(TwArena *arena, const char *text) {
  TwStrings callees = {0};
  find_all(arena, text, "(\\w+)\\s*\\(", &callees);
  for (int i = 0; i < callees.count; i++)
    if (tw_c_name_is_math(callees.at[i]) &&
        (!g_str_has_suffix(callees.at[i], "f") || g_str_equal(callees.at[i], "erf")))
      return true;
  return false;
}

static void note_type(TwUnit *unit, TwType type, bool is_users) {
  unit->has_floats |= tw_type_is_float(type);
  unit->user_text_floats |= (is_users && tw_type_is_float(type)) << type;
}

void tw_add_user_text(TwUnit *unit, const char *text) {
  text = tw_includes_get_text(unit->includes, text);
  if (!record(unit, text))
    return;
  unit->has_user_text = true;
  find_all(unit->arena, text, INCLUDE "\"([^\"\\n]+)\"", &unit->user_headers);
  if (has(text, may_hold_floats))
    note_type(unit, TW_F32, true);
  if (has(text, may_hold_doubles) || calls_double_math(unit->arena, text))
    note_type(unit, TW_F64, true);
}

void tw_add_user_prelude(TwUnit *unit, const char *prelude) {
  prelude = tw_includes_get_text(unit->includes, prelude);
  if (!prelude || tw_strings_contain(unit->preludes, prelude))
    return;
  tw_add_user_text(unit, prelude);
  tw_append(unit->arena, &unit->preludes, prelude);
  unit->has_user_prelude = true;
  unit->has_user_functions |= has(prelude, "\\)\\s*\\{|" FOREIGN_HEADER);
  unit->has_user_vector_header |= has(prelude, INCLUDE VECTOR_HEADER);
  if (has(prelude, "[{=]|" INCLUDE "\""))
    tw_append(unit->arena, &unit->preludes_to_guard, prelude);
}

/* The library's own preludes define only names that start with `tw_`. */
static void add_library_text(TwUnit *unit, const char *prelude, const char *text) {
  unit->stack.calls_library = true;
  record(unit, text);
  if (record(unit, prelude))
    find_all(unit->arena, prelude, "\\b(tw_\\w+)", &unit->helper_names);
  tw_strings_add_once(unit->arena, &unit->preludes, prelude);
}

void tw_add_intrinsic_text(TwUnit *unit, const TwCall *call, const char *text) {
  bool is_builtin = call->intrinsic->is_builtin;
  if (is_builtin) {
    add_library_text(unit, call->impl->prelude, text);
  } else {
    tw_add_user_prelude(unit, call->impl->prelude);
    tw_add_user_text(unit, text);
  }
  for (int i = 0; i < call->operands.count; i++)
    note_type(unit, call->operands.at[i].formal->type, !is_builtin);
  for (int i = 0; i < call->scalars.count; i++)
    note_type(unit, call->scalars.at[i]->type, !is_builtin);
  TwTensors tables = call->intrinsic->description->constants;
  for (int i = 0; i < tables.count; i++)
    note_type(unit, tables.at[i]->type, !is_builtin);
}

TwStrings tw_list_static_names(TwArena *arena, const char *text) {
  TwStrings names = {0};
  find_all(arena, text,
           "(?m)^[\\w "
           "\\t]*\\bstatic\\s(?:__attribute__\\s*\\(\\((?:[^()]|\\([^()]*\\))*\\)\\)|[\\w\\s*])*?"
           "\\b(?!__attribute__)(\\w+)\\s*[(=;[]",
           &names);
  return names;
}
