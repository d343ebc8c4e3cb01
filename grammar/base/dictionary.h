/* Numbering distinct texts in order of arrival: the project's one growing hash table. */
#ifndef LX_DICTIONARY_H
#define LX_DICTIONARY_H

#include "grammar/base/buffer.h"

#define LX_ABSENT UINT32_MAX

/* Keys are borrowed. Set `keys.arena` to grow in an arena; otherwise zero it and free it. */
typedef struct lx_dictionary {
    lx_buffer keys; /* lx_text, by number */
    lx_buffer slots;
} lx_dictionary;

static inline uint32_t lx_dictionary_count(const lx_dictionary *dictionary) {
    return (uint32_t)LX_ITEM_COUNT(dictionary->keys, lx_text);
}

static inline lx_text lx_dictionary_key(const lx_dictionary *dictionary, uint32_t number) {
    return LX_ITEMS(dictionary->keys, lx_text)[number];
}

/* The key's number, or LX_ABSENT. */
uint32_t lx_dictionary_find(const lx_dictionary *dictionary, lx_text key);
/* The key's number, which for a new key is the count before the call. LX_ABSENT if memory ran out. */
uint32_t lx_dictionary_add(lx_dictionary *dictionary, lx_text key);
/* The same, but a new key is first copied to `arena`. */
uint32_t lx_dictionary_keep(lx_dictionary *dictionary, lx_arena *arena, lx_text key);
/* Forgets all but the first `count` keys. */
void lx_dictionary_truncate(lx_dictionary *dictionary, uint32_t count);
void lx_dictionary_free(lx_dictionary *dictionary);

#endif
