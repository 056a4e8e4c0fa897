#include "core/base/arena.h"

#include <stddef.h>
#include <string.h>

enum { FIRST_CHUNK_SIZE = 2048, LARGEST_CHUNK_SIZE = 4 << 20, ALIGNMENT = 16 };

typedef struct Cleanup {
  struct Cleanup *next;
  void *data;
  GDestroyNotify destroy;
} Cleanup;

struct TwArena {
  gatomicrefcount references;
  GPtrArray *chunks;
  char *free_start;
  size_t free_size;
  size_t next_chunk_size;
  Cleanup *cleanups;
};

/* The spare slots after a list's items, which go to the first copy of the list that asks. */
struct TwListRoom {
  const TwArena *arena;
  const void *items;
  int used;
  int capacity;
};

TwArena *tw_arena_new(void) {
  TwArena *arena = g_new0(TwArena, 1);
  g_atomic_ref_count_init(&arena->references);
  arena->chunks = g_ptr_array_new_with_free_func(g_free);
  arena->next_chunk_size = FIRST_CHUNK_SIZE;
  return arena;
}

TwArena *tw_arena_ref(TwArena *arena) {
  g_atomic_ref_count_inc(&arena->references);
  return arena;
}

void tw_arena_unref(TwArena *arena) {
  if (!g_atomic_ref_count_dec(&arena->references))
    return;
  for (const Cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
    cleanup->destroy(cleanup->data);
  g_ptr_array_unref(arena->chunks);
  g_free(arena);
}

void *tw_arena_adopt(TwArena *arena, void *data, GDestroyNotify destroy) {
  Cleanup *cleanup = tw_new(arena, Cleanup);
  *cleanup = (Cleanup){arena->cleanups, data, destroy};
  arena->cleanups = cleanup;
  return data;
}

void tw_arena_keep(TwArena *arena, TwArena *other) {
  if (other != arena)
    tw_arena_adopt(arena, tw_arena_ref(other), (GDestroyNotify)tw_arena_unref);
}

static char *add_chunk(TwArena *arena, size_t size) {
  char *chunk = g_malloc0(size);
  g_ptr_array_add(arena->chunks, chunk);
  return chunk;
}

void *tw_arena_alloc(TwArena *arena, size_t size) {
#ifdef __SANITIZE_ADDRESS__ /* which sees no overrun within a chunk */
  return add_chunk(arena, MAX(size, 1));
#endif
  size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size > arena->free_size) {
    if (size > arena->next_chunk_size / 2)
      return add_chunk(arena, size);
    arena->free_size = arena->next_chunk_size;
    arena->free_start = add_chunk(arena, arena->free_size);
    arena->next_chunk_size = MIN(2 * arena->next_chunk_size, LARGEST_CHUNK_SIZE);
  }
  void *memory = arena->free_start;
  arena->free_start += size;
  arena->free_size -= size;
  return memory;
}

void *tw_arena_copy(TwArena *arena, const void *data, size_t size) {
  return size ? memcpy(tw_arena_alloc(arena, size), data, size) : NULL;
}

const char *tw_arena_strdup(TwArena *arena, const char *text) {
  return text ? tw_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

const char *tw_arena_printf(TwArena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return tw_arena_strdup(arena, text);
}

void *tw_list_grow(TwArena *arena, void *items, int count, TwListRoom **room, size_t item_size) {
  TwListRoom *spare = *room;
  if (spare && spare->arena == arena && spare->items == items && spare->used == count &&
      count < spare->capacity) {
    spare->used++;
    return items;
  }
  int capacity = MAX(4, 2 * count);
  void *grown = tw_arena_alloc(arena, item_size * capacity);
  if (count)
    memcpy(grown, items, item_size * count);
  *room = tw_new(arena, TwListRoom);
  **room = (TwListRoom){arena, grown, count + 1, capacity};
  return grown;
}
