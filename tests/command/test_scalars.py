"""The scalar functions against Python itself, on seeded random arguments."""

import json
import math
import operator
import random
import re
import struct
import unicodedata
import unittest

from harness import CommandTest, events_of, ndjson

CASES = 300
ASCII = "aabbcABZz019 \t\n\r\x0b\x1c\x1f\x00_-+.,'\"\\@[`{~\x7f"
OTHERS = "éÉßİıǅǆΣσς\u0301\u0345ᾳŉﬁ日志三²½Ⅷ٣\x85\xa0\xad\u2028\u3000😀𐐀"
TESTS = "alpha decimal digit numeric alnum ascii space printable identifier lower upper title".split()
CASINGS = ["lower", "upper", "swapcase", "title", "capitalize"]


def call_of(name, count):
    return f"{name}({', '.join(f'lst_get(v(0), {index})' for index in range(count))})"


def outcome(function, arguments):
    """The result as JSON, which tells 1 from 1.0 and True; None where lx must fail the event."""
    try:
        result = function(*arguments)
    except (ArithmeticError, ValueError, TypeError, LookupError):
        return None
    if isinstance(result, complex) or (isinstance(result, int) and not -(2**63) <= result < 2**63):
        return None
    return json.dumps([result], ensure_ascii=False)


class ScalarTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(self.id().rsplit(".", 1)[1])

    def compare(self, expression, function, cases):
        expected = [outcome(function, case) for case in cases]
        events = ndjson({"0": json.dumps(case), "case": index} for index, case in enumerate(cases))
        rule = f"e_set('result', lst_make({expression}))"
        done = self.lx("run", "-e", rule, stdin=events, status=int(None in expected))
        results = {event["case"]: event["result"] for event in events_of(done.stdout)}
        for index, case in enumerate(cases):
            self.assertEqual(results.get(index), expected[index], f"{expression} on {case!r}")

    def check(self, name, function, *makers, count=CASES):
        cases = [[make() for make in makers] for _ in range(count)]
        with self.subTest(name):
            self.compare(call_of(name, len(makers)), function, cases)

    def among(self, *choices):
        return lambda: self.random.choice(choices)

    def text(self):
        alphabet = self.random.choice(
            [ASCII, ASCII + OTHERS, "ab", "aé ", self.random.sample(ASCII + OTHERS, 2)]
        )
        return "".join(self.random.choices(alphabet, k=self.random.choice([0, 1, 2, 5, 15, 16, 17, 32, 70])))

    def needle(self):
        return self.random.choice(
            ["", "a", "b", " ", "é", "ab", "aa", "aba", "aé", "abab", "a" * 33, self.text()]
        )

    def position(self):
        return self.random.choice([self.random.randint(-40, 40), self.random.randint(-3, 3)])

    def bound(self):
        return self.random.choice([None, None, -(2**63), 2**63 - 1] + [self.position() for _ in range(6)])

    def integer(self):
        size = self.random.choice(
            [self.random.getrandbits(self.random.randint(1, 63)), self.random.randint(0, 9)]
        )
        return self.random.choice([size, -size] * 5 + [-(2**63), 2**63 - 1, 2**53 + 1])

    def real(self):
        sign = self.random.choice([1, -1])
        return sign * self.random.choice(
            [
                struct.unpack("d", self.random.randbytes(8))[0],
                self.random.random() * 10.0 ** self.random.randint(-12, 20),
                round(self.random.random() * 1000, self.random.randint(0, 4)),
                self.random.randint(0, 2000) / 8,
                math.ldexp(1, self.random.randint(-80, 80)),
                self.random.choice(
                    [0.0, 1.0, 0.5, 5e-324, 1e23, 2.0**63, 1.7976931348623157e308, math.inf, math.nan]
                ),
            ]
        )

    def number(self):
        return self.random.choice([self.integer, self.real])()


