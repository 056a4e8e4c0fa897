#include "app/editor/code/code-pane.h"

#include "app/editor/code/view-note.h"
#include "app/editor/model/setup.h"
#include "app/editor/widgets/code-view.h"
#include "app/editor/widgets/consent.h"
#include "codegen/runner/generate.h"
#include "codegen/runner/hot-assembly.h"
#include "core/ir/print.h"

typedef enum { CODE_LOOPS, CODE_EXPLICIT, CODE_C, CODE_ASSEMBLY } CodeKind;

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  CodeKind kind;
  const char *text;
  TW_LIST(TwOrigin) origins;
  TwStrings notes;
  TwHeat heat;                /* of the C */
  const TwAssembly *assembly; /* or NULL */
} Code;

enum { PREVIEW_DELAY_MS = 160 };

struct _TwCodePane {
  TwPane pane;
  CodeKind kind;
  TwCodeView *view;
  GtkLabel *notice;
  GtkWidget *compile_button;
  TwWorker *preview_worker;
  guint preview_timer;
  bool is_stale;
  bool shows_preview;
  Code *code; /* of the schedule on view, once it is made */
};

TW_DEFINE_PANE(TwCodePane, tw_code_pane)

static void print_nest(Code *code) {
  TwArena *arena = code->setup->arena;
  TwListingStyle style = code->kind == CODE_LOOPS ? TW_LISTING_LOOPS : TW_LISTING_EXPLICIT;
  TwListing *listing = tw_listing_new(tw_schedule_get_func(code->setup->schedule), style);
  tw_arena_adopt(arena, listing, (GDestroyNotify)tw_listing_free);
  code->text = listing->text;
  for (int i = 0; i < listing->lines.count; i++)
    tw_append(arena, &code->origins, listing->lines.at[i].origin);
}

static void assemble(Code *code, const TwCode *c, GCancellable *cancellable, GError **error) {
  TwArena *arena = code->setup->arena;
  TwAssembly *assembly = tw_assemble(c, &code->setup->options, cancellable, error);
  if (!assembly)
    return;
  code->assembly = tw_arena_adopt(arena, assembly, (GDestroyNotify)tw_assembly_free);
  code->text = assembly->text;
  for (int i = 0; i < assembly->lines.count; i++) {
    int line = assembly->lines.at[i];
    bool is_known = line >= 0 && line < c->origins.count;
    tw_append(arena, &code->origins, is_known ? c->origins.at[line] : (TwOrigin){0});
  }
}

static void make_code(void *data, GCancellable *cancellable, GError **error) {
  Code *code = data;
  TwSetup *setup = code->setup;
  if (code->kind == CODE_LOOPS || code->kind == CODE_EXPLICIT) {
    print_nest(code);
    return;
  }
  TwPassConfig config = setup->options.passes;
  config.cancellable = cancellable;
  TwCode *c = tw_generate(setup->schedule, &config, NULL, error);
  if (!c)
    return;
  tw_arena_adopt(setup->arena, c, (GDestroyNotify)tw_code_unref);
  code->heat = tw_measure_heat(setup->arena, c, setup->sizes);
  if (code->kind == CODE_ASSEMBLY) {
    assemble(code, c, cancellable, error);
    return;
  }
  code->text = c->source;
  code->origins.at = c->origins.at;
  code->origins.count = c->origins.count;
  code->notes = c->exports.at[0].func->notes;
}

static void show_notice(TwCodePane *self, const char *text, bool is_error) {
  tw_label_show(self->notice, text);
  tw_widget_set_class(self->notice, "error", is_error);
}

/* By the measured shares, if there are any. */
static const TwLoopWork *find_hottest(TwCodePane *self) {
  TwJobs *jobs = self->pane.jobs;
  TwShares shares = jobs && tw_jobs_has_own_shares(jobs) ? tw_jobs_get_shares(jobs) : (TwShares){0};
  return tw_heat_find_work(&self->code->heat, shares.count > 0 ? shares.at[0].stage : NULL, NULL);
}

/* That of the selection; or, if the text is new and nothing in it is selected, the hottest. */
static void show_hot_loop(TwCodePane *self, bool is_new) {
  const Code *code = self->shows_preview ? NULL : self->code;
  TwSelection selected = tw_model_get_selection(self->pane.model);
  const TwLoopWork *work =
      code && selected.stage ? tw_heat_find_work(&code->heat, selected.stage, selected.loop) : NULL;
  if (code && !work && is_new)
    work = find_hottest(self);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInts lines = {0};
  if (work)
    lines = code->assembly ? tw_assembly_list_hot_lines(arena, code->assembly, &code->heat, work)
                           : tw_heat_list_lines(arena, &code->heat, work);
  tw_code_view_mark_hot_lines(self->view, lines);
  if (lines.count == 0)
    return;
  int heading =
      code->assembly ? -1 : tw_heat_find_heading(&code->heat, work, selected.stage, selected.loop);
  tw_code_view_reveal_hot_loop(self->view, heading >= 0 ? heading : lines.at[0]);
}

static void on_selection_changed(TwCodePane *self) {
  show_hot_loop(self, false);
}

static void show_code(TwCodePane *self) {
  const Code *code = self->code;
  self->shows_preview = false;
  if (code)
    tw_code_view_set_text(self->view, code->text, code->origins.at, code->origins.count);
  else
    tw_code_view_set_text(self->view, "", NULL, 0);
  show_hot_loop(self, true);
}

