/* What the JMESPath lexer, the parser and their driver share. */
#ifndef LX_JMESPATH_SYNTAX_H
#define LX_JMESPATH_SYNTAX_H

#include "grammar/jmespath.h"

/* Token kinds besides the parser's, which count from 1. */
enum { LX_JMESPATH_END = 0, LX_JMESPATH_BAD_TOKEN = -1 };

typedef struct lx_jmespath_builder {
    lx_text source;
    lx_text token; /* the last one scanned */
    lx_arena *arena;
    lx_error *error;
    lx_status status; /* once it is not LX_OK, builders give NULL */
    lx_jmespath_node *root;
} lx_jmespath_builder;

/* The kind of the token at the start of `*rest`, which is followed by a NUL and moves past the token. */
int lx_jmespath_scan(lx_text *rest, lx_text *token);

/* Either child may be NULL. */
lx_jmespath_node *lx_jmespath_branch(lx_jmespath_builder *builder, lx_jmespath_kind kind,
                                     lx_jmespath_node *first, lx_jmespath_node *second);
lx_jmespath_node *lx_jmespath_leaf(lx_jmespath_builder *builder, lx_jmespath_kind kind, lx_text text);
lx_jmespath_node *lx_jmespath_numbered(lx_jmespath_builder *builder, lx_jmespath_kind kind, int64_t first,
                                       int64_t second, int64_t third);
/* These two give `node` back. */
lx_jmespath_node *lx_jmespath_append(lx_jmespath_node *node, lx_jmespath_node *child);
lx_jmespath_node *lx_jmespath_named(lx_jmespath_node *node, lx_text text);
int64_t lx_jmespath_number(lx_text digits);
/* Says where the last token stands, and what is wrong with it. */
void lx_jmespath_refuse(lx_jmespath_builder *builder, const char *problem);

/* The parser that lemon writes. */
void *lx_jmespath_grammarAlloc(void *(*allocate)(size_t), lx_jmespath_builder *builder);
void lx_jmespath_grammar(void *parser, int kind, lx_text token);
void lx_jmespath_grammarFree(void *parser, void (*release)(void *));

#endif
