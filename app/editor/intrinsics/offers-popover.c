#include "app/editor/intrinsics/offers-popover.h"

#include "app/editor/intrinsics/create.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/mismatch-view.h"
#include "app/editor/widgets/widgets.h"
#include "core/advice/advice.h"

#define TW_TYPE_OFFERS_POPOVER tw_offers_popover_get_type()
G_DECLARE_FINAL_TYPE(TwOffersPopover, tw_offers_popover, TW, OFFERS_POPOVER, GtkPopover)

struct _TwOffersPopover {
  GtkPopover parent_instance;
  TwModel *model;
  char *stage;
  char *loop;
  TwWorker *worker;
  GtkLabel *title;
  GtkBox *list;
  GtkWidget *create_button;
};

G_DEFINE_FINAL_TYPE(TwOffersPopover, tw_offers_popover, GTK_TYPE_POPOVER)

typedef struct {
  TwSetup *setup;
  const char *stage;
  const char *loop;
  const TwIntrinsic *only;
  TwOffers offers;
} OfferSearch;

static const char *get_steps(void *button) {
  return g_object_get_data(button, "steps");
}

static void take_offer(TwOffersPopover *self, GtkButton *button) {
  g_autoptr(TwModel) model = g_object_ref(self->model);
  g_autofree char *steps = g_strdup(get_steps(button));
  g_autofree char *title = g_strdup(g_object_get_data(G_OBJECT(button), "title"));
  gtk_popover_popdown(GTK_POPOVER(self));
  tw_model_add_entry(model, title, steps, NULL);
}

static void follow_pointer(TwOffersPopover *self, GParamSpec *property,
                           GtkEventControllerMotion *motion) {
  const char *steps = get_steps(gtk_event_controller_get_widget(GTK_EVENT_CONTROLLER(motion)));
  g_autoptr(TwSchedule) preview = NULL;
  if (gtk_event_controller_motion_contains_pointer(motion))
    preview = tw_schedule_apply_text(tw_model_get_schedule(self->model), steps, NULL);
  tw_model_set_preview(self->model, preview, preview ? steps : NULL);
}

static GtkWidget *add_line(GtkBox *box, const char *text, const char *css_class) {
  GtkWidget *label = tw_paragraph_new(text, css_class);
  gtk_label_set_max_width_chars(GTK_LABEL(label), 1);
  gtk_widget_set_hexpand(label, true);
  gtk_box_append(box, label);
  return label;
}

static GtkWidget *describe_offer(const TwOffer *offer) {
  GtkBox *lines = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 2));
  GtkBox *title = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12));
  gtk_box_append(lines, GTK_WIDGET(title));
  add_line(title, offer->intrinsic->description->name, "heading");
  if (offer->steps)
    gtk_box_append(title,
                   g_object_new(GTK_TYPE_LABEL, "label", tw_fit_describe(offer->fit), "css-classes",
                                (const char *[]){"caption", "accent", NULL}, NULL));
  if (offer->steps)
    add_line(lines, offer->summary, NULL);
  if (offer->mismatch && offer->steps)
    gtk_widget_add_css_class(add_line(lines, offer->steps, "code"), "repair");
  g_autofree char *meaning = tw_intrinsic_summarize(offer->intrinsic);
  gtk_widget_add_css_class(add_line(lines, meaning, "code"), "dim-label");
  if (offer->mismatch && offer->steps) {
    g_autofree char *why = g_strdup_printf(_("Why these steps: %s"), offer->mismatch->reason);
    gtk_widget_add_css_class(add_line(lines, why, "caption"), "dim-label");
  } else if (offer->mismatch) {
    add_line(lines, offer->mismatch->reason, "caption");
  }
  return GTK_WIDGET(lines);
}

static GtkWidget *make_offer_button(TwOffersPopover *self, const TwOffer *offer) {
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", describe_offer(offer), "has-frame",
                                   false, "hexpand", true, NULL);
  g_autofree char *name = g_strdup_printf(_("offer %s"), offer->intrinsic->description->name);
  tw_widget_set_name(button, name);
  g_object_set_data_full(G_OBJECT(button), "steps", g_strdup(offer->steps), g_free);
  g_object_set_data_full(
      G_OBJECT(button), "title",
      g_strdup_printf(_("Tensorize %s with %s"), self->stage, offer->intrinsic->description->name),
      g_free);
  tw_listen(button, "clicked", take_offer, self);
  GtkEventController *motion = gtk_event_controller_motion_new();
  tw_listen(motion, "notify::contains-pointer", follow_pointer, self);
  gtk_widget_add_controller(button, motion);
  return button;
}

static void add_comparison(TwOffersPopover *self, GtkBox *row, const TwMismatch *mismatch,
                           bool is_open) {
  GtkWidget *toggle = g_object_new(GTK_TYPE_TOGGLE_BUTTON, "icon-name", "view-dual-symbolic",
                                   "has-frame", false, "valign", GTK_ALIGN_START, "active", is_open,
                                   "tooltip-text", _("Compare side by side"), NULL);
  g_autofree char *name = g_strdup_printf(_("why %s"), mismatch->intrinsic);
  tw_widget_set_name(toggle, name);
  gtk_box_append(row, toggle);
  GtkWidget *view = tw_mismatch_view_new(mismatch);
  g_object_bind_property(toggle, "active", view, "visible", G_BINDING_SYNC_CREATE);
  gtk_box_append(self->list, view);
}

