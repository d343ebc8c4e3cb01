/* Converting between UTF-8 and other character sets, with iconv. */
#ifndef LX_CHARSET_H
#define LX_CHARSET_H

#include "grammar/base/buffer.h"

enum { LX_LONGEST_CHARSET_NAME = 31 };

/* What becomes of bytes that are invalid, or a character that the set lacks. */
typedef enum lx_charset_errors {
    LX_CHARSET_STRICT,
    LX_CHARSET_IGNORE,
    LX_CHARSET_REPLACE,   /* "?" when encoding, U+FFFD when decoding */
    LX_CHARSET_REFERENCE, /* "&#233;" when encoding; as strict when decoding */
    LX_CHARSET_MARK /* only when decoding: the byte 0xFF, which is never UTF-8, and the bad bytes in hex */
} lx_charset_errors;

/* From "strict", "ignore", "replace" or "xmlcharrefreplace"; else LX_FAILED. */
lx_status lx_charset_errors_parse(lx_text name, lx_charset_errors *errors, lx_error *error);

/* A converter in both directions. It holds state, so it serves one thread at a time. */
typedef struct lx_charset lx_charset;

/* Whether `name` is a spelling of UTF-8, for callers that then need no converter. */
bool lx_charset_is_utf8(lx_text name);

/* Takes Python's names, ignoring case, "-" and "_", and iconv's. LX_FAILED for an unknown one. */
lx_status lx_charset_open(lx_text name, lx_charset **charset, lx_error *error);
/* Takes an lx_charset or NULL. The type suits lx_arena_own. */
void lx_charset_close(void *charset);

/* Appends `text`, which is valid UTF-8, in the character set. */
lx_status lx_charset_encode(lx_charset *charset, lx_text text, lx_charset_errors errors, lx_buffer *out,
                            lx_error *error);
/* Appends `bytes` as UTF-8. LX_FAILED names the offset of the first bad byte. */
lx_status lx_charset_decode(lx_charset *charset, lx_text bytes, lx_charset_errors errors, lx_buffer *out,
                            lx_error *error);
/* The same for the next piece of a stream. `*bytes` is left at what was not taken: a character cut off
 * by the piece's end, unless `is_last`, or after LX_FAILED the bad byte. */
lx_status lx_charset_decode_piece(lx_charset *charset, lx_text *bytes, bool is_last, lx_charset_errors errors,
                                  lx_buffer *out);

#endif
