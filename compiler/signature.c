/* Reading the signatures that builtins declare. */
#include "compiler/signature.h"

/* The length of the parameter at `start`: up to a comma or the last bracket, outside its default. */
static size_t measure(const char *start) {
    char quote = 0;
    size_t length = 0;
    for (int depth = 0; start[length] != '\0'; length++) {
        char byte = start[length];
        if (quote != 0) {
            length += byte == '\\';
            if (byte == quote) quote = 0;
        } else if (byte == '"' || byte == '\'') {
            quote = byte;
        } else if (depth == 0 && (byte == ',' || byte == ')')) {
            break;
        } else {
            depth += (strchr("([{", byte) != NULL) - (strchr(")]}", byte) != NULL);
        }
    }
    return length;
}

void lx_signature_read(const char *text, lx_signature *signature) {
    *signature = (lx_signature){0};
    bool is_positional = true;
    for (const char *next = strchr(text, '('); *next != ')' && *next != '\0';) {
        next += 1 + strspn(next + 1, " ");
        lx_text word = {next, measure(next)};
        next += word.length;
        if (lx_text_is(word, "/")) {
            for (size_t index = 0; index < signature->count; index++)
                signature->parameters[index].takes_keyword = false;
        } else if (lx_text_is(word, "*") || lx_text_is(word, "...")) {
            is_positional = false;
            signature->is_variadic |= word.length > 1;
        } else if (word.length > 0 && signature->count < LX_MOST_PARAMETERS) {
            lx_text names = lx_text_cut(&word, '='), name = lx_text_cut(&names, '|');
            signature->parameters[signature->count++] = (lx_signature_parameter){
                name, .other_name = names, .default_value = word, .takes_keyword = true};
            signature->positional_count += is_positional;
        }
    }
}

size_t lx_signature_find(const lx_signature *signature, lx_text name) {
    for (size_t index = 0; index < signature->count; index++) {
        const lx_signature_parameter *parameter = &signature->parameters[index];
        if (lx_text_equal(parameter->name, name) || lx_text_equal(parameter->other_name, name)) return index;
    }
    return LX_NOT_FOUND;
}

bool lx_names_credential(lx_text name) {
    static const char *const names[] = {"ak_key", "ak_secret", "password", "security_token"};
    for (size_t index = 0; index < LX_COUNT(names); index++) {
        if (lx_text_is(name, names[index])) return true;
    }
    return false;
}

/* A bit for each parameter that is a credential. */
static uint32_t find_credentials(const lx_builtin *builtin) {
    bool is_cipher = strncmp(builtin->name, "aes_", 4) == 0 || strncmp(builtin->name, "jwt_", 4) == 0;
    if (builtin->refusal != NULL || (!is_cipher && (builtin->flags & LX_RESOURCE) == 0)) return 0;
    lx_signature signature;
    lx_signature_read(builtin->signature, &signature);
    uint32_t found = 0;
    for (size_t index = 0; index < signature.count; index++) {
        lx_text name = signature.parameters[index].name;
        if (lx_text_is(name, "key") || lx_names_credential(name)) found |= 1U << index;
    }
    return found;
}

bool lx_is_credential(const lx_builtin *builtin, size_t index) {
    return index < LX_MOST_PARAMETERS && (find_credentials(builtin) >> index & 1) != 0;
}

bool lx_takes_credentials(const lx_builtin *builtin) {
    return find_credentials(builtin) != 0;
}
