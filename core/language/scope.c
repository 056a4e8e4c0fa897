#include "core/language/scope.h"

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
  if (added->previous) {
    added->position = added->previous->position + 1;
    memcpy(added->newest, added->previous->newest, sizeof added->newest);
  }
  const TwSymbol **bucket = &added->newest[find_bucket(symbol.name->text)];
  added->next_in_bucket = *bucket;
  scope->symbols = *bucket = added;
  return true;
}