class Strings(ScalarTest):
    def test_case_and_classes(self):
        for name in CASINGS + [f"is{test}" for test in TESTS]:
            self.check(f"str_{name}", getattr(str, name), self.text)
        self.check("str_istitle", str.istitle, lambda: self.text().title())

    @unittest.skipUnless(unicodedata.unidata_version == "14.0.0", "lx follows Unicode 14")
    def test_characters_across_unicode(self):
        cased = [
            chr(point)
            for point in range(0x1F200)
            if chr(point).swapcase() != chr(point) or chr(point).istitle()
        ]
        calls = ", ".join(call_of(f"str_{name}", 1) for name in CASINGS)
        self.compare(
            f"[{calls}]", lambda text: [getattr(text, name)() for name in CASINGS], [[text] for text in cased]
        )
        points = [
            *range(0x800),
            *self.random.sample(range(0x800, 0xD800), 3000),
            *self.random.sample(range(0xE000, 0x33000), 3000),
        ]
        calls = ", ".join(call_of(f"str_is{test}", 1) for test in TESTS)
        self.compare(
            f"[{calls}]",
            lambda text: [getattr(text, f"is{test}")() for test in TESTS],
            [[chr(point)] for point in points],
        )

    def test_searching(self):
        for name in ["find", "rfind", "count", "startswith", "endswith"]:
            self.check(
                f"str_{name}", getattr(str, name), self.text, self.needle, self.bound, self.bound, count=1000
            )
        self.check("op_in", operator.contains, self.text, self.needle)

    def test_splitting(self):
        self.check("str_split", str.split, self.text, self.needle, self.position)
        self.check("str_split", str.split, self.text, self.among(None), self.position)
        self.check("str_splitlines", str.splitlines, self.text, self.among(True, False))
        self.check("str_partition", str.partition, self.text, self.needle)
        self.check("str_rpartition", str.rpartition, self.text, self.needle)

    def test_editing(self):
        self.check("str_replace", str.replace, self.text, self.needle, self.text, self.position)
        self.check("str_reverse", lambda text: text[::-1], self.text)
        self.check(
            "str_sort",
            lambda text, down: "".join(sorted(text, reverse=down)),
            self.text,
            self.among(True, False),
        )
        self.check("str_expandtabs", str.expandtabs, self.text, self.position)
        self.check("str_regex_escape", re.escape, self.text)
        sets = self.among("ab", "ba", "aa", "é ", "日b", "abc")
        self.check(
            "str_translate",
            lambda text, old, new: text.translate(str.maketrans(old, new)),
            self.text,
            sets,
            sets,
        )

    def test_padding_and_trimming(self):
        for name in ["ljust", "rjust", "center"]:
            self.check(
                f"str_{name}", getattr(str, name), self.text, self.position, self.among(".", "日", "", "ab")
            )
        self.check("str_zfill", str.zfill, self.text, self.position)
        for name in ["strip", "lstrip", "rstrip"]:
            self.check(
                f"str_{name}",
                getattr(str, name),
                self.text,
                self.among(None, None, "", "ab", "é a", "aé日" * 99),
            )

    def test_slices(self):
        for subject in [self.text, lambda: list(self.text())]:
            step = self.among(None, None, 1, -1, 2, -3, 0, 2**63 - 1, -(2**63))
            self.check(
                "op_slice",
                lambda value, *bounds: value[slice(*bounds)],
                subject,
                self.bound,
                self.bound,
                step,
                count=1000,
            )
            self.check("op_index", operator.getitem, subject, self.position)
            self.check("op_len", len, subject)


