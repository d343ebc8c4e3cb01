/* libcurl, loaded when it is first needed. Linked in the usual way, it and the two dozen libraries behind it
 * would add 5 ms to every start, though most runs make no request. */
#ifndef LX_LIBCURL_H
#define LX_LIBCURL_H

#include <curl/curl.h>
#include <stdbool.h>

#define LX_LIBCURL_FILE "libcurl.so.4"

#define LX_LIBCURL_FUNCTIONS(X) \
    X(global_init)              \
    X(global_cleanup)           \
    X(easy_init)                \
    X(easy_cleanup)             \
    X(easy_reset)               \
    X(easy_setopt)              \
    X(easy_getinfo)             \
    X(easy_header)              \
    X(easy_strerror)            \
    X(multi_init)               \
    X(multi_cleanup)            \
    X(multi_add_handle)         \
    X(multi_remove_handle)      \
    X(multi_perform)            \
    X(multi_poll)               \
    X(multi_info_read)          \
    X(slist_append)             \
    X(slist_free_all)

#define LX_AS_POINTER(name) __typeof__(curl_##name) *(name);
typedef struct lx_libcurl {
    LX_LIBCURL_FUNCTIONS(LX_AS_POINTER)
} lx_libcurl;

/* False if the library is missing or too old. Once loaded it stays. */
bool lx_libcurl_load(lx_libcurl *curl);

#endif
