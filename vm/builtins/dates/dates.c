/* Preparing the arguments that several dt_ functions take. */
#include "vm/builtins/dates/dates.h"

lx_status lx_prepare_zone(lx_preparation *preparation, lx_value name, const lx_zone **zone) {
    *zone = NULL;
    if (name.type == LX_NONE) return LX_OK;
    lx_text text;
    lx_status status = lx_to_text(preparation->arena, name, &text, preparation->error);
    if (status != LX_OK) return status;
    return lx_zone_load(preparation->host, text, preparation->arena, zone, preparation->error);
}

lx_status lx_prepare_second_zone(lx_preparation *preparation, const lx_value *arguments, size_t count,
                                 const void **prepared) {
    (void)count;
    const lx_zone **zone = LX_NEW(preparation->arena, const lx_zone *, 1);
    *prepared = zone;
    return zone == NULL ? LX_OUT_OF_MEMORY : lx_prepare_zone(preparation, arguments[1], zone);
}

lx_status lx_prepare_choice(lx_preparation *preparation, lx_value name, const char *what,
                            const char *const *choices, size_t *place) {
    lx_error *error = preparation->error;
    for (*place = 0; name.type == LX_TEXT && choices[*place] != NULL; ++*place)
        if (lx_text_is(lx_value_text(name), choices[*place])) return LX_OK;
    lx_error_set(error, "%s must be one of ", what);
    for (size_t index = 0; choices[index] != NULL; index++) lx_error_append(error, "%s, ", choices[index]);
    lx_error_append(error, "not %s", name.type == LX_TEXT ? "" : lx_type_name(name.type));
    if (name.type == LX_TEXT) lx_error_append_value(error, lx_value_text(name));
    return LX_FAILED;
}