class Numbers(ScalarTest):
    def test_floats_print_and_read_back(self):
        self.check("ct_str", repr, self.real, count=10000)
        powers = [[math.ldexp(1, power)] for power in range(-1074, 1024)]
        self.compare(call_of("ct_str", 1), repr, powers)
        self.check(
            "ct_float",
            float,
            lambda: f"{self.real():.{self.random.randint(0, 25)}{self.random.choice('ef')}}",
            count=5000,
        )

    def test_syntax(self):
        def junk():
            parts = [*"0011779_.-+ e", "0x", "0b", "0O", "f", "Z", "inf", "NaN", "12345678", "\u3000"]
            return "".join(self.random.choices(parts, k=self.random.randint(0, 5)))

        self.check("ct_float", float, junk, count=3000)
        self.check("ct_int", int, junk, self.among(10, 10, 0, 2, 8, 16, 36, 1, 37), count=5000)
        self.check("ct_int", int, lambda: str(self.integer() + self.random.randint(-1, 1)))
        self.check("ct_int", int, self.real)
        for function in [hex, oct, bin]:
            self.check(f"ct_{function.__name__}", function, self.integer)

    def test_operators(self):
        names = {"div_true": "truediv", "div_floor": "floordiv", "sum": "add"}
        for name in "add sum sub mul div_true div_floor mod eq ne lt le gt ge".split():
            self.check(
                f"op_{name}", getattr(operator, names.get(name, name)), self.number, self.number, count=600
            )
        self.check(
            "op_pow",
            pow,
            self.number,
            self.among(0, 1, 2, 3, 7, 62, 63, 64, -1, -2, 0.5, -0.5, 2.0, -math.inf),
        )
        self.check("op_abs", abs, self.number)
        self.check("op_neg", operator.neg, self.number)
        self.check("op_max", max, self.number, self.number, self.number)
        self.check("op_lt", operator.lt, self.text, self.text)

    def test_columns_of_one_type(self):
        """These stay in the quick loop, which any other type or a failure ends."""

        def small():
            return self.random.randint(-9, 9) * self.random.choice([1, 10**8 + 7])

        names = {"div_true": "truediv", "div_floor": "floordiv"}
        for name in "add sub mul div_true div_floor mod eq ne lt le gt ge".split():
            self.check(
                f"op_{name}", getattr(operator, names.get(name, name)), small, self.among(1, 2, 7, 10**8 + 7)
            )
        self.check("op_abs", abs, small)
        self.check("op_neg", operator.neg, small)
        for values in [small, self.text]:
            self.check("op_min", min, values, values)
            self.check("op_eq", operator.eq, values, values)
            self.check("op_not", operator.not_, values)
        self.check("str_startswith", str.startswith, self.text, self.needle)
        self.check("str_endswith", str.endswith, self.text, self.needle)

    def test_rounding(self):
        self.check(
            "op_round",
            round,
            self.number,
            self.among(None, *range(-4, 8), -19, -20, 17, 30, 330, -308, -400),
            count=5000,
        )
        self.check("mat_ceil", math.ceil, self.number)
        self.check("mat_floor", math.floor, self.number)

    def test_mathematics(self):
        for name in "fabs sqrt exp log log10 degrees radians sin cos tan asin acos atan atanh".split():
            self.check(f"mat_{name}", getattr(math, name), self.real, count=100)
        self.check("mat_log", math.log, self.real, self.real)
        self.check("mat_atan2", math.atan2, self.real, self.real)


class Formats(ScalarTest):
    def spec(self, types):
        parts = [
            ["", "", "", "<", ">", "^", "=", "*<", "日^", "0=", "0>"],
            ["", "", "", "+", "-", " "],
            ["", "", "", "#"],
            ["", "", "0"],
            ["", "", "1", "8", "9", "12", "25"],
            ["", "", "", ",", "_"],
            ["", "", "", ".0", ".1", ".3", ".17", ".40"],
            ["", "", *types],
        ]
        return "{:" + "".join(self.random.choice(part) for part in parts) + "}"

    def test_specifications(self):
        self.check("str_format", str.format, lambda: self.spec("dddboxXefgs"), self.integer, count=5000)
        self.check("str_format", str.format, lambda: self.spec("eEfFgG%d"), self.real, count=10000)
        self.check(
            "str_format",
            str.format,
            lambda: self.spec("cd"),
            self.among(65, 0x65E5, -1, 0x110000, True, None),
        )
        self.check("str_format", str.format, lambda: self.spec("s"), self.text, count=3000)

    def test_fields(self):
        def template():
            parts = ["{}", "{0}", "{1}", "{2}", "{{", "}}", "{!s}", "{!s:>6}", "{0:}", "é", "{", "}"]
            return "".join(self.random.choices(parts, k=self.random.randint(0, 3)))

        value = self.among(None, True, 7, 2.5, "x")
        self.check("str_format", str.format, template, value, value, count=2000)


class Lists(ScalarTest):
    def test_sorting_is_stable(self):
        def items():
            return self.random.choices([0, 0.0, False, 1, 1.0, True, 2, -1.5], k=self.random.randint(0, 40))

        self.check(
            "lst_sort", lambda values, down: sorted(values, reverse=down), items, self.among(True, False)
        )
        self.check("op_le", operator.le, items, items)
