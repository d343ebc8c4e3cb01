/* Indexing each field's terms: `==` in a hash table, the other text terms in one set of patterns. */
#include "vm/search/plan.h"
#include "vm/search/wildcard.h"

/* With fewer terms than these, testing each is about as fast and nothing is compiled. Hyperscan takes
 * under a millisecond for a few literals, but 12 ms for eight regexes. */
enum { FEWEST_EQUALS = 4, FEWEST_LITERALS = 4, FEWEST_EXPRESSIONS = 12 };
/* Hyperscan refuses long literals, so only their start is looked for. */
enum { LONGEST_LITERAL = 200 };

/* What the set would look for on a term's behalf. */
typedef struct candidate {
    lx_pattern pattern;
    uint32_t term;
    bool is_exact;
} candidate;

typedef struct field_terms {
    lx_buffer equals;                /* uint32_t */
    lx_buffer literals, expressions; /* candidate */
} field_terms;

static void offer_literal(lx_arena *arena, field_terms *field, uint32_t term, lx_text text, bool is_exact) {
    lx_text start = lx_text_slice(text, 0, LX_MIN(text.length, LONGEST_LITERAL));
    candidate offered = {
        {.text = {lx_arena_copy(arena, start), start.length}}, term, is_exact && start.length == text.length};
    if (offered.pattern.text.bytes == NULL) field->literals.failed = true;
    lx_buffer_add(&field->literals, &offered, sizeof offered);
}

static void offer_expression(field_terms *field, uint32_t term, lx_buffer *expression, bool is_exact) {
    candidate offered = {{.text = lx_buffer_text(expression), .is_expression = true}, term, is_exact};
    lx_buffer_add_byte(expression, '\0');
    offered.pattern.text.bytes = expression->bytes;
    if (expression->failed) field->expressions.failed = true;
    lx_buffer_add(&field->expressions, &offered, sizeof offered);
}

/* Looks for the pattern's literal pieces in order; the wildcard matcher confirms. */
static void offer_wildcard(lx_arena *arena, field_terms *field, uint32_t term, lx_text pattern) {
    lx_buffer expression = {.arena = arena};
    lx_text longest = {0};
    for (size_t offset = 0; offset < pattern.length; offset++) {
        lx_text piece = lx_wildcard_piece(lx_text_from(pattern, offset));
        if (piece.length == 0) continue;
        lx_buffer_add_string(&expression, longest.length == 0 ? "(?s)" : ".*");
        lx_pattern_write_literal(&expression, piece);
        if (piece.length > longest.length) longest = piece;
        offset += piece.length;
    }
    size_t literal_bytes = 0;
    for (size_t offset = 0; offset < pattern.length; offset++)
        literal_bytes += !lx_is_wildcard(pattern.bytes[offset]);
    if (literal_bytes > longest.length) {
        offer_expression(field, term, &expression, false);
    } else if (longest.length > 0) {
        offer_literal(arena, field, term, longest, false);
    }
}

static lx_status offer_regex(lx_arena *arena, field_terms *field, uint32_t term, lx_text text,
                             lx_error *error) {
    const lx_regex_tree *tree;
    lx_status status = lx_regex_parse(arena, text, &tree, error);
    if (status != LX_OK) return status;
    lx_buffer expression = {.arena = arena};
    lx_hyperscan_fit fit = lx_regex_write_hyperscan(tree, LX_REGEX_ANYWHERE, &expression);
    if (fit == LX_HYPERSCAN_ASCII_EXACT) {
        /* One database must serve every value, and PCRE2 confirms the few that it lets through. */
        expression.length = 0;
        fit = lx_regex_write_prefilter(tree, LX_REGEX_ANYWHERE, &expression);
    }
    if (fit != LX_HYPERSCAN_UNUSABLE && expression.length > 0) {
        offer_expression(field, term, &expression, fit == LX_HYPERSCAN_EXACT);
    }
    return LX_OK;
}

