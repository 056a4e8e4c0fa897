/* The elements of one stage that have been computed, in pages, since a sample needs few. */
#pragma once

#include "core/interpreter/reference.h"

typedef struct TwMemoPage TwMemoPage;

/* `{0}` is empty. */
typedef struct {
  GHashTable *pages;
  TwMemoPage *recent[61]; /* a prime, so that the rows of a stencil do not collide */
} TwMemo;

/* NULL if it is not there. */
const TwReference *tw_memo_find(TwMemo *memo, int64_t offset);
/* Returns the bytes that it newly took. */
size_t tw_memo_store(TwMemo *memo, int64_t offset, const TwReference *element);
/* Drops the pages that have not been used since the last call. */
void tw_memo_drop_unused(TwMemo *memo);
size_t tw_memo_count_bytes(const TwMemo *memo);
void tw_memo_clear(TwMemo *memo);
