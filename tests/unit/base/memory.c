/* Arenas, buffers and dictionaries. */
#include <criterion/criterion.h>

#include "grammar/base/dictionary.h"
#include "tests/support/random.h"

static void count_release(void *count) {
    ++*(int *)count;
}

Test(arena, keeps_allocations_apart_and_aligned) {
    lx_arena arena = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 3; round++) {
        char *pieces[500];
        size_t sizes[500];
        for (size_t index = 0; index < 500; index++) {
            sizes[index] = random_below(&seed, index == 250 ? 9000000 : 3000);
            pieces[index] = lx_arena_allocate(&arena, sizes[index]);
            cr_assert(pieces[index] != NULL && (uintptr_t)pieces[index] % 8 == 0);
            memset(pieces[index], (int)(index % 100), sizes[index]);
        }
        for (size_t index = 0; index < 500; index++) {
            cr_assert(sizes[index] == 0 || (pieces[index][0] == (char)(index % 100) &&
                                            pieces[index][sizes[index] - 1] == (char)(index % 100)));
        }
        lx_arena_reset(&arena);
    }
    lx_arena_free(&arena);
}

Test(arena, refuses_past_its_limit_and_releases_what_it_owns) {
    lx_arena arena = {.limit = 10000};
    int releases = 0;
    cr_expect(lx_arena_own(&arena, count_release, &releases));
    cr_expect_null(lx_arena_allocate(&arena, 20000));
    cr_expect(arena.reached_limit);
    cr_expect_null(lx_arena_array(&arena, SIZE_MAX / 2, 4));
    lx_arena_reset(&arena);
    cr_expect(releases == 1 && !arena.reached_limit);
    lx_arena_free(&arena);
    cr_expect_eq(releases, 1);
}

Test(buffer, prints_past_its_capacity_and_remembers_a_failure) {
    lx_buffer buffer = {0};
    lx_buffer_print(&buffer, "%0500d|%s", 7, "end");
    cr_expect(buffer.length == 504 && strcmp(buffer.bytes + 499, "7|end") == 0);
    lx_buffer_free(&buffer);

    lx_arena arena = {.limit = 2000};
    buffer.arena = &arena;
    lx_buffer_print(&buffer, "%05000d", 7);
    cr_expect_eq(lx_buffer_status(&buffer), LX_OUT_OF_MEMORY);
    lx_arena_free(&arena);
}

Test(dictionary, numbers_keys_in_order_and_forgets_the_newest) {
    static uint32_t keys[5000];
    lx_dictionary dictionary = {0};
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t index = 0; index < 5000; index++) {
            keys[index] = index * 2654435761U;
            cr_assert_eq(lx_dictionary_add(&dictionary, (lx_text){(const char *)&keys[index], 4}), index);
        }
    }
    lx_dictionary_truncate(&dictionary, 10);
    cr_expect_eq(lx_dictionary_find(&dictionary, (lx_text){(const char *)&keys[9], 4}), 9);
    cr_expect_eq(lx_dictionary_find(&dictionary, (lx_text){(const char *)&keys[10], 4}), LX_ABSENT);
    lx_dictionary_free(&dictionary);
}
