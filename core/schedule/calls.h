#pragma once

/* `tensorize S.l with none` turns the call of S back into loops, unless an intrinsic has this name.
 */
#define TW_NO_INTRINSIC "none"
