/* Query strings, such as `status >= 500 and not host: test`: text in, tree out. */
#ifndef LX_QUERY_H
#define LX_QUERY_H

#include "grammar/base/arena.h"

/* Parentheses nest no deeper. Chains of AND or OR are flat and NOT NOT cancels, so each level of
 * parentheses adds at most three to a tree's depth, and it is safe to recurse. */
enum { LX_DEEPEST_QUERY = 100 };

/* The wildcards, as they stand in a term's text. UTF-8 uses neither byte. */
#define LX_ANY_RUN '\xFF'
#define LX_ANY_CHARACTER '\xFE'

typedef enum lx_query_kind {
    LX_QUERY_OR, /* two or more children */
    LX_QUERY_AND,
    LX_QUERY_NOT,      /* one child */
    LX_QUERY_CONTAINS, /* `f: text`, or full text */
    LX_QUERY_EQUALS,   /* `f==text`, and `f=text` unless the text is a number */
    LX_QUERY_REGEX,    /* `f~=text`; the parser does not check the regular expression */
    LX_QUERY_RANGE     /* `f: [a, b]`, and every comparison with a number */
} lx_query_kind;

typedef struct lx_query_bound {
    lx_text number; /* `bytes` is NULL where there is no bound */
    bool is_strict;
} lx_query_bound;

/* In a field's group, `f: (a or b)`, each term has been given the field and operator. */
typedef struct lx_query {
    lx_query_kind kind;
    struct lx_query *first, *last; /* children, in written order */
    struct lx_query *next;         /* sibling */
    lx_text field;                 /* `bytes` is NULL for full text */
    lx_text text;                  /* with escapes resolved, unless it is a regular expression */
    bool has_wildcards;
    lx_query_bound low, high;
    size_t offset; /* of a term's text in the query, in bytes */
} lx_query;

/* The tree lives in `arena` and borrows nothing. LX_INVALID says what is wrong, and where. */
lx_status lx_query_parse(lx_text text, lx_arena *arena, const lx_query **query, lx_error *error);

/* Adds to a message the place, `offset` bytes into the query `text`, and the query itself. */
void lx_query_locate_error(lx_error *error, lx_text text, size_t offset);

/* Whether the whole text is a number: a sign, digits with a point and an exponent, all but digits optional.
 */
bool lx_query_is_number(lx_text text);

#endif
