/* Questions about a compiled rule. */
#include "vm/program.h"

static lx_value constant_argument(const lx_code *code, const lx_site *site, size_t index,
                                  lx_value otherwise) {
    lx_reference reference = site->arguments[index];
    return lx_reference_storage(reference) == LX_IN_CONSTANT ? code->constants[lx_reference_index(reference)]
                                                             : otherwise;
}

void lx_code_list_targets(const lx_code *code, lx_buffer *names) {
    for (const lx_site *site = code->sites; site < code->sites + code->site_count; site++) {
        if (strcmp(site->builtin->name, "e_output") != 0 && strcmp(site->builtin->name, "e_coutput") != 0)
            continue;
        lx_value name = constant_argument(code, site, 0, lx_none());
        /* A project and Logstore take the place of the name. */
        if (name.type != LX_TEXT || constant_argument(code, site, 2, lx_bool(true)).type != LX_NONE) continue;
        lx_text text = lx_value_text(name);
        if (text.length > 0) lx_buffer_add(names, &text, sizeof text);
    }
}
