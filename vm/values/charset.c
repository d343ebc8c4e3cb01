/* Converting between UTF-8 and other character sets, with iconv. */
#include "vm/values/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>

#include "grammar/base/error.h"
#include "grammar/base/utf8.h"

enum { FIRST_PIECE = 128 };

struct lx_charset {
    char name[LX_LONGEST_CHARSET_NAME + 1];
    iconv_t encoder, decoder;
    size_t unit; /* bytes to skip past a bad one */
};

/* Python's names, as squeezed, that iconv spells otherwise. */
static const struct {
    const char *python, *iconv;
    size_t unit;
} aliases[] = {
    {"utf8", "UTF-8", 1},         {"u8", "UTF-8", 1},
    {"utf16", "UTF-16", 2},       {"utf16le", "UTF-16LE", 2},
    {"utf16be", "UTF-16BE", 2},   {"utf32", "UTF-32", 4},
    {"utf32le", "UTF-32LE", 4},   {"utf32be", "UTF-32BE", 4},
    {"usascii", "ASCII", 1},      {"latin", "LATIN1", 1},
    {"shiftjis", "SHIFT_JIS", 1}, {"sjis", "SHIFT_JIS", 1},
    {"macroman", "MACINTOSH", 1}, {"maccyrillic", "MAC-CYRILLIC", 1},
};

/* In lower case, without "-", "_" and spaces. False for what cannot be a name, such as iconv's "//" options.
 */
static bool squeeze(lx_text name, char *squeezed) {
    size_t length = 0;
    for (size_t index = 0; index < name.length; index++) {
        char byte = lx_ascii_lower(name.bytes[index]);
        if (byte == '-' || byte == '_' || byte == ' ') continue;
        if (length == LX_LONGEST_CHARSET_NAME || !lx_is_letter_or_digit(byte)) return false;
        squeezed[length++] = byte;
    }
    squeezed[length] = '\0';
    return length > 0;
}

bool lx_charset_is_utf8(lx_text name) {
    if (lx_text_equal(name, LX_LITERAL("utf-8")) || lx_text_equal(name, LX_LITERAL("utf8"))) return true;
    char squeezed[LX_LONGEST_CHARSET_NAME + 1];
    return squeeze(name, squeezed) && strcmp(squeezed, "utf8") == 0;
}

lx_status lx_charset_errors_parse(lx_text name, lx_charset_errors *errors, lx_error *error) {
    static const char *const names[] = {"strict", "ignore", "replace", "xmlcharrefreplace"};
    for (size_t index = 0; index < LX_COUNT(names); index++) {
        if (!lx_text_is_ignoring_case(name, names[index])) continue;
        *errors = (lx_charset_errors)index;
        return LX_OK;
    }
    return lx_fail_on(error, LX_FAILED, name, "the error mode is not strict, ignore, replace or %s",
                      names[3]);
}

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

void lx_charset_close(void *charset) {
    lx_charset *closing = charset;
    if (closing == NULL) return;
    if (is_open(closing->encoder)) iconv_close(closing->encoder);
    if (is_open(closing->decoder)) iconv_close(closing->decoder);
    free(closing);
}

static lx_status open_by_iconv_name(const char *name, size_t unit, lx_charset **charset) {
    lx_charset *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL) return LX_OUT_OF_MEMORY;
    snprintf(fresh->name, sizeof fresh->name, "%s", name);
    fresh->unit = unit;
    fresh->encoder = iconv_open(name, "UTF-8");
    fresh->decoder = iconv_open("UTF-8", name);
    if (is_open(fresh->encoder) && is_open(fresh->decoder)) {
        *charset = fresh;
        return LX_OK;
    }
    lx_status status = errno == ENOMEM ? LX_OUT_OF_MEMORY : LX_FAILED;
    lx_charset_close(fresh);
    return status;
}

