/* An expression as a graph, in which equal parts are one node. */
#pragma once

#include "canvas/scene/scene.h"

/* Of `expr`; or, if that is NULL, of what `stmt` computes: for a loop, its end. NULL if it computes
 * nothing. */
TwScene *tw_expression_graph_new(TwTypesetter *typesetter, const TwTheme *theme,
                                 const TwSchedule *schedule, const TwStmt *stmt,
                                 const TwExpr *expr);
