/* Full case mapping, as Python's str methods do it. utf8proc has only the one-to-one mappings, so ICU's
 * serve. */
#include <unicode/uchar.h>
#include <unicode/ustring.h>

#include "grammar/base/buffer.h"
#include "vm/values/chunk.h"
#include "vm/values/unicode.h"

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    COMBINING_DOT = 0x307,
    IOTA_SUBSCRIPT = 0x345,
    CAPITAL_IOTA = 0x399,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
    LONGEST_MAPPING = 3
};

/* The letters of `chunk` that change. `starts` marks the bytes at which a word starts. */
LX_INLINE lx_chunk letters_to_flip(lx_chunk chunk, lx_case wanted, lx_chunk starts) {
    lx_chunk upper = lx_chunk_within(chunk, 'A', 'Z'), lower = lx_chunk_within(chunk, 'a', 'z');
    if (wanted == LX_LOWER_CASE) return upper;
    if (wanted == LX_UPPER_CASE) return lower;
    if (wanted == LX_SWAPPED_CASE) return lx_chunk_letters(chunk);
    return simde_mm_or_si128(simde_mm_and_si128(starts, lower), simde_mm_andnot_si128(starts, upper));
}

typedef struct ascii_outcome {
    bool is_ascii, has_changed;
} ascii_outcome;

/* Writes whole chunks. What it wrote is right only if the text turns out to be ASCII. */
LX_INLINE ascii_outcome change_ascii(lx_text text, lx_case wanted, char *out) {
    unsigned beyond_ascii = 0, flipped = 0;
    lx_chunk previous_letters = simde_mm_setzero_si128(), starts = simde_mm_cvtsi32_si128(0xFF);
    for (size_t offset = 0; offset < text.length; offset += LX_CHUNK_SIZE) {
        lx_chunk chunk = lx_chunk_at(text, offset);
        if (wanted == LX_TITLE_CASE) {
            lx_chunk letters = lx_chunk_letters(chunk);
            starts = lx_chunk_is(simde_mm_alignr_epi8(letters, previous_letters, LX_CHUNK_SIZE - 1), 0);
            previous_letters = letters;
        }
        lx_chunk flips = letters_to_flip(chunk, wanted, starts);
        lx_chunk_store(out + offset, simde_mm_xor_si128(chunk, simde_mm_and_si128(flips, lx_chunk_of(0x20))));
        beyond_ascii |= lx_chunk_bits(chunk) & lx_chunk_extent(text, offset);
        flipped |= lx_chunk_bits(flips) & lx_chunk_extent(text, offset);
        starts = simde_mm_setzero_si128();
    }
    return (ascii_outcome){beyond_ascii == 0, flipped != 0};
}

/* Whether the nearest character that is not case-ignorable, before or after `offset`, is cased. */
static bool has_cased_neighbour(lx_text text, size_t offset, bool is_after) {
    while (is_after ? offset < text.length : offset > 0) {
        uint32_t character =
            is_after ? lx_next_character(text, &offset) : lx_previous_character(text, &offset);
        if (!lx_character_is(character, LX_CLASS_CASE_IGNORABLE))
            return lx_character_is(character, LX_CLASS_CASED);
    }
    return false;
}

/* `character` ends at `end`. */
static void add_lower(lx_buffer *out, uint32_t character, lx_text text, size_t end) {
    bool ends_word = character == CAPITAL_SIGMA && has_cased_neighbour(text, end - 2, false) &&
                     !has_cased_neighbour(text, end, true);
    lx_buffer_add_code_point(out, ends_word ? FINAL_SIGMA : (uint32_t)u_tolower((UChar32)character));
    if (character == CAPITAL_I_WITH_DOT) lx_buffer_add_code_point(out, COMBINING_DOT);
}

/* How many characters the upper case has, if several; else 0. All such lie in the first plane. */
static int32_t expand_upper(uint32_t character, UChar upper[LONGEST_MAPPING]) {
    UChar unit = (UChar)character;
    bool maps_alone = u_toupper(unit) != unit && ublock_getCode(unit) != UBLOCK_GREEK_EXTENDED;
    if (character > 0xFFFF || maps_alone || !u_hasBinaryProperty(unit, UCHAR_CHANGES_WHEN_UPPERCASED))
        return 0;
    UErrorCode code = U_ZERO_ERROR;
    int32_t count = u_strToUpper(upper, LONGEST_MAPPING, &unit, 1, "", &code);
    return U_SUCCESS(code) && count > 1 ? count : 0;
}

