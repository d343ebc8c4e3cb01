/* GetLogs, and the index calls. The query is e_search's, and the index only changes its speed. */
#include <inttypes.h>

#include "grammar/base/utf8.h"
#include "runtime/services/server/exchange.h"
#include "runtime/services/sls/wire.h"
#include "vm/events/fields.h"
#include "vm/json/escape.h"
#include "vm/time/datetime.h"

#define INDEX_FILE "index.json"
enum { MOST_ROWS = 100, LARGEST_RESULT = 64 << 20 };

/* The configuration is kept only to be given back: lx indexes the whole value of every field. */
lx_status lx_serve_put_index(lx_exchange *exchange) {
    lx_value body;
    lx_status status = lx_json_body(exchange, LX_DICT, &body);
    if (status != LX_OK) return status;
    bool is_new = lx_text_is(exchange->head.method, "POST");
    if (is_new && exchange->description.is_indexed)
        return lx_refuse(exchange, 400, "IndexAlreadyExist", "the Logstore has an index");
    if (!is_new && !exchange->description.is_indexed)
        return lx_refuse(exchange, 404, "IndexConfigNotExist", "the Logstore has no index");
    pthread_mutex_lock(&exchange->logstore->lock);
    status = lx_logstore_write_note(exchange->logstore, INDEX_FILE, lx_buffer_text(&exchange->body),
                                    &exchange->error);
    pthread_mutex_unlock(&exchange->logstore->lock);
    return status == LX_OK && is_new ? lx_store_index(exchange->environment, exchange->name, &exchange->error)
                                     : status;
}

lx_status lx_serve_get_index(lx_exchange *exchange) {
    if (!exchange->description.is_indexed)
        return lx_refuse(exchange, 404, "IndexConfigNotExist", "the Logstore has no index");
    pthread_mutex_lock(&exchange->logstore->lock);
    lx_status status =
        lx_logstore_read_note(exchange->logstore, INDEX_FILE, &exchange->answer, &exchange->error);
    pthread_mutex_unlock(&exchange->logstore->lock);
    if (exchange->answer.length == 0) lx_buffer_add_string(&exchange->answer, "{\"keys\":{}}");
    return status;
}

typedef struct inquiry {
    lx_exchange *exchange;
    lx_text query, topic;
    int64_t from, to, offset, line;
    bool is_reversed;
    uint64_t to_skip;
} inquiry;

static lx_status take_lines(void *argument, lx_text lines, lx_error *error) {
    (void)error;
    inquiry *self = argument;
    lx_buffer *kept = &self->exchange->workspace->raw;
    for (; self->to_skip > 0 && lines.length > 0; self->to_skip--) {
        lines = lx_text_from(lines, lx_text_find(lines, LX_LITERAL("\n")) + 1);
    }
    if (kept->length + lines.length > LARGEST_RESULT) {
        (void)lx_refuse(self->exchange, 400, "ParameterInvalid",
                        "the rows come to over %d MiB: ask for fewer", LARGEST_RESULT >> 20);
        return LX_IO_ERROR;
    }
    lx_buffer_add_text(kept, lines);
    return lx_buffer_status(kept);
}

static bool is_text(lx_text text) {
    return lx_utf8_is_valid(text) && memchr(text.bytes, '\0', text.length) == NULL;
}

/* Gives empty text for a search that matches all. The query is parsed alone first, so that it cannot reach
 * out of its parentheses. */
static lx_status write_query(inquiry *self, lx_buffer *text) {
    lx_exchange *exchange = self->exchange;
    if (!is_text(self->query) || !is_text(self->topic)) {
        return lx_fail(&exchange->error, LX_INVALID, "the query and the topic are UTF-8, without NUL");
    }
    lx_text rest = self->query;
    size_t star_count = 0;
    for (; rest.length > 0 && (rest.bytes[0] == ' ' || rest.bytes[0] == '*'); rest = lx_text_from(rest, 1)) {
        star_count += rest.bytes[0] == '*';
    }
    if (rest.length > 0 || star_count > 1) {
        const lx_query *tree = NULL;
        lx_status status = lx_query_parse(self->query, &exchange->arena, &tree, &exchange->error);
        if (status == LX_INVALID)
            lx_error_append(&exchange->error, "; lx serve takes the syntax of e_search, and no SQL");
        if (status != LX_OK) return status;
        lx_buffer_print(text, "(%.*s)", LX_PRINT(self->query));
    }
    if (self->topic.length > 0) {
        lx_buffer_print(text, "%s" LX_SLS_TOPIC "==\"", text->length > 0 ? " and " : "");
        for (const char *byte = self->topic.bytes; byte < self->topic.bytes + self->topic.length; byte++) {
            lx_buffer_print(text, "%s%c", strchr("\\\"*?", *byte) != NULL ? "\\" : "", *byte);
        }
        lx_buffer_print(text, "\"");
    }
    return lx_buffer_status(text);
}

