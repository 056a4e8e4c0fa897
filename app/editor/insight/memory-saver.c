#include "app/editor/insight/memory-saver.h"

#include "app/editor/model/data-files.h"
#include "app/editor/widgets/dialogs.h"
#include "canvas/scene/memory-export.h"
#include "core/base/file.h"
#include "core/document/overwrite.h"

typedef struct {
  TwArena *arena; /* holds it, and keeps the playback */
  TwWorker *worker;
  const TwPlayback *playback;
  double fraction;
  bool is_dark;
  const char *path;
} Animation;

static void free_animation(void *animation) {
  tw_arena_unref(((Animation *)animation)->arena);
}

static void write_animation(void *data, GCancellable *cancellable, GError **error) {
  const Animation *animation = data;
  const TwPlayback *playback = animation->playback;
  TwCacheUse use;
  if (!tw_simulate_caches(playback->insight, &playback->machine, cancellable, &use))
    return;
  g_autoptr(TwMoment) typical = tw_moment_new(playback, tw_playback_find_typical(playback));
  TwMemoryPage page = {tw_theme_get(animation->is_dark), typical, .use = &use};
  g_autoptr(GBytes) bytes =
      tw_memory_render(page, animation->fraction, TW_USUAL_FRAMES, TW_PICTURE_SVG, error);
  if (bytes)
    tw_file_replace(animation->path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

static void on_written(void *pane, void *data, const GError *error) {
  g_autofree char *name = g_filename_display_basename(((Animation *)data)->path);
  g_autofree char *text = g_strdup_printf(_("Exported %s"), name);
  if (error)
    tw_show_error(pane, _("Could not export"), error);
  else
    tw_model_tell(TW_PANE(pane)->model, text);
}

static void start(GtkWidget *pane, const char *answer, void *data) {
  static const TwJobKind writing = {write_animation, on_written, .free = free_animation};
  Animation *animation = data;
  tw_arena_ref(animation->arena);
  tw_worker_start(animation->worker, &writing, animation);
}

static void on_chosen(GtkWidget *pane, const char *path, void *data) {
  Animation *animation = data;
  const TwDocument *document = tw_model_get_latest(TW_PANE(pane)->model);
  animation->path =
      tw_arena_printf(animation->arena, "%s%s", path, g_str_has_suffix(path, ".svg") ? "" : ".svg");
  g_autoptr(GError) loss = NULL;
  bool is_safe = tw_check_overwrite(document, (TwStrings){0}, animation->path, &loss);
  /* The chooser has asked only about the name that was typed. */
  if (is_safe &&
      (g_str_equal(path, animation->path) || !g_file_test(animation->path, G_FILE_TEST_EXISTS))) {
    start(pane, NULL, animation);
    return;
  }
  g_autofree char *name = g_filename_display_name(animation->path);
  TwQuestion question = {.heading = _("Replace this file?"),
                         .choices = {{"replace", _("_Replace"), ADW_RESPONSE_DESTRUCTIVE}},
                         .detail = loss ? loss->message : name};
  tw_arena_ref(animation->arena);
  tw_ask(pane, question, start, animation, free_animation);
}

void tw_save_memory_animation(TwPane *pane, TwWorker *worker, const TwPlayback *playback,
                              double fraction) {
  TwArena *arena = tw_arena_new();
  Animation *animation = tw_new(arena, Animation);
  *animation = (Animation){arena, worker, playback, fraction, .is_dark = tw_style_is_dark()};
  tw_arena_keep(arena, playback->arena);
  /* A chooser that is cancelled does not say so. It is modal, so the last request is enough. */
  g_object_set_data_full(G_OBJECT(pane), "memory-animation", animation, free_animation);
  const char *name =
      tw_arena_printf(arena, "%s-memory.svg", tw_schedule_get_kernel(playback->schedule)->name);
  const char *path = tw_model_get_document(pane->model)->path;
  const char *beside = path && !tw_is_example(path) ? path : NULL;
  tw_choose_file(GTK_WIDGET(pane),
                 (TwFileQuestion){_("Export"), name, beside, "*.svg", .suffixes = {"svg"}},
                 on_chosen, animation);
}
