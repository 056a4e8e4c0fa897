#include "core/ir/attributes.h"

bool tw_strings_contain(TwStrings strings, const char *wanted) {
  for (int i = 0; i < strings.count; i++)
    if (g_str_equal(strings.at[i], wanted))
      return true;
  return false;
}

const TwVar *tw_func_find_var(const TwFunc *func, const char *name) {
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].var && g_str_equal(func->params.at[i].var->name, name))
      return func->params.at[i].var;
  return NULL;
}

bool tw_func_takes_tensor(const TwFunc *func, const TwTensor *tensor) {
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].tensor == tensor)
      return true;
  return false;
}

static int find_attr(const TwFunc *func, const char *name) {
  for (int i = 0; i < func->attrs.count; i++)
    if (g_str_equal(func->attrs.at[i].name, name))
      return i;
  return -1;
}

const char *tw_func_get_attr(const TwFunc *func, const char *name) {
  int index = find_attr(func, name);
  return index < 0 ? NULL : func->attrs.at[index].value;
}

const TwFunc *tw_func_set_attr(TwArena *arena, const TwFunc *func, TwAttr attr) {
  TwFunc *copy = tw_func_copy(arena, func);
  attr.name = tw_arena_strdup(arena, attr.name);
  attr.value = tw_arena_strdup(arena, attr.value);
  copy->attrs = tw_list_copy(arena, func->attrs);
  int index = find_attr(func, attr.name);
  if (index < 0)
    tw_append(arena, &copy->attrs, attr);
  else
    copy->attrs.at[index] = attr;
  return copy;
}

const TwFunc *tw_func_add_note(TwArena *arena, const TwFunc *func, const char *note) {
  if (tw_strings_contain(func->notes, note))
    return func;
  TwFunc *copy = tw_func_copy(arena, func);
  tw_append(arena, &copy->notes, tw_arena_strdup(arena, note));
  return copy;
}
