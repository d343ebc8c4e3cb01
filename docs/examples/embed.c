/* Runs a rule over events in memory.
 * Build it with: cc embed.c $(pkg-config --cflags --libs lx) */
#include <lx.h>
#include <stdio.h>
#include <string.h>

static const char rule[] = "e_dict_map({'200': 'Success', '500': 'Server error'}, 'status', 'outcome')\n"
                           "e_set('site', res_local('site'))\n"
                           "e_if(e_search('status >= 500'), e_output('alerts'))\n";

static lx_text text(const char *string) {
    lx_text result = {string, strlen(string)};
    return result;
}

static void print_lines(void *self, lx_text target, lx_text ndjson, size_t event_count) {
    (void)self, (void)event_count;
    if (target.length == 0) target = text("default");
    printf("%.*s: %.*s", (int)target.length, target.bytes, (int)ndjson.length, ndjson.bytes);
}

static void print_failure(void *self, const lx_failed_event *failure) {
    (void)self;
    printf("event %llu failed: %s\n", (unsigned long long)failure->place, failure->reason);
}

int main(void) {
    lx_pair parameter = {text("site"), text("shop")};
    lx_environment environment = {.parameters = &parameter, .parameter_count = 1};
    lx_receiver receiver = {.lines = print_lines, .failure = print_failure};
    lx_pair fields[] = {{text("status"), text("500")}, {text("uri"), text("/pay")}};
    lx_event event = {fields, 2};

    /* Threads share a program and an instance. Each needs a context of its own. */
    lx_program *program = NULL;
    lx_instance *instance = NULL;
    lx_context *context = NULL;
    lx_error error = {0};
    lx_status status = lx_program_compile("example", text(rule), NULL, &program, &error);
    if (status == LX_OK) status = lx_instance_new(program, &environment, &instance, &error);
    if (status == LX_OK) status = lx_context_new(instance, &receiver, &context);
    if (status == LX_OK) status = lx_context_push_ndjson(context, text("{\"status\":200,\"uri\":\"/\"}\n"));
    if (status == LX_OK) status = lx_context_push_events(context, &event, 1);
    if (status > LX_FAILED)
        fprintf(stderr, "%s\n", status == LX_OUT_OF_MEMORY ? "out of memory" : error.message);

    lx_context_free(context);
    lx_instance_free(instance);
    lx_program_free(program);
    return status != LX_OK;
}
