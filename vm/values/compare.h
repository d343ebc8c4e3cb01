/* Python's equality and order. Nothing is converted: "1" differs from 1, though 1, 1.0 and True agree. */
#ifndef LX_COMPARE_H
#define LX_COMPARE_H

#include "grammar/base/arena.h"
#include "vm/values/value.h"

/* One bit each, so that `<=` is a test against LX_LESS | LX_EQUAL. NaN is unordered. */
typedef enum lx_order { LX_UNORDERED = 0, LX_LESS = 1, LX_EQUAL = 2, LX_GREATER = 4 } lx_order;

#define LX_ORDER_OF(a, b) ((lx_order)(((a) < (b)) | ((a) == (b)) << 1 | ((a) > (b)) << 2))

bool lx_values_equal_slowly(lx_value a, lx_value b);

static inline bool lx_values_equal(lx_value a, lx_value b) {
    if (a.type == LX_TEXT) return b.type == LX_TEXT && lx_text_equal(lx_value_text(a), lx_value_text(b));
    if (a.type == LX_INTEGER && b.type == LX_INTEGER) return a.integer == b.integer;
    return lx_values_equal_slowly(a, b);
}

static inline lx_order lx_text_order(lx_text a, lx_text b) {
    /* Most texts differ early, and a big-endian word orders eight bytes at once. */
    for (size_t offset = 0; offset + 8 <= LX_MIN(LX_MIN(a.length, b.length), 32); offset += 8) {
        uint64_t left = lx_load_64(a.bytes + offset), right = lx_load_64(b.bytes + offset);
        if (left != right)
            return (lx_order)(LX_LESS << 2 * (__builtin_bswap64(left) > __builtin_bswap64(right)));
    }
    int sign = lx_text_compare(a, b);
    return LX_ORDER_OF(sign, 0);
}

lx_status lx_values_order_slowly(lx_value a, lx_value b, lx_order *order, lx_error *error);

/* Orders two numbers, strings, bytes, lists or datetimes. Any other pair is LX_FAILED. */
LX_INLINE lx_status lx_values_order(lx_value a, lx_value b, lx_order *order, lx_error *error) {
    lx_status status = LX_OK;
    if (a.type == LX_INTEGER && b.type == LX_INTEGER) {
        *order = LX_ORDER_OF(a.integer, b.integer);
    } else if (a.type == LX_TEXT && b.type == LX_TEXT) {
        *order = lx_text_order(lx_value_text(a), lx_value_text(b));
    } else {
        lx_order found = LX_UNORDERED; /* apart, so that the caller's can stay in a register */
        status = lx_values_order_slowly(a, b, &found, error);
        *order = found;
    }
    return status;
}

/* A stable sort in place, with scratch from `arena`. Fails as lx_values_order does. */
lx_status lx_values_sort(lx_arena *arena, lx_value *items, size_t count, bool descending, lx_error *error);

#endif
