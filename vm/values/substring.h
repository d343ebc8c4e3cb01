/* Finding a substring. On 32-byte values memmem spends most of its time setting up, so a short needle is
 * sought by its first and last bytes, sixteen places at a time. */
#ifndef LX_SUBSTRING_H
#define LX_SUBSTRING_H

#include "grammar/base/arena.h"
#include "vm/values/chunk.h"

/* Checking each candidate of a longer needle could take quadratic time. */
enum { LX_LONGEST_SHORT_NEEDLE = 32 };

static inline bool lx_is_short_needle(lx_text needle, lx_simd simd) {
    return needle.length - 1 < LX_LONGEST_SHORT_NEEDLE && simd != LX_SIMD_NONE;
}

/* A bit for each place from `offset` on where the needle, which fits at `offset`, has both its ends. */
LX_INLINE unsigned lx_needle_candidates(lx_text text, size_t offset, lx_text needle) {
    size_t last = needle.length - 1;
    lx_chunk firsts = lx_chunk_is(lx_chunk_at(text, offset), needle.bytes[0]);
    lx_chunk lasts = lx_chunk_is(lx_chunk_at(text, offset + last), needle.bytes[last]);
    return lx_chunk_bits(simde_mm_and_si128(firsts, lasts)) & lx_chunk_extent(text, offset + last);
}

LX_INLINE bool lx_candidate_holds(lx_text text, size_t offset, lx_text needle) {
    return needle.length <= 2 || lx_bytes_equal(text.bytes + offset, needle.bytes, needle.length);
}

/* The offset of the first occurrence at or after `start`, or LX_NOT_FOUND. */
LX_INLINE size_t lx_find_first(lx_text text, size_t start, lx_text needle, lx_simd simd) {
    if (LX_UNLIKELY(!lx_is_short_needle(needle, simd))) {
        size_t found = lx_text_find(lx_text_from(text, start), needle);
        return found == LX_NOT_FOUND ? found : start + found;
    }
    for (size_t offset = start; offset + needle.length <= text.length; offset += LX_CHUNK_SIZE) {
        for (unsigned bits = lx_needle_candidates(text, offset, needle); bits != 0; bits &= bits - 1) {
            size_t place = offset + (size_t)__builtin_ctz(bits);
            if (lx_candidate_holds(text, place, needle)) return place;
        }
    }
    return LX_NOT_FOUND;
}

/* `*found` is the offset of the last occurrence, or LX_NOT_FOUND. A long needle takes scratch from `arena`.
 */
lx_status lx_find_last(lx_arena *arena, lx_text text, lx_text needle, lx_simd simd, size_t *found);

/* Writes the bytes of `text`, last first. */
void lx_reverse_bytes(lx_text text, lx_simd simd, char *out);

#endif
