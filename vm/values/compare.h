/* Python's equality and order. Nothing is converted: "1" differs from 1, though 1, 1.0 and True agree. */
#ifndef LX_COMPARE_H
#define LX_COMPARE_H

#include "grammar/base/arena.h"
#include "vm/values/chunk.h"
#include "vm/values/value.h"

/* One bit each, so that `<=` is a test against LX_LESS | LX_EQUAL. NaN is unordered. */
typedef enum lx_order { LX_UNORDERED = 0, LX_LESS = 1, LX_EQUAL = 2, LX_GREATER = 4 } lx_order;

/* For anything but NaN. */
#define LX_ORDER_OF(a, b) ((lx_order)(LX_LESS << (((a) > (b)) + ((a) >= (b)))))

/* A bit for each of `count` bytes, from 16 to 32, at which two texts differ. */
LX_INLINE uint64_t lx_differing_bytes(const char *a, const char *b, size_t count) {
    size_t last = count - LX_CHUNK_SIZE;
    return lx_chunk_differences(lx_chunk_load(a), lx_chunk_load(b)) |
           lx_chunk_differences(lx_chunk_load(a + last), lx_chunk_load(b + last)) << last;
}

bool lx_values_equal_slowly(lx_value a, lx_value b);

LX_INLINE bool lx_values_equal(lx_value a, lx_value b) {
    if (LX_LIKELY(a.type == LX_TEXT && b.type == LX_TEXT)) {
        if (a.length != b.length) return false;
        if (lx_spans_two_chunks(a.length)) return lx_differing_bytes(a.bytes, b.bytes, a.length) == 0;
        return lx_bytes_equal(a.bytes, b.bytes, a.length);
    }
    if (a.type == LX_INTEGER && b.type == LX_INTEGER) return a.integer == b.integer;
    return lx_values_equal_slowly(a, b);
}

/* As lx_text_compare, but up to 32 bytes no branch depends on what they hold, which halves the time. */
LX_INLINE lx_order lx_text_order(lx_text a, lx_text b) {
    size_t shared = LX_MIN(a.length, b.length);
    if (shared == 0 || shared > (size_t)2 * LX_CHUNK_SIZE) {
        int sign = lx_text_compare(a, b);
        return LX_ORDER_OF(sign, 0);
    }
    uint64_t differing = shared >= LX_CHUNK_SIZE ? lx_differing_bytes(a.bytes, b.bytes, shared)
                                                 : lx_chunk_differences(lx_chunk_at(a, 0), lx_chunk_at(b, 0));
    size_t place = (size_t)__builtin_ctzll(differing | UINT64_C(1) << (shared - 1));
    /* The first byte that differs decides, and then the length. */
    uint64_t left = (uint64_t)(unsigned char)a.bytes[place] << 56 | a.length;
    uint64_t right = (uint64_t)(unsigned char)b.bytes[place] << 56 | b.length;
    return LX_ORDER_OF(left, right);
}

/* Orders two numbers, strings, bytes, lists or datetimes. Any other pair is LX_FAILED. */
lx_status lx_values_order(lx_value a, lx_value b, lx_order *order, lx_error *error);

/* A stable sort in place, with scratch from `arena`. Fails as lx_values_order does. */
lx_status lx_values_sort(lx_arena *arena, lx_value *items, size_t count, bool descending, lx_error *error);

#endif
