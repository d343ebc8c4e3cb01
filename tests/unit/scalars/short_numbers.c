/* Short numbers have paths of their own, which must agree with the C library. */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/random.h"
#include "vm/values/number.h"

Test(short_numbers, integers_of_every_length) {
    uint64_t random = 1;
    for (int round = 0; round < 100000; round++) {
        int64_t integer = round < 20000 ? round : (int64_t)random_next(&random) >> random_below(&random, 64),
                read;
        char expected[LX_NUMBER_ROOM] = "", found[LX_NUMBER_ROOM];
        (void)snprintf(expected, sizeof expected, "%" PRId64, integer);
        found[lx_format_integer(integer, found)] = '\0';
        if (strcmp(found, expected) != 0) cr_assert_fail("%s was written as %s", expected, found);
        if (lx_parse_integer(lx_text_of(expected), &read) != LX_PARSED || read != integer)
            cr_assert_fail("%s was misread", expected);
    }
}

Test(short_numbers, fractions_come_back_as_they_were_written) {
    uint64_t random = 2;
    for (int round = 0; round < 100000; round++) {
        char text[LX_NUMBER_ROOM] = "", found[LX_NUMBER_ROOM];
        int length = snprintf(
            text, sizeof text, "%zu.%0*zu%zu", random_below(&random, 100000000) >> random_below(&random, 28),
            (int)random_below(&random, 4), random_below(&random, 100), 1 + random_below(&random, 9));
        double read;
        if (!lx_parse_float((lx_text){text, (size_t)length}, &read) || read != strtod(text, NULL))
            cr_assert_fail("%s was misread", text);
        found[lx_format_float(read, found)] = '\0';
        if (strcmp(found, text) != 0) cr_assert_fail("%s was written as %s", text, found);
    }
}

Test(short_numbers, only_one_point_among_digits_is_a_fraction) {
    static const char *const others[] = {".", "..", "1.2.3", "1./", ":.1", "1,5", "1. 5"};
    double read;
    for (size_t index = 0; index < LX_COUNT(others); index++)
        cr_expect_not(lx_parse_float(lx_text_of(others[index]), &read), "%s", others[index]);
    cr_expect(lx_parse_float(LX_LITERAL(".1234567"), &read) && read == .1234567);
    cr_expect(lx_parse_float(LX_LITERAL("1234567."), &read) && read == 1234567);
}
