/* Numbering distinct texts in order of arrival: open addressing, at most half full. */
#include "grammar/base/dictionary.h"

#include "grammar/base/hash.h"

typedef struct slot {
    uint32_t hash;
    uint32_t number; /* LX_ABSENT in a free slot */
} slot;

static slot *locate(const lx_dictionary *dictionary, lx_text key, uint32_t hash) {
    slot *slots = LX_ITEMS(dictionary->slots, slot);
    size_t mask = LX_ITEM_COUNT(dictionary->slots, slot) - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
        slot *candidate = &slots[index];
        if (candidate->number == LX_ABSENT) return candidate;
        if (candidate->hash == hash && lx_text_equal(lx_dictionary_key(dictionary, candidate->number), key)) {
            return candidate;
        }
    }
}

static void refill(lx_dictionary *dictionary) {
    memset(dictionary->slots.bytes, 0xFF, dictionary->slots.length);
    for (uint32_t number = 0; number < lx_dictionary_count(dictionary); number++) {
        lx_text key = lx_dictionary_key(dictionary, number);
        uint32_t hash = (uint32_t)lx_hash(key);
        *locate(dictionary, key, hash) = (slot){hash, number};
    }
}

static bool make_room(lx_dictionary *dictionary) {
    if ((size_t)lx_dictionary_count(dictionary) * 2 < LX_ITEM_COUNT(dictionary->slots, slot)) return true;
    size_t size = LX_MAX(dictionary->slots.length * 2, 32 * sizeof(slot));
    lx_buffer larger = {.arena = dictionary->keys.arena};
    if (lx_buffer_reserve(&larger, size) == NULL) return false;
    larger.length = size;
    lx_buffer_free(&dictionary->slots);
    dictionary->slots = larger;
    refill(dictionary);
    return true;
}

uint32_t lx_dictionary_find(const lx_dictionary *dictionary, lx_text key) {
    if (dictionary->slots.length == 0) return LX_ABSENT;
    return locate(dictionary, key, (uint32_t)lx_hash(key))->number;
}

uint32_t lx_dictionary_add(lx_dictionary *dictionary, lx_text key) {
    if (!make_room(dictionary)) return LX_ABSENT;
    uint32_t hash = (uint32_t)lx_hash(key);
    slot *place = locate(dictionary, key, hash);
    if (place->number != LX_ABSENT) return place->number;
    uint32_t number = lx_dictionary_count(dictionary);
    lx_buffer_add(&dictionary->keys, &key, sizeof key);
    if (lx_dictionary_count(dictionary) == number) return LX_ABSENT;
    *place = (slot){hash, number};
    return number;
}

uint32_t lx_dictionary_keep(lx_dictionary *dictionary, lx_arena *arena, lx_text key) {
    uint32_t number = lx_dictionary_find(dictionary, key);
    if (number != LX_ABSENT) return number;
    key.bytes = lx_arena_copy(arena, key);
    return key.bytes == NULL ? LX_ABSENT : lx_dictionary_add(dictionary, key);
}

void lx_dictionary_truncate(lx_dictionary *dictionary, uint32_t count) {
    if (count >= lx_dictionary_count(dictionary)) return;
    dictionary->keys.length = count * sizeof(lx_text);
    refill(dictionary);
}

void lx_dictionary_free(lx_dictionary *dictionary) {
    lx_buffer_free(&dictionary->keys);
    lx_buffer_free(&dictionary->slots);
}
