#include "app/editor/code/code-pane.h"

#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/code-view.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/widgets.h"
#include "codegen/runner/assembly.h"
#include "codegen/runner/generate.h"
#include "core/ir/print.h"

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  TwCodeKind kind;
  const char *text;
  TW_LIST(TwOrigin) origins;
  TwStrings notes;
} Code;

enum { PREVIEW_DELAY_MS = 160 };

struct _TwCodePane {
  GtkBox parent_instance;
  TwModel *model;
  TwCodeKind kind;
  TwCodeView *view;
  GtkLabel *notice;
  GtkWidget *compile_button;
  TwWorker *worker;
  TwWorker *preview_worker;
  guint preview_timer;
  bool is_stale;
  bool shows_preview;
  const Code *code; /* of the schedule on view, once it is made */
};

G_DEFINE_FINAL_TYPE(TwCodePane, tw_code_pane, GTK_TYPE_BOX)

static void code_unref(void *data) {
  tw_arena_unref(((Code *)data)->setup->arena);
}

static void print_nest(Code *code) {
  TwArena *arena = code->setup->arena;
  TwListingStyle style = code->kind == TW_CODE_LOOPS ? TW_LISTING_LOOPS : TW_LISTING_EXPLICIT;
  TwListing *listing = tw_listing_new(tw_schedule_get_func(code->setup->schedule), style);
  tw_arena_adopt(arena, listing, (GDestroyNotify)tw_listing_free);
  code->text = listing->text;
  for (int i = 0; i < listing->lines.count; i++)
    tw_append(arena, &code->origins, listing->lines.at[i].origin);
}

static void assemble(Code *code, const TwCode *c, GCancellable *cancellable, GError **error) {
  TwArena *arena = code->setup->arena;
  g_autoptr(TwAssembly) assembly = tw_assemble(c, &code->setup->options, cancellable, error);
  if (!assembly)
    return;
  code->text = tw_arena_strdup(arena, assembly->text);
  for (int i = 0; i < assembly->lines.count; i++) {
    int line = assembly->lines.at[i];
    bool is_known = line >= 0 && line < c->origins.count;
    tw_append(arena, &code->origins, is_known ? c->origins.at[line] : (TwOrigin){0});
  }
}

