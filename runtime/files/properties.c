/* Files of KEY=VALUE lines: parameters, and the settings of a service. */
#include "runtime/files/properties.h"

#include "grammar/base/error.h"
#include "runtime/lx.h"
#include "vm/values/unicode.h"

static lx_text unquoted(lx_text text) {
    bool is_quoted = text.length >= 2 && (text.bytes[0] == '"' || text.bytes[0] == '\'') &&
                     text.bytes[text.length - 1] == text.bytes[0];
    return is_quoted ? lx_text_slice(text, 1, text.length - 1) : text;
}

lx_status lx_properties_parse(const char *path, lx_text text, lx_buffer *pairs, lx_error *error) {
    for (size_t number = 1; text.length > 0; number++) {
        lx_text line = lx_trim(lx_text_cut(&text, '\n'));
        if (line.length == 0 || line.bytes[0] == '#') continue;
        if (lx_text_starts_with(line, LX_LITERAL("export "))) line = lx_text_from(line, strlen("export "));
        size_t sign = lx_text_find(line, LX_LITERAL("="));
        if (sign == LX_NOT_FOUND || sign == 0) {
            return lx_fail(error, LX_INVALID, "%s:%zu: expected KEY=VALUE", path, number);
        }
        lx_pair pair = {lx_trim(lx_text_slice(line, 0, sign)),
                        unquoted(lx_trim(lx_text_from(line, sign + 1)))};
        lx_buffer_add(pairs, &pair, sizeof pair);
    }
    return lx_buffer_status(pairs);
}
