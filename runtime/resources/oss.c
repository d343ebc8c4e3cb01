/* Addressing and signing a request for an object in Alibaba Cloud OSS. */
#include "runtime/resources/oss.h"

lx_text lx_oss_region_of(lx_text host) {
    const lx_text start = LX_LITERAL("oss-"), domain = LX_LITERAL(".aliyuncs.com"),
                  internal = LX_LITERAL("-internal");
    if (!lx_text_starts_with(host, start) || !lx_text_ends_with(host, domain)) return LX_LITERAL("");
    lx_text region = lx_text_slice(host, start.length, host.length - domain.length);
    if (lx_text_ends_with(region, internal)) region.length -= internal.length;
    return lx_is_plain_name(region, "-") && !lx_text_starts_with(region, LX_LITERAL("accelerate"))
               ? region
               : LX_LITERAL("");
}

void lx_oss_add_url(lx_buffer *url, const lx_http_endpoint *endpoint, bool is_custom_domain,
                    const lx_oss_object *object) {
    lx_buffer_print(url, "%s://", endpoint->scheme);
    if (!is_custom_domain && !endpoint->is_address) lx_buffer_print(url, "%.*s.", LX_PRINT(object->bucket));
    lx_buffer_print(url, "%.*s/", LX_PRINT(endpoint->authority));
    if (!is_custom_domain && endpoint->is_address) lx_buffer_print(url, "%.*s/", LX_PRINT(object->bucket));
    lx_url_add_path(url, object->key);
    lx_buffer_add_byte(url, '\0');
}

static bool is_oss_header(lx_text name) {
    return lx_text_starts_with(name, LX_LITERAL("x-oss-"));
}

static bool is_signed_by_v4(lx_text name) {
    return is_oss_header(name) || lx_text_is(name, "content-type") || lx_text_is(name, "content-md5");
}

static lx_text header_of(const lx_pair *headers, size_t count, const char *name) {
    for (size_t index = 0; index < count; index++) {
        if (lx_text_is_ignoring_case(headers[index].name, name)) return headers[index].value;
    }
    return LX_LITERAL("");
}

void lx_oss_sign(lx_buffer *authorization, const lx_credentials *credentials, const char *method,
                 const lx_oss_object *object, const lx_pair *headers, size_t header_count) {
    lx_buffer text = {0};
    lx_text date = header_of(headers, header_count, "x-oss-date");
    if (object->region.length > 0) {
        lx_buffer_print(&text, "%s\n/%.*s/", method, LX_PRINT(object->bucket));
        lx_url_add_path(&text, object->key);
        lx_buffer_add_string(&text, "\n\n");
        lx_add_header_block(&text, NULL, headers, header_count, is_signed_by_v4);
        lx_buffer_add_string(&text, "\n\nUNSIGNED-PAYLOAD");
        lx_sign_v4(authorization, credentials,
                   &(lx_v4_scope){"OSS4-HMAC-SHA256", "oss", object->region, date}, lx_buffer_text(&text));
    } else {
        lx_text digest = header_of(headers, header_count, "content-md5"),
                type = header_of(headers, header_count, "content-type");
        if (date.length == 0) date = header_of(headers, header_count, "date");
        lx_buffer_print(&text, "%s\n%.*s\n%.*s\n%.*s\n", method, LX_PRINT(digest), LX_PRINT(type),
                        LX_PRINT(date));
        lx_add_header_block(&text, NULL, headers, header_count, is_oss_header);
        lx_buffer_print(&text, "/%.*s/", LX_PRINT(object->bucket));
        lx_buffer_add_text(&text, object->key);
        lx_sign_v1(authorization, credentials, "OSS", LX_HMAC_SHA1, lx_buffer_text(&text));
    }
    authorization->failed |= text.failed;
    lx_buffer_free(&text);
}
