/* Adds stages to a kernel, those that are lifted out of a larger expression too. */
#pragma once

#include "core/language/indices.h"
#include "core/language/scope.h"

TwTensor *tw_make_stage_tensor(TwArena *arena, const char *name, TwTensorKind kind);
/* Gives `tensor` the stage's type and shape. */
const TwTensor *tw_add_stage(const TwKernelScope *scope, const TwToken *token, TwStage stage,
                             TwTensor *tensor);
const char *tw_name_lifted_stage(const TwKernelScope *scope, const TwSyntaxNode *node);
/* Makes a stage of a part of a larger expression, and reads it. The stage has only the
 * axes that it uses, so it also runs where another axis is empty, and over the hull of a bounded
 * one. If that makes it read out of bounds, the kernel is built again with `guards_empty_axes`. In
 * a recurrence it runs in the loops of its reader, and so has all of that stage's axes. */
TwPart tw_lift_stage(TwKernelScope scope, const TwSyntaxNode *node, const char *name, TwStage stage,
                     const TwExpr *idle);
