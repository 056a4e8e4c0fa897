#include "app/editor/model/hint-finder.h"

#include "app/editor/model/worker.h"

typedef struct {
  TwArena *arena; /* holds it, and the rest */
  const TwSchedule *schedule;
  TwBindings sizes;
  TwMachine machine;
  const char *target;
  TwHints hints;
} HintSearch;

struct TwHintFinder {
  TwWorker *worker;
  void (*on_found)(void *owner);
  void *owner;
  HintSearch *found; /* or NULL */
};

static void search_unref(void *search) {
  tw_arena_unref(((HintSearch *)search)->arena);
}

static void find(void *data, GCancellable *cancellable, GError **error) {
  HintSearch *search = data;
  search->hints = tw_find_hints(search->arena, search->schedule, search->sizes, &search->machine,
                                search->target, cancellable);
}

static void keep(void *owner, void *data, const GError *error) {
  TwHintFinder *finder = owner;
  finder->found = data;
  tw_arena_ref(finder->found->arena);
  finder->on_found(finder->owner);
}

TwHintFinder *tw_hint_finder_new(void (*on_found)(void *owner), void *owner) {
  TwHintFinder *finder = g_new(TwHintFinder, 1);
  *finder = (TwHintFinder){tw_worker_new(finder), on_found, .owner = owner};
  return finder;
}

void tw_hint_finder_free(TwHintFinder *finder) {
  tw_hint_finder_forget(finder);
  tw_worker_free(finder->worker);
  g_free(finder);
}

const TwHints *tw_hint_finder_ask(TwHintFinder *finder, const TwSchedule *schedule,
                                  TwBindings sizes, TwMachine machine, const char *target) {
  static const TwJobKind finding = {find, keep, search_unref, .gives_way = true,
                                    .delay_ms = TW_PAUSE_MS};
  if (finder->found)
    return &finder->found->hints;
  if (!tw_worker_is_busy(finder->worker)) {
    TwArena *arena = tw_arena_new();
    HintSearch *search = tw_new(arena, HintSearch);
    *search = (HintSearch){
        arena, tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref),
        tw_list_copy(arena, sizes), .machine = machine, .target = tw_arena_strdup(arena, target)};
    tw_worker_start(finder->worker, &finding, search);
  }
  return NULL;
}

bool tw_hint_finder_has(const TwHintFinder *finder, const TwHint *hint) {
  for (int i = 0; finder->found && i < finder->found->hints.count; i++)
    if (hint == &finder->found->hints.at[i])
      return true;
  return false;
}

void tw_hint_finder_forget(TwHintFinder *finder) {
  tw_worker_cancel(finder->worker);
  g_clear_pointer(&finder->found, search_unref);
}
