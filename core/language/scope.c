#include "core/language/scope.h"

enum { MOST_CALLS_NAMED = 4 };

bool tw_name_calls(GError **error, const TwCallFrame *call) {
  if (!error || !call)
    return false;
  GString *text = g_string_new((*error)->message);
  const char *file = tw_error_get_location(*error)->file;
  for (int count = 1; call; call = call->caller.call, count++) {
    const TwLocation *where = &call->name->where;
    if (count >= MOST_CALLS_NAMED && call->caller.call)
      continue;
    g_autofree char *other = where->file != NULL && g_strcmp0(where->file, file) != 0
                                 ? g_filename_display_name(where->file)
                                 : NULL;
    g_string_append_c(text, ' ');
    if (other)
      g_string_append_printf(text, _("In %s, called on line %d, column %d of %s."),
                             call->name->text, where->line, where->column, other);
    else
      g_string_append_printf(text, _("In %s, called on line %d, column %d."), call->name->text,
                             where->line, where->column);
  }
  g_free((*error)->message);
  (*error)->message = g_string_free(text, false);
  return false;
}

static guint find_bucket(const char *name) {
  return g_str_hash(name) % TW_SYMBOL_BUCKETS;
}

const TwSymbol *tw_kernel_scope_find(const TwKernelScope *scope, const char *name) {
  const TwSymbol *symbol = scope->symbols ? scope->symbols->newest[find_bucket(name)] : NULL;
  while (symbol && !g_str_equal(symbol->name->text, name))
    symbol = symbol->next_in_bucket;
  return symbol;
}

const TwDefinition *tw_kernel_scope_find_definition(const TwKernelScope *scope, const char *name) {
  for (int i = 0; scope->syntax && i < scope->syntax->definitions.count; i++)
    if (tw_token_is(scope->syntax->definitions.at[i]->declared.name, name))
      return scope->syntax->definitions.at[i];
  return NULL;
}

const TwSymbol *tw_kernel_scope_resolve(const TwKernelScope *scope, const TwToken *name) {
  const TwSymbol *found = tw_kernel_scope_find(scope, name->text);
  if (found)
    return found;
  const TwDefinition *later = tw_kernel_scope_find_definition(scope, name->text);
  if (later && !later->is_constant) {
    TW_REFUSE(
        scope, name,
        _("%s is a stage. Only the value of a stage may read an element of it, as in %s[%s]."),
        name->text, name->text, later->axes.count ? "…" : "");
  } else if (g_strcmp0(scope->stage_name, name->text) == 0) {
    TW_REFUSE(scope, name, _("%s cannot read itself. To accumulate, use a reduction such as sum."),
              name->text);
  } else if (later) {
    TW_REFUSE(scope, name, _("%s is defined later, on line %d. Move it above this line."),
              name->text, later->declared.name->where.line);
  } else {
    TwStrings known = {0};
    for (const TwSymbol *symbol = scope->symbols; symbol; symbol = symbol->previous)
      tw_append(scope->checker->scratch, &known, symbol->name->text);
    g_autofree char *nearest = tw_suggest_names(name->text, known);
    TW_REFUSE(scope, name, _("there is no '%s' here.%s"), name->text, nearest);
  }
  return NULL;
}

bool tw_kernel_scope_add(TwKernelScope *scope, TwSymbol symbol) {
  const TwSymbol *taken = tw_kernel_scope_find(scope, symbol.name->text),
                 *globals = scope->checker->globals;
  if (taken && (!globals || taken->position > globals->position))
    return TW_REFUSE(scope, symbol.name, _("'%s' is already defined, on line %d."),
                     symbol.name->text, taken->name->where.line);
  TwSymbol *added = tw_clone(scope->checker->scratch, TwSymbol, &symbol);
  added->previous = scope->symbols;
  added->position = added->previous ? added->previous->position + 1 : 0;
  for (int i = 0; i < TW_SYMBOL_BUCKETS; i++)
    added->newest[i] = added->previous ? added->previous->newest[i] : NULL;
  const TwSymbol **bucket = &added->newest[find_bucket(symbol.name->text)];
  added->next_in_bucket = *bucket;
  scope->symbols = *bucket = added;
  return true;
}

TwAxes tw_kernel_scope_list_axes(const TwKernelScope *scope) {
  TwAxes axes = {0};
  for (const TwSymbol *s = scope->symbols; s && s->kind == TW_SYMBOL_AXIS; s = s->previous)
    tw_append(scope->checker->scratch, &axes, s->axis);
  return axes;
}
