/* Choosing the code that opens an input or output, by the scheme of its URI. */
#include "runtime/pipeline/connector.h"

#include "grammar/base/error.h"
#include "runtime/files/files.h"
#include "runtime/store/connector.h"

static const lx_connector *const built_in[] = {&lx_store_connector, NULL};
static const lx_connector files = {"", lx_file_source_open, lx_file_sink_open};

static lx_text scheme_of(lx_text uri) {
    size_t length = 0;
    while (length < uri.length && uri.bytes[length] != ':' && uri.bytes[length] != '/') length++;
    return (lx_text){uri.bytes,
                     lx_text_starts_with(lx_text_from(uri, length), LX_LITERAL("://")) ? length : 0};
}

bool lx_uri_has_scheme(lx_text uri) {
    return scheme_of(uri).length > 0;
}

static const lx_connector *find_in(const lx_connector *const *connectors, lx_text scheme) {
    for (; connectors != NULL && *connectors != NULL; connectors++) {
        if (lx_text_is(scheme, (*connectors)->scheme)) return *connectors;
    }
    return NULL;
}

static const lx_connector *find(lx_text scheme, const lx_environment *environment) {
    if (scheme.length == 0) return &files;
    const lx_connector *connector = find_in(environment->connectors, scheme);
    return connector != NULL ? connector : find_in(built_in, scheme);
}

lx_status lx_source_open(const lx_endpoint *endpoint, const lx_environment *environment, lx_source **source,
                         lx_error *error) {
    lx_text scheme = scheme_of(lx_text_of(endpoint->uri));
    const lx_connector *connector = find(scheme, environment);
    if (connector == NULL || connector->open_source == NULL) {
        return lx_fail(error, LX_INVALID, "no connector reads %.*s://", LX_PRINT(scheme));
    }
    lx_status status = connector->open_source(endpoint, environment, source, error);
    if (status == LX_OK && (*source)->name == NULL) (*source)->name = endpoint->uri;
    return status;
}

lx_status lx_sink_open(const lx_endpoint *endpoint, const lx_environment *environment, lx_sink **sink,
                       lx_error *error) {
    lx_text scheme = scheme_of(lx_text_of(endpoint->uri));
    const lx_connector *connector = find(scheme, environment);
    if (connector == NULL || connector->open_sink == NULL) {
        return lx_fail(error, LX_INVALID, "no connector writes to %.*s://", LX_PRINT(scheme));
    }
    lx_status status = connector->open_sink(endpoint, environment, sink, error);
    if (status == LX_OK && (*sink)->name == NULL) (*sink)->name = endpoint->uri;
    return status;
}
