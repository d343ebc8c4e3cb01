/* Opening store:// inputs and outputs, and reading their settings. */
#include "runtime/store/connector.h"

#include "grammar/base/error.h"

static lx_status read_number(lx_text text, uint64_t most, uint64_t *number, lx_error *error) {
    size_t index = 0;
    for (*number = 0; index < LX_MIN(text.length, 19) && lx_is_digit(text.bytes[index]); index++) {
        *number = *number * 10 + (uint64_t)(text.bytes[index] - '0');
    }
    if (index > 0 && index == text.length && *number <= most) return LX_OK;
    return lx_fail_on(error, LX_INVALID, text, "not a number that is in range");
}

static lx_status apply(const lx_environment *environment, lx_pair setting, lx_reading *reading,
                       lx_error *error) {
    lx_status status = LX_OK;
    lx_period period = LX_ALL_TIME;
    uint64_t shard = 0;
    if (lx_text_is(setting.name, "from")) {
        status = lx_period_parse(environment, setting.value, &period, error);
        reading->received.from = period.from;
    } else if (lx_text_is(setting.name, "to")) {
        status = lx_period_parse(environment, setting.value, &period, error);
        reading->received.until = period.until;
    } else if (lx_text_is(setting.name, "shard")) {
        status = read_number(setting.value, LX_MOST_SHARDS, &shard, error);
        reading->shard = (uint16_t)shard;
    } else if (lx_text_is(setting.name, "start")) {
        status = read_number(setting.value, UINT64_MAX, &reading->start, error);
    } else if (lx_text_is(setting.name, "follow")) {
        reading->follows = setting.value.length == 0 || lx_text_is(setting.value, "true");
        if (!reading->follows && !lx_text_is(setting.value, "false")) {
            status = lx_fail_on(error, LX_INVALID, setting.value, "expected true or false");
        }
    } else {
        status = lx_fail(error, LX_INVALID, "expected from, to, shard, start or follow");
    }
    if (status != LX_OK) lx_error_add_context(error, "the Logstore setting \"%.*s\"", LX_PRINT(setting.name));
    return status;
}

/* Gives what comes before `separator`, or all, and leaves what comes after it. */
static lx_text cut_at(lx_text *text, const char *separator) {
    size_t length = LX_MIN(lx_text_find(*text, lx_text_of(separator)), text->length);
    lx_text head = lx_text_slice(*text, 0, length);
    *text = lx_text_from(*text, LX_MIN(length + 1, text->length));
    return head;
}

/* To a pipeline, a Logstore that is not there is a fault of the call. */
static lx_status open_store(const lx_environment *environment, lx_text uri, lx_store **store,
                            lx_error *error) {
    lx_status status = lx_store_open(environment, uri, store, error);
    return status == LX_FAILED ? LX_INVALID : status;
}

static lx_status open_source(const lx_endpoint *endpoint, const lx_environment *environment,
                             lx_source **source, lx_error *error) {
    lx_text rest = lx_text_of(endpoint->uri);
    lx_text name = cut_at(&rest, "?");
    lx_reading reading = LX_READ_ALL;
    reading.follows = endpoint->follows;
    if (endpoint->received != NULL) reading.received = *endpoint->received;
    lx_status status = LX_OK;
    while (status == LX_OK && rest.length > 0) {
        lx_text value = cut_at(&rest, "&");
        lx_text key = cut_at(&value, "=");
        /* A checkpoint would not know of it. */
        if (endpoint->job != NULL && !lx_text_is(key, "shard")) {
            return lx_fail(
                error, LX_INVALID,
                "a job's `from`, `to` and `follow` are keys of the job, not part of its source's URI");
        }
        status = apply(environment, (lx_pair){key, value}, &reading, error);
    }
    for (size_t index = 0; status == LX_OK && index < endpoint->setting_count; index++) {
        status = apply(environment, endpoint->settings[index], &reading, error);
    }
    if (status == LX_OK && reading.received.from > reading.received.until) {
        return lx_fail(error, LX_INVALID, "%s: \"from\" is after \"to\"", endpoint->uri);
    }
    lx_store *store = NULL;
    if (status == LX_OK) status = open_store(environment, name, &store, error);
    return status == LX_OK ? lx_store_source_resume(store, reading, endpoint, source, error) : status;
}

/* An event may name the target, so the URI carries no settings. */
static lx_status open_sink(const lx_endpoint *endpoint, const lx_environment *environment, lx_sink **sink,
                           lx_error *error) {
    lx_period received;
    lx_status status = LX_OK;
    for (size_t index = 0; status == LX_OK && index < endpoint->setting_count; index++) {
        lx_pair setting = endpoint->settings[index];
        if (!lx_text_is(setting.name, "receive_time")) {
            return lx_fail_on(error, LX_INVALID, setting.name, "a Logstore target has no such setting");
        }
        status = lx_period_parse(environment, setting.value, &received, error);
    }
    lx_store *store = NULL;
    if (status == LX_OK) status = open_store(environment, lx_text_of(endpoint->uri), &store, error);
    if (status != LX_OK) return status;
    return lx_store_sink_new(store, endpoint->setting_count > 0 ? &received.from : NULL, sink);
}

const lx_connector lx_store_connector = {"store", open_source, open_sink, NULL};
