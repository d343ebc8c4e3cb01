/* What the query lexer, the parser and their driver share. */
#ifndef LX_QUERY_SYNTAX_H
#define LX_QUERY_SYNTAX_H

#include "grammar/query.h"

/* Token kinds besides the parser's, which count from 1. */
enum { LX_QUERY_END = 0, LX_QUERY_BAD_TOKEN = -1 };

typedef struct lx_query_token {
    int kind;
    lx_text text; /* as written, quotes included */
} lx_query_token;

typedef struct lx_query_builder {
    lx_text source;
    lx_arena *arena;
    lx_error *error;
    lx_status status; /* once it is not LX_OK, builders give NULL */
    lx_query *root;
    lx_query_token previous, current;
    lx_query_token group_field, group_operator; /* of the open field's group; else of kind 0 */
} lx_query_builder;

/* The token at the start of `*rest`, which is followed by a NUL and moves past the token. */
lx_query_token lx_query_scan(lx_text *rest);

lx_query *lx_query_join(lx_query_builder *builder, lx_query_kind kind, lx_query *left, lx_query *right);
lx_query *lx_query_negate(lx_query_builder *builder, lx_query *query);
/* Full text, or a term of the open group. */
lx_query *lx_query_plain(lx_query_builder *builder, lx_query_token text);
lx_query *lx_query_term(lx_query_builder *builder, lx_query_token field, lx_query_token sign,
                        lx_query_token text);
lx_query *lx_query_range(lx_query_builder *builder, lx_query_token field, lx_query_token low,
                         lx_query_token high);
/* Explains why `current` cannot follow `previous`. */
void lx_query_refuse_token(lx_query_builder *builder);

/* The parser that lemon writes. */
void *lx_query_grammarAlloc(void *(*allocate)(size_t), lx_query_builder *builder);
void lx_query_grammar(void *parser, int kind, lx_query_token token);
void lx_query_grammarFree(void *parser, void (*release)(void *));

#endif
