/* Matching without backtracking, for patterns that are a plain sequence of literals and runs, where each
 * run ends at a byte that it cannot take. Most patterns for log lines are. What this cannot decide is
 * left to PCRE2, which is also its plain twin. */
#ifndef LX_STRAIGHT_H
#define LX_STRAIGHT_H

#include "vm/regex/tree.h"

typedef struct lx_straight lx_straight;

/* `*straight` is NULL for a pattern of another kind. It does not point into `tree`. */
lx_status lx_straight_build(lx_preparation *preparation, const lx_regex_tree *tree, lx_regex_anchor anchor,
                            const lx_straight **straight);

typedef enum lx_verdict { LX_NO_MATCH, LX_MATCH, LX_UNDECIDED } lx_verdict;

/* Searches from `start`. `offsets` needs room for each group's start and end, and two more. */
lx_verdict lx_straight_search(const lx_straight *straight, lx_text value, size_t start, size_t *offsets);

#endif