static const char *get_heading(const TwOffer *offer) {
  if (!offer->mismatch)
    return _("Fits");
  return offer->steps ? _("Can be made to fit") : _("Does not fit");
}

static void show_offers(void *owner, void *job, const GError *error) {
  TwOffersPopover *self = owner;
  TwOffers offers = ((OfferSearch *)job)->offers;
  tw_widget_remove_children(self->list);
  if (offers.count == 0)
    add_line(self->list,
             self->loop ? _("No intrinsic computes what these loops do.")
                        : _("No intrinsic computes what this stage does. Vectorize may suit it."),
             "section");
  for (int i = 0; i < offers.count; i++) {
    const TwOffer *offer = &offers.at[i];
    if (i == 0 || get_heading(offer) != get_heading(offer - 1))
      add_line(self->list, get_heading(offer), "section");
    GtkBox *row = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0));
    GtkWidget *item = offer->steps ? make_offer_button(self, offer) : describe_offer(offer);
    gtk_widget_add_css_class(item, "offer");
    gtk_box_append(row, item);
    gtk_box_append(self->list, GTK_WIDGET(row));
    if (offer->mismatch)
      add_comparison(self, row, offer->mismatch, i == 0 && (offers.count == 1 || !offer->steps));
    if (i == 0 && offer->steps)
      gtk_widget_grab_focus(item);
  }
  gtk_popover_present(GTK_POPOVER(self));
}

static void find_offers(void *job, GCancellable *cancellable, GError **error) {
  OfferSearch *search = job;
  TwArena *arena = search->setup->arena;
  if (search->only)
    tw_append(
        arena, &search->offers,
        tw_make_offer(arena, search->setup->schedule, search->stage, search->loop, search->only));
  else
    search->offers = tw_list_offers(arena, search->setup->schedule, search->stage, search->loop);
}

static void start_search(TwOffersPopover *self, const char *intrinsic) {
  static const TwJobKind kind = {find_offers, show_offers, .free = tw_job_unref};
  OfferSearch *search = tw_job_new(OfferSearch, self->model, NULL);
  search->stage = tw_arena_strdup(search->setup->arena, self->stage);
  search->loop = tw_arena_strdup(search->setup->arena, self->loop);
  if (intrinsic)
    search->only = tw_program_find_intrinsic(tw_schedule_get_program(search->setup->schedule),
                                             intrinsic, NULL);
  tw_worker_start(self->worker, &kind, search);
}

static void create_intrinsic(TwOffersPopover *self) {
  g_autoptr(TwOffersPopover) kept = g_object_ref(self);
  gtk_popover_popdown(GTK_POPOVER(kept));
  tw_create_intrinsic(kept->model, kept->stage, kept->loop);
}

static gboolean leave_parent(void *popover) {
  if (gtk_widget_get_parent(popover))
    gtk_widget_unparent(popover);
  return G_SOURCE_REMOVE;
}

/* The click that closed it is still being handled, so it goes later. */
static void tw_offers_popover_closed(GtkPopover *popover) {
  TwOffersPopover *self = TW_OFFERS_POPOVER(popover);
  tw_worker_cancel(self->worker);
  tw_model_set_preview(self->model, NULL, NULL);
  g_idle_add_full(G_PRIORITY_DEFAULT, leave_parent, g_object_ref(self), g_object_unref);
}

static void tw_offers_popover_finalize(GObject *object) {
  TwOffersPopover *self = TW_OFFERS_POPOVER(object);
  tw_worker_free(self->worker);
  g_object_unref(self->model);
  g_free(self->stage);
  g_free(self->loop);
  G_OBJECT_CLASS(tw_offers_popover_parent_class)->finalize(object);
}

static void tw_offers_popover_class_init(TwOffersPopoverClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_offers_popover_finalize;
  GTK_POPOVER_CLASS(class)->closed = tw_offers_popover_closed;
  gtk_widget_class_set_template_from_resource(GTK_WIDGET_CLASS(class),
                                              TW_RESOURCE("offers-popover.ui"));
  TW_BIND_CHILDREN(class, TwOffersPopover, title, list, create_button);
  TW_BIND_CALLBACKS(class, create_intrinsic);
}

static void tw_offers_popover_init(TwOffersPopover *self) {
  self->worker = tw_worker_new(self);
  tw_widget_init_template(self);
  add_line(self->list, _("Trying the intrinsics…"), "section");
}

void tw_show_offers(GtkWidget *parent, const GdkRectangle *at, TwModel *model, const char *stage,
                    const char *loop, const char *intrinsic) {
  TwOffersPopover *self = g_object_new(TW_TYPE_OFFERS_POPOVER, "pointing-to", at, NULL);
  self->model = g_object_ref(model);
  self->stage = g_strdup(stage);
  self->loop = g_strdup(loop);
  g_autofree char *place = g_strjoin(".", stage, loop, NULL);
  g_autofree char *title = g_strdup_printf(_("Tensorize %s"), place);
  gtk_label_set_text(self->title, title);
  tw_widget_set_name(self, title);
  gtk_widget_set_visible(self->create_button, loop != NULL);
  gtk_widget_set_parent(GTK_WIDGET(self), parent);
  tw_listen(model, "schedule-changed", gtk_popover_popdown, self);
  tw_listen(parent, "unrealize", leave_parent, self);
  start_search(self, intrinsic);
  gtk_popover_popup(GTK_POPOVER(self));
}