lx_status lx_charset_open(lx_text name, lx_charset **charset, lx_error *error) {
    char spelling[LX_LONGEST_CHARSET_NAME + 1];
    lx_status status = LX_FAILED;
    if (name.length <= LX_LONGEST_CHARSET_NAME && squeeze(name, spelling)) {
        for (size_t index = 0; index < LX_COUNT(aliases); index++) {
            if (strcmp(spelling, aliases[index].python) != 0) continue;
            return open_by_iconv_name(aliases[index].iconv, aliases[index].unit, charset);
        }
        status = open_by_iconv_name(spelling, 1, charset);
        if (status != LX_FAILED) return status;
        for (size_t index = 0; index < name.length; index++) {
            spelling[index] = (char)(name.bytes[index] == '_' ? '-' : name.bytes[index]);
        }
        spelling[name.length] = '\0';
        status = open_by_iconv_name(spelling, 1, charset);
    }
    if (status == LX_FAILED) return lx_fail_on(error, status, name, "unknown character set");
    return status;
}

/* Converts as much of `*input` as it can, or with NULL returns to the initial state. Gives 0 or errno. */
static int convert(iconv_t converter, lx_text *input, lx_buffer *out) {
    for (;;) {
        char *to = lx_buffer_reserve(out, (input == NULL ? 0 : input->length) + 16);
        if (to == NULL) return ENOMEM;
        size_t room = out->capacity - out->length;
        char *from = input == NULL ? NULL : (char *)input->bytes;
        size_t result =
            iconv(converter, input == NULL ? NULL : &from, input == NULL ? NULL : &input->length, &to, &room);
        out->length = out->capacity - room;
        if (input != NULL) input->bytes = from;
        if (result != (size_t)-1) return 0;
        if (errno != E2BIG) return errno;
    }
}

/* Takes what it can of `*text`, and gives whether that was all. glibc reads thousands of characters ahead
 * before it meets a fault, so the pieces start small, or text with many faults would take minutes. */
static bool encode_until_fault(iconv_t encoder, lx_text *text, lx_buffer *out) {
    for (size_t size = FIRST_PIECE; text->length > 0; size *= 4) {
        lx_text piece = lx_utf8_truncate(*text, size), left = piece;
        int fault = convert(encoder, &left, out);
        *text = lx_text_from(*text, piece.length - left.length);
        if (fault != 0) return false;
    }
    return true;
}

lx_status lx_charset_encode(lx_charset *charset, lx_text text, lx_charset_errors errors, lx_buffer *out,
                            lx_error *error) {
    iconv(charset->encoder, NULL, NULL, NULL, NULL);
    /* Python writes the byte order mark even for empty text. */
    if (text.length == 0 && strcmp(charset->name, "UTF-16") == 0) lx_buffer_add(out, &(uint16_t){0xFEFF}, 2);
    for (lx_text rest = text; !encode_until_fault(charset->encoder, &rest, out);) {
        if (out->failed) return LX_OUT_OF_MEMORY;
        if (errors == LX_CHARSET_STRICT) {
            size_t position = lx_utf8_count(lx_text_slice(text, 0, text.length - rest.length));
            return lx_fail(error, LX_FAILED, "the character set lacks character %zu of the text",
                           position + 1);
        }
        size_t width = 0;
        uint32_t code_point = lx_utf8_next(rest, &width);
        rest = lx_text_from(rest, width);
        char substitute[16] = "?";
        if (errors == LX_CHARSET_REFERENCE) snprintf(substitute, sizeof substitute, "&#%u;", code_point);
        lx_text replacement = lx_text_of(substitute);
        if (errors != LX_CHARSET_IGNORE) convert(charset->encoder, &replacement, out);
    }
    convert(charset->encoder, NULL, out);
    return lx_buffer_status(out);
}

/* How many bytes at the start of bad UTF-8 count as one fault: those that a character could begin with. */
static size_t utf8_fault_length(lx_text bytes) {
    unsigned char lead = (unsigned char)bytes.bytes[0];
    if (lead < 0xE0 || lead > 0xF4 || bytes.length < 2) return 1;
    char completed[4] = {bytes.bytes[0], bytes.bytes[1], (char)0x80, (char)0x80};
    if (lx_utf8_valid_length((lx_text){completed, sizeof completed}) == 0) return 1;
    return lead >= 0xF0 && bytes.length > 2 && lx_utf8_is_continuation(bytes.bytes[2]) ? 3 : 2;
}

/* iconv reads 5C and 7E in Shift JIS as a yen sign and an overline. To Python, and in paths and JSON
 * escapes, they are the backslash and the tilde. No other bytes give those two signs. */
