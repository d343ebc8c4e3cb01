/* JMESPath expressions: text in, tree out. */
#ifndef LX_GRAMMAR_JMESPATH_H
#define LX_GRAMMAR_JMESPATH_H

#include "grammar/base/arena.h"

/* Every node gives a value from the current one. Those that project occur only as steps of a chain. */
typedef enum lx_jmespath_kind {
    LX_JMESPATH_CHAIN, /* each child is applied to what the one before gave: a.b[0], and a | b */
    LX_JMESPATH_CURRENT,
    LX_JMESPATH_FIELD,   /* `text` */
    LX_JMESPATH_INDEX,   /* `numbers[0]` */
    LX_JMESPATH_LITERAL, /* `text` */
    LX_JMESPATH_LIST,
    LX_JMESPATH_HASH, /* the children alternate keys, which are fields, and expressions */
    LX_JMESPATH_CALL, /* of the function named by `text` */
    LX_JMESPATH_REFERENCE,
    LX_JMESPATH_NOT,
    LX_JMESPATH_AND,
    LX_JMESPATH_OR,
    LX_JMESPATH_COMPARISON, /* by the operator in `text` */
    /* These project: the chain's next steps, up to a flatten, are applied to each item that they give. */
    LX_JMESPATH_ITEMS,  /* [*] */
    LX_JMESPATH_VALUES, /* .* */
    LX_JMESPATH_SLICE,  /* `numbers` */
    LX_JMESPATH_FILTER,
    LX_JMESPATH_FLATTEN
} lx_jmespath_kind;

/* A part left out of a slice. Written numbers are cut down to 2^62 either way. */
#define LX_JMESPATH_NO_NUMBER INT64_MIN

typedef struct lx_jmespath_node {
    lx_jmespath_kind kind;
    uint32_t child_count;
    struct lx_jmespath_node *first, *last; /* children */
    struct lx_jmespath_node *next;         /* sibling */
    lx_text text;                          /* as written, quotes included */
    int64_t numbers[3];
    const void *meaning; /* left for the compiler to fill in */
} lx_jmespath_node;

/* LX_INVALID, with a message, for bad syntax. The root is a chain, and the tree is all in `arena`. */
lx_status lx_jmespath_parse(lx_arena *arena, lx_text source, lx_jmespath_node **root, lx_error *error);

#endif
