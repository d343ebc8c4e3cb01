/* The grammar of one statement of a rule. Whether it is an action is the compiler's question. */
%name lx_rule_parser
%token_prefix RULE_
%token_type {lx_rule_token}
%default_type {lx_syntax *}
%extra_argument {lx_rule_builder *builder}
%stack_size 1500
%include {
#include "grammar/rule_tokens.h"
}
%syntax_error { lx_rule_unexpected(builder, TOKEN); }
%stack_overflow { lx_rule_refuse(builder, builder->previous.position, "the rule is nested too deeply here"); }

statement ::= value(V). { builder->statement = V; }

value(R) ::= conjunction(C).                         { R = C; }
value(R) ::= either(E).                              { R = E; }
either(R) ::= conjunction(A) OR conjunction(B).      { R = lx_syntax_add(lx_syntax_around(builder, LX_SYNTAX_OR, A), B); }
either(R) ::= either(E) OR conjunction(C).           { R = lx_syntax_add(E, C); }
conjunction(R) ::= negation(N).                      { R = N; }
conjunction(R) ::= both(B).                          { R = B; }
both(R) ::= negation(A) AND negation(B).             { R = lx_syntax_add(lx_syntax_around(builder, LX_SYNTAX_AND, A), B); }
both(R) ::= both(B) AND negation(N).                 { R = lx_syntax_add(B, N); }
negation(R) ::= NOT(T) negation(N).                  { R = lx_syntax_add(lx_syntax_new(builder, LX_SYNTAX_NOT, T), N); }
negation(R) ::= atom(A).                             { R = A; }
negation(R) ::= comparison(C).                       { R = C; }
comparison(R) ::= atom(A) related(B).                { R = lx_syntax_add(lx_syntax_around(builder, LX_SYNTAX_COMPARISON, A), B); }
comparison(R) ::= comparison(C) related(A).          { R = lx_syntax_add(C, A); }
related(R) ::= RELATION(T) atom(A).                  { R = lx_syntax_label(A, T); }

atom(R) ::= INTEGER|FLOAT(N).                        { R = lx_syntax_number(builder, N, N); }
atom(R) ::= SIGN(S) INTEGER|FLOAT(N).                { R = lx_syntax_number(builder, S, N); }
atom(R) ::= strings(S).                              { R = lx_syntax_string(builder, S); }
atom(R) ::= NAME(N).                                 { R = lx_syntax_new(builder, LX_SYNTAX_NAME, N); }
atom(R) ::= NAME(N) OPEN CLOSE.                      { R = lx_syntax_new(builder, LX_SYNTAX_CALL, N); }
atom(R) ::= NAME(N) OPEN arguments(A) comma CLOSE.   { R = lx_syntax_become(A, LX_SYNTAX_CALL, N); }
atom(R) ::= OPEN value(V) CLOSE.                     { R = V; }
atom(R) ::= OPEN(T) CLOSE.                           { R = lx_syntax_new(builder, LX_SYNTAX_LIST, T); }
atom(R) ::= OPEN(T) value(V) COMMA CLOSE.            { R = lx_syntax_add(lx_syntax_new(builder, LX_SYNTAX_LIST, T), V); }
atom(R) ::= OPEN(T) tuple(V) comma CLOSE.            { R = lx_syntax_become(V, LX_SYNTAX_LIST, T); }
atom(R) ::= OPEN_LIST(T) CLOSE_LIST.                 { R = lx_syntax_new(builder, LX_SYNTAX_LIST, T); }
atom(R) ::= OPEN_LIST(T) values(V) comma CLOSE_LIST. { R = lx_syntax_become(V, LX_SYNTAX_LIST, T); }
atom(R) ::= OPEN_DICT(T) CLOSE_DICT.                 { R = lx_syntax_new(builder, LX_SYNTAX_DICT, T); }
atom(R) ::= OPEN_DICT(T) entries(E) comma CLOSE_DICT. { R = lx_syntax_become(E, LX_SYNTAX_DICT, T); }

piece(R) ::= STRING(T).                              { R = lx_syntax_new(builder, LX_SYNTAX_STRING, T); }
strings(R) ::= piece(P).                             { R = lx_syntax_around(builder, LX_SYNTAX_STRING, P); }
strings(R) ::= strings(S) piece(P).                  { R = lx_syntax_add(S, P); }
argument(R) ::= value(V).                            { R = V; }
argument(R) ::= NAME(N) EQUALS value(V).             { R = lx_syntax_label(V, N); }
arguments(R) ::= argument(A).                        { R = lx_syntax_around(builder, LX_SYNTAX_LIST, A); }
arguments(R) ::= arguments(L) COMMA argument(A).     { R = lx_syntax_add(L, A); }
tuple(R) ::= value(A) COMMA value(B).                { R = lx_syntax_add(lx_syntax_around(builder, LX_SYNTAX_LIST, A), B); }
tuple(R) ::= tuple(L) COMMA value(V).                { R = lx_syntax_add(L, V); }
values(R) ::= value(V).                              { R = lx_syntax_around(builder, LX_SYNTAX_LIST, V); }
values(R) ::= values(L) COMMA value(V).              { R = lx_syntax_add(L, V); }
entries(R) ::= value(K) COLON value(V).              { R = lx_syntax_add(lx_syntax_around(builder, LX_SYNTAX_DICT, K), V); }
entries(R) ::= entries(L) COMMA value(K) COLON value(V). { R = lx_syntax_add(lx_syntax_add(L, K), V); }
comma ::= .
comma ::= COMMA.
