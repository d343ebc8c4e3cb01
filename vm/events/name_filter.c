/* Patterns over whole field names. */
#include "vm/events/name_filter.h"

#include "vm/regex/regex.h"

static lx_status add_pattern(lx_name_filter *filter, lx_preparation *preparation, lx_value key, bool is_regex,
                             bool is_read) {
    if (key.type == LX_NONE) return LX_OK;
    lx_text text;
    const lx_regex *regex = NULL;
    lx_status status = lx_to_text(preparation->arena, key, &text, preparation->error);
    if (status == LX_OK && is_regex) status = lx_regex_compile(preparation, text, LX_REGEX_WHOLE, &regex);
    if (status != LX_OK) return status;
    if (is_regex && !lx_regex_literal(regex, &text)) {
        lx_buffer_add(&filter->regexes, &regex, sizeof regex);
        return lx_buffer_status(&filter->regexes);
    }
    uint32_t index = is_read ? lx_prepare_source(preparation, text) : lx_prepare_output(preparation, text);
    lx_buffer_add(&filter->literals, &index, sizeof index);
    return lx_buffer_status(&filter->literals);
}

lx_status lx_name_filter_add(lx_name_filter *filter, lx_preparation *preparation, lx_value keys,
                             bool is_regex, bool is_read) {
    filter->literals.arena = filter->regexes.arena = preparation->arena;
    if (keys.type != LX_LIST) return add_pattern(filter, preparation, keys, is_regex, is_read);
    lx_status status = LX_OK;
    for (size_t index = 0; index < keys.length && status == LX_OK; index++) {
        status = add_pattern(filter, preparation, keys.items[index], is_regex, is_read);
    }
    return status;
}

static bool cover(lx_name_verdicts *verdicts, const lx_names *names) {
    size_t added = lx_names_count(names) - verdicts->by_name.length;
    char *end = lx_buffer_reserve(&verdicts->by_name, added);
    if (end == NULL) return false;
    memset(end, LX_NAME_UNKNOWN, added);
    verdicts->by_name.length += added;
    return true;
}

lx_name_verdicts *lx_name_verdicts_of(lx_call *call, const lx_name_filter *filter, size_t filter_count) {
    if (call->local->state == NULL)
        call->local->state = LX_NEW(&call->local->arena, lx_name_verdicts, filter_count);
    if (call->local->state == NULL) return NULL;
    lx_name_verdicts *verdicts = (lx_name_verdicts *)call->local->state + filter->number;
    const lx_names *names = &call->batch->names;
    if (LX_LIKELY(verdicts->filter == filter && verdicts->epoch == names->epoch)) return verdicts;
    verdicts->by_name.arena = &call->local->arena;
    verdicts->by_name.length = 0;
    if (!cover(verdicts, names)) return NULL;
    for (size_t index = 0; index < LX_ITEM_COUNT(filter->literals, uint32_t); index++) {
        verdicts->by_name.bytes[call->names[LX_ITEMS(filter->literals, uint32_t)[index]]] = LX_NAME_MATCHES;
    }
    verdicts->filter = filter;
    verdicts->epoch = names->epoch;
    return verdicts;
}

lx_status lx_name_verdicts_decide(lx_name_verdicts *verdicts, lx_call *call, lx_name name) {
    if (!cover(verdicts, &call->batch->names)) return LX_OUT_OF_MEMORY;
    const lx_buffer *regexes = &verdicts->filter->regexes;
    bool matches = false;
    for (size_t index = 0; index < LX_ITEM_COUNT(*regexes, const lx_regex *) && !matches; index++) {
        lx_status status = lx_regex_test(LX_ITEMS(*regexes, const lx_regex *)[index], call->regex_scratch,
                                         lx_name_text(&call->batch->names, name), &matches, call->error);
        if (status != LX_OK) return status;
    }
    verdicts->by_name.bytes[name] = matches ? LX_NAME_MATCHES : LX_NAME_DIFFERS;
    return LX_OK;
}
