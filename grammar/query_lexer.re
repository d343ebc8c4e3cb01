/* The tokens of a query string. */
#include "grammar/query_syntax.h"
#include "query_parser.h"

/* Moves `*cursor` past one token, and `*start` past the whitespace before it. */
static int scan(const unsigned char **start, const unsigned char **cursor, const unsigned char *limit) {
    const unsigned char *marker;
    for (;;) {
        *start = *cursor;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = "(*cursor)";
        re2c:define:YYMARKER = marker;
        re2c:define:YYLIMIT = limit;
        re2c:yyfill:enable = 0;
        re2c:eof = 0;
        re2c:encoding:utf8 = 1;

        space = [\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000];
        escape = "\\" [^];
        letter = [^\\()[\],:=<>~!&|"'] \ space;

        space+ { continue; }
        "("    { return LX_QUERY_TOKEN_OPEN; }
        ")"    { return LX_QUERY_TOKEN_CLOSE; }
        "["    { return LX_QUERY_TOKEN_OPEN_RANGE; }
        "]"    { return LX_QUERY_TOKEN_CLOSE_RANGE; }
        ","    { return LX_QUERY_TOKEN_COMMA; }
        ":"    { return LX_QUERY_TOKEN_COLON; }
        "=="   { return LX_QUERY_TOKEN_SAME; }
        "~="   { return LX_QUERY_TOKEN_MATCHES; }
        "=" | [<>] "="? { return LX_QUERY_TOKEN_COMPARISON; }
        "&&" | 'and'    { return LX_QUERY_TOKEN_AND; }
        "||" | 'or'     { return LX_QUERY_TOKEN_OR; }
        "!" | 'not'     { return LX_QUERY_TOKEN_NOT; }
        (letter | escape)+          { return LX_QUERY_TOKEN_WORD; }
        ["] ([^\\"] | escape)* ["]  { return LX_QUERY_TOKEN_QUOTED; }
        $      { return LX_QUERY_END; }
        *      { return LX_QUERY_BAD_TOKEN; }
        */
    }
}

lx_query_token lx_query_scan(lx_text *rest) {
    const unsigned char *cursor = (const unsigned char *)rest->bytes, *start = cursor;
    const unsigned char *limit = cursor + rest->length;
    int kind = scan(&start, &cursor, limit);
    *rest = (lx_text){(const char *)cursor, (size_t)(limit - cursor)};
    return (lx_query_token){kind, {(const char *)start, (size_t)(cursor - start)}};
}
