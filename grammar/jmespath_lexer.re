/* The tokens of a JMESPath expression. */
#include "grammar/jmespath_syntax.h"
#include "jmespath_parser.h"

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

        space = [ \t\n\r];
        escape = "\\" [^];

        space+ { continue; }
        "."    { return LX_JMESPATH_TOKEN_DOT; }
        "*"    { return LX_JMESPATH_TOKEN_STAR; }
        "@"    { return LX_JMESPATH_TOKEN_AT; }
        ","    { return LX_JMESPATH_TOKEN_COMMA; }
        ":"    { return LX_JMESPATH_TOKEN_COLON; }
        "("    { return LX_JMESPATH_TOKEN_OPEN; }
        ")"    { return LX_JMESPATH_TOKEN_CLOSE; }
        "{"    { return LX_JMESPATH_TOKEN_OPEN_BRACE; }
        "}"    { return LX_JMESPATH_TOKEN_CLOSE_BRACE; }
        "["    { return LX_JMESPATH_TOKEN_OPEN_BRACKET; }
        "]"    { return LX_JMESPATH_TOKEN_CLOSE_BRACKET; }
        "[?"   { return LX_JMESPATH_TOKEN_OPEN_FILTER; }
        "[]"   { return LX_JMESPATH_TOKEN_FLATTEN; }
        "|"    { return LX_JMESPATH_TOKEN_PIPE; }
        "||"   { return LX_JMESPATH_TOKEN_OR; }
        "&&"   { return LX_JMESPATH_TOKEN_AND; }
        "&"    { return LX_JMESPATH_TOKEN_AMPERSAND; }
        "!"    { return LX_JMESPATH_TOKEN_NOT; }
        "[" space* "*" space* "]"   { return LX_JMESPATH_TOKEN_ITEMS; }
        [=!] "=" | [<>] "="?        { return LX_JMESPATH_TOKEN_COMPARISON; }
        "-"? [0-9]+                 { return LX_JMESPATH_TOKEN_NUMBER; }
        [A-Za-z_] [A-Za-z0-9_]*     { return LX_JMESPATH_TOKEN_NAME; }
        ["] ([^\\"] | escape)* ["]  { return LX_JMESPATH_TOKEN_QUOTED_NAME; }
        ['] ([^\\'] | escape)* [']  { return LX_JMESPATH_TOKEN_LITERAL; }
        [`] ([^\\`] | escape)* [`]  { return LX_JMESPATH_TOKEN_LITERAL; }
        $      { return LX_JMESPATH_END; }
        *      { return LX_JMESPATH_BAD_TOKEN; }
        */
    }
}

int lx_jmespath_scan(lx_text *rest, lx_text *token) {
    const unsigned char *cursor = (const unsigned char *)rest->bytes, *start = cursor;
    int kind = scan(&start, &cursor, cursor + rest->length);
    *token = (lx_text){(const char *)start, (size_t)(cursor - start)};
    *rest = lx_text_from(*rest, (size_t)((const char *)cursor - rest->bytes));
    return kind;
}
