/* lx store: creating, filling, listing and looking after the embedded Logstores. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/lx/rule.h"
#include "tools/lx/run.h"
#include "tools/lx/store.h"
#include "tools/lx/terminal.h"

static const struct {
    char letter;
    int64_t seconds;
} units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};

lx_status read_store(invocation *call, lx_environment *environment, const char **name) {
    *name = take_operand(call);
    if (*name != NULL) return read_environment(call, environment);
    return lx_fail(&call->error, LX_INVALID, "no Logstore is named. Example: %s", call->command->example);
}

/* On the command line, naming what is not there, or creating what is, is a wrong call. */
static lx_status as_exit(lx_status status) {
    return status == LX_FAILED ? LX_INVALID : status;
}

static lx_status read_retention(invocation *call, const char *text, int64_t *seconds) {
    *seconds = 0;
    if (strcmp(text, "forever") == 0) return LX_OK;
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    for (size_t index = 0; lx_is_digit(*text) && count > 0 && index < LX_COUNT(units); index++) {
        if (*end != '\0' && (*end != units[index].letter || end[1] != '\0')) continue;
        *seconds = LX_MIN(count, INT64_MAX / units[0].seconds) * units[index].seconds;
        return LX_OK;
    }
    return lx_fail(&call->error, LX_INVALID,
                   "a retention is such as 30d, 12h, 15m or 90s, or forever; not \"%s\"", text);
}

typedef struct retention_text {
    char text[24];
} retention_text;

static retention_text show_retention(int64_t seconds) {
    retention_text shown = {"forever"};
    for (size_t index = LX_COUNT(units); seconds > 0 && index-- > 0 && seconds % units[index].seconds == 0;) {
        snprintf(shown.text, sizeof shown.text, "%" PRId64 "%c", seconds / units[index].seconds,
                 units[index].letter);
    }
    return shown;
}

static lx_status create(invocation *call) {
    lx_environment environment;
    const char *name = NULL;
    const char *kept = option_value(call, "retention");
    uint64_t shards = LX_DEFAULT_SHARDS;
    int64_t retention = 0;
    lx_status status = read_store(call, &environment, &name);
    if (status == LX_OK) status = expect_no_operands(call);
    if (status == LX_OK) status = option_number(call, "shards", 1, LX_MOST_SHARDS, &shards);
    if (status == LX_OK && kept != NULL) status = read_retention(call, kept, &retention);
    if (status == LX_OK)
        status = lx_store_create(&environment, name, (uint32_t)shards, retention, &call->error);
    return status == LX_FAILED && option_value(call, "if-missing") != NULL ? LX_OK : as_exit(status);
}

static const option create_options[] = {
    {"shards", 0, "N", "how many shards (default: 2)", false},
    {"retention", 0, "TIME", "how long events are kept, such as 30d (default: forever)", false},
    {"if-missing", 0, NULL, "do nothing if it exists already", false},
    {0},
};

const command store_create_command = {
    .name = "store create",
    .operands = "STORE",
    .summary = "Create a Logstore, and its project if need be.\n"
               "STORE is store://PROJECT/LOGSTORE; here and in lx query, store:// may be left out.",
    .example = "lx store create store://web/access",
    .options = {create_options, data_options},
    .run = create,
};

static lx_status put(invocation *call) {
    lx_environment environment;
    const char *name = NULL;
    lx_pipeline_options plan;
    lx_status status = read_store(call, &environment, &name);
    if (status == LX_OK) status = read_plan(call, &plan);
    if (status != LX_OK) return status;
    lx_buffer uri = {.arena = &call->arena};
    lx_buffer_print(&uri, "%s%s",
                    lx_text_starts_with(lx_text_of(name), LX_LITERAL("store://")) ? "" : "store://", name);
    const char *time = option_value(call, "receive-time");
    lx_pair setting = {LX_LITERAL("receive_time"), lx_text_of(time == NULL ? "" : time)};
    plan.output = (lx_endpoint){.uri = uri.bytes, .settings = &setting, .setting_count = time != NULL};
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    status = lx_buffer_status(&uri);
    if (status == LX_OK) status = lx_program_compile("put", LX_LITERAL(""), NULL, &program, &call->error);
    if (status == LX_OK) status = lx_instance_new(program, &environment, &instance, &call->error);
    if (status == LX_OK) status = run_pipeline(call, instance, plan);
    lx_instance_free(instance);
    lx_program_free(program);
    return status;
}

static const option put_options[] = {
    {"receive-time", 0, "TIME", "store the events as received then, which cannot go backwards", false},
    {0},
};

const command store_put_command = {
    .name = "store put",
    .operands = "STORE [INPUT...]",
    .summary = "Append events to a Logstore.\n"
               "INPUT is as for lx run. With exit status 0 or 1, all events that did not fail are durable.",
    .example = "lx store put store://web/access access.ndjson",
    .options = {put_options, input_options, data_options},
    .run = put,
};

typedef struct listing {
    const lx_environment *environment;
    const char *project;
    bool as_json, has_title;
    lx_status status; /* a damaged Logstore does not hide the others */
} listing;

