/* From the syntax of expressions and stages to the IR. Each returns NULL after an error. */
#pragma once

#include "core/language/scope.h"

/* An expression that must have `type`. */
const TwExpr *tw_build_value(const TwScope *scope, TwNode *node, TwType type);
/* An extent, in the sizes alone. */
const TwExpr *tw_build_extent(const TwScope *scope, TwNode *node);
bool tw_build_shape(const TwScope *scope, const TwDeclaration *declared, TwExprs *shape);
/* Adds the stage to the scope's kernel, after the stages that its inner reductions become. The
 * value has `*type`, unless that is NULL. */
const TwTensor *tw_build_stage(const TwScope *outer, const TwDefinition *definition,
                               TwTensorKind kind, const TwType *type);

/* The first node under `node` that names a symbol of `kind`, or NULL. */
const TwNode *tw_find_use(const TwScope *scope, const TwNode *node, TwSymbolKind kind);
