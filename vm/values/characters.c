/* Positions in text that goes beyond ASCII. */
#include "vm/values/characters.h"

#include "vm/values/dict.h"

size_t lx_count_by_chunks(lx_text text) {
    size_t count = text.length;
    for (size_t offset = 0; offset < text.length; offset += LX_CHUNK_SIZE) {
        lx_chunk continuations = simde_mm_cmplt_epi8(lx_chunk_at(text, offset), lx_chunk_of((char)0xC0));
        count -= (size_t)__builtin_popcount(lx_chunk_bits(continuations) & lx_chunk_extent(text, offset));
    }
    return count;
}

size_t lx_locate_by_stepping(lx_text text, int64_t position) {
    size_t offset = position < 0 ? text.length : 0;
    for (; position > 0 && offset < text.length; position--) offset += lx_character_at(text, offset).length;
    while (position < 0 && offset > 0) position += !lx_utf8_is_continuation(text.bytes[--offset]);
    return position == 0 ? offset : LX_NOT_FOUND;
}

lx_value *lx_split_characters(lx_arena *arena, lx_text text, size_t *count) {
    *count = lx_character_count(text);
    lx_value *characters = lx_new_values(arena, *count);
    if (characters == NULL) return NULL;
    for (size_t index = 0, offset = 0; index < *count; offset += characters[index++].length)
        characters[index] = lx_string(lx_character_at(text, offset));
    return characters;
}
