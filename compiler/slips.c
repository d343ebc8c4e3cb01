/* Warnings about rules that are valid, but unlikely to be what was meant. */
#include "compiler/expression.h"
#include "compiler/signature.h"

void lx_warn_of_call(lx_checker *checker, const lx_expression *call) {
    for (size_t index = 0; index < call->count; index++) {
        const lx_expression *argument = call->items[index];
        if (!argument->is_literal || !lx_has_bytes(argument->value) || argument->value.length == 0) continue;
        if (!lx_is_credential(call->builtin, index)) continue;
        lx_report_warning(checker->diagnostics, argument->position,
                          "a secret is written into the rule, and would be compiled into a .lxb; read it "
                          "with res_local(\"NAME\")");
    }
}

static bool is_always(const lx_expression *condition, bool truth) {
    return condition->form == LX_FORM_CONSTANT && lx_is_true(condition->value) == truth;
}

static bool ends_every_event(const lx_expression *action) {
    if (lx_is_call_of(action, "e_drop")) return is_always(action->items[0], true);
    if (lx_is_call_of(action, "e_keep")) return is_always(action->items[0], false);
    if (action->form == LX_FORM_CALL) return lx_is_call_of(action, "e_output");
    bool is_choice = action->form == LX_FORM_CHOICE;
    for (size_t index = 0; index < action->count; index++) {
        if (action->items[index]->is_action && ends_every_event(action->items[index]) != is_choice)
            return !is_choice;
    }
    return is_choice && action->count % 2 == 1;
}

static void warn_never_runs(lx_checker *checker, const lx_expression *action, const char *reason) {
    lx_report_warning(checker->diagnostics, action->position, "this can never run: %s", reason);
}

void lx_warn_of_unreachable(lx_checker *checker, const lx_expression *expression) {
    lx_expression *const *items = expression->items;
    for (size_t index = 0; index + 1 < expression->count; index++) {
        if (expression->form == LX_FORM_SEQUENCE && ends_every_event(items[index])) {
            warn_never_runs(checker, items[index + 1], "every event has been dropped or sent by then");
            return;
        }
        if (is_always(items[index], false))
            warn_never_runs(checker, items[index + 1], "its condition is always false");
        if (is_always(items[index], true) && index + 2 < expression->count) {
            warn_never_runs(checker, items[index + 2], "an earlier condition is always true");
            return;
        }
    }
}