static void make_code(void *data, GCancellable *cancellable, GError **error) {
  Code *code = data;
  TwSetup *setup = code->setup;
  if (code->kind == TW_CODE_LOOPS || code->kind == TW_CODE_EXPLICIT) {
    print_nest(code);
    return;
  }
  TwPassConfig config = setup->options.passes;
  config.cancellable = cancellable;
  TwCode *c = tw_generate(setup->schedule, &config, NULL, error);
  if (!c)
    return;
  tw_arena_adopt(setup->arena, c, (GDestroyNotify)tw_code_unref);
  if (code->kind == TW_CODE_ASSEMBLY) {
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

static void show_code(TwCodePane *self) {
  const Code *code = self->code;
  self->shows_preview = false;
  if (code)
    tw_code_view_set_text(self->view, code->text, code->origins.at, code->origins.count);
  else
    tw_code_view_set_text(self->view, "", NULL, 0);
}

static void forget_code(TwCodePane *self) {
  if (self->code)
    code_unref((void *)g_steal_pointer(&self->code));
}

static void on_code_made(void *owner, void *data, const GError *error) {
  TwCodePane *self = owner;
  Code *code = data;
  g_autoptr(GString) notice = g_string_new(error ? error->message : NULL);
  for (int i = 0; i < code->notes.count; i++)
    g_string_append_printf(notice, "%s%s", i > 0 ? "\n" : "", code->notes.at[i]);
  show_notice(self, notice->str, error != NULL);
  if (!error) {
    tw_arena_ref(code->setup->arena);
    self->code = code;
  }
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
}

static Code *code_new(TwCodePane *self, const TwSchedule *schedule) {
  TwSetup *setup = tw_setup_new(self->model, schedule);
  Code *code = tw_new(setup->arena, Code);
  *code = (Code){.setup = setup, .kind = self->kind};
  return code;
}

static void start_making(GtkWidget *widget) {
  static const TwJobKind making = {make_code, on_code_made, code_unref};
  TwCodePane *self = TW_CODE_PANE(widget);
  self->is_stale = false;
  gtk_widget_set_visible(self->compile_button, false);
  if (self->kind == TW_CODE_ASSEMBLY)
    show_notice(self, _("Compiling…"), false);
  tw_worker_start(self->worker, &making, code_new(self, NULL));
}

/* Assembly needs the compiler, so it waits for a click where nothing may run unasked. */
static void wait_for_click(TwCodePane *self) {
  self->is_stale = true;
  tw_worker_cancel(self->worker);
  show_notice(self, NULL, false);
  show_code(self);
  gtk_widget_set_visible(self->compile_button, self->kind == TW_CODE_ASSEMBLY);
}

static void update(TwCodePane *self) {
  if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  if (!tw_model_get_schedule(self->model) ||
      (self->kind == TW_CODE_ASSEMBLY && !tw_model_may_run(self->model)))
    wait_for_click(self);
  else
    start_making(GTK_WIDGET(self));
}

static void on_schedule_changed(TwCodePane *self) {
  forget_code(self);
  tw_worker_cancel(self->worker);
  tw_worker_cancel(self->preview_worker);
  g_clear_handle_id(&self->preview_timer, g_source_remove);
  self->is_stale = true;
  if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
    show_code(self);
  else if (self->kind == TW_CODE_ASSEMBLY &&
           tw_model_get_document(self->model) == tw_model_get_origin(self->model))
    wait_for_click(self); /* Opening a file compiles nothing. */
  else
    update(self);
}

static void follow_preview(void *data) {
  static const TwJobKind previewing = {make_code, on_preview_made, code_unref};
  TwCodePane *self = data;
  self->preview_timer = 0;
  const TwSchedule *preview = tw_model_get_preview(self->model);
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
  tw_ask_to_run(self->model, GTK_WIDGET(self), start_making);
}

GtkWidget *tw_code_pane_new(TwModel *model, TwCodeKind kind) {
  static const struct {
    const char *language;
    const char *name;
  } kinds[] = {
      [TW_CODE_LOOPS] = {"tilewright-ir", N_("Loop IR text")},
      [TW_CODE_EXPLICIT] = {"tilewright-ir", N_("Reads and writes text")},
      [TW_CODE_C] = {"c", N_("C text")},
      [TW_CODE_ASSEMBLY] = {"tilewright-assembly", N_("Assembly text")},
  };
  TwCodePane *self = g_object_new(TW_TYPE_CODE_PANE, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  self->model = g_object_ref(model);
  self->kind = kind;
  self->view = TW_CODE_VIEW(tw_code_view_new(model, kinds[kind].language, _(kinds[kind].name)));
  self->compile_button = g_object_new(GTK_TYPE_BUTTON, "label", _("Compile to Assembly"), "halign",
                                      GTK_ALIGN_CENTER, "margin-top", 24, "visible", false, NULL);
  self->notice = GTK_LABEL(tw_paragraph_new(NULL, "notice"));
  g_object_set(self->notice, "visible", false, "lines", 3, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  g_object_bind_property(self->notice, "label", self->notice, "tooltip-text", G_BINDING_DEFAULT);
  gtk_box_append(GTK_BOX(self), self->compile_button);
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->view));
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->notice));

  g_signal_connect_after(self, "map", G_CALLBACK(update), NULL);
  tw_listen(self->compile_button, "clicked", on_compile_clicked, self);
  tw_listen(model, "schedule-changed", on_schedule_changed, self);
  if (kind != TW_CODE_ASSEMBLY)
    tw_listen(model, "preview-changed", on_preview_changed, self);
  return GTK_WIDGET(self);
}

static void tw_code_pane_dispose(GObject *object) {
  g_clear_handle_id(&TW_CODE_PANE(object)->preview_timer, g_source_remove);
  G_OBJECT_CLASS(tw_code_pane_parent_class)->dispose(object);
}

static void tw_code_pane_finalize(GObject *object) {
  TwCodePane *self = TW_CODE_PANE(object);
  tw_worker_free(self->worker);
  tw_worker_free(self->preview_worker);
  forget_code(self);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_code_pane_parent_class)->finalize(object);
}

static void tw_code_pane_class_init(TwCodePaneClass *class) {
  G_OBJECT_CLASS(class)->dispose = tw_code_pane_dispose;
  G_OBJECT_CLASS(class)->finalize = tw_code_pane_finalize;
}

static void tw_code_pane_init(TwCodePane *self) {
  self->worker = tw_worker_new(self);
  self->preview_worker = tw_worker_new(self);
  self->is_stale = true;
}
