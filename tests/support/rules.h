/* Running rules in tests. Write JSON with ` for ", to spare the backslashes. */
#ifndef LX_TEST_RULES_H
#define LX_TEST_RULES_H

/* `rule` over the NDJSON `input` gives exactly `output`: the default target's lines, then each other
 * target's as "NAME: line". No event fails. The last newline of either is optional. */
void expect_output(const char *rule, const char *input, const char *output);
/* Assigning `expression`, on the event `input`, gives the text `value`, or nothing if that is NULL. */
void expect_value_on(const char *input, const char *expression, const char *value);
void expect_value(const char *expression, const char *value);
/* Some event of `input` fails, with a reason that contains `reason`. */
void expect_failure(const char *rule, const char *input, const char *reason);
/* Assigning `expression` fails the event `{}` likewise. */
void expect_value_fails(const char *expression, const char *reason);
/* `rule` does not compile, with a message that contains `message`. */
void expect_refusal(const char *rule, const char *message);

#endif
