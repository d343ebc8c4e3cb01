/* e_pack_fields: many fields into one JSON object. */
#include "vm/builtin.h"
#include "vm/events/name_memo.h"
#include "vm/json/escape.h"
#include "vm/regex/filter.h"

enum { OUTPUT, INCLUDE, EXCLUDE, DROPS };
enum { UNKNOWN, PACKED, LEFT };

static lx_status check(lx_preparation *preparation, size_t index, size_t count, lx_value argument) {
    (void)index, (void)count;
    if (argument.type != LX_TEXT) return LX_OK;
    const lx_regex *regex;
    return lx_regex_compile(preparation, lx_value_text(argument), LX_REGEX_WHOLE, &regex);
}

static lx_status prepare(lx_preparation *preparation, const lx_value *arguments, size_t count,
                         const void **prepared) {
    (void)count;
    lx_regex_filter *filter = LX_NEW(preparation->arena, lx_regex_filter, 1);
    if (filter == NULL) return LX_OUT_OF_MEMORY;
    *prepared = filter;
    lx_text texts[EXCLUDE + 1];
    lx_status status = lx_prepare_texts(preparation, arguments, INCLUDE, EXCLUDE, texts);
    for (size_t index = INCLUDE; status == LX_OK && index <= EXCLUDE; index++) {
        if (arguments[index].type == LX_NONE) continue;
        preparation->culprit = index;
        status = lx_regex_compile(preparation, texts[index], LX_REGEX_WHOLE,
                                  index == INCLUDE ? &filter->include : &filter->exclude);
    }
    return status;
}

static lx_status is_packed(lx_call *call, lx_name_memo *memo, lx_name name, bool *packed) {
    const lx_names *names = &call->batch->names;
    uint32_t *known = lx_name_memo_at(memo, names, name);
    if (known == NULL) return LX_OUT_OF_MEMORY;
    *packed = *known == PACKED;
    if (*known != UNKNOWN) return LX_OK;
    lx_status status = lx_regex_filter_test(call->prepared, call->regex_scratch, lx_name_text(names, name),
                                            packed, call->error);
    if (status == LX_OK) *known = *packed ? PACKED : LEFT;
    return status;
}

static lx_status add_member(lx_batch *batch, lx_field *field, lx_buffer *object) {
    lx_text text;
    lx_status status = lx_field_text(batch, field, &text);
    const lx_name_entry *entry = lx_name_entry_of(&batch->names, field->name);
    if (object->length > 1) lx_buffer_add(object, ", ", 2);
    lx_buffer_add(object, entry->json + 1, entry->json_length - 2);
    lx_buffer_add_byte(object, ' ');
    lx_json_add_string(object, text);
    return status;
}

static inline lx_status pack(lx_call *call, const lx_value *arguments, lx_value *result) {
    (void)result;
    lx_name_memo *memo = call->local->state;
    if (memo == NULL) memo = call->local->state = LX_NEW(&call->local->arena, lx_name_memo, 1);
    if (memo == NULL) return LX_OUT_OF_MEMORY;
    memo->numbers.arena = &call->local->arena;
    const lx_row *row = &call->batch->rows[call->row];
    lx_buffer object = {.arena = call->arena};
    lx_buffer_reserve(&object, 256);
    lx_buffer_add_byte(&object, '{');
    for (uint32_t place = 0; place < row->count; place++) {
        lx_field *field = &row->fields[place];
        bool packed = false;
        lx_status status = lx_field_is_present(field) ? is_packed(call, memo, field->name, &packed) : LX_OK;
        if (status == LX_OK && packed) status = add_member(call->batch, field, &object);
        if (status != LX_OK) return status;
        if (packed && arguments[DROPS].integer != 0) lx_row_remove(call->batch, call->row, field);
    }
    lx_buffer_add_byte(&object, '}');
    if (object.failed) return LX_OUT_OF_MEMORY;
    return lx_row_set(call->batch, call->row, lx_name_of(arguments[OUTPUT]), lx_buffer_text(&object),
                      LX_OVERWRITE);
}

LX_FUNCTION(e_pack_fields, pack, (LX_TAKES_OUTPUT, LX_TAKES_PREPARED, LX_TAKES_PREPARED, LX_TAKES_TRUTH),
            .signature = "(output_fields|output_field, include='.*', exclude=None, drop_packed=True)",
            .flags = LX_ACTION, .prepare = prepare, .check = check,
            .summary = "Packs the fields whose whole name matches `include` and not `exclude` into one JSON "
                       "object of strings, in event order. `__time__` and tags are packed like any other, "
                       "a null field is left alone, and no match gives `{}`.",
            .example = {"e_pack_fields('rest', exclude='id')",
                        "{\"id\":1,\"rest\":\"{\\\"a\\\": \\\"x\\\", \\\"b\\\": \\\"2\\\"}\"}",
                        "{\"id\":1,\"a\":\"x\",\"b\":2}"});
