/* Seeded rules and events. Calls are the builtins' own examples with arguments replaced at random, so
 * every function joins through its declaration, and enough calls succeed to be worth comparing. */
#ifndef LX_TEST_RANDOM_RULES_H
#define LX_TEST_RANDOM_RULES_H

#include "grammar/base/buffer.h"

/* Adds a rule that calls the registry's builtin `featured`, and `event_count` lines of NDJSON for it. */
void random_rule(uint64_t seed, size_t featured, size_t event_count, lx_buffer *rule, lx_buffer *events);

#endif
