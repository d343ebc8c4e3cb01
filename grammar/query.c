/* Feeding a query's tokens to the parser, and explaining what it refuses. */
#include "grammar/query.h"

#include <stdlib.h>

#include "grammar/base/error.h"
#include "grammar/base/utf8.h"
#include "grammar/query_syntax.h"
#include "query_parser.h"

void lx_query_locate_error(lx_error *error, lx_text text, size_t offset) {
    if (offset < text.length) {
        lx_error_append(error, ", at character %zu of the query ",
                        lx_utf8_count(lx_text_slice(text, 0, offset)) + 1);
    } else {
        lx_error_append(error, ", at the end of the query ");
    }
    lx_error_append_value(error, text);
}

static bool is_operator(lx_query_token token) {
    return token.kind == LX_QUERY_TOKEN_COLON || token.kind == LX_QUERY_TOKEN_SAME ||
           token.kind == LX_QUERY_TOKEN_MATCHES || token.kind == LX_QUERY_TOKEN_COMPARISON;
}

static bool is_text(lx_query_token token) {
    return token.kind == LX_QUERY_TOKEN_WORD || token.kind == LX_QUERY_TOKEN_QUOTED;
}

static bool is_keyword(lx_query_token token) {
    return lx_text_is_ignoring_case(token.text, "and") || lx_text_is_ignoring_case(token.text, "or") ||
           lx_text_is_ignoring_case(token.text, "not");
}

static const char *explain_character(char character) {
    switch (character) {
    case '"': return "this double quote is never closed";
    case '\'': return "single quotes do not quote; use double quotes";
    case '\\': return "a backslash must be followed by a character";
    case '&': return "a lone & must be quoted; write && or and to join terms";
    case '|': return "a lone | must be quoted; write || or or to join terms";
    default: return "a lone ~ must be quoted; write ~= before a regular expression";
    }
}

static const char *explain_token(lx_query_token previous, lx_query_token current) {
    if (is_operator(current)) {
        if (lx_text_is(previous.text, "!")) return "there is no !=; write not field==value";
        if (previous.kind == LX_QUERY_TOKEN_QUOTED) {
            return "a field name cannot be quoted; put a backslash before its special characters";
        }
        if (is_text(previous)) return "a value that holds : = < or > must be in double quotes";
        if (!is_operator(previous)) return "expected a field name before the operator";
    }
    if (is_operator(previous)) return "expected a value after the operator";
    if (previous.kind == LX_QUERY_TOKEN_OPEN_RANGE || previous.kind == LX_QUERY_TOKEN_COMMA ||
        current.kind == LX_QUERY_TOKEN_OPEN_RANGE || current.kind == LX_QUERY_TOKEN_CLOSE_RANGE ||
        current.kind == LX_QUERY_TOKEN_COMMA) {
        return "a range is written field: [low, high], and a value that holds [ ] or , in double quotes";
    }
    if (is_text(previous)) return "expected the rest of the range [low, high]";
    return "expected a search term";
}

static void refuse(lx_query_builder *builder, const char *reason) {
    if (builder->status != LX_OK) return;
    builder->status = lx_fail(builder->error, LX_INVALID, "%s", reason);
    lx_query_locate_error(builder->error, builder->source,
                          (size_t)(builder->current.text.bytes - builder->source.bytes));
}

void lx_query_refuse_token(lx_query_builder *builder) {
    refuse(builder, explain_token(builder->previous, builder->current));
}

/* What the grammar leaves to its driver: bad characters and the nesting of parentheses and groups. */
typedef struct nesting {
    int depth;
    int group_depth; /* the depth inside the open field's group, or 0 */
} nesting;

static void check_token(lx_query_builder *builder, nesting *open) {
    switch (builder->current.kind) {
    case LX_QUERY_BAD_TOKEN: refuse(builder, explain_character(builder->current.text.bytes[0])); break;
    case LX_QUERY_TOKEN_OPEN:
        if (++open->depth > LX_DEEPEST_QUERY) refuse(builder, "parentheses nest more than 100 deep");
        if (is_operator(builder->previous)) open->group_depth = open->depth;
        break;
    case LX_QUERY_TOKEN_CLOSE:
        if (open->depth == open->group_depth) open->group_depth = 0;
        if (open->depth-- == 0) refuse(builder, "this ) closes nothing");
        break;
    case LX_QUERY_TOKEN_FIELD:
        if (open->group_depth > 0) refuse(builder, "a field's group holds plain texts only");
        break;
    case LX_QUERY_END:
        if (open->depth > 0) refuse(builder, "expected )");
        break;
    default: break;
    }
}

static void feed(lx_query_builder *builder, void *parser) {
    lx_text rest = builder->source;
    lx_query_token next = lx_query_scan(&rest);
    nesting open = {0};
    do {
        builder->previous = builder->current;
        builder->current = next;
        next = lx_query_scan(&rest);
        if (builder->current.kind == LX_QUERY_TOKEN_WORD || is_keyword(builder->current)) {
            if (is_operator(next)) builder->current.kind = LX_QUERY_TOKEN_FIELD;
            if (is_operator(builder->previous)) builder->current.kind = LX_QUERY_TOKEN_WORD;
        }
        check_token(builder, &open);
        if (builder->status == LX_OK) lx_query_grammar(parser, builder->current.kind, builder->current);
    } while (builder->status == LX_OK && builder->current.kind != LX_QUERY_END);
}

lx_status lx_query_parse(lx_text text, lx_arena *arena, const lx_query **query, lx_error *error) {
    if (!lx_utf8_is_valid(text)) return lx_fail(error, LX_INVALID, "the query is not valid UTF-8");
    lx_query_builder builder = {
        .source = {lx_arena_copy(arena, text), text.length}, .arena = arena, .error = error};
    if (builder.source.bytes == NULL) return LX_OUT_OF_MEMORY;
    void *parser = lx_query_grammarAlloc(malloc, &builder);
    if (parser == NULL) return LX_OUT_OF_MEMORY;
    feed(&builder, parser);
    lx_query_grammarFree(parser, free);
    *query = builder.root;
    return builder.status;
}
