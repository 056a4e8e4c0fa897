/* Memory for immutable values, and the lists that they are made of.
 *
 * Nodes are never freed one by one. They live in an arena, which is counted atomically and keeps
 * alive the arenas that its nodes point into. One thread fills an arena; any may then read it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct TwArena TwArena;

TwArena *tw_arena_new(void);
TwArena *tw_arena_ref(TwArena *arena);
void tw_arena_unref(TwArena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwArena, tw_arena_unref)

/* `other` lives at least as long as `arena`. It must not keep `arena` in turn. */
void tw_arena_keep(TwArena *arena, TwArena *other);
/* Calls `destroy(data)` when the arena goes. Returns `data`. */
void *tw_arena_adopt(TwArena *arena, void *data, GDestroyNotify destroy);

/* Zeroed memory. */
void *tw_arena_alloc(TwArena *arena, size_t size);
void *tw_arena_copy(TwArena *arena, const void *data, size_t size);
const char *tw_arena_strdup(TwArena *arena, const char *text);
const char *tw_arena_printf(TwArena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define tw_new(arena, T) ((T *)tw_arena_alloc(arena, sizeof(T)))
#define tw_new_array(arena, T, count) ((T *)tw_arena_alloc(arena, sizeof(T) * (size_t)(count)))
/* A writable copy of `*node`, to change before it is shared. */
#define tw_clone(arena, T, node) ((T *)tw_arena_copy(arena, node, sizeof(T)))

/* A list is a value: `{0}` is empty, and appending to a copy never changes the original. */
typedef struct TwListRoom TwListRoom;
#define TW_LIST(T)                                                                                 \
  struct {                                                                                         \
    T *at;                                                                                         \
    int count;                                                                                     \
    TwListRoom *room;                                                                              \
  }

void *tw_list_grow(TwArena *arena, void *items, int count, TwListRoom **room, size_t item_size);

/* Appends to the list that `list` points at. */
#define tw_append(arena, list, ...)                                                                \
  do {                                                                                             \
    __typeof__(list) list_ = (list);                                                               \
    __typeof__(*list_->at) item_ = __VA_ARGS__;                                                    \
    list_->at = tw_list_grow(arena, list_->at, list_->count, &list_->room, sizeof item_);          \
    list_->at[list_->count++] = item_;                                                             \
  } while (0)

/* A list with items of its own in `arena`, which may be overwritten. */
#define tw_list_copy(arena, list)                                                                  \
  ((__typeof__(list)){                                                                             \
      .at = tw_arena_copy(arena, (list).at, sizeof *(list).at * (size_t)(list).count),             \
      .count = (list).count})

typedef TW_LIST(const char *) TwStrings;
typedef TW_LIST(int) TwInts;