static void on_code_made(void *owner, void *data, const GError *error) {
  TwCodePane *self = owner;
  Code *code = data;
  g_autoptr(GString) notice = g_string_new(error ? error->message : NULL);
  for (int i = 0; i < code->notes.count; i++)
    g_string_append_printf(notice, "%s%s", i > 0 ? "\n" : "", code->notes.at[i]);
  show_notice(self, notice->str, error != NULL);
  if (!error)
    self->code = tw_job_ref(code);
  show_code(self);
}

static void on_preview_made(void *owner, void *data, const GError *error) {
  TwCodePane *self = owner;
  Code *code = data;
  if (error || !self->code)
    return;
  self->shows_preview = true;
  tw_code_view_set_diff(self->view, self->code->text, code->text, code->origins.at,
                        code->origins.count);
  show_hot_loop(self, true);
}

static Code *code_new(TwCodePane *self, const TwSchedule *schedule) {
  Code *code = tw_job_new(Code, self->pane.model, schedule);
  code->kind = self->kind;
  return code;
}

static void start_making(GtkWidget *widget) {
  static const TwJobKind making = {make_code, on_code_made, tw_job_unref, .gives_way = true};
  static const TwJobKind compiling = {make_code, on_code_made, tw_job_unref, .gives_way = true,
                                      .delay_ms = TW_PAUSE_MS};
  TwCodePane *self = TW_CODE_PANE(widget);
  bool waits = self->kind == CODE_ASSEMBLY && tw_model_is_typing(self->pane.model);
  self->is_stale = false;
  gtk_widget_set_visible(self->compile_button, false);
  if (self->kind == CODE_ASSEMBLY) {
    show_notice(self, _("Compiling…"), false);
    show_code(self);
  }
  tw_worker_start(self->pane.worker, waits ? &compiling : &making, code_new(self, NULL));
}

/* Assembly needs the compiler, so it waits for a click where nothing may run unasked. */
static void wait_for_click(TwCodePane *self) {
  self->is_stale = true;
  tw_worker_cancel(self->pane.worker);
  show_notice(self, NULL, false);
  show_code(self);
  gtk_widget_set_visible(self->compile_button, self->kind == CODE_ASSEMBLY);
}

static void update(TwCodePane *self) {
  if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  if (!tw_model_get_schedule(self->pane.model) ||
      (self->kind == CODE_ASSEMBLY && !tw_model_may_run(self->pane.model)))
    wait_for_click(self);
  else
    start_making(GTK_WIDGET(self));
}

static void on_schedule_changed(TwCodePane *self) {
  g_clear_pointer(&self->code, tw_job_unref);
  tw_worker_cancel(self->pane.worker);
  tw_worker_cancel(self->preview_worker);
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  self->is_stale = true;
  if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
    show_code(self);
  else if (self->kind == CODE_ASSEMBLY &&
           tw_model_get_document(self->pane.model) == tw_model_get_origin(self->pane.model))
    wait_for_click(self); /* Opening a file compiles nothing. */
  else if (self->kind == CODE_ASSEMBLY || !tw_model_get_schedule(self->pane.model))
    update(self);
  else
    tw_pane_defer(self, (TwPaneFunc)update);
}

static void follow_preview(void *data) {
  static const TwJobKind previewing = {make_code, on_preview_made, .free = tw_job_unref};
  TwCodePane *self = data;
  self->preview_timer = 0;
  const TwSchedule *preview = tw_model_get_preview(self->pane.model);
  if (preview && gtk_widget_get_mapped(GTK_WIDGET(self)))
    tw_worker_start(self->preview_worker, &previewing, code_new(self, preview));
  else if (self->shows_preview)
    show_code(self);
}

/* Laying out text costs most of a frame, so it waits until the nest has glided to rest. */
static void on_preview_changed(TwCodePane *self) {
  tw_worker_cancel(self->preview_worker);
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  self->preview_timer = g_timeout_add_once(PREVIEW_DELAY_MS, follow_preview, self);
}

static void on_compile_clicked(TwCodePane *self) {
  tw_ask_to_run(self->pane.model, GTK_WIDGET(self), start_making);
}

static void attach(TwCodePane *self) {
  static const struct {
    const char *name;
    const char *language;
    const char *accessible_name;
  } kinds[] = {
      [CODE_LOOPS] = {"loops", "tilewright-ir", N_("Loop IR text")},
      [CODE_EXPLICIT] = {"explicit", "tilewright-ir", N_("Reads and writes text")},
      [CODE_C] = {"c", "c", N_("C text")},
      [CODE_ASSEMBLY] = {"assembly", "tilewright-assembly", N_("Assembly text")},
  };
  while (self->kind < CODE_ASSEMBLY &&
         !g_str_equal(kinds[self->kind].name, gtk_widget_get_name(GTK_WIDGET(self))))
    self->kind++;
  tw_code_view_set_up(self->view, kinds[self->kind].language, _(kinds[self->kind].accessible_name));
  self->preview_worker = tw_worker_new(self);
  self->is_stale = true;
  g_signal_connect_object(self->pane.model, "selection-changed", G_CALLBACK(on_selection_changed),
                          self, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
  if (self->kind != CODE_ASSEMBLY)
    tw_listen(self->pane.model, "preview-changed", on_preview_changed, self);
}

static void clear(TwCodePane *self) {
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  g_clear_pointer(&self->preview_worker, tw_worker_free);
  g_clear_pointer(&self->code, tw_job_unref);
}

static void tw_code_pane_class_init(TwCodePaneClass *class) {
  g_type_ensure(tw_code_view_get_type());
  g_type_ensure(tw_view_note_get_type());
  TW_SET_UP_PANE(class, "code-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwCodePane, compile_button, view, notice);
  TW_BIND_CALLBACKS(class, update, on_compile_clicked);
}
