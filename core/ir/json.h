/* The IR as JSON, in the form that docs/ir.md describes. The caller owns each result. */
#pragma once

#include "core/ir/stmt.h"

#include <json-c/json.h>

json_object *tw_expr_to_json(const TwExpr *expr);
/* With `is_explicit`, each store also lists its instructions. */
json_object *tw_func_to_json(const TwFunc *func, bool is_explicit);
