/* A seal is a digest of a text, within that text. It tells a file that is just as Tilewright wrote
 * it from one that somebody has since worked on. White space does not count, so other line ends or
 * another indentation leave it whole. */
#pragma once

#define TW_SEAL_MARK "tilewright-digest:"
#define TW_SEAL_BLANK TW_SEAL_MARK "0000000000000000"

typedef enum { TW_SEAL_ABSENT, TW_SEAL_WHOLE, TW_SEAL_BROKEN } TwSealState;
typedef enum { TW_COMMENT_C, TW_COMMENT_HASH } TwCommentStyle;

/* Fills in the last TW_SEAL_BLANK of `text`. */
void tw_seal_fill(char *text);
/* `text`, and a last line that is a comment with its seal. */
char *tw_seal_append(const char *text, TwCommentStyle style);
/* Cuts off the last line, if it is a seal in a `#` comment. */
void tw_seal_remove(char *text);
TwSealState tw_seal_examine(const char *text);
