/* Finding the name that a misspelt one was meant to be. */
#ifndef LX_SPELLING_H
#define LX_SPELLING_H

#include "grammar/base/text.h"

/* Set `written`, zero the rest, and offer each candidate. `best.bytes` stays NULL if none is near. */
typedef struct lx_spelling {
    lx_text written;
    lx_text best;
    size_t best_cost;
} lx_spelling;

void lx_spelling_offer(lx_spelling *spelling, lx_text candidate);
/* Appends "; did you mean NAME?" if there is a suggestion. */
void lx_spelling_suggest(const lx_spelling *spelling, lx_error *error);

#endif
