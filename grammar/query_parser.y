/* The grammar of query strings. The driver turns a WORD that stands before an operator into a FIELD. */
%name lx_query_grammar
%token_prefix LX_QUERY_TOKEN_
%token_type {lx_query_token}
%default_type {lx_query *}
%extra_context {lx_query_builder *builder}
%include {
#include <assert.h>

#include "grammar/query_syntax.h"

#define YYNOERRORRECOVERY
}
/* A level of parentheses holds at most six symbols, and the driver refuses more than LX_DEEPEST_QUERY. */
%stack_size 640
%syntax_error { lx_query_refuse_token(builder); }

%token_class text WORD|QUOTED.

query ::= any(A). { builder->root = A; }

any(A) ::= all(A).
any(A) ::= any(A) OR all(B). { A = lx_query_join(builder, LX_QUERY_OR, A, B); }
any(A) ::= any(A) all(B).    { A = lx_query_join(builder, LX_QUERY_OR, A, B); }

all(A) ::= factor(A).
all(A) ::= all(A) AND factor(B). { A = lx_query_join(builder, LX_QUERY_AND, A, B); }

factor(A) ::= term(A).
factor(A) ::= negated(N) term(B). { A = N ? lx_query_negate(builder, B) : B; }

%type negated {bool}
negated(A) ::= NOT.            { A = true; }
negated(A) ::= negated(A) NOT. { A = !A; }

term(A) ::= OPEN any(B) CLOSE.   { A = B; }
term(A) ::= group any(B) CLOSE.  { A = B; builder->group_field.kind = 0; }
term(A) ::= text(T).             { A = lx_query_plain(builder, T); }
term(A) ::= FIELD(F) sign(S) text(T).       { A = lx_query_term(builder, F, S, T); }
term(A) ::= FIELD(F) COMPARISON(S) text(T). { A = lx_query_term(builder, F, S, T); }
term(A) ::= FIELD(F) COLON OPEN_RANGE text(L) COMMA text(H) CLOSE_RANGE. { A = lx_query_range(builder, F, L, H); }

group ::= FIELD(F) sign(S) OPEN. { builder->group_field = F; builder->group_operator = S; }

%type sign {lx_query_token}
sign(A) ::= COLON(A).
sign(A) ::= SAME|MATCHES(A).
