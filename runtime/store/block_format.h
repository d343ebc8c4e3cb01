/* What the encoder and decoder of blocks agree on.
 *
 * Every byte of a block's structure is ASCII, so one pass over the whole block validates the UTF-8 of all
 * its names and values. */
#ifndef LX_STORE_BLOCK_FORMAT_H
#define LX_STORE_BLOCK_FORMAT_H

#include "runtime/store/block.h"
#include "vm/time/datetime.h"

#define LX_TIME_FIELD LX_LITERAL("__time__")
#define LX_RECEIVE_TIME_FIELD LX_LITERAL("__tag__:__receive_time__")

enum { LX_LARGEST_BLOCK = 1 << 30, LX_MOST_BLOCK_EVENTS = 1024 };

typedef enum lx_stored_kind {
    LX_STORED_TEXT,
    LX_STORED_ESCAPED, /* a JSON string as it was written, in its quotes */
    LX_STORED_BARE,    /* a JSON number, boolean, array or object */
    LX_STORED_NULL,    /* this and the next have no value in a stream */
    LX_STORED_RECEIVE_TIME,
    LX_END_OF_LAYOUT /* an empty layout repeats the previous event's */
} lx_stored_kind;

/* A number below this is one byte. Otherwise the byte says how many groups of seven bits follow. */
enum { LX_SMALL_NUMBERS = 123, LX_NUMBER_SIZE = 6 };

static inline char *lx_number_write(char *out, uint32_t number) {
    if (LX_LIKELY(number < LX_SMALL_NUMBERS)) {
        *out = (char)number;
        return out + 1;
    }
    char *end = out + 1;
    for (; number != 0; number >>= 7) *end++ = (char)(number & 0x7F);
    *out = (char)(LX_SMALL_NUMBERS + (end - out - 2));
    return end;
}

/* The whole seconds of a __time__ that is a decimal number. Any other counts as the receive time. */
static inline bool lx_event_time_parse(lx_text text, int64_t *seconds) {
    size_t start = text.length > 0 && text.bytes[0] == '-';
    size_t index = start;
    int64_t whole = 0;
    for (; index < text.length && index < 18 && lx_is_digit(text.bytes[index]); index++) {
        whole = whole * 10 + (text.bytes[index] - '0');
    }
    if (index == start || (index < text.length && text.bytes[index] != '.')) return false;
    bool has_fraction = false;
    for (index++; index < text.length; index++) {
        if (!lx_is_digit(text.bytes[index])) return false;
        has_fraction |= text.bytes[index] != '0';
    }
    *seconds = start == 0 ? whole : -whole - has_fraction;
    return true;
}

#endif
