/* The work that a device does, to which the models of the processor do not apply. */
#pragma once

#include "core/device/touches.h"
#include "core/insight/insight.h"

/* Whether a TW_STMT_CALL has an operand in device memory. */
bool tw_call_is_on_device(const TwStmt *call);
/* Whether it reads or writes device memory, in a call or not. */
bool tw_store_is_on_device(const TwStoreInsight *store);
/* The queue in which the call runs on `target`, or NULL. With no `target`, that of any impl. */
const TwQueue *tw_call_find_queue(const TwStmt *call, const TwTarget *target);
