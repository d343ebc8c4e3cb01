/* Compiled rules: the same bytes every time, and damage refused or harmless. */
#include <criterion/criterion.h>

#include "grammar/base/hash.h"
#include "tests/support/engine.h"

enum { HEADER_SIZE = 32 };

static const char rule[] = "e_switch(v('a') == '1' or 1 < op_len(v('b', default='')) < 9, e_split('b'), "
                           "default=e_set('c', [1.5, {'k': v('a')}]))\n"
                           "e_table_map(tab_parse_csv('a,n\\n1,one\\n2,two'), 'a', 'n')\n"
                           "e_dict_map({'1': 'x', '*': res_local('other', 'y')}, 'a', 'd')\n"
                           "e_coutput(topic=op_coalesce(v('z'), 7))\n";

static lx_buffer compile(void) {
    lx_buffer image = {0};
    lx_error error = {0};
    cr_assert_eq(engine_compile(lx_text_of(rule), (engine_settings){0}, &image, &error), LX_OK, "%s",
                 error.message);
    return image;
}

static lx_status try_image(lx_text image, lx_error *error) {
    lx_buffer input = {0}, output = {0}, failures = {0};
    lx_buffer_add_string(&input, "{\"a\":1,\"b\":\"x,y\"}\n{\"a\":2}\n{}\n");
    lx_status status =
        engine_run(image, (engine_settings){.simd = lx_simd_best()}, &input, &output, &failures, error);
    lx_buffer_free(&input);
    lx_buffer_free(&output);
    lx_buffer_free(&failures);
    return status;
}

Test(images, are_reproducible) {
    lx_buffer first = compile(), second = compile();
    cr_expect(lx_text_equal(lx_buffer_text(&first), lx_buffer_text(&second)));
    lx_buffer_free(&first);
    lx_buffer_free(&second);
}

Test(images, that_are_truncated_or_changed_are_refused) {
    lx_buffer image = compile();
    lx_error error = {0};
    cr_assert_eq(try_image(lx_buffer_text(&image), &error), LX_OK);
    for (size_t offset = 1; offset < image.length; offset++) {
        cr_assert_eq(try_image((lx_text){image.bytes, offset}, &error), LX_INVALID);
        cr_assert_not_null(strstr(error.message, "truncated"), "%s", error.message);
        image.bytes[offset] ^= 0x10;
        cr_assert_eq(try_image(lx_buffer_text(&image), &error), LX_INVALID, "byte %zu", offset);
        image.bytes[offset] ^= 0x10;
    }
    lx_buffer_free(&image);
}

/* With the checksum mended, only the verifier stands between the change and the interpreter. */
Test(images, with_a_mended_checksum_are_refused_or_run_safely) {
    lx_buffer image = compile();
    size_t refused = 0, run = 0;
    static const unsigned char changes[] = {1, 2, 4, 0x80};
    for (size_t trial = HEADER_SIZE * LX_COUNT(changes); trial < image.length * LX_COUNT(changes); trial++) {
        unsigned char *byte = (unsigned char *)image.bytes + trial / LX_COUNT(changes);
        *byte ^= changes[trial % LX_COUNT(changes)];
        uint64_t checksum = lx_hash(lx_text_from(lx_buffer_text(&image), HEADER_SIZE));
        memcpy(image.bytes + HEADER_SIZE - sizeof checksum, &checksum, sizeof checksum);
        lx_error error = {0};
        lx_status status = try_image(lx_buffer_text(&image), &error);
        refused += status == LX_INVALID;
        run += status == LX_OK;
        *byte ^= changes[trial % LX_COUNT(changes)];
    }
    cr_expect_gt(refused, run);
    cr_expect_eq(refused + run, (image.length - HEADER_SIZE) * LX_COUNT(changes));
    lx_buffer_free(&image);
}
