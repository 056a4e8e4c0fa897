/* From the syntax of expressions and stages to the IR. Each returns NULL after an error. */
#pragma once

#include "core/language/scope.h"

/* An expression that must have `type`. */
const TwExpr *tw_build_value(const TwKernelScope *scope, TwSyntaxNode *node, TwType type);
bool tw_build_shape(const TwKernelScope *scope, const TwDeclaration *declared, TwExprs *shape);
/* Adds the stage to the scope's kernel, after the stages that its inner reductions become. The
 * value has `*type`, unless that is NULL. */
const TwTensor *tw_build_stage(const TwKernelScope *outer, const TwDefinition *definition,
                               TwTensorKind kind, const TwType *type);

/* The first node under `node` that names a symbol of `kind`, or NULL. */
const TwSyntaxNode *tw_find_use(const TwKernelScope *scope, const TwSyntaxNode *node,
                                TwSymbolKind kind);
