/* Building the syntax tree of a rule, and reading its literals. */
#include "grammar/rule_tokens.h"
#include "rule_parser.h"

lx_syntax *lx_syntax_new(lx_rule_builder *builder, lx_syntax_kind kind, lx_rule_token token) {
    lx_syntax *node = lx_diagnostics_allocate(builder->diagnostics, 1, sizeof *node);
    if (node == NULL) {
        builder->failed = true;
        node = &builder->spare;
    }
    *node = (lx_syntax){.kind = kind, .position = token.position, .text = token.text};
    return node;
}

lx_syntax *lx_syntax_add(lx_syntax *parent, lx_syntax *child) {
    *(parent->last == NULL ? &parent->first : &parent->last->next) = child;
    parent->last = child;
    parent->count++;
    return parent;
}

lx_syntax *lx_syntax_around(lx_rule_builder *builder, lx_syntax_kind kind, lx_syntax *child) {
    return lx_syntax_add(lx_syntax_new(builder, kind, (lx_rule_token){.position = child->position}), child);
}

lx_syntax *lx_syntax_become(lx_syntax *group, lx_syntax_kind kind, lx_rule_token token) {
    group->kind = kind;
    group->position = token.position;
    group->text = token.text;
    return group;
}

lx_syntax *lx_syntax_label(lx_syntax *node, lx_rule_token label) {
    node->label = label.text;
    node->label_position = label.position;
    return node;
}

static bool read_magnitude(lx_text digits, uint64_t *magnitude) {
    char marker = lx_ascii_lower(digits.bytes[digits.length > 2 ? 1 : 0]);
    uint64_t base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 10;
    *magnitude = 0;
    for (size_t index = base == 10 ? 0 : 2; index < digits.length; index++) {
        if (digits.bytes[index] == '_') continue;
        if (__builtin_mul_overflow(*magnitude, base, magnitude) ||
            __builtin_add_overflow(*magnitude, lx_hex_digit(digits.bytes[index]), magnitude)) {
            return false;
        }
    }
    return true;
}

lx_syntax *lx_syntax_number(lx_rule_builder *builder, lx_rule_token sign, lx_rule_token number) {
    lx_syntax *node =
        lx_syntax_new(builder, number.type == RULE_FLOAT ? LX_SYNTAX_FLOAT : LX_SYNTAX_INTEGER, number);
    node->position = sign.position;
    node->integer = sign.text.bytes[0] == '-' ? -1 : 1;
    uint64_t magnitude;
    if (number.type == RULE_INTEGER && (!read_magnitude(number.text, &magnitude) ||
                                        __builtin_mul_overflow(magnitude, node->integer, &node->integer))) {
        lx_rule_refuse(builder, sign.position, "this integer does not fit in 64 bits");
    }
    return node;
}

/* Reads up to `most` digits at `start`, and gives how many there were. */
static size_t read_digits(lx_text text, size_t start, size_t most, int base, uint32_t *number) {
    size_t count = 0;
    for (*number = 0; count < most && start + count < text.length; count++) {
        int digit = lx_hex_digit(text.bytes[start + count]);
        if (digit < 0 || digit >= base) break;
        *number = *number * (uint32_t)base + (uint32_t)digit;
    }
    return count;
}

/* The length of the numeric escape that `rest` starts with, backslash included; 0 if it is not one. */
static size_t read_numeric_escape(lx_text rest, bool is_bytes, uint32_t *code) {
    size_t octal = read_digits(rest, 1, 3, 8, code);
    if (octal > 0) return 1 + octal;
    char letter = rest.bytes[1];
    size_t width = letter == 'x' ? 2 : is_bytes ? 0 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (width == 0 || read_digits(rest, 2, width, 16, code) != width) return 0;
    /* Rules that a program wrote as JSON spell a character beyond U+FFFF as a surrogate pair. */
    uint32_t low;
    if (*code >> 10 == 0xD800 >> 10 && width == 4 &&
        lx_text_starts_with(lx_text_from(rest, 6), LX_LITERAL("\\u")) &&
        read_digits(rest, 8, 4, 16, &low) == 4 && low >> 10 == 0xDC00 >> 10) {
        *code = 0x10000 + ((*code & 0x3FF) << 10) + (low & 0x3FF);
        return 12;
    }
    return 2 + width;
}