/* Leaves the rows in the workspace, as NDJSON in the order stored. */
static lx_status find_rows(inquiry *self) {
    lx_exchange *exchange = self->exchange;
    lx_buffer query = {.arena = &exchange->arena};
    lx_status status = write_query(self, &query);
    int64_t most_seconds = INT64_MAX / LX_SECOND;
    lx_store_search search = {
        .query = query.bytes,
        .period = {LX_MIN(self->from, most_seconds) * LX_SECOND, LX_MIN(self->to, most_seconds) * LX_SECOND},
        .limit = UINT64_MAX,
        .self = self};
    uint64_t count = 0;
    uint64_t end = (uint64_t)self->offset + (uint64_t)LX_MIN(self->line, MOST_ROWS);
    self->to_skip = (uint64_t)self->offset;
    if (status == LX_OK && self->is_reversed) {
        status = lx_store_query(exchange->environment, exchange->name, &search, &count, &exchange->error);
        self->to_skip = count - LX_MIN(count, end);
        end = count - LX_MIN(count, (uint64_t)self->offset);
    }
    search.limit = end;
    search.take = take_lines;
    if (status == LX_OK)
        status = lx_store_query(exchange->environment, exchange->name, &search, &count, &exchange->error);
    return lx_refuse_invalid(exchange, status, "InvalidQueryString");
}

/* A row is flat: every value is a string, and there is always a __source__. */
static lx_status add_row(lx_batch *batch, uint32_t row, lx_buffer *json) {
    char separator = '{';
    bool has_source = false;
    for (uint32_t index = 0; index < batch->rows[row].count; index++) {
        lx_field *field = &batch->rows[row].fields[index];
        lx_text value;
        if (!lx_field_is_present(field)) continue;
        if (lx_field_text(batch, field, &value) != LX_OK) return LX_OUT_OF_MEMORY;
        lx_text name = lx_name_text(&batch->names, field->name);
        has_source |= lx_text_is(name, LX_SLS_SOURCE);
        lx_buffer_add_byte(json, separator);
        lx_json_add_string(json, name);
        lx_buffer_add_byte(json, ':');
        lx_json_add_string(json, value);
        separator = ',';
    }
    if (!has_source) lx_buffer_print(json, "%c\"" LX_SLS_SOURCE "\":\"\"", separator);
    lx_buffer_add_byte(json, '}');
    return LX_OK;
}

/* Adds the array of rows to the answer. */
static lx_status answer_rows(inquiry *self) {
    lx_exchange *exchange = self->exchange;
    lx_workspace *space = exchange->workspace;
    if (self->from < 0 || self->to < self->from || self->offset < 0 || self->line < 0) {
        return lx_refuse(exchange, 400, "ParameterInvalid",
                         "from and to are Unix seconds, in order; line and offset are counts");
    }
    lx_status status = find_rows(self);
    if (status == LX_OK) status = lx_batch_reset(&space->batch);
    if (status == LX_OK && space->raw.length > 0) {
        lx_ndjson_reader_start(space->ndjson_reader, lx_buffer_text(&space->raw));
        status = lx_ndjson_reader_fill(space->ndjson_reader, &space->batch);
    }
    uint32_t count = space->batch.row_count;
    lx_buffer_add_byte(&exchange->answer, '[');
    for (uint32_t row = 0; status == LX_OK && row < count; row++) {
        if (row > 0) lx_buffer_add_byte(&exchange->answer, ',');
        status = add_row(&space->batch, self->is_reversed ? count - 1 - row : row, &exchange->answer);
    }
    lx_buffer_add_byte(&exchange->answer, ']');
    lx_answer_header(exchange, "x-log-progress", "Complete");
    lx_answer_count(exchange, "x-log-count", count);
    if (status == LX_OK) exchange->server->events_read += count;
    return status;
}

lx_status lx_serve_get_logs(lx_exchange *exchange) {
    inquiry self = {exchange,
                    lx_parameter(exchange, "query"),
                    lx_parameter(exchange, "topic"),
                    .from = -1,
                    .to = -1,
                    .line = MOST_ROWS,
                    .is_reversed = lx_text_is_ignoring_case(lx_parameter(exchange, "reverse"), "true")};
    lx_status status = lx_count_parameter(exchange, "from", &self.from);
    if (status == LX_OK) status = lx_count_parameter(exchange, "to", &self.to);
    if (status == LX_OK) status = lx_count_parameter(exchange, "offset", &self.offset);
    if (status == LX_OK) status = lx_count_parameter(exchange, "line", &self.line);
    return status == LX_OK ? answer_rows(&self) : status;
}

lx_status lx_serve_get_logs_v2(lx_exchange *exchange) {
    lx_value body;
    lx_status status = lx_json_body(exchange, LX_DICT, &body);
    if (status != LX_OK) return status;
    lx_value reverse = lx_member(body, "reverse");
    inquiry self = {exchange,
                    lx_member_text(body, "query"),
                    lx_member_text(body, "topic"),
                    lx_member_count(body, "from", -1),
                    lx_member_count(body, "to", -1),
                    lx_member_count(body, "offset", 0),
                    lx_member_count(body, "line", MOST_ROWS),
                    .is_reversed = reverse.type == LX_TEXT
                                       ? lx_text_is_ignoring_case(lx_value_text(reverse), "true")
                                       : lx_is_true(reverse)};
    lx_buffer_add_string(&exchange->answer, "{\"data\":");
    status = answer_rows(&self);
    lx_buffer_print(&exchange->answer, ",\"meta\":{\"progress\":\"Complete\",\"count\":%" PRIu32 "}}",
                    exchange->workspace->batch.row_count);
    return status;
}
