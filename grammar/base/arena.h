/* Bump allocation: many small pieces, released together. */
#ifndef LX_ARENA_H
#define LX_ARENA_H

#include "grammar/base/text.h"

/* This many bytes after any allocation may be read. Those after the newest may be overwritten too. */
enum { LX_PADDING = 64 };

/* An arena would hide overruns from AddressSanitizer, so it fences off all that the promise above leaves out.
 */
#if defined(LX_SANITIZED)
#include <sanitizer/asan_interface.h>
#define LX_FENCE(start, size) ASAN_POISON_MEMORY_REGION((start) + LX_PADDING, size)
#define LX_UNFENCE(start, size) ASAN_UNPOISON_MEMORY_REGION(start, (size) + LX_PADDING)
#else
#define LX_FENCE(start, size) ((void)0)
#define LX_UNFENCE(start, size) ((void)0)
#endif

/* A zeroed arena is empty and has no limit. */
typedef struct lx_arena {
    char *next;
    size_t room;
    struct lx_arena_block *blocks; /* newest first */
    struct lx_arena_cleanup *cleanups;
    size_t size;  /* bytes held in blocks */
    size_t limit; /* allocation fails rather than let `size` pass this; 0 for none */
    bool reached_limit;
} lx_arena;

void *lx_arena_allocate_slowly(lx_arena *arena, size_t size);

/* Uninitialised and aligned to 8 bytes. NULL when memory runs out, never for a size of 0. */
static inline void *lx_arena_allocate(lx_arena *arena, size_t size) {
    if (LX_UNLIKELY(size >= arena->room)) return lx_arena_allocate_slowly(arena, size);
    size_t rounded = (size + 7) & ~(size_t)7;
    char *start = arena->next;
    arena->next += rounded;
    arena->room -= rounded;
    LX_UNFENCE(start, rounded);
    return start;
}

/* Gives back the end of the newest allocation, which began at `start`, keeping `size` bytes. */
static inline void lx_arena_shrink(lx_arena *arena, void *start, size_t size) {
    char *end = (char *)start + ((size + 7) & ~(size_t)7);
    LX_FENCE(end, (size_t)(arena->next - end));
    arena->room += (size_t)(arena->next - end);
    arena->next = end;
}

/* Zeroed; NULL too when the product overflows. */
void *lx_arena_array(lx_arena *arena, size_t count, size_t size);
#define LX_NEW(arena, type, count) ((type *)lx_arena_array(arena, count, sizeof(type)))

/* A NUL-terminated copy, or NULL. */
char *lx_arena_copy(lx_arena *arena, lx_text text);

/* Has `release(object)` called when the arena is reset or freed, newest first. If that cannot be
 * arranged, it is called at once and the result is false. */
bool lx_arena_own(lx_arena *arena, void (*release)(void *), void *object);

/* Ends every allocation, but keeps memory enough for a like use. */
void lx_arena_reset(lx_arena *arena);
/* Leaves the arena empty and usable. */
void lx_arena_free(lx_arena *arena);

#endif
