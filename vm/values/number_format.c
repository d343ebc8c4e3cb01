/* Writing integers and floats as Python does. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "vm/values/number.h"
#include "vm/values/powers.h"

#define TEN_PAIRS(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char digit_pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3") TEN_PAIRS("4")
    TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

static inline size_t count_digits(uint64_t integer) {
    int estimate = (64 - __builtin_clzll(integer | 1)) * 1233 >> 12; /* 1233 / 4096 is about log10(2) */
    return (size_t)estimate + ((integer | 1) >= lx_power_of_ten(estimate));
}

/* The last `count` digits, with leading zeros. */
static inline void write_digits(uint64_t integer, size_t count, char *out) {
    for (; count >= 4; count -= 4, integer /= 10000) {
        uint32_t four = (uint32_t)(integer % 10000);
        memcpy(out + count - 4, digit_pairs + (size_t)2 * (four / 100), 2);
        memcpy(out + count - 2, digit_pairs + (size_t)2 * (four % 100), 2);
    }
    uint32_t rest = (uint32_t)integer;
    if (count >= 2) {
        memcpy(out + count - 2, digit_pairs + (size_t)2 * (rest % 100), 2);
        rest /= 100;
    }
    if (count % 2 == 1) out[0] = (char)('0' + rest);
}

/* The digits of a number below 10^8, a byte each and the first lowest. It is halved into fours, pairs and
 * single digits, each time by one multiplication for all the parts. */
static inline uint64_t spread_digits(uint64_t integer) {
    uint64_t fours = integer / 10000 | (integer % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (pairs - 10 * tens) << 8;
}

/* The same for a number below 10^4. */
static inline uint32_t spread_four_digits(uint32_t integer) {
    uint32_t pairs = integer / 100 | (integer % 100) << 16;
    uint32_t tens = (pairs * 103 >> 10) & 0x000F000FU;
    return tens | (pairs - 10 * tens) << 8;
}

static inline void store_digits(uint64_t digits, char *out) {
    digits |= LX_EIGHT_ZEROS;
    memcpy(out, &digits, sizeof digits);
}

/* For a number below 10^8. There is no loop over its length, which real data makes hard to guess. */
static inline size_t write_short(uint64_t integer, char *out) {
    uint64_t digits =
        integer < 10000 ? (uint64_t)spread_four_digits((uint32_t)integer) << 32 : spread_digits(integer);
    size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    store_digits(digits >> 8 * zeros, out);
    return 8 - zeros;
}

LX_INLINE size_t write_unsigned(uint64_t integer, char *out) {
    if (integer < 100000000) return write_short(integer, out);
    if (integer < UINT64_C(10000000000000000)) {
        size_t length = write_short(integer / 100000000, out);
        store_digits(spread_digits(integer % 100000000), out + length);
        return length + 8;
    }
    size_t count = count_digits(integer);
    write_digits(integer, count, out);
    return count;
}

size_t lx_format_unsigned(uint64_t integer, char *out) {
    return write_unsigned(integer, out);
}

size_t lx_format_integer(int64_t integer, char *out) {
    size_t sign = integer < 0;
    out[0] = '-';
    return sign + write_unsigned(lx_magnitude(integer), out + sign);
}

size_t lx_format_bits(uint64_t integer, unsigned bits, char *out) {
    size_t count = (63 - (unsigned)__builtin_clzll(integer | 1)) / bits + 1;
    for (size_t index = count; index > 0; integer >>= bits)
        out[--index] = "0123456789abcdef"[integer & ((1U << bits) - 1)];
    return count;
}

/* digits * 10^exponent, or digits * 2^exponent. */
typedef struct scaled {
    uint64_t digits;
    int exponent;
} scaled;

#define LEADING_BIT (UINT64_C(1) << 52)

/* For a normal, positive float. Zero and subnormals come out as some value too small to matter. */
static inline scaled binary_parts(double real) {
    uint64_t bits = lx_load_64(&real);
    return (scaled){(bits & (LEADING_BIT - 1)) | LEADING_BIT, (int)(bits >> 52) - 1075};
}

/* The integers that read back as one float, in units of `unit`. */
typedef struct interval {
    uint64_t low, high, unit;
    int dropped;
} interval;

LX_INLINE void drop_digits(interval *range, int count, uint64_t power) {
    uint64_t low = (range->low + power - 1) / power, high = range->high / power;
    if (low <= high) *range = (interval){low, high, range->unit * power, range->dropped + count};
}

/* From 1e-10 to 1e18, the midpoints to both neighbours can be scaled to 18 digits exactly, in 128 bits.
 * Digits are then dropped for as long as some number remains between them. */
static inline bool shorten_exactly(double real, scaled *shortest) {
    scaled binary = binary_parts(real);
    int places = 17 - ((binary.exponent + 52) * 78913 >> 18); /* 78913 / 2^18 is about log10(2) */
    if (places < 0 || places > LX_LAST_POWER_OF_FIVE) return false;
    int shift = 2 - binary.exponent - places;
    lx_wide quarter = (lx_wide)lx_power_of_five(places) << LX_MAX(-shift, 0);
    shift = LX_MAX(shift, 0);
    lx_wide middle = quarter * (binary.digits << 2), fraction = ((lx_wide)1 << shift) - 1;
    /* A midpoint reads back as the even neighbour. */
    unsigned is_odd = binary.digits & 1;
    lx_wide low = middle - (binary.digits == LEADING_BIT ? quarter : 2 * quarter) + is_odd;
    lx_wide high = middle + 2 * quarter - is_odd;
    interval range = {(uint64_t)((low + fraction) >> shift), (uint64_t)(high >> shift), 1, 0};
    drop_digits(&range, 16, UINT64_C(10000000000000000));
    drop_digits(&range, 8, 100000000);
    drop_digits(&range, 4, 10000);
    drop_digits(&range, 2, 100);
    drop_digits(&range, 1, 10);
    uint64_t nearest = range.low;
    if (range.low < range.high) {
        uint64_t whole = (uint64_t)(middle >> shift);
        nearest = whole / range.unit;
        bool wins_tie = (middle & fraction) != 0 || nearest % 2 == 1;
        nearest += 2 * (whole % range.unit) + wins_tie > range.unit;
    }
    *shortest = (scaled){LX_MIN(LX_MAX(nearest, range.low), range.high), range.dropped - places};
    return true;
}

static bool reads_back(scaled candidate, double real) {
    char text[2 * LX_NUMBER_ROOM];
    int length =
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)candidate.digits, candidate.exponent);
    double read;
    return lx_parse_float((lx_text){text, (size_t)length}, &read) && read == real;
}

