/* Finding the name that a misspelt one was meant to be. */
#include "grammar/base/spelling.h"

#include "grammar/base/error.h"

enum { LONGEST_NAME = 64, SHORTEST_PART = 3 };

static bool same_letter(char a, char b) {
    return lx_ascii_lower(a) == lx_ascii_lower(b);
}

/* Insertions, deletions, changes and swaps of neighbours; letter case is free. */
static size_t edit_distance(lx_text a, lx_text b) {
    uint8_t costs[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t row = 0; row <= a.length; row++) {
        for (size_t column = 0; column <= b.length; column++) {
            int cost = (int)(row + column);
            if (row > 0 && column > 0) {
                int change = costs[row - 1][column - 1] + !same_letter(a.bytes[row - 1], b.bytes[column - 1]);
                int gap = LX_MIN(costs[row - 1][column], costs[row][column - 1]) + 1;
                cost = LX_MIN(change, gap);
            }
            if (row > 1 && column > 1 && same_letter(a.bytes[row - 1], b.bytes[column - 2]) &&
                same_letter(a.bytes[row - 2], b.bytes[column - 1])) {
                cost = LX_MIN(cost, costs[row - 2][column - 2] + 1);
            }
            costs[row][column] = (uint8_t)cost;
        }
    }
    return costs[a.length][b.length];
}

/* `status` for `http_status` is many edits, yet a likelier slip than most pairs of them. */
static bool is_part(lx_text part, lx_text whole) {
    return part.length >= SHORTEST_PART && lx_text_find(whole, part) != LX_NOT_FOUND;
}

void lx_spelling_offer(lx_spelling *spelling, lx_text candidate) {
    lx_text written = spelling->written;
    if (written.length > LONGEST_NAME || candidate.length > LONGEST_NAME) return;
    size_t distance = edit_distance(written, candidate);
    size_t cost = distance * 2 * LONGEST_NAME;
    if (distance > 1 && (is_part(written, candidate) || is_part(candidate, written))) {
        cost = (size_t)2 * LONGEST_NAME + distance;
    } else if (distance > (written.length + 1) / 3) {
        return;
    }
    if (spelling->best.bytes != NULL && cost >= spelling->best_cost) return;
    spelling->best = candidate;
    spelling->best_cost = cost;
}

void lx_spelling_suggest(const lx_spelling *spelling, lx_error *error) {
    if (spelling->best.bytes != NULL)
        lx_error_append(error, "; did you mean %.*s?", LX_PRINT(spelling->best));
}