static void restore_ascii(lx_buffer *out, size_t start) {
    size_t length = start;
    for (size_t offset = start; offset < out->length; length++) {
        lx_text rest = lx_text_from(lx_buffer_text(out), offset);
        bool is_yen = lx_text_starts_with(rest, LX_LITERAL("\u00A5"));
        bool is_overline = lx_text_starts_with(rest, LX_LITERAL("\u203E"));
        out->bytes[length] = (char)(is_yen ? '\\' : is_overline ? '~' : rest.bytes[0]);
        offset += is_yen ? 2 : is_overline ? 3 : 1;
    }
    out->length = length;
}

/* Takes the good bytes at the start of `*bytes`, and gives the length of the fault after them, or 0. */
static size_t take_good(lx_charset *charset, lx_text *bytes, lx_buffer *out, bool *is_cut) {
    if (strcmp(charset->name, "UTF-8") != 0) {
        size_t start = out->length;
        int fault = convert(charset->decoder, bytes, out);
        if (strcmp(charset->name, "SHIFT_JIS") == 0) restore_ascii(out, start);
        *is_cut = fault == EINVAL;
        return *is_cut ? bytes->length : LX_MIN(charset->unit, bytes->length);
    }
    /* iconv would pass sequences beyond U+10FFFF. */
    size_t good = lx_utf8_valid_length(*bytes);
    lx_buffer_add(out, bytes->bytes, good);
    *bytes = lx_text_from(*bytes, good);
    size_t fault = bytes->length == 0 ? 0 : utf8_fault_length(*bytes);
    *is_cut = fault == bytes->length;
    return fault;
}

lx_status lx_charset_decode_piece(lx_charset *charset, lx_text *bytes, bool is_last, lx_charset_errors errors,
                                  lx_buffer *out) {
    while (bytes->length > 0) {
        bool is_cut = false;
        size_t fault = take_good(charset, bytes, out, &is_cut);
        if (out->failed) return LX_OUT_OF_MEMORY;
        if (fault == 0 || (is_cut && !is_last)) break;
        if (errors == LX_CHARSET_STRICT || errors == LX_CHARSET_REFERENCE) return LX_FAILED;
        if (errors == LX_CHARSET_REPLACE) lx_buffer_add_code_point(out, 0xFFFD);
        for (size_t index = 0; errors == LX_CHARSET_MARK && index < fault; index++) {
            lx_buffer_print(out, "\xFF%02X", (unsigned char)bytes->bytes[index]);
        }
        *bytes = lx_text_from(*bytes, fault);
    }
    if (is_last) convert(charset->decoder, NULL, out);
    return lx_buffer_status(out);
}

/* glibc keeps the byte order of the last text through a reset, so the mark is read here. */
static const char *take_byte_order(const lx_charset *charset, lx_text *bytes) {
    static const struct {
        const char *unmarked, *mark, *name;
    } orders[] = {{"UTF-16", "\xFE\xFF", "UTF-16BE"}, {"UTF-32", "\0\0\xFE\xFF", "UTF-32BE"}};
    for (size_t index = 0; index < LX_COUNT(orders); index++) {
        if (strcmp(charset->name, orders[index].unmarked) != 0) continue;
        if (!lx_text_starts_with(*bytes, (lx_text){orders[index].mark, charset->unit})) break;
        *bytes = lx_text_from(*bytes, charset->unit);
        return orders[index].name;
    }
    return NULL;
}

lx_status lx_charset_decode(lx_charset *charset, lx_text bytes, lx_charset_errors errors, lx_buffer *out,
                            lx_error *error) {
    lx_text rest = bytes;
    const char *big_endian = take_byte_order(charset, &rest);
    if (big_endian != NULL && open_by_iconv_name(big_endian, charset->unit, &charset) != LX_OK) {
        return LX_OUT_OF_MEMORY;
    }
    iconv(charset->decoder, NULL, NULL, NULL, NULL);
    lx_status status = lx_charset_decode_piece(charset, &rest, true, errors, out);
    if (big_endian != NULL) lx_charset_close(charset);
    if (status != LX_FAILED) return status;
    return lx_fail(error, LX_FAILED, "byte %zu is not valid in the character set",
                   bytes.length - rest.length + 1);
}
