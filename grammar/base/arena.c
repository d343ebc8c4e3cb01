/* Bump allocation: many small pieces, released together. */
#include "grammar/base/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_BLOCK = 256, MAPPED_BLOCK = 4 << 20 };

/* With no room to spare, each piece takes a block of its own, which a test can refuse. */
#ifdef LX_ARENA_WITHOUT_SPARE_ROOM
enum { LARGEST_STEP = 8, LARGEST_KEPT = 8 };
#else
enum { LARGEST_STEP = 1 << 20, LARGEST_KEPT = 8 << 20 };
#endif

typedef struct lx_arena_block {
    struct lx_arena_block *older;
    size_t capacity;
    char bytes[];
} block;

typedef struct lx_arena_cleanup {
    struct lx_arena_cleanup *older;
    void (*release)(void *);
    void *object;
} cleanup;

static size_t footprint(size_t capacity) {
    return sizeof(block) + capacity + LX_PADDING;
}

/* Large blocks hold tables. Mapped, they get huge pages and go back to the system when freed. */
static block *new_block(size_t capacity) {
    if (capacity < MAPPED_BLOCK) return malloc(footprint(capacity));
    void *pages = mmap(NULL, footprint(capacity), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, footprint(capacity), MADV_HUGEPAGE);
    return pages;
}

static bool add_block(lx_arena *arena, size_t capacity) {
    block *fresh = new_block(capacity);
    if (fresh == NULL) return false;
    fresh->older = arena->blocks;
    fresh->capacity = capacity;
    arena->blocks = fresh;
    arena->next = fresh->bytes;
    arena->room = capacity;
    arena->size += capacity;
    LX_FENCE(fresh->bytes, capacity);
    return true;
}

void *lx_arena_allocate_slowly(lx_arena *arena, size_t size) {
    size_t allowed = arena->limit == 0 ? SIZE_MAX / 4 : arena->limit - LX_MIN(arena->size, arena->limit);
    if (size >= allowed) {
        arena->reached_limit = true;
        return NULL;
    }
    size_t rounded = (size + 7) & ~(size_t)7;
    size_t step = LX_MIN(LX_MAX(arena->size, FIRST_BLOCK), LARGEST_STEP);
    if (!add_block(arena, LX_MAX(rounded, step))) return NULL;
    arena->next += rounded;
    arena->room -= rounded;
    LX_UNFENCE(arena->blocks->bytes, rounded);
    return arena->blocks->bytes;
}

void *lx_arena_array(lx_arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) total = SIZE_MAX;
    void *items = lx_arena_allocate(arena, total);
    return items == NULL ? NULL : memset(items, 0, total);
}

char *lx_arena_copy(lx_arena *arena, lx_text text) {
    char *copy = lx_arena_allocate(arena, text.length + 1);
    if (copy == NULL) return NULL;
    if (text.length > 0) memcpy(copy, text.bytes, text.length);
    copy[text.length] = '\0';
    return copy;
}

bool lx_arena_own(lx_arena *arena, void (*release)(void *), void *object) {
    cleanup *entry = lx_arena_allocate(arena, sizeof *entry);
    if (entry == NULL) {
        release(object);
        return false;
    }
    *entry = (cleanup){arena->cleanups, release, object};
    arena->cleanups = entry;
    return true;
}

static void run_cleanups(lx_arena *arena) {
    for (cleanup *entry = arena->cleanups; entry != NULL; entry = entry->older) entry->release(entry->object);
    arena->cleanups = NULL;
}

void lx_arena_free(lx_arena *arena) {
    run_cleanups(arena);
    for (block *current = arena->blocks, *older; current != NULL; current = older) {
        older = current->older;
        if (current->capacity < MAPPED_BLOCK) {
            free(current);
        } else {
            LX_UNFENCE(current->bytes, current->capacity);
            munmap(current, footprint(current->capacity));
        }
    }
    *arena = (lx_arena){.limit = arena->limit};
}

void lx_arena_reset(lx_arena *arena) {
    size_t size = arena->size;
    if (arena->blocks != NULL && arena->blocks->older == NULL && size <= LARGEST_KEPT) {
        run_cleanups(arena);
        lx_arena_shrink(arena, arena->blocks->bytes, 0);
        arena->reached_limit = false;
        return;
    }
    /* One block of the same total serves the next use. If it cannot be had, that use will say so. */
    lx_arena_free(arena);
    if (size > 0) add_block(arena, LX_MIN(size, LARGEST_KEPT));
}
