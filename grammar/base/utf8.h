/* Validating and stepping through UTF-8. */
#ifndef LX_UTF8_H
#define LX_UTF8_H

#include "grammar/base/text.h"

static inline bool lx_utf8_is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static inline bool lx_is_ascii(lx_text text) {
    uint64_t bits = 0;
    if (text.length < 8) {
        for (size_t index = 0; index < text.length; index++) bits |= (unsigned char)text.bytes[index];
    } else {
        for (size_t index = 0; index + 8 < text.length; index += 8) bits |= lx_load_64(text.bytes + index);
        bits |= lx_load_64(text.bytes + text.length - 8);
    }
    return (bits & 0x8080808080808080U) == 0;
}

/* How many leading bytes are valid UTF-8: `text.length` when all are. */
size_t lx_utf8_valid_length(lx_text text);

static inline bool lx_utf8_is_valid(lx_text text) {
    return lx_utf8_valid_length(text) == text.length;
}

/* Code points in valid text. */
size_t lx_utf8_count(lx_text text);
/* The code point at `*offset`, which moves past it. A bad byte gives U+FFFD. */
uint32_t lx_utf8_next(lx_text text, size_t *offset);
/* Writes one to four bytes and gives their number. */
size_t lx_utf8_encode(uint32_t code_point, char *out);
/* At most `limit` bytes, cut between characters. */
lx_text lx_utf8_truncate(lx_text text, size_t limit);

#endif
