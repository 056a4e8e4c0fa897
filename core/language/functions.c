#include "core/language/functions.h"

#include "core/language/limits.h"

typedef struct {
  TwKernelScope scope;
  TwStrings path; /* the functions whose bodies are open, outermost first */
} CallSurvey;

static bool survey_function(CallSurvey survey, TwFunction *function, const TwToken *call);

TwFunction *tw_find_callee(const TwKernelScope *scope, const TwSyntaxNode *call) {
  TwFunction *function = g_hash_table_lookup(scope->checker->functions, call->token->text);
  g_assert(function); /* the parser makes a CALL only of a name that has a `fn` */
  int count = function->syntax->params.count;
  if (call->args.count == count)
    return function;
  TW_REFUSE(scope, call->token,
            g_dngettext(GETTEXT_PACKAGE, "%s takes %d argument, not %d.",
                        "%s takes %d arguments, not %d.", count),
            call->token->text, count, call->args.count);
  return NULL;
}

static int find_param(const TwFunction *function, const TwSyntaxNode *node) {
  TwTokens params = function->syntax->params;
  for (int i = 0; i < params.count; i++)
    if (g_str_equal(params.at[i]->text, node->token->text))
      return i;
  return -1;
}

static bool survey_node(CallSurvey survey, TwFunction *function, const TwSyntaxNode *node,
                        int depth) {
  TwArena *scratch = survey.scope.checker->scratch;
  int size = 1;
  if (node->kind == TW_SYNTAX_NAME || node->kind == TW_SYNTAX_LOAD) {
    if (find_param(function, node) >= 0)
      function->params[find_param(function, node)].uses++;
    else
      tw_append(scratch, &function->names, node->token->text);
  } else if (node->kind == TW_SYNTAX_CALL) {
    TwFunction *callee = tw_find_callee(&survey.scope, node);
    if (!callee || !survey_function(survey, callee, node->token))
      return false;
    tw_append(scratch, &function->callees, callee);
    size += callee->size;
    function->height = MAX(function->height, depth + callee->height);
  }
  function->size += size;
  function->height = MAX(function->height, depth);
  if (function->size > TW_MAX_STAGE_NODES || function->height > TW_MAX_NESTING)
    return TW_REFUSE_LIMIT(&survey.scope, function->syntax->name,
                           _("with its calls, %s has more than the limit of %d operations, or of "
                             "%d levels."),
                           function->syntax->name->text, TW_MAX_STAGE_NODES, TW_MAX_NESTING);
  TwSyntaxNodes children = tw_syntax_list_children(scratch, node);
  for (int i = 0; i < children.count; i++)
    if (!survey_node(survey, function, children.at[i], depth + 1))
      return false;
  return true;
}

static bool is_sure(const TwKernelScope *scope, const TwSyntaxNode *node, const TwToken *param) {
  TwSyntaxNode *const *args = node->args.at;
  if (node->kind == TW_SYNTAX_NAME)
    return g_str_equal(node->token->text, param->text);
  if (node->kind == TW_SYNTAX_OPERATION && tw_op_is(node->op, TW_OPS_LAZY))
    return is_sure(scope, args[0], param) ||
           (node->op == TW_OP_SELECT && is_sure(scope, args[1], param) &&
            is_sure(scope, args[2], param));
  const TwFunction *callee = node->kind == TW_SYNTAX_CALL ? tw_find_callee(scope, node) : NULL;
  for (int i = 0; i < node->args.count; i++)
    if ((!callee || callee->params[i].is_sure) && is_sure(scope, args[i], param))
      return true;
  return false;
}

static bool refuse_cycle(const CallSurvey *survey, const TwToken *call) {
  TwStrings path = survey->path;
  while (!g_str_equal(path.at[0], call->text))
    path = (TwStrings){.at = path.at + 1, .count = path.count - 1};
  const char *advice = _("To repeat something, use a reduction, or a stage that reads itself.");
  if (path.count == 1)
    return TW_REFUSE(&survey->scope, call, _("%s cannot call itself. %s"), call->text, advice);
  g_autofree char *others =
      tw_join_names((TwStrings){.at = path.at + 1, .count = path.count - 1}, 8);
  return TW_REFUSE(&survey->scope, call, _("%s cannot call itself, as it does through %s. %s"),
                   call->text, others, advice);
}

static bool survey_function(CallSurvey survey, TwFunction *function, const TwToken *call) {
  const TwFunctionSyntax *syntax = function->syntax;
  if (function->is_open)
    return refuse_cycle(&survey, call);
  if (function->size > 0)
    return true;
  if (survey.path.count == TW_MAX_CALL_DEPTH)
    return TW_REFUSE_LIMIT(&survey.scope, call, _("calls are nested deeper than the limit of %d."),
                           TW_MAX_CALL_DEPTH);
  tw_append(survey.scope.checker->scratch, &survey.path, syntax->name->text);
  function->is_open = true;
  if (!survey_node(survey, function, syntax->body, 1))
    return false;
  function->is_open = false;
  for (int i = 0; i < syntax->params.count; i++)
    function->params[i].is_sure = is_sure(&survey.scope, syntax->body, syntax->params.at[i]);
  return true;
}

bool tw_declare_functions(TwChecker *checker, TwFunctionSyntaxes functions) {
  TwArena *scratch = checker->scratch;
  CallSurvey survey = {.scope.checker = checker};
  checker->functions = tw_arena_adopt(scratch, g_hash_table_new(g_str_hash, g_str_equal),
                                      (GDestroyNotify)g_hash_table_unref);
  TwFunction *all = tw_new_array(scratch, TwFunction, functions.count);
  for (int i = 0; i < functions.count; i++) {
    const TwToken *name = functions.at[i]->name;
    all[i].syntax = functions.at[i];
    all[i].params = tw_new_array(scratch, TwParamUse, functions.at[i]->params.count);
    if (!g_hash_table_insert(checker->functions, (char *)name->text, &all[i]))
      return TW_REFUSE(&survey.scope, name, _("there is already a fn named %s."), name->text);
  }
  for (int i = 0; i < functions.count; i++)
    if (!survey_function(survey, &all[i], functions.at[i]->name))
      return false;
  return true;
}

static bool check_names(TwKernelScope scope, const TwSyntaxNode *node) {
  if ((node->kind == TW_SYNTAX_NAME || node->kind == TW_SYNTAX_LOAD) &&
      !tw_kernel_scope_find(&scope, node->token->text))
    return TW_REFUSE(&scope, node->token,
                     _("there is no '%s' here. A fn sees only its parameters and the file's "
                       "constants, so pass it as an argument."),
                     node->token->text);
  for (int i = 0; i < node->axes.count; i++)
    if (!tw_kernel_scope_add(&scope, (TwSymbol){TW_SYMBOL_AXIS, .name = node->axes.at[i].name}))
      return false;
  TwSyntaxNodes children = tw_syntax_list_children(scope.checker->scratch, node);
  for (int i = 0; i < children.count; i++)
    if (!check_names(scope, children.at[i]))
      return false;
  return true;
}

bool tw_check_functions(TwChecker *checker, TwFunctionSyntaxes functions) {
  for (int i = 0; i < functions.count; i++) {
    TwKernelScope scope = {checker, .symbols = checker->globals};
    TwTokens params = functions.at[i]->params;
    for (int j = 0; j < params.count; j++)
      if (!tw_kernel_scope_add(&scope, (TwSymbol){TW_SYMBOL_ARGUMENT, .name = params.at[j]}))
        return false;
    if (!check_names(scope, functions.at[i]->body))
      return false;
  }
  return true;
}
