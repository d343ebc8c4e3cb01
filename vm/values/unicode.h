/* What Python 3.11 knows of characters: Unicode 14 classes, whitespace and full case mapping.
 * All text is valid UTF-8. */
#ifndef LX_UNICODE_H
#define LX_UNICODE_H

#include "grammar/base/arena.h"
#include "grammar/base/utf8.h"

/* lx_utf8_next, without a call for ASCII. */
static inline uint32_t lx_next_character(lx_text text, size_t *offset) {
    if (LX_LIKELY((signed char)text.bytes[*offset] >= 0)) return (uint32_t)text.bytes[(*offset)++];
    size_t next = *offset;
    uint32_t code_point = lx_utf8_next(text, &next);
    *offset = next;
    return code_point;
}

/* The character that ends at `*offset`, which moves to its start. */
static inline uint32_t lx_previous_character(lx_text text, size_t *offset) {
    size_t start = *offset - 1;
    while (start > 0 && lx_utf8_is_continuation(text.bytes[start])) start--;
    *offset = start;
    return lx_next_character(text, &start);
}

typedef enum lx_character_class {
    LX_CLASS_ALPHA,
    LX_CLASS_DECIMAL,
    LX_CLASS_DIGIT,
    LX_CLASS_NUMERIC,
    LX_CLASS_ALPHANUMERIC,
    LX_CLASS_SPACE,
    LX_CLASS_PRINTABLE,
    LX_CLASS_IDENTIFIER_START,
    LX_CLASS_IDENTIFIER_PART,
    LX_CLASS_LOWER,
    LX_CLASS_UPPER,
    LX_CLASS_TITLE,
    LX_CLASS_CASED,
    LX_CLASS_CASE_IGNORABLE
} lx_character_class;

bool lx_character_is(uint32_t code_point, lx_character_class class);

static inline bool lx_is_ascii_space(char byte) {
    return (byte >= '\t' && byte <= '\r') || (byte >= 0x1C && byte <= ' ');
}

static inline bool lx_is_space(uint32_t code_point) {
    return code_point < 0x80 ? lx_is_ascii_space((char)code_point)
                             : lx_character_is(code_point, LX_CLASS_SPACE);
}

/* Whether \w matches. */
static inline bool lx_is_word(uint32_t code_point) {
    if (code_point >= 0x80) return lx_character_is(code_point, LX_CLASS_ALPHANUMERIC);
    return (code_point | 0x20) - 'a' < 26 || code_point - '0' < 10 || code_point == '_';
}

/* Without whitespace at the start, at the end, and at both. As a signed byte, no part of a whitespace
 * character is above the space. */
LX_INLINE lx_text lx_trim_start(lx_text text) {
    while (text.length > 0 && (signed char)text.bytes[0] <= ' ') {
        size_t next = 0;
        if (!lx_is_space(lx_next_character(text, &next))) break;
        text = lx_text_from(text, next);
    }
    return text;
}

LX_INLINE lx_text lx_trim_end(lx_text text) {
    while (text.length > 0 && (signed char)text.bytes[text.length - 1] <= ' ') {
        size_t last = text.length;
        if (!lx_is_space(lx_previous_character(text, &last))) break;
        text.length = last;
    }
    return text;
}

static inline lx_text lx_trim(lx_text text) {
    return lx_trim_end(lx_trim_start(text));
}

typedef enum lx_case { LX_LOWER_CASE, LX_UPPER_CASE, LX_SWAPPED_CASE, LX_TITLE_CASE, LX_CAPITALISED } lx_case;

/* As str.lower, upper, swapcase, title and capitalize. `*changed` is in `arena`, or is `text` itself if
 * nothing changes. Only memory can fail. */
lx_status lx_change_case(lx_arena *arena, lx_text text, lx_case wanted, lx_simd simd, lx_text *changed);

static inline lx_status lx_lower(lx_arena *arena, lx_text text, lx_text *lower) {
    return lx_change_case(arena, text, LX_LOWER_CASE, LX_SIMD_BASELINE, lower);
}

#endif
