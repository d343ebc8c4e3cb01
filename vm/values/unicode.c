/* Classes of characters. Categories come from utf8proc, and what it lacks from ICU. */
#include "vm/values/unicode.h"

#include <unicode/uchar.h>
#include <utf8proc.h>

/* Later additions count as unassigned, so that results do not move with the libraries' versions. */
enum { UNICODE_VERSION = 14 };

static bool is_too_new(UChar32 character) {
    UVersionInfo age;
    u_charAge(character, age);
    return age[0] > UNICODE_VERSION;
}

/* Modifier letters that count as lower case only from Unicode 15 on. */
static bool became_cased(UChar32 character) {
    return character == 0x10FC || (character >= 0xA7F2 && character <= 0xA7F4) || character == 0xAB69;
}

static bool is_letter(UChar32 character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

static bool is_separator(utf8proc_category_t category) {
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

static bool is_space(UChar32 character) {
    if (character < 0x80) return lx_is_ascii_space((char)character);
    return character == 0x85 || (character <= 0x3000 && is_separator(utf8proc_category(character)));
}

static bool is_printable(UChar32 character) {
    utf8proc_category_t category = utf8proc_category(character);
    return character == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

static int numeric_type(UChar32 character) {
    return u_getIntPropertyValue(character, UCHAR_NUMERIC_TYPE);
}

static bool has_class(UChar32 character, lx_character_class class) {
    switch (class) {
    case LX_CLASS_ALPHA: return is_letter(character);
    case LX_CLASS_DECIMAL: return numeric_type(character) == U_NT_DECIMAL;
    case LX_CLASS_DIGIT:
        return numeric_type(character) == U_NT_DECIMAL || numeric_type(character) == U_NT_DIGIT;
    case LX_CLASS_NUMERIC: return numeric_type(character) != U_NT_NONE;
    case LX_CLASS_ALPHANUMERIC: return is_letter(character) || numeric_type(character) != U_NT_NONE;
    case LX_CLASS_SPACE: return is_space(character);
    case LX_CLASS_PRINTABLE: return is_printable(character);
    case LX_CLASS_IDENTIFIER_START:
        return character == '_' || u_hasBinaryProperty(character, UCHAR_XID_START);
    case LX_CLASS_IDENTIFIER_PART: return u_hasBinaryProperty(character, UCHAR_XID_CONTINUE);
    case LX_CLASS_LOWER: return u_isULowercase(character) && !became_cased(character);
    case LX_CLASS_UPPER: return u_isUUppercase(character);
    case LX_CLASS_TITLE: return utf8proc_category(character) == UTF8PROC_CATEGORY_LT;
    case LX_CLASS_CASED: return u_hasBinaryProperty(character, UCHAR_CASED) && !became_cased(character);
    case LX_CLASS_CASE_IGNORABLE: return u_hasBinaryProperty(character, UCHAR_CASE_IGNORABLE);
    }
    return false;
}

bool lx_character_is(uint32_t code_point, lx_character_class class) {
    return has_class((UChar32)code_point, class) && (code_point < 0x100 || !is_too_new((UChar32)code_point));
}