/* Adds what the escape at the start of `rest` stands for. Gives its length, or 0 if it is no character. */
static size_t add_escape(lx_buffer *value, lx_text rest, bool is_bytes) {
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    if (lx_text_starts_with(rest, LX_LITERAL("\\\r\n"))) return 3;
    if (rest.bytes[1] == '\n' || rest.bytes[1] == '\r') return 2;
    const char *letter = memchr(letters, rest.bytes[1], sizeof letters - 1);
    if (letter != NULL) {
        lx_buffer_add_byte(value, meanings[letter - letters]);
        return 2;
    }
    uint32_t code;
    size_t length = read_numeric_escape(rest, is_bytes, &code);
    if (length == 0) {
        lx_buffer_add_byte(value, '\\');
        return 1;
    }
    if (code > 0x10FFFF || code >> 11 == 0xD800 >> 11) return 0;
    if (is_bytes) {
        lx_buffer_add_byte(value, (char)code);
    } else {
        lx_buffer_add_code_point(value, code);
    }
    return length;
}

static void add_unescaped(lx_rule_builder *builder, lx_buffer *value, lx_text rest, const lx_syntax *string) {
    for (const char *backslash; (backslash = memchr(rest.bytes, '\\', rest.length)) != NULL;) {
        size_t plain = (size_t)(backslash - rest.bytes);
        lx_buffer_add(value, rest.bytes, plain);
        size_t length = add_escape(value, lx_text_from(rest, plain), string->kind == LX_SYNTAX_BYTES);
        if (length == 0) {
            lx_rule_refuse(builder, string->position, "an escape in this string is not a Unicode character");
            return;
        }
        rest = lx_text_from(rest, plain + length);
    }
    lx_buffer_add_text(value, rest);
}

static bool has_prefix(lx_text literal, char letter) {
    for (const char *next = literal.bytes; *next != '"' && *next != '\''; next++) {
        if (lx_ascii_lower(*next) == letter) return true;
    }
    return false;
}

lx_syntax *lx_syntax_string(lx_rule_builder *builder, lx_syntax *pieces) {
    if (builder->failed) return pieces;
    bool is_bytes = has_prefix(pieces->first->text, 'b');
    pieces->kind = is_bytes ? LX_SYNTAX_BYTES : LX_SYNTAX_STRING;
    lx_buffer value = {.arena = builder->diagnostics->list.arena};
    for (const lx_syntax *piece = pieces->first; piece != NULL; piece = piece->next) {
        if (has_prefix(piece->text, 'b') != is_bytes) {
            lx_rule_refuse(builder, piece->position, "bytes and text cannot be joined into one literal");
        }
        lx_text inside =
            lx_text_slice(piece->text, strcspn(piece->text.bytes, "\"'") + 1, piece->text.length - 1);
        if (pieces->count == 1 && memchr(inside.bytes, '\\', inside.length) == NULL) {
            /* Nearly every literal is its own value, and large dictionaries have many. */
            value = (lx_buffer){.bytes = (char *)inside.bytes, .length = inside.length};
        } else if (has_prefix(piece->text, 'r')) {
            lx_buffer_add_text(&value, inside);
        } else {
            add_unescaped(builder, &value, inside, pieces);
        }
    }
    builder->diagnostics->list.failed |= value.failed;
    *pieces = (lx_syntax){.kind = pieces->kind, .position = pieces->position, .text = lx_buffer_text(&value)};
    return pieces;
}
