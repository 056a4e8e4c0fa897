/* Unsaved work, kept in the user's state folder so that it outlives a crash. Each window has a
 * slot, which it holds locked; a slot with work and no lock was left by a process that died. */
#pragma once

#include "core/document/document.h"

typedef struct TwRecovery TwRecovery;

/* An empty slot. It touches the disk at the first store. */
TwRecovery *tw_recovery_new(void);
/* Takes over the newest slot that was left, and gives its work, with the path that it had. NULL if
 * there is none. The work stays in the slot until it is stored over or cleared. */
TwRecovery *tw_recovery_claim(TwDocument **document);
/* Releases the slot; work that is still in it can be claimed. */
void tw_recovery_free(TwRecovery *recovery);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwRecovery, tw_recovery_free)

/* Atomic, and quick enough for the main thread. Call it within a second of each edit. `saved` is
 * the document as its file last was, or NULL: tw_document_changed_on_disk() of the claimed work
 * compares with that. */
bool tw_recovery_store(TwRecovery *recovery, const TwDocument *document, const TwDocument *saved,
                       GError **error);
/* After a save, or when the user discards the work. */
void tw_recovery_clear(TwRecovery *recovery);
