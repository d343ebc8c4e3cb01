/* The kinds of file that `lx --generate` writes. */
#include "tools/lx/generate/generate.h"

lx_status generate(const char *kind, command_list commands, lx_error *error) {
    if (strcmp(kind, "man") == 0) {
        print_manual_page(commands);
    } else if (strcmp(kind, "bash") == 0) {
        print_bash_completion(commands);
    } else if (strcmp(kind, "zsh") == 0) {
        print_zsh_completion(commands);
    } else {
        return lx_fail(error, LX_INVALID, "--generate takes one of man, bash and zsh");
    }
    return LX_OK;
}
