/* Structural equality, up to the names and identities of what the code itself binds. */
#pragma once

#include "core/ir/stmt.h"

/* Origins, claims and display fields do not count. */
bool tw_stmt_equal(const TwStmt *a, const TwStmt *b);
/* Parameters match by position; attributes and assumptions count, the name and notes do not. */
bool tw_func_equal(const TwFunc *a, const TwFunc *b);

/* Of constant tensors, whose shapes have no sizes. Other tensors are equal to none. */
int64_t tw_table_count(const TwTensor *table);
bool tw_tables_equal(const TwTensor *a, const TwTensor *b);