static lx_status list_store(void *self, const char *name, lx_error *error) {
    listing *list = self;
    char uri[160];
    snprintf(uri, sizeof uri, "store://%s/%s", list->project, name);
    lx_store_description store;
    lx_status status = lx_store_describe(list->environment, uri, &store, error);
    if (status != LX_OK) {
        print_error(lx_error_text(error, status));
        error->message[0] = '\0';
        list->status = status == LX_FAILED ? LX_INVALID : status;
    } else if (list->as_json) {
        printf("{\"store\":\"%s\",\"shards\":%" PRIu32 ",\"events\":%" PRIu64 ",\"bytes\":%" PRIu64
               ",\"retention\":\"%s\",\"indexed\":%s}\n",
               uri, store.shard_count, store.event_count, store.size, show_retention(store.retention).text,
               store.is_indexed ? "true" : "false");
    } else {
        if (!list->has_title) printf("%-40s SHARDS %12s %14s RETENTION INDEX\n", "STORE", "EVENTS", "BYTES");
        list->has_title = true;
        printf("%-40s %6" PRIu32 " %12" PRIu64 " %14" PRIu64 " %-9s %s\n", uri, store.shard_count,
               store.event_count, store.size, show_retention(store.retention).text,
               store.is_indexed ? "on" : "off");
    }
    return LX_OK;
}

static lx_status list_project(void *self, const char *project, lx_error *error) {
    listing *list = self;
    list->project = project;
    return lx_store_list(list->environment, project, list_store, list, error);
}

/* The name is a project's or a Logstore's. */
static lx_status list_named(invocation *call, listing *list, lx_text name) {
    if (lx_text_starts_with(name, LX_LITERAL("store://"))) name = lx_text_from(name, strlen("store://"));
    list->project = lx_arena_copy(&call->arena, lx_text_cut(&name, '/'));
    if (list->project == NULL) return LX_OUT_OF_MEMORY;
    return name.length > 0 ? list_store(list, name.bytes, &call->error)
                           : list_project(list, list->project, &call->error);
}

static lx_status list_all(invocation *call) {
    lx_environment environment;
    listing list = {.environment = &environment, .as_json = option_value(call, "json") != NULL};
    const char *project = take_operand(call);
    lx_status status = expect_no_operands(call);
    if (status == LX_OK) status = read_environment(call, &environment);
    if (status != LX_OK) return status;
    status = project != NULL ? list_named(call, &list, lx_text_of(project))
                             : lx_store_list(&environment, NULL, list_project, &list, &call->error);
    return status == LX_OK ? list.status : as_exit(status);
}

static const option list_options[] = {
    {"json", 0, NULL, "print a line of JSON for each", false},
    {0},
};

const command store_list_command = {
    .name = "store list",
    .operands = "[PROJECT|STORE]",
    .summary = "List the Logstores, with their sizes and settings.",
    .example = "lx store list web",
    .options = {list_options, data_options},
    .run = list_all,
};

static lx_status retention(invocation *call) {
    lx_environment environment;
    const char *name = NULL;
    lx_store_description store = {0};
    lx_status status = read_store(call, &environment, &name);
    const char *kept = take_operand(call);
    if (status == LX_OK) status = expect_no_operands(call);
    if (status == LX_OK && kept == NULL) {
        status = lx_store_describe(&environment, name, &store, &call->error);
        if (status == LX_OK) puts(show_retention(store.retention).text);
    } else if (status == LX_OK) {
        status = read_retention(call, kept, &store.retention);
        if (status == LX_OK)
            status = lx_store_set_retention(&environment, name, store.retention, &call->error);
    }
    return as_exit(status);
}

const command store_retention_command = {
    .name = "store retention",
    .operands = "STORE [TIME]",
    .summary =
        "Show or set how long a Logstore keeps events after receiving them.\n"
        "TIME is such as 30d, 12h, 15m or 90s, a number of days, or forever. Older events are removed.",
    .example = "lx store retention store://web/access 30d",
    .options = {data_options},
    .run = retention,
};

static lx_status act_on_store(invocation *call,
                              lx_status (*act)(const lx_environment *, const char *, lx_error *)) {
    lx_environment environment;
    const char *name = NULL;
    lx_status status = read_store(call, &environment, &name);
    if (status == LX_OK) status = expect_no_operands(call);
    return status == LX_OK ? as_exit(act(&environment, name, &call->error)) : status;
}

static lx_status delete_store(invocation *call) {
    return act_on_store(call, lx_store_delete);
}

const command store_delete_command = {
    .name = "store delete",
    .operands = "STORE",
    .summary = "Delete a Logstore and all its events.",
    .example = "lx store delete store://web/access",
    .options = {data_options},
    .run = delete_store,
};

static lx_status index_store(invocation *call) {
    return act_on_store(call, lx_store_index);
}

const command store_index_command = {
    .name = "store index",
    .operands = "STORE",
    .summary = "Index the events that a Logstore receives from now on.\n"
               "The index speeds up the == terms of lx query, and never changes an answer.",
    .example = "lx store index store://web/access",
    .options = {data_options},
    .run = index_store,
};

static lx_status reindex_store(invocation *call) {
    return act_on_store(call, lx_store_reindex);
}

const command store_reindex_command = {
    .name = "store reindex",
    .operands = "STORE",
    .summary = "Index all of a Logstore's events afresh, and those it receives from now on.",
    .example = "lx store reindex store://web/access",
    .options = {data_options},
    .run = reindex_store,
};
