"""The encoding functions against Python's standard library, on generated values."""

import base64
import gzip
import hashlib
import hmac
import html
import html.entities
import json
import random
import unittest
import zlib

from harness import CommandTest, events_of, ndjson


def texts_of(pieces, count=600, longest=14):
    generator = random.Random(4)
    return ["".join(generator.choices(pieces, k=generator.randrange(longest))) for _ in range(count)]


def encoded(data):
    return base64.b64encode(data).decode()


TEXTS = texts_of(["a", "?>", "é", "日志", "😀", "\0", " and some more words "], 200)


class Encodings(CommandTest):
    def results(self, expression, values, status=0):
        """What the expression gives for each value of x, or None where the event fails."""
        events = ndjson({"n": number, "x": value} for number, value in enumerate(values))
        done = self.lx("run", "-e", f"e_set('r', {expression})", stdin=events, status=status)
        found = {event["n"]: event["r"] for event in events_of(done.stdout)}
        return [found.get(number) for number in range(len(values))]

    def expect(self, expression, values, function):
        def attempt(value):
            try:
                return function(value)
            except (ValueError, EOFError, OSError, zlib.error):
                return None

        expected = [attempt(value) for value in values]
        found = self.results(expression, values, status=int(None in expected))
        for value, result, wanted in zip(values, found, expected, strict=True):
            self.assertEqual(result, wanted, f"{expression} of {value!r}")

    def test_digests(self):
        self.expect("md5_encoding(v('x'))", TEXTS, lambda x: hashlib.md5(x.encode()).hexdigest())
        self.expect("crc32_encoding(v('x'))", TEXTS, lambda x: str(zlib.crc32(x.encode())))
        for name in ("sha1", "sha224", "sha256", "sha384", "sha512"):
            rule = f"sha1_encoding(v('x'), '{name}')"
            self.expect(rule, TEXTS, lambda x, name=name: hashlib.new(name, x.encode()).hexdigest())

    def test_base64(self):
        self.expect(
            "base64_encoding(v('x'), 'RFC4648')",
            TEXTS,
            lambda x: base64.urlsafe_b64encode(x.encode()).decode(),
        )
        texts = texts_of(["Y", "Q", "/+", "YWJj", "-", "\n"], 1000)
        texts = [text + "=" * (number % 4) for number, text in enumerate(texts)]
        self.expect("base64_encoding(base64_decoding(v('x')))", texts, lambda x: encoded(base64.b64decode(x)))

    def test_html(self):
        pieces = [
            "&",
            "&#",
            "&#x",
            ";",
            "amp",
            "not",
            "in",
            "notin",
            "1",
            "3",
            "9",
            "D8",
            "FFFE",
            "0",
            "é",
            "<'\"",
        ]
        texts = texts_of(pieces, 3000, 9) + [f"&{name}x" for name in html.entities.html5]
        texts += [f"&#{number};" for number in [*range(300), 0xFDD0, 0x10FFFF, 0x110000, 10**30]]
        self.expect("html_decoding(v('x'))", texts, html.unescape)
        self.expect("html_encoding(v('x'))", texts, html.escape)

    def test_character_sets(self):
        for (
            name
        ) in "utf8 ascii Latin-1 utf-16 UTF_16_LE utf-16-be gbk gb2312 gb18030 big5 shift_jis euc_kr".split():
            for errors in ("strict", "ignore", "replace", "xmlcharrefreplace"):
                rule = f"base64_encoding(str_encode(v('x'), '{name}', '{errors}'))"
                self.expect(rule, TEXTS[:40], lambda x, how=(name, errors): encoded(x.encode(*how)))
            values = [encoded(text.encode(name, "ignore")) for text in TEXTS[:40]]
            rule = f"str_decode(base64_decoding(v('x')), '{name}', 'strict')"
            self.expect(rule, values, lambda x, name=name: base64.b64decode(x).decode(name))

    def test_bad_bytes(self):
        samples = {
            "utf8": "a\x80\xa0\xbf\xc0\xc3\xe0\xe6\xed\xf0\xf4\xf5",
            "utf-16": ["\xff\xfe", "\xfe\xff", "a\0", "\0b"],
            "utf-16-le": ["a\0", "\x3d\xd8", "\0\xde"],
            "gbk": ["a", "\xc8\xd5", "\xff"],
        }
        for name, pieces in samples.items():
            values = [encoded(text.encode("latin-1")) for text in texts_of(pieces, 500, 7)]
            for errors in ("strict", "ignore", "replace"):
                rule = f"str_decode(base64_decoding(v('x')), '{name}', '{errors}')"
                self.expect(rule, values, lambda x, how=(name, errors): base64.b64decode(x).decode(*how))

    def test_compression(self):
        for module in (gzip, zlib):
            packed = self.results(f"{module.__name__}_compress(v('x'), 9, 'hex')", TEXTS)
            self.assertEqual([module.decompress(bytes.fromhex(value)).decode() for value in packed], TEXTS)
            whole = module.compress(("日志" * 5000).encode())
            values = [whole[:length] for length in range(1, len(whole) + 1)] + [whole[:-1] + b"?"]
            if module is gzip:
                values += [whole + gzip.compress(b"more") + b"\0\0", whole + b"junk", gzip.compress(b"\xff")]
            self.expect(
                f"{module.__name__}_decompress(v('x'))",
                [encoded(value) for value in values],
                lambda x, module=module: module.decompress(base64.b64decode(x)).decode(),
            )

    def test_inflating_stops_at_the_limit(self):
        mebibyte = gzip.compress(bytes(1 << 20))
        values = [encoded(mebibyte * 64), encoded(mebibyte * 64 + gzip.compress(b"x")), encoded(mebibyte)]
        found = self.results("op_len(gzip_decompress(v('x')))", values, status=1)
        self.assertEqual(found, [str(64 << 20), None, str(1 << 20)])

    def test_tokens(self):
        def token(key):
            parts = [{"typ": "JWT", "alg": "HS384", "kid": 1}, {"name": key}]
            message = b".".join(segment(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
            return (message + b"." + segment(hmac.digest(key.encode(), message, "sha384"))).decode()

        def segment(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        self.expect("jwt_encoding({'name': v('x')}, v('x'), 'HS384', {'kid': 1})", TEXTS, token)
        repeated = [text for text in TEXTS for _ in range(2)]
        self.expect("jwt_encoding({'name': v('x')}, v('x'), 'HS384', {'kid': 1})", repeated, token)


if __name__ == "__main__":
    unittest.main()
