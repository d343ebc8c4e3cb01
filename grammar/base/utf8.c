/* Validating and stepping through UTF-8. */
#include "grammar/base/utf8.h"

#include <utf8proc.h>

static utf8proc_ssize_t decode(lx_text text, size_t offset, utf8proc_int32_t *code_point) {
    return utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + offset,
                            (utf8proc_ssize_t)(text.length - offset), code_point);
}

size_t lx_utf8_valid_length(lx_text text) {
    size_t offset = 0;
    while (offset < text.length) {
        size_t step = LX_MIN(text.length - offset, 32);
        if (lx_is_ascii((lx_text){text.bytes + offset, step})) {
            offset += step;
            continue;
        }
        for (size_t end = offset + step; offset < end;) {
            utf8proc_int32_t code_point;
            utf8proc_ssize_t width = decode(text, offset, &code_point);
            if (width < 0) return offset;
            offset += (size_t)width;
        }
    }
    return offset;
}

size_t lx_utf8_count(lx_text text) {
    size_t count = 0;
    for (size_t index = 0; index < text.length; index++) count += !lx_utf8_is_continuation(text.bytes[index]);
    return count;
}

uint32_t lx_utf8_next(lx_text text, size_t *offset) {
    utf8proc_int32_t code_point;
    utf8proc_ssize_t width = decode(text, *offset, &code_point);
    *offset += width > 0 ? (size_t)width : 1;
    return width > 0 ? (uint32_t)code_point : 0xFFFD;
}

size_t lx_utf8_encode(uint32_t code_point, char *out) {
    return (size_t)utf8proc_encode_char((utf8proc_int32_t)code_point, (utf8proc_uint8_t *)out);
}

lx_text lx_utf8_truncate(lx_text text, size_t limit) {
    if (text.length <= limit) return text;
    while (limit > 0 && lx_utf8_is_continuation(text.bytes[limit])) limit--;
    return (lx_text){text.bytes, limit};
}
