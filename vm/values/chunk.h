/* Text sixteen bytes at a time, on SIMDe. */
#ifndef LX_CHUNK_H
#define LX_CHUNK_H

#include <simde/x86/ssse3.h>

#include "grammar/base/text.h"

typedef simde__m128i lx_chunk;
enum { LX_CHUNK_SIZE = 16, LX_WHOLE_CHUNK = 0xFFFF };

static inline lx_chunk lx_chunk_load(const char *bytes) {
    return simde_mm_loadu_si128((const lx_chunk *)(const void *)bytes);
}

static inline void lx_chunk_store(char *out, lx_chunk chunk) {
    simde_mm_storeu_si128((lx_chunk *)(void *)out, chunk);
}

/* The chunk at `offset`, which is inside the text. Its bytes past the text's end are arbitrary. */
LX_INLINE lx_chunk lx_chunk_at(lx_text text, size_t offset) {
    const char *bytes = text.bytes + offset;
    if (LX_LIKELY(text.length - offset >= LX_CHUNK_SIZE || lx_can_overread(bytes, LX_CHUNK_SIZE)))
        return lx_chunk_load(bytes);
    char copy[LX_CHUNK_SIZE] = {0};
    memcpy(copy, bytes, text.length - offset);
    return lx_chunk_load(copy);
}

/* A bit for each byte of that chunk which belongs to the text. */
static inline unsigned lx_chunk_extent(lx_text text, size_t offset) {
    return text.length - offset >= LX_CHUNK_SIZE ? LX_WHOLE_CHUNK : (1U << (text.length - offset)) - 1;
}

/* The top bit of each byte: what a test found, or in text the bytes beyond ASCII. */
static inline unsigned lx_chunk_bits(lx_chunk chunk) {
    return (unsigned)simde_mm_movemask_epi8(chunk);
}

static inline unsigned lx_chunk_differences(lx_chunk a, lx_chunk b) {
    return lx_chunk_bits(simde_mm_cmpeq_epi8(a, b)) ^ LX_WHOLE_CHUNK;
}

/* Whether one chunk at the start and one at the end cover exactly `length` bytes. */
static inline bool lx_spans_two_chunks(size_t length) {
    return length - LX_CHUNK_SIZE <= LX_CHUNK_SIZE;
}

static inline lx_chunk lx_chunk_of(char byte) {
    return simde_mm_set1_epi8((int8_t)byte);
}

/* Tests give bytes of all ones where they hold. */
static inline lx_chunk lx_chunk_is(lx_chunk chunk, char byte) {
    return simde_mm_cmpeq_epi8(chunk, lx_chunk_of(byte));
}

/* For ASCII bounds, both included. The shift puts `first` at the bottom of the signed range. */
static inline lx_chunk lx_chunk_within(lx_chunk chunk, char first, char last) {
    lx_chunk shifted = simde_mm_add_epi8(chunk, lx_chunk_of((char)(0x80 - first)));
    return simde_mm_cmplt_epi8(shifted, lx_chunk_of((char)(last - first - 0x7F)));
}

static inline lx_chunk lx_chunk_letters(lx_chunk chunk) {
    return lx_chunk_within(simde_mm_or_si128(chunk, lx_chunk_of(0x20)), 'a', 'z');
}

static inline lx_chunk lx_chunk_spaces(lx_chunk chunk) {
    return simde_mm_or_si128(lx_chunk_within(chunk, '\t', '\r'), lx_chunk_within(chunk, 0x1C, ' '));
}

#endif