static scaled round_to_digits(double real, int count) {
    char text[2 * LX_NUMBER_ROOM];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, real);
    scaled rounded = {0};
    const char *next = text;
    for (; *next != 'e'; next++) {
        if (lx_is_digit(*next)) rounded.digits = rounded.digits * 10 + (uint64_t)(*next - '0');
    }
    rounded.exponent = (int)strtol(next + 1, NULL, 10) - (count - 1);
    return rounded;
}

static scaled shorten_slowly(double real) {
    scaled shortest;
    for (int count = real < DBL_MIN ? 1 : DBL_DIG;; count++) {
        shortest = round_to_digits(real, count);
        if (count == DBL_DECIMAL_DIG || reads_back(shortest, real)) break;
        /* A power of two has more room above it than below, so the farther candidate may do. */
        shortest.digits++;
        if (binary_parts(real).digits == LEADING_BIT && reads_back(shortest, real)) break;
    }
    for (; shortest.digits % 10 == 0; shortest.exponent++) shortest.digits /= 10;
    return shortest;
}

/* `digits` with a point before the last `places`, which may be more than it has. */
static size_t write_with_point(uint64_t digits, size_t places, char *out) {
    size_t count = LX_MAX(count_digits(digits), places + 1), whole = count - places;
    write_digits(digits, count, out + 1);
    for (size_t index = 0; index < whole; index++) out[index] = out[index + 1];
    out[whole] = '.';
    return count + (places > 0);
}

/* For prices and the like, with at most four places; 0 for other numbers. No two numbers of up to 15 digits
 * read as the same float, so one that reads back is the shortest. */
