/* From the syntax of expressions and stages to the IR. Each returns NULL after an error. */
#pragma once

#include "core/language/scope.h"

/* An expression that must have `type`. */
const TwExpr *tw_build_value(const TwKernelScope *scope, TwSyntaxNode *node, TwType type);
bool tw_build_shape(const TwKernelScope *scope, const TwDeclaration *declared, TwExprs *shape);

/* A stage that others may name before it is built. */
typedef struct {
  const TwDefinition *definition;
  TwKernelScope scope; /* of its text */
  TwTensor *tensor;    /* of the right rank; building gives it its type and shape */
  TwTyping typing;
} TwDeclaredStage;

/* Fills in `stage`, and returns the symbol that stands for it. */
TwSymbol tw_declare_stage(const TwKernelScope *scope, const TwDefinition *definition,
                          TwTensorKind kind, TwDeclaredStage *stage);
/* Adds the stage to its scope's kernel, after the stages that its inner reductions become. The
 * value has `*type`, unless that is NULL. */
bool tw_build_stage(TwDeclaredStage *declared, const TwType *type);

/* The first node under `node` that names a symbol of `kind`, or NULL. */
const TwSyntaxNode *tw_find_use(const TwKernelScope *scope, const TwSyntaxNode *node,
                                TwSymbolKind kind);
