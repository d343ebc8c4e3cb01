/* Building the nodes of a query's tree. */
#include "grammar/base/error.h"
#include "grammar/query_syntax.h"
#include "query_parser.h"

static size_t count_digits(lx_text text, size_t *offset) {
    size_t start = *offset;
    *offset = lx_skip_digits(text, start);
    return *offset - start;
}

static bool skip_either(lx_text text, size_t *offset, char one, char other) {
    if (*offset == text.length || (text.bytes[*offset] != one && text.bytes[*offset] != other)) return false;
    ++*offset;
    return true;
}

bool lx_query_is_number(lx_text text) {
    size_t offset = 0;
    skip_either(text, &offset, '+', '-');
    size_t digits = count_digits(text, &offset);
    if (skip_either(text, &offset, '.', '.')) digits += count_digits(text, &offset);
    if (digits == 0) return false;
    if (skip_either(text, &offset, 'e', 'E')) {
        skip_either(text, &offset, '+', '-');
        if (count_digits(text, &offset) == 0) return false;
    }
    return offset == text.length;
}

static void *allocate(lx_query_builder *builder, size_t size) {
    if (builder->status != LX_OK) return NULL;
    void *memory = lx_arena_array(builder->arena, 1, size);
    if (memory == NULL) builder->status = LX_OUT_OF_MEMORY;
    return memory;
}

static lx_query *new_parent(lx_query_builder *builder, lx_query_kind kind, lx_query *child) {
    lx_query *parent = allocate(builder, sizeof *parent);
    if (parent != NULL) *parent = (lx_query){.kind = kind, .first = child, .last = child};
    return parent;
}

lx_query *lx_query_join(lx_query_builder *builder, lx_query_kind kind, lx_query *left, lx_query *right) {
    if (builder->status != LX_OK) return NULL;
    lx_query *chain = left->kind == kind ? left : new_parent(builder, kind, left);
    if (chain == NULL) return NULL;
    chain->last->next = right->kind == kind ? right->first : right;
    chain->last = right->kind == kind ? right->last : right;
    return chain;
}

lx_query *lx_query_negate(lx_query_builder *builder, lx_query *query) {
    if (builder->status != LX_OK) return NULL;
    return query->kind == LX_QUERY_NOT ? query->first : new_parent(builder, LX_QUERY_NOT, query);
}

static lx_text unquoted(lx_query_token token) {
    return token.kind == LX_QUERY_TOKEN_QUOTED ? lx_text_slice(token.text, 1, token.text.length - 1)
                                               : token.text;
}

/* `has_wildcards` is NULL where `*` and `?` are ordinary characters. */
static lx_text unescaped(lx_query_builder *builder, lx_query_token token, bool *has_wildcards) {
    lx_text written = unquoted(token);
    char *bytes = allocate(builder, written.length);
    if (bytes == NULL) return LX_LITERAL("");
    size_t length = 0;
    for (size_t index = 0; index < written.length; index++) {
        char byte = written.bytes[index];
        if (byte == '\\') {
            if (!lx_is_letter_or_digit(written.bytes[index + 1])) byte = written.bytes[++index];
        } else if (has_wildcards != NULL && (byte == '*' || byte == '?')) {
            byte = byte == '*' ? LX_ANY_RUN : LX_ANY_CHARACTER;
            *has_wildcards = true;
        }
        bytes[length++] = byte;
    }
    return (lx_text){bytes, length};
}

static size_t offset_of(const lx_query_builder *builder, lx_query_token token) {
    return (size_t)(token.text.bytes - builder->source.bytes);
}

static lx_query *new_term(lx_query_builder *builder, lx_query_kind kind, lx_query_token field,
                          lx_query_token text) {
    lx_query *term = new_parent(builder, kind, NULL);
    if (term == NULL) return NULL;
    if (field.kind != 0) term->field = unescaped(builder, field, NULL);
    term->text = kind == LX_QUERY_REGEX ? unquoted(text) : unescaped(builder, text, &term->has_wildcards);
    term->offset = offset_of(builder, text);
    return term;
}

static lx_query_bound new_bound(lx_query_builder *builder, lx_query_token token, bool is_strict) {
    lx_text number = unescaped(builder, token, NULL);
    if (builder->status == LX_OK && !lx_query_is_number(number)) {
        builder->status = lx_fail(builder->error, LX_INVALID, "expected a number");
        lx_query_locate_error(builder->error, builder->source, offset_of(builder, token));
    }
    return (lx_query_bound){number, is_strict};
}

lx_query *lx_query_term(lx_query_builder *builder, lx_query_token field, lx_query_token sign,
                        lx_query_token text) {
    if (sign.kind == LX_QUERY_TOKEN_COLON) return new_term(builder, LX_QUERY_CONTAINS, field, text);
    if (sign.kind == LX_QUERY_TOKEN_MATCHES) return new_term(builder, LX_QUERY_REGEX, field, text);
    lx_query *term = new_term(builder, LX_QUERY_EQUALS, field, text);
    if (term == NULL || sign.kind == LX_QUERY_TOKEN_SAME) return term;
    char direction = sign.text.bytes[0];
    if (direction == '=' && !lx_query_is_number(term->text)) return term;
    lx_query_bound bound = new_bound(builder, text, direction != '=' && sign.text.length == 1);
    term->kind = LX_QUERY_RANGE;
    if (direction != '<') term->low = bound;
    if (direction != '>') term->high = bound;
    return term;
}

lx_query *lx_query_plain(lx_query_builder *builder, lx_query_token text) {
    if (builder->group_field.kind == 0)
        return new_term(builder, LX_QUERY_CONTAINS, builder->group_field, text);
    return lx_query_term(builder, builder->group_field, builder->group_operator, text);
}

lx_query *lx_query_range(lx_query_builder *builder, lx_query_token field, lx_query_token low,
                         lx_query_token high) {
    lx_query *term = new_term(builder, LX_QUERY_RANGE, field, low);
    if (term == NULL) return NULL;
    if (!lx_text_is(unquoted(low), "*")) term->low = new_bound(builder, low, false);
    if (!lx_text_is(unquoted(high), "*")) term->high = new_bound(builder, high, false);
    return term;
}
