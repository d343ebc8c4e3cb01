/* The function reference: its families, and its pages in Markdown. */
#ifndef LX_COMMAND_REFERENCE_H
#define LX_COMMAND_REFERENCE_H

#include "grammar/base/buffer.h"
#include "runtime/lx_author.h"

typedef struct family {
    const char *name, *title;
    const char *introduction; /* Markdown, for its page */
} family;

/* In the order of the manual. A zeroed one ends the list. */
extern const family families[];

/* The next function of a family, or of any if that is NULL, from `*cursor` on, which starts at 0. */
bool next_function(const family *within, size_t *cursor, lx_function *function);
lx_text first_sentence(const lx_function *function);
/* Lines that show the example, each after `indent`. */
void add_example(lx_buffer *text, const lx_function *function, const char *indent);

void add_index_page(lx_buffer *page);
void add_family_page(lx_buffer *page, const family *subject);
void add_function_section(lx_buffer *page, const lx_function *function);

#endif
