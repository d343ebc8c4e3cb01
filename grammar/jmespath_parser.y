/* The grammar of JMESPath. Dots and brackets make one flat chain, in which the evaluator finds how far
 * each projection reaches. */
%name lx_jmespath_grammar
%token_prefix LX_JMESPATH_TOKEN_
%token_type {lx_text}
%default_type {lx_jmespath_node *}
%extra_context {lx_jmespath_builder *builder}
%include {
#include <assert.h>

#include "grammar/jmespath_syntax.h"

#define YYNOERRORRECOVERY
#define BRANCH(kind, first, second) lx_jmespath_branch(builder, LX_JMESPATH_##kind, first, second)
#define LEAF(kind, text) lx_jmespath_leaf(builder, LX_JMESPATH_##kind, text)
#define NUMBERED(kind, ...) lx_jmespath_numbered(builder, LX_JMESPATH_##kind, __VA_ARGS__)
}
%stack_size 2048
%stack_overflow { lx_jmespath_refuse(builder, "nesting is too deep"); }
%syntax_error { lx_jmespath_refuse(builder, "unexpected text"); }

%left PIPE.
%left OR.
%left AND.
%left COMPARISON.
%right NOT.

root ::= expression(E). { builder->root = E == NULL || E->kind == LX_JMESPATH_CHAIN ? E : BRANCH(CHAIN, E, NULL); }

expression(A) ::= chain(A).
expression(A) ::= expression(A) PIPE expression(B).          { A = BRANCH(CHAIN, A, B); }
expression(A) ::= expression(A) OR expression(B).            { A = BRANCH(OR, A, B); }
expression(A) ::= expression(A) AND expression(B).           { A = BRANCH(AND, A, B); }
expression(A) ::= expression(A) COMPARISON(T) expression(B). { A = lx_jmespath_named(BRANCH(COMPARISON, A, B), T); }
expression(A) ::= NOT expression(B).                         { A = BRANCH(NOT, B, NULL); }

chain(A) ::= head(B).          { A = BRANCH(CHAIN, B, NULL); }
chain(A) ::= chain(A) step(B). { A = lx_jmespath_append(A, B); }

head(A) ::= member(A).
head(A) ::= bracket(A).
head(A) ::= AT(T).                    { A = LEAF(CURRENT, T); }
head(A) ::= LITERAL(T).               { A = LEAF(LITERAL, T); }
head(A) ::= OPEN expression(B) CLOSE. { A = B; }

step(A) ::= bracket(A).
step(A) ::= DOT member(B). { A = B; }
/* After a dot, [*] can only be a list that holds a wildcard. */
step(A) ::= DOT ITEMS(T).  { A = BRANCH(LIST, BRANCH(CHAIN, LEAF(VALUES, T), NULL), NULL); }

member(A) ::= field(A).
member(A) ::= STAR(T).                             { A = LEAF(VALUES, T); }
member(A) ::= OPEN_BRACKET items(B) CLOSE_BRACKET. { A = B; }
member(A) ::= OPEN_BRACE pairs(B) CLOSE_BRACE.     { A = B; }
member(A) ::= NAME(T) OPEN CLOSE.                  { A = LEAF(CALL, T); }
member(A) ::= NAME(T) OPEN arguments(B) CLOSE.     { A = lx_jmespath_named(B, T); }

field(A) ::= NAME(T).        { A = LEAF(FIELD, T); }
field(A) ::= QUOTED_NAME(T). { A = LEAF(FIELD, T); }

items(A) ::= expression(B).                { A = BRANCH(LIST, B, NULL); }
items(A) ::= items(A) COMMA expression(B). { A = lx_jmespath_append(A, B); }

pairs(A) ::= field(K) COLON expression(B).                { A = BRANCH(HASH, K, B); }
pairs(A) ::= pairs(A) COMMA field(K) COLON expression(B). { A = lx_jmespath_append(lx_jmespath_append(A, K), B); }

arguments(A) ::= argument(B).                    { A = BRANCH(CALL, B, NULL); }
arguments(A) ::= arguments(A) COMMA argument(B). { A = lx_jmespath_append(A, B); }
argument(A) ::= expression(A).
argument(A) ::= AMPERSAND expression(B).         { A = BRANCH(REFERENCE, B, NULL); }

bracket(A) ::= ITEMS(T).                                { A = LEAF(ITEMS, T); }
bracket(A) ::= FLATTEN(T).                              { A = LEAF(FLATTEN, T); }
bracket(A) ::= OPEN_FILTER expression(B) CLOSE_BRACKET. { A = BRANCH(FILTER, B, NULL); }
bracket(A) ::= OPEN_BRACKET NUMBER(T) CLOSE_BRACKET.    { A = NUMBERED(INDEX, lx_jmespath_number(T), 0, 0); }
bracket(A) ::= OPEN_BRACKET bound(S) COLON bound(E) stride(T) CLOSE_BRACKET. { A = NUMBERED(SLICE, S, E, T); }

%type bound {int64_t}
bound(A) ::= .          { A = LX_JMESPATH_NO_NUMBER; }
bound(A) ::= NUMBER(T). { A = lx_jmespath_number(T); }

%type stride {int64_t}
stride(A) ::= .               { A = LX_JMESPATH_NO_NUMBER; }
stride(A) ::= COLON bound(B). { A = B; }
