/* A slot is the files ID.lock and ID.work. The work is one line and then a project. The line
 * has the document's path, escaped, a tab, and the digest of the file that the work began from. */
#include "core/document/recovery.h"

#include "core/base/path.h"
#include "core/document/draft.h"
#include "core/document/project.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>

struct TwRecovery {
  char *lock_path;
  char *work_path;
  char *next_path;
  int lock; /* -1 until it is held */
};

static char *get_folder(void) {
  return g_build_filename(g_get_user_state_dir(), "tilewright", "recovery", NULL);
}

static TwRecovery *name_slot(const char *id) {
  g_autofree char *folder = get_folder();
  TwRecovery *recovery = g_new(TwRecovery, 1);
  *recovery = (TwRecovery){g_strdup_printf("%s/%s.lock", folder, id),
                           g_strdup_printf("%s/%s.work", folder, id),
                           g_strdup_printf("%s/%s.next", folder, id), -1};
  return recovery;
}

TwRecovery *tw_recovery_new(void) {
  g_autofree char *id = g_uuid_string_random();
  return name_slot(id);
}

static bool take_lock(TwRecovery *recovery) {
  if (recovery->lock >= 0)
    return true;
  g_autofree char *folder = get_folder();
  g_mkdir_with_parents(folder, 0700);
  int lock = open(recovery->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
    recovery->lock = lock;
  else if (lock >= 0)
    close(lock);
  return recovery->lock >= 0;
}

void tw_recovery_free(TwRecovery *recovery) {
  if (recovery->lock >= 0) {
    g_unlink(recovery->next_path);
    g_unlink(recovery->lock_path);
    close(recovery->lock);
  }
  g_free(recovery->lock_path);
  g_free(recovery->work_path);
  g_free(recovery->next_path);
  g_free(recovery);
}

bool tw_recovery_store(TwRecovery *recovery, const TwDocument *document, const TwDocument *saved,
                       GError **error) {
  g_autofree char *path = document->path ? tw_path_resolve(NULL, document->path) : NULL;
  g_autofree char *escaped = g_strescape(path ? path : "", NULL);
  g_autofree char *project = tw_document_format_project(document, false);
  const char *digest = saved ? tw_as_draft(saved)->file_digest : NULL;
  g_autofree char *work = g_strconcat(escaped, "\t", digest ? digest : "", "\n", project, NULL);
  /* The rename alone outlives a crash; waiting for the disk would stall the window. */
  g_unlink(recovery->next_path);
  return (take_lock(recovery) &&
          g_file_set_contents_full(recovery->next_path, work, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                   NULL) &&
          g_rename(recovery->next_path, recovery->work_path) == 0) ||
         tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: %s."), recovery->work_path,
                 g_strerror(errno));
}

void tw_recovery_clear(TwRecovery *recovery) {
  g_unlink(recovery->work_path);
}

static TwDocument *read_work(const TwRecovery *recovery) {
  g_autofree char *work = NULL;
  char *line_end =
      g_file_get_contents(recovery->work_path, &work, NULL, NULL) ? strchr(work, '\n') : NULL;
  if (!line_end)
    return NULL;
  *line_end = '\0';
  char *digest = work;
  g_autofree char *path = g_strcompress(strsep(&digest, "\t"));
  TwDocument *document = tw_document_parse_project(line_end + 1, *path ? path : NULL, NULL);
  if (document)
    tw_draft_set_file_digest(document, digest);
  return document;
}

static int64_t get_age(const TwRecovery *recovery) {
  GStatBuf status = {0};
  g_stat(recovery->work_path, &status);
  return -(status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000);
}

static int compare_ages(gconstpointer a, gconstpointer b) {
  return (get_age(a) > get_age(b)) - (get_age(a) < get_age(b));
}

TwRecovery *tw_recovery_claim(TwDocument **document) {
  g_autofree char *folder = get_folder();
  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  g_autoslist(TwRecovery) slots = NULL;
  for (const char *name; entries && (name = g_dir_read_name(entries));) {
    g_autofree char *id = g_strndup(name, strcspn(name, "."));
    slots = g_slist_prepend(slots, name_slot(id));
  }
  /* Empty slots that were left are locked too, so that freeing them tidies them away. */
  *document = NULL;
  for (GSList *slot = slots = g_slist_sort(slots, compare_ages); slot; slot = slot->next) {
    *document = take_lock(slot->data) ? read_work(slot->data) : NULL;
    if (*document) {
      TwRecovery *claimed = slot->data;
      slots = g_slist_delete_link(slots, slot);
      return claimed;
    }
  }
  return NULL;
}