static void add_upper(lx_buffer *out, uint32_t character) {
    UChar upper[LONGEST_MAPPING];
    int32_t count = expand_upper(character, upper);
    if (count == 0) lx_buffer_add_code_point(out, (uint32_t)u_toupper((UChar32)character));
    for (int32_t index = 0; index < count; index++) lx_buffer_add_code_point(out, upper[index]);
}

/* ICU's full title mapping allocates a word iterator, but it follows from the upper case: what comes
 * after the first cased character is lowered again, and an iota goes back to being a subscript. */
static void add_title(lx_buffer *out, uint32_t character) {
    uint32_t title = (uint32_t)u_totitle((UChar32)character);
    UChar upper[LONGEST_MAPPING];
    int32_t count = lx_character_is(title, LX_CLASS_TITLE) ? 0 : expand_upper(character, upper);
    if (count == 0) lx_buffer_add_code_point(out, title);
    bool has_begun = false;
    for (int32_t index = 0; index < count; index++) {
        uint32_t lower = upper[index] == CAPITAL_IOTA ? IOTA_SUBSCRIPT : (uint32_t)u_tolower(upper[index]);
        lx_buffer_add_code_point(out, has_begun ? lower : upper[index]);
        has_begun |= lx_character_is(upper[index], LX_CLASS_CASED);
    }
}

static inline bool is_cased(uint32_t character) {
    if (character < 0x80) return (character | 0x20) - 'a' < 26;
    bool is_east_asian = character >= 0x2E00 && character < 0xA640; /* common in logs, and caseless */
    return !is_east_asian && lx_character_is(character, LX_CLASS_CASED);
}

/* Lower, upper or title: what a cased character becomes. */
static lx_case case_for(lx_case wanted, uint32_t character, bool is_first, bool follows_cased) {
    switch (wanted) {
    case LX_SWAPPED_CASE: return lx_character_is(character, LX_CLASS_UPPER) ? LX_LOWER_CASE : LX_UPPER_CASE;
    case LX_TITLE_CASE: return follows_cased ? LX_LOWER_CASE : LX_TITLE_CASE;
    case LX_CAPITALISED: return is_first ? LX_TITLE_CASE : LX_LOWER_CASE;
    default: return wanted;
    }
}

static lx_status change_by_character(lx_arena *arena, lx_text text, lx_case wanted, lx_text *changed) {
    lx_buffer out = {.arena = arena};
    lx_buffer_reserve(&out, text.length);
    bool follows_cased = false;
    for (size_t start = 0, end = 0; start < text.length; start = end) {
        uint32_t character = lx_next_character(text, &end);
        bool has_case = is_cased(character);
        lx_case target = has_case ? case_for(wanted, character, start == 0, follows_cased) : wanted;
        follows_cased = has_case;
        if (!has_case || (wanted == LX_SWAPPED_CASE && lx_character_is(character, LX_CLASS_TITLE))) {
            lx_buffer_add_text(&out, lx_text_slice(text, start, end));
        } else if (character < 0x80) {
            lx_buffer_add_byte(&out, (char)(target == LX_LOWER_CASE ? character | 0x20 : character & ~0x20U));
        } else if (target == LX_LOWER_CASE) {
            add_lower(&out, character, text, end);
        } else {
            (target == LX_UPPER_CASE ? add_upper : add_title)(&out, character);
        }
    }
    *changed = lx_text_equal(text, lx_buffer_text(&out)) ? text : lx_buffer_text(&out);
    return lx_buffer_status(&out);
}

lx_status lx_change_case(lx_arena *arena, lx_text text, lx_case wanted, lx_simd simd, lx_text *changed) {
    if (simd == LX_SIMD_NONE) return change_by_character(arena, text, wanted, changed);
    char *out = lx_arena_allocate(arena, text.length);
    if (out == NULL) return LX_OUT_OF_MEMORY;
    /* A loop of its own for each case. */
    ascii_outcome outcome = wanted == LX_LOWER_CASE     ? change_ascii(text, LX_LOWER_CASE, out)
                            : wanted == LX_UPPER_CASE   ? change_ascii(text, LX_UPPER_CASE, out)
                            : wanted == LX_SWAPPED_CASE ? change_ascii(text, LX_SWAPPED_CASE, out)
                            : wanted == LX_TITLE_CASE   ? change_ascii(text, LX_TITLE_CASE, out)
                                                        : change_ascii(text, LX_CAPITALISED, out);
    if (outcome.is_ascii && outcome.has_changed) {
        *changed = (lx_text){out, text.length};
        return LX_OK;
    }
    lx_arena_shrink(arena, out, 0);
    *changed = text;
    return outcome.is_ascii ? LX_OK : change_by_character(arena, text, wanted, changed);
}