static inline size_t write_few_places(double real, char *out) {
    if (!(real < 1e7)) return 0;
    int64_t scaled_up = (int64_t)(real * 10000 + 0.5);
    if ((double)scaled_up / 10000 != real) return 0;
    size_t length = write_short((uint64_t)scaled_up / 10000, out);
    uint64_t places = spread_four_digits((uint32_t)(scaled_up % 10000));
    out[length] = '.';
    store_digits(places, out + length + 1);
    return length + 1 + 8 - (size_t)__builtin_clzll(places | 1) / 8;
}

static size_t write_magnitude(double real, char *out) {
    if (real < 0x1p53 && real == (double)(int64_t)real) {
        size_t length = lx_format_unsigned((uint64_t)(int64_t)real, out);
        memcpy(out + length, ".0", 2);
        return length + 2;
    }
    if (!isfinite(real)) {
        memcpy(out, isnan(real) ? "nan" : "inf", 3);
        return 3;
    }
    scaled shortest;
    if (!shorten_exactly(real, &shortest)) shortest = shorten_slowly(real);
    int places = (int)count_digits(shortest.digits) - 1, exponent = shortest.exponent + places;
    if (exponent >= -4 && exponent < 16) {
        if (shortest.exponent < 0) return write_with_point(shortest.digits, (size_t)-shortest.exponent, out);
        return write_with_point(shortest.digits * lx_power_of_ten(shortest.exponent + 1), 1, out);
    }
    size_t length = write_with_point(shortest.digits, (size_t)places, out);
    memcpy(out + length, exponent < 0 ? "e-" : "e+", 2);
    size_t width = abs(exponent) < 100 ? 2 : 3;
    write_digits((uint64_t)abs(exponent), width, out + length + 2);
    return length + 2 + width;
}

size_t lx_format_float(double real, char *out) {
    size_t sign = signbit(real) && !isnan(real);
    out[0] = '-';
    size_t length = write_few_places(fabs(real), out + sign);
    return sign + (length > 0 ? length : write_magnitude(fabs(real), out + sign));
}

void lx_buffer_add_integer(lx_buffer *buffer, int64_t integer) {
    char *out = lx_buffer_reserve(buffer, LX_NUMBER_ROOM);
    if (out != NULL) buffer->length += lx_format_integer(integer, out);
}

void lx_buffer_add_float(lx_buffer *buffer, double real) {
    char *out = lx_buffer_reserve(buffer, LX_NUMBER_ROOM);
    if (out != NULL) buffer->length += lx_format_float(real, out);
}

bool lx_scale_and_round(double real, int64_t places, uint64_t *rounded) {
    if (places < 0 || places > LX_LAST_POWER_OF_FIVE) return false;
    scaled binary = binary_parts(real);
    int shift = LX_MIN(-binary.exponent - (int)places, 127);
    if (shift < 1) return false;
    lx_wide product = (lx_wide)binary.digits * lx_power_of_five((int)places);
    product = (product + ((lx_wide)1 << (shift - 1)) - 1 + ((product >> shift) & 1)) >> shift;
    *rounded = (uint64_t)product;
    return product >> 53 == 0;
}

void lx_buffer_add_rounded(lx_buffer *buffer, double real, char notation, int precision) {
    uint64_t rounded;
    if (notation == 'f' && lx_scale_and_round(real, precision, &rounded)) {
        char *out = lx_buffer_reserve(buffer, LX_NUMBER_ROOM);
        if (out != NULL) buffer->length += write_with_point(rounded, (size_t)precision, out);
        return;
    }
    size_t point = buffer->length;
    lx_buffer_print(buffer, notation == 'f' ? "%.*f" : "%.*e", precision, real);
    if (buffer->failed || precision == 0) return;
    /* The locale's point may be a comma, or several bytes. */
    while (lx_is_digit(buffer->bytes[point])) point++;
    size_t fraction = point;
    while (!lx_is_digit(buffer->bytes[fraction])) fraction++;
    buffer->bytes[point] = '.';
    memmove(buffer->bytes + point + 1, buffer->bytes + fraction, buffer->length - fraction);
    buffer->length -= fraction - point - 1;
}