static lx_status offer_term(lx_arena *arena, field_terms *field, uint32_t number, const lx_term *term,
                            lx_error *error) {
    switch (term->kind) {
    case LX_TERM_EQUALS: lx_buffer_add(&field->equals, &number, sizeof number); break;
    case LX_TERM_CONTAINS: offer_literal(arena, field, number, term->text, true); break;
    case LX_TERM_WILDCARD: offer_wildcard(arena, field, number, term->text); break;
    case LX_TERM_REGEX: return offer_regex(arena, field, number, term->text, error);
    default: break;
    }
    return LX_OK;
}

static void mark_indexed(lx_search *search, uint32_t term, bool is_exact) {
    search->terms[term].is_indexed = true;
    search->terms[term].is_decided = is_exact;
    search->indexed_count++;
}

static lx_status index_equals(lx_search *search, lx_searched_field *field, const lx_buffer *terms) {
    size_t count = LX_ITEM_COUNT(*terms, uint32_t);
    if (count < FEWEST_EQUALS) return LX_OK;
    for (size_t index = 0; index < count; index++) {
        uint32_t term = LX_ITEMS(*terms, uint32_t)[index];
        if (lx_dictionary_add(&field->equals, search->terms[term].text) == LX_ABSENT) return LX_OUT_OF_MEMORY;
        mark_indexed(search, term, true);
    }
    lx_buffer_add_text(&field->equal_terms, lx_buffer_text(terms));
    return lx_buffer_status(&field->equal_terms);
}

static lx_status index_patterns(lx_preparation *preparation, lx_search *search, lx_searched_field *field,
                                field_terms *offered) {
    lx_buffer *chosen = &offered->literals;
    if (LX_ITEM_COUNT(offered->expressions, candidate) >= FEWEST_EXPRESSIONS) {
        lx_buffer_add_text(chosen, lx_buffer_text(&offered->expressions));
    }
    uint32_t count = (uint32_t)LX_ITEM_COUNT(*chosen, candidate);
    const candidate *candidates = LX_ITEMS(*chosen, candidate);
    lx_pattern *patterns = LX_NEW(chosen->arena, lx_pattern, count);
    if (chosen->failed || patterns == NULL) return LX_OUT_OF_MEMORY;
    /* Full text has many values a row, which repay the set for even one literal. */
    if (count < (field->name == LX_ABSENT ? 1 : FEWEST_LITERALS)) return LX_OK;
    for (uint32_t index = 0; index < count; index++) patterns[index] = candidates[index].pattern;
    lx_status status = lx_pattern_set_build(preparation, patterns, count, &field->patterns);
    if (status != LX_OK) return status;
    for (uint32_t index = 0; index < count; index++) {
        lx_buffer_add(&field->pattern_terms, &candidates[index].term, sizeof(uint32_t));
        if (!patterns[index].is_refused)
            mark_indexed(search, candidates[index].term, candidates[index].is_exact);
    }
    return lx_buffer_status(&field->pattern_terms);
}

static lx_status index_fields(lx_preparation *preparation, lx_search *search, lx_arena *scratch) {
    field_terms *offered = LX_NEW(scratch, field_terms, search->field_count);
    if (offered == NULL) return LX_OUT_OF_MEMORY;
    for (uint32_t field = 0; field < search->field_count; field++) {
        offered[field] = (field_terms){{.arena = scratch}, {.arena = scratch}, {.arena = scratch}};
    }
    lx_status status = LX_OK;
    for (uint32_t number = 0; number < search->term_count && status == LX_OK; number++) {
        const lx_term *term = &search->terms[number];
        status = offer_term(scratch, &offered[term->field], number, term, preparation->error);
    }
    for (uint32_t field = 0; field < search->field_count && status == LX_OK; field++) {
        if (offered[field].equals.failed || offered[field].expressions.failed) return LX_OUT_OF_MEMORY;
        status = index_equals(search, &search->fields[field], &offered[field].equals);
        if (status == LX_OK)
            status = index_patterns(preparation, search, &search->fields[field], &offered[field]);
    }
    return status;
}

lx_status lx_search_index_terms(lx_preparation *preparation, lx_search *search) {
    lx_arena scratch = {0};
    lx_status status = index_fields(preparation, search, &scratch);
    lx_arena_free(&scratch);
    return status;
}
