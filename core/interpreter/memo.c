#include "core/interpreter/memo.h"

enum { PAGE_LENGTH = 16 };

struct TwMemoPage {
  int64_t number;
  unsigned is_known; /* a bit for each element */
  bool is_used;
  TwReference elements[PAGE_LENGTH];
};

static TwMemoPage *find_page(TwMemo *memo, int64_t number) {
  TwMemoPage **recent = &memo->recent[(uint64_t)number % G_N_ELEMENTS(memo->recent)];
  if (!*recent || (*recent)->number != number)
    *recent = memo->pages ? g_hash_table_lookup(memo->pages, &number) : NULL;
  if (*recent)
    (*recent)->is_used = true;
  return *recent;
}

const TwReference *tw_memo_find(TwMemo *memo, int64_t offset) {
  const TwMemoPage *page = find_page(memo, offset / PAGE_LENGTH);
  int slot = (int)(offset % PAGE_LENGTH);
  return page && page->is_known >> slot & 1 ? &page->elements[slot] : NULL;
}

size_t tw_memo_store(TwMemo *memo, int64_t offset, const TwReference *element) {
  TwMemoPage *page = find_page(memo, offset / PAGE_LENGTH);
  size_t taken = page ? 0 : sizeof *page;
  if (!memo->pages)
    memo->pages = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  if (!page) {
    page = g_new(TwMemoPage, 1);
    page->number = offset / PAGE_LENGTH;
    page->is_known = 0;
    page->is_used = true;
    g_hash_table_add(memo->pages, page);
  }
  page->is_known |= 1U << offset % PAGE_LENGTH;
  page->elements[offset % PAGE_LENGTH] = *element;
  return taken;
}

static gboolean is_unused(void *key, void *value, void *data) {
  TwMemoPage *page = key;
  bool was_used = page->is_used;
  page->is_used = false;
  return !was_used;
}

void tw_memo_drop_unused(TwMemo *memo) {
  if (memo->pages)
    g_hash_table_foreach_remove(memo->pages, is_unused, NULL);
  memset(memo->recent, 0, sizeof memo->recent);
}

size_t tw_memo_count_bytes(const TwMemo *memo) {
  return memo->pages ? g_hash_table_size(memo->pages) * sizeof(TwMemoPage) : 0;
}

void tw_memo_clear(TwMemo *memo) {
  if (memo->pages)
    g_hash_table_unref(memo->pages);
  *memo = (TwMemo){0};
}
