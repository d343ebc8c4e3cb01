/* Driving the JMESPath lexer and parser, and building the nodes that the grammar asks for. */
#include <stdlib.h>

#include "grammar/base/error.h"
#include "grammar/base/utf8.h"
#include "grammar/jmespath_syntax.h"

lx_jmespath_node *lx_jmespath_append(lx_jmespath_node *node, lx_jmespath_node *child) {
    if (node == NULL || child == NULL) return node;
    *(node->last == NULL ? &node->first : &node->last->next) = child;
    node->last = child;
    node->child_count++;
    return node;
}

lx_jmespath_node *lx_jmespath_named(lx_jmespath_node *node, lx_text text) {
    if (node != NULL) node->text = text;
    return node;
}

lx_jmespath_node *lx_jmespath_branch(lx_jmespath_builder *builder, lx_jmespath_kind kind,
                                     lx_jmespath_node *first, lx_jmespath_node *second) {
    if (builder->status != LX_OK) return NULL;
    lx_jmespath_node *node = LX_NEW(builder->arena, lx_jmespath_node, 1);
    if (node == NULL) {
        builder->status = LX_OUT_OF_MEMORY;
        return NULL;
    }
    node->kind = kind;
    return lx_jmespath_append(lx_jmespath_append(node, first), second);
}

lx_jmespath_node *lx_jmespath_leaf(lx_jmespath_builder *builder, lx_jmespath_kind kind, lx_text text) {
    return lx_jmespath_named(lx_jmespath_branch(builder, kind, NULL, NULL), text);
}

lx_jmespath_node *lx_jmespath_numbered(lx_jmespath_builder *builder, lx_jmespath_kind kind, int64_t first,
                                       int64_t second, int64_t third) {
    lx_jmespath_node *node = lx_jmespath_branch(builder, kind, NULL, NULL);
    if (node != NULL) memcpy(node->numbers, (int64_t[]){first, second, third}, sizeof node->numbers);
    return node;
}

int64_t lx_jmespath_number(lx_text digits) {
    const int64_t bound = INT64_C(1) << 62;
    /* The source ends with a NUL, and strtoll saturates. */
    int64_t number = strtoll(digits.bytes, NULL, 10);
    return LX_MAX(-bound, LX_MIN(number, bound));
}

void lx_jmespath_refuse(lx_jmespath_builder *builder, const char *problem) {
    if (builder->status != LX_OK) return;
    size_t offset = (size_t)(builder->token.bytes - builder->source.bytes);
    if (offset == builder->source.length) {
        builder->status =
            lx_fail_on(builder->error, LX_INVALID, builder->source, "the JMESPath expression ends too soon");
        return;
    }
    builder->status = lx_fail_on(builder->error, LX_INVALID, lx_text_from(builder->source, offset),
                                 "%s at character %zu of the JMESPath expression", problem,
                                 lx_utf8_count(lx_text_slice(builder->source, 0, offset)) + 1);
}

static void refuse_bad_token(lx_jmespath_builder *builder) {
    char byte = builder->token.bytes[0];
    if (byte == '"' || byte == '\'' || byte == '`') {
        lx_jmespath_refuse(builder, "unclosed quote");
    } else {
        lx_jmespath_refuse(builder, byte == '=' ? "= in place of =="
                                                : "a character that needs its name in double quotes");
    }
}

lx_status lx_jmespath_parse(lx_arena *arena, lx_text source, lx_jmespath_node **root, lx_error *error) {
    lx_text rest = {lx_arena_copy(arena, source), source.length};
    if (rest.bytes == NULL) return LX_OUT_OF_MEMORY;
    lx_jmespath_builder builder = {.source = rest, .arena = arena, .error = error};
    void *parser = lx_jmespath_grammarAlloc(malloc, &builder);
    if (parser == NULL) return LX_OUT_OF_MEMORY;
    int kind;
    do {
        kind = lx_jmespath_scan(&rest, &builder.token);
        if (kind == LX_JMESPATH_BAD_TOKEN) {
            refuse_bad_token(&builder);
        } else {
            lx_jmespath_grammar(parser, kind, builder.token);
        }
    } while (kind != LX_JMESPATH_END && builder.status == LX_OK);
    lx_jmespath_grammarFree(parser, free);
    *root = builder.root;
    return builder.status;
}
