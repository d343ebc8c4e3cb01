/* The edges of the encoding functions. tests/command/test_encodings.py compares them with Python's. */
#include <criterion/criterion.h>

#include "tests/support/rules.h"

Test(encodings, a_missing_value_stays_missing) {
    expect_value("md5_encoding(v('x'))", NULL);
    expect_value("aes_encrypt(v('x'), 'short')", NULL);
    expect_value("jwt_decoding(v('x'))", NULL);
}

Test(encodings, other_values_stand_for_their_text) {
    expect_value("base64_encoding(12)", "MTI=");
    expect_value("crc32_encoding('313233343536373839', 'HEX')", "3421780262");
}

Test(encodings, bad_options_and_formats_fail) {
    expect_value_fails("sha1_encoding('a', 'SHA3')", "SHA384 or SHA512");
    expect_value_fails("str_encode('a', 'ascii//TRANSLIT')", "unknown character set");
    expect_value_fails("crc32_encoding('6g', 'hex')", "byte 2");
    expect_value_fails("crc32_encoding('YW!j', 'base64')", "byte 3");
    expect_value_fails("crc32_encoding('YQ==YQ==', 'base64')", "byte 5");
    expect_refusal("e_set('a', protobuf_decoding('a'))", "json_parse");
}

Test(encodings, hex_escapes_are_read_run_by_run) {
    expect_value("str_hex_escape_encode(r'\\xe6\\x97é\\xA5\\x4')", "\uFFFDé\uFFFD\\x4");
}

/* The first blocks of the examples in NIST SP 800-38A, appendix F. */
#define KEY "b'\\x2b\\x7e\\x15\\x16\\x28\\xae\\xd2\\xa6\\xab\\xf7\\x15\\x88\\x09\\xcf\\x4f\\x3c'"
#define IV "b'\\0\\1\\2\\3\\4\\5\\6\\7\\10\\11\\12\\13\\14\\15\\16\\17'"

Test(aes, known_answers_while_the_mode_changes) {
    expect_output("e_set('m', op_slice(aes_encrypt('6bc1bee22e409f96e93d7e117393172a', " KEY
                  ", v('m'), input_format='hex', iv=" IV "), 0, 16))",
                  "{`m`:`ECB`}\n{`m`:`cbc`}\n{`m`:`CBC`}\n{`m`:`CFB`}\n{`m`:`OFB`}\n{`m`:`OFB`}",
                  "{`m`:`3ad77bb40d7a3660`}\n{`m`:`7649abac8119b246`}\n{`m`:`7649abac8119b246`}\n"
                  "{`m`:`3b79424c9c0dd436`}\n{`m`:`3b3fd92eb72dad20`}\n{`m`:`3b3fd92eb72dad20`}");
}

Test(aes, no_event_affects_the_next) {
    expect_output(
        "e_set('r', aes_encrypt('abc', str_ljust(v('k'), 16), v('m'), iv=" IV "))\n"
        "e_set('s', aes_encrypt(v('m'), " KEY ", 'ECB'))\n"
        "e_set('r', aes_decrypt(v('r'), str_ljust(v('k'), 16), v('m'), iv=" IV "))\n"
        "e_set('s', aes_decrypt(v('s'), " KEY ", 'ECB')); e_keep_fields('r|s')",
        "{`k`:1,`m`:`CTR`}\n{`k`:1,`m`:`CTR`}\n{`k`:2,`m`:`CTR`}\n{`k`:2,`m`:`CBC`}",
        "{`r`:`abc`,`s`:`CTR`}\n{`r`:`abc`,`s`:`CTR`}\n{`r`:`abc`,`s`:`CTR`}\n{`r`:`abc`,`s`:`CBC`}");
    expect_output("e_set('r', aes_encrypt('abc', v('k'), v('m'), iv='fedcba9876543210')); e_keep_fields('r')",
                  "{`k`:`0123456789abcdef`,`m`:`CTR`}\n{`k`:`0123456789abcdef`,`m`:`CTR`}",
                  "{`r`:`6a29b5`}\n{`r`:`6a29b5`}");
}

Test(aes, padding) {
    expect_value("aes_decrypt(aes_encrypt('', " KEY ", 'ECB', 'x923', 32), " KEY ", 'ECB', 'x923')", "");
    expect_value("aes_decrypt(aes_encrypt('a', " KEY ", 'ECB', 'iso7816'), " KEY ", 'ECB', 'iso7816')", "a");
    expect_value_fails("aes_decrypt(aes_encrypt('a', " KEY ", 'ECB', 'x923'), " KEY ", 'ECB')",
                       "wrong padding");
    expect_value_fails("aes_decrypt('', " KEY ", 'ECB')", "wrong padding");
    expect_value_fails("aes_encrypt('a', " KEY ", 'ECB', pad_block=8)", "multiple of 16");
}

Test(aes, without_an_iv) {
    expect_value("aes_encrypt('a', " KEY ") == aes_encrypt('a', " KEY ")", "false");
    expect_value_fails("aes_decrypt('00', " KEY ", 'CTR')", "needs iv");
}

Test(jwt, a_token_must_be_signed_and_current) {
    expect_value_fails("jwt_decoding(jwt_encoding({}, 'a'), 'b')", "signature is wrong");
    expect_value_fails("jwt_decoding(jwt_encoding({}, 'a', 'HS512'), 'a')", "not among");
    expect_value_fails("jwt_decoding('eyJhbGciOiJub25lIn0.e30.', '', 'none')", "only the algorithms");
    expect_value_fails("jwt_decoding(jwt_encoding({'exp': 1}, 'a'), 'a')", "has expired");
    expect_value_fails("jwt_decoding(jwt_encoding({'nbf': 1e11}, 'a'), 'a')", "not valid yet");
    expect_value_fails("jwt_decoding(jwt_encoding({}, ''), options={'require': ['sub']})", "required claim");
    expect_value_fails("jwt_decoding('e30.e30.e30.e30', options={'verify_signature': False})", "malformed");
    expect_value("jwt_decoding(jwt_encoding({'exp': 1}, 'a'), '', 'RS256', {'verify_signature': False})",
                 "{`exp`: 1}");
}

Test(jwt, public_keys_are_refused) {
    expect_refusal("e_set('a', jwt_encoding(v('p'), 'k', 'RS256'))", "not supported");
    expect_refusal("e_set('a', jwt_decoding(v('t'), 'k', ['ES256']))", "not supported");
}

Test(encodings, faults_are_found_in_and_after_long_text) {
    expect_value("op_len(str_encode(op_mul('é', 200000), 'ascii', errors='replace'))", "200000");
    expect_value(
        "str_decode(str_encode(op_mul(op_add(op_mul('日', 999), '😀'), 3), 'gbk', errors='ignore'), 'gbk') == "
        "op_mul('日', 2997)",
        "true");
    expect_value_fails("str_encode(op_add(op_mul('é', 700), '日'), 'latin1', errors='strict')",
                       "character 701 ");
}

Test(encodings, shift_jis_keeps_the_backslash_and_the_tilde) {
    expect_value("str_decode(b'C:\\\\\\x95\\x5c~', 'shift_jis')", "C:\\表~");
    expect_value("str_decode(b'\\\\\\xff~', 'SJIS')", "\\~");
}
