/* What the rule lexer, the parser's actions and their driver share. */
#ifndef LX_RULE_TOKENS_H
#define LX_RULE_TOKENS_H

#include "grammar/rule.h"

/* Beside the terminals that lemon numbers from 1. */
enum { LX_TOKEN_END = 0, LX_TOKEN_NEWLINE = -1, LX_TOKEN_SEMICOLON = -2, LX_TOKEN_REFUSED = -3 };

typedef struct lx_rule_token {
    int type;
    lx_text text;
    lx_position position;
    const char *refusal; /* why, for LX_TOKEN_REFUSED */
} lx_rule_token;

/* The next token from `*cursor`, without its position. A NUL follows the text, at `limit`. */
lx_rule_token lx_rule_scan(const char **cursor, const char *limit);

typedef struct lx_rule_builder {
    lx_diagnostics *diagnostics;
    lx_syntax *statement;
    lx_rule_token previous;
    lx_rule_token brackets[LX_DEEPEST_RULE]; /* those still open */
    size_t depth;
    bool failed;     /* this statement has had its error */
    lx_syntax spare; /* stands in for a node when memory has run out */
} lx_rule_builder;

void lx_rule_refuse(lx_rule_builder *builder, lx_position position, const char *reason);
void lx_rule_unexpected(lx_rule_builder *builder, lx_rule_token token);

lx_syntax *lx_syntax_new(lx_rule_builder *builder, lx_syntax_kind kind, lx_rule_token token);
lx_syntax *lx_syntax_add(lx_syntax *parent, lx_syntax *child);
/* A node that starts where its first child does. */
lx_syntax *lx_syntax_around(lx_rule_builder *builder, lx_syntax_kind kind, lx_syntax *child);
/* A node that takes over the children of `group`. */
lx_syntax *lx_syntax_become(lx_syntax *group, lx_syntax_kind kind, lx_rule_token token);
lx_syntax *lx_syntax_label(lx_syntax *node, lx_rule_token label);
/* `sign` is the token before the number, or the number itself. */
lx_syntax *lx_syntax_number(lx_rule_builder *builder, lx_rule_token sign, lx_rule_token number);
/* Joins the children of `pieces`, each a literal as written, into one string. */
lx_syntax *lx_syntax_string(lx_rule_builder *builder, lx_syntax *pieces);

void *lx_rule_parserAlloc(void *(*allocate)(size_t));
void lx_rule_parser(void *parser, int type, lx_rule_token token, lx_rule_builder *builder);
void lx_rule_parserFree(void *parser, void (*release)(void *));

#endif
